// A2A's operations on tasks. A task is a root run, and its context is the run's thread.
import type { Caller } from '../../auth/caller.js';
import { ServiceError } from '../../errors.js';
import { parseTime } from '../../lib/dates.js';
import { stringifyJson } from '../../lib/json.js';
import type { InlineAttachment } from '../../runs/attachments/check.js';
import { bareType, isBinaryType, isTextType } from '../../runs/attachments/file-types.js';
import { defaultThreadId } from '../../runs/ids.js';
import type { Runs } from '../../runs/service.js';
import type { AgentSummary } from '../../schemas/agent.js';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { type InputRequest, type InputResponse, isAwaiting, isFinished, type Run } from '../../schemas/run.js';
import { Conversations, type NewMessage, statedType } from '../conversation/conversation.js';
import {
  A2aError,
  type ListParams,
  type Part,
  type SendParams,
  type StreamResponse,
  type Task,
  type TaskPage,
} from './schemas.js';
import { openRequest, STATES, toTask, toUpdates } from './views.js';

type SentMessage = SendParams['message'];

/** One requester's tasks with one agent. Each method throws `ServiceError`. */
export class Tasks {
  readonly #conversations: Conversations;

  constructor(
    private readonly runs: Runs,
    private readonly caller: Caller,
    private readonly agent: AgentSummary,
  ) {
    this.#conversations = new Conversations(runs, caller, agent.name, { canDecide: false });
  }

  /** Starts a task, or answers one that waits. A message that was sent before returns the task that it went to. */
  async send(sent: SentMessage, options: Pick<NewMessage, 'stream' | 'background' | 'traceparent'>): Promise<Run> {
    const { runs, caller } = this;
    const { messageId: id, contextId, taskId } = sent;
    const message = { id, ...contentOf(sent.parts), ...options };
    const run = taskId ? await this.get(taskId) : undefined;
    const threadId = contextId || run?.thread_id;
    if (run && threadId !== run.thread_id) {
      throw invalid(`Task ${taskId} is in the context '${run.thread_id}'. Send that contextId, or none.`);
    }
    // A message that was first sent without a context may come again with the one that it was given.
    const begun = threadId && (await runs.threads.runOfMessage(caller, undefined, id));
    if (begun && defaultThreadId(begun) === threadId) return this.#conversations.send(undefined, message);
    if (!run || (await runs.threads.runOfMessage(caller, threadId, id))) {
      return this.#conversations.send(threadId, message);
    }
    try {
      const request = openRequest(run);
      if (!request) throw takesNoMessage(run);
      if (message.attachments.length > 0) throw invalid('An answer cannot hold a file. Send it in a new task.');
      const responses = [responseTo(request, sent, message.text)];
      const { stream, background, text } = message;
      return (await runs.answer(caller, run.run_id, { responses, message: { id, text }, stream, background })).run;
    } catch (error) {
      // The same message may have arrived twice at once.
      if ((await runs.threads.runOfMessage(caller, threadId, id)) !== taskId) throw error;
      return this.get(run.run_id);
    }
  }

  /** Resolves when the run has ended or waits for a person, or at once if `signal` aborts. */
  async settled(run: Run, signal: AbortSignal): Promise<Run> {
    let latest = run;
    for await (const event of this.#conversations.follow(run.run_id, signal, [], waitsForPerson)) {
      if (event.type === 'end') latest = event.run;
    }
    return latest;
  }

  /** Yields the task and its updates, until it ends or waits for a person. */
  stream(
    run: Run,
    signal: AbortSignal,
    historyLength?: number,
    endsAt = waitsForPerson,
  ): AsyncIterable<StreamResponse> {
    const events = this.#conversations.follow(run.run_id, signal, [], endsAt);
    // An answer that must match a schema is a data part, and may be rejected and written again.
    return toUpdates(run, events, { historyLength, streamsText: !this.agent.output_schema });
  }

  /** Like `stream`, but stays open through the waits that no message can end, such as an approval. */
  async subscribe(id: string, signal: AbortSignal): Promise<AsyncIterable<StreamResponse>> {
    const run = await this.get(id);
    if (isFinished(run.status)) {
      throw new A2aError('UNSUPPORTED_OPERATION', `Task ${id} has ended (${run.status}). Read it with GetTask.`);
    }
    return this.stream(run, signal, undefined, (wait) => openRequest(wait) !== undefined);
  }

  /** Finds only the requester's own tasks, even for the admin, since a context belongs to one owner. */
  async get(id: string): Promise<Run> {
    const { runs, caller, agent } = this;
    const run = await runs.get(caller, id).catch((error: unknown) => {
      if (!(error instanceof ServiceError) || error.status !== 404) throw error;
    });
    const isOwn = run && run.caller === caller.name && run.user === (caller.user ?? null);
    if (isOwn && run.agent === agent.name && !run.parent_run_id) return run;
    throw new A2aError('TASK_NOT_FOUND', `Task '${id}' not found`);
  }

