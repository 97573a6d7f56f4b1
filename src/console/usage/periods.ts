// The periods that the usage view offers. Days are UTC days, as the service counts them, written as YYYY-MM-DD.

/** Both ends are included. A missing end is open. */
export interface Period {
  from?: string;
  to?: string;
}

const DAY_MS = 86_400_000;

function dayOf(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}

function addDays(day: string, days: number): string {
  return dayOf(Date.parse(day) + days * DAY_MS);
}

const firstOfMonth = (day: string): string => `${day.slice(0, 8)}01`;
const lastDays = (days: number) => (today: string) => ({ from: addDays(today, 1 - days), to: today });

export const PERIODS = new Map<string, [label: string, of: (today: string) => Period]>([
  ['7d', ['Last 7 days', lastDays(7)]],
  ['30d', ['Last 30 days', lastDays(30)]],
  ['90d', ['Last 90 days', lastDays(90)]],
  ['month', ['This month', (today) => ({ from: firstOfMonth(today), to: today })]],
  ['last-month', ['Last month', lastMonth]],
  ['all', ['All time', () => ({})]],
]);

function lastMonth(today: string): Period {
  const to = addDays(firstOfMonth(today), -1);
  return { from: firstOfMonth(to), to };
}

/** Reads `period`, which is a key of `PERIODS`, or `custom` with `from` and `to`. */
export function readPeriod(query: URLSearchParams): Period & { name: string } {
  const name = query.get('period') ?? '';
  if (name === 'custom') return { name, from: asDay(query.get('from')), to: asDay(query.get('to')) };
  const known = PERIODS.has(name) ? name : '30d';
  return { name: known, ...PERIODS.get(known)?.[1](dayOf(Date.now())) };
}

function asDay(text: string | null): string | undefined {
  const ms = /^2\d{3}-\d\d-\d\d$/.test(text ?? '') ? Date.parse(text ?? '') : NaN;
  return Number.isNaN(ms) ? undefined : dayOf(ms);
}

/** Returns the API's parameters, whose `until` is not included. */
export function bounds({ from, to }: Period): { since?: string; until?: string } {
  return { since: from, until: to && addDays(to, 1) };
}

/** Lists the days of a chart. A period that is open, or longer than a year, is cut to the days that had runs. */
export function daysOf({ from = '', to = '' }: Period, used: readonly string[]): string[] {
  const isShort = Date.parse(to) - Date.parse(from) <= 366 * DAY_MS;
  const [first = '', last = ''] = isShort ? [from, to] : [used[0], used.at(-1)];
  const length = (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;
  return Array.from({ length }, (_, index) => addDays(first, index));
}

export function dayName(day: string, year?: 'numeric'): string {
  return new Date(day).toLocaleDateString('en', { year, month: 'short', day: 'numeric', timeZone: 'UTC' });
}
