import { type RawBuilder, sql } from 'kysely';
import type { RunStatus } from '../schemas/run.js';
import type { RunRow } from './journals.js';
import type { Db, Tables } from './tables.js';

export interface RunFilter {
  caller?: string;
  decider?: string;
  agents?: readonly string[];
  status?: RunStatus;
  beforeId?: string;
}

/** Finds runs without reading their journals. */
export class RunIndex {
  constructor(private readonly db: Db) {}

  /** Newest first. */
  async ids({ caller, decider, agents, status, beforeId }: RunFilter, limit: number): Promise<string[]> {
    if (agents?.length === 0) return [];
    // Nearly all runs are completed, so any other status is the narrowest index. SQLite keeps no statistics to tell it
    // so, and an expression hides the other indexes from it.
    const byStatus = status !== undefined && status !== 'completed';
    const column = (name: 'caller' | 'agent' | 'status', indexed: boolean): RawBuilder<string> =>
      indexed ? sql.ref<string>(name) : sql<string>`(${sql.ref(name)} || '')`;
    const byCaller = !byStatus && caller !== undefined;
    const byAgent = !byStatus && !byCaller && decider === undefined && agents?.length === 1;

    let query = this.db.selectFrom('runs').select('id').orderBy('id', 'desc').limit(limit);
    if (status !== undefined) query = query.where(column('status', byStatus), '=', status);
    if (caller !== undefined) query = query.where(column('caller', byCaller), '=', caller);
    if (agents !== undefined) query = query.where(column('agent', byAgent), 'in', agents);
    if (beforeId !== undefined) query = query.where('id', '<', beforeId);
    if (decider !== undefined) {
      query = query.where('id', 'in', this.db.selectFrom('deciders').select('run_id').where('caller', '=', decider));
    }
    return (await query.execute()).map((row) => row.id);
  }

  /** Every agent that has ever run, also those whose files are gone. */
  async agents(): Promise<string[]> {
    return (await this.db.selectFrom('definitions').select('agent').distinct().execute()).map((row) => row.agent);
  }

  async count(status: 'queued' | 'awaiting_approval'): Promise<number> {
    const query = this.db
      .selectFrom('runs')
      .select((eb) => eb.fn.countAll().as('n'))
      .where('status', '=', status);
    return Number((await query.executeTakeFirstOrThrow()).n);
  }

  /** Oldest first. */
  async idsInThread(threadKey: string, afterTurn: number): Promise<string[]> {
    const rows = await this.db
      .selectFrom('runs')
      .select('id')
      .where('thread_key', '=', threadKey)
      .where('turn', '>', afterTurn)
      .orderBy('turn')
      .execute();
    return rows.map((row) => row.id);
  }

  latestInThread(threadKey: string): Promise<RunRow | undefined> {
    return this.db
      .selectFrom('runs')
      .selectAll()
      .where('thread_key', '=', threadKey)
      .orderBy('turn', 'desc')
      .limit(1)
      .executeTakeFirst();
  }

  idempotencyKey(caller: string, key: string): Promise<Tables['idempotency_keys'] | undefined> {
    return this.db
      .selectFrom('idempotency_keys')
      .selectAll()
      .where('caller', '=', caller)
      .where('key', '=', key)
      .executeTakeFirst();
  }

  /** Runs with an undecided call whose time is up. */
  async overdue(now: number, limit: number): Promise<string[]> {
    const rows = await this.db
      .selectFrom('runs')
      .select('id')
      .where('wake_at', '<=', now)
      .orderBy('wake_at')
      .limit(limit)
      .execute();
    return rows.map((row) => row.id);
  }
}
