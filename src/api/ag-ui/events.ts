// A reply as AG-UI's events.
import type { Event, Interrupt, TokenUsage } from '@ag-ui/core';
import { stringifyJson } from '../../lib/json.js';
import { describeRequest } from '../../runs/journal/views.js';
import type { Run, ToolCall } from '../../schemas/run.js';
import { noticeOf, type ReplyEnd, type ReplyEvent } from '../conversation/replies.js';
import { interruptIdOf, type Position, type Thread } from './input.js';
import { nameOf, reasoningId, resultId, storedMessages } from './messages.js';
import { ApprovalPayload, type RunAgentInput } from './schemas.js';

/** The package's event types, with strings in place of its enum, so that only its types are needed. */
export type AgUiEvent = Plain<Event>;
type Plain<T> = T extends { type: infer Name extends string } ? Omit<T, 'type'> & { type: `${Name}` } : never;

type Events = Generator<AgUiEvent, void, void>;

/** Writes the events of one request, after its `RUN_STARTED`. */
export class EventWriter {
  /** The messages and calls that a snapshot has given the client whole. */
  #whole = new Set<string>();
  /** The other messages that the client has, with their roles. */
  readonly #held: Map<string, string>;
  #open: { id: string; type: 'text' | 'reasoning' } | undefined;

  constructor(
    private readonly thread: Thread,
    private readonly input: RunAgentInput,
  ) {
    this.#held = new Map(input.messages.map(({ id, role }) => [id, role]));
  }

  async *write({ run, answered, needsSnapshot }: Position, signal: AbortSignal): AsyncGenerator<AgUiEvent> {
    if (needsSnapshot) yield await this.#snapshot();
    for await (const event of this.thread.conversations.follow(run.run_id, signal, answered)) {
      if (event.type === 'end') yield* this.#end(event, run);
      else if (event.type !== 'discard') yield* this.#translate(event, run);
      else if (this.#held.has(event.step) || this.#held.has(reasoningId(event.step))) {
        // Only a snapshot can take text back.
        yield* this.#close();
        yield await this.#snapshot();
      }
    }
  }

  *#translate(event: Exclude<ReplyEvent, { type: 'end' | 'discard' }>, { run_id }: Run): Events {
    switch (event.type) {
      case 'reply':
        // An answer that came in `resume`, or by another API, is not yet among the client's messages.
        if (event.id !== run_id && !this.#held.has(event.to.id)) yield* this.#say(event.to.id, event.to.text, 'user');
        return;
      case 'question':
        return yield* this.#say(event.id, event.text);
      case 'call':
        return yield* this.#call(event);
      default:
        yield* this.#append(event.type === 'text' ? event.step : reasoningId(event.step), event.type, event.text);
    }
  }

