import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport, generateId, lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

let session;

async function signIn() {
  const response = await fetch('/session', { method: 'POST' });
  if (!response.ok) throw new Error(await response.text());
  session = await response.json();
}

/** Calls the service as the user. A token lasts an hour, so one that is refused is replaced. */
async function call(path, init) {
  const send = () =>
    fetch(session.url + path, { ...init, headers: { ...init?.headers, authorization: `Bearer ${session.token}` } });
  const response = await send();
  return response.status === 401 ? signIn().then(send) : response;
}

async function read(path) {
  const response = await call(path);
  if (!response.ok && response.status !== 404) throw new Error(await response.text());
  return response.json();
}

/** A refused request's error holds the service's JSON reply. A browser does not say why a connection failed. */
function describe(error) {
  if (error instanceof TypeError) {
    return `Cannot reach ${session.url}. Is it running, with ${location.origin} in CORS_ORIGINS? (${error.message})`;
  }
  return error.message.startsWith('{') ? JSON.parse(error.message).error.message : error.message;
}

function App({ id }) {
  const api = `/agents/${session.agent}/chat`;
  const [threads, setThreads] = useState([]);
  const [isLoaded, setLoaded] = useState(false);
  const [problem, setProblem] = useState();
  const chat = useChat({
    id,
    transport: new DefaultChatTransport({
      api,
      fetch: call,
      // The service has the history, so there is no need to upload it each time.
      prepareSendMessagesRequest: ({ messages, trigger }) => ({ body: { id, trigger, messages: messages.slice(-1) } }),
    }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const { messages, status } = chat;
  const reply = messages.findLast(({ role }) => role === 'assistant');
  const run = reply?.metadata;
  const isBusy = !isLoaded || status === 'submitted' || status === 'streaming';
  const isUnfinished = run?.status && !['completed', 'failed', 'cancelled'].includes(run.status);
  const isAsked = reply?.parts.some(({ type }) => type === 'data-question');

  /** Shows the stored chat, and follows its reply if that is still being written. */
  async function load() {
    const show = async () => {
      const { messages: stored = [] } = await read(`${api}/${encodeURIComponent(id)}`);
      chat.setMessages(stored);
      return stored.at(-1)?.metadata.status === 'running';
    };
    setProblem(undefined);
    chat.clearError();
    if (await show()) {
      await chat.resumeStream();
      // If the run ended between the two requests, there was nothing to resume.
      await show();
    }
    setLoaded(true);
  }
  const refresh = () => void load().catch(setProblem);
  useEffect(refresh, []);

  useEffect(() => {
    void read(`/threads?agent=${session.agent}`)
      .then((page) => setThreads(page.threads))
      .catch(setProblem);
  }, [run?.run_id]);

  function send(event) {
    event.preventDefault();
    const form = event.currentTarget;
    const { text, picture } = form.elements;
    const files = new DataTransfer();
    for (const file of picture.files) files.items.add(file);
    if (text.value.trim() || picture.value) void chat.sendMessage({ text: text.value, files: files.files });
    form.reset();
  }

  // The SDK's own stop() only disconnects, which leaves the run going.
  async function cancel() {
    await chat.stop();
    await call(`/runs/${run.run_id}/cancel`, { method: 'POST' });
    await load();
  }

  const error = chat.error ?? problem ?? (isBusy ? undefined : run?.error);
  return (
    <>
      <nav aria-label="Conversations">
        <a href="/">New conversation</a>
        {threads.map(({ thread_id, title }) => (
          <a key={thread_id} href={`/?chat=${encodeURIComponent(thread_id)}`} aria-current={thread_id === id}>
            {title}
          </a>
        ))}
      </nav>
      <main>
        <div role="log">
          <div>
            {messages.map((message, position) => (
              <article key={message.id} className={message.role}>
                {message.parts.map((part, index) => (
                  <Part key={index} part={part} chat={position === messages.length - 1 && !isBusy && chat} />
                ))}
              </article>
            ))}
          </div>
        </div>
        {error && <p role="alert">{describe(error)}</p>}
        {run?.status === 'cancelled' && !isBusy && <p>Cancelled.</p>}
        <form onSubmit={send}>
          <input name="text" aria-label="Message" autoComplete="off" placeholder='Try "claim a trip"' />
          <input name="picture" aria-label="Picture" type="file" accept="image/png,image/jpeg,image/webp,image/gif" />
          {/* While a run is unfinished, the service takes a message only as the answer to a question. */}
          <button disabled={isBusy || (isUnfinished && !isAsked)}>Send</button>
          {run?.status === 'failed' && !isBusy && (
            <button type="button" onClick={() => chat.regenerate()}>
              Retry
            </button>
          )}
          {(error || (isUnfinished && !isBusy)) && (
            <button type="button" onClick={refresh}>
              Refresh
            </button>
          )}
          {isUnfinished && (
            <button type="button" onClick={() => cancel().catch(setProblem)}>
              Cancel
            </button>
          )}
        </form>
      </main>
    </>
  );
}

/** `chat` is passed only while the part can be responded to. */
function Part({ part, chat }) {
  switch (part.type) {
    case 'text':
      return <p>{part.text}</p>;
    case 'reasoning':
      return (
        <details>
          <summary>Reasoning</summary>
          {part.text}
        </details>
      );
    case 'file':
      return part.mediaType.startsWith('image/') ? <Picture {...part} /> : <p>{part.filename}</p>;
    case 'data-question':
      return (
        chat &&
        part.data.choices.map((text) => (
          <button key={text} onClick={() => chat.sendMessage({ text })}>
            {text}
          </button>
        ))
      );
    case 'dynamic-tool': {
      const respond = (approved) => chat.addToolApprovalResponse({ id: part.approval.id, approved });
      return (
        <fieldset>
          <legend>{part.toolName}</legend>
          <code>{JSON.stringify(part.input)}</code>
          <p>
            {part.state === 'output-denied'
              ? 'Denied.'
              : (part.output ?? part.errorText ?? part.approval?.requestReason)}
          </p>
          {chat && part.state === 'approval-requested' && (
            <>
              <button onClick={() => respond(true)}>Confirm</button>
              <button onClick={() => respond(false)}>Deny</button>
            </>
          )}
        </fieldset>
      );
    }
    default:
      return null;
  }
}

/** A stored picture's URL needs the token, which an img element cannot send. */
function Picture({ url, filename }) {
  const [source, setSource] = useState();
  useEffect(() => {
    if (url.startsWith('data:')) return setSource(url);
    call(url)
      .then((response) => response.blob())
      .then((blob) => setSource(URL.createObjectURL(blob)), console.warn);
  }, [url]);
  return <img src={source} alt={filename} />;
}

// The chat's id is in the address, so that a reload opens the same chat.
const id = new URLSearchParams(location.search).get('chat') ?? generateId();
history.replaceState(null, '', `?chat=${encodeURIComponent(id)}`);
const root = createRoot(document.getElementById('app'));
signIn().then(
  () => root.render(<App id={id} />),
  (error) => root.render(<p role="alert">{error.message}</p>),
);
