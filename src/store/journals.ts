import { CompiledQuery, type QueryResult } from 'kysely';
import type { RunStatus } from '../schemas/run.js';
import type { Backend, Handoff, Job } from './backend.js';
import type { Db, Tables } from './tables.js';

export type RunRow = Tables['runs'];

/** Somebody else wrote first: to this journal, this thread or this idempotency key. Nothing was stored. */
export class WriteConflict extends Error {}

/** New events of one run, and all that must be stored with them or not at all. */
export interface JournalWrite {
  runId: string;
  /** How many events the writer believes to be stored. */
  afterSeq: number;
  events: readonly string[];
  status: RunStatus;
  wakeAt: number | null;
  /** For a run's first write. */
  accept?: Pick<RunRow, 'caller' | 'agent' | 'thread_key' | 'turn'> & { idempotency?: { key: string; digest: string } };
  decider?: string;
  /** Announces the last event by webhook. */
  notice?: boolean;
  handoff?: Handoff;
}

// Every run makes these writes, and building one costs more CPU than running it. Both databases read `$n`,
// but SQLite numbers them as they first appear.
const INSERT_RUN = `insert into runs (id, caller, agent, thread_key, turn, status, last_seq, wake_at, updated_at)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict do nothing`;
const MOVE_HEAD = `update runs set status = $1, last_seq = $2, wake_at = $3, updated_at = $4
  where id = $5 and last_seq = $6`;

/** Each run's list of events, as JSON text. */
export class JournalStore {
  readonly #savedDefinitions = new Set<string>();

  constructor(private readonly backend: Backend) {}

  /** Throws `WriteConflict` or `StorageError`. Gives the job when the write claims the run. */
  async append(write: JournalWrite): Promise<Job | undefined> {
    const { runId: run_id, afterSeq, events, decider, handoff } = write;
    const claim = await this.backend.write(async (tx) => {
      await moveHead(tx, write);
      await insertEvents(tx, write);
      if (decider !== undefined) {
        await tx
          .insertInto('deciders')
          .values({ caller: decider, run_id })
          .onConflict((c) => c.doNothing())
          .execute();
      }
      if (write.notice) {
        const seq = afterSeq + events.length;
        await tx.insertInto('notices').values({ run_id, seq, attempts: 0, due_at: Date.now() }).execute();
      }
      return handoff && this.backend.queue.add(tx, run_id, handoff);
    });
    return claim?.();
  }

  async read(runId: string, afterSeq = 0): Promise<string[]> {
    const rows = await this.backend.db
      .selectFrom('events')
      .select('data')
      .where('run_id', '=', runId)
      .where('seq', '>', afterSeq)
      .orderBy('seq')
      .execute();
    return rows.map((row) => row.data);
  }

  /** The journals of these runs, in the order given, without those deleted meanwhile. */
  async readMany(runIds: readonly string[]): Promise<Map<string, string[]>> {
    if (runIds.length === 0) return new Map();
    const rows = await this.backend.db
      .selectFrom('events')
      .select(['run_id', 'data'])
      .where('run_id', 'in', runIds)
      .orderBy('seq')
      .execute();
    const journals = groupByRun(rows);
    return new Map(runIds.filter((id) => journals.has(id)).map((id) => [id, journals.get(id) ?? []]));
  }

  /** The journals of a thread's runs after `afterTurn`, oldest first. */
  async readThread(threadKey: string, afterTurn = 0): Promise<Map<string, string[]>> {
    const rows = await this.backend.db
      .selectFrom('runs')
      .innerJoin('events', 'events.run_id', 'runs.id')
      .select(['run_id', 'data'])
      .where('thread_key', '=', threadKey)
      .where('turn', '>', afterTurn)
      .orderBy('turn')
      .orderBy('seq')
      .execute();
    return groupByRun(rows);
  }

  async saveDefinition(definition: Tables['definitions']): Promise<void> {
    if (this.#savedDefinitions.has(definition.hash)) return;
    await this.backend.write((tx) =>
      tx
        .insertInto('definitions')
        .values(definition)
        .onConflict((c) => c.doNothing())
        .execute(),
    );
    this.#savedDefinitions.add(definition.hash);
  }

  async readDefinition(hash: string): Promise<string> {
    const query = this.backend.db.selectFrom('definitions').select('body').where('hash', '=', hash);
    return (await query.executeTakeFirstOrThrow()).body;
  }
}

async function moveHead(tx: Db, { runId: id, afterSeq, events, status, wakeAt, accept }: JournalWrite): Promise<void> {
  const head = [status, afterSeq + events.length, wakeAt, Date.now()];
  if (!accept) {
    if (!(await execute(tx, MOVE_HEAD, [...head, id, afterSeq])).numAffectedRows) throw new WriteConflict();
    return;
  }
  const { idempotency, ...run } = accept;
  if (run.turn > 1) {
    // Touching the turn before makes this write and a deletion of the thread take turns.
    const previous = await tx
      .updateTable('runs')
      .set((eb) => ({ last_seq: eb.ref('last_seq') }))
      .where('thread_key', '=', run.thread_key)
      .where('turn', '=', run.turn - 1)
      .executeTakeFirst();
    if (!previous.numUpdatedRows) throw new WriteConflict();
  }
  const inserted = await execute(tx, INSERT_RUN, [id, run.caller, run.agent, run.thread_key, run.turn, ...head]);
  if (!inserted.numAffectedRows) throw new WriteConflict();
  if (!idempotency) return;
  const keyed = await tx
    .insertInto('idempotency_keys')
    .values({ caller: run.caller, ...idempotency, run_id: id, expires_at: null })
    .onConflict((c) => c.doNothing())
    .executeTakeFirst();
  if (!keyed.numInsertedOrUpdatedRows) throw new WriteConflict();
}

async function insertEvents(tx: Db, { runId, afterSeq, events }: JournalWrite): Promise<void> {
  // Sliced to stay under the databases' limits on parameters.
  for (let from = 0; from < events.length; from += 50) {
    const slice = events.slice(from, from + 50);
    const rows = slice.map((_, i) => `($1, $${2 * i + 2}, $${2 * i + 3})`);
    const parameters: unknown[] = [runId];
    slice.forEach((data, i) => parameters.push(afterSeq + from + i + 1, data));
    await execute(tx, `insert into events (run_id, seq, data) values ${rows.join(', ')}`, parameters);
  }
}

function execute(tx: Db, sql: string, parameters: unknown[]): Promise<QueryResult<unknown>> {
  return tx.executeQuery(CompiledQuery.raw(sql, parameters));
}

function groupByRun(rows: readonly { run_id: string; data: string }[]): Map<string, string[]> {
  const journals = new Map<string, string[]>();
  for (const { run_id, data } of rows) {
    const events = journals.get(run_id);
    if (events) events.push(data);
    else journals.set(run_id, [data]);
  }
  return journals;
}
