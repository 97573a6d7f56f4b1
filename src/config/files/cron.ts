// When a schedule ticks. Times are milliseconds since the epoch.
import { createRequire } from 'node:module';
import type * as Croner from 'croner';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../errors.js';
import type { Issue } from './document.js';

export interface Timing {
  cron: string;
  timezone?: string;
}

/** A parsed line takes 80 kB, so only the answers are kept. */
const nextTicks = new LRUCache<string, { after: number; tick: number }>({ max: 20_000 });
let croner: typeof Croner | undefined;

/** Returns the first tick later than `after`, or Infinity if there is none. */
export function nextTick(timing: Timing, after: number): number {
  const key = `${timing.timezone} ${timing.cron}`;
  const known = nextTicks.get(key);
  if (known && known.after <= after && after < known.tick) return known.tick;
  const tick = parse(timing).nextRun(new Date(after))?.getTime() ?? Infinity;
  nextTicks.set(key, { after, tick });
  return tick;
}

/** Returns the last tick at or before `time`, or -Infinity if there is none. */
export function latestTick(timing: Timing, time: number): number {
  const nextSecond = new Date(time - (time % 1000) + 1000);
  return parse(timing).previousRuns(1, nextSecond)[0]?.getTime() ?? -Infinity;
}

/** The paths are relative to the schedule. */
export function timingIssue({ cron, timezone }: Timing): Issue | undefined {
  if (timezone !== undefined && !isTimeZone(timezone)) {
    const message = `'${timezone}' is not a time zone. Write an IANA name, such as Europe/Berlin or America/New_York.`;
    return { path: ['timezone'], message };
  }
  const problem = cronProblem(cron, timezone);
  return problem === undefined ? undefined : { path: ['cron'], message: `the cron line '${cron}' ${problem}` };
}

function cronProblem(cron: string, timezone: string | undefined): string | undefined {
  const fields = cron.split(' ');
  // croner would read text with a colon as a date.
  if (cron.includes(':') || !(fields.length === 5 || fields.length === 6 || /^@\w+$/.test(cron))) {
    return 'needs five fields (minute, hour, day of month, month, day of week), or six with seconds first.';
  }
  // If every tick falls in the hour that daylight saving skips, croner tries each one for 400 years, which can take a
  // minute. One tick an hour shows the same.
  const isInterval = timezone !== undefined && /[*?/]/.test(fields.slice(0, -3).join(''));
  const probes = isInterval ? [['*/60', ...fields.slice(-4)].join(' '), cron] : [cron];
  try {
    if (probes.every((probe) => nextTick({ cron: probe, timezone }, Date.now()) < Infinity)) return undefined;
    return 'names a time that never comes.';
  } catch (error) {
    const { field, value = '' } = error as { field?: string; value?: string };
    const cause = messageOf(error).replace(/^CronPattern: (?:Syntax error, )?|\.$/g, '');
    if (field === undefined) return `is not valid: ${cause}.`;
    const advice = /[a-z]{4}/i.test(value) ? 'a name has three letters, such as MON or JAN' : cause;
    return `is not valid in its ${field} field, '${value}': ${advice}.`;
  }
}

function isTimeZone(timezone: string): boolean {
  try {
    return nextTick({ cron: '@daily', timezone }, Date.now()) > 0;
  } catch {
    return false;
  }
}

function parse({ cron, timezone }: Timing): Croner.Cron {
  croner ??= createRequire(import.meta.url)('croner') as typeof Croner;
  return new croner.Cron(cron, {
    ...(timezone === undefined ? { utcOffset: 0 } : { timezone }),
    mode: '5-or-6-parts',
    // As in classic cron, `30 2,14 * * *` names fixed times, which a change of the clocks neither skips nor repeats.
    fixedTimeRule: 'no-wildcard',
    // Allows `0/5`, as Quartz and EventBridge write it.
    sloppyRanges: true,
  });
}
