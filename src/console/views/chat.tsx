import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Thread } from '../../schemas/thread.js';
import { fetchJson, notifyRunsChanged, randomId, request, toApiError } from '../api/client.js';
import { useAction, useResource } from '../api/hooks.js';
import { hasEnded, useRunFeed } from '../api/run-feed.js';
import { CallCard } from '../calls/call-card.js';
import { count, duration } from '../format.js';
import { link } from '../route.js';
import { readStored, writeStored } from '../store.js';
import { announce } from '../ui/page.js';
import { Empty, Failure, Loaded, Working } from '../ui/states.js';
import { CancelRun, FeedError, Outcome } from './run-status.js';

/** Each run shown costs a request, so a long thread opens at its end. */
const RUNS_AT_ONCE = 10;

interface History {
  threadId: string;
  runs: SentMessage[];
}

export function Chat({ agent }: { agent: string }): JSX.Element {
  const [round, setRound] = useState(0);
  const history = useResource(
    `${agent} ${round}`,
    (signal) => openThread(agent, signal),
    () => true,
  );

  function restart(): void {
    writeStored(`thread:${agent}`, undefined);
    setRound(round + 1);
  }

  return (
    <section class="card chat" aria-label="Chat">
      <div class="row spread chat-head">
        <h2>Chat</h2>
        <button type="button" class="button small" onClick={restart}>
          New conversation
        </button>
      </div>
      <Loaded resource={history}>{(data) => <Conversation key={data.threadId} agent={agent} history={data} />}</Loaded>
    </section>
  );
}

/** Loads this tab's last thread with the agent, or starts a new one. */
async function openThread(agent: string, signal: AbortSignal): Promise<History> {
  const threadId = readStored(`thread:${agent}`);
  if (threadId !== undefined) {
    try {
      const { messages } = await fetchJson<Thread>(`threads/${encodeURIComponent(threadId)}`, { signal });
      const firsts = messages.filter((message, index) => message.run_id !== messages[index - 1]?.run_id);
      return { threadId, runs: firsts.map(({ run_id, content }) => ({ runId: run_id, input: content })) };
    } catch (error) {
      if (toApiError(error).status !== 404) throw error;
    }
  }
  return { threadId: `console-${randomId()}`, runs: [] };
}

function Conversation({ agent, history }: { agent: string; history: History }): JSX.Element {
  const [runs, setRuns] = useState(history.runs);
  const [hidden, setHidden] = useState(Math.max(0, runs.length - RUNS_AT_ONCE));
  const [lastEnded, setLastEnded] = useState<string>();
  const [text, setText] = useState('');
  const unconfirmed = useRef<{ message: string; key: string } | undefined>(undefined);
  const input = useRef<HTMLTextAreaElement>(null);
  const log = useStickyScroll();
  const action = useAction();
  const last = runs.at(-1);
  const isBlocked = action.busy || (last !== undefined && last.runId !== lastEnded);

  function send(event: Event): void {
    event.preventDefault();
    const message = text.trim();
    if (isBlocked || message === '') return;
    // A message that got no reply may have been accepted. Resending it with the same key returns that run.
    if (unconfirmed.current?.message !== message) unconfirmed.current = { message, key: randomId() };
    const headers = { 'idempotency-key': unconfirmed.current.key };
    action.start(async (signal) => {
      writeStored(`thread:${agent}`, history.threadId);
      const body = { message, thread_id: history.threadId, stream: true };
      const initialStream = await request(`agents/${agent}/run`, { signal, body, headers });
      unconfirmed.current = undefined;
      setRuns((old) => [...old, { runId: initialStream.headers.get('x-run-id') ?? '', input: message, initialStream }]);
      setText((now) => (now === text ? '' : now));
      log.toEnd();
    });
  }

  return (
    <>
      <div class="chat-log" ref={log.ref} onScroll={log.onScroll} tabIndex={0} role="group" aria-label="Messages">
        <div class="stack">
          {runs.length === 0 && (
            <Empty icon="agents" title={`Try ${agent}`}>
              Each message is a real run, with real tools.
            </Empty>
          )}
          {hidden > 0 && (
            <button type="button" class="button small" onClick={() => setHidden(Math.max(0, hidden - RUNS_AT_ONCE))}>
              Show earlier messages
            </button>
          )}
          {runs.slice(hidden).map((sent) => (
            <Exchange
              key={sent.runId}
              sent={sent}
              onEnded={() => sent === last && setLastEnded(sent.runId)}
              onActed={() => input.current?.focus({ preventScroll: true })}
            />
          ))}
        </div>
      </div>
      <form class="composer" onSubmit={send}>
        <Failure
          title={action.error?.status === 0 ? 'The message may not have arrived' : 'The message was refused'}
          error={action.error}
        />
        <textarea
          ref={input}
          rows={1}
          aria-label="Message"
          placeholder={`Message ${agent}`}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
        />
        <button class="button primary" aria-disabled={isBlocked}>
          {action.error ? 'Send again' : 'Send'}
        </button>
      </form>
    </>
  );
}

