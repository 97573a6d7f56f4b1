import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, type QueryResult } from 'kysely';
import pg from 'pg';
import { PgBoss } from 'pg-boss';
import { messageOf } from '../../errors.js';
import type { Logger } from '../../telemetry/logger.js';
import { type Backend, DamagedDatabase, type Execute, queryBuilder, StorageError } from '../backend.js';
import { type Db, migrate, POSTGRES_SCHEMA, readFormat } from '../schema.js';
import { openChannel } from './channel.js';
import { type Connection, Connections, DroppedConnection, type Lend } from './connections.js';
import { postgresQueue } from './queue.js';

const POOL_SIZE = 10;
const QUEUE_POOL_SIZE = 3;
/** Any number that no other program on this database locks. */
const MIGRATION_LOCK = 0x6167_656e_7472;

const UNREACHABLE = 'The database cannot be reached. Try again shortly.';
/** The SQLSTATEs that mean the database is at fault and not the query. The first match counts. */
const STORAGE_ERRORS: readonly [RegExp, string][] = [
  [/^53100/, "The database cannot be written: its server's disk is full."],
  [/^53300/, 'The database has no connection to spare. Raise its max_connections.'],
  [/^25006/, 'The database cannot be written: it is read-only, or a standby.'],
  [/^28/, 'The database refuses the user or the password in DATABASE_URL.'],
  [/^3D000/, 'The database that DATABASE_URL names does not exist.'],
  [/^(08|57P0)/, UNREACHABLE],
  [/^(40|53|55P03|57|58|25P03)/, 'The database is not accepting queries. Try again shortly.'],
];
/** A missing table, column, schema, file or right, or corrupt data. The server's message names the object. */
const DAMAGE = /^(42P01|42703|3F000|58P01|42501|XX00[12])/;

const DIALECT = {
  createAdapter: () => new PostgresAdapter(),
  createIntrospector: (db: Db) => new PostgresIntrospector(db),
  createQueryCompiler: () => new PostgresQueryCompiler(),
};

export async function openPostgres(connectionString: string, log: Logger): Promise<Backend> {
  const connections = new Connections(connectionString);
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const lend = storagePool(connections, connections.pool(POOL_SIZE, types));
  const query: Execute = (sql, parameters) => lend((connection) => execute(connection, sql, parameters));
  const db = queryBuilder(DIALECT, (sql, parameters) => repeatIfDropped(async () => query(sql, parameters)));
  const boss = createBoss(connections.pool(QUEUE_POOL_SIZE), log);
  const builders = new WeakMap<Connection, Db>();

  function write<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    let mayHaveCommitted = false;
    async function transact(connection: Connection): Promise<T> {
      const tx = builders.get(connection) ?? builderOn(connection);
      builders.set(connection, tx);
      try {
        await execute(connection, 'begin');
        const result = await work(tx);
        mayHaveCommitted = true;
        await execute(connection, 'commit');
        return result;
      } catch (error) {
        if (!(error instanceof StorageError)) await execute(connection, 'rollback');
        throw error;
      }
    }
    return repeatIfDropped(
      () => lend(transact),
      () => !mayHaveCommitted,
    );
  }

  try {
    await refuseTransactionPooling(connections);
    const queue = await exclusively(connections, async (connection) => {
      await migrateOn(connection);
      await boss.start();
      return postgresQueue(boss, log);
    });
    const channel = await openChannel(connections, query, db);
    return {
      kind: 'postgres',
      db,
      write,
      queue,
      channel,
      async close() {
        await queue.close();
        await channel.close();
        await boss.stop({ graceful: false });
        await connections.close();
      },
    };
  } catch (error) {
    await Promise.allSettled([boss.stop({ graceful: false })]);
    await connections.close();
    const cause = error instanceof StorageError ? error.cause : error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new Error(`Cannot open the database at DATABASE_URL. ${reason}`, { cause: error });
  }
}

