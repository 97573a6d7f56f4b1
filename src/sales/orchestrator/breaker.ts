interface Failure {
  at: number;
  /** The longest time-out that this failure says anything about. */
  withinMs: number;
}

const SPARE_FAILURES = 32;

/**
 * One agent's circuit breaker. Callers choose their own time-out, so missing one counts only against calls that would
 * wait no longer: a caller who asks for 1 ms cannot shut the agent off for the others.
 */
export class Breaker {
  /** Since the agent last answered, oldest first. */
  #failures: Failure[] = [];

  constructor(
    private readonly threshold: number,
    private readonly openMs: number,
  ) {}

  /** How much longer a call with this time-out is refused. */
  openForMs(timeoutMs: number): number {
    const last = this.#tripping(timeoutMs);
    return last ? Math.max(0, last.at + this.openMs - Date.now()) : 0;
  }

  /** After the open period one call is let through as a trial, and the rest are refused until it has an answer. */
  admit(timeoutMs: number): boolean {
    if (this.openForMs(timeoutMs) > 0) return false;
    // The trial counts as failed until it answers, which holds back only the calls that it can speak for.
    if (this.#tripping(timeoutMs)) this.failed(timeoutMs);
    return true;
  }

  answered(): void {
    this.#failures = [];
  }

  failed(withinMs = Infinity): void {
    this.#failures = [...this.#failures, { at: Date.now(), withinMs }].slice(-this.threshold - SPARE_FAILURES);
  }

  #tripping(timeoutMs: number): Failure | undefined {
    const relevant = this.#failures.filter((failure) => failure.withinMs >= timeoutMs);
    return relevant.length >= this.threshold ? relevant.at(-1) : undefined;
  }
}