interface SentMessage {
  runId: string;
  input: string;
  /** Set only for a message that was sent after the chat opened. */
  initialStream?: Response;
}

interface ExchangeProps {
  sent: SentMessage;
  onEnded: () => void;
  /** Called after a decision or a cancellation, when the control that had the focus is removed. */
  onActed: () => void;
}

/** One message in a chat, and the run that answers it. */
function Exchange({ sent, onEnded, onActed }: ExchangeProps): JSX.Element {
  const feed = useRunFeed(sent.runId, sent.initialStream);
  const { status, run, steps, draft, error } = feed;
  const ended = hasEnded(status) ? run : undefined;
  const isOver = ended !== undefined || error?.isTransient === false;

  useEffect(() => {
    if (isOver) onEnded();
    if (!sent.initialStream) return;
    // Reading out each delta would be noise, so a screen reader gets the whole answer.
    if (ended?.status === 'completed') announce(ended.message);
    if (ended?.error) announce(`The run failed. ${ended.error.message}`);
    if (status !== 'awaiting_approval') return;
    announce('A tool call needs your decision.');
    notifyRunsChanged();
  }, [status, isOver]);

  return (
    <article class="exchange">
      <p class="said text">
        <span class="unseen">You: </span>
        {sent.input}
      </p>
      {steps.map((step, index) =>
        step.type === 'call' ? (
          <CallCard key={step.call.id} step={step} feed={feed} onDecided={onActed} />
        ) : (
          step.text && (
            <p key={index} class="answer text">
              {step.text}
            </p>
          )
        ),
      )}
      {draft && <p class="answer text">{draft}</p>}
      {ended && <Outcome run={ended} />}
      <FeedError error={error} />
      <div class="row aside">
        {!isOver && status !== 'awaiting_approval' && <Working>{status ? 'Working…' : 'Loading…'}</Working>}
        {ended && <span>{duration(ended.metadata.duration_ms)}</span>}
        {ended && <span>{count(ended.metadata.usage.input_tokens + ended.metadata.usage.output_tokens, 'token')}</span>}
        <a href={link('runs', sent.runId)}>Open the run</a>
        {status && !isOver && <CancelRun runId={sent.runId} onCancelled={onActed} />}
      </div>
    </article>
  );
}

/** Keeps a scrolling box at its end while its content grows, unless the reader has scrolled up. */
function useStickyScroll(): { ref: { current: HTMLDivElement | null }; onScroll: () => void; toEnd: () => void } {
  const ref = useRef<HTMLDivElement>(null);
  const place = useRef({ sticks: true, top: 0 }).current;
  useLayoutEffect(() => {
    const box = ref.current;
    const observer = new ResizeObserver(() => place.sticks && box?.scrollTo(0, box.scrollHeight));
    if (box?.firstElementChild) observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, []);

  function onScroll(): void {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = ref.current ?? {};
    place.sticks = scrollHeight - scrollTop - clientHeight < 40 || (place.sticks && scrollTop >= place.top);
    place.top = scrollTop;
  }

  return { ref, onScroll, toEnd: () => (place.sticks = true) };
}
