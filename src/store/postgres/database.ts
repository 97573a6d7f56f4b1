import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, type QueryResult } from 'kysely';
import pg from 'pg';
import { PgBoss } from 'pg-boss';
import { messageOf } from '../../errors.js';
import type { Logger } from '../../telemetry/logger.js';
import { type Backend, queryBuilder, StorageError } from '../backend.js';
import { type Db, migrate, POSTGRES_SCHEMA, readFormat } from '../schema.js';
import { openChannel } from './channel.js';
import { postgresQueue } from './queue.js';

const POOL_SIZE = 10;
const WAIT_MS = 10_000;
/** Without these, a connection that goes silent, as in a failover, stays in the pool for many minutes. */
const LIVENESS = { keepAlive: true, query_timeout: 3 * WAIT_MS };
/** Any number that no other program on this database locks. */
const MIGRATION_LOCK = 0x6167_656e_7472;

/** SQLSTATEs of transient errors: connection, rollback, resources, operator intervention, system, read-only, idle. */
const TRANSIENT_ERROR = /^(08|40|53|57|58|25006|25P03)/;

const DIALECT = {
  createAdapter: () => new PostgresAdapter(),
  createIntrospector: (db: Db) => new PostgresIntrospector(db),
  createQueryCompiler: () => new PostgresQueryCompiler(),
};

export async function openPostgres(connectionString: string, log: Logger): Promise<Backend> {
  const connection = { connectionString, application_name: 'agent-runner', connectionTimeoutMillis: WAIT_MS };
  const pool = createPool(connection);
  const boss = new PgBoss({
    ...connection,
    ...LIVENESS,
    schema: `${POSTGRES_SCHEMA}_queue`,
    max: 3,
    schedule: false,
    // With the defaults, a dead replica's runs would wait a minute more.
    superviseIntervalSeconds: 2,
    monitorIntervalSeconds: 2,
    openTelemetry: { enabled: false },
  });
  boss.on('error', (error) => log.debug({ err: error }, 'The queue could not reach the database'));
  boss.on('warning', ({ message }) => log.debug(message));

  const db = queryBuilder(DIALECT, (sql, parameters) => execute(pool, sql, parameters));
  const builders = new WeakMap<pg.PoolClient, Db>();

  async function write<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    const client = await pool.connect().catch(throwStorageError);
    const tx = builders.get(client) ?? queryBuilder(DIALECT, (sql, parameters) => execute(client, sql, parameters));
    builders.set(client, tx);
    let isReusable = true;
    try {
      await execute(client, 'begin');
      const result = await work(tx);
      await execute(client, 'commit');
      return result;
    } catch (error) {
      isReusable =
        !(error instanceof StorageError) &&
        (await client.query('rollback').then(
          () => true,
          () => false,
        ));
      throw error;
    } finally {
      client.release(!isReusable);
    }
  }

  try {
    const queue = await exclusively(connection, async (client) => {
      await migrateOn(client);
      await boss.start();
      return postgresQueue(boss, log);
    });
    const channel = await openChannel(boss, (sql, parameters) => execute(pool, sql, parameters));
    return {
      kind: 'postgres',
      db,
      write,
      queue,
      channel,
      problem: () => execute(pool, 'select 1').then(() => undefined, messageOf),
      async close() {
        await queue.close();
        await channel.close();
        await boss.stop({ graceful: false });
        await pool.end();
      },
    };
  } catch (error) {
    await Promise.allSettled([boss.stop({ graceful: false }), pool.end()]);
    const cause = error instanceof StorageError ? error.cause : error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new Error(`Cannot open the database at DATABASE_URL. ${reason}`, { cause: error });
  }
}

function createPool(connection: pg.ClientConfig): pg.Pool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    ...connection,
    types,
    max: POOL_SIZE,
    ...LIVENESS,
    // A replica that is paused inside a transaction must not keep its runs' rows locked against a takeover.
    idle_in_transaction_session_timeout: 5000,
    // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits it, which its types do not say
    async onConnect(client) {
      // A broken connection also fails its query, where it is handled. With no listener, the process would exit.
      client.on('error', () => {});
      await client.query(`set search_path to ${POSTGRES_SCHEMA}`);
    },
  });
  pool.on('error', () => {});
  return pool;
}

/** Makes replicas that start together migrate one at a time. The lock is released when its connection closes. */
async function exclusively<T>(connection: pg.ClientConfig, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(connection);
  client.on('error', () => {});
  await client.connect();
  try {
    await client.query('select pg_advisory_lock($1)', [MIGRATION_LOCK]);
    return await work(client);
  } finally {
    await client.end();
  }
}

/** Takes a connection from outside the pool, because a migration of a large table may outlast the pool's time limit. */
async function migrateOn(client: pg.Client): Promise<void> {
  const tx = queryBuilder(DIALECT, (sql, parameters) => execute(client, sql, parameters));
  await execute(client, `set search_path to ${POSTGRES_SCHEMA}`);
  if ((await readFormat(tx)) === 0) await execute(client, `create schema if not exists ${POSTGRES_SCHEMA}`);
  await execute(client, 'begin');
  await migrate(tx, 'postgres');
  await execute(client, 'commit');
}

async function execute(
  on: pg.Pool | pg.ClientBase,
  sql: string,
  parameters: readonly unknown[] = [],
): Promise<QueryResult<unknown>> {
  const { rows, rowCount } = await on.query(sql, [...parameters]).catch(throwStorageError);
  return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
}

function throwStorageError(error: unknown): never {
  if (!(error instanceof pg.DatabaseError) || error.severity === 'FATAL') {
    throw new StorageError('The database cannot be reached. Try again shortly.', error);
  }
  if (error.code === '53100')
    throw new StorageError("The database cannot be written: its server's disk is full.", error);
  throw TRANSIENT_ERROR.test(error.code ?? '')
    ? new StorageError('The database is not accepting queries. Try again shortly.', error)
    : error;
}
