import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../errors.js';
import { type Backend, DamagedDatabase, type Execute, queryBuilder, StorageError } from '../backend.js';
import { type Db, migrate, readFormat } from '../schema.js';
import { sqliteQueue } from './queue.js';

/** How long a write waits for another program's lock. It polls, because SQLite's own wait blocks the event loop. */
const LOCK_WAIT_MS = 1000;
const LOCK_POLL_MS = 25;
/** A query with a list of ids has a different text for each length of the list, so the cache needs a bound. */
const CACHED_STATEMENTS = 500;

const DATABASE_FILE = 'agent-runner.db';

const STORAGE_ERRORS: readonly [RegExp, string][] = [
  [/^SQLITE_(BUSY|LOCKED|PROTOCOL)/, 'Another program holds it locked.'],
  [/^SQLITE_(READONLY|PERM)/, 'Its file, or the disk of DATA_DIR, is read-only.'],
  [/^SQLITE_(FULL|IOERR|CANTOPEN)/, 'The disk of DATA_DIR is full or failing: free some space.'],
];

const DIALECT = {
  createAdapter: () => new SqliteAdapter(),
  createIntrospector: (db: Db) => new SqliteIntrospector(db),
  createQueryCompiler: () => new SqliteQueryCompiler(),
};

interface Write {
  work(tx: Db): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  at: number;
}

/** With no `dataDir`, the database is kept only in memory. */
export async function openSqlite(dataDir: string | undefined): Promise<Backend> {
  const unlock = dataDir === undefined ? () => {} : lockFolder(dataDir);
  try {
    const path = dataDir === undefined ? ':memory:' : join(dataDir, DATABASE_FILE);
    const database = new Database(path);
    const db = queryBuilder(DIALECT, cachingStatements(database));
    await readFormat(db);
    database.exec('pragma busy_timeout = 1000; pragma journal_mode = wal; pragma synchronous = full');
    // Without this, the text of a deleted thread stays readable in free pages.
    database.exec('pragma secure_delete = on');
    let checkWritable = (): void => {};
    const write = groupCommits(database, db, () => checkWritable());
    await write((tx) => migrate(tx, 'sqlite'));
    checkWritable = watchFiles([path, `${path}-wal`]);
    database.exec('pragma busy_timeout = 5');
    const emptyLog = (): void => {
      try {
        database.exec('pragma wal_checkpoint(truncate)');
      } catch {
        // On a full disk the log stays, and is still valid.
      }
    };
    return {
      kind: 'sqlite',
      db,
      write,
      queue: sqliteQueue(db),
      emptyLog,
      async close() {
        await new Promise(setImmediate);
        checkWritable = () => {
          throw new StorageError('The service is stopping. Try again shortly.', undefined);
        };
        // The driver closes lazily, and would leave the log.
        emptyLog();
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
    try {
      const statement = statements.memo(sql);
      if (sql.startsWith('select') || sql.startsWith('with')) return { rows: statement.all([...parameters]) };
      return { rows: [], numAffectedRows: BigInt(statement.run([...parameters]).changes) };
    } catch (error) {
      const failure = toStorageError(error);
      // Otherwise a bad page would stay cached after the file was repaired.
      if (failure instanceof DamagedDatabase) database.exec('pragma shrink_memory');
      throw failure;
    }
  };
}

/** Returns a check that these files are still in place. Writes to a deleted file succeed, and are lost at the next start. */
function watchFiles(paths: readonly string[]): () => void {
  const identify = (): string => paths.map((path) => statSync(path, { throwIfNoEntry: false })?.ino).join();
  const opened = identify();
  return () => {
    if (identify() === opened) return;
    const message = `The database cannot be written: its files in DATA_DIR were deleted, moved or replaced. Move them back, or restart the service.`;
    throw new StorageError(message, undefined);
  };
}

/** Returns the error itself if the query is at fault. */
function toStorageError(error: unknown): unknown {
  if (error instanceof StorageError || !(error instanceof Error)) return error;
  const code = 'code' in error ? String(error.code) : '';
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code) || /no such (table|column)|has no column named/.test(error.message)) {
    return new DamagedDatabase(error.message, error);
  }
  const cause = STORAGE_ERRORS.find(([codes]) => codes.test(code))?.[1];
  return cause ? new StorageError(`The database cannot be written. ${cause}`, error) : error;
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
function groupCommits(database: Database.Database, db: Db, checkWritable: () => void): Backend['write'] {
  let batch: Write[] = [];

  function enqueue(write: Write, schedule: (flush: () => void) => void): void {
    if (batch.push(write) > 1) return;
    schedule(() => {
      const writes = batch;
      batch = [];
      void commit(writes);
    });
  }

  /** Returns false if the transaction could not begin. Its writes have then been rejected, or will be tried again. */
  function begin(writes: Write[]): boolean {
    try {
      checkWritable();
      database.exec('begin immediate');
      return true;
    } catch (error) {
      const isLocked = error instanceof Database.SqliteError && error.code.startsWith('SQLITE_BUSY');
      for (const write of writes) {
        if (isLocked && Date.now() - write.at < LOCK_WAIT_MS)
          enqueue(write, (flush) => setTimeout(flush, LOCK_POLL_MS));
        else write.reject(toStorageError(error));
      }
      return false;
    }
  }

  async function commit(writes: Write[]): Promise<void> {
    if (!begin(writes)) return;
    try {
      const results: unknown[] = [];
      for (const write of writes) results.push(await write.work(db));
      database.exec('commit');
      writes.forEach((write, index) => write.resolve(results[index]));
    } catch (error) {
      if (database.inTransaction) database.exec('rollback');
      if (writes.length === 1) writes[0]?.reject(toStorageError(error));
      // Each write is retried in its own transaction, so that one that fails does not fail the others.
      else for (const write of writes) setImmediate(() => void commit([write]));
    }
  }

  return <T>(work: (tx: Db) => Promise<T>) =>
    new Promise<T>((resolve, reject) => enqueue({ work, resolve, reject, at: Date.now() }, setImmediate));
}
