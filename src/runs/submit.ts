import { createHash } from 'node:crypto';
import { loadGraph } from './engine/graph.js';
import type { Acceptance, JournalEvent } from './journal/events.js';
import { RunTree } from './journal/state.js';
import { conflict, notFound } from '../errors.js';
import { type Caller, mayUse } from '../auth/caller.js';
import { isJsonObject } from '../schemas/json.js';
import { isFinished } from '../schemas/run.js';
import { WriteConflict } from '../store/journals.js';
import { Journal, untilUncontested } from './journal/journal.js';
import type { Parts } from './parts.js';
import { currentAgent, planOf, requireRunnable } from '../agents/resolve.js';
import { newRunId, threadKeyOf } from './ids.js';
import type { Submission, RunHandle } from './runs.js';
import { createHandle } from './handle.js';
import type { Workers } from './scheduler/workers.js';

type ThreadPlace = Pick<Acceptance, 'turn' | 'doubts' | 'summary'>;

/** Refuses a request, or stores it as a run. The database settles races for a thread or a key; the loser looks again. */
export async function accept(
  parts: Parts,
  workers: Workers,
  caller: Caller,
  submission: Submission,
): Promise<RunHandle> {
  const { agent, message, context, history, instructions, skip_unavailable, idempotencyKey, traceparent } = submission;
  if (!mayUse(caller, 'agents', agent)) throw notFound('Agent', agent);
  const input = { message, context, history, instructions, skip_unavailable };
  const idempotency =
    idempotencyKey === undefined
      ? undefined
      : { key: idempotencyKey, digest: digestOf([agent, submission.thread_id, input]) };

  // Here, so that a process's first run does not pay for it out of its time limit.
  await loadGraph();
  return untilUncontested(async () => {
    const earlier = idempotency && (await earlierRun(parts, workers, caller, idempotency));
    if (earlier) return earlier;

    const plan = planOf(parts.config, currentAgent(parts.config, agent));
    const model = requireRunnable(plan, skip_unavailable).id;
    await parts.store.journals.saveDefinition(plan.stored);
    const id = newRunId();
    const thread_id = submission.thread_id ?? id.replace('run', 'thread');
    const thread_key = threadKeyOf(caller.name, thread_id);
    const { background = false, stream = false } = submission;
    try {
      const place =
        submission.thread_id === undefined ? { turn: 1, doubts: [] } : await placeInThread(parts, thread_key, agent);
      const accepted: Acceptance = {
        caller,
        thread_id,
        ...place,
        background,
        stream,
        has_key: !!idempotency,
        traceparent,
      };
      const start = { agent, definition: plan.stored.hash, model, targets: plan.targets, ...input };
      const first: JournalEvent = { type: 'run.started', at: Date.now(), ...start, accepted };
      const journal = new Journal(parts, id, [first], 0);
      await workers.handOff(
        journal,
        { accept: { caller: caller.name, agent, thread_key, turn: place.turn, idempotency } },
        plan,
      );
      return createHandle(parts, workers, id, journal.tree);
    } catch (error) {
      // What made the thread busy or took the last slot may be this very request, sent twice at once.
      const twin =
        idempotency && !(error instanceof WriteConflict) && (await earlierRun(parts, workers, caller, idempotency));
      if (twin) return twin;
      throw error;
    }
  });
}

async function earlierRun(
  parts: Parts,
  workers: Workers,
  caller: Caller,
  { key, digest }: { key: string; digest: string },
): Promise<RunHandle | undefined> {
  const used = await parts.store.runs.idempotencyKey(caller.name, key);
  if (!used) return undefined;
  if (used.digest !== digest) {
    throw conflict(
      'idempotency_conflict',
      'This Idempotency-Key was used for a different request. Use a new key for a new request.',
    );
  }
  const events = await workers.read(used.run_id);
  if (events.length === 0) {
    throw conflict(
      'idempotency_conflict',
      'The run of this Idempotency-Key was deleted. The key is free again 24 hours after that; use a new one.',
    );
  }
  return createHandle(parts, workers, used.run_id, RunTree.of(events));
}

async function placeInThread(parts: Parts, threadKey: string, agent: string): Promise<ThreadPlace> {
  const latest = await parts.store.runs.latestInThread(threadKey);
  if (!latest) return { turn: 1, doubts: [] };
  if (latest.agent !== agent) {
    throw conflict(
      'thread_agent_mismatch',
      `This thread belongs to agent '${latest.agent}'. Choose another thread_id.`,
    );
  }
  if (!isFinished(latest.status)) throw threadBusy(latest.id);
  const before = (await Journal.load(parts, latest.id))?.tree;
  if (!before) throw new WriteConflict();
  return { turn: latest.turn + 1, doubts: [...before.doubts], summary: before.summary };
}

export function threadBusy(runId: string): Error {
  return conflict(
    'thread_busy',
    `This thread has an unfinished run, ${runId}. Wait for it, decide its calls, or cancel it.`,
    runId,
  );
}

/** The order of keys in an object makes no difference. */
function digestOf(value: unknown): string {
  const text = JSON.stringify(value, (_key, each: unknown) =>
    isJsonObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each,
  );
  return createHash('sha256').update(text).digest('base64url');
}
