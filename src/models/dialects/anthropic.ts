import { ChatAnthropic } from '@langchain/anthropic';
import { messageOf, ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import { ProviderFailure } from '../failure.js';
import type { ReasoningPart, TextPart } from '../messages.js';
import { type Endpoint, urlOf } from '../providers.js';
import { type Dialect, type Draft, type DraftCall, stringOf, type Turn, type WireCall } from './dialect.js';

interface Counts {
  input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  output_tokens?: number | null;
}

interface Message {
  content?: JsonObject[];
  stop_reason?: string | null;
  usage?: Counts;
}

interface StreamEvent extends Message {
  type?: string;
  index?: number;
  message?: Message;
  content_block?: JsonObject;
  delta?: { text?: string; partial_json?: string; thinking?: string; signature?: string; stop_reason?: string | null };
}

/** The most that Anthropic's structured output compiles. */
const MAX_OPTIONAL_KEYS = 24;

/** Anthropic's Messages API. */
export function anthropic(endpoint: Endpoint): Dialect {
  const { temperature, top_p: topP, max_tokens: maxTokens, parallel_tool_calls } = endpoint.options;
  // This object sends nothing, but cannot be made without a key.
  const model = new ChatAnthropic({ model: endpoint.name, temperature, topP, maxTokens, apiKey: 'unused' });
  const parameters = parametersOf(model, endpoint);
  const url = urlOf(endpoint, '/v1/messages');

  return {
    nativeName: 'anthropic',
    media: /^image\/(?:png|jpeg|webp|gif)$/,
    callId: /^[\w-]{1,64}$/,
    url: () => url,
    declare: (tools) =>
      tools.map(({ tool, alias, parameters: { schema } }) => ({
        name: alias,
        description: tool.description,
        input_schema: schema,
      })),
    takesFormat: (format) => !endpoint.name.startsWith('claude-3') && format.optionalKeys <= MAX_OPTIONAL_KEYS,
    body: ({ system, turns, toolsJson, format, stream }) => ({
      ...parameters,
      system: system.trim() === '' ? undefined : system,
      messages: messagesOf(turns),
      tool_choice:
        toolsJson && parallel_tool_calls === false ? { type: 'auto', disable_parallel_tool_use: true } : undefined,
      output_config: format && { format: { type: 'json_schema', schema: format.schema } },
      stream,
    }),
    reader,
  };
}

/** Has the `max_tokens` that the API requires, and knows which models take no sampling settings. */
function parametersOf(model: ChatAnthropic, { id }: Endpoint): JsonObject {
  try {
    return { ...model.invocationParams({}), betas: undefined };
  } catch (error) {
    const message = `Model '${id}' does not take its model_options: ${messageOf(error)}. Remove that option.`;
    throw new ServiceError('agent_config_error', message);
  }
}

function messagesOf(turns: Turn[]): JsonObject[] {
  const messages: { role: string; content: JsonObject[] }[] = [];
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

function blocksOf(part: TextPart | ReasoningPart | WireCall): JsonObject[] {
  if (part.type === 'tool_call') return [{ type: 'tool_use', id: part.id, name: part.name, input: part.arguments }];
  if (part.type === 'text') return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
  const block = part.provider_data.data;
  // Thinking that was cut off has no signature, and is refused.
  return block.type !== 'thinking' || block.signature ? [block] : [];
}

function resultOf({ id, result, media, failed }: WireCall): JsonObject {
  // A result that is marked as an error may hold only text.
  const images = (failed ? [] : media).map(({ mime_type, data }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mime_type, data },
  }));
  const content = images.length > 0 ? [{ type: 'text', text: result }, ...images] : result;
  return { type: 'tool_result', tool_use_id: id, content, ...(failed && { is_error: true }) };
}

function reader(draft: Draft): (event: unknown) => void {
  const calls = new Map<number | undefined, DraftCall>();
  const thoughts = new Map<number | undefined, JsonObject>();
  const counts: Counts = {};

  function start(block: JsonObject, index?: number): void {
    if (block.type === 'text') draft.addText(block.text);
    else if (block.type === 'tool_use') calls.set(index, draft.addCall({ ...block, arguments: block.input }));
    else {
      draft.addReasoning(block);
      thoughts.set(index, block);
    }
  }

  function extend(
    { text, partial_json, thinking, signature }: NonNullable<StreamEvent['delta']>,
    index?: number,
  ): void {
    if (text !== undefined) return draft.addText(text);
    const call = calls.get(index);
    if (call && partial_json) call.arguments = stringOf(call.arguments) + partial_json;
    const thought = thoughts.get(index);
    if (thought && thinking) thought.thinking = stringOf(thought.thinking) + thinking;
    if (thought && signature) thought.signature = stringOf(thought.signature) + signature;
  }

  function tally(usage: Counts = {}): void {
    Object.assign(counts, Object.fromEntries(Object.entries(usage).filter(([, count]) => count !== null)));
    const cached = (counts.cache_creation_input_tokens ?? 0) + (counts.cache_read_input_tokens ?? 0);
    draft.count((counts.input_tokens ?? 0) + cached, counts.output_tokens);
  }

  return (event) => {
    const { type, index, delta, message, content_block, content, stop_reason, usage } = event as StreamEvent;
    if (type === 'content_block_delta' && delta) extend(delta, index);
    else if (type === 'content_block_start' && content_block) start(content_block, index);
    else if (type === 'message_start') tally(message?.usage);
    else if (type === 'message_delta' || content) {
      for (const block of content ?? []) start(block);
      tally(usage);
      draft.finish = finishOf(delta?.stop_reason ?? stop_reason);
    }
  };
}

function finishOf(reason: string | null | undefined): Draft['finish'] {
  if (!reason) return 'broken';
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return 'length';
  if (reason === 'schema_enforcement_failed') throw new ProviderFailure('unusable', `stop reason ${reason}`);
  return reason === 'refusal' ? 'refusal' : 'stop';
}
