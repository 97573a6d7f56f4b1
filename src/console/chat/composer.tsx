import type { JSX, Ref } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Run } from '../../schemas/run.js';
import { randomId, request } from '../api/client.js';
import { useAction } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { useRunAction } from '../api/run-action.js';
import { problemWith, toUpload } from '../run/attachments.js';
import { bytes } from '../format.js';
import { useDraft } from '../store.js';
import { Icon } from '../ui/icon.js';
import { Failure } from '../ui/states.js';
import { markThreadUsed } from './conversations.js';

export interface ChatThread {
  agent: string;
  id: string;
  caller: string;
  user: string | null;
}

export interface SentMessage {
  runId: string;
  input: string;
  /** Set only for a message that was sent after the chat opened. */
  initialStream?: Response;
}

interface ComposerProps {
  thread: ChatThread;
  /** The thread's unfinished run, or `true` while that is not read yet. */
  unfinished: Run | boolean;
  inputRef: Ref<HTMLTextAreaElement>;
  onSent: (sent: SentMessage) => void;
}

const OBSTACLES: Partial<Record<Run['status'], string>> = {
  awaiting_approval: 'A call above waits for a decision. Decide it or cancel the run, and then send this.',
  awaiting_input: 'The run above waits for input. Give it or cancel the run, and then send this.',
};

export function Composer({ thread, unfinished, inputRef, onSent }: ComposerProps): JSX.Element {
  const { agent, id, user } = thread;
  const me = useMe();
  const name = JSON.stringify([agent, user, id]);
  const [text, setText] = useDraft(`message ${name}`, '');
  const [files, setFiles] = useDraft<File[]>(`files ${name}`, []);
  // A message that got no reply may have been accepted. Sending it again under the same key returns that run.
  const [sentKey, setSentKey] = useDraft(`key ${name}`, '');
  const [wasStopped, setStopped] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const latest = useRef({ text, files });
  latest.current = { text, files };
  const action = useAction();

  const run = typeof unfinished === 'object' ? unfinished : undefined;
  const [question, other] = run?.status === 'awaiting_input' ? run.input_requests : [];
  const asked = question?.kind === 'question' && !other && files.length === 0 ? question : undefined;
  const answering = useRunAction(run?.run_id ?? '', 'Your answer', undefined, { repeatable: true });

  const fileProblem = problemWith(files);
  const obstacle =
    unfinished && !asked
      ? ((run && OBSTACLES[run.status]) ?? 'The agent is still working. Wait or cancel the run, and then send this.')
      : undefined;
  const lacksText = files.length > 0 && text.trim() === '' ? 'Write a message to go with the files.' : undefined;
  const hint = fileProblem ?? (wasStopped ? (obstacle ?? lacksText) : undefined);

  function changeFiles(next: File[]): void {
    setFiles(next);
    setSentKey(undefined);
  }

  function take(event: Event, added: FileList | null | undefined): void {
    if (!added?.length) return;
    event.preventDefault();
    changeFiles([...files, ...added]);
  }

  /** Clears what was sent, and keeps anything that has been typed since. */
  function clearText(): void {
    if (latest.current.text === text) setText(undefined);
  }

  function send(event: Event): void {
    event.preventDefault();
    const message = text.trim();
    setStopped(Boolean(obstacle ?? lacksText));
    if (obstacle || fileProblem || message === '') return;
    if (asked) {
      const body = { responses: [{ id: asked.id, action: 'accept', content: { answer: message } }], background: true };
      return answering.send({ route: 'input', body, report: () => 'Sent your answer.', onMade: clearText });
    }
    action.start(async (signal) => {
      const key = sentKey || randomId();
      setSentKey(key);
      const attachments = files.length > 0 ? await Promise.all(files.map(toUpload)) : undefined;
      const initialStream = await request(`agents/${agent}/run`, {
        signal,
        body: { message, attachments, thread_id: id, stream: true },
        headers: { 'idempotency-key': key, ...(user !== null && me.user === null && { 'x-agent-user': user }) },
      });
      markThreadUsed(agent, id);
      setSentKey(undefined);
      clearText();
      setFiles(latest.current.files.filter((file) => !files.includes(file)));
      onSent({ runId: initialStream.headers.get('x-run-id') ?? '', input: message, initialStream });
    });
  }

  const isLost = action.error && !action.error.body && action.error.isTransient;
  return (
    <form
      class="composer"
      onSubmit={send}
      onDragOver={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => take(event, event.dataTransfer?.files)}
    >
      <Failure title={isLost ? 'The message may not have arrived' : 'The message was refused'} error={action.error} />
      {asked && answering.failure && <Failure {...answering.failure} />}
      <p class="aside" role="status">
        {hint}
      </p>
      {files.length > 0 && (
        <ul class="files" aria-label="Files to send">
          {files.map((file) => (
            <li>
              <button
                type="button"

                onClick={() => changeFiles(files.filter((each) => each !== file))}
              >
                <span class="unseen">Remove</span>
                <span class="one-line">{file.name}</span>
                <span class="aside">{bytes(file.size)}</span>
                <Icon name="cross" />
              </button>
            </li>
          ))}
        </ul>
      )}
      <div class="composer-line">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            take(event, event.currentTarget.files);
            event.currentTarget.value = '';
          }}
        />
        <button type="button" class="button quiet" aria-label="Attach files" onClick={() => picker.current?.click()}>
          <Icon name="attach" />
        </button>
        <textarea
          ref={inputRef}
          rows={1}
          aria-label="Message"
          placeholder={asked ? 'Answer' : `Message ${agent}`}
          value={text}
          onInput={(event) => {
            setText(event.currentTarget.value);
            setSentKey(undefined);
          }}
          // Copied cells of a spreadsheet come as both text and a picture.
          onPaste={(event) => event.clipboardData?.getData('text') || take(event, event.clipboardData?.files)}
          onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
        />
        <button class="button primary" aria-disabled={action.busy || answering.busy || obstacle !== undefined}>
          {action.error && sentKey ? 'Send again' : 'Send'}
        </button>
      </div>
    </form>
  );
}
