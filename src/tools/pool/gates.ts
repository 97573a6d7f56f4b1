import type { ServerDefinition } from '../../config/servers/definition.js';
import { timerMs } from '../../lib/timers.js';
import { CANCELLED } from '../tool.js';

const MINUTE_MS = 60_000;

type Limits = Pick<ServerDefinition, 'name' | 'max_concurrency' | 'rate_limit_per_minute' | 'call_timeout_seconds'>;

/** Limits the concurrency and rate of a server's calls, across all its sessions. Calls are admitted in order. */
export class CallGate {
  inFlight = 0;
  /** When each call of the last minute was admitted, oldest first. Empty if there is no rate limit. */
  readonly #admitted: number[] = [];
  readonly #waiting = new Set<(refusal?: string) => void>();
  #rateTimer?: NodeJS.Timeout;

  constructor(private readonly limits: Limits) {}

  /** Resolves to undefined when the call is admitted, after which it must `leave`, or to the reason for refusing it. */
  async enter(signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted) return CANCELLED;
    if (this.#waiting.size === 0 && this.#admit()) return undefined;
    return new Promise((resolve) => {
      const settle = (refusal?: string): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', cancel);
        this.#waiting.delete(settle);
        resolve(refusal);
      };
      const cancel = (): void => settle(CANCELLED);
      const timer = setTimeout(() => settle(this.#timeoutReason()), timerMs(this.limits.call_timeout_seconds));
      signal.addEventListener('abort', cancel, { once: true });
      this.#waiting.add(settle);
    });
  }

  leave(): void {
    this.inFlight -= 1;
    this.#admitWaiting();
  }

  refuseWaiting(reason: string): void {
    clearTimeout(this.#rateTimer);
    for (const settle of this.#waiting) settle(reason);
  }

  #admitWaiting(): void {
    for (const settle of this.#waiting) {
      if (!this.#admit()) return;
      settle();
    }
  }

  #admit(): boolean {
    if (this.inFlight >= this.limits.max_concurrency) return false;
    const rate = this.limits.rate_limit_per_minute;
    if (rate !== undefined) {
      const now = performance.now();
      while ((this.#admitted[0] ?? now) <= now - MINUTE_MS) this.#admitted.shift();
      if (this.#admitted.length >= rate) {
        clearTimeout(this.#rateTimer);
        this.#rateTimer = setTimeout(() => this.#admitWaiting(), (this.#admitted[0] ?? now) + MINUTE_MS - now).unref();
        return false;
      }
      this.#admitted.push(now);
    }
    this.inFlight += 1;
    return true;
  }

  #timeoutReason(): string {
    const { name, max_concurrency, rate_limit_per_minute, call_timeout_seconds } = this.limits;
    const limit =
      this.inFlight >= max_concurrency
        ? `max_concurrency of ${max_concurrency}`
        : `rate_limit_per_minute of ${rate_limit_per_minute}`;
    return `MCP server '${name}' stayed at its ${limit} for ${call_timeout_seconds} s. Try later, or raise the limit.`;
  }
}

/** Permission to run one server process. It is held from before the process starts until its whole group has ended. */
export interface Permit {
  /** Marks the process as unused, so `evict` may be called to make room for another. */
  idle(evict: () => void): void;
  busy(): void;
  /** Marks the process as stopping, so no other is evicted for the request that will get its permit. */
  stopping(): void;
  release(): void;
}

/**
 * Limits the processes of all stdio servers together. At the limit, a request evicts the longest idle one, or waits.
 */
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
      this.#admitWaiting();
    });
  }

  #admitWaiting(): void {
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
        if (this.#waiting.size > 0) this.#admitWaiting();
      },
      busy: () => this.#idle.delete(permit),
      stopping: () => {
        if (running()) this.#stopping.add(permit);
        this.#idle.delete(permit);
      },
      release: () => {
        for (const group of [this.#held, this.#stopping, this.#idle]) group.delete(permit);
        this.#admitWaiting();
      },
    };
    this.#held.add(permit);
    return permit;
  }
}
