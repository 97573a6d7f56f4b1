/** The right to run one server process, held from before it starts until its whole group has ended. */
export interface Permit {
  /** Nobody is using the process, so `evict` may be called to make room. */
  idle(evict: () => void): void;
  busy(): void;
  /** The process is on its way out, so no other need be evicted for the next in line. */
  stopping(): void;
  release(): void;
}

/** Caps the processes of all stdio servers together. A newcomer evicts the one that has been idle longest, or waits. */
export class ProcessCap {
  readonly #held = new Set<Permit>();
  readonly #stopping = new Set<Permit>();
  /** Longest idle first. */
  readonly #idle = new Map<Permit, () => void>();
  readonly #waiting = new Set<(permit: Permit) => void>();

  constructor(readonly max: number) {}

  take(signal: AbortSignal): Promise<Permit> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const grant = (permit: Permit): void => {
        signal.removeEventListener('abort', leave);
        resolve(permit);
      };
      const leave = (): void => {
        this.#waiting.delete(grant);
        reject(signal.reason);
      };
      signal.addEventListener('abort', leave, { once: true });
      this.#waiting.add(grant);
      this.#serve();
    });
  }

  #serve(): void {
    for (const grant of this.#waiting) {
      if (this.#held.size >= this.max) break;
      this.#waiting.delete(grant);
      grant(this.#issue());
    }
    for (const [permit, evict] of this.#idle) {
      if (this.#waiting.size <= this.#stopping.size) break;
      permit.stopping();
      evict();
    }
  }

  #issue(): Permit {
    const running = (): boolean => this.#held.has(permit) && !this.#stopping.has(permit);
    const permit: Permit = {
      idle: (evict) => {
        if (running()) this.#idle.set(permit, evict);
        if (this.#waiting.size > 0) this.#serve();
      },
      busy: () => this.#idle.delete(permit),
      stopping: () => {
        if (running()) this.#stopping.add(permit);
        this.#idle.delete(permit);
      },
      release: () => {
        for (const group of [this.#held, this.#stopping, this.#idle]) group.delete(permit);
        this.#serve();
      },
    };
    this.#held.add(permit);
    return permit;
  }
}
