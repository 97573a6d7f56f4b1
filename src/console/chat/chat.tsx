import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Run, RunPage } from '../../schemas/run.js';
import { fetchJson } from '../api/client.js';
import { useResource } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { useRunFeed } from '../api/run-feed.js';
import { hasEnded, isWaiting } from '../api/run-steps.js';
import { Attachments } from '../run/attachments.js';
import { CallCard } from '../calls/call-card.js';
import { callerName, count, duration, usd } from '../format.js';
import { link, linkWith, useRoute, withQuery } from '../route.js';
import { readStored, writeStored } from '../store.js';
import { Markdown } from '../ui/markdown.js';
import { announce } from '../ui/announcements.js';
import { Empty, Loaded, Working } from '../ui/states.js';
import { type ChatThread, Composer, type SentMessage } from './composer.js';
import { unusedThreadId } from './conversations.js';
import { CancelRun, FeedError, Outcome, RunError, UnknownCalls, Waits } from '../run/status.js';

/** Each run shown costs a request, so a long thread opens at its end. */
const RUNS_AT_ONCE = 10;

/** The conversation that the address names. Without one, it opens the tab's last with this agent, or a new one. */
export function Chat({ agent }: { agent: string }): JSX.Element {
  const me = useMe();
  const { query } = useRoute();
  const id = query.get('thread');
  const user = query.get('of') ?? query.get('user') ?? me.user;
  const thread = id ? { agent, id, user, caller: query.get('caller') ?? me.caller } : undefined;

  useEffect(() => {
    // This component may hear of a move to another page just before it is removed.
    if (location.hash.split('?')[0] !== link('agents', agent)) return;
    if (id) return writeStored(`chat:${agent}`, location.hash);
    const last = query.size === 0 ? readStored(`chat:${agent}`) : undefined;
    location.replace(last ?? linkWith({ thread: unusedThreadId(agent) }));
  }, [query.toString()]);

  return (
    <section class="card chat" aria-label="Chat">
      <div class="row chat-head">
        <h2 class="one-line">{user === me.user ? 'Chat' : `Chat as ${user}`}</h2>
        <button
          type="button"
          class="button small to-list"
          onClick={() => document.querySelector<HTMLElement>('.conversations h2')?.focus()}
        >
          History
        </button>
        <button
          type="button"
          class="button small"
          onClick={() => location.assign(linkWith({ thread: unusedThreadId(agent), of: null, caller: null }))}
        >
          New conversation
        </button>
      </div>
      {thread && <Conversation key={JSON.stringify(thread)} thread={thread} />}
    </section>
  );
}

interface History {
  /** Oldest first. */
  runs: Run[];
  hasEarlier: boolean;
}

async function loadHistory(thread: ChatThread, wanted: number, signal: AbortSignal): Promise<History> {
  const { agent, id: thread_id, caller, user } = thread;
  const runs: Run[] = [];
  let cursor: string | null = null;
  do {
    const limit = String(Math.min(wanted - runs.length, 100));
    const page: RunPage = await fetchJson(withQuery('runs', { agent, thread_id, caller, user, cursor, limit }), {
      signal,
    });
    // With no user named, the list also has the threads of the same id that the caller's users own.
    runs.push(...page.runs.filter((run) => run.user === user));
    cursor = page.next_cursor;
  } while (cursor !== null && runs.length < wanted);
  return { runs: runs.reverse(), hasEarlier: cursor !== null };
}

