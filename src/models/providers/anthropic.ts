import type Anthropic from '@anthropic-ai/sdk';
import type { JsonObject } from '../../schemas/json.js';
import type { ContentPart, MediaPart } from '../messages.js';
import { claudeModel, defaultMaxTokens } from '../model-limits.js';
import type { ModelTool } from '../tool-set.js';
import type { PastCall, Prompt, PromptTurn, ProviderAdapter, ReplyDraft, TurnPart } from './adapter.js';
import { SIMPLE_CALL_ID, toolSerializer, WEB_IMAGES } from './adapter.js';
import { eventReader } from './anthropic-reply.js';
import { anthropicSettings } from './anthropic-settings.js';
import { sendUntilComplete } from './continuation.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { postJson } from './transport.js';

type WireMessage = { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] };

/** The most optional keys that Anthropic's structured output accepts in a schema. */
const MAX_OPTIONAL_KEYS = 24;
const LOWEST_OUTPUT_LIMIT = 4096;
/** A mark caches everything up to its block. A request may have four, and one on too short a prefix is ignored. */
const CACHE_MARK = { cache_control: { type: 'ephemeral' } } as const;

const plainTools = toolSerializer((tools) => tools.map(declare));
const markedTools = toolSerializer((tools) =>
  tools.map((tool) => ({ ...declare(tool), ...(tool === tools.at(-1) && CACHE_MARK) })),
);

/** Anthropic's Messages API. */
export function anthropicAdapter(endpoint: Endpoint): ProviderAdapter {
  const { name: model, options, headers } = endpoint;
  const url = urlOf(endpoint, '/v1/messages');
  const hasFormats = (claudeModel(model)?.version ?? Infinity) >= 4;
  // These two change if the server refuses them.
  let settings = anthropicSettings(endpoint, options.max_tokens ?? defaultMaxTokens(model));
  let isCached = options.prompt_cache !== false;

  function bodyOf(prompt: Prompt, replySoFar: Anthropic.ContentBlockParam[]): Anthropic.MessageCreateParams {
    const { system, turns, tools, format, stream } = prompt;
    const { effort, thinking, ...sampling } = settings;
    const messages = messagesOf(turns);
    if (isCached && !prompt.isOneOff) markMessages(messages);
    if (replySoFar.length > 0) messages.push({ role: 'assistant', content: replySoFar });
    const oneCallOnly = tools && options.parallel_tool_calls === false;
    return {
      model,
      ...sampling,
      thinking: thinking?.type === 'enabled' && isTurnWithoutThinking(turns) ? undefined : thinking,
      system: system.trim() === '' ? undefined : isCached ? [{ type: 'text', text: system, ...CACHE_MARK }] : system,
      messages,
      tool_choice: oneCallOnly ? { type: 'auto', disable_parallel_tool_use: true } : undefined,
      output_config: (format ?? effort) && { effort, format: format && { type: 'json_schema', schema: format.schema } },
      stream,
    };
  }

  /** Returns whether the reply was paused. */
  async function request(prompt: Prompt, draft: ReplyDraft, signal: AbortSignal): Promise<boolean> {
    const wasCached = isCached;
    const body = bodyOf(
      prompt,
      draft.parts.flatMap((part) => (part.type === 'tool_call' ? [] : blocksOf(part))),
    );
    const toolsJson = (isCached ? markedTools : plainTools)(prompt);
    const reader = eventReader(draft, model);
    try {
      await postJson({ url, headers, body, extraBody: options.extra_body, toolsJson, signal }, reader.read);
      return reader.isPaused();
    } catch (error) {
      if (!(error instanceof ProviderFailure) || !error.isRequestAtFault || draft.parts.length > 0) throw error;
      const limit = options.max_tokens === undefined ? outputLimit(error, body) : undefined;
      if (limit) settings = anthropicSettings(endpoint, limit);
      // Bedrock refuses marks for a model that has no cache, and so do some compatible servers.
      else if (wasCached && /cache_control|prompt caching/i.test(error.message)) isCached = false;
      else throw error;
      return request(prompt, draft, signal);
    }
  }

  return {
    provider: 'anthropic',
    media: WEB_IMAGES,
    takesPdf: (claudeModel(model)?.version ?? Infinity) >= 3.5,
    callId: SIMPLE_CALL_ID,
    supportsFormat: (format) => hasFormats && format.optionalKeys <= MAX_OPTIONAL_KEYS,
    send: (prompt, draft, signal) => sendUntilComplete(draft, () => request(prompt, draft, signal)),
    blamedMedia,
  };
}

