import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Thread } from '../../schemas/run.js';
import { fetchJson, randomId, request, toApiError } from '../api/client.js';
import { recall, remember } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { useResource } from '../api/use-resource.js';
import { Empty, Failure, Loaded } from '../ui/states.js';
import { useStickyEnd } from '../ui/use-sticky-end.js';
import { Exchange, type Sent } from './exchange.js';

/** Each run shown costs a request, so a long thread opens at its end. */
const RUNS_AT_ONCE = 10;

interface History {
  threadId: string;
  runs: Sent[];
}

export function Chat({ agent }: { agent: string }): JSX.Element {
  const [round, setRound] = useState(0);
  const history = useResource(
    `${agent} ${round}`,
    (signal) => openThread(agent, signal),
    () => true,
  );

  function restart(): void {
    remember(`thread:${agent}`, undefined);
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

/** The thread that this tab last had with the agent, or a new one. */
async function openThread(agent: string, signal: AbortSignal): Promise<History> {
  const threadId = recall(`thread:${agent}`);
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
  const log = useStickyEnd();
  const action = useAction();
  const last = runs.at(-1);
  const isBlocked = action.busy || (last !== undefined && last.runId !== lastEnded);

  function send(event: Event): void {
    event.preventDefault();
    const message = text.trim();
    if (isBlocked || message === '') return;
    // A send that got no reply may have been accepted. Under the same key, sending it again gives that run.
    if (unconfirmed.current?.message !== message) unconfirmed.current = { message, key: randomId() };
    const headers = { 'idempotency-key': unconfirmed.current.key };
    action.start(async (signal) => {
      remember(`thread:${agent}`, history.threadId);
      const body = { message, thread_id: history.threadId, stream: true };
      const opening = await request(`agents/${agent}/run`, { signal, body, headers });
      unconfirmed.current = undefined;
      setRuns((old) => [...old, { runId: opening.headers.get('x-run-id') ?? '', input: message, opening }]);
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
