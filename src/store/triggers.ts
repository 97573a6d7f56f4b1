// What makes a schedule's tick, or a hook's delivery, start exactly one run.
import { sql } from 'kysely';
import type { RunStatus } from '../schemas/run.js';
import type { Backend } from './backend.js';
import type { Db, Tables } from './schema.js';

/** The row of a removed schedule is kept for this long, in case a replica with older files still has the schedule. */
const KEEP_REMOVED_MS = 7 * 24 * 60 * 60 * 1000;
const BATCH_ROWS = 200;

export interface Tick {
  schedule: string;
  agent: string;
  at: number;
  /** The `last_tick` that was read. The tick is claimed only if that is still the latest. */
  after: number;
}

/** What a new run takes for itself, in the transaction that stores it. */
export type TriggerClaim = Tick | { delivery: string };

/** Another run has this tick or delivery. Nothing was stored. */
export class AlreadyClaimed extends Error {}

export class TriggerStore {
  constructor(private readonly backend: Backend) {}

  async runOfDelivery(digest: string): Promise<string | undefined> {
    const query = this.backend.db.selectFrom('deliveries').select('run_id').where('digest', '=', digest);
    return (await query.executeTakeFirst())?.run_id;
  }

  /** Returns the schedules that have not been removed. */
  schedules(): Promise<Pick<Tables['schedules'], 'id' | 'agent' | 'last_tick'>[]> {
    const query = this.backend.db.selectFrom('schedules').select(['id', 'agent', 'last_tick']);
    return query.where('removed_at', 'is', null).execute();
  }

  /** Returns a schedule's latest tick, and its latest run unless that was deleted. */
  progress(id: string): Promise<{ last_tick: number; run_id: string | null; status: RunStatus | null } | undefined> {
    return this.backend.db
      .selectFrom('schedules')
      .leftJoin('runs', 'runs.id', 'schedules.run_id')
      .select(['last_tick', 'run_id', 'status'])
      .where('schedules.id', '=', id)
      .executeTakeFirst();
  }

  /** Adds schedules, and brings back removed ones. One that another replica has just added is left as it is. */
  async add(schedules: readonly Pick<Tables['schedules'], 'id' | 'agent' | 'last_tick'>[]): Promise<void> {
    const last_tick = sql<number>`case when schedules.last_tick > excluded.last_tick
      then schedules.last_tick else excluded.last_tick end`;
    // Replicas lock the rows in the same order.
    const rows = schedules.toSorted((a, b) => (a.id < b.id ? -1 : 1));
    for (let from = 0; from < rows.length; from += BATCH_ROWS) {
      await this.backend.write((tx) =>
        tx
          .insertInto('schedules')
          .values(rows.slice(from, from + BATCH_ROWS))
          .onConflict((conflict) =>
            conflict
              .column('id')
              .doUpdateSet({ last_tick, removed_at: null })
              .where('schedules.removed_at', 'is not', null),
          )
          .execute(),
      );
    }
  }

  async remove(ids: readonly string[], now: number): Promise<void> {
    for (let from = 0; from < ids.length; from += BATCH_ROWS) {
      const batch = ids.slice(from, from + BATCH_ROWS);
      await this.backend.write(async (tx) => {
        await tx.updateTable('schedules').set({ removed_at: now }).where('id', 'in', batch).execute();
        await tx
          .deleteFrom('schedules')
          .where('removed_at', '<', now - KEEP_REMOVED_MS)
          .execute();
      });
    }
  }

  /** Uses up a tick without starting a run. Throws `AlreadyClaimed`. */
  skip(tick: Tick): Promise<void> {
    return this.backend.write((tx) => claimTrigger(tx, tick));
  }
}

/** Throws `AlreadyClaimed` if another writer was first. */
export async function claimTrigger(tx: Db, claim: TriggerClaim, run_id?: string): Promise<void> {
  const query =
    'delivery' in claim
      ? tx
          .insertInto('deliveries')
          .values({ digest: claim.delivery, run_id: run_id ?? '' })
          .onConflict((conflict) => conflict.doNothing())
      : tx
          .insertInto('schedules')
          .values({ id: claim.schedule, agent: claim.agent, last_tick: claim.at, run_id })
          .onConflict((conflict) =>
            conflict
              .column('id')
              .doUpdateSet({ last_tick: claim.at, run_id, removed_at: null })
              .where('schedules.last_tick', '=', claim.after),
          );
  if (!(await query.executeTakeFirst()).numInsertedOrUpdatedRows) throw new AlreadyClaimed();
}
