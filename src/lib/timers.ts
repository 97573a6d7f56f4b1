/** Node fires a timer immediately if its delay is longer than this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** The longest timeout that a setting may have: a round number below that limit. */
export const LONGEST_TIMER_SECONDS = 2_000_000;

/** Converts seconds to a delay that a timer can hold. */
export function timerMs(seconds: number): number {
  return Math.min(seconds * 1000, LONGEST_TIMER_MS);
}

/** Rejects with the signal's reason when it aborts. The work itself continues for anyone else who awaits it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Waits until the work settles or the time is up. Never rejects. */
export function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    const stop = (): void => {
      clearTimeout(timer);
      resolve();
    };
    work.then(stop, stop);
  });
}

/** A time limit whose clock stands still while anyone holds it. */
export class Countdown {
  #leftMs = 0;
  #since = 0;
  #holds = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly ms: number,
    private readonly onEnd: () => void,
  ) {
    this.restart();
  }

  restart(): void {
    this.#leftMs = this.ms;
    this.#run();
  }

  /** Returns the function that ends this hold. */
  hold(): () => void {
    if (this.#holds++ === 0) this.#leftMs -= performance.now() - this.#since;
    clearTimeout(this.#timer);
    return () => {
      this.#holds -= 1;
      this.#run();
    };
  }

  stop(): void {
    this.hold();
  }

  #run(): void {
    if (this.#holds > 0) return;
    clearTimeout(this.#timer);
    this.#since = performance.now();
    this.#timer = setTimeout(this.onEnd, Math.max(0, this.#leftMs));
  }
}
