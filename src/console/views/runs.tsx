import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { AgentSummary } from '../../schemas/agent.js';
import type { Attention, Run, RunPage, RunsQuery, RunStatus } from '../../schemas/run.js';
import { useGet } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { hasEnded } from '../api/run-steps.js';
import { causeOf, duration, number, ownerName, toLocalInput, usd } from '../format.js';
import { link, linkWith, withQuery } from '../route.js';
import { RunBadges, STATUSES, When } from '../ui/labels.js';
import { Disclosure, focusHeading, Page, Pager } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';

type Filter = Exclude<keyof RunsQuery, 'cursor' | 'limit'>;

/** The compiler checks that every filter of the API is here. */
const FILTERS: Record<Filter, [label: string, control: 'select' | 'text' | 'time']> = {
  status: ['Status', 'select'],
  attention: ['Needs attention', 'select'],
  agent: ['Agent', 'select'],
  oldest_first: ['Order', 'select'],
  caller: ['Caller', 'text'],
  user: ['User', 'text'],
  thread_id: ['Thread', 'text'],
  agent_version: ['Agent version', 'text'],
  model: ['Model', 'text'],
  since: ['Started from', 'time'],
  until: ['Started before', 'time'],
};
const NAMES = Object.keys(FILTERS) as Filter[];
const TYPED = NAMES.filter((name) => FILTERS[name][1] !== 'select');

const RUN_STATUSES: RunStatus[] = [
  'queued',
  'running',
  'awaiting_approval',
  'awaiting_input',
  'completed',
  'failed',
  'cancelled',
];
const ATTENTION: Attention[] = ['unknown_call', 'failed', 'tool_error', 'stopped_early'];

function valuesOf(query: URLSearchParams, names: Filter[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, query.get(name) ?? '']));
}

export function RunsView({ query }: { query: URLSearchParams }): JSX.Element {
  const filter = valuesOf(query, NAMES);
  const cursor = query.get('cursor');
  const page = useGet<RunPage>(withQuery('runs', { ...filter, cursor }));
  const agents = useGet<{ agents: AgentSummary[] }>('agents', () => true).data?.agents ?? [];
  // An agent whose file was deleted may still have runs.
  const names = new Set([...agents.map(({ name }) => name), ...(page.data?.runs ?? []).map(({ agent }) => agent)]);
  if (filter.agent) names.add(filter.agent);
  const isFiltered = NAMES.some((name) => name !== 'oldest_first' && filter[name]);
  const [first, next] = filter.oldest_first === 'true' ? ['Oldest', 'Newer'] : ['Newest', 'Older'];
  const labelled = (status: RunStatus | Attention): string[] => [status, STATUSES[status][0]];

  const select = (name: Filter, options: string[][]): JSX.Element => (
    <label class="field">
      {FILTERS[name][0]}
      <select
        value={filter[name]}
        onChange={(event) => location.assign(linkWith({ [name]: event.currentTarget.value, cursor: null }))}
      >
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );

  return (
    <Page
      title="Runs"
      lead="Open one to see each step."
      actions={
        isFiltered && (
          <a class="button small" href={link('runs')} onClick={focusHeading}>
            Clear filters
          </a>
        )
      }
    >
      <div class="filters">
        {select('status', [['', 'Any status'], ...RUN_STATUSES.map(labelled)])}
        {select('attention', [['', 'All runs'], ['any', 'For any reason'], ...ATTENTION.map(labelled)])}
        {select('agent', [['', 'Any agent'], ...[...names].sort().map((name) => [name, name])])}
        {select('oldest_first', [
          ['', 'Newest first'],
          ['true', 'Oldest first'],
        ])}
      </div>
      <Disclosure summary="More filters" isOpenAtFirst={TYPED.some((name) => filter[name])}>
        <TypedFilters applied={valuesOf(query, TYPED)} />
      </Disclosure>
      <Loaded resource={page}>
        {({ runs, next_cursor }) => (
          <>
            {runs.length > 0 ? (
              <RunTable runs={runs} />
            ) : isFiltered || cursor ? (
              <Empty icon="runs" title="No run matches">
                <a href={link('runs')}>Show all runs</a>
              </Empty>
            ) : (
              <Empty icon="runs" title="No runs yet">
                <a href={link('agents')}>Try an agent</a>, and its run will be here.
              </Empty>
            )}
            <Pager cursor={cursor} next={next_cursor} labels={[`${first} runs`, `${next} runs`]} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** Times are shown in the browser's zone, and are UTC in the address. */
function TypedFilters({ applied }: { applied: Record<string, string> }): JSX.Element {
  const [edits, setEdits] = useState<Record<string, string>>({});
  useLayoutEffect(() => setEdits({}), [JSON.stringify(applied)]);

  function apply(event: Event): void {
    event.preventDefault();
    const changed = TYPED.flatMap((name) => {
      const text = edits[name]?.trim();
      if (text === undefined) return [];
      return [[name, text && FILTERS[name][1] === 'time' ? new Date(text).toISOString() : text] as const];
    });
    location.assign(linkWith({ ...Object.fromEntries(changed), cursor: null }));
  }

  return (
    <form class="filters" onSubmit={apply}>
      {TYPED.map((name) => {
        const [label, control] = FILTERS[name];
        const value = applied[name] ?? '';
        const onInput = (event: Event): void =>
          setEdits({ ...edits, [name]: (event.target as HTMLInputElement).value });
        return (
          <label class={`field ${control}-filter`}>
            {label}
            {control === 'time' ? (
              <input
                type="datetime-local"
                max="9999-12-31T23:59"
                value={edits[name] ?? toLocalInput(value)}
                onInput={onInput}
              />
            ) : (
              <input autocapitalize="off" value={edits[name] ?? value} onInput={onInput} />
            )}
          </label>
        );
      })}
      <button class="button">Apply</button>
    </form>
  );
}

function RunTable({ runs }: { runs: Run[] }): JSX.Element {
  const me = useMe();
  return (
    <div class="card flush">
      <table class="runs">
        <thead>
          <tr>
            <th>Message</th>
            <th>Status</th>
            <th>Agent</th>
            <th class="figure">Tokens</th>
            <th class="figure">Cost</th>
            <th class="figure">Time</th>
            <th>Started</th>
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => {
            const { run_id, input, status, agent, metadata, created_at } = run;
            const error = run.error ?? run.retry?.last_error;
            return (
              <tr key={run_id} class="linked">
                <td>
                  <a class="one-line" href={link('runs', run_id)}>
                    {input.slice(0, 200)}
                  </a>
                  {error && <span class="clamped cause">{causeOf(error.message)}</span>}
                </td>
                <td>
                  <RunBadges run={run} />
                </td>
                <td>
                  <span class="one-line name">{agent}</span>
                  {(run.caller !== me.caller || run.user !== me.user) && (
                    <span class="one-line name aside">for {ownerName(run)}</span>
                  )}
                </td>
                <td class="figure">{number(metadata.usage.input_tokens + metadata.usage.output_tokens)}</td>
                <td class="figure">{metadata.cost_usd === null ? '–' : usd(metadata.cost_usd)}</td>
                <td class="figure">{hasEnded(status) ? duration(metadata.duration_ms) : '–'}</td>
                <td class="muted">
                  <When at={created_at} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
