import { LONGEST_TIMER_SECONDS } from '../lib/timers.js';
import type { ServerDefinition } from '../config/servers/definition.js';

/** Gives the function that applies a caller's `timeout` to a server. Without one, each server keeps its own. */
export function connectTimeout(
  timeout: number | undefined,
): (server: ServerDefinition | string) => ServerDefinition | string {
  if (timeout === undefined) return (server) => server;
  if (!(timeout > 0 && timeout <= LONGEST_TIMER_SECONDS))
    throw new RangeError('timeout must be a number of seconds, above 0.');
  return (server) => (typeof server === 'string' ? server : { ...server, timeout });
}
