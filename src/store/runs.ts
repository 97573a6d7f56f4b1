import { type RawBuilder, sql } from 'kysely';
import { type Owner, ownerKeyOf } from '../auth/caller.js';
import { parseExactJson } from '../lib/json.js';
import { type Attention, FINISHED, type Run, type RunStatus, type ToolCall } from '../schemas/run.js';
import { type Backend, executeRaw, insertRows } from './backend.js';
import { changeHolds, type HoldChange } from './holds.js';
import type { Db, Tables } from './schema.js';
import { upsertUsage } from './usage.js';

const INLINE_SUMMARY_CHARS = 2000;
/** The ordinals of the rows of `calls` that are not calls. `read` gives a summary in `runs` the ordinal -1. */
const SUMMARY_ROW = -2;
const CONTEXT_ROW = -3;

/** What is stored beside a run's events so that it can be read without them, as JSON text. */
export interface RunProjection {
  summary: string;
  /** May be large and never changes, so it is given only with a run's first write. */
  context?: string;
  attention: readonly Attention[];
  /** The calls that are new or have changed, each with its ordinal in the run. */
  calls: readonly (readonly [number, string])[];
  holds: readonly HoldChange[];
  usage: readonly Tables['usage'][];
}

/** The part of the projection that never changes. */
export interface RunIdentity {
  digest: string;
  agent_version: string;
  thread_id: string;
}

export type BackfilledRun = RunProjection & RunIdentity & Pick<Tables['runs'], 'title'>;

/** These are stored, and a partial index relies on `unknown_call` being the highest. */
const ATTENTION_BITS: Record<Attention, number> = { stopped_early: 1, tool_error: 2, failed: 4, unknown_call: 8 };

export type LatestRun = Pick<Tables['runs'], 'id' | 'agent' | 'turn' | 'status' | 'title'>;

export interface RunFilter {
  caller?: string;
  user?: string;
  decider?: string;
  agents?: readonly string[];
  status?: RunStatus;
  /** A run must have all of these. */
  attention: readonly (Attention | 'any')[];
  threadId?: string;
  agentVersion?: string;
  model?: string;
  fromId?: string;
  beforeId?: string;
  afterId?: string;
  oldestFirst?: boolean;
}

export interface OwnRunFilter {
  agent: string;
  threadId?: string;
  statuses?: RunStatus[];
}

export type RunUpdate = Pick<Tables['runs'], 'id' | 'updated_at'>;

/** Finds and reads root runs without reading their journals. `JournalStore.append` writes these rows. */
export class RunStore {
  private readonly db: Db;

  constructor(private readonly backend: Backend) {
    this.db = backend.db;
  }

  /** Returns the matching ids, newest first unless the filter says otherwise. */
  async ids(filter: RunFilter, limit: number): Promise<string[]> {
    const { caller, user, decider, agents, status, attention, threadId, agentVersion, fromId, beforeId } = filter;
    if (agents?.length === 0) return [];
    const column = columnsFor(filter);
    const order = filter.oldestFirst ? 'asc' : 'desc';
    let query = this.db.selectFrom('runs').select('id').orderBy('id', order).limit(limit);
    if (status !== undefined) query = query.where(column('status'), '=', status);
    if (caller !== undefined) query = query.where(column('caller'), '=', caller);
    if (user !== undefined) query = query.where(column('user_id'), '=', user);
    if (agents !== undefined) query = query.where(column('agent'), 'in', agents);
    if (threadId !== undefined) query = query.where(column('thread_id'), '=', threadId);
    if (agentVersion !== undefined) query = query.where(column('agent_version'), '=', agentVersion);
    if (filter.model !== undefined) {
      // With `exists`, SQLite may start from the usage table and sort all of a model's runs.
      query = query.where(
        sql<boolean>`(select 1 from usage where run_id = runs.id and model = ${filter.model} limit 1) = 1`,
      );
    }
    if (fromId !== undefined) query = query.where('id', '>=', fromId);
    if (beforeId !== undefined) query = query.where('id', '<', beforeId);
    if (filter.afterId !== undefined) query = query.where('id', '>', filter.afterId);
    for (const reason of attention) {
      // A partial index is used only if the query repeats its condition.
      query = query.where(reason === 'unknown_call' ? sql<boolean>`attention >= 8` : sql<boolean>`attention > 0`);
      if (reason !== 'any') query = query.where(sql<boolean>`(attention & ${sql.lit(ATTENTION_BITS[reason])}) > 0`);
    }
    if (decider !== undefined) {
      query = query.where('id', 'in', this.db.selectFrom('deciders').select('run_id').where('caller', '=', decider));
    }
    return (await query.execute()).map((row) => row.id);
  }

