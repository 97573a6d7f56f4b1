// What the chat protocols share. The stored thread is the history, so a client contributes only its newest message and
// its decisions, and each of them takes effect once.
import { type Caller, mayUse } from '../../auth/caller.js';
import { conflict, notFound, ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import type { InlineAttachment } from '../../runs/attachments/check.js';
import { interruptedError } from '../../runs/handle.js';
import type { JournalEvent } from '../../runs/journal/events.js';
import type { Runs } from '../../runs/service.js';
import type { Submission } from '../../runs/submit.js';
import { LIMITS } from '../../schemas/limits.js';
import { type Decision, isFinished, type Run, RunRequest } from '../../schemas/run.js';
import {
  type AssistantMessage,
  endOf,
  messagesOf,
  Replies,
  type ReplyEnd,
  type ReplyEvent,
  runOfStoredMessage,
  type UserMessage,
} from './replies.js';

export interface NewMessage extends Pick<Submission, 'context' | 'stream' | 'background' | 'traceparent'> {
  /** The client's id for the message. */
  id: string;
  text: string;
  attachments?: InlineAttachment[];
}

/** One requester's conversations with one agent. Each method throws `ServiceError`. */
export class Conversations {
  /** Undefined for a protocol that cannot decide a call. */
  readonly #decider: Caller | undefined;

  constructor(
    private readonly runs: Runs,
    private readonly caller: Caller,
    private readonly agent: string,
    { canDecide = true } = {},
  ) {
    if (!mayUse(caller, 'agents', agent)) throw notFound('Agent', agent);
    this.#decider = canDecide ? caller : undefined;
  }

  /**
   * Starts a run with the message, or answers the question that the thread waits for. If the message has been sent
   * before, this returns the run that it went to, which continues if an outage had failed it.
   */
  async send(thread_id: string | undefined, message: NewMessage): Promise<Run> {
    const { runs, caller, agent } = this;
    const { id, text, attachments, ...rest } = message;
    if (runOfStoredMessage(id)) {
      const run = thread_id === undefined ? undefined : await this.#runOf(thread_id, message);
      if (run) return run;
      throw new ServiceError('invalid_request', `Message '${id}' belongs to another thread. Give it a new id.`);
    }
    const hasFiles = Boolean(attachments?.length);
    // The schema counts code points, which would take long in a huge text.
    const isHuge = text.length > 2 * LIMITS.messageChars;
    if (isHuge || ((text.trim() !== '' || !hasFiles) && compileSchema(RunRequest.properties.message)(text))) {
      const problem = `The user's message must not be blank, or longer than ${LIMITS.messageChars} characters.`;
      throw new ServiceError('invalid_request', problem);
    }
    const submission = { stream: true, ...rest, agent, thread_id, message: text, attachments, messageId: id };
    try {
      return (await runs.submit(caller, submission)).run;
    } catch (error) {
      const { code, runId } = error instanceof ServiceError ? error.details : {};
      if (code === 'thread_busy' && runId) return this.#answer(runId, message, error);
      throw code === 'idempotency_conflict' ? messageChanged(id) : error;
    }
  }

  /** Stores decisions on the calls of the thread's latest run. One that is already stored is passed over. */
  async decide(threadId: string, decisions: Decision[]): Promise<Run> {
    const { runs, caller } = this;
    const runId = (await this.latest(threadId))?.id;
    if (!runId) throw notFound('Thread', threadId);
    for (let missing = Infinity, refusal: unknown; ;) {
      const run = await runs.get(caller, runId);
      const stored = new Map(run.tool_calls.map(({ id, approval }) => [id, approval?.decision]));
      const fresh = decisions.filter(({ call_id, decision }) => stored.get(call_id) !== decision);
      if (fresh.length === 0) return run;
      if (fresh.length >= missing) throw refusal;
      try {
        return (await runs.decide(caller, runId, { decisions: fresh, stream: true })).run;
      } catch (error) {
        // The same request may have arrived twice at once.
        if (!hasCode(error, 'already_decided')) throw error;
        [missing, refusal] = [fresh.length, error];
      }
    }
  }

  /**
   * Asks again for the reply to a message. A failed run continues where it stopped, and an unfinished one is returned.
   * Any other is refused, since a second run could repeat its calls. A message that never arrived is sent now.
   */
  async regenerate(threadId: string, message: NewMessage): Promise<Run> {
    const { runs, caller } = this;
    const run = await this.#runOf(threadId, message);
    if (!run) return this.send(threadId, message);
    const { run_id: runId } = run;
    if (!isFinished(run.status)) return run;
    if (run.status === 'failed') {
      try {
        return (await runs.retry(caller, runId, { stream: true })).run;
      } catch (error) {
        // The same request may have arrived twice at once.
        const current = await runs.get(caller, runId);
        if (current.status === 'failed') throw error;
        return current;
      }
    }
    const problem = `This message's run is ${run.status}, and running it again could repeat its tool calls. Load the chat to see its reply, or send a new message.`;
    throw conflict('not_regenerable', problem, runId);
  }

  /** Returns the thread's latest run, or undefined if the thread does not exist. */
  latest(threadId: string): Promise<{ id: string; status: Run['status'] } | undefined> {
    return this.runs.threads.latest(this.caller, threadId, this.agent);
  }

  /**
   * Yields a run's latest reply from its start, and follows it. The first event is `reply` and the last is `end`, unless
   * `signal` aborts, which never cancels the run. A client that has just `answered` calls or input requests gets only
   * what followed their wait. It goes on past any wait that `endsAt` rejects. Throws if the service stops first.
   */
  async *follow(
    runId: string,
    signal: AbortSignal,
    answered: readonly string[] = [],
    endsAt: (wait: Run) => boolean = () => true,
  ): AsyncGenerator<ReplyEvent> {
    const replies = new Replies(this.#decider, runId);
    let isReplay = true;
    for await (const update of this.runs.watch(this.caller, runId, signal)) {
      if (!Array.isArray(update)) {
        yield* replies.applyDelta(update);
        continue;
      }
      if (isReplay) yield* replay(replies, update, new Set(answered));
      else for (const event of update) yield* replies.apply(event);
      isReplay = false;
      const end = replies.end();
      if (end) yield await this.#withSignInLinks(end);
      if (end && (isFinished(end.run.status) || endsAt(end.run))) return;
    }
    if (!signal.aborted) throw interruptedError(runId);
  }

  /** Yields the thread's messages, oldest first and a few runs at a time. Call `latest` first, to check the agent. */
  async *history(threadId: string): AsyncGenerator<(UserMessage | AssistantMessage)[]> {
    const { runs, caller } = this;
    for await (const batch of runs.threads.viewOwn(caller, threadId, (id, events) =>
      messagesOf(this.#decider, id, events),
    )) {
      for (const message of batch) {
        if (message.role === 'assistant' && message.end) message.end = await this.#withSignInLinks(message.end);
      }
      yield batch;
    }
  }

  async #withSignInLinks(end: ReplyEnd): Promise<ReplyEnd> {
    const run = await this.runs.withSignInLinks(this.caller, end.run);
    return run === end.run ? end : endOf(run, this.#decider);
  }

  async #answer(runId: string, message: NewMessage, busy: unknown): Promise<Run> {
    const { id, text, attachments, stream = true, background } = message;
    const { runs, caller } = this;
    const run = await runs.get(caller, runId);
    const question = run.input_requests.find(({ kind }) => kind === 'question');
    try {
      if (!question) throw busy;
      if (attachments?.length) {
        const problem = 'This message answers a question, and an answer can only be text. Send the files afterwards.';
        throw new ServiceError('invalid_request', problem, { code: 'invalid_attachment', runId });
      }
      const responses = [{ id: question.id, action: 'accept' as const, content: { answer: text } }];
      return (await runs.answer(caller, runId, { responses, message: { id, text }, stream, background })).run;
    } catch (error) {
      // The same message may have arrived twice at once.
      if ((await runs.threads.runOfMessage(caller, run.thread_id, id)) !== runId) throw error;
      return runs.get(caller, runId);
    }
  }

  /**
   * Returns the run of a message that the thread has, and throws if the message has changed. Its files are only
   * counted, because a client that has loaded the thread does not have their bytes.
   */
  async #runOf(threadId: string, { id, text, attachments = [] }: NewMessage): Promise<Run | undefined> {
    if (!(await this.latest(threadId))) return undefined;
    for await (const batch of this.history(threadId)) {
      const stored = batch.find((each): each is UserMessage => each.role === 'user' && each.id === id);
      if (!stored) continue;
      if (stored.text !== text || stored.attachments.length !== attachments.length) throw messageChanged(id);
      return this.runs.get(this.caller, stored.run_id);
    }
    return undefined;
  }
}

/** Returns undefined for what clients send when they do not know a file's type, which is then told from its bytes. */
export function statedType(mediaType: string | undefined): string | undefined {
  return mediaType === '' || mediaType === 'application/octet-stream' ? undefined : mediaType;
}

/** Returns the start of the latest reply, and what the reader lacks of the rest. */
function replay(replies: Replies, events: readonly JournalEvent[], answered: ReadonlySet<string>): ReplyEvent[] {
  const shown: ReplyEvent[] = [];
  let isSeen = false;
  for (const stored of events) {
    for (const event of replies.apply(stored)) {
      if (event.type === 'reply') shown.length = 0;
      shown.push(event);
    }
    isSeen ||=
      stored.type === 'wait.started' && answered.has(stored.kind === 'approval' ? stored.call_id : stored.wait_id);
    if (isSeen && stored.type === 'run.waiting') [shown.length, isSeen] = [1, false];
  }
  return shown;
}

function messageChanged(id: string): ServiceError {
  const problem = `Message '${id}' was already sent with other content, or in a thread that has been deleted. A message cannot be edited, because its run may have acted on it. Send a new message.`;
  return conflict('message_changed', problem);
}

function hasCode(error: unknown, code: string): boolean {
  return error instanceof ServiceError && error.details.code === code;
}
