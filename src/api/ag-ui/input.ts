// Does what an AG-UI request asks: it sends a message, answers interrupts, or only reads the thread.
import type { Caller } from '../../auth/caller.js';
import { conflict, ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import type { InlineAttachment } from '../../runs/attachments/check.js';
import type { Runs } from '../../runs/service.js';
import { isJsonObject } from '../../schemas/json.js';
import type { Decision, InputRequest, InputResponse, Run } from '../../schemas/run.js';
import { type Conversations, type NewMessage, statedType } from '../conversation/conversation.js';
import { runOfStoredMessage } from '../conversation/replies.js';
import { type BodySchema, dropNulls } from '../http/json-body.js';
import { ApprovalPayload, type RunAgentInput, UserMessage } from './schemas.js';

type ResumeEntry = NonNullable<RunAgentInput['resume']>[number];

export interface Thread {
  id: string;
  runs: Runs;
  caller: Caller;
  conversations: Conversations;
}

/** The run to follow, and how much of it the client has. */
export interface Position {
  run: Run;
  /** The calls and requests that the client has just answered. It has everything up to their wait. */
  answered?: string[];
  /** Set if the client's messages may differ from the stored ones. */
  needsSnapshot?: boolean;
}

/** Returns undefined if the request has no message, and the thread does not exist. */
export async function applyInput(
  thread: Thread,
  { messages, resume = [], forwardedProps }: RunAgentInput,
  traceparent: string | undefined,
): Promise<Position | undefined> {
  const { id, runs, caller, conversations } = thread;
  refuseForcedCall(forwardedProps);
  const index = messages.findLastIndex(({ role }) => role === 'user');
  const newest = index < 0 ? undefined : checked(UserMessage, messages[index], `messages[${index}]`);
  const earlier = newest && (runOfStoredMessage(newest.id) ?? (await runs.threads.runOfMessage(caller, id, newest.id)));
  const read = (message: UserMessage): NewMessage => ({ ...contentOf(message, `messages[${index}]`), traceparent });
  // If one of our replies follows an unknown message, that message was refused, or its run has been deleted.
  const isNew = newest && !earlier && !messages.slice(index + 1).some((each) => each.id.startsWith('run_'));
  if (resume.length === 0 && isNew) return { run: await conversations.send(id, read(newest)) };
  if (resume.length > 0) {
    const waiting = await latestRun(thread);
    const open = waiting ? resume.filter(openInterrupts(waiting)) : [];
    if (isNew && open.every(({ status }) => status === 'cancelled')) {
      return moveOn(thread, read(newest), open.length > 0 ? waiting : undefined);
    }
    const position = await answerInterrupts(thread, waiting, resume);
    // CopilotKit adds its answer to an approval as the call's result. Only a snapshot removes that, or an unsent message.
    const hasOwnResult = messages.some((each) => each.role === 'tool' && !each.id.startsWith('call_'));
    return hasOwnResult || (newest && !earlier) ? { run: position.run, needsSnapshot: true } : position;
  }

  // A message with nothing after it was sent again, edited or regenerated. A loaded one has no bytes to compare.
  const isResent = newest && index === messages.length - 1 && !refersToFiles(newest);
  if (isResent) await conversations.send(id, read(newest));
  const run = await latestRun(thread);
  if (isResent && earlier !== run?.run_id) {
    const problem = `Message '${newest.id}' has been answered, and running it again could repeat its tool calls. Load the thread, or send a new message.`;
    throw conflict('not_regenerable', problem, earlier);
  }
  return run && { run, needsSnapshot: true };
}

/** A request's id is unique only within its run, and a stale `resume` must never answer a later run. */
export function interruptIdOf({ run_id }: Run, { id }: InputRequest): string {
  return `${run_id}-${id}`;
}

/** CopilotKit asks for suggestions in this way. The agent would take that request for a user's, and might act on it. */
function refuseForcedCall(forwardedProps: unknown): void {
  const choice = isJsonObject(forwardedProps) ? forwardedProps.toolChoice : undefined;
  if (choice !== 'required' && !(isJsonObject(choice) && choice.function)) return;
  const problem =
    "An agent calls only its own tools, so 'forwardedProps.toolChoice' cannot force a call. Leave it out.";
  throw new ServiceError('invalid_request', problem);
}

/**
 * Sends a message that came with a `resume`. If that cancels the open interrupts of the run `left`, the message answers
 * its question, or else replaces it.
 */
async function moveOn(thread: Thread, message: NewMessage, left: Run | undefined): Promise<Position> {
  const isAnswer = left?.input_requests.some(({ kind }) => kind === 'question');
  if (left && !isAnswer) await thread.runs.cancel(thread.caller, left.run_id);
  return { run: await thread.conversations.send(thread.id, message), needsSnapshot: !isAnswer };
}

/**
 * An entry for a wait that has its answer changes nothing, so a `resume` is safe to repeat. A `cancelled` entry for a
 * wait that is over is always accepted, because the client has no other way to clear that interrupt.
 */
async function answerInterrupts(thread: Thread, latest: Run | undefined, resume: ResumeEntry[]): Promise<Position> {
  const { id, runs, caller, conversations } = thread;
  if (!latest) throw unknownInterrupt(resume[0]?.interruptId);
  let run = latest;
  const isOpen = openInterrupts(run);
  const calls = new Set(run.tool_calls.map((call) => call.id));
  const prefix = `${run.run_id}-`;
  const requests = new Map(run.input_requests.map((request) => [prefix + request.id, request]));
  const decisions: Decision[] = [];
  const responses: InputResponse[] = [];
  let closed: string | undefined;
  for (const [index, entry] of resume.entries()) {
    const { interruptId, status } = entry;
    const request = requests.get(interruptId);
    if (request) responses.push(responseOf(request, entry));
    else if (status === 'cancelled' && !isOpen(entry)) continue;
    else if (calls.has(interruptId)) decisions.push(decisionOf(entry, `resume[${index}].payload`));
    else if (interruptId.startsWith(prefix)) closed = interruptId.slice(prefix.length);
    else throw unknownInterrupt(interruptId);
  }
  if (closed !== undefined) await requireAnswered(thread, run, closed);
  // Decisions go first, since they may be refused for lack of a right, and the client can repeat them.
  if (decisions.length > 0) run = await conversations.decide(id, decisions);
  if (responses.length > 0) run = (await runs.answer(caller, run.run_id, { responses, stream: true })).run;
  if (!resume.every(isOpen)) return { run, needsSnapshot: true };
  return { run, answered: [...decisions.map(({ call_id }) => call_id), ...responses.map((each) => each.id)] };
}

/** Throws why a request is no longer open, unless that is because it has its answer. Only the journal can tell. */
async function requireAnswered({ runs, caller }: Thread, { run_id }: Run, id: string): Promise<void> {
  await runs.answer(caller, run_id, { responses: [{ id, action: 'accept' }] }).catch((error: unknown) => {
    if (!(error instanceof ServiceError) || error.details.code !== 'already_answered') throw error;
  });
}

function openInterrupts(run: Run): (entry: ResumeEntry) => boolean {
  const ids = new Set([
    ...run.tool_calls.flatMap(({ id, status }) => (status === 'pending' ? id : [])),
    ...run.input_requests.map((request) => interruptIdOf(run, request)),
  ]);
  return ({ interruptId }) => ids.has(interruptId);
}

function decisionOf({ interruptId: call_id, status, payload }: ResumeEntry, field: string): Decision {
  if (status === 'cancelled') return { call_id, decision: 'deny' };
  const { approved, reason } = checked(ApprovalPayload, payload, field);
  return { call_id, decision: approved ? 'approve' : 'deny', reason };
}

function responseOf({ id, kind }: InputRequest, { interruptId, status, payload }: ResumeEntry): InputResponse {
  if (status === 'cancelled' || (kind === 'url' && payload === false)) return { id, action: 'decline' };
  if (kind === 'url') return { id, action: 'accept' };
  const content = kind === 'question' && typeof payload === 'string' ? { answer: payload } : payload;
  if (isJsonObject(content)) return { id, action: 'accept', content };
  const problem = `Interrupt '${interruptId}' is still open. Its payload must be an object that meets its responseSchema.`;
  throw new ServiceError('invalid_request', problem, { code: 'invalid_content' });
}

async function latestRun({ id, runs, caller, conversations }: Thread): Promise<Run | undefined> {
  const latest = await conversations.latest(id);
  return latest && runs.get(caller, latest.id);
}

function contentOf({ id, content }: UserMessage, at: string): NewMessage {
  if (typeof content === 'string') return { id, text: content };
  const texts: string[] = [];
  const attachments: InlineAttachment[] = [];
  for (const [index, { type, text, source, metadata }] of content.entries()) {
    const field = `${at}.content[${index}]`;
    const name = isJsonObject(metadata) && typeof metadata.filename === 'string' ? metadata.filename : undefined;
    if (type === 'text' && text !== undefined) texts.push(text);
    else if (type !== 'text' && source && isInline(source)) {
      attachments.push({ name, media_type: statedType(source.mimeType), data: source.value, field });
    } else {
      const needed = type === 'text' ? "'text'" : "a 'source' of type 'data'. No URL is fetched";
      throw new ServiceError('invalid_request', `'${field}' needs ${needed}.`);
    }
  }
  return { id, text: texts.join('\n'), attachments };
}

function isInline({ type, value }: { type: string; value: string }): boolean {
  return type === 'data' || (type === 'url' && value.startsWith('data:'));
}

function refersToFiles({ content }: UserMessage): boolean {
  return typeof content !== 'string' && content.some(({ source }) => source && !isInline(source));
}

function checked<T extends typeof UserMessage | typeof ApprovalPayload>(
  schema: T,
  value: unknown,
  field: string,
): T['static'] {
  dropNulls(schema as BodySchema, value);
  const problem = compileSchema(schema)(value);
  if (problem) throw new ServiceError('invalid_request', `In '${field}', ${problem}.`);
  return value as T['static'];
}

function unknownInterrupt(id = ''): ServiceError {
  const problem = `The thread's latest run has no interrupt '${id}'. To clear it, send it with the status 'cancelled'.`;
  return conflict('unknown_interrupt', problem);
}