function declare({ alias, description, parameters: { schema } }: ModelTool): Anthropic.Tool {
  return { name: alias, description, input_schema: { type: 'object', ...schema } };
}

/** Returns a lower `max_tokens` if this one was refused: the limit that the error states, or else the lowest in use. */
function outputLimit(
  failure: ProviderFailure,
  { model, max_tokens: sent }: Anthropic.MessageCreateParams,
): number | undefined {
  if (!/max(?:imum)?[ _]?(?:output|completion|new)?[ _]?tokens|output tokens|in the completion/i.test(failure.message))
    return undefined;
  const lowest = sent > LOWEST_OUTPUT_LIMIT ? LOWEST_OUTPUT_LIMIT : undefined;
  // A local model's whole window can be smaller than the default. For Claude, it is the prompt that has to be trimmed.
  if (failure.isContextOverflow) return claudeModel(model) ? undefined : lowest;
  const numbers = (failure.message.match(/(?<![\w-])\d+(?![\w-])/g) ?? []).map(Number);
  const stated = numbers.filter((number) => number >= 1024 && number < sent);
  return stated.length > 0 ? Math.max(...stated) : lowest;
}

/**
 * Marks the end of this request, and where the previous request ended. The cache looks only 20 blocks back from a mark,
 * and a turn with many calls adds more than that.
 */
function markMessages(messages: WireMessage[]): void {
  for (const { content } of messages.filter(({ role }) => role === 'user').slice(-2)) {
    Object.assign(content.at(-1) ?? {}, CACHE_MARK);
  }
}

/** With a budget, the API refuses a tool loop that did not start with thinking, as one that another model began. */
function isTurnWithoutThinking(turns: PromptTurn[]): boolean {
  const first = turns[turns.findLastIndex(({ role }) => role === 'user') + 1];
  return first?.role === 'assistant' && first.parts[0]?.type !== 'reasoning';
}

/** An error about an image starts with its path, such as `messages.2.content.0.tool_result.content.1.image`. */
function blamedMedia({ turns }: Prompt, errorText: string): MediaPart | undefined {
  const path = /messages\.(\d+)\.content\.(\d+)(?:\.(?:tool_result\.)?content\.(\d+))?/.exec(errorText);
  const [message = -1, block = -1, part = -1] = path?.slice(1).map(Number) ?? [];
  const result = messagesOf(turns)[message]?.content[block];
  if ((result?.type === 'image' || result?.type === 'document') && result.source.type === 'base64') {
    return { type: 'file', mime_type: result.source.media_type, data: result.source.data };
  }
  if (result?.type !== 'tool_result') return undefined;
  const calls = turns.flatMap((turn) => (turn.role === 'assistant' ? turn.calls : []));
  // A result's text comes before its images.
  return calls.find(({ id }) => id === result.tool_use_id)?.media[part - 1];
}

function messagesOf(turns: PromptTurn[]): WireMessage[] {
  const messages: WireMessage[] = [];
  for (const turn of turns) {
    const last = messages.at(-1);
    if (turn.role === 'assistant') {
      const content = turn.parts.flatMap(blocksOf);
      // A reply that was cut off can end with thinking, which the API refuses in that position.
      while (content.at(-1)?.type.endsWith('thinking')) content.pop();
      messages.push({ role: 'assistant', content });
      if (turn.calls.length > 0) messages.push({ role: 'user', content: turn.calls.map(resultOf) });
      continue;
    }
    const content = turn.parts?.map(userBlock) ?? [{ type: 'text', text: turn.text }];
    if (last?.role === 'user') last.content.push(...content);
    else messages.push({ role: 'user', content });
  }
  return messages;
}

function userBlock(part: ContentPart): Anthropic.ContentBlockParam {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.type === 'image') return imageBlock(part);
  return { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: part.data } };
}

function imageBlock({ mime_type, data }: MediaPart): Anthropic.ImageBlockParam {
  const media_type = mime_type as Anthropic.Base64ImageSource['media_type'];
  return { type: 'image', source: { type: 'base64', media_type, data } };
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
  const images = (failed ? [] : media).map(imageBlock);
  const content = images.length > 0 ? [{ type: 'text' as const, text: result }, ...images] : result;
  return { type: 'tool_result', tool_use_id: id, content, ...(failed && { is_error: true }) };
}
