// Turns a request into a stored run.
import { createHash } from 'node:crypto';
import { currentAgent, requireRunnable, resolveAgent } from '../agents/resolve.js';
import { type Caller, mayUse } from '../auth/caller.js';
import type { Config } from '../config/config.js';
import { conflict, notFound } from '../errors.js';
import { stringifyJson } from '../lib/json.js';
import { type Message, textOf, assistantText } from '../models/messages.js';
import { isJsonObject } from '../schemas/json.js';
import type { RunRequest } from '../schemas/run.js';
import { WriteConflict } from '../store/backend.js';
import type { Store } from '../store/store.js';
import { loadGraph } from './engine/graph.js';
import { newRunId, threadKeyOf } from './ids.js';
import type { RunInput } from './journal/events.js';
import { type Journals, retryOnConflict } from './journal/journal.js';
import { RunTree } from './journal/state.js';
import type { Workers } from './scheduler/workers.js';
import { FIRST_TURN, type Threads } from './threads.js';

export interface Submission extends RunRequest {
  agent: string;
  idempotencyKey?: string;
  /** The messages before `message`, from a client that keeps its own history. */
  history?: Message[];
  /** A client's own system messages. They follow the agent's `system_prompt`, and never replace it. */
  instructions?: string;
  traceparent?: string;
}

interface SubmitDependencies {
  config: Config;
  store: Pick<Store, 'runs' | 'definitions'>;
  journals: Journals;
  threads: Threads;
  workers: Workers;
}

interface Accepted {
  id: string;
  tree: RunTree;
}

/**
 * Stores a request as a run and dispatches it, or returns the run that already has its idempotency key. The database
 * settles a race for a thread or a key, and the loser starts over.
 */
export async function submit(
  dependencies: SubmitDependencies,
  caller: Caller,
  submission: Submission,
): Promise<Accepted> {
  const { config, store, journals, threads, workers } = dependencies;
  const { agent, message, context, history, instructions, skip_unavailable, idempotencyKey: key } = submission;
  const { background = false, stream = false, traceparent } = submission;
  if (!mayUse(caller, 'agents', agent)) throw notFound('Agent', agent);
  const input = { message, context, history, instructions, skip_unavailable };
  const idempotency = key === undefined ? undefined : { key, digest: digestOf(agent, submission.thread_id, input) };

  // Loaded here, so that the time does not count against the time limit of the process's first run.
  await loadGraph();
  return retryOnConflict(async () => {
    const earlier = idempotency && (await findByKey(dependencies, caller, idempotency));
    if (earlier) return earlier;

    const resolved = resolveAgent(config, currentAgent(config, agent));
    const model = requireRunnable(resolved, skip_unavailable).id;
    await store.definitions.save(resolved.stored);
    const id = newRunId();
    const thread_id = submission.thread_id ?? id.replace('run', 'thread');
    const thread_key = threadKeyOf(caller.name, thread_id);
    try {
      const position = submission.thread_id === undefined ? FIRST_TURN : await threads.nextTurn(thread_key, agent);
      const journal = journals.create(id, {
        type: 'run.started',
        at: Date.now(),
        agent,
        definition: resolved.stored.hash,
        model,
        targets: resolved.targets,
        ...input,
        accepted: { caller, thread_id, ...position, background, stream, has_key: key !== undefined, traceparent },
      });
      const accept = { caller: caller.name, agent, thread_key, turn: position.turn, idempotency };
      await workers.dispatch(journal, { accept, agent: resolved });
      return { id, tree: journal.tree };
    } catch (error) {
      // The run that made the thread busy, or took the last slot, may be this same request sent twice at once.
      const duplicate =
        idempotency && !(error instanceof WriteConflict) && (await findByKey(dependencies, caller, idempotency));
      if (duplicate) return duplicate;
      throw error;
    }
  });
}

async function findByKey(
  { store, workers }: SubmitDependencies,
  caller: Caller,
  { key, digest }: { key: string; digest: string },
): Promise<Accepted | undefined> {
  const used = await store.runs.idempotencyKey(caller.name, key);
  if (!used) return undefined;
  if (used.digest !== digest) {
    throw conflict(
      'idempotency_conflict',
      'This Idempotency-Key was used for a different request. Use a new key for a new request.',
    );
  }
  const events = await workers.read(used.run_id);
  if (events.length > 0) return { id: used.run_id, tree: RunTree.of(events) };
  throw conflict(
    'idempotency_conflict',
    'The run of this Idempotency-Key was deleted. The key is free again 24 hours after that; use a new one.',
  );
}

/**
 * Identifies a request, whatever the order of its keys. Digests are stored, so the text that is hashed must stay the same
 * for the same request: that is why a history is hashed as the flat messages of format 1.
 */
function digestOf(agent: string, threadId: string | undefined, input: RunInput): string {
  const history = input.history?.map((message) =>
    message.role === 'assistant'
      ? { role: message.role, text: assistantText(message), calls: [] }
      : { role: message.role, text: textOf(message.parts) },
  );
  const text = stringifyJson([agent, threadId, { ...input, history }], (_key, each: unknown) =>
    isJsonObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each,
  );
  return createHash('sha256').update(text).digest('base64url');
}
