import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Run } from '../../schemas/run.js';
import { useGet } from '../api/hooks.js';
import { type CallStep, hasEnded, type ModelStep, useRunFeed } from '../api/run-feed.js';
import { CallCard } from '../calls/call-card.js';
import { count, dateAndTime, duration, tokens } from '../format.js';
import { link } from '../route.js';
import { Icon, type IconName } from '../ui/icon.js';
import { Badge, Bar, Facts, STATUSES } from '../ui/labels.js';
import { Disclosure, focusHeading, Page } from '../ui/page.js';
import { Loaded, Working } from '../ui/states.js';
import { CancelRun, FeedError, Outcome } from './run-status.js';

export function RunView({ id }: { id: string }): JSX.Element {
  const resource = useGet<Run>(`runs/${encodeURIComponent(id)}`, ({ status }) => hasEnded(status));
  const { data } = resource;
  const parent = data?.parent_run_id;
  return (
    <Page
      title={data ? `${parent ? 'Child run' : 'Run'} of ${data.agent}` : 'Run'}
      lead={<code>{id}</code>}
      badge={data && <Badge status={data.status} />}
      back={parent ? { href: link('runs', parent), label: 'Parent run' } : { href: link('runs'), label: 'Runs' }}
      actions={data && !parent && !hasEnded(data.status) && <CancelRun runId={id} onCancelled={focusHeading} />}
    >
      <Loaded resource={resource}>
        {(run) => (
          <div class="split">
            <div class="stack">
              <Outcome run={run} />
              <Timeline run={run} onStatus={resource.reload} />
            </div>
            <section class="card setup" aria-label="Summary">
              <Facts
                of={{
                  Agent: <a href={link('agents', run.agent)}>{run.agent}</a>,
                  Model: run.metadata.model,
                  'Working time': duration(run.metadata.duration_ms),
                  Tokens: tokens(run.metadata.usage),
                  'Model calls': run.metadata.turns,
                  Started: dateAndTime(run.created_at),
                  Caller: run.caller,
                  ...(run.user !== null && { User: run.user }),
                  Thread: <code>{run.thread_id}</code>,
                }}
              />
            </section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

/** `onStatus` is called when the events say that `run` is out of date. */
function Timeline({ run, onStatus }: { run: Run; onStatus: () => void }): JSX.Element {
  const feed = useRunFeed(run.run_id);
  const { status, steps, draft } = feed;
  useEffect(() => {
    if (status && status !== run.status && !hasEnded(run.status)) onStatus();
  }, [status]);

  const longest = steps.reduce((most, step) => Math.max(most, msOf(step) ?? 0), 1);
  return (
    <div class="stack">
      <ol class="timeline" aria-label={`Timeline of ${run.agent}`}>
        <Entry icon="start" at={run.created_at}>
          <p class="strong step-head">Message</p>
          <blockquote class="text">{run.input}</blockquote>
        </Entry>
        {steps.map((step, index) => {
          const ms = msOf(step);
          const share = ms === null ? undefined : ms / longest;
          if (step.type !== 'call') {
            return (
              <Entry key={index} icon="model" at={step.at} share={share}>
                <ModelCall step={step} />
              </Entry>
            );
          }
          // A call's events name its child run only after the child ends or waits. The run's record has the id earlier.
          const child = step.call.child_run_id ?? run.tool_calls.find(({ id }) => id === step.call.id)?.child_run_id;
          return (
            <Entry key={index} icon={child ? 'agents' : 'servers'} at={step.at} share={share}>
              <CallCard step={step} feed={feed} />
              {child && (
                <Disclosure summary={`Steps of ${step.call.tool_name}`}>
                  <ChildRun id={child} />
                </Disclosure>
              )}
            </Entry>
          );
        })}
        {draft && (
          <Entry icon="model">
            <p class="strong step-head">Model</p>
            <p class="text">{draft}</p>
          </Entry>
        )}
        {status && hasEnded(status) && (
          <Entry icon={status === 'completed' ? 'check' : 'cross'}>
            <p class="strong step-head">{STATUSES[status][0]}</p>
          </Entry>
        )}
      </ol>
      <FeedError error={feed.error} />
      {!feed.error && (!status || status === 'running') && <Working>{status ? 'Working…' : 'Loading…'}</Working>}
    </div>
  );
}

function msOf(step: ModelStep | CallStep): number | null {
  return step.type === 'call' ? step.call.duration_ms : step.duration_ms;
}

function Entry(props: { icon: IconName; at?: string; share?: number; children: ComponentChildren }): JSX.Element {
  const { icon, at, share, children } = props;
  return (
    <li>
      <span class={`marker ${icon}`}>
        <Icon name={icon} />
      </span>
      <div class="step">{children}</div>
      <div class="gauge aside">
        {at && <time dateTime={at}>{new Date(at).toLocaleTimeString([], { hourCycle: 'h23' })}</time>}
        {share !== undefined && <Bar share={share} />}
      </div>
    </li>
  );
}

function ModelCall({ step }: { step: ModelStep }): JSX.Element {
  return (
    <>
      <div class="row step-head">
        <span class="strong">Model</span>
        {step.call_ids.length > 0 && <span class="aside">asked for {count(step.call_ids.length, 'tool call')}</span>}
        <span class="aside end">
          Tokens: {tokens(step.usage)} · {duration(step.duration_ms)}
        </span>
      </div>
      {step.text && <p class="text">{step.text}</p>}
    </>
  );
}

function ChildRun({ id }: { id: string }): JSX.Element {
  const resource = useGet<Run>(`runs/${id}`, ({ status }) => hasEnded(status));
  return (
    <div class="stack">
      <Loaded resource={resource}>
        {(run) => (
          <>
            <Outcome run={run} />
            <Timeline run={run} onStatus={resource.reload} />
          </>
        )}
      </Loaded>
    </div>
  );
}
