import { ChatOpenAICompletions } from '@langchain/openai';
import type { JsonObject } from '../../schemas/json.js';
import { ProviderFailure } from '../failure.js';
import { type Endpoint, urlOf } from '../providers.js';
import {
  type Dialect,
  type Draft,
  type DraftCall,
  MEDIA_NOTE,
  type Prompt,
  resultText,
  stringOf,
  type Turn,
} from './dialect.js';

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
  /** Where Gemini's compatible endpoint puts a thought signature. */
  extra_content?: unknown;
}

interface Delta {
  content?: string | { type?: string; text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
  /** DeepSeek's, Kimi's and OpenRouter's thinking, which they want back with the results of the calls. */
  reasoning_content?: string | null;
  reasoning_details?: unknown[] | null;
}

interface Completion {
  choices?: { message?: Delta; delta?: Delta; finish_reason?: string | null }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number } | null;
}

/** OpenAI's Chat Completions, which most other servers speak too. */
export function openAIChat(endpoint: Endpoint): Dialect {
  const { temperature, top_p: topP, max_tokens: maxTokens, parallel_tool_calls } = endpoint.options;
  const model = new ChatOpenAICompletions({ model: endpoint.name, temperature, topP, maxTokens });
  const parameters = model.invocationParams({});
  const url = urlOf(endpoint, '/chat/completions');

  return {
    nativeName: `openai@${url.host}`,
    media: model.profile.imageInputs === false ? undefined : /^image\/(?:png|jpeg|webp|gif)$/,
    callId: /^.{1,40}$/,
    url: () => url,
    declare: (tools) =>
      tools.map(({ tool, alias, parameters: { schema } }) => ({
        type: 'function',
        function: { name: alias, description: tool.description, parameters: schema },
      })),
    // Servers that enforce a format by grammar thereby stop the model from calling any tool.
    takesFormat: (_, withTools) => !withTools || endpoint.isOfficial,
    body: ({ system, turns, toolsJson, format, stream, without }: Prompt) => ({
      ...parameters,
      // OpenAI's newer name, which many compatible servers silently ignore.
      ...((endpoint.isOfficial || without.has('max_tokens')) && {
        max_tokens: undefined,
        max_completion_tokens: maxTokens,
      }),
      messages: [...(system ? [{ role: 'system', content: system }] : []), ...turns.flatMap(messagesOf)],
      parallel_tool_calls: toolsJson ? parallel_tool_calls : undefined,
      response_format: format && {
        type: 'json_schema',
        json_schema: { name: 'answer', schema: format.schema, strict: format.optionalKeys === 0 },
      },
      stream,
      stream_options: stream && !without.has('stream_options') ? { include_usage: true } : undefined,
    }),
    reader,
  };
}

function messagesOf(turn: Turn): JsonObject[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.text }];
  if (turn.calls.length === 0) return [{ role: 'assistant', content: turn.text }];

  const message: JsonObject = { role: 'assistant', content: turn.text || null };
  const calls: JsonObject[] = [];
  for (const part of turn.parts) {
    if (part.type !== 'tool_call') Object.assign(message, part.provider_data?.data);
    else {
      const invoked = { name: part.name, arguments: JSON.stringify(part.arguments) };
      calls.push({ id: part.id, type: 'function', function: invoked, ...part.provider_data?.data });
    }
  }
  message.tool_calls = calls;
  const results = turn.calls.map((call) => ({ role: 'tool', tool_call_id: call.id, content: resultText(call) }));
  const images = turn.calls
    .flatMap((call) => call.media)
    .map(({ mime_type, data }) => ({ type: 'image_url', image_url: { url: `data:${mime_type};base64,${data}` } }));
  if (images.length === 0) return [message, ...results];
  return [message, ...results, { role: 'user', content: [{ type: 'text', text: MEDIA_NOTE }, ...images] }];
}

function reader(draft: Draft): (event: unknown) => void {
  const open = new Map<number | undefined, DraftCall>();
  const thinking: { reasoning_content?: string; reasoning_details?: unknown[] } = {};
  let keepsThinking = false;

  function addCall({ index, id, function: invoked, extra_content }: CallDelta, isWhole: boolean): void {
    let call = isWhole ? undefined : open.get(index);
    // Some servers give every call the same index, or none. A new id with a name then marks the next call.
    if (!call || (id && invoked?.name && call.id && id !== call.id)) {
      call = draft.addCall({ arguments: '' });
      open.set(index, call);
    }
    call.id ||= stringOf(id);
    call.name ||= stringOf(invoked?.name);
    const more = invoked?.arguments ?? '';
    if (more !== '') call.arguments = typeof more === 'string' ? stringOf(call.arguments) + more : more;
    if (extra_content) call.provider_data = draft.providerData({ extra_content });
  }

  return (event) => {
    if (event === '[DONE]') {
      if (draft.finish === 'broken') draft.finish = 'unstated';
      return;
    }
    const { choices, usage } = event as Completion;
    if (usage) draft.count(usage.prompt_tokens, usage.completion_tokens);
    const choice = choices?.[0];
    if (!choice) return;

    const delta = choice.delta ?? choice.message ?? {};
    if (!Array.isArray(delta.content)) draft.addText(delta.content);
    else for (const block of delta.content) if (block.type === 'text') draft.addText(block.text);
    if (delta.reasoning_content)
      thinking.reasoning_content = (thinking.reasoning_content ?? '') + delta.reasoning_content;
    if (delta.reasoning_details?.length) (thinking.reasoning_details ??= []).push(...delta.reasoning_details);
    if (delta.tool_calls) for (const call of delta.tool_calls) addCall(call, !choice.delta);
    // Thinking is only ever sent back with calls, so an answer's is not worth storing.
    if (!keepsThinking && draft.calls.length > 0 && (thinking.reasoning_content || thinking.reasoning_details)) {
      draft.addReasoning(thinking, 'first');
      keepsThinking = true;
    }
    if (delta.refusal) {
      draft.addText(delta.refusal);
      draft.finish = 'refusal';
    }
    if (draft.finish === 'refusal') return;
    if (choice.finish_reason) draft.finish = finishOf(choice.finish_reason);
    else if (!choice.delta) draft.finish = 'unstated';
  };
}

function finishOf(reason: string): Draft['finish'] {
  if (reason === 'length' || reason === 'model_length') return 'length';
  if (reason === 'content_filter') return 'refusal';
  if (['error', 'abort', 'insufficient_system_resource'].includes(reason)) {
    throw new ProviderFailure('unusable', `finish reason ${reason}`);
  }
  return 'stop';
}
