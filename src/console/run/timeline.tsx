import type { ComponentChildren, JSX } from 'preact';
import type { Run } from '../../schemas/run.js';
import { useGet } from '../api/hooks.js';
import { useRunFeed } from '../api/run-feed.js';
import { hasEnded, type ModelStep, type RetryStep, type Step } from '../api/run-steps.js';
import { CallCard, callOf } from '../calls/call-card.js';
import { Fields } from '../calls/fields.js';
import { count, duration, tokens } from '../format.js';
import { Icon, type IconName } from '../ui/icon.js';
import { Bar, STATUSES } from '../ui/labels.js';
import { Markdown } from '../ui/markdown.js';
import { Disclosure } from '../ui/page.js';
import { Cause, Loaded, Working } from '../ui/states.js';
import { Attachments } from './attachments.js';
import { failureTitle, FeedError, Outcome, RunError } from './status.js';

/** `isNested` is set for a child run's timeline within its parent's. */
export function Timeline({ run, isNested }: { run: Run; isNested?: boolean }): JSX.Element {
  const { steps, draft, error, status: replayed } = useRunFeed(run.run_id, { run, brief: isNested });
  const { status } = run;
  const longest = steps.reduce((most, step) => Math.max(most, msOf(step) ?? 0), 1);
  return (
    <div class="stack">
      <ol class="timeline" aria-label={`Timeline of ${run.agent}`}>
        <Entry icon="start" at={run.created_at}>
          <p class="strong step-head">Message</p>
          <blockquote class="text">{run.input}</blockquote>
          <Attachments run={run} />
          {run.context && !isNested && (
            <Disclosure summary="Context">
              <Fields value={run.context} />
            </Disclosure>
          )}
        </Entry>
        {steps.map((step, index) => {
          const ms = msOf(step);
          const share = ms === null ? undefined : ms / longest;
          if (step.type !== 'call') {
            return (
              <Entry key={index} icon={step.type === 'retry' ? 'retry' : 'model'} at={step.at} share={share}>
                {step.type === 'retry' ? <Retries step={step} /> : <ModelCall step={step} run={run} />}
              </Entry>
            );
          }
          const { child_run_id: child, run_id: isChilds, tool_name } = callOf(step, run);
          return (
            <Entry key={index} icon={isChilds ? 'lock' : child ? 'agents' : 'servers'} at={step.at} share={share}>
              <CallCard step={step} run={run} />
              {child && !isChilds && (
                <Disclosure summary={`Steps of ${tool_name}`}>
                  <ChildRun id={child} />
                </Disclosure>
              )}
            </Entry>
          );
        })}
        {draft && (
          <Entry icon="model">
            <p class="strong step-head">Model</p>
            <Markdown text={draft} />
          </Entry>
        )}
        {hasEnded(status) && hasEnded(replayed) && (
          <Entry icon={status === 'completed' ? 'check' : 'cross'}>
            <p class="strong step-head">{STATUSES[status][0]}</p>
          </Entry>
        )}
      </ol>
      <FeedError error={error} />
      {!error && (!replayed || status === 'running') && <Working>{replayed ? 'Working…' : 'Loading…'}</Working>}
    </div>
  );
}

function msOf(step: Step): number | null {
  if (step.type === 'call') return step.call.run_id ? null : step.call.duration_ms;
  return step.type === 'retry' ? null : step.duration_ms;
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

function ModelCall({ step, run }: { step: ModelStep; run: Run }): JSX.Element {
  return (
    <>
      <div class="row step-head">
        <span class="strong">{step.model}</span>
        {step.model !== run.metadata.model && <span class="badge warn">Fallback</span>}
        {step.call_ids.length > 0 && <span class="aside">asked for {count(step.call_ids.length, 'tool call')}</span>}
        <span class="aside end">
          Tokens: {tokens(step.usage)} · {duration(step.duration_ms)}
        </span>
      </div>
      {step.text && <Markdown text={step.text} />}
    </>
  );
}

function Retries({ step: { retry } }: { step: RetryStep }): JSX.Element {
  return (
    <>
      <div class="row step-head">
        <span class="strong">{failureTitle(retry.last_error)}</span>
        <span class="aside">{count(retry.attempts, 'attempt')}, retried automatically</span>
      </div>
      <div class="aside">
        <Cause text={retry.last_error.message} />
      </div>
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
            <RunError run={run} />
            <Outcome run={run} />
            <Timeline run={run} isNested />
          </>
        )}
      </Loaded>
    </div>
  );
}
