import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../errors.js';
import { type Backend, type Execute, queryBuilder, StorageError } from '../backend.js';
import { type Db, migrate, readFormat } from '../schema.js';
import { sqliteQueue } from './queue.js';

/** How long the service reports itself not ready after a failed write, unless a later write succeeds. */
const FAILURE_MEMORY_MS = 5000;
/** A query with a list of ids has a different text for each length of the list, so the cache needs a bound. */
const CACHED_STATEMENTS = 500;

const DATABASE_FILE = 'agent-runner.db';

const DIALECT = {
  createAdapter: () => new SqliteAdapter(),
  createIntrospector: (db: Db) => new SqliteIntrospector(db),
  createQueryCompiler: () => new SqliteQueryCompiler(),
};

interface Write {
  work(tx: Db): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

export async function openSqlite(dataDir: string): Promise<Backend> {
  const unlock = lockFolder(dataDir);
  try {
    const database = new Database(join(dataDir, DATABASE_FILE));
    const db = queryBuilder(DIALECT, cachingStatements(database));
    await readFormat(db);
    database.exec('pragma busy_timeout = 1000; pragma journal_mode = wal; pragma synchronous = full');
    // Without this, the text of a deleted thread stays readable in free pages.
    database.exec('pragma secure_delete = on');
    const writer = groupCommits(database, db);
    await writer.write((tx) => migrate(tx, 'sqlite'));
    return {
      kind: 'sqlite',
      db,
      ...writer,
      queue: sqliteQueue(db),
      async close() {
        await new Promise(setImmediate);
        // The driver closes lazily, so the write-ahead log is checkpointed explicitly.
        database.exec('pragma busy_timeout = 0');
        try {
          database.exec('pragma wal_checkpoint(truncate)');
        } catch {
          // On a full disk the log stays, and the next start reads it.
        }
        database.close();
        unlock();
      },
    };
  } catch (error) {
    unlock();
    throw new Error(`Cannot open the database in DATA_DIR. ${messageOf(error)}`, { cause: error });
  }
}

/** Lets `read` see the database in the current format, and leaves the file as it was: any migration is rolled back. */
export async function readSqlite<T>(dataDir: string, read: (db: Db) => Promise<T>): Promise<T> {
  const path = join(dataDir, DATABASE_FILE);
  if (!existsSync(path)) throw new Error(`There is no ${DATABASE_FILE} in DATA_DIR to copy.`);
  const unlock = lockFolder(dataDir);
  const database = new Database(path);
  try {
    const db = queryBuilder(DIALECT, cachingStatements(database));
    database.exec('begin');
    await migrate(db, 'sqlite');
    return await read(db);
  } finally {
    if (database.inTransaction) database.exec('rollback');
    database.close();
    unlock();
  }
}

/** Reuses prepared statements, which are large and which the driver frees late. */
function cachingStatements(database: Database.Database): Execute {
  const statements = new LRUCache<string, Database.Statement>({
    max: CACHED_STATEMENTS,
    memoMethod: (sql) => database.prepare(sql),
  });
  return (sql, parameters) => {
    const statement = statements.memo(sql);
    if (sql.startsWith('select') || sql.startsWith('with')) return { rows: statement.all([...parameters]) };
    return { rows: [], numAffectedRows: BigInt(statement.run([...parameters]).changes) };
  };
}

/** The operating system releases this lock if the process dies. It is on a separate file, so backups can read the data. */
function lockFolder(dataDir: string): () => void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    const lock = new Database(join(dataDir, 'agent-runner.lock'));
    lock.exec('pragma busy_timeout = 2000; pragma journal_mode = off; begin exclusive');
    return () => {
      lock.exec('commit');
      lock.close();
    };
  } catch (error) {
    const message = /locked/.test(messageOf(error))
      ? 'Another agent-runner is using DATA_DIR. Stop it, choose another folder, or set DATABASE_URL to share a database.'
      : `DATA_DIR must be a folder that this user can write: ${messageOf(error)}`;
    throw new Error(message, { cause: error });
  }
}

/**
 * The writes of one tick share a transaction, and so one sync to disk. The driver is synchronous and a write awaits only
 * its queries, so a batch ends before any other I/O is handled, and no reader sees half of one.
 */
function groupCommits(database: Database.Database, db: Db): Pick<Backend, 'write' | 'problem'> {
  let batch: Write[] = [];
  let failure: { message: string; at: number } | undefined;

  async function commit(writes: Write[]): Promise<void> {
    try {
      database.exec('begin immediate');
      const results: unknown[] = [];
      for (const write of writes) results.push(await write.work(db));
      database.exec('commit');
      failure = undefined;
      writes.forEach((write, index) => write.resolve(results[index]));
    } catch (error) {
      if (database.inTransaction) database.exec('rollback');
      if (writes.length === 1) writes[0]?.reject(toStorageError(error));
      // Each write is retried in its own transaction, so that one that fails does not fail the others.
      else for (const write of writes) setImmediate(() => void commit([write]));
    }
  }

  function toStorageError(error: unknown): unknown {
    const code = error instanceof Error && 'code' in error ? String(error.code) : '';
    if (!/^SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN)/.test(code)) return error;
    const remedy = code.startsWith('SQLITE_BUSY')
      ? 'Another program holds it locked.'
      : 'The disk of DATA_DIR is full or failing: free some space.';
    failure = { message: `The database cannot be written. ${remedy}`, at: Date.now() };
    return new StorageError(failure.message, error);
  }

  return {
    write<T>(work: (tx: Db) => Promise<T>): Promise<T> {
      return new Promise<T>((resolve, reject) => {
        if (batch.push({ work, resolve, reject }) > 1) return;
        setImmediate(() => {
          const writes = batch;
          batch = [];
          void commit(writes);
        });
      });
    },
    problem: async () => (failure && Date.now() - failure.at < FAILURE_MEMORY_MS ? failure.message : undefined),
  };
}
