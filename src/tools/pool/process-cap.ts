import type { RunScope } from '../tool.js';
import { isCrowdedOut } from './gates.js';

/** Permission to run one server process. It is held from before the process starts until its whole group has ended. */
export interface Permit {
  /** Marks the process as unused, so `evict` may be called to make room for another. */
  idle(evict: () => void): void;
  busy(): void;
  /** Marks the process as stopping, so no other is evicted for the request that will get its permit. */
  stopping(): void;
  release(): void;
}

/** A connection that needs a process. */
export interface ProcessUser {
  /** The runs that hold the connection or wait for it. */
  readonly holders: ReadonlySet<RunScope>;
  /** Set if the connection is one user's own. */
  readonly owner?: string;
  /** Once it has been given a call, its process may have state that a restart would lose. */
  readonly hadCalls: boolean;
  /** Stops the process, to be started again by the first call. Returns false if it is still starting. */
  giveWay(): boolean;
}

interface Claim {
  user: ProcessUser;
  caller: string;
}

interface Waiter extends Claim {
  /** Its run is under way: it made calls, or it or an ancestor has held a process while it waited. */
  underWay: boolean;
  overdue: boolean;
  /** Another caller got a place that came free while it waited. */
  passedOver?: boolean;
  settle(permit?: Permit): void;
}

/**
 * Limits the processes of all stdio servers together. A request at the limit takes the place of an idle process, or of
 * one that has had no call and can be spared, and otherwise waits for its caller's turn.
 *
 * Runs that hold processes and need more, for themselves or a child, could wait for each other for ever. So one such run
 * at a time may go over the limit.
 */
export class ProcessCap {
  /** How many questions of these processes are waiting for a person. */
  questions = 0;
  readonly #held = new Map<Permit, Claim>();
  readonly #stopping = new Set<Permit>();
  /** Longest idle first. */
  readonly #idle = new Map<Permit, () => void>();
  readonly #waiting = new Set<Waiter>();
  /** The permits that were issued over the limit, oldest first. */
  #overLimit: Permit[] = [];
  /** The callers, from the one that was given a process longest ago. */
  readonly #served = new Set<string>();

  constructor(readonly max: number) {}

  get hasRoom(): boolean {
    return this.#held.size < this.max;
  }

