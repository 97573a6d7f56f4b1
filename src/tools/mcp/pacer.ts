// Limits on how much work a server can cause by sending many messages.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Transport } from '@modelcontextprotocol/client';

const WINDOW_MS = 20;
/** What one stream may deliver in a window: 25,000 messages, or 100 MB, a second. */
const MESSAGES = 500;
const BYTES_PER_MESSAGE = 4000;
const MAX_PENDING_REPLIES = 16;

/** Slows the reading of a stream that floods us, so that other work gets its turn. The server then has to wait. */
export class Pacer {
  #load = 0;
  #since = 0;

  /** Counts one message, or some bytes. */
  count(bytes = BYTES_PER_MESSAGE): void {
    this.#load += bytes / BYTES_PER_MESSAGE;
  }

  /** Returns a promise if reading should wait for it. */
  pause(): Promise<void> | undefined {
    if (this.#load < MESSAGES) return undefined;
    const now = performance.now();
    const wait = Math.max(1, (this.#load / MESSAGES) * WINDOW_MS - (now - this.#since));
    this.#load = 0;
    this.#since = now + wait;
    return sleep(wait);
  }
}

/** The client answers each request from a server, such as a ping. While too many answers are unsent, it sends no more. */
export function limitReplies(transport: Transport): void {
  const send = transport.send.bind(transport);
  let pending = 0;
  transport.send = (message, options) => {
    if ('method' in message) return send(message, options);
    if (pending === MAX_PENDING_REPLIES) return Promise.resolve();
    pending += 1;
    return send(message, options).finally(() => (pending -= 1));
  };
}
