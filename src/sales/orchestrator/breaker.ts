interface Failure {
  at: number;
  /** The failure counts only against calls whose time-out is at most this long. */
  withinMs: number;
}

const EXTRA_FAILURES_KEPT = 32;

/**
 * One agent's circuit breaker. Callers choose their own time-out, so a missed time-out counts only against calls with
 * the same time-out or a shorter one. A caller who asks for 1 ms cannot block the agent for the others.
 */
export class Breaker {
  /** The failures since the agent last answered, oldest first. */
  #failures: Failure[] = [];

  constructor(
    private readonly threshold: number,
    private readonly openMs: number,
  ) {}

  /** Returns how much longer calls with this time-out are rejected. */
  openForMs(timeoutMs: number): number {
    const last = this.#openingFailure(timeoutMs);
    return last ? Math.max(0, last.at + this.openMs - Date.now()) : 0;
  }

  /** Whether a call may go ahead. After the open period one trial call may, and the rest are rejected until it ends. */
  admit(timeoutMs: number): boolean {
    if (this.openForMs(timeoutMs) > 0) return false;
    // The trial counts as a failure until it is answered. It blocks only calls whose time-out is no longer than its
    // own.
    if (this.#openingFailure(timeoutMs)) this.failed(timeoutMs);
    return true;
  }

  answered(): void {
    this.#failures = [];
  }

  failed(withinMs = Infinity): void {
    this.#failures = [...this.#failures, { at: Date.now(), withinMs }].slice(-this.threshold - EXTRA_FAILURES_KEPT);
  }

  #openingFailure(timeoutMs: number): Failure | undefined {
    const relevant = this.#failures.filter((failure) => failure.withinMs >= timeoutMs);
    return relevant.length >= this.threshold ? relevant.at(-1) : undefined;
  }
}
