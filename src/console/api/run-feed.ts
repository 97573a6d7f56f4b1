import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'preact/hooks';
import { parseExactJson } from '../../lib/json.js';
import type { Run } from '../../schemas/run.js';
import type { RunEvent } from '../../schemas/run-events.js';
import { type ApiError, changes, notifyRunsChanged, request, toApiError } from './client.js';
import { pause, REFRESH_MS, whileVisible } from './hooks.js';
import { applyEvent, EMPTY_FEED, hasEnded, type RunFeed, working } from './run-steps.js';

const RECONNECT_MS = 1000;
const LONGEST_RECONNECT_MS = 8000;
/** How long a brief read waits for more stored events. */
const QUIET_MS = 400;

/** The latest brief read. They take turns. */
let briefReads: Promise<unknown> = Promise.resolve();

interface FeedOptions {
  /** The run as it was last read, if it has been. */
  run: Run | undefined;
  /** The response to the request that started the run. It is read first, so that no delta is missed. */
  initialStream?: Response;
  /**
   * A browser allows six connections to a site, so only a page's main run keeps its stream open. Any other reads the
   * stored events from time to time, and lets go.
   */
  brief?: boolean;
}

/** Follows a run's events with `fetch`, because an EventSource cannot send a token. */
export function useRunFeed(runId: string, { run, initialStream, brief }: FeedOptions): RunFeed {
  const [state, setState] = useState(EMPTY_FEED);

  useEffect(() => {
    if (!brief && state.revision > 0 && !hasEnded(run?.status)) notifyRunsChanged();
  }, [state.revision]);

  useEffect(() => {
    let feed = EMPTY_FEED;
    let lastId = '0';
    let unread = initialStream?.bodyUsed ? undefined : initialStream;

    async function read(signal: AbortSignal): Promise<void> {
      const path = `runs/${encodeURIComponent(runId)}/events`;
      const response = unread ?? (await request(path, { signal, headers: { 'last-event-id': lastId } }));
      unread = undefined;
      // A run that had ended answers 204, unless it has been retried.
      if (hasEnded(feed.status) && response.status === 200) feed = working(feed);
      // Deltas are not stored, so those sent while disconnected are missing until the complete message arrives.
      if (feed.draft && !feed.draft.endsWith(' … ')) feed = { ...feed, draft: `${feed.draft} … ` };
      setState(feed);
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      const close = (): void => void reader?.cancel().catch(() => {});
      const parser = createParser({
        onEvent({ id, data }) {
          // An event without an id is a live one, so the stored ones have all come.
          if (brief && id === undefined) return close();
          lastId = id ?? lastId;
          feed = applyEvent(feed, parseExactJson(data) as RunEvent);
          setState(feed);
        },
      });
      signal.addEventListener('abort', close);
      try {
        for (;;) {
          const timer = brief ? setTimeout(close, QUIET_MS) : undefined;
          const text = (await reader?.read())?.value;
          clearTimeout(timer);
          if (text === undefined || signal.aborted) return;
          parser.feed(text);
        }
      } finally {
        signal.removeEventListener('abort', close);
      }
    }

    return whileVisible(async (signal) => {
      let wait = RECONNECT_MS;
      while (!signal.aborted && feed.status !== 'completed') {
        const before = lastId;
        const changeCount = changes.value;
        let error: ApiError | undefined;
        const reading = (brief ? briefReads.then(() => read(signal)) : read(signal)).catch(
          (thrown: unknown) => (error = toApiError(thrown)),
        );
        if (brief) briefReads = reading;
        await reading;
        if (signal.aborted) return;
        if (error) setState({ ...feed, error });
        if (error && !error.isTransient) return;
        if (lastId !== before) wait = RECONNECT_MS;
        if (!error && (brief || hasEnded(feed.status))) {
          await changeAfter(changeCount, signal, hasEnded(feed.status) ? undefined : REFRESH_MS);
        } else if (error || lastId === before) {
          await pause(Math.max(wait, error?.retryAfterMs ?? 0), signal);
          wait = Math.min(wait * 2, LONGEST_RECONNECT_MS);
        }
        // Otherwise the stream ended because its run began to wait. The next one stays open, and reports the answer.
      }
    });
  }, [runId]);

  return state;
}

/** Waits until `changes` has moved on from `count`, the signal aborts, or `ms` have passed. */
function changeAfter(count: number, signal: AbortSignal, ms?: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = ms === undefined ? undefined : setTimeout(end, ms);
    const unsubscribe = changes.subscribe(end);
    signal.addEventListener('abort', end);
    if (changes.value !== count) end();
    function end(): void {
      clearTimeout(timer);
      unsubscribe();
      signal.removeEventListener('abort', end);
      resolve();
    }
  });
}
