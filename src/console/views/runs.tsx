import type { JSX } from 'preact';
import type { AgentSummary } from '../../schemas/agent.js';
import type { Run, RunPage, RunStatus } from '../../schemas/run.js';
import { useGet } from '../api/hooks.js';
import { duration, number } from '../format.js';
import { link, withQuery } from '../route.js';
import { Badge, STATUSES, When } from '../ui/labels.js';
import { focusHeading, Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';

const RUN_STATUSES: RunStatus[] = ['queued', 'running', 'awaiting_approval', 'completed', 'failed', 'cancelled'];

export function RunsView({ query }: { query: URLSearchParams }): JSX.Element {
  const filter = { status: query.get('status') ?? '', agent: query.get('agent') ?? '' };
  const cursor = query.get('cursor');
  const page = useGet<RunPage>(withQuery('runs', { ...filter, cursor }));
  const agents = useGet<{ agents: AgentSummary[] }>('agents', () => true).data?.agents ?? [];
  // An agent whose file was deleted may still have runs.
  const names = new Set([...agents.map(({ name }) => name), ...(page.data?.runs ?? []).map(({ agent }) => agent)]);
  if (filter.agent) names.add(filter.agent);
  const linkTo = (change: Record<string, string>): string => withQuery(link('runs'), { ...filter, ...change });

  const filters = (
    <>
      <label class="field">
        Status
        <select
          value={filter.status}
          onChange={(event) => location.assign(linkTo({ status: event.currentTarget.value }))}
        >
          <option value="">Any status</option>
          {RUN_STATUSES.map((status) => (
            <option value={status}>{STATUSES[status][0]}</option>
          ))}
        </select>
      </label>
      <label class="field">
        Agent
        <select
          value={filter.agent}
          onChange={(event) => location.assign(linkTo({ agent: event.currentTarget.value }))}
        >
          <option value="">Any agent</option>
          {[...names].sort().map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
    </>
  );

  return (
    <Page title="Runs" lead="Newest first. Open one to see each step." actions={filters}>
      <Loaded resource={page}>
        {({ runs, next_cursor }) => (
          <>
            {runs.length > 0 ? (
              <RunTable runs={runs} />
            ) : filter.status || filter.agent ? (
              <Empty icon="runs" title="No run matches">
                <a href={link('runs')}>Show all runs</a>
              </Empty>
            ) : (
              <Empty icon="runs" title="No runs yet">
                <a href={link('agents')}>Try an agent</a>, and its run will be here.
              </Empty>
            )}
            <div class="row">
              {cursor && (
                <a class="button" href={linkTo({})} onClick={focusHeading}>
                  Newest runs
                </a>
              )}
              {next_cursor && (
                <a class="button end" href={linkTo({ cursor: next_cursor })} onClick={focusHeading}>
                  Older runs
                </a>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function RunTable({ runs }: { runs: Run[] }): JSX.Element {
  return (
    <div class="card flush">
      <table class="runs">
        <thead>
          <tr>
            <th>Message</th>
            <th>Status</th>
            <th>Agent</th>
            <th class="figure">Tokens</th>
            <th class="figure">Time</th>
            <th>Started</th>
          </tr>
        </thead>
        <tbody>
          {runs.map(({ run_id, input, error, status, agent, metadata, created_at }) => (
            <tr key={run_id} class="linked">
              <td>
                <a class="one-line" href={link('runs', run_id)}>
                  {input.slice(0, 200)}
                </a>
                {error && <span class="one-line cause">{error.message}</span>}
              </td>
              <td>
                <Badge status={status} />
              </td>
              <td>{agent}</td>
              <td class="figure">{number(metadata.usage.input_tokens + metadata.usage.output_tokens)}</td>
              <td class="figure">{duration(metadata.duration_ms)}</td>
              <td class="muted">
                <When at={created_at} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
