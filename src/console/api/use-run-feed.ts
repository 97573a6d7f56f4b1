// Follows a run's events with `fetch`, since an EventSource cannot send a token.
import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'preact/hooks';
import type { RunEvent } from '../../schemas/run.js';
import { type ApiError, request, toApiError } from './client.js';
import { applyEvent, EMPTY_FEED, hasEnded, type RunFeed } from './run-feed.js';
import { pause, whileVisible } from './while-visible.js';

const RECONNECT_MS = 1000;
const LONGEST_RECONNECT_MS = 8000;

/** `opening` is the stream that starting the run answered with. It is read first, so that no delta is missed. */
export function useRunFeed(runId: string, opening?: Response): RunFeed & { error?: ApiError } {
  const [state, setState] = useState<RunFeed & { error?: ApiError }>(EMPTY_FEED);

  useEffect(() => {
    let feed = EMPTY_FEED;
    let lastId = '0';
    let unread = opening?.bodyUsed ? undefined : opening;

    async function readOnce(signal: AbortSignal): Promise<void> {
      const path = `runs/${encodeURIComponent(runId)}/events`;
      const response = unread ?? (await request(path, { signal, headers: { 'last-event-id': lastId } }));
      unread = undefined;
      // Deltas are not stored, so those sent meanwhile are missing until the whole message comes.
      if (feed.draft && !feed.draft.endsWith(' … ')) feed = { ...feed, draft: `${feed.draft} … ` };
      setState(feed);
      const parser = createParser({
        onEvent({ id, data }) {
          lastId = id ?? lastId;
          feed = applyEvent(feed, JSON.parse(data) as RunEvent);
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
        if (error && !error.isPassing) return;
        // A stream ends when its run starts to wait. The next stays open, and brings a decision made anywhere.
        if (lastId !== before) wait = RECONNECT_MS;
        if (lastId !== before && !error) continue;
        await pause(Math.max(wait, error?.retryAfterMs ?? 0), signal);
        wait = Math.min(wait * 2, LONGEST_RECONNECT_MS);
      }
    });
  }, [runId]);

  return state;
}
