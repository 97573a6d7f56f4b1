// Loads the runs that need a person.
import type { Run, RunPage } from '../../schemas/run.js';
import type { Identity } from '../../schemas/token.js';
import { withQuery } from '../route.js';
import { fetchJson } from './client.js';
import { type Resource, useResource } from './hooks.js';
import { mayDecide, owns } from './rights.js';

/** As the oldest are dealt with, the next ones take their places. */
const SHOWN = 50;
const FAILED_AT_ONCE = 10;
/** Away from the inbox, its data only feeds the count in the navigation. */
export const BACKGROUND_MS = 15_000;

export const DEFAULT_DAYS = '7';

export interface Inbox {
  waiting: Run[];
  unknown: Run[];
  /** The filters that have more runs than are shown. */
  overflowing: (keyof typeof FILTERS)[];
}

export const FILTERS = {
  approvals: { status: 'awaiting_approval' },
  questions: { status: 'awaiting_input' },
  'unknown calls': { attention: 'unknown_call' },
};

function oldest(filter: Record<string, string | null>, limit: number, signal: AbortSignal): Promise<RunPage> {
  return fetchJson(withQuery('runs', { ...filter, oldest_first: 'true', limit: String(limit) }), { signal });
}

async function loadInbox(signal: AbortSignal): Promise<Inbox> {
  const names = Object.keys(FILTERS) as Inbox['overflowing'];
  const pages = await Promise.all(names.map((name) => oldest(FILTERS[name], SHOWN, signal)));
  const [approvals = [], questions = [], unknown = []] = pages.map(({ runs }) => runs);
  // Ids sort by time. A run whose status changed between the two requests is in both lists.
  const waiting = [...new Map([...approvals, ...questions].map((run) => [run.run_id, run])).values()];
  waiting.sort((a, b) => (a.run_id < b.run_id ? -1 : 1));
  // Past the end of a list that was cut, the other list's runs would jump the queue.
  const [end] = pages
    .slice(0, 2)
    .flatMap((page) => page.next_cursor ?? [])
    .sort();
  return {
    waiting: waiting.filter((run) => end === undefined || run.run_id <= end),
    unknown,
    overflowing: names.filter((_, i) => pages[i]?.next_cursor),
  };
}

export function loadFailed(days: string, cursor: string | null, signal: AbortSignal): Promise<RunPage> {
  const since = days === 'all' ? null : new Date(Date.now() - Number(days) * 86_400_000).toISOString();
  return oldest({ status: 'failed', since, cursor }, FAILED_AT_ONCE, signal);
}

export function useInbox(isOpen: boolean): Resource<Inbox> {
  return useResource('inbox', loadInbox, () => false, isOpen ? undefined : BACKGROUND_MS);
}

/** Counts the runs that wait for something that this token may do. */
export function toDo(me: Identity, { waiting, unknown }: Inbox): number {
  const mine = waiting.filter(
    (run) =>
      (owns(me, run) && run.input_requests.some(({ kind, url }) => kind !== 'sign_in' || url !== undefined)) ||
      run.tool_calls.some((call) => call.status === 'pending' && mayDecide(me, run, call)),
  );
  return mine.length + (me.approve ? unknown.length : 0);
}
