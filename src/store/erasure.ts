import { isFinished } from '../schemas/run.js';
import type { Backend } from './backend.js';
import { releaseBlobs } from './blobs.js';
import type { Db } from './schema.js';

/** An idempotency key outlives its run, so that a late retry does not start a deleted run again. */
const KEY_OUTLIVES_RUN_MS = 24 * 60 * 60 * 1000;
const BATCH = 200;

/** Deletes runs, with everything that belongs to them. */
export class Erasure {
  constructor(private readonly backend: Backend) {}

  /** Deletes a thread. If one of its runs is unfinished, deletes nothing and returns that run's id. */
  thread(threadKey: string): Promise<string | undefined> {
    return this.backend.write(async (tx) => {
      // Locks the thread's rows. A run that is being accepted locks the previous turn's, so this waits for it.
      await tx
        .updateTable('runs')
        .set((eb) => ({ last_seq: eb.ref('last_seq') }))
        .where('thread_key', '=', threadKey)
        .execute();
      const runs = await tx.selectFrom('runs').select(['id', 'status']).where('thread_key', '=', threadKey).execute();
      const unfinished = runs.find((run) => !isFinished(run.status));
      if (unfinished) return unfinished.id;
      for (let from = 0; from < runs.length; from += BATCH) await this.#deleteRuns(tx, runs.slice(from, from + BATCH));
      await tx.deleteFrom('notes').where('thread_key', '=', threadKey).execute();
      return undefined;
    });
  }

  /**
   * Deletes one batch of the runs that ended before `cutoff`, and returns whether there may be more. `idAtCutoff` is
   * the lowest id that a run accepted at that time could have.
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
      await this.#deleteRuns(tx, runs);
      const threadKeys = runs.map((run) => run.thread_key);
      await tx
        .deleteFrom('notes')
        .where('thread_key', 'in', threadKeys)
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

  async #deleteRuns(tx: Db, runs: readonly { id: string }[]): Promise<void> {
    const ids = runs.map((run) => run.id);
    await releaseBlobs(tx, this.backend.kind, ids);
    for (const table of ['events', 'calls', 'backfill', 'deciders', 'notices'] as const) {
      await tx.deleteFrom(table).where('run_id', 'in', ids).execute();
    }
    await tx.deleteFrom('runs').where('id', 'in', ids).execute();
    const expires_at = Date.now() + KEY_OUTLIVES_RUN_MS;
    await tx.updateTable('idempotency_keys').set({ expires_at }).where('run_id', 'in', ids).execute();
  }
}
