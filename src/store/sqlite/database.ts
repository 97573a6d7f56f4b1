import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import Database from 'libsql';
import { messageOf } from '../../errors.js';
import type { Backend } from '../backend.js';
import { migrate, readFormat } from '../migrations.js';
import { type Execute, queryBuilder } from '../query-builder.js';
import { sqliteQueue } from './queue.js';
import { StorageError } from '../storage-error.js';
import type { Db } from '../tables.js';

/** How long a failed write keeps the service unready, when no later write shows that it is well again. */
const TROUBLE_MS = 5000;
/** Lists of ids make many texts of one query, so the cache needs a bound. */
const CACHED_STATEMENTS = 500;

export const DATABASE_FILE = 'agent-runner.db';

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
    await writer.write(migrate);
    return {
      db,
      ...writer,
      queue: sqliteQueue(db),
      async close() {
        await new Promise(setImmediate);
        // The driver closes lazily, so the log is folded into the main file by hand.
        database.exec('pragma busy_timeout = 0');
        try {
          database.exec('pragma wal_checkpoint(truncate)');
        } catch {
          // A full disk: the log stays, and the next start reads it.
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

/** The driver frees statements late, and they are large. */
function cachingStatements(database: Database.Database): Execute {
  const statements = new Map<string, Database.Statement>();
  return (sql, parameters) => {
    let statement = statements.get(sql);
    if (!statement) {
      if (statements.size >= CACHED_STATEMENTS) statements.clear();
      statements.set(sql, (statement = database.prepare(sql)));
    }
    if (sql.startsWith('select') || sql.startsWith('with')) return { rows: statement.all([...parameters]) };
    return { rows: [], numAffectedRows: BigInt(statement.run([...parameters]).changes) };
  };
}

/** The system drops this lock when the process dies. It is on a file of its own, so that backups can read the data. */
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
function groupCommits(database: Database.Database, db: Db): Pick<Backend, 'write' | 'trouble'> {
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
      if (writes.length === 1) writes[0]?.reject(explain(error));
      // Each goes again in a tick of its own, so that one refusal fails no other write.
      else for (const write of writes) setImmediate(() => void commit([write]));
    }
  }

  function explain(error: unknown): unknown {
    const code = error instanceof Error && 'code' in error ? String(error.code) : '';
    if (!/^SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN)/.test(code)) return error;
    const cure = code.startsWith('SQLITE_BUSY')
      ? 'Another program holds it locked.'
      : 'The disk of DATA_DIR is full or failing: free some space.';
    failure = { message: `The database cannot be written. ${cure}`, at: Date.now() };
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
    trouble: async () => (failure && Date.now() - failure.at < TROUBLE_MS ? failure.message : undefined),
  };
}
