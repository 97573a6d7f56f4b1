// Keeps work on large data from adding up to one long stall of the event loop, or to too much memory.
import { setImmediate as nextTurn } from 'node:timers/promises';

/** Parsing, serialising or storing this much takes a few milliseconds. */
export const LARGE_BYTES = 256 * 1024;
const BATCH_BYTES = 4 * LARGE_BYTES;

let lastTurn: Promise<void> = Promise.resolve();

/** Resolves in a turn of the event loop that no other caller of this function gets. */
export function ownTurn(): Promise<void> {
  return (lastTurn = lastTurn.then(() => nextTurn()));
}

/** Yields the items in order, about a megabyte at a time. If there are several batches, each gets its own turn. */
export async function* inBatches<T extends { bytes: number }>(items: readonly T[]): AsyncGenerator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    batch.push(item);
    if ((bytes += item.bytes) < BATCH_BYTES) continue;
    await ownTurn();
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/**
 * Limits the bytes that are held at once. An owner who holds none is admitted past `max`, so that no one owner can block
 * another, but not past `ceiling`.
 */
export class ByteBudget {
  #total = 0;
  readonly #held = new Map<string, number>();
  readonly #waiting = new Set<() => void>();

  constructor(
    private readonly max: number,
    private readonly ceiling = Infinity,
  ) {}

  /** Waits for room, and returns the function that gives it back. */
  take(owner: string, bytes: number, signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = (): void => {
        this.#waiting.delete(admit);
        reject(signal.reason);
      };
      const admit = (): void => {
        // The last one in may overshoot. Otherwise a stream of small requests could keep a large one out.
        if (this.#total >= (this.#held.has(owner) ? this.max : this.ceiling)) return;
        this.#waiting.delete(admit);
        signal.removeEventListener('abort', abort);
        this.#add(owner, bytes);
        resolve(() => {
          this.#add(owner, -bytes);
          for (const next of this.#waiting) next();
        });
      };
      signal.addEventListener('abort', abort, { once: true });
      this.#waiting.add(admit);
      admit();
    });
  }

  #add(owner: string, bytes: number): void {
    const held = (this.#held.get(owner) ?? 0) + bytes;
    this.#total += bytes;
    if (held > 0) this.#held.set(owner, held);
    else this.#held.delete(owner);
  }
}
