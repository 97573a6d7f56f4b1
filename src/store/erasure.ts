// Deletes runs in two steps. Deleting a row of `runs` hides the run at once, and a trigger lists it in `deleted_runs`.
// Its events, calls and blobs, which may be huge, are then purged in small transactions.
import { setTimeout as sleep } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import { type Owner, ownerKeyOf } from '../auth/caller.js';
import { FINISHED, isFinished } from '../schemas/run.js';
import { type Backend, WriteConflict } from './backend.js';
import { releaseBlobs } from './blobs.js';
import { forgetThreads } from './holds.js';
import type { Db, Tables } from './schema.js';

/** An idempotency key outlives its run, so that a late retry does not start a deleted run again. */
const KEY_OUTLIVES_RUN_MS = 24 * 60 * 60 * 1000;
/** For this long, a user's token is refused as expired and not as unknown. */
const EXPIRED_TOKEN_KEPT_MS = 24 * 60 * 60 * 1000;

/** SQLite overwrites what it deletes, syncs it and copies it in a checkpoint, all on the event loop. */
const BATCH_BYTES = 1024 * 1024;
const BATCH_ROWS = 500;
const BATCH_RUNS = 100;
/** A request takes several turns of the event loop, and should not wait for a batch in each. */
const PAUSE_MS = 5;

/** Neither database reads a value to find its length in bytes. */
const BYTES = sql<number>`octet_length(data)`.as('bytes');

type Sql = RawBuilder<unknown>;

interface RetentionCutoff {
  endedBefore: number;
  /** The lowest id that a run accepted at that time could have. */
  idBefore: string;
  /** Whether to keep the runs that still have a webhook to send. */
  keepUndelivered: boolean;
}

/** Deletes runs, with everything that belongs to them. */
export class Erasure {
  #lastBatch: Promise<unknown> = Promise.resolve();

  constructor(private readonly backend: Backend) {}

