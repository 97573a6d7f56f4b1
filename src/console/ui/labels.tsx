import type { ComponentChildren, JSX } from 'preact';
import type { Attention, InputRequest, Run, ToolCall } from '../../schemas/run.js';
import type { ServerStatus } from '../../schemas/agent.js';
import { dateAndTime, fromNow } from '../format.js';

export type Status =
  | Run['status']
  | Attention
  | ToolCall['status']
  | InputRequest['kind']
  | ServerStatus['state']
  | 'retrying'
  | 'held'
  | 'not_sent'
  | 'resolved'
  | 'ready'
  | 'not_ready';

export const STATUSES: Record<Status, [label: string, tone: 'good' | 'warn' | 'bad' | 'busy' | 'plain']> = {
  queued: ['Queued', 'plain'],
  running: ['Running', 'busy'],
  awaiting_approval: ['Awaiting approval', 'warn'],
  awaiting_input: ['Awaiting input', 'warn'],
  completed: ['Completed', 'good'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'plain'],
  retrying: ['Retrying', 'warn'],
  unknown_call: ['Outcome unknown', 'warn'],
  tool_error: ['Tool error', 'warn'],
  stopped_early: ['Stopped early', 'warn'],
  question: ['Needs an answer', 'warn'],
  form: ['Needs an answer', 'warn'],
  url: ['Needs a visit', 'warn'],
  sign_in: ['Needs a sign-in', 'warn'],
  pending: ['Needs a decision', 'warn'],
  held: ['Waiting', 'plain'],
  ok: ['Done', 'good'],
  error: ['Error', 'bad'],
  denied: ['Denied', 'plain'],
  unknown: ['Outcome unknown', 'warn'],
  resolved: ['Resolved', 'plain'],
  not_sent: ['Not sent', 'plain'],
  idle: ['Idle', 'plain'],
  connecting: ['Connecting', 'busy'],
  connected: ['Connected', 'good'],
  missing_credentials: ['Missing credentials', 'warn'],
  disabled: ['Disabled', 'plain'],
  broken: ['Misconfigured', 'bad'],
  ready: ['Ready', 'good'],
  not_ready: ['Not ready', 'warn'],
};

export function Badge({ status }: { status: Status }): JSX.Element {
  const [label, tone] = STATUSES[status];
  return <span class={`badge ${tone}`}>{label}</span>;
}

/** A run's status, and why it needs a look. Only a run that needs none is green. */
export function RunBadges({ run: { status, retry, attention } }: { run: Run }): JSX.Element {
  const reasons = attention.filter((reason) => reason !== 'failed');
  return (
    <span class="row badges">
      {status === 'completed' && reasons.length > 0 ? (
        <span class="badge plain">{STATUSES.completed[0]}</span>
      ) : (
        <Badge status={retry ? 'retrying' : status} />
      )}
      {reasons.map((reason) => (
        <Badge status={reason} />
      ))}
    </span>
  );
}

export function Chips({ items }: { items: readonly string[] }): JSX.Element {
  return (
    <ul class="chips">
      {items.map((item) => (
        <li>{item}</li>
      ))}
    </ul>
  );
}

/** A list of labelled values. Null, undefined and false values are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  const given = Object.entries(of).filter(([, value]) => (value ?? false) !== false);
  return (
    <dl class="facts">
      {given.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function When({ at }: { at: string }): JSX.Element {
  return (
    <time dateTime={at} title={dateAndTime(at)}>
      {fromNow(at)}
    </time>
  );
}

/** A decorative bar for a share from 0 to 1. Show the number beside it. */
export function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class="bar" aria-hidden="true">
      <span style={{ width: `${share * 100}%` }} />
    </span>
  );
}