  /** Resolves to undefined after `timeoutMs`, unless the run is under way or another caller or user has crowded it out. */
  take(user: ProcessUser, timeoutMs: number, signal: AbortSignal): Promise<Permit | undefined> {
    const [first] = user.holders;
    const caller = first?.caller.name ?? '';
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.hasRoom) return resolve(this.#issue({ user, caller }));
      const settle = (permit?: Permit): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
        this.#waiting.delete(waiter);
        resolve(permit);
      };
      const abort = (): void => {
        reject(signal.reason);
        settle();
      };
      const waiter: Waiter = { user, caller, underWay: user.hadCalls, overdue: false, settle };
      this.#waiting.add(waiter);
      const claims = [...this.#inUse(), ...this.#waiting];
      const crowdedOut =
        isCrowdedOut(countByCaller(claims), caller) ||
        (user.owner !== undefined && claims.some((claim) => claim.user.owner !== user.owner));
      const timer = setTimeout(() => {
        waiter.overdue = true;
        if (user.holders.size > 0 && (crowdedOut || waiter.underWay)) this.#serve();
        else settle();
      }, timeoutMs);
      signal.addEventListener('abort', abort, { once: true });
      this.#serve();
    });
  }

  isWaiting(user: ProcessUser): boolean {
    return [...this.#waiting].some((waiter) => waiter.user === user);
  }

  #serve(): void {
    while (this.hasRoom) {
      const [next] = this.#inTurn();
      if (!next) break;
      next.settle(this.#issue(next));
      for (const waiter of this.#waiting) waiter.passedOver ||= waiter.caller !== next.caller;
    }
    for (const [permit, evict] of this.#idle) {
      if (this.#held.size - this.#stopping.size + this.#waiting.size <= this.max) break;
      permit.stopping();
      evict();
    }
    if (this.#waiting.size === 0) return;
    const waiters = this.#inTurn();
    if (this.#stopping.size === 0 && !this.#reclaim(waiters)) this.#breakDeadlock(waiters);
  }

  /**
   * A run that already has some of its own processes comes first, so that few runs are half served. Then comes the caller
   * that holds fewest, and then the one served longest ago. A caller's runs that are under way come before its new ones.
   */
  #inTurn(): Waiter[] {
    if (this.#waiting.size === 0) return [];
    const inUse = this.#inUse();
    const holding = runsOf(inUse);
    const counts = countByCaller(inUse);
    const served = new Map([...this.#served].map((caller, index) => [caller, index]));
    const ranked = [...this.#waiting].map((waiter) => {
      const { user, caller } = waiter;
      waiter.underWay ||= overlaps(lineageOf(user), holding);
      const halfServed = overlaps(runsOf([waiter]), holding) && user.holders.size === 1;
      return { waiter, halfServed, count: counts.get(caller) ?? 0, turn: served.get(caller) ?? -1 };
    });
    return ranked
      .sort(
        (a, b) =>
          Number(b.halfServed) - Number(a.halfServed) ||
          a.count - b.count ||
          a.turn - b.turn ||
          Number(b.waiter.underWay) - Number(a.waiter.underWay),
      )
      .map(({ waiter }) => waiter);
  }

  /** Stops a process that has had no call, if only a waiter's ancestors hold it or its caller has more than its share. */
  #reclaim(waiters: readonly Waiter[]): boolean {
    const inUse = this.#inUse();
    const counts = countByCaller(inUse);
    const fewest = waiters.reduce((least, { caller }) => Math.min(least, counts.get(caller) ?? 0), Infinity);
    const parents = waiters.flatMap(({ user }) => [...user.holders].flatMap(({ parent }) => idsUpFrom(parent)));
    const ancestors = new Set(parents);
    return inUse
      .filter(({ user }) => !user.hadCalls)
      .filter(
        ({ user, caller }) =>
          (counts.get(caller) ?? 0) > fewest + 1 || [...user.holders].every(({ runId }) => ancestors.has(runId)),
      )
      .some(({ user }) => user.giveWay());
  }

  /** Lets a run that holds a process go over the limit, once it is overdue or no process can be freed without it. */
  #breakDeadlock(waiters: readonly Waiter[]): void {
    const inUse = this.#inUse();
    const blocked = new Set(waiters.flatMap(({ user }) => lineageOf(user)));
    const willFree = new Set(inUse.filter((claim) => !overlaps(runsOf([claim]), blocked)).map(({ caller }) => caller));
    // A child counts its parent's processes, so each place that another caller frees may go to one that holds fewer.
    const isStuck = ({ user, caller, overdue, passedOver }: Waiter): boolean =>
      overdue ||
      willFree.size === 0 ||
      (passedOver === true && !willFree.has(caller) && [...user.holders].some(({ parent }) => parent));
    // While the limit is exceeded, only the run that last exceeded it, or a descendant, may go further.
    const last = this.#overLimit.at(-1);
    const lastClaim = last && this.#held.get(last);
    const holding = runsOf(lastClaim ? [lastClaim] : inUse);
    const next = waiters.find((waiter) => isStuck(waiter) && overlaps(lineageOf(waiter.user), holding));
    if (!next) return;
    const permit = this.#issue(next);
    this.#overLimit.push(permit);
    next.settle(permit);
    this.#serve();
  }

  #inUse(): Claim[] {
    return [...this.#held].flatMap(([permit, claim]) =>
      this.#idle.has(permit) || this.#stopping.has(permit) ? [] : claim,
    );
  }

  #issue({ user, caller }: Claim): Permit {
    const running = (): boolean => this.#held.has(permit) && !this.#stopping.has(permit);
    const permit: Permit = {
      idle: (evict) => {
        if (running()) this.#idle.set(permit, evict);
        if (this.#waiting.size > 0 || this.#held.size > this.max) this.#serve();
      },
      busy: () => this.#idle.delete(permit),
      stopping: () => {
        if (running()) this.#stopping.add(permit);
        this.#idle.delete(permit);
      },
      release: () => {
        for (const group of [this.#held, this.#stopping, this.#idle]) group.delete(permit);
        const excess = this.#held.size - this.max;
        this.#overLimit = excess > 0 ? this.#overLimit.filter((each) => each !== permit).slice(-excess) : [];
        this.#serve();
      },
    };
    this.#held.set(permit, { user, caller });
    this.#served.delete(caller);
    this.#served.add(caller);
    return permit;
  }
}

function countByCaller(claims: readonly Claim[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { caller } of claims) counts.set(caller, (counts.get(caller) ?? 0) + 1);
  return counts;
}

function runsOf(claims: readonly Claim[]): Set<string> {
  return new Set(claims.flatMap(({ user }) => [...user.holders].map(({ runId }) => runId)));
}

/** The runs that cannot go on while this connection waits: its holders and their ancestors. */
function lineageOf(user: ProcessUser): string[] {
  return [...user.holders].flatMap(idsUpFrom);
}

function idsUpFrom(scope: RunScope | undefined): string[] {
  return scope ? [scope.runId, ...idsUpFrom(scope.parent)] : [];
}

function overlaps(some: Iterable<string>, others: ReadonlySet<string>): boolean {
  return [...some].some((id) => others.has(id));
}
