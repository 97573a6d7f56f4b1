// Bounds synchronous work whose cost is chosen by someone else, such as matching a tool server's pattern.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Context, createContext, Script } from 'node:vm';

/** A step takes about a nanosecond. Starting a watchdog thread costs as much as several hundred thousand. */
const UNWATCHED_STEPS = 4_000_000;
/** After this much watched work, `paced` lets the event loop turn. */
const BUSY_MS = 20;
const GIVEN_UP = new Error('The work would take too long.');

export const TIMED_OUT = Symbol('timed out');

let stepsLeft = Infinity;
let watchdog: { context: Context; script: Script } | undefined;
let busyMs = 0;
let turned: Promise<unknown> | undefined;

/** Declares the most that the next piece of work can cost. It has an effect only inside `ifCheap`. */
export function spend(steps: number): void {
  if (stepsLeft !== Infinity && (stepsLeft -= steps) < 0) giveUp();
}

/** Ends the work as if its time had run out. */
export function giveUp(): never {
  throw GIVEN_UP;
}

/** Runs work that calls `spend`, and abandons it as soon as it may take more than a few milliseconds. */
export function ifCheap<T>(work: () => T): T | typeof TIMED_OUT {
  stepsLeft = UNWATCHED_STEPS;
  try {
    return work();
  } catch (error) {
    if (error === GIVEN_UP) return TIMED_OUT;
    throw error;
  } finally {
    stepsLeft = Infinity;
  }
}

/**
 * Stops the work after `ms`, even in the middle of a regular expression. No `catch` or `finally` of the work runs then,
 * so it must not leave shared state half changed.
 */
export function watched<T>(ms: number, work: () => T): T | typeof TIMED_OUT {
  const { context, script } = (watchdog ??= { context: createContext(), script: new Script('work()') });
  const began = performance.now();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.ceil(ms) }) as T;
  } catch (error) {
    if (error === GIVEN_UP || (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      return TIMED_OUT;
    throw error;
  } finally {
    context.work = undefined;
    busyMs += performance.now() - began;
    turned ??= nextTurn().then(() => {
      busyMs = 0;
      turned = undefined;
    });
  }
}

/** Like `watched`, but if the machine gave this process under half of the time, tries again for long enough to get it all. */
export function watchedFairly<T>(ms: number, work: () => T): T | typeof TIMED_OUT {
  const before = process.cpuUsage();
  const result = watched(ms, work);
  const { user, system } = process.cpuUsage(before);
  const share = (user + system) / 1000 / ms;
  return result === TIMED_OUT && share < 0.5 ? watched(ms / Math.max(share, 0.1), work) : result;
}

/** Runs work that may be `watched`. Many slow pieces, of one run or of many, then never add up to one long stall. */
export async function paced<T>(work: () => T): Promise<T> {
  // oxlint-disable-next-line no-unmodified-loop-condition
  while (busyMs > BUSY_MS) await turned;
  return work();
}