function Conversation({ thread }: { thread: ChatThread }): JSX.Element {
  const me = useMe();
  const [sent, setSent] = useState<SentMessage[]>([]);
  const wanted = useRef(RUNS_AT_ONCE);
  const history = useResource(
    'history',
    (signal) => loadHistory(thread, wanted.current, signal),
    ({ runs }) => runs.every(({ status }) => hasEnded(status)),
  );
  const input = useRef<HTMLTextAreaElement>(null);
  const log = useStickyScroll();

  const runs = new Map(history.data?.runs.map((run) => [run.run_id, run]));
  const messages = new Map<string, SentMessage>([...runs].map(([runId, run]) => [runId, { runId, input: run.input }]));
  for (const message of sent) messages.set(message.runId, message);
  const exchanges = [...messages.values()].sort((a, b) => (a.runId < b.runId ? -1 : 1));
  const last = exchanges.at(-1);
  const lastRun = last && runs.get(last.runId);

  function showMore(runCount: number): void {
    wanted.current += runCount;
    history.reload();
  }

  return (
    <>
      <div class="chat-log" ref={log.ref} onScroll={log.onScroll} tabIndex={0} role="group" aria-label="Messages">
        <div class="stack">
          <Loaded resource={history}>
            {({ hasEarlier }) =>
              hasEarlier ? (
                <button type="button" class="button small" onClick={() => showMore(RUNS_AT_ONCE)}>
                  Show earlier messages
                </button>
              ) : (
                exchanges.length === 0 && (
                  <Empty icon="agents" title={`Try ${thread.agent}`}>
                    Each message is a real run, with real tools.
                  </Empty>
                )
              )
            }
          </Loaded>
          {exchanges.map((message) => (
            <Exchange
              key={message.runId}
              sent={message}
              run={runs.get(message.runId)}
              isLast={message === last}
              onDone={() => input.current?.focus({ preventScroll: true })}
            />
          ))}
        </div>
      </div>
      {thread.caller === me.caller && (thread.user === me.user || me.act_for_users) ? (
        <Composer
          thread={thread}
          unfinished={last !== undefined && !hasEnded(lastRun?.status) && (lastRun ?? true)}
          inputRef={input}
          onSent={(message) => {
            setSent((old) => [...old, message]);
            showMore(1);
            log.toEnd();
          }}
        />
      ) : (
        <p class="composer aside">
          This token cannot write in the conversations of{' '}
          {thread.caller === me.caller ? thread.user : callerName(thread.caller)}.
        </p>
      )}
    </>
  );
}

interface ExchangeProps {
  sent: SentMessage;
  /** Undefined for a moment after the message is sent. */
  run: Run | undefined;
  isLast: boolean;
  onDone: () => void;
}

/** One message in a chat, and the run that answers it. */
function Exchange({ sent, run, isLast, onDone }: ExchangeProps): JSX.Element {
  const { steps, draft, error, status: replayed } = useRunFeed(sent.runId, { run, initialStream: sent.initialStream });
  const status = run?.status;
  const ended = hasEnded(status) ? run?.metadata : undefined;

  useEffect(() => {
    if (!sent.initialStream) return;
    // Reading out each delta would be noise, so a screen reader gets the whole answer.
    if (run?.status === 'completed') announce(run.message);
    if (run?.error) announce(`The run failed. ${run.error.message}`);
    if (status === 'awaiting_approval') announce('A tool call needs a decision.');
    if (status === 'awaiting_input') announce(run?.input_requests[0]?.message ?? '');
  }, [status]);

  return (
    <article class="exchange">
      <p class="said text">
        <span class="unseen">You: </span>
        {sent.input}
      </p>
      {run && <Attachments run={run} />}
      {steps.map((step, index) => {
        if (step.type === 'retry') return null;
        if (step.type !== 'call') return step.text && <Answer key={index} text={step.text} />;
        // Its form stands in for a call that waits.
        const isAsking =
          step.call.status === 'pending' ||
          run?.input_requests.some((each) => each.call_id === step.call.id && !step.call.child_run_id);
        return !isAsking && <CallCard key={step.call.id} step={step} run={run} />;
      })}
      {draft && <Answer text={draft} />}
      {run && (
        <>
          <Waits run={run} onDone={onDone} />
          <UnknownCalls run={run} onDone={onDone} />
          <RunError run={run} onDone={isLast ? onDone : undefined} />
          <Outcome run={run} />
        </>
      )}
      <FeedError error={error} />
      <div class="row aside">
        {!error && !replayed && <Working>Loading…</Working>}
        {replayed && !ended && !isWaiting(status) && !run?.retry && <Working>Working…</Working>}
        {ended && <span>{duration(ended.duration_ms)}</span>}
        {ended && <span>{count(ended.usage.input_tokens + ended.usage.output_tokens, 'token')}</span>}
        {ended?.cost_usd ? <span>{usd(ended.cost_usd)}</span> : null}
        <a href={link('runs', sent.runId)}>Open the run</a>
        {run && <CancelRun run={run} onDone={onDone} />}
      </div>
    </article>
  );
}

function Answer({ text }: { text: string }): JSX.Element {
  return (
    <div class="answer">
      <Markdown text={text} />
    </div>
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
