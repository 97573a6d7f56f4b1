import { ChatOpenAIResponses } from '@langchain/openai';
import type { Responses } from 'openai/resources/responses/responses';
import type { ReasoningEffort } from 'openai/resources/shared';
import { markNumbers, reviveNumbers, stringifyJson } from '../../lib/json.js';
import type { JsonObject } from '../../schemas/json.js';
import type { ContentPart } from '../messages.js';
import type { ModelTool } from '../tool-set.js';
import type { PastCall, Prompt, PromptTurn, ProviderAdapter, ReplyDraft } from './adapter.js';
import { dataUrl, PDF_NAME, resultText, SIMPLE_CALL_ID, WEB_IMAGES } from './adapter.js';
import type { Endpoint } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { withOpenAIClient } from './openai-client.js';
import { ResponsesReply } from './openai-responses-reply.js';

/** Without `parseAs`, the client throws when a reply to an output schema is not pure JSON. Our caller handles that. */
const REQUEST_OPTIONS = { maxRetries: 0, parseAs: null };
/** How OpenAI's models that do not reason, and servers that do not encrypt, refuse a request for encrypted reasoning. */
const NO_ENCRYPTED_REASONING = /encrypted content is not supported|['"`]include['"`]|reasoning\.encrypted_content/i;

/** OpenAI's Responses API. Only this API keeps reasoning between tool calls, and some models have no other. */
export function openAIResponsesAdapter(endpoint: Endpoint): ProviderAdapter {
  const { profile } = new ChatOpenAIResponses({ model: endpoint.name });
  let includesReasoning = true;

  return {
    // Another host cannot decrypt OpenAI's reasoning, and `openai@<host>` names the data of Chat Completions.
    provider: endpoint.isOfficial ? 'openai' : `openai-responses@${new URL(endpoint.baseUrl).host}`,
    media: profile.imageInputs === false ? undefined : WEB_IMAGES,
    takesPdf: profile.imageInputs !== false,
    callId: SIMPLE_CALL_ID,
    supportsFormat: () => true,
    async send(prompt, draft, signal) {
      const included = includesReasoning;
      try {
        await send(endpoint, prompt, included, draft, signal);
      } catch (error) {
        if (!included || !(error instanceof ProviderFailure) || !NO_ENCRYPTED_REASONING.test(error.message))
          throw error;
        includesReasoning = false;
        await send(endpoint, prompt, false, draft, signal);
      }
    },
  };
}

function send(
  endpoint: Endpoint,
  prompt: Prompt,
  includesReasoning: boolean,
  draft: ReplyDraft,
  signal: AbortSignal,
): Promise<void> {
  const { system, turns, tools, format, stream } = prompt;
  const { temperature, top_p: topP, max_tokens: maxTokens, parallel_tool_calls, extra_body } = endpoint.options;
  const effort = endpoint.options.reasoning_effort as ReasoningEffort | undefined;
  return withOpenAIClient(endpoint, { path: '/responses', stream, extraBody: extra_body, signal }, async (settings) => {
    // The journal holds the state, so OpenAI is asked to store nothing and to return the reasoning encrypted.
    const model = new ChatOpenAIResponses({ ...settings, temperature, topP, maxTokens, zdrEnabled: true });
    const request: Responses.ResponseCreateParams = {
      ...model.invocationParams({}),
      include: includesReasoning ? ['reasoning.encrypted_content'] : undefined,
      reasoning: effort && { effort },
      instructions: system || undefined,
      input: turns.flatMap(itemsOf),
      tools: tools && [...tools.byAlias.values()].map(declare),
      parallel_tool_calls: tools && parallel_tool_calls,
      text: format && {
        format: {
          type: 'json_schema',
          name: 'answer',
          schema: markNumbers(format.schema),
          strict: format.optionalKeys === 0,
        },
      },
    };
    // The model's `stream` and `invoke` would hide `response.failed`, merge reasoning items, repair cut-off
    // arguments and send traces to LangSmith, so the raw events are read instead.
    const events = stream
      ? await model.completionWithRetry({ ...request, stream }, REQUEST_OPTIONS)
      : [await model.completionWithRetry({ ...request, stream }, REQUEST_OPTIONS)];
    const reply = new ResponsesReply(draft, endpoint.name);
    for await (const event of events) reply.read(reviveNumbers(event));
    reply.end();
  });
}

/** Strict mode is the default in this API, and would make every optional argument required. */
function declare({ alias, description, parameters }: ModelTool): Responses.FunctionTool {
  return { type: 'function', name: alias, description, parameters: markNumbers(parameters.schema), strict: false };
}

function itemsOf(turn: PromptTurn): Responses.ResponseInputItem[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.parts?.map(userPart) ?? turn.text }];
  // The API refuses a reasoning item unless text or a call follows it.
  const last = turn.parts.findLastIndex((part) => (part.type === 'text' ? part.text : part.type === 'tool_call'));
  const items = turn.parts.slice(0, last + 1).map((part): Responses.ResponseInputItem => {
    if (part.type === 'reasoning') return part.provider_data.data as JsonObject & Responses.ResponseReasoningItem;
    if (part.type === 'text') return { role: 'assistant', content: part.text, ...part.provider_data?.data };
    return { type: 'function_call', call_id: part.id, name: part.name, arguments: stringifyJson(part.arguments) };
  });
  return [...items, ...turn.calls.map(outputOf)];
}

function userPart(part: ContentPart): Responses.ResponseInputContent {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  if (part.type === 'image') return { type: 'input_image', image_url: dataUrl(part), detail: 'auto' };
  return { type: 'input_file', filename: PDF_NAME, file_data: dataUrl(part) };
}

function outputOf(call: PastCall): Responses.ResponseInputItem.FunctionCallOutput {
  const text = resultText(call);
  const images = call.media.map((part) => ({ type: 'input_image' as const, image_url: dataUrl(part) }));
  const output = images.length > 0 ? [{ type: 'input_text' as const, text }, ...images] : text;
  return { type: 'function_call_output', call_id: call.id, output };
}
