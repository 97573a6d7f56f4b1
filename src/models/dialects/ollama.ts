import { ChatOllama } from '@langchain/ollama';
import type { JsonObject } from '../../schemas/json.js';
import { type Endpoint, ollamaWindow, urlOf } from '../providers.js';
import { type Dialect, type Draft, MEDIA_NOTE, type Prompt, resultText, type Turn } from './dialect.js';

interface ChatResponse {
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown } }[] | null;
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

const CHARS_PER_TOKEN = 4;

/** Ollama's own API, since its OpenAI-compatible one has no way to set the context window. */
export function ollama(endpoint: Endpoint): Dialect {
  const { temperature, top_p: topP, max_tokens: numPredict } = endpoint.options;
  const numCtx = ollamaWindow(endpoint.options);
  const { name, baseUrl } = endpoint;
  const parameters = new ChatOllama({ model: name, baseUrl, temperature, topP, numPredict, numCtx }).invocationParams();
  const url = urlOf(endpoint, '/api/chat');

  return {
    nativeName: 'ollama',
    media: /^image\/(?:png|jpeg|webp)$/,
    callId: /^[\w-]{1,64}$/,
    url: () => url,
    declare: (tools) =>
      tools.map(({ tool, alias, parameters: { schema } }) => ({
        type: 'function',
        function: { name: alias, description: tool.description, parameters: schema },
      })),
    // A format is enforced by grammar, which stops the model from calling any tool.
    takesFormat: (_, withTools) => !withTools,
    body: ({ system, turns, format, stream }) => ({
      ...parameters,
      messages: [...(system ? [{ role: 'system', content: system }] : []), ...turns.flatMap(messagesOf)],
      format: format?.schema,
      stream,
    }),
    reader,
    // Ollama drops what does not fit without a word, and counts only what is left.
    warnings: (prompt, usage) =>
      Math.max(estimateTokens(prompt), usage.input_tokens + usage.output_tokens) < numCtx
        ? []
        : [
            `The prompt seems to overflow the context window of '${endpoint.id}' (${numCtx} tokens), and Ollama drops what does not fit. Raise model_options.num_ctx, or give the agent fewer tools.`,
          ],
  };
}

function messagesOf(turn: Turn): JsonObject[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.text }];
  if (turn.calls.length === 0) return [{ role: 'assistant', content: turn.text }];
  const calls = turn.calls.map(({ id, name, arguments: args }) => ({ id, function: { name, arguments: args } }));
  const images = turn.calls.flatMap(({ media }) => media.map(({ data }) => data));
  return [
    {
      role: 'assistant',
      content: turn.text,
      ...turn.parts.find((part) => part.provider_data)?.provider_data?.data,
      tool_calls: calls,
    },
    ...turn.calls.map((call) => ({
      role: 'tool',
      tool_call_id: call.id,
      tool_name: call.name,
      content: resultText(call),
    })),
    ...(images.length > 0 ? [{ role: 'user', content: MEDIA_NOTE, images }] : []),
  ];
}

function reader(draft: Draft): (event: unknown) => void {
  let thinking = '';
  return (event) => {
    const { message, done, done_reason, prompt_eval_count, eval_count } = event as ChatResponse;
    draft.addText(message?.content);
    thinking += message?.thinking ?? '';
    for (const { id, function: invoked } of message?.tool_calls ?? []) {
      draft.addCall({ id, name: invoked?.name, arguments: invoked?.arguments });
    }
    if (!done) return;
    // Thinking is only ever sent back with calls, so an answer's is not worth storing.
    if (thinking && draft.calls.length > 0) draft.addReasoning({ thinking }, 'first');
    draft.count(prompt_eval_count, eval_count);
    draft.finish = done_reason === 'length' ? 'length' : 'stop';
  };
}

function estimateTokens({ system, toolsJson = '', turns }: Prompt): number {
  let chars = system.length + toolsJson.length;
  for (const turn of turns) {
    chars += turn.text.length;
    if (turn.role === 'user') continue;
    for (const call of turn.calls) chars += JSON.stringify(call.arguments).length + call.result.length;
  }
  return chars / CHARS_PER_TOKEN;
}
