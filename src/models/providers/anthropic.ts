import type Anthropic from '@anthropic-ai/sdk';
import { ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import type { DraftCall, PastCall, PromptTurn, ProviderAdapter, ReplyDraft, TurnPart } from './adapter.js';
import { SIMPLE_CALL_ID, stringOf, toolSerializer, WEB_IMAGES } from './adapter.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { postJson } from './transport.js';

/** The most optional keys that Anthropic's structured output accepts in a schema. */
const MAX_OPTIONAL_KEYS = 24;
/** These models refuse any `temperature` or `top_p` other than the default, which is 1. */
const FIXED_SAMPLING_MODELS = /^claude-(?:opus-4-[78]|(?:opus|sonnet|fable|mythos)-5|mythos-preview)/;

const toolsJson = toolSerializer<Anthropic.Tool>((tools) =>
  tools.map(({ tool, alias, parameters: { schema } }) => ({
    name: alias,
    description: tool.description,
    input_schema: { type: 'object', ...schema },
  })),
);

/** Anthropic's Messages API. */
export function anthropicAdapter(endpoint: Endpoint): ProviderAdapter {
  const { name: model, options, headers } = endpoint;
  const settings = { model, max_tokens: options.max_tokens ?? defaultMaxTokens(model), ...samplingOf(endpoint) };
  const url = urlOf(endpoint, '/v1/messages');

  return {
    provider: 'anthropic',
    media: WEB_IMAGES,
    callId: SIMPLE_CALL_ID,
    supportsFormat: (format) => !model.startsWith('claude-3') && format.optionalKeys <= MAX_OPTIONAL_KEYS,
    send(prompt, draft, signal) {
      const { system, turns, tools, format, stream } = prompt;
      const oneCallOnly = tools && options.parallel_tool_calls === false;
      const body = JSON.stringify({
        ...settings,
        system: system.trim() === '' ? undefined : system,
        messages: messagesOf(turns),
        tool_choice: oneCallOnly ? { type: 'auto', disable_parallel_tool_use: true } : undefined,
        output_config: format && { format: { type: 'json_schema', schema: format.schema } },
        stream,
      } satisfies Anthropic.MessageCreateParams);
      return postJson({ url, headers, body, toolsJson: toolsJson(prompt), signal }, eventReader(draft));
    },
  };
}

/** The API requires `max_tokens`, and refuses more than the model can write. Compatible servers may have low limits. */
function defaultMaxTokens(model: string): number {
  if (/^claude-3-(?:5-haiku|[57]-sonnet)/.test(model)) return 8192;
  return /claude-(?![123]|v\d|instant)/.test(model) ? 16_384 : 4096;
}

function samplingOf({ id, name, options: { temperature, top_p } }: Endpoint): { temperature?: number; top_p?: number } {
  if (!FIXED_SAMPLING_MODELS.test(name)) return { temperature, top_p };
  const refused = Object.entries({ top_p, temperature }).find(([, value = 1]) => value !== 1);
  if (!refused) return {};
  const message = `Model '${id}' does not take its model_options: ${refused[0]} is not supported. Remove that option.`;
  throw new ServiceError('agent_config_error', message);
}

function messagesOf(turns: PromptTurn[]): Anthropic.MessageParam[] {
  const messages: { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] }[] = [];
  for (const turn of turns) {
    const last = messages.at(-1);
    if (turn.role === 'assistant') {
      messages.push({ role: 'assistant', content: turn.parts.flatMap(blocksOf) });
      if (turn.calls.length > 0) messages.push({ role: 'user', content: turn.calls.map(resultOf) });
    } else if (last?.role === 'user') last.content.push({ type: 'text', text: turn.text });
    else messages.push({ role: 'user', content: [{ type: 'text', text: turn.text }] });
  }
  return messages;
}

function blocksOf(part: TurnPart): Anthropic.ContentBlockParam[] {
  if (part.type === 'tool_call') return [{ type: 'tool_use', id: part.id, name: part.name, input: part.arguments }];
  if (part.type === 'text') return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
  const block = part.provider_data.data as JsonObject & Anthropic.ContentBlockParam;
  // Thinking that was cut off has no signature, and the API refuses it.
  return block.type !== 'thinking' || block.signature ? [block] : [];
}

function resultOf({ id, result, media, failed }: PastCall): Anthropic.ToolResultBlockParam {
  // A result that is marked as an error may hold only text.
  const images = (failed ? [] : media).map(({ mime_type, data }): Anthropic.ImageBlockParam => ({
    type: 'image',
    source: { type: 'base64', media_type: mime_type as Anthropic.Base64ImageSource['media_type'], data },
  }));
  const content = images.length > 0 ? [{ type: 'text' as const, text: result }, ...images] : result;
  return { type: 'tool_result', tool_use_id: id, content, ...(failed && { is_error: true }) };
}

/** Fields are recognised by name where possible, because compatible servers do not always send a `type`. */
function eventReader(draft: ReplyDraft): (event: unknown) => void {
  const calls = new Map<number | undefined, DraftCall>();
  const thoughts = new Map<number | undefined, JsonObject>();
  const counts: Partial<Anthropic.MessageDeltaUsage> = {};

  function startBlock(block: Anthropic.ContentBlock, index?: number): void {
    if (block.type === 'text') draft.addText(block.text);
    else if (block.type === 'tool_use') calls.set(index, draft.addCall(block.id, block.name, block.input));
    else {
      const thought = { ...block };
      draft.addReasoning(thought);
      thoughts.set(index, thought);
    }
  }

  function extendBlock(delta: Anthropic.RawContentBlockDelta, index: number): void {
    if ('text' in delta) return draft.addText(delta.text);
    const call = calls.get(index);
    if (call && 'partial_json' in delta && delta.partial_json) {
      call.arguments = stringOf(call.arguments) + delta.partial_json;
    }
    const thought = thoughts.get(index);
    if (thought && 'thinking' in delta) thought.thinking = stringOf(thought.thinking) + stringOf(delta.thinking);
    if (thought && 'signature' in delta) thought.signature = stringOf(thought.signature) + stringOf(delta.signature);
  }

  function addUsage(usage: typeof counts = {}): void {
    Object.assign(counts, Object.fromEntries(Object.entries(usage).filter(([, count]) => count !== null)));
    const cached = (counts.cache_creation_input_tokens ?? 0) + (counts.cache_read_input_tokens ?? 0);
    draft.setUsage((counts.input_tokens ?? 0) + cached, counts.output_tokens);
  }

  return (data) => {
    const event = data as Anthropic.RawMessageStreamEvent | Anthropic.Message;
    if (event.type === 'content_block_delta') extendBlock(event.delta, event.index);
    else if (event.type === 'content_block_start') startBlock(event.content_block, event.index);
    else if (event.type === 'message_start') addUsage(event.message?.usage);
    else if (event.type === 'message_delta') {
      addUsage(event.usage);
      draft.finish = finishOf(event.delta?.stop_reason);
    } else if (typeof event === 'object' && 'content' in event && event.content) {
      for (const block of event.content) startBlock(block);
      addUsage(event.usage);
      draft.finish = finishOf(event.stop_reason);
    }
  };
}

function finishOf(reason: string | null | undefined): ReplyDraft['finish'] {
  if (!reason) return 'broken';
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return 'length';
  if (reason === 'schema_enforcement_failed') throw new ProviderFailure('unusable', `stop reason ${reason}`);
  return reason === 'refusal' ? 'refusal' : 'stop';
}
