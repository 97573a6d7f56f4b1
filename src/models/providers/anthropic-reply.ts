import type Anthropic from '@anthropic-ai/sdk';
import type { JsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import { claudeModel } from '../model-limits.js';
import { type DraftCall, type ReplyDraft, stringOf } from './adapter.js';
import { ProviderFailure } from './failure.js';
import { ThinkTags } from './think-tags.js';

/**
 * Reads a whole reply of the Messages API, or the events of its stream, into the draft. Fields are recognised by name
 * where possible, because compatible servers do not always send a `type`.
 */
export function eventReader(
  draft: ReplyDraft,
  model: string,
): { read: (event: unknown) => void; isPaused: () => boolean } {
  // Other vendors' servers implement this API too, and may leave a model's thinking in its text.
  const tags = claudeModel(model) ? undefined : new ThinkTags(draft, model);
  const addText = (text: string): void => (tags ? tags.add(text) : draft.addText(text));
  const calls = new Map<number | undefined, DraftCall>();
  const thoughts = new Map<number | undefined, JsonObject>();
  const inputs = new Map<number, string>();
  const counts: Partial<Anthropic.MessageDeltaUsage> = {};
  let stopReason: string | null | undefined;

  function startBlock(block: Anthropic.ContentBlock, index?: number): void {
    if (block.type === 'text') return addText(block.text);
    tags?.expectNone();
    if (block.type === 'tool_use') calls.set(index, draft.addCall(block.id, block.name, block.input));
    else {
      const thought = { ...block };
      draft.addReasoning(thought);
      if (block.type === 'thinking') draft.showReasoning(block.thinking);
      thoughts.set(index, thought);
    }
  }

  function extendBlock(delta: Anthropic.RawContentBlockDelta, index: number): void {
    if ('text' in delta) return addText(delta.text);
    const call = calls.get(index);
    if (call && 'partial_json' in delta && delta.partial_json) {
      call.arguments = stringOf(call.arguments) + delta.partial_json;
    }
    const thought = thoughts.get(index);
    // A tool that Anthropic runs itself, which `extra_body` can add, streams its input as a call does.
    if (thought && 'partial_json' in delta) inputs.set(index, (inputs.get(index) ?? '') + delta.partial_json);
    if (thought && 'thinking' in delta) thought.thinking = stringOf(thought.thinking) + stringOf(delta.thinking);
    if ('thinking' in delta) draft.showReasoning(delta.thinking);
    if (thought && 'signature' in delta) thought.signature = stringOf(thought.signature) + stringOf(delta.signature);
  }

  function endBlock(index: number): void {
    const thought = thoughts.get(index);
    const input = inputs.get(index);
    if (thought && input) thought.input = parseJson(input) ?? {};
  }

  function addUsage(usage?: typeof counts): void {
    Object.assign(counts, Object.fromEntries(Object.entries(usage ?? {}).filter(([, count]) => count !== null)));
    const cached = counts.cache_read_input_tokens ?? 0;
    const cacheWrite = counts.cache_creation_input_tokens ?? 0;
    const reasoning = counts.output_tokens_details?.thinking_tokens;
    // Anthropic's `input_tokens` counts only what follows the last cache mark.
    const input = (counts.input_tokens ?? 0) + cached + cacheWrite;
    draft.setUsage(input, counts.output_tokens, { cached, cacheWrite, reasoning });
  }

  function finish(reason: typeof stopReason): void {
    stopReason = reason;
    if (reason) tags?.end();
    draft.finish = finishOf(reason, draft);
  }

  function read(data: unknown): void {
    const event = data as Anthropic.RawMessageStreamEvent | Anthropic.Message;
    if (event.type === 'content_block_delta') extendBlock(event.delta, event.index);
    else if (event.type === 'content_block_start') startBlock(event.content_block, event.index);
    else if (event.type === 'content_block_stop') endBlock(event.index);
    else if (event.type === 'message_start') {
      draft.setResponse(event.message?.id, event.message?.model);
      addUsage(event.message?.usage);
    } else if (event.type === 'message_delta') {
      addUsage(event.usage);
      finish(event.delta?.stop_reason ?? stopReason);
    } else if (typeof event === 'object' && 'content' in event) {
      draft.setResponse(event.id, event.model);
      for (const block of event.content ?? []) startBlock(block);
      addUsage(event.usage);
      finish(event.stop_reason);
    }
  }

  return { read, isPaused: () => stopReason === 'pause_turn' && draft.calls.length === 0 };
}

function finishOf(reason: string | null | undefined, { text, calls }: ReplyDraft): ReplyDraft['finish'] {
  if (!reason) return 'broken';
  if (reason === 'model_context_window_exceeded' && text === '' && calls.length === 0) {
    throw new ProviderFailure('status', 'The context window is exceeded: it has no room for a reply.', 400);
  }
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return 'length';
  if (reason === 'schema_enforcement_failed') throw new ProviderFailure('unusable', `stop reason ${reason}`);
  return reason === 'refusal' ? 'refusal' : 'stop';
}
