import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { UsageQuery, UsageReport, UsageRow } from '../../schemas/usage.js';
import { fetchJson } from '../api/client.js';
import { useResource } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { callerName, number, usd } from '../format.js';
import { link, linkWith, withQuery } from '../route.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { Chart, MEASURES } from '../usage/charts.js';
import { bounds, dayName, daysOf, type Period, PERIODS, readPeriod } from '../usage/periods.js';

type Grouping = NonNullable<UsageQuery['group_by']>;

const GROUPINGS: Record<Grouping, string> = {
  day: 'Day',
  agent: 'Agent',
  model: 'Model',
  caller: 'Caller',
  user: 'User',
};
const REFRESH_MS = 60_000;
const ROWS_AT_ONCE = 100;

interface Report {
  rows: UsageRow[];
  /** A run counts once in these, and may count in several rows of an agent or a model. */
  days: UsageRow[];
  /** One unpriced call makes a row's cost unknown, so these keep the most that is known. */
  models: UsageRow[];
}

export function UsageView({ query }: { query: URLSearchParams }): JSX.Element {
  const { admin, act_for_users } = useMe();
  const offered: Grouping[] = ['day', 'agent', 'model'];
  if (admin) offered.push('caller');
  if (act_for_users) offered.push('user');
  const by = offered.find((each) => each === query.get('by')) ?? 'day';
  const period = readPeriod(query);
  const pathOf = (group_by: Grouping): string => withQuery('usage', { ...bounds(period), group_by });

  async function load(signal: AbortSignal): Promise<Report> {
    const get = async (group: Grouping): Promise<UsageRow[]> =>
      (await fetchJson<UsageReport>(pathOf(group), { signal })).rows;
    const [days, models, other] = await Promise.all([
      get('day'),
      get('model'),
      by === 'day' || by === 'model' ? undefined : get(by),
    ]);
    return { days, models, rows: other ?? (by === 'day' ? days : models) };
  }
  const report = useResource(pathOf(by), load, () => false, REFRESH_MS);

  return (
    <Page title="Usage" lead={`What ${admin ? "every caller's" : 'your'} runs have spent on models. Days are in UTC.`}>
      <div class="controls spread">
        <div class="segments" role="group" aria-label="Group by">
          {offered.map((each) => (
            <a key={each} href={linkWith({ by: each })} aria-current={each === by}>
              {GROUPINGS[each]}
            </a>
          ))}
        </div>
        <PeriodFields period={period} />
      </div>
      <Loaded resource={report}>
        {(data) =>
          data.rows.length === 0 ? (
            <Empty icon="usage" title="No runs in this period">
              Choose another period, or <a href={link('agents')}>try an agent</a>.
            </Empty>
          ) : (
            <>
              <Totals report={data} />
              <Breakdown key={pathOf(by)} rows={data.rows} by={by} period={period} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function PeriodFields({ period }: { period: Period & { name: string } }): JSX.Element {
  function choose(name: string): void {
    const { from, to } = name === 'custom' ? period : ({} as Period);
    location.assign(linkWith({ period: name, from, to }));
  }
  return (
    <div class="controls period">
      <label class="field">
        Period
        <select value={period.name} onChange={(event) => choose(event.currentTarget.value)}>
          {[...PERIODS].map(([name, [label]]) => (
            <option value={name}>{label}</option>
          ))}
          <option value="custom">Other dates</option>
        </select>
      </label>
      {period.name === 'custom' && (
        <>
          <DayField label="From" name="from" day={period.from} />
          <DayField label="To" name="to" day={period.to} />
        </>
      )}
    </div>
  );
}

function DayField({ label, name, day = '' }: { label: string; name: string; day?: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  // Writing to the field while a date is half typed would lose the digits so far.
  useLayoutEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = day;
  }, [day]);
  return (
    <label class="field">
      {label}
      <input
        ref={input}
        type="date"
        onInput={(event) => location.replace(linkWith({ [name]: event.currentTarget.value }))}
      />
    </label>
  );
}

function Totals({ report: { days, models } }: { report: Report }): JSX.Element {
  const sum = (rows: UsageRow[], field: 'runs' | 'input_tokens' | 'output_tokens' | 'cost_usd'): number =>
    rows.reduce((total, row) => total + (row[field] ?? 0), 0);
  const unpriced = models.filter((row) => row.cost_usd === null).map((row) => row.key);
  const known = sum(models, 'cost_usd');
  const totals = {
    Cost: unpriced.length === 0 ? usd(known) : known > 0 ? `At least ${usd(known)}` : usd(null),
    Runs: number(sum(days, 'runs')),
    'Input tokens': number(sum(days, 'input_tokens')),
    'Output tokens': number(sum(days, 'output_tokens')),
  };
  return (
    <>
      <dl class="totals">
        {Object.entries(totals).map(([label, value]) => (
          <div class="card">
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {unpriced.length > 0 && (
        <Notice tone="warn" title={`No price is known for calls to ${unpriced.join(', ')}`}>
          <p>
            A row that includes such a call has an unknown cost. To price later runs, set{' '}
            <code>model_options.price</code> in the agent's file.
          </p>
        </Notice>
      )}
    </>
  );
}

function Breakdown({ rows, by, period }: { rows: UsageRow[]; by: Grouping; period: Period }): JSX.Element {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const sorted = by === 'day' ? rows.toReversed() : rows.toSorted(bySpending);
  const byKey = new Map(rows.map((row) => [row.key ?? '', row]));
  const entries =
    by === 'day'
      ? daysOf(period, [...byKey.keys()]).map((day) => ({ label: dayName(day), row: byKey.get(day) }))
      : sorted.map((row) => ({ label: labelOf(row, by), row }));
  return (
    <>
      <div class="charts">
        {MEASURES.map((measure) => (
          <Chart measure={measure} by={by} entries={entries} />
        ))}
      </div>
      <div class="card flush">
        <table class="usage">
          <thead>
            <tr>
              <th>{GROUPINGS[by]}</th>
              <th>Runs</th>
              <th>Input tokens</th>
              <th>Output tokens</th>
              <th>Cost</th>
            </tr>
          </thead>
          <tbody>
            {sorted.slice(0, shown).map((row) => (
              <tr key={`${row.key}\n${row.caller}`}>
                <td>
                  {row.key === null ? labelOf(row, by) : <a href={runsOf(row, by, period)}>{labelOf(row, by)}</a>}
                </td>
                <td data-unit={row.runs === 1 ? 'run' : 'runs'}>{number(row.runs)}</td>
                <td data-unit="in">{number(row.input_tokens)}</td>
                <td data-unit="out">{number(row.output_tokens)}</td>
                <td class={row.cost_usd === null ? 'muted' : undefined}>{usd(row.cost_usd)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="row spread">
        <p class="aside">
          {by === 'agent' &&
            "A subagent's share is in its own row, but its runs are listed under the agent that called it. "}
          Deleted runs still count here.
        </p>
        {rows.length > shown && (
          <button type="button" class="button" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
            Show more ({number(rows.length - shown)} left)
          </button>
        )}
      </div>
    </>
  );
}

/** An unknown cost may be the highest, so it comes first. */
function bySpending(a: UsageRow, b: UsageRow): number {
  const cost = (row: UsageRow): number => row.cost_usd ?? Number.MAX_VALUE;
  return cost(b) - cost(a) || b.input_tokens + b.output_tokens - a.input_tokens - a.output_tokens;
}

function labelOf({ key, caller }: UsageRow, by: Grouping): string {
  if (key === null) return 'No user';
  if (by === 'day') return dayName(key, 'numeric');
  return caller === undefined ? callerName(key) : `${key} (${caller})`;
}

function runsOf({ key, caller }: UsageRow, by: Grouping, period: Period): string {
  const day = key ?? undefined;
  const filter = by === 'day' ? bounds({ from: day, to: day }) : { caller, [by]: key, ...bounds(period) };
  return withQuery(link('runs'), filter);
}
