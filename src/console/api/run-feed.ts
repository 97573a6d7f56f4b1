// A run as its events tell it.
import type { RunEvent, Run, RunStatus, ToolCall } from '../../schemas/run.js';

type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;

export type ModelStep = EventOf<'message.completed'>;

export interface CallStep {
  type: 'call';
  at: string;
  call: ToolCall;
  progress?: EventOf<'tool.progress'>;
  /** The model's arguments, when an approver replaced them. */
  replaced?: ToolCall['arguments'];
}

export interface RunFeed {
  /** Undefined until the first event. */
  status?: RunStatus;
  steps: (ModelStep | CallStep)[];
  /** What the model has written of the message that it is working on. */
  draft: string;
  /** The run when it last waited or ended. */
  run?: Run;
}

export const EMPTY_FEED: RunFeed = { steps: [], draft: '' };

export function hasEnded(status: RunStatus | undefined): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

export function applyEvent(feed: RunFeed, event: RunEvent): RunFeed {
  switch (event.type) {
    case 'run.started':
      return { ...feed, status: 'running' };
    case 'message.delta':
      return { ...feed, draft: feed.draft + event.text };
    case 'message.completed':
      return { ...feed, status: 'running', steps: [...feed.steps, event], draft: '' };
    case 'tool.started':
    case 'tool.completed':
    case 'approval.requested':
      return putCall(feed, event.call, event.at);
    case 'tool.progress':
      return changeCall(feed, event.call_id, (step) => ({ ...step, progress: event }));
    case 'approval.decided': {
      const next = changeCall(feed, event.call_id, (step) => decided(step, event));
      const waits = next.steps.some((step) => step.type === 'call' && step.call.status === 'pending');
      return waits ? next : { ...next, status: 'running' };
    }
    default: {
      // An event that a newer service has added is passed over.
      if (!('run' in event)) return feed;
      const { run, at } = event;
      return { ...run.tool_calls.reduce((next, call) => putCall(next, call, at), feed), run, status: run.status };
    }
  }
}

function putCall(feed: RunFeed, call: ToolCall, at: string): RunFeed {
  const isKnown = feed.steps.some((step) => step.type === 'call' && step.call.id === call.id);
  if (isKnown) return changeCall(feed, call.id, (step) => ({ ...step, call }));
  return { ...feed, steps: [...feed.steps, { type: 'call', at, call }] };
}

function changeCall(feed: RunFeed, id: string, change: (step: CallStep) => CallStep): RunFeed {
  return {
    ...feed,
    steps: feed.steps.map((step) => (step.type === 'call' && step.call.id === id ? change(step) : step)),
  };
}

function decided(step: CallStep, event: EventOf<'approval.decided'>): CallStep {
  const { call } = step;
  const { decision, by, reason } = event;
  return {
    ...step,
    replaced: JSON.stringify(call.arguments) === JSON.stringify(event.arguments) ? undefined : call.arguments,
    call: {
      ...call,
      arguments: event.arguments,
      status: decision === 'deny' ? 'denied' : 'running',
      approval: call.approval && { ...call.approval, decision, by, reason },
    },
  };
}
