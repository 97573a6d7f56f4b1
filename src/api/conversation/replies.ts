// A run as a chat shows it: a user's message and the reply to it, and another such pair for each question answered.
import type { Caller } from '../../auth/caller.js';
import { assistantText } from '../../models/messages.js';
import type { Delta, JournalEvent } from '../../runs/journal/events.js';
import type { CallState, InputWait, WaitState } from '../../runs/journal/state.js';
import { RunTree } from '../../runs/journal/tree.js';
import { describeRequest, isListedOn, viewAttachments, viewCall, viewRun } from '../../runs/journal/views.js';
import { mayDecideCall } from '../../runs/visibility.js';
import { type Attachment, isFinished, type Run, type ToolCall } from '../../schemas/run.js';
import { ASK_USER_SERVER } from '../../tools/tool.js';

export interface UserMessage {
  role: 'user';
  /** The client's own id, or one made from the run's if the message came by another API. */
  id: string;
  run_id: string;
  text: string;
  attachments: Attachment[];
}

/** `step` identifies the model call that the part came from. */
export type ReplyPart =
  | { type: 'text' | 'reasoning'; step: string; text: string }
  /** A call has begun to wait, has been sent or has a result. `first` is set the first time that the run reports it. */
  | { type: 'call'; step: string; call: ToolCall; first: boolean }
  /** `text` is the question with its choices, for a client that shows only text. */
  | { type: 'question'; id: string; request_id: string; text: string; choices?: string[] };

/** The run has finished, or waits. */
export interface ReplyEnd {
  type: 'end';
  run: Run;
  /** The pending calls that this requester may decide. */
  approvals: ToolCall[];
  /** Says what else the run waits for, apart from questions. */
  notice?: string;
}

/** In a stream, a `text` or `reasoning` part is a piece to append to its step. */
export type ReplyEvent =
  | { type: 'reply'; id: string; to: UserMessage }
  | ReplyPart
  /** The step's text and reasoning so far are void: its model started over, or its answer was rejected. */
  | { type: 'discard'; step: string }
  | ReplyEnd;

export interface AssistantMessage {
  role: 'assistant';
  id: string;
  run_id: string;
  /** Each call is listed once, as it is now. */
  parts: ReplyPart[];
  /** Set if it ended in a question, and the next message is the answer. */
  isAnswered?: true;
  /** Set on the last reply of a run that has finished or waits. */
  end?: ReplyEnd;
}

type Written = Record<'text' | 'reasoning', string>;

/** Translates the journal of one root run for one reader. */
export class Replies {
  #tree: RunTree | undefined;
  readonly #reportedCalls = new Set<CallState>();
  readonly #askedQuestions = new Set<WaitState>();
  /** What the reader has of the current step. */
  #sent: Written = { text: '', reasoning: '' };

  constructor(
    /** Who reads. Undefined for a protocol that cannot decide a call. */
    private readonly decider: Caller | undefined,
    private readonly runId: string,
  ) {}

  *apply(event: JournalEvent): Generator<ReplyEvent> {
    const step = this.#step;
    this.#tree?.apply(event);
    const tree = (this.#tree ??= new RunTree(event));
    const { root } = tree;
    const call = tree.callOf(event);
    const wait = 'wait_id' in event ? tree.waits.get(event.wait_id) : undefined;

    if (tree.seq === 1) {
      const to = this.#userMessage(tree.accepted.message_id, this.runId, root.start.message);
      yield { type: 'reply', id: this.runId, to: { ...to, attachments: viewAttachments(root.start) } };
    } else if (event.type === 'message.completed' && !event.run) {
      yield* this.#complete(step, { text: assistantText(event.message), reasoning: event.reasoning ?? '' });
    } else if (event.type === 'answer.rejected' && !event.run) {
      yield { type: 'discard', step: this.#stepOf(root.turns.length) };
    } else if (event.type === 'run.waiting') {
      // The thread's next message answers one question, so they are asked one at a time.
      yield* this.#ask([...tree.openWaits].find(isQuestion));
    } else if (event.type === 'wait.ended' && isQuestion(wait) && wait.answer?.action === 'accept') {
      yield* this.#ask(wait);
      const id = `${this.runId}-${wait.wait_id}`;
      yield {
        type: 'reply',
        id,
        to: this.#userMessage(wait.answer.message_id, id, String(wait.answer.content?.answer)),
      };
    } else if (call && CALL_CHANGES.has(event.type) && isListedOn(root, call) && !isAsking(call)) {
      const first = !this.#reportedCalls.has(call);
      this.#reportedCalls.add(call);
      yield { type: 'call', step: this.#stepOf(root.turns.length), call: viewCall(this.runId, call, root), first };
    }
  }

  *applyDelta({ type: deltaType, text, first }: Delta): Generator<ReplyEvent> {
    const type = deltaType === 'message.delta' ? 'text' : 'reasoning';
    const step = this.#step;
    if (first && this.#sent[type] !== '') {
      // Reasoning comes before the text, so it can start over only if the text does too.
      const kept = type === 'text' ? this.#sent.reasoning : '';
      this.#sent = { text: '', reasoning: kept };
      yield { type: 'discard', step };
      if (kept) yield { type: 'reasoning', step, text: kept };
    }
    this.#sent[type] += text;
    yield { type, step, text };
  }

  /** Returns the end of the latest reply, unless the run is at work. */
  end(): ReplyEnd | undefined {
    const tree = this.#tree;
    if (!tree || (!isFinished(tree.status) && !tree.waitingSeq)) return undefined;
    return endOf(viewRun(this.runId, tree), this.decider);
  }

  /** The model call that is under way, or comes next. */
  get #step(): string {
    return this.#stepOf((this.#tree?.root.turns.length ?? 0) + 1);
  }

  #stepOf(turn: number): string {
    return stepId(this.runId, turn);
  }

  /** Yields what no delta has carried. A replay has no deltas, and a slow reader misses some. */
  *#complete(step: string, whole: Written): Generator<ReplyEvent> {
    const sent = this.#sent;
    this.#sent = { text: '', reasoning: '' };
    const continues = whole.text.startsWith(sent.text) && whole.reasoning.startsWith(sent.reasoning);
    if (!continues) yield { type: 'discard', step };
    for (const type of ['reasoning', 'text'] as const) {
      const text = whole[type].slice(continues ? sent[type].length : 0);
      if (text) yield { type, step, text };
    }
  }

