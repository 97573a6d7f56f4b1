// Converts replies to the AI SDK's UI messages: as a stream of chunks, or whole.
import type { DynamicToolUIPart, FinishReason, UIMessage, UIMessageChunk } from 'ai';
import type { Run, StopReason, ToolCall } from '../../schemas/run.js';
import type { AssistantMessage, ReplyEnd, ReplyEvent, ReplyPart, UserMessage } from '../conversation/replies.js';
import { approvalIdOf, type CallStates } from './request.js';

const FINISH_REASONS: Record<StopReason, FinishReason> = {
  answer: 'stop',
  max_turns: 'length',
  max_total_tokens: 'length',
  max_cost: 'length',
  length: 'length',
  refusal: 'content-filter',
};

type Chunks = Generator<UIMessageChunk, void, void>;

/** Writes one reply as chunks. */
export class ChunkWriter {
  readonly #calls: CallStates;
  #reply = { id: '', run_id: '' };
  #step: string | undefined;
  #block: { type: 'text' | 'reasoning'; id: string } | undefined;
  #blocks = 0;

  /** With `continued`, the client adds the chunks to a message that it already has. */
  constructor(private readonly continued?: CallStates) {
    this.#calls = new Map(continued);
  }

  *write(event: ReplyEvent): Chunks {
    switch (event.type) {
      case 'reply': {
        this.#reply = { id: event.id, run_id: event.to.run_id };
        const messageMetadata = { run_id: event.to.run_id, status: 'running' };
        return yield { type: 'start', messageId: this.continued ? undefined : event.id, messageMetadata };
      }
      case 'text':
      case 'reasoning':
        return yield* this.#append(event.step, event.type, event.text);
      case 'question':
        yield* this.#append(event.id, 'text', event.text);
        yield* this.#closeBlock();
        return yield questionPart(event);
      case 'call':
        return yield* this.#updateCall(event.step, event.call);
      case 'discard':
        if (event.step !== this.#step) return;
        yield* this.#closeBlock();
        return yield { type: 'reset-step' };
      case 'end':
        return yield* this.#end(event);
    }
  }

  *#append(step: string, type: 'text' | 'reasoning', delta: string): Chunks {
    yield* this.#enterStep(step);
    if (this.#block?.type !== type) {
      yield* this.#closeBlock();
      this.#block = { type, id: `${step}-${++this.#blocks}` };
      yield { type: `${type}-start`, id: this.#block.id };
    }
    yield { type: `${type}-delta`, id: this.#block.id, delta };
  }

  /** A pending call is left to the end of the reply, where it is known who may decide it. */
  *#updateCall(step: string, call: ToolCall): Chunks {
    const { id: toolCallId, status, result, approval } = call;
    if (status === 'pending') return;
    const state = this.#calls.get(toolCallId);
    if (!this.#calls.has(toolCallId)) yield* this.#announce(step, call);
    if (status === 'running') return;
    // A part that was denied, or has asked for approval, is valid only with a response. Someone else may have given it.
    if (state === 'approval-requested' || (status === 'denied' && state !== 'approval-responded')) {
      const approvalId = approvalIdOf(toolCallId, this.#reply);
      yield { type: 'tool-approval-request', approvalId, toolCallId };
      yield { type: 'tool-approval-response', approvalId, approved: status !== 'denied', reason: approval?.reason };
    }
    this.#calls.set(toolCallId, 'output');
    if (status === 'denied') yield { type: 'tool-output-denied', toolCallId };
    else if (status === 'ok') yield { type: 'tool-output-available', toolCallId, output: result, dynamic: true };
    else yield { type: 'tool-output-error', toolCallId, errorText: result ?? '', dynamic: true };
  }

  *#announce(step: string, call: ToolCall): Chunks {
    yield* this.#enterStep(step);
    yield* this.#closeBlock();
    this.#calls.set(call.id, 'input-available');
    yield { type: 'tool-input-available', ...describeCall(call), dynamic: true };
  }

  /**
   * The SDK sends a user's responses by itself once every call in the last step has one or has finished. So approval
   * requests get a last step of their own, and responses that have been sent must not stay in the last step.
   */
  *#end({ run, approvals, notice }: ReplyEnd): Chunks {
    const unasked = approvals.filter(({ id }) => this.#calls.get(id) !== 'approval-requested');
    if (approvals.length === 0 || unasked.length > 0) {
      if (notice) yield* this.#append('notice', 'text', notice);
      else if (this.continued && this.#step === undefined) yield* this.#enterStep('notice');
    }
    for (const call of unasked) {
      yield* this.#announce('approvals', call);
      const approvalId = approvalIdOf(call.id, this.#reply);
      yield { type: 'tool-approval-request', approvalId, toolCallId: call.id, reason: requestReason(call) };
    }
    yield* this.#enterStep(undefined);

    const messageMetadata = metadataOf(run);
    if (run.error || run.status === 'cancelled') {
      yield { type: 'message-metadata', messageMetadata };
      yield run.error
        ? { type: 'error', errorText: run.error.message }
        : { type: 'abort', reason: 'The run was cancelled.' };
    } else {
      const waiting = approvals.length > 0 ? 'tool-calls' : 'other';
      yield {
        type: 'finish',
        finishReason: run.stop_reason ? FINISH_REASONS[run.stop_reason] : waiting,
        messageMetadata,
      };
    }
  }

  *#enterStep(step: string | undefined): Chunks {
    if (step === this.#step) return;
    yield* this.#closeBlock();
    if (this.#step !== undefined) yield { type: 'finish-step' };
    if (step !== undefined) yield { type: 'start-step' };
    this.#step = step;
  }

  *#closeBlock(): Chunks {
    if (this.#block) yield { type: `${this.#block.type}-end`, id: this.#block.id };
    this.#block = undefined;
  }
}

/** Returns a stored message as a client would have built it from the stream. */
export function toUiMessage(message: UserMessage | AssistantMessage): UIMessage {
  const { id, role, run_id } = message;
  const parts: UIMessage['parts'] = [];
  if (message.role === 'user') {
    for (const { id: file, name, media_type } of message.attachments) {
      parts.push({ type: 'file', filename: name, mediaType: media_type, url: `/runs/${run_id}/attachments/${file}` });
    }
    if (message.text) parts.push({ type: 'text', text: message.text });
    return { id, role, metadata: { run_id }, parts };
  }

  let current: string | undefined;
  function add(step: string, ...added: UIMessage['parts']): void {
    if (step !== current) parts.push({ type: 'step-start' });
    current = step;
    parts.push(...added);
  }
  for (const part of message.parts) {
    if (part.type === 'question') add(part.id, { type: 'text', text: part.text, state: 'done' }, questionPart(part));
    else if (part.type !== 'call') add(part.step, { type: part.type, text: part.text, state: 'done' });
    else if (part.call.status !== 'pending') add(part.step, toolPart(part.call, message));
  }
  const { end, isAnswered } = message;
  const status = isAnswered ? 'awaiting_input' : 'running';
  if (end?.notice) add('notice', { type: 'text', text: end.notice, state: 'done' });
  for (const call of end?.approvals ?? []) add('approvals', toolPart(call, message));
  return { id, role, metadata: end ? metadataOf(end.run) : { run_id, status }, parts };
}

function toolPart(call: ToolCall, reply: AssistantMessage): DynamicToolUIPart {
  const { status, result } = call;
  const id = approvalIdOf(call.id, reply);
  const head = { type: 'dynamic-tool', ...describeCall(call) } as const;
  switch (status) {
    case 'pending':
      return { ...head, state: 'approval-requested', approval: { id, requestReason: requestReason(call) } };
    case 'running':
      return { ...head, state: 'input-available' };
    case 'denied':
      return { ...head, state: 'output-denied', approval: { id, approved: false, reason: call.approval?.reason } };
    case 'ok':
      return { ...head, state: 'output-available', output: result };
    default:
      return { ...head, state: 'output-error', errorText: result ?? '' };
  }
}

/** `providerExecuted` tells the client that it has nothing to run. */
function describeCall({ id, server, tool_name, arguments: input }: ToolCall): {
  toolCallId: string;
  toolName: string;
  input: unknown;
  providerExecuted: true;
} {
  return { toolCallId: id, toolName: server ? `${server}/${tool_name}` : tool_name, input, providerExecuted: true };
}

function requestReason({ approval }: ToolCall): string | undefined {
  const mayRepeat = 'An earlier call to this tool may or may not have run, so this one could repeat it.';
  return approval?.cause === 'unknown_outcome' ? mayRepeat : approval?.explanation;
}

function questionPart({ request_id, choices = [] }: ReplyPart & { type: 'question' }): {
  type: 'data-question';
  data: unknown;
} {
  return { type: 'data-question', data: { request_id, choices } };
}

function metadataOf({ run_id, status, stop_reason, output, error, metadata: { usage, cost_usd } }: Run): object {
  return { run_id, status, stop_reason, output, error, usage, cost_usd };
}
