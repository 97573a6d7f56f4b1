import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Channel, Execute } from '../backend.js';
import type { Db } from '../schema.js';
import type { Connection, Connections } from './connections.js';

const NAME = 'agent_runner';
/** NOTIFY takes under 8,000 bytes. */
const PAYLOAD_BYTES = 7900;
const HEARTBEAT_MS = 1000;
/** The first key of the advisory lock that each replica holds. The second is its id. */
const REPLICA_LOCK = 0x6167_7272;

/** A channel over LISTEN and NOTIFY. Messages are sent in order, batched by tick, and outside any run's transaction. */
export async function openChannel(
  connections: Connections,
  execute: Execute,
  db: Db,
): Promise<Channel & { close(): Promise<void> }> {
  const replicaId = randomInt(1, 2 ** 31);
  const self = `${replicaId} `;
  let listener: ((message: string) => void) | undefined;
  let outbox: string[] = [];
  let sending: Promise<void> | undefined;
  let payloads = 0;

  function receive(payload: string): void {
    const [head, ...messages] = payload.split('\n');
    if (!head?.startsWith(self)) for (const message of messages) listener?.(message);
  }

  /** Each payload is numbered, because PostgreSQL drops duplicate payloads within a transaction. */
  function pack(messages: readonly string[]): string[] {
    const packed: string[][] = [];
    let size = Infinity;
    for (const message of messages) {
      const bytes = Buffer.byteLength(message) + 1;
      if (size + bytes > PAYLOAD_BYTES) {
        packed.push([`${self}${payloads++}`]);
        size = 0;
      }
      packed.at(-1)?.push(message);
      size += bytes;
    }
    return packed.map((lines) => lines.join('\n'));
  }

  async function drain(): Promise<void> {
    await new Promise(setImmediate);
    while (outbox.length > 0) {
      const batch = pack(outbox);
      outbox = [];
      try {
        await execute('select pg_notify($1, payload) from unnest($2::text[]) as payload', [NAME, batch]);
      } catch {
        outbox = [];
      }
    }
    sending = undefined;
  }

  const stopListening = await listen(connections, replicaId, receive);
  return {
    replicaId,
    async isAlive(id) {
      const { rows } = await sql`select 1 from pg_locks
        where locktype = 'advisory' and classid = ${REPLICA_LOCK} and objid = ${id} and objsubid = 2`.execute(db);
      return rows.length > 0;
    },
    send(message) {
      outbox.push(message);
      sending ??= drain();
    },
    onMessage: (next) => (listener = next),
    async close() {
      await sending;
      stopListening();
    },
  };
}

/** Keeps one connection listening and holding the replica's lock. Returns the stop function. */
async function listen(
  connections: Connections,
  replicaId: number,
  receive: (payload: string) => void,
): Promise<() => void> {
  let isStopped = false;

  async function connect(): Promise<Connection> {
    const connection = await connections.open();
    connection.on('notification', ({ payload = '' }) => receive(payload));
    try {
      // The lock is shared, because the server may not yet have noticed that the previous connection is dead. The
      // time-out, which PostgreSQL has had since version 14, makes it notice.
      await connection.send(`listen ${NAME}; select pg_advisory_lock_shared(${REPLICA_LOCK}, ${replicaId});
        select set_config(name, '10000', false) from pg_settings where name = 'idle_session_timeout'`);
      return connection;
    } catch (error) {
      void connection.close();
      throw error;
    }
  }

  async function keepAlive(connection: Connection | undefined): Promise<void> {
    // oxlint-disable-next-line no-unmodified-loop-condition -- the stop function sets it
    while (!isStopped) {
      try {
        await connection?.send('select 1');
      } catch {
        void connection?.close();
        connection = undefined;
      }
      if (!isStopped) connection ??= await connect().catch(() => undefined);
      await sleep(HEARTBEAT_MS, undefined, { ref: false });
    }
    await connection?.close();
  }

  void keepAlive(await connect());
  return () => (isStopped = true);
}