  /** Hides threads in one transaction and returns the runs to purge, unless some of them are unfinished. */
  threads(threadKeys: readonly string[]): Promise<{ deleted: string[] } | { unfinished: string[] }> {
    return this.#batch(async (tx) => {
      const inThread = tx.selectFrom('runs').select(['id', 'status']).where('thread_key', 'in', threadKeys);
      // A retry locks its run's row and a new run locks the previous turn's, so neither can interleave with this.
      const runs = await inThread
        .orderBy('thread_key')
        .orderBy('turn')
        .$if(this.#hasRowLocks, (query) => query.forUpdate())
        .execute();
      const unfinished = runs.filter((run) => !isFinished(run.status)).map((run) => run.id);
      if (unfinished.length > 0) return { unfinished };
      // A run that was accepted while this waited for the locks is not among those rows.
      const count = inThread.clearSelect().select((eb) => eb.fn.countAll().as('n'));
      if (Number((await count.executeTakeFirstOrThrow()).n) !== runs.length) throw new WriteConflict();
      await tx.deleteFrom('backfill').where('run_id', 'in', inThread.clearSelect().select('id')).execute();
      await tx.deleteFrom('runs').where('thread_key', 'in', threadKeys).execute();
      await tx.deleteFrom('notes').where('thread_key', 'in', threadKeys).execute();
      await forgetThreads(tx, threadKeys);
      return { deleted: runs.map((run) => run.id) };
    });
  }

  /** Hides one batch of old runs, and returns them to be purged. */
  oldRuns({ endedBefore, idBefore, keepUndelivered }: RetentionCutoff): Promise<string[]> {
    return this.#batch(async (tx) => {
      const candidates = await tx
        .selectFrom('runs')
        .select(['id', 'thread_key'])
        .select(
          sql<number>`(select coalesce(sum(octet_length(content)), 0) from notes
            where notes.thread_key = runs.thread_key)`.as('bytes'),
        )
        .where('id', '<', idBefore)
        .where('updated_at', '<', endedBefore)
        .where('status', 'in', FINISHED)
        .$if(keepUndelivered, (query) =>
          query.where(sql<boolean>`not exists (select 1 from notices where notices.run_id = runs.id)`),
        )
        .limit(BATCH_RUNS)
        // PostgreSQL checks the conditions again under the lock, so a run that has just been retried is left out.
        .$if(this.#hasRowLocks, (query) => query.forUpdate().skipLocked())
        .execute();
      const runs = new Budget().take(candidates);
      const ids = runs.map((run) => run.id);
      if (ids.length === 0) return ids;
      const threadKeys = runs.map((run) => run.thread_key);
      await tx.deleteFrom('backfill').where('run_id', 'in', ids).execute();
      await tx.deleteFrom('runs').where('id', 'in', ids).execute();
      await tx
        .deleteFrom('notes')
        .where('thread_key', 'in', threadKeys)
        .where(sql<boolean>`not exists (select 1 from runs where runs.thread_key = notes.thread_key)`)
        .execute();
      await forgetThreads(tx, threadKeys);
      return ids;
    });
  }

  /** Returns some of the runs that are hidden but not yet purged, as after a crash. */
  async unpurged(): Promise<string[]> {
    const rows = await this.backend.db.selectFrom('deleted_runs').select('run_id').limit(BATCH_RUNS).execute();
    return rows.map((row) => row.run_id);
  }

  /** Removes everything that these hidden runs have left. It may be interrupted, or run twice at once. */
  async purge(runIds: readonly string[], signal?: AbortSignal): Promise<void> {
    for (let from = 0; from < runIds.length && !signal?.aborted;) {
      const ids = runIds.slice(from, from + BATCH_RUNS);
      if (await this.#batch((tx) => this.#purgeSome(tx, ids))) from += BATCH_RUNS;
    }
  }

  /** Deletes the expired idempotency keys, and users' tokens. A revoked token stays, since it stops its waiting runs. */
  async expired(now: number, signal: AbortSignal): Promise<void> {
    const isStale = sql`user_id is not null and revoked_at is null and expires_at <= ${now - EXPIRED_TOKEN_KEPT_MS}`;
    await this.#inBatches(sql`delete from idempotency_keys`, 'idempotency_keys', sql`expires_at <= ${now}`, signal);
    await this.#inBatches(sql`delete from tokens`, 'tokens', isStale, signal);
  }

  /** Returns the threads of some of a user's runs. */
  async threadsOf({ name, user }: Required<Owner>, beforeId: string): Promise<string[]> {
    const rows = await this.backend.db
      .selectFrom('runs')
      .select('thread_key')
      .where('user_id', '=', user)
      .where('caller', '=', name)
      .where('id', '<', beforeId)
      .limit(BATCH_RUNS)
      .execute();
    return [...new Set(rows.map((row) => row.thread_key))];
  }

  /** Removes what a user has outside their threads. Their tokens go last, so that one can repeat a request that failed. */
  async user(owner: Required<Owner>): Promise<void> {
    const { name, user } = owner;
    const key = ownerKeyOf(owner);
    // A deletion that was cut off, or is still under way, has hidden runs that no longer say whose they were.
    for (let runIds; (runIds = await this.unpurged()).length > 0;) await this.purge(runIds);
    await this.#inBatches(sql`delete from idempotency_keys`, 'idempotency_keys', sql`caller = ${key}`);
    await this.#inBatches(sql`delete from memories`, 'memories', sql`owner = ${key}`);
    await this.#inBatches(sql`delete from sign_in_links`, 'sign_in_links', sql`owner = ${key}`);
    await this.#inBatches(sql`delete from sign_ins`, 'sign_ins', sql`owner = ${key}`);
    await this.#inBatches(sql`update usage set user_id = null`, 'usage', sql`user_id = ${user} and caller = ${name}`);
    await this.#inBatches(sql`delete from tokens`, 'tokens', sql`user_id = ${user} and name = ${name}`);
    this.backend.emptyLog?.();
  }

  /** Applies a change to the rows that meet the condition, until none does. */
  async #inBatches(change: Sql, table: keyof Tables, condition: Sql, signal?: AbortSignal): Promise<void> {
    const address = sql.ref(this.#hasRowLocks ? 'ctid' : 'rowid');
    const some = sql`select ${address} from ${sql.table(table)} where ${condition} limit ${BATCH_ROWS}`;
    // A short batch does not mean the end: PostgreSQL skips a row whose address another writer has just changed.
    while (!signal?.aborted && (await some.execute(this.backend.db)).rows.length > 0) {
      await this.#batch((tx) => sql`${change} where ${address} in (${some})`.execute(tx));
    }
  }

  /** Returns whether nothing is left of these runs. */
  async #purgeSome(tx: Db, ids: readonly string[]): Promise<boolean> {
    if (this.#hasRowLocks) {
      await tx
        .selectFrom('deleted_runs')
        .selectAll()
        .where('run_id', 'in', ids)
        .orderBy('run_id')
        .forUpdate()
        .execute();
    }
    const budget = new Budget();
    await deleteRows(tx, 'events', 'seq', ids, budget);
    await deleteRows(tx, 'calls', 'ordinal', ids, budget);
    const blobs = await tx
      .selectFrom('blob_refs')
      .innerJoin('blobs', 'blobs.hash', 'blob_refs.hash')
      .select(['blobs.hash', BYTES])
      .where('run_id', 'in', ids)
      .limit(BATCH_ROWS)
      .execute();
    const hashes = budget.take(blobs).map((blob) => blob.hash);
    if (hashes.length > 0) await releaseBlobs(tx, this.backend.kind, ids, hashes);
    if (budget.isSpent) return false;

    for (const table of ['deciders', 'notices', 'deleted_runs'] as const) {
      await tx.deleteFrom(table).where('run_id', 'in', ids).execute();
    }
    const expires_at = Date.now() + KEY_OUTLIVES_RUN_MS;
    await tx.updateTable('idempotency_keys').set({ expires_at }).where('run_id', 'in', ids).execute();
    return true;
  }

  /** Batches take turns. SQLite would otherwise commit those of many deletions together, in one long stall. */
  #batch<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    const result = this.#lastBatch.then(() => this.backend.write(work));
    const pause = (): Promise<void> => sleep(PAUSE_MS);
    this.#lastBatch = result.then(pause, pause);
    return result;
  }

  /** SQLite has one writer at a time instead. */
  get #hasRowLocks(): boolean {
    return this.backend.kind === 'postgres';
  }
}

