import type OpenAI from 'openai';
import type { DraftCall, PromptTurn, ProviderAdapter, ReplyDraft } from './adapter.js';
import { MEDIA_NOTE, resultText, stringOf, toolSerializer, WEB_IMAGES } from './adapter.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { postJson } from './transport.js';

type Choice = OpenAI.ChatCompletionChunk.Choice;

/** `extra_content` is where Gemini's compatible endpoint puts a thought signature. */
type CallDelta = Partial<OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };

/** OpenAI's message or delta, with the variations of compatible servers. */
interface Delta extends Pick<Choice['delta'], 'refusal'> {
  content?: string | { type?: string; text?: string }[] | null;
  tool_calls?: CallDelta[] | null;
  /** The thinking of DeepSeek, Kimi and OpenRouter, which they expect back with the results of the calls. */
  reasoning_content?: string | null;
  reasoning_details?: unknown[] | null;
}

interface Completion extends Pick<OpenAI.ChatCompletionChunk, 'usage'> {
  choices?: (Pick<Choice, 'finish_reason'> & { message?: Delta; delta?: Delta })[];
}

const TEXT_ONLY_MODELS = new Set(['gpt-3.5-turbo', 'gpt-4', 'o3-mini']);
const REASONING_MODELS = /^(?:o\d|gpt-[56](?!-chat))/;

const toolsJson = toolSerializer<OpenAI.ChatCompletionTool>((tools) =>
  tools.map(({ tool, alias, parameters: { schema } }) => ({
    type: 'function',
    function: { name: alias, description: tool.description, parameters: schema },
  })),
);

/** OpenAI's Chat Completions API, which most other servers also implement. */
export function openAIChatAdapter(endpoint: Endpoint): ProviderAdapter {
  const { name: model, headers, isOfficial } = endpoint;
  const { temperature, top_p, max_tokens, parallel_tool_calls } = endpoint.options;
  // OpenAI's reasoning models refuse `max_tokens`, but many compatible servers silently ignore its newer name.
  const needsNewName = isOfficial || REASONING_MODELS.test(model);
  const url = urlOf(endpoint, '/chat/completions');

  return {
    provider: `openai@${url.host}`,
    media: TEXT_ONLY_MODELS.has(model) ? undefined : WEB_IMAGES,
    callId: /^.{1,40}$/,
    // Compatible servers enforce a format by a grammar, which stops the model from calling any tool.
    supportsFormat: (_, withTools) => !withTools || isOfficial,
    send(prompt, draft, signal) {
      const { system, turns, tools, format, stream, without } = prompt;
      const body = JSON.stringify({
        model,
        temperature,
        top_p,
        ...(needsNewName || without.has('max_tokens') ? { max_completion_tokens: max_tokens } : { max_tokens }),
        messages: [...(system ? [{ role: 'system' as const, content: system }] : []), ...turns.flatMap(messagesOf)],
        parallel_tool_calls: tools && parallel_tool_calls,
        response_format: format && {
          type: 'json_schema',
          json_schema: { name: 'answer', schema: format.schema, strict: format.optionalKeys === 0 },
        },
        stream,
        stream_options: stream && !without.has('stream_options') ? { include_usage: true } : undefined,
      } satisfies OpenAI.ChatCompletionCreateParams);
      return postJson({ url, headers, body, toolsJson: toolsJson(prompt), signal }, eventReader(draft));
    },
  };
}

function messagesOf(turn: PromptTurn): OpenAI.ChatCompletionMessageParam[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.text }];
  if (turn.calls.length === 0) return [{ role: 'assistant', content: turn.text }];

  const thinking = turn.parts.find((part) => part.type === 'reasoning')?.provider_data.data;
  const calls = turn.calls.map(({ id, name, arguments: args, provider_data }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(args) },
    ...provider_data?.data,
  }));
  const messages: OpenAI.ChatCompletionMessageParam[] = [
    { role: 'assistant', content: turn.text || null, ...thinking, tool_calls: calls },
    ...turn.calls.map((call) => ({ role: 'tool' as const, tool_call_id: call.id, content: resultText(call) })),
  ];
  const images = turn.calls
    .flatMap((call) => call.media)
    .map(({ mime_type, data }) => ({
      type: 'image_url' as const,
      image_url: { url: `data:${mime_type};base64,${data}` },
    }));
  if (images.length > 0) messages.push({ role: 'user', content: [{ type: 'text', text: MEDIA_NOTE }, ...images] });
  return messages;
}

function eventReader(draft: ReplyDraft): (event: unknown) => void {
  const openCalls = new Map<number | undefined, DraftCall>();
  const thinking: { reasoning_content?: string; reasoning_details?: unknown[] } = {};
  let isThinkingStored = false;

  function addCall({ index, id, function: invoked, extra_content }: CallDelta, isWhole: boolean): void {
    let call = isWhole ? undefined : openCalls.get(index);
    // Some servers give every call the same index, or none. A new id with a name then marks the next call.
    if (!call || (id && invoked?.name && call.id && id !== call.id)) {
      call = draft.addCall('', '', '');
      openCalls.set(index, call);
    }
    call.id ||= stringOf(id);
    call.name ||= stringOf(invoked?.name);
    // Some servers send the arguments as an object.
    const more: unknown = invoked?.arguments ?? '';
    if (more !== '') call.arguments = typeof more === 'string' ? stringOf(call.arguments) + more : more;
    if (extra_content) call.provider_data = draft.providerData({ extra_content });
  }

  return (event) => {
    if (event === '[DONE]') {
      if (draft.finish === 'broken') draft.finish = 'unstated';
      return;
    }
    const { choices, usage } = event as Completion;
    if (usage) draft.setUsage(usage.prompt_tokens, usage.completion_tokens);
    const choice = choices?.[0];
    if (!choice) return;

    const { content, refusal, tool_calls, reasoning_content, reasoning_details } = choice.delta ?? choice.message ?? {};
    if (!Array.isArray(content)) draft.addText(content);
    else for (const block of content) if (block.type === 'text') draft.addText(block.text);
    if (reasoning_content) thinking.reasoning_content = (thinking.reasoning_content ?? '') + reasoning_content;
    if (reasoning_details?.length) (thinking.reasoning_details ??= []).push(...reasoning_details);
    if (tool_calls) for (const call of tool_calls) addCall(call, !choice.delta);
    // Thinking is sent back only with tool calls, so a final answer's thinking is not stored.
    if (!isThinkingStored && draft.calls.length > 0 && (thinking.reasoning_content || thinking.reasoning_details)) {
      draft.addReasoning(thinking, 0);
      isThinkingStored = true;
    }
    if (refusal) {
      draft.addText(refusal);
      draft.finish = 'refusal';
    }
    if (draft.finish === 'refusal') return;
    if (choice.finish_reason) draft.finish = finishOf(choice.finish_reason);
    else if (!choice.delta) draft.finish = 'unstated';
  };
}

function finishOf(reason: string): ReplyDraft['finish'] {
  if (reason === 'length' || reason === 'model_length') return 'length';
  if (reason === 'content_filter') return 'refusal';
  if (['error', 'abort', 'insufficient_system_resource'].includes(reason)) {
    throw new ProviderFailure('unusable', `finish reason ${reason}`);
  }
  return 'stop';
}
