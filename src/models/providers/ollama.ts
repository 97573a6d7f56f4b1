import type { ChatRequest, ChatResponse, EmbedRequest, EmbedResponse, Message, Tool, ToolCall } from 'ollama';
import type { Prompt, PromptTurn, ProviderAdapter, ReplyDraft } from './adapter.js';
import { MEDIA_NOTE, resultText, SIMPLE_CALL_ID, toolSerializer } from './adapter.js';
import { type Endpoint, ollamaWindow, urlOf } from './endpoint.js';
import { ThinkTags } from './think-tags.js';
import { postJson } from './transport.js';

const CHARS_PER_TOKEN = 4;
/** Ollama takes a level of effort as a word, but on and off as booleans. */
const THINK_SWITCH = new Map<string | undefined, boolean>([
  ['none', false],
  ['false', false],
  ['true', true],
]);

const toolsJson = toolSerializer<Tool>((tools) =>
  tools.map(({ tool, alias, parameters: { schema } }) => ({
    type: 'function',
    function: { name: alias, description: tool.description, parameters: schema },
  })),
);

/** Ollama's own API. Its OpenAI-compatible one has no way to set the context window. */
export function ollamaAdapter(endpoint: Endpoint): ProviderAdapter {
  const { temperature, top_p, max_tokens: num_predict, reasoning_effort, extra_body: extraBody } = endpoint.options;
  const think = THINK_SWITCH.get(reasoning_effort) ?? (reasoning_effort as ChatRequest['think']);
  const num_ctx = ollamaWindow(endpoint.options);
  const url = urlOf(endpoint, '/api/chat');
  const overflow = `The prompt seems to overflow the context window of '${endpoint.id}' (${num_ctx} tokens), and Ollama drops what does not fit. Raise model_options.num_ctx, or give the agent fewer tools.`;

  return {
    provider: 'ollama',
    media: /^image\/(?:png|jpeg|webp)$/,
    callId: SIMPLE_CALL_ID,
    // A format is enforced by a grammar, which stops the model from calling any tool.
    supportsFormat: (_, withTools) => !withTools,
    send(prompt, draft, signal) {
      const { system, turns, format, stream } = prompt;
      const body = {
        model: endpoint.name,
        think,
        options: { num_ctx, num_predict, top_p, temperature },
        messages: [...(system ? [{ role: 'system', content: system }] : []), ...turns.flatMap(messagesOf)],
        format: format?.schema,
        stream,
      } satisfies ChatRequest;
      const request = { url, headers: endpoint.headers, body, extraBody, toolsJson: toolsJson(prompt), signal };
      return postJson(request, eventReader(draft, endpoint.name));
    },
    // Ollama silently drops what does not fit, and counts only the tokens that it kept.
    warnings: (prompt, usage) =>
      Math.max(estimateTokens(prompt), usage.input_tokens + usage.output_tokens) < num_ctx ? [] : [overflow],
  };
}

export async function ollamaEmbeddings(endpoint: Endpoint, input: string[], signal: AbortSignal): Promise<unknown[]> {
  const body = { model: endpoint.name, input } satisfies EmbedRequest;
  let vectors: unknown[] = [];
  await postJson({ url: urlOf(endpoint, '/api/embed'), headers: endpoint.headers, body, signal }, (reply) => {
    vectors = (reply as EmbedResponse).embeddings ?? [];
  });
  return vectors;
}

function messagesOf(turn: PromptTurn): Message[] {
  if (turn.role === 'user') {
    const images = turn.parts?.flatMap((part) => (part.type === 'text' ? [] : [part.data]));
    return [{ role: 'user', content: turn.text, images }];
  }
  if (turn.calls.length === 0) return [{ role: 'assistant', content: turn.text }];
  const thinking = turn.parts.find((part) => part.provider_data)?.provider_data?.data;
  const calls = turn.calls.map(({ id, name, arguments: args }) => ({ id, function: { name, arguments: args } }));
  const images = turn.calls.flatMap(({ media }) => media.map(({ data }) => data));
  return [
    { role: 'assistant', content: turn.text, ...thinking, tool_calls: calls },
    ...turn.calls.map((call) => ({
      role: 'tool',
      tool_call_id: call.id,
      tool_name: call.name,
      content: resultText(call),
    })),
    ...(images.length > 0 ? [{ role: 'user', content: MEDIA_NOTE, images }] : []),
  ];
}

function eventReader(draft: ReplyDraft, model: string): (event: unknown) => void {
  // Ollama takes the thinking out of the text only if the model's template says that it thinks.
  const tags = new ThinkTags(draft, model);
  let thinking = '';
  return (event) => {
    const reply = event as Partial<ChatResponse> & { prompt_eval_cached_count?: number };
    const { message, done, done_reason, prompt_eval_count, eval_count } = reply;
    draft.setResponse(undefined, reply.model);
    thinking += message?.thinking ?? '';
    draft.showReasoning(message?.thinking);
    if (thinking) tags.expectNone();
    tags.add(message?.content);
    const calls: (Partial<ToolCall> & { id?: string })[] = message?.tool_calls ?? [];
    if (calls.length > 0) tags.expectNone();
    for (const call of calls) draft.addCall(call.id, call.function?.name, call.function?.arguments);
    if (!done) return;
    tags.end();
    // Thinking is sent back only with tool calls, so a final answer's thinking is not stored.
    if (thinking && draft.calls.length > 0) draft.addReasoning({ thinking }, 0);
    draft.setUsage(prompt_eval_count, eval_count, { cached: reply.prompt_eval_cached_count });
    draft.finish = done_reason === 'length' ? 'length' : 'stop';
  };
}

function estimateTokens(prompt: Prompt): number {
  let chars = prompt.system.length + (toolsJson(prompt)?.length ?? 0);
  for (const turn of prompt.turns) {
    chars += turn.text.length;
    if (turn.role === 'user') continue;
    for (const call of turn.calls) chars += JSON.stringify(call.arguments).length + call.result.length;
  }
  return chars / CHARS_PER_TOKEN;
}
