// What SQLite and PostgreSQL each implement, and the helpers that they share.
import { CompiledQuery, type DatabaseConnection, type Dialect, DummyDriver, Kysely, type QueryResult } from 'kysely';
import { ServiceError } from '../errors.js';
import type { RunQueue } from './queue.js';
import type { DatabaseKind, Db, Tables } from './schema.js';

export interface Backend {
  kind: DatabaseKind;
  /** For reads. */
  db: Db;
  /** Runs `work` in a transaction, which is on disk when this resolves. `work` may run twice, and may await only `tx`. */
  write<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  queue: RunQueue;
  /** Present only where there can be replicas. */
  channel?: Channel;
  /** Empties SQLite's write-ahead log, which holds earlier copies of changed pages, unless another program is reading. */
  emptyLog?(): void;
  close(): Promise<void>;
}

/** Messages to and from the other replicas. A message is one line of under 7,000 bytes, and may be lost. */
export interface Channel {
  /** Identifies this process among the replicas. */
  readonly replicaId: number;
  /** Whether that replica is connected. False at once after a kill, after 10 s of silence, and while it reconnects. */
  isAlive(replicaId: number): Promise<boolean>;
  send(message: string): void;
  onMessage(listener: (message: string) => void): void;
}

/** The database cannot be reached or written at the moment. The same request may succeed later. */
export class StorageError extends ServiceError {
  constructor(message: string, cause: unknown) {
    super('overloaded', message, { code: 'storage_unavailable', retryAfterSeconds: 5, cause });
  }
}

/** A part of the database is missing, corrupt or forbidden. Queries that do not use that part may still work. */
export class DamagedDatabase extends StorageError {
  constructor(detail: string, cause: unknown) {
    super(`The database is damaged or incomplete (${detail}). Repair it, or restore a backup.`, cause);
  }
}

/** Another writer got to this journal, thread or idempotency key first. Nothing was stored. */
export class WriteConflict extends Error {}

export type Execute = (
  sql: string,
  parameters: readonly unknown[],
) => QueryResult<unknown> | Promise<QueryResult<unknown>>;

/** Kysely only builds the queries. Each backend executes them, because transactions and errors differ between the two. */
export function queryBuilder(dialect: Omit<Dialect, 'createDriver'>, execute: Execute): Db {
  const connection: DatabaseConnection = {
    executeQuery: async <R>({ sql, parameters }: { sql: string; parameters: readonly unknown[] }) =>
      (await execute(sql, parameters)) as QueryResult<R>,
    streamQuery() {
      throw new Error('Queries are not streamed');
    },
  };

  class Driver extends DummyDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      return connection;
    }
  }

  return new Kysely<Tables>({ dialect: { ...dialect, createDriver: () => new Driver() } });
}

/**
 * Executes literal SQL, for the writes that every run makes: building such a query costs more CPU than running it. Both
 * databases read `$n`, but SQLite numbers the parameters in order of first appearance. Returns whether a row changed.
 */
export async function executeRaw(tx: Db, sql: string, parameters: unknown[]): Promise<boolean> {
  return Boolean((await tx.executeQuery(CompiledQuery.raw(sql, parameters))).numAffectedRows);
}

/** Inserts numbered rows of one run, in slices that stay under the databases' limits on parameters. */
export async function insertRows(
  tx: Db,
  runId: string,
  rows: readonly (readonly [number, string])[],
  statement: (placeholders: string[]) => string,
): Promise<void> {
  for (let from = 0; from < rows.length; from += 50) {
    const slice = rows.slice(from, from + 50);
    const placeholders = slice.map((_, i) => `$1, $${2 * i + 2}, $${2 * i + 3}`);
    await executeRaw(tx, statement(placeholders), [runId, ...slice.flat()]);
  }
}
