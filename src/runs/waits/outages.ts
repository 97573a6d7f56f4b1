// A run that meets an outage waits, and tries again.
import { ServiceError } from '../../errors.js';
import type { ErrorBody } from '../../schemas/error.js';
import type { RunTree } from '../journal/tree.js';
import type { NewWait } from './waits.js';

export const DEFAULT_RETRY_FOR_SECONDS = 3600;
const LONGEST_PAUSE_SECONDS = 60;
/** A missing agent is either back or removed within half a minute, and its runs should learn which without delay. */
const LONGEST_PAUSE_FOR_AGENT_SECONDS = 4;

export function isTransient(error: unknown): error is ServiceError {
  return error instanceof ServiceError && error.details.transient === true;
}

/** Returns the wait before the next attempt, or undefined if the run has tried for `retryForSeconds`. */
export function retryWait(
  { root, retry }: RunTree,
  error: ErrorBody,
  retryAfterSeconds: number | undefined,
  retryForSeconds: number,
): NewWait | undefined {
  const left = retryForSeconds - (retry ? (Date.now() - retry.since) / 1000 : 0);
  if (left <= (retryAfterSeconds ?? 0)) return undefined;
  const longest = error.code === 'agent_removed' ? LONGEST_PAUSE_FOR_AGENT_SECONDS : LONGEST_PAUSE_SECONDS;
  const spread = Math.min(2 ** (retry?.attempts ?? 0), longest / 2);
  // The jitter is added to Retry-After too, so that the runs which were told the same time do not all return at once.
  const seconds = Math.max(spread, retryAfterSeconds ?? 0) + Math.random() * spread;
  return { run: root, request: { kind: 'retry', error }, seconds: Math.min(seconds, left) };
}
