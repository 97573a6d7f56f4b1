import type OpenAI from 'openai';
import { stringifyJson } from '../../lib/json.js';
import type { ContentPart, ProviderData } from '../messages.js';
import type { AssistantTurn, Prompt, PromptTurn, ProviderAdapter } from './adapter.js';
import { dataUrl, MEDIA_NOTE, PDF_NAME, resultText, toolSerializer, WEB_IMAGES } from './adapter.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { type CallData, ChatReply, PORTABLE_CALL_ID, type StoredThinking } from './openai-chat-reply.js';
import type { ChatMessage, ChatRequest, Quirk } from './openai-quirks.js';
import { CACHE_MARKS, digestOf, knownQuirks, learnQuirks, THINKING_ON_EVERY_TURN } from './openai-quirks.js';
import { postJson } from './transport.js';

const TEXT_ONLY_MODELS = /(?:^|\/)(?:gpt-3\.5-turbo|gpt-4|o3-mini)$/;

const toolsJson = toolSerializer<OpenAI.ChatCompletionTool>((tools) =>
  tools.map(({ alias, description, parameters: { schema } }) => ({
    type: 'function',
    function: { name: alias, description, parameters: schema },
  })),
);

/** OpenAI's Chat Completions API, which most other servers also implement. */
export function openAIChatAdapter(endpoint: Endpoint): ProviderAdapter {
  const { name: model, headers, isOfficial, options } = endpoint;
  const url = urlOf(endpoint, '/chat/completions');
  let quirks = knownQuirks(endpoint).filter((quirk) => quirk !== CACHE_MARKS || options.prompt_cache !== false);

  /** Sends the request again for each quirk that the server reveals, and keeps those that it answered with. */
  async function send(tried: Quirk[], ...[prompt, draft, signal]: Parameters<ProviderAdapter['send']>): Promise<void> {
    const body = requestOf(endpoint, prompt);
    // Writing to the cache costs extra, so a prompt that is not continued is not marked.
    for (const quirk of tried) if (quirk !== CACHE_MARKS || !prompt.isOneOff) quirk.apply(body);
    const reply = new ChatReply(draft, model, tried.includes(THINKING_ON_EVERY_TURN));
    try {
      const request = { url, headers, body, extraBody: options.extra_body, toolsJson: toolsJson(prompt), signal };
      await postJson(request, (event) => reply.read(event));
    } catch (error) {
      const learned = error instanceof ProviderFailure && draft.parts.length === 0 && learnQuirks(tried, error);
      if (!learned) throw error;
      return send(learned, prompt, draft, signal);
    }
    reply.end();
    if (tried.length > quirks.length) quirks = tried;
  }

  return {
    provider: `openai@${url.host}`,
    media: TEXT_ONLY_MODELS.test(model) ? undefined : WEB_IMAGES,
    takesPdf: !TEXT_ONLY_MODELS.test(model),
    // An id that this server may refuse is replaced in `assistantMessage`.
    callId: /./,
    // Compatible servers enforce a format by a grammar, which stops the model from calling any tool.
    supportsFormat: (_, withTools) => !withTools || isOfficial,
    send: (prompt, draft, signal) => send(quirks, prompt, draft, signal),
  };
}

function requestOf({ name: model, options }: Endpoint, { system, turns, tools, format, stream }: Prompt): ChatRequest {
  const messages = turns.flatMap((turn) => messagesOf(turn, model));
  return {
    model,
    temperature: options.temperature,
    top_p: options.top_p,
    max_tokens: options.max_tokens,
    reasoning_effort: options.reasoning_effort as OpenAI.ReasoningEffort | undefined,
    messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
    parallel_tool_calls: tools && options.parallel_tool_calls,
    response_format: format && {
      type: 'json_schema',
      json_schema: { name: 'answer', schema: format.schema, strict: format.optionalKeys === 0 },
    },
    stream,
    stream_options: stream ? { include_usage: true } : undefined,
  };
}

function messagesOf(turn: PromptTurn, model: string): ChatMessage[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.parts?.map(userPart) ?? turn.text }];
  const assistant = assistantMessage(turn, model);
  const results = turn.calls.map((call, index): ChatMessage => {
    return { role: 'tool', tool_call_id: assistant.tool_calls?.[index]?.id ?? call.id, content: resultText(call) };
  });
  const images = turn.calls.flatMap((call) => call.media).map(userPart);
  if (images.length > 0) results.push({ role: 'user', content: [{ type: 'text', text: MEDIA_NOTE }, ...images] });
  return [assistant, ...results];
}

function userPart(part: ContentPart): OpenAI.ChatCompletionContentPart {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.mime_type.startsWith('image/')) return { type: 'image_url', image_url: { url: dataUrl(part) } };
  return { type: 'file', file: { filename: PDF_NAME, file_data: dataUrl(part) } };
}

function assistantMessage({ text, parts, calls }: AssistantTurn, model: string): ChatMessage & { role: 'assistant' } {
  const stored = parts.find((part) => part.type === 'reasoning')?.provider_data;
  const { tagged = '', chunks, ...thinking }: StoredThinking = ownData(stored, model) ?? {};
  // OpenAI's types lack Mistral's thinking chunks.
  const chunked =
    chunks && ([...chunks, ...(text ? [{ type: 'text', text }] : [])] as OpenAI.ChatCompletionContentPartText[]);
  const tool_calls = calls.map(({ id, name, arguments: args, provider_data }) => {
    const own: CallData | undefined = ownData(provider_data, model);
    return {
      // Kimi reads the tool's name from its own ids, and LiteLLM keeps a signature in them.
      id: own || PORTABLE_CALL_ID.test(id) ? id : `call_${digestOf(id).slice(0, 32)}`,
      type: 'function' as const,
      function: { name, arguments: stringifyJson(args) },
      ...own,
    };
  });
  return {
    role: 'assistant',
    content: chunked ?? (tagged || text.trim() ? tagged + text : null),
    ...thinking,
    ...(calls.length > 0 && { tool_calls }),
  };
}

/** A gateway serves many models at one address, and each refuses the others' signatures. */
function ownData(stored: ProviderData | undefined, model: string): object | undefined {
  const { model: writer = model, ...data } = stored?.data ?? {};
  return stored && writer === model ? data : undefined;
}
