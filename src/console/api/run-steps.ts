// Folds a run's events into the steps that the chat and the timeline show.
import type { Run, RunStatus, ToolCall } from '../../schemas/run.js';
import type { RunEvent } from '../../schemas/run-events.js';
import type { ApiError } from './client.js';

type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;

export type ModelStep = EventOf<'message.completed'>;

export interface CallStep {
  type: 'call';
  at: string;
  call: ToolCall;
  progress?: EventOf<'tool.progress'>;
}

/** One or more attempts in a row that an outage stopped. */
export interface RetryStep {
  type: 'retry';
  at: string;
  retry: NonNullable<Run['retry']>;
}

export type Step = ModelStep | CallStep | RetryStep;

/** What a run has done, built from its events. Its status and what it waits for are read from the run itself. */
export interface RunFeed {
  steps: Step[];
  /** The text so far of the message that the model is writing. */
  draft: string;
  /** As of the latest event. Undefined until the first. */
  status?: RunStatus;
  /** Counts the events after which the run is worth reading again. */
  revision: number;
  error?: ApiError;
}

export const EMPTY_FEED: RunFeed = { steps: [], draft: '', revision: 0 };

export function hasEnded(status: RunStatus | undefined): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

export function isWaiting(status: RunStatus | undefined): boolean {
  return status === 'awaiting_approval' || status === 'awaiting_input';
}

export function applyEvent(feed: RunFeed, event: RunEvent): RunFeed {
  switch (event.type) {
    case 'run.started':
      return working(feed);
    case 'message.delta':
      return { ...working(feed), draft: feed.draft + event.text };
    case 'message.completed':
      return { ...working(feed), steps: [...feed.steps, event], draft: '' };
    case 'tool.started':
    case 'tool.completed':
    case 'approval.requested':
      return putCall(working(feed), event.call, event.at);
    case 'tool.progress':
      return changeCall(feed, event.call_id, (step) => ({ ...step, progress: event }));
    case 'approval.decided':
      return { ...changeCall(feed, event.call_id, (step) => decided(step, event)), revision: feed.revision + 1 };
    default: {
      // Unknown events from a newer service are ignored.
      if (!('run' in event)) return feed;
      const { run, at } = event;
      let { steps } = run.tool_calls.reduce((next, call) => putCall(next, call, at), feed);
      if (event.type === 'run.retrying' && run.retry) {
        steps = [
          ...(steps.at(-1)?.type === 'retry' ? steps.slice(0, -1) : steps),
          { type: 'retry', at, retry: run.retry },
        ];
      }
      // Text that a failure cut short will not be completed.
      return { steps, draft: '', status: run.status, revision: feed.revision + 1 };
    }
  }
}

export function working(feed: RunFeed): RunFeed {
  return feed.status === 'running' ? feed : { ...feed, status: 'running', revision: feed.revision + 1 };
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
    call: {
      ...call,
      arguments: event.arguments,
      status: decision === 'deny' ? 'denied' : 'running',
      approval: call.approval && { ...call.approval, decision, by, reason },
    },
  };
}
