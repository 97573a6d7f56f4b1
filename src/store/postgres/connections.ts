// All of a replica's connections to PostgreSQL. A failover or a firewall can drop one in silence. A time limit on queries
// cannot tell that from a slow query, so the server is asked, on a new connection, whether it is still working on it.
import { Socket } from 'node:net';
import pg from 'pg';
import { atMost } from '../../lib/timers.js';
import { POSTGRES_SCHEMA } from '../schema.js';

/** Silence is counted in ticks, so that a pause of this process is not taken for one of the server. */
const TICK_MS = 500;
const SILENT_TICKS = 4;
/** A large query gets more time to reach the server. */
const SENT_BYTES_PER_TICK = 512 * 1024;
const CHECK_MS = 1500;
const CONNECT_MS = 4000;
const POOL_WAIT_MS = 10_000;
const QUERY_MS = 30_000;

/** Set by queries, because a pooler refuses start-up parameters that it does not know. */
const SESSION_SETUP = `select pg_backend_pid() as pid, set_config('search_path', '${POSTGRES_SCHEMA}', false),
  set_config('idle_in_transaction_session_timeout', '5000', false)`;
const WORKING = `select pid from pg_stat_activity
  where pid = any($1) and state <> 'idle' and state not like 'idle in%' and wait_event_type is distinct from 'Client'`;

/** A connection went silent, but the server answers on a new one. */
export class DroppedConnection extends Error {}

interface PendingQuery {
  bytesRead: number;
  ticksLeft: number;
}

/** A client whose `send` is watched for silence. */
export class Connection extends pg.Client {
  readonly socket: Socket;
  /** The server process. Behind a pooler it differs from the one that the protocol reports. */
  pid: number | undefined;
  pending: PendingQuery | undefined;

  constructor(config: pg.ClientConfig) {
    const socket = new Socket();
    super({ ...config, application_name: 'agent-runner', keepAlive: true, stream: () => socket });
    this.socket = socket;
    // A broken connection also fails its query, where it is handled. With no listener, the process would exit.
    this.on('error', () => {});
  }

  /** Sends one query. The next must wait until it has settled. */
  async send<Row extends pg.QueryResultRow>(sql: string, values?: readonly unknown[]): Promise<pg.QueryResult<Row>> {
    const { bytesRead, bytesWritten } = this.socket;
    const result = this.query<Row>(sql, values && [...values]);
    const ticksToSend = Math.floor((this.socket.bytesWritten - bytesWritten) / SENT_BYTES_PER_TICK);
    this.pending = { bytesRead, ticksLeft: SILENT_TICKS + ticksToSend };
    try {
      return await result;
    } finally {
      this.pending = undefined;
    }
  }

  /** The idle limit keeps a replica that is paused in a transaction from holding its runs' rows against a takeover. */
  async setUp(): Promise<void> {
    this.pid = (await this.send<{ pid: number }>(SESSION_SETUP)).rows[0]?.pid;
  }

  /** Unlike `end`, does not wait long for a server that may never answer. */
  async close(): Promise<void> {
    await atMost(1000, this.end());
    this.socket.destroy();
  }
}

/** Opens connections and pools, and breaks the connections that have gone silent. */
export class Connections {
  readonly #open = new Set<Connection>();
  readonly #pools: pg.Pool[] = [];
  readonly #idle = new WeakSet<object>();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #isChecking = false;

  constructor(private readonly connectionString: string) {}

  /** Opens a connection outside the pools. */
  async open(): Promise<Connection> {
    const connection = this.#watch(new Connection(this.#config()));
    try {
      await connection.connect();
      await connection.setUp();
      return connection;
    } catch (error) {
      connection.socket.destroy();
      throw error;
    }
  }

  /** Returns a function that lends one of the pool's connections. One whose work fails with `isBroken` is discarded. */
  pool(max: number, types?: pg.CustomTypesConfig): Lend {
    const config = { ...this.#config(), types, query_timeout: QUERY_MS };
    const watch = (connection: Connection): Connection => this.#watch(connection);
    const pool = new pg.Pool({
      max,
      connectionTimeoutMillis: POOL_WAIT_MS,
      Client: class extends Connection {
        constructor() {
          super(config);
          watch(this);
        }
      },
      // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits it, which its types do not say
      onConnect: (client) => (client as Connection).setUp(),
    });
    pool.on('error', () => {});
    this.#pools.push(pool);

    return async (work, isBroken = () => true) => {
      const connection = (await pool.connect()) as Connection & pg.PoolClient;
      this.#idle.delete(connection);
      let discard = false;
      try {
        return await work(connection);
      } catch (error) {
        discard = isBroken(error);
        throw error;
      } finally {
        this.#idle.add(connection);
        connection.release(discard);
      }
    };
  }

  /** Closes the pools' unused connections, because whatever is wrong with one is likely to be wrong with all. */
  discardIdle(): void {
    for (const connection of this.#open) {
      if (this.#idle.has(connection)) connection.socket.destroy(new DroppedConnection('The connection was discarded'));
    }
  }

  async close(): Promise<void> {
    await atMost(1000, Promise.all(this.#pools.map((pool) => pool.end())));
    clearInterval(this.#timer);
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  #config(connectionTimeoutMillis = CONNECT_MS): pg.ClientConfig {
    return { connectionString: this.connectionString, connectionTimeoutMillis };
  }

  #watch(connection: Connection): Connection {
    this.#open.add(connection);
    return connection.once('end', () => this.#open.delete(connection));
  }

  #tick(): void {
    const silent = new Map<Connection, PendingQuery>();
    for (const connection of this.#open) {
      const { pending, socket } = connection;
      if (!pending) continue;
      if (pending.bytesRead !== socket.bytesRead) {
        Object.assign(pending, { bytesRead: socket.bytesRead, ticksLeft: SILENT_TICKS });
      } else if (--pending.ticksLeft <= 0) silent.set(connection, pending);
    }
    if (silent.size > 0 && !this.#isChecking) void this.#check(silent);
  }

  async #check(silent: ReadonlyMap<Connection, PendingQuery>): Promise<void> {
    this.#isChecking = true;
    const working = await this.#working([...silent.keys()].flatMap(({ pid }) => pid ?? []));
    // A query may have ended just before the server was asked, with its reply still on the way.
    await new Promise((resolve) => setTimeout(resolve, 100));
    for (const [connection, pending] of silent) {
      pending.ticksLeft = SILENT_TICKS;
      const hasAnswered = connection.pending !== pending || connection.socket.bytesRead !== pending.bytesRead;
      if (hasAnswered || working?.includes(connection.pid ?? 0)) continue;
      this.discardIdle();
      const message = 'The connection to the database went silent';
      connection.socket.destroy(working ? new DroppedConnection(message) : new Error(message));
    }
    this.#isChecking = false;
  }

  /** Returns those of these server processes that are executing a query, or undefined if the server does not answer. */
  async #working(pids: number[]): Promise<number[] | undefined> {
    const connection = new Connection({ ...this.#config(CHECK_MS), query_timeout: CHECK_MS });
    try {
      await connection.connect();
      return (await connection.send<{ pid: number }>(WORKING, [pids])).rows.map(({ pid }) => pid);
    } catch (error) {
      // A server that has no connection to spare is alive, and its queries may just be slow.
      return error instanceof pg.DatabaseError && error.code === '53300' ? pids : undefined;
    } finally {
      void connection.close();
    }
  }
}

export type Lend = <T>(
  work: (connection: Connection) => Promise<T>,
  isBroken?: (error: unknown) => boolean,
) => Promise<T>;
