import { type RunState, RunTree } from './journal/state.js';
import { notFound } from '../errors.js';
import { type Caller, mayUse } from '../auth/caller.js';
import type { Thread } from '../schemas/run.js';
import { textOf } from '../models/messages.js';
import { threadBusy } from './submit.js';
import { parseEvents } from './journal/journal.js';
import type { Parts } from './parts.js';
import { threadKeyOf } from './ids.js';

/** The whole history, whatever a model is shown of it. */
export async function readThread(parts: Parts, caller: Caller, threadId: string): Promise<Thread> {
  const { key, agent } = await findThread(parts, caller, threadId);
  const journals = await parts.store.journals.readThread(key);
  const messages = [...journals].flatMap(([runId, texts]) => messagesOf(runId, RunTree.of(parseEvents(texts)).root));
  return { thread_id: threadId, agent, messages };
}

export async function deleteThread(parts: Parts, caller: Caller, threadId: string): Promise<void> {
  const { key } = await findThread(parts, caller, threadId);
  const unfinished = await parts.store.erase.thread(key);
  if (unfinished !== undefined) throw threadBusy(unfinished);
  parts.pastTurns.forget(key);
  parts.pool.forgetThread(key);
}

async function findThread({ store }: Parts, caller: Caller, threadId: string): Promise<{ key: string; agent: string }> {
  const key = threadKeyOf(caller.name, threadId);
  const latest = await store.runs.latestInThread(key);
  if (!latest || !mayUse(caller, 'agents', latest.agent)) throw notFound('Thread', threadId);
  return { key, agent: latest.agent };
}

function messagesOf(run_id: string, run: RunState): Thread['messages'] {
  const messages: Thread['messages'] = [{ role: 'user', content: run.start.message, run_id }];
  for (const { message, calls, rejection } of run.turns) {
    const tool_calls = calls.map(({ request: { id, server, tool_name }, arguments: args }) => ({
      id,
      server,
      tool_name,
      arguments: args,
    }));
    messages.push({ role: 'assistant', content: message.text, run_id, ...(calls.length > 0 && { tool_calls }) });
    for (const { request, result } of calls) {
      if (result) messages.push({ role: 'tool', content: textOf(result.parts), run_id, call_id: request.id });
    }
    if (rejection !== undefined) messages.push({ role: 'user', content: rejection, run_id });
  }
  return messages;
}
