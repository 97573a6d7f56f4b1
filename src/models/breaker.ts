export const BREAKER_CALLS = 5;
const PAUSE_MS = 15_000;

/** How one call reports its outcome. A call that is cancelled reports nothing, and is only released. */
interface Permit {
  /** The provider is up, whether or not it accepted the request. */
  answered(): void;
  /** The provider seems to be down. For a call that hung, pass the time limit that it reached. */
  failed(limitSeconds?: number): void;
  release(): void;
}

/**
 * Pauses the calls to a model after several outages in a row, and then lets one trial through at a time. Calls that hung
 * pause only the calls that would wait no longer than they did, so that one agent's short time limit stops no other.
 */
export class Breaker {
  /** The time limit of each of the latest failed calls, or Infinity for one that failed without hanging. */
  #failures: number[] = [];
  #answers = 0;
  #pausedUntil = 0;
  #trial?: Permit;

  get isOpen(): boolean {
    return this.#failures.length === BREAKER_CALLS;
  }

  get isOpenToAll(): boolean {
    return this.#holds(Infinity);
  }

  /** Returns 0 if a call with this time limit may go ahead. */
  secondsToWait(limitSeconds: number): number {
    const left = this.#holds(limitSeconds) ? Math.ceil((this.#pausedUntil - Date.now()) / 1000) : 0;
    if (left <= 0) return 0;
    return this.#trial ? 1 : left;
  }

  admit(limitSeconds: number): Permit {
    const answersBefore = this.#answers;
    const permit: Permit = {
      answered: () => {
        this.#answers++;
        this.#failures = [];
        this.#trial = undefined;
      },
      failed: (limit = Infinity) => {
        // The provider has answered another call since this one began, so it is not down.
        if (this.#answers !== answersBefore) return;
        if (!this.isOpen || this.#trial === permit) this.#pause();
        this.#failures = [...this.#failures, limit].slice(-BREAKER_CALLS);
      },
      release: () => {
        if (this.#trial !== permit) return;
        this.#trial = undefined;
        this.#pausedUntil = 0;
      },
    };
    // A trial starts a new pause, so that one which hangs holds the next trial back for no longer than that.
    if (this.#holds(limitSeconds)) this.#pause(permit);
    return permit;
  }

  #holds(limitSeconds: number): boolean {
    return this.isOpen && this.#failures.every((limit) => limit >= limitSeconds);
  }

  #pause(trial?: Permit): void {
    this.#trial = trial;
    this.#pausedUntil = Date.now() + PAUSE_MS;
  }
}
