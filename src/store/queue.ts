// The queue of runs that need a worker, which SQLite and PostgreSQL each implement.
import type { Caller } from '../auth/caller.js';
import { LIMITS } from '../schemas/limits.js';
import type { Db } from './schema.js';

export interface RunQueue {
  /** Adds a run within the caller's transaction. For a claim, returns a function to call for the job after the commit. */
  add(tx: Db, runId: string, handoff: Handoff): Promise<(() => Job) | undefined>;
  /** Queues a claimed job for this process only. */
  defer(job: Job): void;
  /** Makes `take` also return runs that other processes left. `onWork` is called whenever there may be some. */
  start(onWork: () => void): Promise<void>;
  /** Serves the lanes in turn, except those to `skip`. Never rejects: while the database is down there is no job. */
  take(skip: readonly string[]): Promise<Job | undefined>;
}

export interface Handoff {
  /** Who executes the run next: this process (`claim`), or whichever takes it from the queue. */
  to: 'claim' | 'queue';
  lane: string;
}

/** This process's claim on a run that needs work. A run may be handed out twice; its journal decides which claim wins. */
export interface Job {
  runId: string;
  lane: string;
  /** True if the run comes from another process or an earlier start, so no caller is still waiting for it. */
  recovered: boolean;
  /** With `requeue`, the run goes back in the queue. Never rejects. */
  release(requeue: boolean): Promise<void>;
}

/**
 * Each caller queues in a lane of its own. Runs that a timer has woken have a second one, so that a backlog of them does
 * not hold up the caller's new runs. A token with `max_concurrent_runs` has one lane, whose name starts with that limit.
 * So does the lane of any other caller's runs with a large input, since each holds that input in memory.
 */
export function laneOf(
  { name, token_id, max_concurrent_runs }: Caller,
  { woken, isLarge }: { woken?: boolean; isLarge: boolean },
): string {
  if (max_concurrent_runs !== undefined) return `${max_concurrent_runs} ${token_id}`;
  return `${isLarge ? `${LIMITS.largeRuns} large` : woken ? 'woken' : 'new'} ${name}`;
}

/** Returns how many runs of a lane may execute at once. */
export function limitOf(lane: string): number {
  return Number.parseInt(lane) || Infinity;
}
