import type { Responses } from 'openai/resources/responses/responses';
import { type DraftCall, type ReplyDraft, stringOf } from './adapter.js';
import { reportedFailure } from './failure.js';
import { readUsage } from './openai-usage.js';
import { ThinkTags } from './think-tags.js';

type Item = Responses.ResponseOutputItem;

/** Reads a reply of the Responses API, whole or streamed, into a draft. */
export class ResponsesReply {
  /** The calls whose arguments are still arriving, by their place in the output. */
  readonly #openCalls = new Map<number, DraftCall>();
  readonly #tags: ThinkTags;
  /** Whether the current message's text has come in deltas. */
  #hasDeltas = false;
  #hasItems = false;

  constructor(
    private readonly draft: ReplyDraft,
    model: string,
  ) {
    this.#tags = new ThinkTags(draft, model);
  }

  read(event: Responses.ResponseStreamEvent | (Responses.Response & { type?: never })): void {
    if (event.type === undefined) this.#readResponse(event);
    else if (event.type === 'response.output_text.delta' || event.type === 'response.refusal.delta') {
      this.#hasDeltas = true;
      this.#tags.add(event.delta);
    } else if (
      event.type === 'response.reasoning_summary_text.delta' ||
      event.type === 'response.reasoning_text.delta'
    ) {
      this.draft.showReasoning(event.delta);
    } else if (event.type === 'response.reasoning_summary_part.added' && event.summary_index > 0) {
      this.draft.showReasoning('\n\n');
    } else if (event.type === 'response.output_item.added' && event.item.type === 'function_call') {
      this.#openCalls.set(event.output_index, this.#addCall(event.item));
    } else if (event.type === 'response.function_call_arguments.delta') {
      const call = this.#openCalls.get(event.output_index);
      if (call) call.arguments = stringOf(call.arguments) + event.delta;
    } else if (event.type === 'response.function_call_arguments.done') {
      const call = this.#openCalls.get(event.output_index);
      if (call && event.arguments) call.arguments = event.arguments;
    } else if (event.type === 'response.output_item.done') this.#finishItem(event.item, event.output_index);
    else if ('response' in event && event.response) this.#readResponse(event.response);
  }

  end(): void {
    this.#tags.end();
  }

  #readResponse({ id, model, output, status, error, incomplete_details, usage }: Responses.Response): void {
    const { draft } = this;
    draft.setResponse(id, model);
    readUsage(draft, usage);
    if (status === 'failed') throw reportedFailure({ error });
    if (status !== 'completed' && status !== 'incomplete') return;
    // Some gateways stream no finished items, or no calls, and have them only here.
    const [hasItems, hasCalls] = [this.#hasItems, draft.calls.length > 0];
    for (const [index, item] of (output ?? []).entries()) {
      const isMissing = item.type === 'function_call' && (!hasCalls || this.#openCalls.has(index));
      if (!hasItems || isMissing) this.#finishItem(item, index);
    }
    if (draft.finish === 'refusal') return;
    if (status === 'completed') draft.finish = 'stop';
    else draft.finish = incomplete_details?.reason === 'content_filter' ? 'refusal' : 'length';
  }

  #finishItem(item: Item, index: number): void {
    this.#hasItems = true;
    if (item.type === 'reasoning') this.#addReasoning(item);
    else if (item.type === 'message') this.#finishMessage(item);
    else if (item.type === 'function_call') {
      const byId = [...this.#openCalls].find(([, open]) => open.id === item.call_id)?.[0];
      const key = this.#openCalls.has(index) ? index : (byId ?? index);
      const call = this.#openCalls.get(key) ?? this.#addCall(item);
      this.#openCalls.delete(key);
      call.id = item.call_id || call.id;
      call.name = item.name || call.name;
      if (item.arguments) call.arguments = item.arguments;
    }
  }

  #addCall({ call_id, name, arguments: args }: Responses.ResponseFunctionToolCall): DraftCall {
    this.#tags.expectNone();
    return this.draft.addCall(call_id, name, args);
  }

  /** OpenAI encrypts its reasoning. vLLM and OpenRouter return it as text, with a signature if the model makes one. */
  #addReasoning(item: Responses.ResponseReasoningItem): void {
    this.#tags.expectNone();
    if (item.encrypted_content || item.content?.length)
      this.draft.addReasoning({ ...item, summary: item.summary ?? [], status: undefined });
  }

  #finishMessage({ content, phase }: Responses.ResponseOutputMessage): void {
    const { draft } = this;
    for (const part of content ?? []) {
      if (!this.#hasDeltas) this.#tags.add(part.type === 'refusal' ? part.refusal : part.text);
      if (part.type === 'refusal') draft.finish = 'refusal';
    }
    this.#hasDeltas = false;
    // Without its `phase`, the model would read its own remark before a tool call as a final answer.
    const last = draft.parts.at(-1);
    if (phase && last?.type === 'text') last.provider_data ??= draft.providerData({ phase });
  }
}
