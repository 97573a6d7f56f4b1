import type { ComponentChildren, JSX } from 'preact';
import type { Run, ToolCall } from '../../schemas/run.js';
import type { ServerStatus } from '../../schemas/agent.js';
import { dateAndTime, fromNow } from '../format.js';

type Status = Run['status'] | ToolCall['status'] | ServerStatus['state'] | 'held' | 'ready' | 'not_ready';

export const STATUSES: Record<Status, [label: string, tone: 'good' | 'warn' | 'bad' | 'busy' | 'plain']> = {
  queued: ['Queued', 'plain'],
  running: ['Running', 'busy'],
  awaiting_approval: ['Awaiting approval', 'warn'],
  awaiting_input: ['Awaiting input', 'warn'],
  completed: ['Completed', 'good'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'plain'],
  pending: ['Needs a decision', 'warn'],
  held: ['Waiting', 'plain'],
  ok: ['Done', 'good'],
  error: ['Error', 'bad'],
  denied: ['Denied', 'plain'],
  unknown: ['Outcome unknown', 'warn'],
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
