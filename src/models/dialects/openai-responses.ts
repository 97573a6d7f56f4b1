import { ChatOpenAIResponses } from '@langchain/openai';
import type { JsonObject } from '../../schemas/json.js';
import { reportedFailure } from '../failure.js';
import { type Endpoint, urlOf } from '../providers.js';
import { type Dialect, type Draft, resultText, type Turn, type WireCall } from './dialect.js';

interface OutputItem {
  type: string;
  id?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  phase?: string;
  content?: { type: string; text?: string; refusal?: string }[];
  summary?: unknown[];
  encrypted_content?: string | null;
}

interface Response {
  status?: string;
  error?: unknown;
  incomplete_details?: { reason?: string } | null;
  output?: OutputItem[];
  usage?: { input_tokens?: number; output_tokens?: number } | null;
}

interface StreamEvent {
  type?: string;
  delta?: string;
  item?: OutputItem;
  response?: Response;
}

/** OpenAI's Responses API. Its reasoning models keep their reasoning between tool calls only here, and some exist only here. */
export function openAIResponses(endpoint: Endpoint): Dialect {
  const { temperature, top_p: topP, max_tokens: maxTokens, parallel_tool_calls } = endpoint.options;
  // The journal is the state, so OpenAI is asked to store nothing, and to hand the reasoning over encrypted.
  const model = new ChatOpenAIResponses({ model: endpoint.name, temperature, topP, maxTokens, zdrEnabled: true });
  const parameters = model.invocationParams({ include: ['reasoning.encrypted_content'] });
  const url = urlOf(endpoint, '/responses');

  return {
    nativeName: 'openai',
    media: model.profile.imageInputs === false ? undefined : /^image\/(?:png|jpeg|webp|gif)$/,
    callId: /^[\w-]{1,64}$/,
    url: () => url,
    // Strict is the default here, and would make every optional argument required.
    declare: (tools) =>
      tools.map(({ tool, alias, parameters: { schema } }) => ({
        type: 'function',
        name: alias,
        description: tool.description,
        parameters: schema,
        strict: false,
      })),
    takesFormat: () => true,
    body: ({ system, turns, toolsJson, format, stream }) => ({
      ...parameters,
      instructions: system || undefined,
      input: turns.flatMap(itemsOf),
      parallel_tool_calls: toolsJson ? parallel_tool_calls : undefined,
      text: format && {
        format: { type: 'json_schema', name: 'answer', schema: format.schema, strict: format.optionalKeys === 0 },
      },
      stream,
    }),
    reader,
  };
}

function itemsOf(turn: Turn): JsonObject[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.text }];
  // A reasoning item is refused unless something follows it.
  const last = turn.parts.findLastIndex((part) => (part.type === 'text' ? part.text : part.type === 'tool_call'));
  const items = turn.parts.slice(0, last + 1).map((part): JsonObject => {
    if (part.type === 'reasoning') return part.provider_data.data;
    if (part.type === 'text') return { role: 'assistant', content: part.text, ...part.provider_data?.data };
    return { type: 'function_call', call_id: part.id, name: part.name, arguments: JSON.stringify(part.arguments) };
  });
  const outputs = turn.calls.map((call) => ({
    type: 'function_call_output',
    call_id: call.id,
    output: outputOf(call),
  }));
  return [...items, ...outputs];
}

function outputOf(call: WireCall): unknown {
  if (call.media.length === 0) return resultText(call);
  const images = call.media.map(({ mime_type, data }) => ({
    type: 'input_image',
    image_url: `data:${mime_type};base64,${data}`,
  }));
  return [{ type: 'input_text', text: resultText(call) }, ...images];
}

function reader(draft: Draft): (event: unknown) => void {
  return (event) => {
    const { type, delta, item, response } = event as StreamEvent;
    if (type === 'response.output_text.delta' || type === 'response.refusal.delta') draft.addText(delta);
    else if (type === 'response.output_item.done' && item) addItem(draft, item);
    else if (type === 'error') throw reportedFailure(event);
    else if (response) end(draft, response);
    else if (type === undefined) {
      const whole = event as Response;
      for (const output of whole.output ?? []) {
        if (output.type === 'message')
          for (const part of output.content ?? []) draft.addText(part.text ?? part.refusal);
        addItem(draft, output);
      }
      end(draft, whole);
    }
  };
}

/** Takes all of a finished item but its text. */
function addItem(draft: Draft, item: OutputItem): void {
  const { type, id, summary = [], encrypted_content, phase } = item;
  if (type === 'function_call') draft.addCall({ id: item.call_id, name: item.name, arguments: item.arguments });
  if (type === 'reasoning' && encrypted_content) draft.addReasoning({ type, id, summary, encrypted_content });
  if (type !== 'message') return;
  if (item.content?.some((part) => part.type === 'refusal')) draft.finish = 'refusal';
  // Without its `phase`, a remark before a tool call reads as a final answer.
  const last = draft.parts.at(-1);
  if (phase && last?.type === 'text') last.provider_data ??= draft.providerData({ phase });
}

function end(draft: Draft, { status, error, incomplete_details, usage }: Response): void {
  draft.count(usage?.input_tokens, usage?.output_tokens);
  if (status === 'failed') throw reportedFailure({ error });
  if (draft.finish === 'refusal') return;
  if (status === 'completed') draft.finish = 'stop';
  if (status === 'incomplete') draft.finish = incomplete_details?.reason === 'content_filter' ? 'refusal' : 'length';
}