  /** Returns when the newest of one owner's runs of an agent last changed. A caller's runs do not include its users'. */
  lastUpdates({ name, user }: Owner, { agent, threadId, statuses }: OwnRunFilter, limit: number): Promise<RunUpdate[]> {
    const status = statuses?.includes('completed') ? undefined : statuses?.[0];
    const column = columnsFor({ caller: name, user, threadId, status, attention: [] });
    let query = this.db
      .selectFrom('runs')
      .select(['id', 'updated_at'])
      .where(column('caller'), '=', name)
      .where(column('user_id'), user === undefined ? 'is' : '=', user ?? null)
      .where(column('agent'), '=', agent);
    if (threadId !== undefined) query = query.where(column('thread_id'), '=', threadId);
    if (statuses) query = query.where(column('status'), 'in', statuses);
    return query.orderBy('id', 'desc').limit(limit).execute();
  }

  /** Returns these runs in the order given, without any that do not exist. */
  async read(ids: readonly string[]): Promise<Run[]> {
    if (ids.length === 0) return [];
    // One statement sees one snapshot, so a run and its calls always agree.
    const rows = await this.db
      .selectFrom('runs')
      .select(['id as run_id', sql<number>`-1`.as('ordinal'), 'summary as data'])
      .where('id', 'in', ids)
      .unionAll(
        this.db
          .selectFrom('calls')
          .innerJoin('runs', 'id', 'run_id')
          .select(['run_id', 'ordinal', 'data'])
          .where('id', 'in', ids),
      )
      .execute();
    const runs = new Map<string, Run>();
    const contexts = new Map<string, Run['context']>();
    for (const { run_id, ordinal, data } of rows.sort((a, b) => a.ordinal - b.ordinal)) {
      if (data === null) continue;
      const value = parseExactJson(data);
      if (ordinal === CONTEXT_ROW) contexts.set(run_id, value as Run['context']);
      else if (ordinal >= 0) runs.get(run_id)?.tool_calls.push(value as ToolCall);
      else runs.set(run_id, { ...(value as Run), context: contexts.get(run_id) ?? null, tool_calls: [] });
    }
    return ids.flatMap((id) => runs.get(id) ?? []);
  }

  /** Returns about how much `read` would read of each of these runs. */
  async sizes(ids: readonly string[]): Promise<{ id: string; bytes: number }[]> {
    if (ids.length === 0) return [];
    const rows = await this.db
      .selectFrom('calls')
      .select(['run_id', sql<number>`sum(octet_length(data))`.as('bytes')])
      .where('run_id', 'in', ids)
      .groupBy('run_id')
      .execute();
    const sizes = new Map(rows.map(({ run_id, bytes }) => [run_id, Number(bytes)]));
    return ids.map((id) => ({ id, bytes: sizes.get(id) ?? 0 }));
  }

