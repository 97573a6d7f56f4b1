import type { ServerDefinition } from '../../config/servers/definition.js';
import { FairQueue } from '../../lib/fair-queue.js';
import { timerMs } from '../../lib/timers.js';
import { CANCELLED, type RunScope } from '../tool.js';

const MINUTE_MS = 60_000;

type Limits = Pick<ServerDefinition, 'name' | 'max_concurrency' | 'rate_limit_per_minute' | 'call_timeout_seconds'>;

/** The waiting calls of one root run and its children, oldest first. Each is settled with its refusal, if any. */
type RunCalls = { id: string; caller: string; calls: Set<(refusal?: string) => void> };

/**
 * Limits the concurrency and rate of a server's calls, across all its sessions. Callers are admitted in turn, and so are
 * the runs of one caller.
 */
export class CallGate {
  inFlight = 0;
  /** When each call of the last minute was admitted, oldest first. Empty if there is no rate limit. */
  readonly #admitted: number[] = [];
  /** How many calls each caller has in flight or waiting. */
  readonly #demand = new Map<string, number>();
  readonly #runs = new Map<string, RunCalls>();
  readonly #turns = new FairQueue<RunCalls>();
  #rateTimer?: NodeJS.Timeout;

  constructor(private readonly limits: Limits) {}

  /** Resolves to undefined when the call is admitted, after which it must `leave`, or to the reason for refusing it. */
  async enter(scope: RunScope, signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted) return CANCELLED;
    const caller = scope.caller.name;
    this.#count(caller, 1);
    if (this.#turns.size === 0 && this.#admit()) return undefined;
    const id = `${caller}\n${rootOf(scope).runId}`;
    const run = this.#runs.get(id) ?? { id, caller, calls: new Set() };
    this.#runs.set(id, run);
    this.#turns.add(caller, run);
    return new Promise((resolve) => {
      const settle = (refusal?: string): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', cancel);
        run.calls.delete(settle);
        if (run.calls.size === 0) {
          this.#runs.delete(id);
          this.#turns.delete(run);
        }
        if (refusal !== undefined) this.#count(caller, -1);
        resolve(refusal);
      };
      const cancel = (): void => settle(CANCELLED);
      const timer = isCrowdedOut(this.#demand, caller)
        ? undefined
        : setTimeout(() => settle(this.#timeoutReason()), timerMs(this.limits.call_timeout_seconds));
      signal.addEventListener('abort', cancel, { once: true });
      run.calls.add(settle);
    });
  }

  leave(scope: RunScope): void {
    this.inFlight -= 1;
    this.#count(scope.caller.name, -1);
    this.#admitWaiting();
  }

  refuseWaiting(reason: string): void {
    clearTimeout(this.#rateTimer);
    for (const { calls } of this.#turns) for (const settle of calls) settle(reason);
  }

  #count(caller: string, change: number): void {
    const count = (this.#demand.get(caller) ?? 0) + change;
    if (count > 0) this.#demand.set(caller, count);
    else this.#demand.delete(caller);
  }

  #admitWaiting(): void {
    while (this.#turns.size > 0 && this.#admit()) {
      const run = this.#turns.shift();
      const [settle] = run?.calls ?? [];
      settle?.();
      if (run?.calls.size) this.#turns.add(run.caller, run);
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

/**
 * Whether another caller holds or asks for more than this one. This one is then not the cause of the queue, so it waits
 * for its turn however long that takes, up to its run's own timeout.
 */
export function isCrowdedOut(demand: ReadonlyMap<string, number>, caller: string): boolean {
  const own = demand.get(caller) ?? 0;
  return [...demand.values()].some((other) => other > own);
}

function rootOf(scope: RunScope): RunScope {
  return scope.parent ? rootOf(scope.parent) : scope;
}