  async cancel(id: string): Promise<Task> {
    await this.get(id);
    const run = await this.runs.cancel(this.caller, id);
    if (run.status === 'cancelled') return toTask(run);
    throw new A2aError('TASK_NOT_CANCELABLE', `Task ${id} has already ended (${run.status}).`);
  }

  async list(params: ListParams): Promise<TaskPage> {
    const { contextId, status = 'TASK_STATE_UNSPECIFIED', pageSize = 50, pageToken, statusTimestampAfter } = params;
    const statuses = (Object.keys(STATES) as Run['status'][]).filter((each) => STATES[each] === status);
    const [, updated_at, id] = /^(\d{1,15})\.(\w+)$/.exec(pageToken ?? '') ?? [];
    if (pageToken && !id) throw invalid("'pageToken' must be the 'nextPageToken' of an earlier page.");
    const { runs, total, next } = await this.runs.listOwnByUpdate(this.caller, {
      agent: this.agent.name,
      threadId: contextId || undefined,
      statuses: status === 'TASK_STATE_UNSPECIFIED' ? undefined : statuses,
      since: statusTimestampAfter ? parseTime('statusTimestampAfter', statusTimestampAfter) : 0,
      after: id ? { id, updated_at: Number(updated_at) } : undefined,
      limit: pageSize,
    });
    const tasks = runs.map(({ run, updated_at: at }): Task => {
      const task = toTask(run, params.historyLength ?? 0);
      const artifacts = params.includeArtifacts ? task.artifacts : undefined;
      return { ...task, status: { ...task.status, timestamp: new Date(at).toISOString() }, artifacts };
    });
    return { tasks, nextPageToken: next ? `${next.updated_at}.${next.id}` : '', pageSize, totalSize: total };
  }
}

function waitsForPerson({ status }: Run): boolean {
  return isAwaiting(status);
}

/** A data part reaches the model as JSON in the message's text. */
function contentOf(parts: Part[]): { text: string; attachments: InlineAttachment[] } {
  const texts: string[] = [];
  const attachments: InlineAttachment[] = [];
  for (const [index, { text, raw, url, data, filename, mediaType }] of parts.entries()) {
    const field = `message.parts[${index}]`;
    if ([text, raw, url, data].filter((value) => value !== undefined).length !== 1) {
      throw invalid(`'${field}' must have exactly one of 'text', 'raw', 'url' and 'data'.`);
    }
    if (url !== undefined && !url.startsWith('data:')) {
      const message = `'${field}' is a URL, and no URL is fetched. Send the file's bytes in 'raw'.`;
      throw new A2aError('CONTENT_TYPE_NOT_SUPPORTED', message);
    }
    const bytes = raw ?? url;
    if (bytes === undefined) texts.push(text ?? stringifyJson(data));
    else attachments.push({ name: filename, media_type: fileTypeOf(field, mediaType), data: bytes, field });
  }
  return { text: texts.join('\n'), attachments };
}

function fileTypeOf(field: string, mediaType: string | undefined): string | undefined {
  const stated = statedType(mediaType);
  if (stated === undefined || isTextType(bareType(stated)) || isBinaryType(bareType(stated))) return stated;
  const message = `'${field}' has a type that is not supported. Send text, or one of the card's defaultInputModes.`;
  throw new A2aError('CONTENT_TYPE_NOT_SUPPORTED', message);
}

function responseTo({ id, kind }: InputRequest, { parts, metadata }: SentMessage, text: string): InputResponse {
  if (metadata?.action === 'decline') return { id, action: 'decline' };
  if (text.length > LIMITS.messageChars) throw invalid(`An answer has at most ${LIMITS.messageChars} characters.`);
  const content = parts.map(({ data }) => data).find(isJsonObject);
  if (content) return { id, action: 'accept', content };
  if (kind === 'question' && text.trim()) return { id, action: 'accept', content: { answer: text } };
  const advice = {
    question: 'text that is not blank',
    form: "a data part that meets the request's schema",
    url: 'the data part {}, once the page has been visited',
  };
  throw invalid(`The task still waits. Answer it with ${advice[kind === 'sign_in' ? 'url' : kind]}.`);
}

function takesNoMessage({ run_id, status }: Run): A2aError {
  const reason = isFinished(status)
    ? `has ended (${status}). To go on, send its contextId without a taskId`
    : status === 'awaiting_approval'
      ? `waits for approval, which A2A cannot give. Someone must decide in the console, or with POST /runs/${run_id}/approvals`
      : 'has asked for no answer. Wait for it, or cancel it';
  return new A2aError('UNSUPPORTED_OPERATION', `Task ${run_id} ${reason}.`);
}

function invalid(message: string): ServiceError {
  return new ServiceError('invalid_request', message);
}