  *#append(messageId: string, type: 'text' | 'reasoning', delta: string): Events {
    if (this.#whole.has(messageId) || delta === '') return;
    if (this.#open?.id !== messageId) {
      yield* this.#close();
      this.#open = { id: messageId, type };
      this.#held.set(messageId, type === 'text' ? 'assistant' : type);
      if (type === 'text') yield { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' };
      else yield { type: 'REASONING_START', messageId };
      if (type === 'reasoning') yield { type: 'REASONING_MESSAGE_START', messageId, role: 'reasoning' };
    }
    yield { type: type === 'text' ? 'TEXT_MESSAGE_CONTENT' : 'REASONING_MESSAGE_CONTENT', messageId, delta };
  }

  *#close(): Events {
    if (!this.#open) return;
    const { id: messageId, type } = this.#open;
    this.#open = undefined;
    if (type === 'text') return yield { type: 'TEXT_MESSAGE_END', messageId };
    yield { type: 'REASONING_MESSAGE_END', messageId };
    yield { type: 'REASONING_END', messageId };
  }

  *#say(messageId: string, delta: string, role: 'assistant' | 'user' = 'assistant'): Events {
    if (this.#whole.has(messageId) || this.#held.has(messageId)) return;
    yield* this.#close();
    yield { type: 'TEXT_MESSAGE_START', messageId, role };
    yield { type: 'TEXT_MESSAGE_CONTENT', messageId, delta };
    yield { type: 'TEXT_MESSAGE_END', messageId };
  }

  *#call({ step, call, first }: ReplyEvent & { type: 'call' }): Events {
    const { id: toolCallId, result, status } = call;
    yield* this.#close();
    if (first && !this.#whole.has(toolCallId)) {
      yield { type: 'TOOL_CALL_START', toolCallId, toolCallName: nameOf(call), parentMessageId: step };
      yield { type: 'TOOL_CALL_ARGS', toolCallId, delta: stringifyJson(call.arguments) };
      yield { type: 'TOOL_CALL_END', toolCallId };
    }
    const messageId = resultId(call);
    if (result === null || this.#whole.has(messageId)) return;
    yield { type: 'TOOL_CALL_RESULT', messageId, toolCallId, role: 'tool', content: result, metadata: { status } };
  }

  *#end({ run, approvals }: ReplyEnd, start: Run): Events {
    const { threadId, runId } = this.input;
    const own = new Set(approvals);
    const forOthers = run.tool_calls.filter((call) => call.status === 'pending' && !own.has(call));
    const signIns = run.input_requests.filter(({ kind }) => kind === 'sign_in');
    const notice = noticeOf({ ...run, input_requests: signIns }, forOthers);
    yield* this.#close();
    if (notice) yield* this.#say(`${run.run_id}-notice-${runId}`, notice);

    const { run_id, status, stop_reason } = run;
    const metadata = { run_id, status, stop_reason, cost_usd: run.metadata.cost_usd };
    const common = { usage: [usageSince(start, run)], metadata };
    if (run.error) {
      return yield { type: 'RUN_ERROR', message: run.error.message, code: run.error.code ?? run.error.type, ...common };
    }
    const interrupts = [...approvals.map(approvalInterrupt), ...inputInterrupts(run)];
    const type = run.status === 'cancelled' ? 'cancelled' : 'success';
    const outcome = interrupts.length > 0 ? ({ type: 'interrupt', interrupts } as const) : ({ type } as const);
    yield { type: 'RUN_FINISHED', threadId, runId, outcome, result: run.output ?? undefined, ...common };
  }

  /** The client keeps the messages that the snapshot has, and drops the rest. */
  async #snapshot(): Promise<AgUiEvent> {
    const messages = await storedMessages(this.thread);
    const calls = messages.flatMap((message) => (message.role === 'assistant' && message.toolCalls) || []);
    this.#whole = new Set([...messages, ...calls].map(({ id }) => id));
    // A snapshot without reasoning leaves the client's own, to which the replay would then be appended.
    if (!messages.some(({ role }) => role === 'reasoning')) {
      for (const [id, role] of this.#held) if (role === 'reasoning') messages.push({ id, role, content: '' });
    }
    this.#held.clear();
    return { type: 'MESSAGES_SNAPSHOT', messages };
  }
}

function approvalInterrupt(call: ToolCall): Interrupt {
  const { id, approval } = call;
  const warning = approval?.cause === 'unknown_outcome' && 'An earlier call to this tool may or may not have run.';
  return {
    id,
    reason: 'tool_call',
    toolCallId: id,
    message: [warning, approval?.explanation, `Allow the call to ${nameOf(call)}?`].filter(Boolean).join(' '),
    responseSchema: ApprovalPayload,
    expiresAt: approval?.expires_at,
  };
}

/** Questions are asked one at a time, since the next message may be the answer. A sign-in needs no answer. */
function inputInterrupts(run: Run): Interrupt[] {
  const question = run.input_requests.find(({ kind }) => kind === 'question');
  return run.input_requests
    .filter((request) => request === question || request.kind === 'form' || request.kind === 'url')
    .map((request) => ({
      id: interruptIdOf(run, request),
      reason: request.kind === 'url' ? 'confirmation' : 'input_required',
      message: describeRequest(request),
      responseSchema: request.schema,
      expiresAt: request.expires_at,
      metadata: { kind: request.kind, server: request.server, choices: request.choices, url: request.url },
    }));
}

/** AG-UI counts only what was used during this request. */
function usageSince(start: Run, end: Run): TokenUsage {
  const used = (key: keyof Run['metadata']['usage']): number => end.metadata.usage[key] - start.metadata.usage[key];
  return {
    inputTokens: used('input_tokens'),
    outputTokens: used('output_tokens'),
    totalTokens: used('input_tokens') + used('output_tokens'),
    reasoningTokens: used('reasoning_tokens'),
    cachedInputTokens: used('cached_input_tokens'),
    cacheWriteInputTokens: used('cache_write_tokens'),
  };
}