  async count(status: RunStatus): Promise<number> {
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

  /** Returns a thread's runs after `afterTurn`, oldest first. */
  inThread(threadKey: string, afterTurn: number): Promise<Pick<Tables['runs'], 'id' | 'last_seq'>[]> {
    return this.db
      .selectFrom('runs')
      .select(['id', 'last_seq'])
      .where('thread_key', '=', threadKey)
      .where('turn', '>', afterTurn)
      .orderBy('turn')
      .execute();
  }

  /** Returns the id of a later run of this owner whose request had the same digest. */
  async laterWithDigest(id: string, { name, user = '' }: Owner, digest: string): Promise<string | undefined> {
    const query = this.db.selectFrom('runs').select('id').where('digest', '=', digest).where('id', '>', id);
    const isOwn = sql<boolean>`caller || '' = ${name} and coalesce(user_id, '') = ${user}`;
    return (await query.where(isOwn).limit(1).executeTakeFirst())?.id;
  }

  /** Returns false if the run has ended. */
  async markDetached(id: string): Promise<boolean> {
    const result = await this.backend.write((tx) =>
      tx
        .updateTable('runs')
        .set({ detached: 1 })
        .where('id', '=', id)
        .where('status', 'not in', FINISHED)
        .executeTakeFirst(),
    );
    return result.numUpdatedRows > 0;
  }

  latestInThread(threadKey: string): Promise<LatestRun | undefined> {
    return this.db
      .selectFrom('runs')
      .select(['id', 'agent', 'turn', 'status', 'title'])
      .where('thread_key', '=', threadKey)
      .orderBy('turn', 'desc')
      .limit(1)
      .executeTakeFirst();
  }

  idempotencyKey(owner: Owner, key: string): Promise<Tables['idempotency_keys'] | undefined> {
    return this.db
      .selectFrom('idempotency_keys')
      .selectAll()
      .where('caller', '=', ownerKeyOf(owner))
      .where('key', '=', key)
      .executeTakeFirst();
  }

  /** Returns the runs that have a wait whose `wake_at` has passed. */
  async dueToWake(now: number, limit: number): Promise<string[]> {
    const query = this.db.selectFrom('runs').select('id').where('wake_at', '<=', now).orderBy('wake_at').limit(limit);
    return (await query.execute()).map((row) => row.id);
  }

  /** Returns a user's runs that are working, or waiting for a person. */
  activeOf({ name, user = '' }: Owner): Promise<{ id: string; status: RunStatus }[]> {
    return this.db
      .selectFrom('runs')
      .select(['id', 'status'])
      .where('user_id', '=', user)
      .where('caller', '=', name)
      .where('status', 'in', ['running', 'awaiting_input', 'awaiting_approval'])
      .execute();
  }

  /** Returns the next runs that a migration has left without a current projection. */
  async toBackfill(afterId: string, limit: number): Promise<string[]> {
    const query = this.db.selectFrom('backfill').select('run_id').where('run_id', '>', afterId).orderBy('run_id');
    return (await query.limit(limit).execute()).map((row) => row.run_id);
  }

  /** Stores a batch of rebuilt projections, and skips those that another replica has stored meanwhile. */
  backfill(batch: ReadonlyMap<string, BackfilledRun>): Promise<void> {
    return this.backend.write(async (tx) => {
      for (const [id, projection] of batch) {
        const { attention, digest, agent_version, thread_id, title, holds, usage } = projection;
        const { summary, calls } = placeSummary(projection);
        if (!(await executeRaw(tx, 'delete from backfill where run_id = $1', [id]))) continue;
        const update = `update runs set summary = $1, attention = $2, digest = $3, agent_version = $4, thread_id = $5,
          title = $6 where id = $7`;
        await executeRaw(tx, update, [summary, attentionBits(attention), digest, agent_version, thread_id, title, id]);
        // No process has the id 0, so a call that was in flight counts as having lost its worker.
        await changeHolds(tx, holds, 0);
        await upsertCalls(tx, id, calls);
        await upsertUsage(tx, usage);
      }
    });
  }
}

/** SQLite has no statistics to choose an index by. Wrapping the other columns in an expression hides theirs from it. */
function columnsFor(filter: RunFilter): (name: keyof Tables['runs']) => RawBuilder<string | null> {
  const index = narrowestIndex(filter);
  return (name) => (index.includes(name) ? sql.ref(name) : sql`(${sql.ref(name)} || '')`);
}

/** Returns the columns of the best index. Nearly all runs are completed and need no attention, so any other status is rare. */
function narrowestIndex(filter: RunFilter): (keyof Tables['runs'])[] {
  const { user, threadId, status, attention, agentVersion, caller, decider, agents } = filter;
  if (user !== undefined) return ['user_id', 'caller'];
  if (threadId !== undefined) return ['thread_id'];
  if (status !== undefined && status !== 'completed') return ['status'];
  if (attention.length > 0) return [];
  if (agentVersion !== undefined) return ['agent_version'];
  if (caller !== undefined) return ['caller'];
  return decider === undefined && agents?.length === 1 ? ['agent'] : [];
}

export function attentionBits(reasons: readonly Attention[]): number {
  return reasons.reduce((bits, reason) => bits | ATTENTION_BITS[reason], 0);
}

/**
 * A long summary is stored with the calls, so that rows of `runs` stay small and a whole thread's can be deleted in one
 * transaction. Its ordinal is below that of a summary in `runs`, which therefore replaces it when the run is read.
 */
export function placeSummary({ summary, context, calls: changed }: RunProjection): {
  summary: string | null;
  calls: RunProjection['calls'];
} {
  const calls: RunProjection['calls'] = context === undefined ? changed : [[CONTEXT_ROW, context], ...changed];
  return summary.length > INLINE_SUMMARY_CHARS
    ? { summary: null, calls: [[SUMMARY_ROW, summary], ...calls] }
    : { summary, calls };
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
