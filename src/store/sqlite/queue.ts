import type { Job, RunQueue } from '../backend.js';
import type { Db } from '../schema.js';

/** With one process, the queue is a list in memory. The runs table is its durable copy, read at start-up. */
export function sqliteQueue(db: Db): RunQueue {
  const waiting = new Map<string, Job>();
  let onWork: (() => void) | undefined;

  function job(runId: string, recovered: boolean): Job {
    return {
      runId,
      recovered,
      async release(requeue) {
        if (!requeue) return;
        waiting.set(runId, job(runId, true));
        onWork?.();
      },
    };
  }

  return {
    async add(_tx, runId, handoff) {
      if (handoff === 'claim') return () => job(runId, false);
      waiting.set(runId, job(runId, false));
      return undefined;
    },

    defer: (claimed) => waiting.set(claimed.runId, claimed),

    async start(listener) {
      const unfinished = await db
        .selectFrom('runs')
        .select('id')
        .where('status', 'in', ['queued', 'running'])
        .execute();
      for (const id of unfinished.map((run) => run.id).sort()) waiting.set(id, job(id, true));
      onWork = listener;
      listener();
    },

    async take(count) {
      const taken: Job[] = [];
      for (const [runId, next] of waiting) {
        if (taken.length === count) break;
        waiting.delete(runId);
        taken.push(next);
      }
      return taken;
    },
  };
}
