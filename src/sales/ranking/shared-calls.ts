interface Call<T> {
  answer: Promise<T>;
  abort: AbortController;
  waiting: number;
}

/** Gives callers with one key one call, and then its answer for a while. A failure is never kept. */
export class SharedCalls<T> {
  private readonly running = new Map<string, Call<T>>();
  /** Oldest first. */
  private readonly answers = new Map<string, { value: T; until: number }>();

  constructor(private readonly keep: { entries: number; ms: number }) {}

  /** `signal` ends this caller's wait. The signal given to `start` aborts only once every caller has left. */
  async get(key: string, signal: AbortSignal, start: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const kept = this.answers.get(key);
    if (kept && kept.until > Date.now()) return kept.value;

    const call = this.running.get(key) ?? this.begin(key, start);
    call.waiting++;
    try {
      const value = await untilAborted(call.answer, signal);
      this.remember(key, value);
      return value;
    } finally {
      if (--call.waiting === 0) {
        this.running.delete(key);
        if (signal.aborted) call.abort.abort(signal.reason);
      }
    }
  }

  private begin(key: string, start: (signal: AbortSignal) => Promise<T>): Call<T> {
    const abort = new AbortController();
    const call = { answer: start(abort.signal), abort, waiting: 0 };
    this.running.set(key, call);
    return call;
  }

  private remember(key: string, value: T): void {
    this.answers.delete(key);
    this.answers.set(key, { value, until: Date.now() + this.keep.ms });
    for (const [oldest, { until }] of this.answers) {
      if (this.answers.size <= this.keep.entries && until > Date.now()) break;
      this.answers.delete(oldest);
    }
  }
}

/** Stops waiting, with the signal's reason, and leaves the work running. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal.reason);
    if (signal.aborted) leave();
    signal.addEventListener('abort', leave, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave));
  });
}
