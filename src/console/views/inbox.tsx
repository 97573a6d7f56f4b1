import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Run } from '../../schemas/run.js';
import { type Resource, useResource } from '../api/hooks.js';
import { BACKGROUND_MS, DEFAULT_DAYS, FILTERS, type Inbox, loadFailed, toDo } from '../api/inbox.js';
import { owns, sectionsFor, useMe } from '../api/rights.js';
import { ownerName } from '../format.js';
import { link, linkWith, withQuery } from '../route.js';
import { Attachments } from '../run/attachments.js';
import { RunError, UnknownCalls, Waits } from '../run/status.js';
import { When } from '../ui/labels.js';
import { Markdown } from '../ui/markdown.js';
import { focusHeading, Page, Pager } from '../ui/page.js';
import { Empty, Loaded, Working } from '../ui/states.js';

/** A failed run stays failed for good, so the old ones would bury the new if all were shown by default. */
const PERIODS = { '1': 'Last 24 hours', '7': 'Last 7 days', '30': 'Last 30 days', all: 'Any time' };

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

/** Opens the inbox for whoever has something to do, and otherwise the agents, or the sales agents for a publisher. */
export function FirstPage({ inbox }: { inbox: Resource<Inbox> }): JSX.Element {
  const me = useMe();
  const failed = useResource(
    'failed',
    (signal) => loadFailed(DEFAULT_DAYS, null, signal),
    () => true,
  );
  const hasWork =
    inbox.data && failed.data && (toDo(me, inbox.data) > 0 || failed.data.runs.some((run) => owns(me, run)));
  const home = sectionsFor(me).includes('agents') ? 'agents' : 'sales';
  const section = hasWork || inbox.error || failed.error ? 'inbox' : hasWork === false && home;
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
            <Pager cursor={cursor} next={next_cursor} labels={['Oldest failures', 'Later failures']} onTurn={toTop} />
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
      <Attachments run={run} />
      {children}
    </article>
  );
}