  *#ask(wait: InputWait | undefined): Generator<ReplyEvent> {
    if (!wait || this.#askedQuestions.has(wait)) return;
    this.#askedQuestions.add(wait);
    const { wait_id, request } = wait;
    const id = `${this.runId}-${wait_id}-question`;
    yield { type: 'question', id, request_id: wait_id, text: describeRequest(request), choices: request.choices };
  }

  #userMessage(clientId: string | undefined, replyId: string, text: string): UserMessage {
    return { role: 'user', id: clientId ?? `${replyId}-user`, run_id: this.runId, text, attachments: [] };
  }
}

const CALL_CHANGES = new Set<JournalEvent['type']>(['wait.started', 'tool.started', 'tool.completed']);

export function endOf(run: Run, decider: Caller | undefined): ReplyEnd {
  const pending = run.tool_calls.filter(({ status }) => status === 'pending');
  const isOwn = (call: ToolCall): boolean => decider !== undefined && mayDecideCall(decider, run, call);
  const forOthers = pending.filter((call) => !isOwn(call));
  return { type: 'end', run, approvals: pending.filter(isOwn), notice: noticeOf(run, forOthers) };
}

/** Identifies one model call of a run. The first turn is 1. */
export function stepId(runId: string, turn: number): string {
  return `${runId}-step_${turn}`;
}

/** Returns the run that a user's message belongs to, if its id was made here and not by a client. */
export function runOfStoredMessage(id: string): string | undefined {
  return /^(run_[0-9a-f]{32})(?:-wait_\d+)?-user$/.exec(id)?.[1];
}

/** Returns a stored run as messages, with the ids that its streams use. */
export function messagesOf(
  decider: Caller | undefined,
  run_id: string,
  events: JournalEvent[],
): (UserMessage | AssistantMessage)[] {
  const replies = new Replies(decider, run_id);
  const messages: (UserMessage | AssistantMessage)[] = [];
  const calls = new Map<string, { call: ToolCall }>();
  let reply: AssistantMessage | undefined;
  for (const event of events.flatMap((stored) => [...replies.apply(stored)])) {
    if (reply && event.type === 'reply') reply.isAnswered = true;
    if (event.type === 'reply')
      messages.push(event.to, (reply = { role: 'assistant', id: event.id, run_id, parts: [] }));
    else if (!reply || event.type === 'end') continue;
    else if (event.type === 'discard')
      reply.parts = reply.parts.filter((part) => !('step' in part) || part.step !== event.step);
    else if (event.type === 'call' && !event.first) Object.assign(calls.get(event.call.id) ?? {}, { call: event.call });
    else reply.parts.push(event);
    if (event.type === 'call' && event.first) calls.set(event.call.id, event);
  }
  if (reply) reply.end = replies.end();
  return messages;
}

function isQuestion(wait: WaitState | undefined): wait is InputWait {
  return wait?.kind === 'input' && wait.request.kind === 'question';
}

/** A call that asks the user is shown as its question, and not as a call. One that ends without asking is shown. */
function isAsking({ request, result, paused, wasHeld }: CallState): boolean {
  if (request.server !== ASK_USER_SERVER || wasHeld) return false;
  return !result || paused !== undefined;
}

/** Says what a run waits for, apart from questions and from pending calls that are not among `forOthers`. */
export function noticeOf({ run_id, retry, input_requests }: Run, forOthers: readonly ToolCall[]): string | undefined {
  const notices = input_requests.flatMap((request) => {
    if (request.kind === 'question') return [];
    const how =
      request.kind === 'sign_in'
        ? 'you have signed in'
        : `request ${request.id} is answered with POST /runs/${run_id}/input`;
    return `${describeRequest(request)}\nThe run continues once ${how}.`;
  });
  if (forOthers.length > 0) {
    const tools = new Set(forOthers.map((call) => `${call.server}/${call.tool_name}`));
    notices.push(
      `Run ${run_id} is waiting for approval to call ${[...tools].join(', ')}. It continues once that is decided.`,
    );
  }
  if (retry) {
    notices.push(
      `Run ${run_id} is waiting out an outage, and tries again by itself at ${retry.next_at}. The cause: ${retry.last_error.message}`,
    );
  }
  return notices.join('\n\n') || undefined;
}
