// The protocol of one `tools/call`: its progress, its further rounds and its result.
import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestOptions } from '@modelcontextprotocol/client';
import { ANY_USER_MARK, type ServerDefinition } from '../../config/servers/definition.js';
import { cutText } from '../../lib/text.js';
import { timerMs } from '../../lib/timers.js';
import type { JsonObject } from '../../schemas/json.js';
import { type Redact, textResult, toResult } from '../result.js';
import type { CallOptions, RunScope, Tool, ToolResult } from '../tool.js';
import type { Send } from './resource-and-prompt-tools.js';
import type { ToolList } from './tool-list.js';

const PROGRESS_CHARS = 1000;
/** After its first reports, a call's progress is passed on only at intervals. */
const PROGRESS_BURST = 100;
const PROGRESS_INTERVAL_MS = 100;
const MAX_ROUNDS = 10;
const ROUND_PAUSE_MS = 250;

/**
 * A 2026 server may ask for the call to be sent again with a state that it supplies. The first round may already have
 * had its effect, so only a repeatable tool gets a second.
 */
export async function callTool(
  tool: Tool,
  args: JsonObject,
  list: ToolList,
  send: Send,
  signal: AbortSignal,
): Promise<JsonObject> {
  const headers = list.headers(tool, args);
  let reply = await send('tools/call', { name: tool.name, arguments: args }, headers);
  for (let round = 1; reply.resultType === 'input_required' && !asksForInput(reply); round += 1) {
    if (!tool.repeatable) throw new Error('it asked for the call to be sent again, which its retry setting forbids.');
    if (round === MAX_ROUNDS) throw new Error(`it had no result after ${MAX_ROUNDS} rounds.`);
    await sleep(ROUND_PAUSE_MS, undefined, { signal });
    reply = await send('tools/call', { name: tool.name, arguments: args, requestState: reply.requestState }, headers);
  }
  return reply;
}

/** Tells the server whom a call is for. None of it comes from the model. What is undefined is not sent. */
export function metaOf({ caller, threadId, threadKey, runId }: RunScope, options: CallOptions): JsonObject {
  return {
    'agent-runner/idempotency-key': options.idempotencyKey,
    'agent-runner/caller': caller.name,
    'agent-runner/user': caller.user,
    'agent-runner/thread-id': threadId ?? threadKey,
    'agent-runner/run-id': runId,
    traceparent: options.traceparent,
  };
}

/** Some headers mirror the model's arguments. None of those may replace a header that names the user. */
export function withoutUserHeaders(
  mirrored: Record<string, string>,
  { launch, namesUser }: ServerDefinition,
): Record<string, string> {
  if (!namesUser || launch.transport === 'stdio') return mirrored;
  const taken = Object.entries(launch.headers).flatMap(([name, value]) =>
    ANY_USER_MARK.test(value) ? name.toLowerCase() : [],
  );
  return Object.fromEntries(Object.entries(mirrored).filter(([name]) => !taken.includes(name.toLowerCase())));
}

export function requestOptionsFor(
  { signal, onProgress }: CallOptions,
  timeoutSeconds: number,
  redact: Redact,
): RequestOptions {
  let reports = 0;
  let reportedAt = 0;
  return {
    signal,
    timeout: timerMs(timeoutSeconds),
    resetTimeoutOnProgress: true,
    allowInputRequired: true,
    // Always set, because progress extends the timeout and a server reports it only when asked.
    onprogress({ progress, total, message }) {
      if (++reports > PROGRESS_BURST && Date.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
      reportedAt = Date.now();
      onProgress?.({
        progress,
        ...(total !== undefined && { total }),
        ...(message !== undefined && { message: cutText(redact(message), PROGRESS_CHARS) }),
      });
    },
  };
}

export function resultOf(reply: JsonObject, redact: Redact): ToolResult {
  if (!asksForInput(reply)) return toResult(reply, redact);
  return textResult('The tool stopped to ask its user for input, which this service does not support.', true, redact);
}

function asksForInput(reply: JsonObject): boolean {
  return reply.resultType === 'input_required' && Object.keys(reply.inputRequests ?? {}).length > 0;
}