/** How much one transaction may still delete. */
class Budget {
  #bytes = BATCH_BYTES;
  #rows = BATCH_ROWS;

  get isSpent(): boolean {
    return this.#bytes <= 0 || this.#rows <= 0;
  }

  /** Returns the leading rows that fit. The last may overshoot, so that a row of any size gets its turn. */
  take<Row extends { bytes: number }>(rows: readonly Row[]): Row[] {
    const taken: Row[] = [];
    for (const row of rows) {
      if (this.isSpent) break;
      this.#bytes -= row.bytes;
      this.#rows--;
      taken.push(row);
    }
    return taken;
  }
}

async function deleteRows(
  tx: Db,
  table: 'events' | 'calls',
  position: 'seq' | 'ordinal',
  ids: readonly string[],
  budget: Budget,
): Promise<void> {
  const rows = await tx
    .selectFrom(table)
    .select(['run_id', sql.ref<number>(position).as('position'), BYTES])
    .where('run_id', 'in', ids)
    .orderBy('run_id')
    .orderBy(sql.ref(position))
    .limit(BATCH_ROWS)
    .execute();
  const last = budget.take(rows).at(-1);
  if (!last) return;
  await tx
    .deleteFrom(table)
    .where('run_id', 'in', ids)
    .where(sql<boolean>`(run_id, ${sql.ref(position)}) <= (${last.run_id}, ${last.position})`)
    .execute();
}
