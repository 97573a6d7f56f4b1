import { isFinished } from '../schemas/run.js';
import type { Backend } from './backend.js';
import type { Db } from './tables.js';

/** A late retry must not start a deleted run afresh. */
const KEY_OUTLIVES_RUN_MS = 24 * 60 * 60 * 1000;
const BATCH = 200;

/** Deletes runs, with all that belongs to them. */
export class Erasure {
  constructor(private readonly backend: Backend) {}

  /** Erases nothing while a run is unfinished, and gives that run's id. */
  thread(threadKey: string): Promise<string | undefined> {
    return this.backend.write(async (tx) => {
      // Waits for a run that is being accepted, which touches the turn before its own.
      await tx
        .updateTable('runs')
        .set((eb) => ({ last_seq: eb.ref('last_seq') }))
        .where('thread_key', '=', threadKey)
        .execute();
      const runs = await tx.selectFrom('runs').select(['id', 'status']).where('thread_key', '=', threadKey).execute();
      const unfinished = runs.find((run) => !isFinished(run.status));
      if (unfinished) return unfinished.id;
      for (let from = 0; from < runs.length; from += BATCH) {
        await eraseRuns(
          tx,
          runs.slice(from, from + BATCH).map((run) => run.id),
        );
      }
      await tx.deleteFrom('notes').where('thread_key', '=', threadKey).execute();
      return undefined;
    });
  }

  /**
   * Erases one batch of the runs that ended before `cutoff`, and says whether there may be more. `idAtCutoff` is the
   * least id that a run accepted then could have.
   */
  endedBefore(cutoff: number, idAtCutoff: string): Promise<boolean> {
    return this.backend.write(async (tx) => {
      const runs = await tx
        .selectFrom('runs')
        .select(['id', 'thread_key'])
        .where('id', '<', idAtCutoff)
        .where('updated_at', '<', cutoff)
        .where('status', 'not in', ['queued', 'running', 'awaiting_approval'])
        .limit(BATCH)
        .execute();
      if (runs.length === 0) return false;
      await eraseRuns(
        tx,
        runs.map((run) => run.id),
      );
      await tx
        .deleteFrom('notes')
        .where(
          'thread_key',
          'in',
          runs.map((run) => run.thread_key),
        )
        .where((eb) =>
          eb.not(eb.exists(eb.selectFrom('runs').select('id').whereRef('runs.thread_key', '=', 'notes.thread_key'))),
        )
        .execute();
      return runs.length === BATCH;
    });
  }

  async expiredKeys(now: number): Promise<void> {
    await this.backend.write((tx) => tx.deleteFrom('idempotency_keys').where('expires_at', '<=', now).execute());
  }
}

async function eraseRuns(tx: Db, ids: readonly string[]): Promise<void> {
  await tx.deleteFrom('runs').where('id', 'in', ids).execute();
  for (const table of ['events', 'deciders', 'notices'] as const)
    await tx.deleteFrom(table).where('run_id', 'in', ids).execute();
  const expires_at = Date.now() + KEY_OUTLIVES_RUN_MS;
  await tx.updateTable('idempotency_keys').set({ expires_at }).where('run_id', 'in', ids).execute();
}
