import type { ComponentChildren, JSX } from 'preact';
import type { Run } from '../../schemas/run.js';
import { useGet } from '../api/hooks.js';
import { hasEnded } from '../api/run-steps.js';
import { callerName, dateAndTime, duration, number, tokens, usd } from '../format.js';
import { link, withQuery } from '../route.js';
import { CancelRun, Outcome, RunError, UnknownCalls, Waits } from '../run/status.js';
import { Timeline } from '../run/timeline.js';
import { Facts, RunBadges } from '../ui/labels.js';
import { focusHeading, Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';

export function RunView({ id }: { id: string }): JSX.Element {
  const resource = useGet<Run>(`runs/${encodeURIComponent(id)}`, ({ status }) => hasEnded(status));
  const { data } = resource;
  const parent = data?.parent_run_id;
  return (
    <Page
      title={data ? `${parent ? 'Child run' : 'Run'} of ${data.agent}` : 'Run'}
      lead={<code>{id}</code>}
      badge={data && <RunBadges run={data} />}
      back={parent ? { href: link('runs', parent), label: 'Parent run' } : { href: link('runs'), label: 'Runs' }}
      actions={data && <CancelRun run={data} onDone={focusHeading} />}
    >
      <Loaded resource={resource}>
        {(run) => (
          <div class="split">
            <div class="stack">
              <Waits run={run} onDone={focusHeading} />
              <UnknownCalls run={run} onDone={focusHeading} />
              <RunError run={run} onDone={focusHeading} />
              <Outcome run={run} />
              <Timeline run={run} />
            </div>
            <Summary run={run} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ run }: { run: Run }): JSX.Element {
  const { agent, caller, user, thread_id, trigger, metadata } = run;
  const { usage, agent_version } = metadata;
  const runsWith = (filter: Record<string, string>, text: ComponentChildren): JSX.Element => (
    <a href={withQuery(link('runs'), filter)}>{text}</a>
  );
  const conversation = withQuery(link('agents', agent), { thread: thread_id, of: user, caller });
  return (
    <section class="card stack setup" aria-label="Summary">
      <Facts
        of={{
          Agent: <a href={link('agents', agent)}>{agent}</a>,
          Version: run.parent_run_id ? (
            <code>{agent_version}</code>
          ) : (
            runsWith({ agent, agent_version }, <code>{agent_version}</code>)
          ),
          Model: metadata.model,
          'Working time': hasEnded(run.status) ? duration(metadata.duration_ms) : 'Not finished',
          Tokens: tokens(usage),
          'Read from cache': usage.cached_input_tokens > 0 && number(usage.cached_input_tokens),
          Reasoning: usage.reasoning_tokens > 0 && number(usage.reasoning_tokens),
          Cost: usd(metadata.cost_usd),
          'Model calls': metadata.turns,
          Started: dateAndTime(run.created_at),
          [trigger ? 'Started by' : 'Caller']: runsWith({ caller }, trigger ? `A ${trigger}` : callerName(caller)),
          User: user !== null && runsWith({ caller, user }, user),
          Thread: run.parent_run_id ? (
            <code>{thread_id}</code>
          ) : (
            <a href={conversation}>
              <code>{thread_id}</code>
            </a>
          ),
        }}
      />
    </section>
  );
}