function createBoss(lend: Lend, log: Logger): PgBoss {
  const boss = new PgBoss({
    db: { executeSql: (sql, values) => lend((connection) => connection.send(sql, values)) },
    schema: `${POSTGRES_SCHEMA}_queue`,
    schedule: false,
    // With the defaults, a dead replica's runs would wait a minute more.
    superviseIntervalSeconds: 2,
    monitorIntervalSeconds: 2,
    openTelemetry: { enabled: false },
  });
  boss.on('error', (error) => log.debug({ err: error }, 'The queue could not reach the database'));
  boss.on('warning', ({ message }) => log.debug(message));
  return boss;
}

/** Makes a pool throw `StorageError` when it cannot connect, and discard the connections on which one is thrown. */
function storagePool(connections: Connections, lend: Lend): Lend {
  return async (work) => {
    let isConnected = false;
    try {
      return await lend(
        (connection) => {
          isConnected = true;
          return work(connection);
        },
        (error) => error instanceof StorageError,
      );
    } catch (error) {
      // After a failover, the other connections still lead to the server that has become a standby.
      if (error instanceof StorageError && (error.cause as pg.DatabaseError)?.code === '25006')
        connections.discardIdle();
      throw isConnected ? error : toStorageError(error);
    }
  };
}

async function repeatIfDropped<T>(attempt: () => Promise<T>, isSafe = (): boolean => true): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof StorageError && error.cause instanceof DroppedConnection && isSafe()) return attempt();
    throw error;
  }
}

/** A pooler in transaction or statement mode shares server processes, so these two do not each keep their own. */
async function refuseTransactionPooling(connections: Connections): Promise<void> {
  const pair = [await connections.open(), await connections.open()];
  let isShared = pair[0]?.pid === pair[1]?.pid;
  for (const connection of [...pair, ...pair.toReversed()]) {
    const { rows } = await connection.send<{ pid: number }>('select pg_backend_pid() as pid');
    isShared ||= rows[0]?.pid !== connection.pid;
  }
  await Promise.all(pair.map((connection) => connection.close()));
  if (!isShared) return;
  throw new Error(
    'It is behind a pooler in transaction or statement mode, where LISTEN, locks and session settings do not work. Connect directly, or set pool_mode = session.',
  );
}

/** Makes replicas that start together migrate one at a time. The lock is released when its connection closes. */
async function exclusively<T>(connections: Connections, work: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = await connections.open();
  try {
    await connection.send('select pg_advisory_lock($1)', [MIGRATION_LOCK]);
    return await work(connection);
  } finally {
    await connection.close();
  }
}

/** Takes a connection from outside the pool, because a migration of a large table may outlast the pool's time limit. */
async function migrateOn(connection: Connection): Promise<void> {
  const tx = builderOn(connection);
  if ((await readFormat(tx)) === 0) await execute(connection, `create schema if not exists ${POSTGRES_SCHEMA}`);
  await execute(connection, 'begin');
  await migrate(tx, 'postgres');
  await execute(connection, 'commit');
}

function builderOn(connection: Connection): Db {
  return queryBuilder(DIALECT, (sql, parameters) => execute(connection, sql, parameters));
}

async function execute(
  connection: Connection,
  sql: string,
  values?: readonly unknown[],
): Promise<QueryResult<unknown>> {
  try {
    const { rows, rowCount } = await connection.send(sql, values);
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
  } catch (error) {
    throw toStorageError(error);
  }
}

/** Returns the error itself if the query is at fault. */
function toStorageError(error: unknown): unknown {
  const code = (error instanceof pg.DatabaseError && error.code) || '08';
  if (DAMAGE.test(code)) return new DamagedDatabase(messageOf(error), error);
  const isFatal = error instanceof pg.DatabaseError && error.severity === 'FATAL';
  const message = STORAGE_ERRORS.find(([codes]) => codes.test(code))?.[1] ?? (isFatal && UNREACHABLE);
  return message ? new StorageError(message, error) : error;
}
