import { sql } from 'kysely';
import type { Caller } from '../../auth/caller.js';
import { FairQueue } from '../../lib/fair-queue.js';
import { LIMITS } from '../../schemas/limits.js';
import { type Job, laneOf, type RunQueue } from '../queue.js';
import type { Db } from '../schema.js';

/** With one process, the queue is in memory. The runs table is its durable copy, read at start-up. */
export function sqliteQueue(db: Db): RunQueue {
  const waiting = new FairQueue<Job>();
  let onWork: (() => void) | undefined;

  function job(runId: string, lane: string, recovered: boolean): Job {
    return {
      runId,
      lane,
      recovered,
      async release(requeue) {
        if (!requeue) return;
        waiting.add(lane, job(runId, lane, true));
        onWork?.();
      },
    };
  }

  return {
    async add(_tx, runId, { to, lane }) {
      if (to === 'claim') return () => job(runId, lane, false);
      waiting.add(lane, job(runId, lane, false));
      return undefined;
    },

    defer: (claimed) => waiting.add(claimed.lane, claimed),

    async start(listener) {
      for (const { id, lane } of await runsNeedingWork(db)) waiting.add(lane, job(id, lane, true));
      onWork = listener;
      listener();
    },

    take: async (skip) => waiting.shift((lane) => !skip.includes(lane)),
  };
}

/** Returns the runs that are unfinished and have no time to wake at, oldest first. A call that was open while it asked has none. */
export async function runsNeedingWork(db: Db): Promise<{ id: string; lane: string }[]> {
  // One damaged journal must not stop the service from starting.
  const caller = sql<string>`iif(json_valid(data), data -> '$.accepted.caller', '{}')`;
  const rows = await db
    .selectFrom('runs')
    .innerJoin('events', (join) => join.onRef('run_id', '=', 'id').on('seq', '=', 1))
    .select(['id', caller.as('caller'), sql<number>`octet_length(data)`.as('bytes')])
    .where('status', 'in', ['queued', 'running', 'awaiting_input'])
    .where('wake_at', 'is', null)
    .execute();
  return rows
    .map((row) => ({
      id: row.id,
      lane: laneOf(JSON.parse(row.caller) as Caller, { isLarge: row.bytes > LIMITS.largeInputBytes }),
    }))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}
