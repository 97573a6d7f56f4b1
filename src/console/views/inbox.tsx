import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Run, RunPage } from '../../schemas/run.js';
import type { Identity } from '../../schemas/token.js';
import { fetchJson } from '../api/client.js';
import { type Resource, useResource } from '../api/hooks.js';
import { mayDecide, owns, useMe } from '../api/rights.js';
import { ownerName } from '../format.js';
import { link, linkWith, withQuery } from '../route.js';
import { When } from '../ui/labels.js';
import { Markdown } from '../ui/markdown.js';
import { focusHeading, Page } from '../ui/page.js';
import { Empty, Loaded, Working } from '../ui/states.js';
import { RunError, UnknownCalls, Waits } from './run-status.js';

/** As the oldest are dealt with, the next ones take their places. */
const SHOWN = 50;
const FAILED_AT_ONCE = 10;
/** Away from the inbox, its data only feeds the count in the navigation. */
const BACKGROUND_MS = 15_000;

/** A failed run stays failed for good, so the old ones would bury the new if all were shown by default. */
const PERIODS = { '1': 'Last 24 hours', '7': 'Last 7 days', '30': 'Last 30 days', all: 'Any time' };
const DEFAULT_DAYS = '7';

export interface Inbox {
  waiting: Run[];
  unknown: Run[];
  /** The filters that have more runs than are shown. */
  overflowing: (keyof typeof FILTERS)[];
}

const FILTERS = {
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

function loadFailed(days: string, cursor: string | null, signal: AbortSignal): Promise<RunPage> {
  const since = days === 'all' ? null : new Date(Date.now() - Number(days) * 86_400_000).toISOString();
  return oldest({ status: 'failed', since, cursor }, FAILED_AT_ONCE, signal);
}

export function useInbox(isOpen: boolean): Resource<Inbox> {
  return useResource('inbox', loadInbox, () => false, isOpen ? undefined : BACKGROUND_MS);
}

/** Counts the runs that wait for something that this token may do. */
function toDo(me: Identity, { waiting, unknown }: Inbox): number {
  const mine = waiting.filter(
    (run) =>
      (owns(me, run) && run.input_requests.some(({ kind, url }) => kind !== 'sign_in' || url !== undefined)) ||
      run.tool_calls.some((call) => call.status === 'pending' && mayDecide(me, run, call)),
  );
  return mine.length + (me.approve ? unknown.length : 0);
}

export function InboxCount({ inbox }: { inbox: Inbox }): JSX.Element | null {
  const total = toDo(useMe(), inbox);
  if (total === 0) return null;
  return (
    <span class="count">
      {total}
      {inbox.overflowing.length > 0 && '+'}
      <span class="unseen"> waiting</span>
    </span>
  );
}

/** Opens the inbox for whoever has something to do, and the agents for anyone else. */
export function FirstPage({ inbox }: { inbox: Resource<Inbox> }): JSX.Element {
  const me = useMe();
  const failed = useResource(
    'failed',
    (signal) => loadFailed(DEFAULT_DAYS, null, signal),
    () => true,
  );
  const hasWork =
    inbox.data && failed.data && (toDo(me, inbox.data) > 0 || failed.data.runs.some((run) => owns(me, run)));
  const section = hasWork || inbox.error || failed.error ? 'inbox' : hasWork === false && 'agents';
  useEffect(() => {
    if (section) location.replace(link(section));
  }, [section]);
  return (
    <div class="page">
      <Working>Loading…</Working>
    </div>
  );
}

export function InboxView({ inbox, query }: { inbox: Resource<Inbox>; query: URLSearchParams }): JSX.Element {
  return (
    <Page title="Inbox" lead="Runs that need a person, oldest first.">
      <div class="stack inbox">
        <Loaded resource={inbox}>
          {({ waiting, unknown, overflowing }) => (
            <>
              {waiting.length + unknown.length === 0 && (
                <Empty icon="inbox" title="Nothing is waiting">
                  Calls to approve, questions, forms, sign-ins and calls whose outcome is unknown come here.
                </Empty>
              )}
              {waiting.length > 0 && (
                <Section title="Waiting">
                  {waiting.map((run) => (
                    <RunCard key={run.run_id} run={run}>
                      {run.message && <Markdown text={run.message} />}
                      <Waits run={run} onDone={focusHeading} />
                    </RunCard>
                  ))}
                </Section>
              )}
              {unknown.length > 0 && (
                <Section title="Unknown outcomes">
                  {unknown.map((run) => (
                    <RunCard key={run.run_id} run={run}>
                      <UnknownCalls run={run} onDone={focusHeading} />
                    </RunCard>
                  ))}
                </Section>
              )}
              {overflowing.map((name) => (
                <p class="aside">
                  More {name} appear as these are dealt with.{' '}
                  <a href={withQuery(link('runs'), { ...FILTERS[name], oldest_first: 'true' })}>List all {name}</a>
                </p>
              ))}
              <FailedRuns query={query} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}

function FailedRuns({ query }: { query: URLSearchParams }): JSX.Element {
  const days = Object.keys(PERIODS).find((each) => each === query.get('days')) ?? DEFAULT_DAYS;
  const cursor = query.get('cursor');
  const page = useResource(
    `${days} ${cursor}`,
    (signal) => loadFailed(days, cursor, signal),
    () => false,
    BACKGROUND_MS,
  );
  const period = (
    <select
      aria-label="Failed runs started in"
      value={days}
      onChange={(event) => location.assign(linkWith({ days: event.currentTarget.value, cursor: null }))}
    >
      {Object.entries(PERIODS).map(([value, label]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
  const toTop = (event: MouseEvent): void => (event.target as Element).closest('section')?.querySelector('h2')?.focus();
  return (
    <Section title="Failed runs" control={period}>
      <Loaded resource={page}>
        {({ runs, next_cursor }) => (
          <>
            {runs.length === 0 && (
              <p class="muted">{cursor ? 'There are no more.' : 'No run failed in this period.'}</p>
            )}
            {runs.map((run) => (
              <RunCard key={run.run_id} run={run}>
                <RunError run={run} onDone={focusHeading} />
              </RunCard>
            ))}
            <div class="row">
              {cursor && (
                <a class="button" href={linkWith({ cursor: null })} onClick={toTop}>
                  Oldest failures
                </a>
              )}
              {next_cursor && (
                <a class="button end" href={linkWith({ cursor: next_cursor })} onClick={toTop}>
                  Later failures
                </a>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Section(props: { title: string; control?: JSX.Element; children: ComponentChildren }): JSX.Element {
  return (
    <section class="stack" aria-label={props.title}>
      <div class="row spread inbox-head">
        <h2 tabIndex={-1}>{props.title}</h2>
        {props.control}
      </div>
      {props.children}
    </section>
  );
}

function RunCard({ run, children }: { run: Run; children: ComponentChildren }): JSX.Element {
  return (
    <article class="card stack">
      <div class="row">
        <h3>{run.agent}</h3>
        <span class="aside owner">
          for {ownerName(run)}, started <When at={run.created_at} />
        </span>
        <a class="aside end" href={link('runs', run.run_id)}>
          Open the run
        </a>
      </div>
      <blockquote class="text clamped">{run.input.slice(0, 2000)}</blockquote>
      {children}
    </article>
  );
}
