import { type RawBuilder, sql } from 'kysely';
import { parseExactJson } from '../lib/json.js';
import type { Run, RunStatus, ToolCall } from '../schemas/run.js';
import { type Backend, executeRaw, insertRows } from './backend.js';
import type { Db, Tables } from './schema.js';
import { upsertUsage } from './usage.js';

/** What is stored beside a run's events so that it can be read without them, as JSON text. */
export interface RunProjection {
  summary: string;
  /** The calls that are new or have changed, each with its ordinal in the run. */
  calls: readonly (readonly [number, string])[];
  usage: readonly Tables['usage'][];
}

export interface RunFilter {
  caller?: string;
  decider?: string;
  agents?: readonly string[];
  status?: RunStatus;
  beforeId?: string;
}

/** Finds and reads root runs without reading their journals. `JournalStore.append` writes these rows. */
export class RunStore {
  private readonly db: Db;

  constructor(private readonly backend: Backend) {
    this.db = backend.db;
  }

  /** Returns the matching ids, newest first. */
  async ids({ caller, decider, agents, status, beforeId }: RunFilter, limit: number): Promise<string[]> {
    if (agents?.length === 0) return [];
    // Nearly all runs are completed, so for any other status that index is the narrowest. SQLite has no statistics to
    // tell it so. Wrapping the other columns in an expression hides their indexes from it.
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

  /** Returns these runs in the order given, without any that do not exist. */
  async read(ids: readonly string[]): Promise<Run[]> {
    if (ids.length === 0) return [];
    // One statement sees one snapshot, so a run and its calls always agree.
    const rows = await this.db
      .selectFrom('runs')
      .select(['id as run_id', sql<number>`-1`.as('ordinal'), 'summary as data'])
      .where('id', 'in', ids)
      .unionAll(this.db.selectFrom('calls').select(['run_id', 'ordinal', 'data']).where('run_id', 'in', ids))
      .execute();
    const runs = new Map<string, Run>();
    for (const { run_id, ordinal, data } of rows.sort((a, b) => a.ordinal - b.ordinal)) {
      if (data === null) continue;
      if (ordinal < 0) runs.set(run_id, { ...(parseExactJson(data) as Run), tool_calls: [] });
      else runs.get(run_id)?.tool_calls.push(parseExactJson(data) as ToolCall);
    }
    return ids.flatMap((id) => runs.get(id) ?? []);
  }

  async count(status: 'queued' | 'awaiting_approval'): Promise<number> {
    const query = this.db
      .selectFrom('runs')
      .select((eb) => eb.fn.countAll().as('n'))
      .where('status', '=', status);
    return Number((await query.executeTakeFirstOrThrow()).n);
  }

  /** Counts the queued runs that have never had a worker: all of them, and one caller's. */
  async countUnstarted(caller: string): Promise<{ all: number; own: number }> {
    const { all, own } = await this.db
      .selectFrom('runs')
      .select((eb) => [eb.fn.countAll().as('all'), eb.fn.countAll().filterWhere('caller', '=', caller).as('own')])
      .where('status', '=', 'queued')
      .where('last_seq', '=', 1)
      .executeTakeFirstOrThrow();
    return { all: Number(all), own: Number(own) };
  }

  /** Returns the ids of a thread's runs after `afterTurn`, oldest first. */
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

  latestInThread(threadKey: string): Promise<Pick<Tables['runs'], 'id' | 'agent' | 'turn' | 'status'> | undefined> {
    return this.db
      .selectFrom('runs')
      .select(['id', 'agent', 'turn', 'status'])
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

  /** Returns the runs that have a wait whose `wake_at` has passed. */
  async dueToWake(now: number, limit: number): Promise<string[]> {
    const query = this.db.selectFrom('runs').select('id').where('wake_at', '<=', now).orderBy('wake_at').limit(limit);
    return (await query.execute()).map((row) => row.id);
  }

  /** Returns the next runs that a migration has left without a current projection. */
  async toBackfill(afterId: string, limit: number): Promise<string[]> {
    const query = this.db.selectFrom('backfill').select('run_id').where('run_id', '>', afterId).orderBy('run_id');
    return (await query.limit(limit).execute()).map((row) => row.run_id);
  }

  /** Stores a batch of rebuilt projections, and skips those that another replica has stored meanwhile. */
  backfill(batch: ReadonlyMap<string, RunProjection>): Promise<void> {
    return this.backend.write(async (tx) => {
      for (const [id, { summary, calls, usage }] of batch) {
        if (!(await executeRaw(tx, 'delete from backfill where run_id = $1', [id]))) continue;
        await executeRaw(tx, 'update runs set summary = $1 where id = $2', [summary, id]);
        await upsertCalls(tx, id, calls);
        await upsertUsage(tx, usage);
      }
    });
  }
}

export function upsertCalls(tx: Db, runId: string, calls: RunProjection['calls']): Promise<void> {
  return insertRows(
    tx,
    runId,
    calls,
    (rows) => `insert into calls (run_id, ordinal, data) values (${rows.join('), (')})
      on conflict (run_id, ordinal) do update set data = excluded.data`,
  );
}
