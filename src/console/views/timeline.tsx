import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Run } from '../../schemas/run.js';
import { type CallStep, hasEnded, type ModelStep } from '../api/run-feed.js';
import { useGet } from '../api/use-resource.js';
import { useRunFeed } from '../api/use-run-feed.js';
import { CallCard } from '../calls/call-card.js';
import { count, duration, tokens } from '../format.js';
import { Disclosure } from '../ui/disclosure.js';
import { Icon, type IconName } from '../ui/icon.js';
import { Bar, STATUSES } from '../ui/labels.js';
import { Loaded, Working } from '../ui/states.js';
import { FeedTrouble, Outcome } from './run-parts.js';

/** `onStatus` is called when the events say that `run` is out of date. */
export function Timeline({ run, onStatus }: { run: Run; onStatus: () => void }): JSX.Element {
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
          // A call's events name its child only once that has ended or waits. The run knows sooner.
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
      <FeedTrouble error={feed.error} />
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
