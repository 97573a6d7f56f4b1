import { randomBytes } from 'node:crypto';
import type { PgBoss } from 'pg-boss';
import type { Channel, Execute } from '../backend.js';

const NAME = 'agent_runner';
/** NOTIFY takes under 8,000 bytes. */
const PAYLOAD_BYTES = 7900;

/** A channel over LISTEN and NOTIFY. Messages are sent in order, batched by tick, and outside any run's transaction. */
export async function openChannel(boss: PgBoss, execute: Execute): Promise<Channel & { close(): Promise<void> }> {
  const self = randomBytes(6).toString('hex');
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
        packed.push([`${self} ${payloads++}`]);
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

  // pg-boss's listener checks its connection, and reconnects.
  const listening = await boss.getDb().listen?.(NAME, receive, () => {});
  return {
    send(message) {
      outbox.push(message);
      sending ??= drain();
    },
    onMessage: (next) => (listener = next),
    async close() {
      await sending;
      await listening?.close();
    },
  };
}
