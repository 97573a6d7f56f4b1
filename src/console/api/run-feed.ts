import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'preact/hooks';
import { parseExactJson, stringifyJson } from '../../lib/json.js';
import type { Run, RunEvent, RunStatus, ToolCall } from '../../schemas/run.js';
import { type ApiError, request, toApiError } from './client.js';
import { pause, whileVisible } from './hooks.js';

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

/** A run's state, built from its events. */
export interface RunFeed {
  /** Undefined until the first event. */
  status?: RunStatus;
  steps: (ModelStep | CallStep)[];
  /** The text so far of the message that the model is writing. */
  draft: string;
  /** The run as it was when it last paused or ended. */
  run?: Run;
}

const EMPTY_FEED: RunFeed = { steps: [], draft: '' };

export function hasEnded(status: RunStatus | undefined): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

function applyEvent(feed: RunFeed, event: RunEvent): RunFeed {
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
      // Unknown events from a newer service are ignored.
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
    replaced: stringifyJson(call.arguments) === stringifyJson(event.arguments) ? undefined : call.arguments,
    call: {
      ...call,
      arguments: event.arguments,
      status: decision === 'deny' ? 'denied' : 'running',
      approval: call.approval && { ...call.approval, decision, by, reason },
    },
  };
}

const RECONNECT_MS = 1000;
const LONGEST_RECONNECT_MS = 8000;

/**
 * Follows a run's events with `fetch`, because an EventSource cannot send a token. `initialStream` is the response to
 * the request that started the run. It is read first, so that no delta is missed.
 */
export function useRunFeed(runId: string, initialStream?: Response): RunFeed & { error?: ApiError } {
  const [state, setState] = useState<RunFeed & { error?: ApiError }>(EMPTY_FEED);

  useEffect(() => {
    let feed = EMPTY_FEED;
    let lastId = '0';
    let unread = initialStream?.bodyUsed ? undefined : initialStream;

    async function readOnce(signal: AbortSignal): Promise<void> {
      const path = `runs/${encodeURIComponent(runId)}/events`;
      const response = unread ?? (await request(path, { signal, headers: { 'last-event-id': lastId } }));
      unread = undefined;
      // Deltas are not stored, so those sent while disconnected are missing until the complete message arrives.
      if (feed.draft && !feed.draft.endsWith(' … ')) feed = { ...feed, draft: `${feed.draft} … ` };
      setState(feed);
      const parser = createParser({
        onEvent({ id, data }) {
          lastId = id ?? lastId;
          feed = applyEvent(feed, parseExactJson(data) as RunEvent);
          setState(feed);
        },
      });
      const sink = new WritableStream<string>({ write: (text) => (signal.aborted ? undefined : parser.feed(text)) });
      await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal });
    }

    return whileVisible(async (signal) => {
      let wait = RECONNECT_MS;
      while (!signal.aborted && !hasEnded(feed.status)) {
        const before = lastId;
        let error: ApiError | undefined;
        await readOnce(signal).catch((thrown: unknown) => (error = toApiError(thrown)));
        if (signal.aborted || hasEnded(feed.status)) return;
        if (error) setState({ ...feed, error });
        if (error && !error.isTransient) return;
        // A stream ends when its run starts to wait. The next one stays open, and reports a decision made by any
        // client.
        if (lastId !== before) wait = RECONNECT_MS;
        if (lastId !== before && !error) continue;
        await pause(Math.max(wait, error?.retryAfterMs ?? 0), signal);
        wait = Math.min(wait * 2, LONGEST_RECONNECT_MS);
      }
    });
  }, [runId]);

  return state;
}
