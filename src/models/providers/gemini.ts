import type {
  EmbedContentResponse,
  Content,
  GenerateContentResponse,
  GenerationConfig,
  Part,
  Tool,
} from '@google/genai';
import type { TextPart } from '../messages.js';
import type { PastCall, PromptTurn, ProviderAdapter, ReplyDraft, TurnPart } from './adapter.js';
import { MEDIA_NOTE, SIMPLE_CALL_ID, toolSerializer } from './adapter.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { postJson } from './transport.js';

/** From Gemini 3 on, a turn's first call needs a signature. Google documents this one for calls by another model. */
const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator';
const REFUSALS = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|LANGUAGE/;

const toolsJson = toolSerializer<Tool>((tools) => [
  {
    functionDeclarations: tools.map(({ tool, alias, parameters: { shape, schema } }) => ({
      name: alias,
      description: tool.description || alias,
      // The API refuses an object without properties, so one that accepts any keys needs the JSON Schema form.
      ...(shape.fields.size > 0
        ? { parameters: schema }
        : shape.rest && { parametersJsonSchema: { type: 'object', additionalProperties: true } }),
    })),
  },
]);

/** The Gemini API's `generateContent`. */
export function geminiAdapter(endpoint: Endpoint): ProviderAdapter {
  const { temperature, top_p: topP, max_tokens: maxOutputTokens } = endpoint.options;
  const wholeUrl = urlOf(endpoint, `/v1beta/${resourceName(endpoint)}:generateContent`);
  const streamUrl = urlOf(endpoint, `/v1beta/${resourceName(endpoint)}:streamGenerateContent`);
  streamUrl.searchParams.set('alt', 'sse');

  return {
    provider: 'gemini',
    media: /^(?:image\/(?:png|jpeg|webp|hei[cf])|audio\/(?:wav|mp3|mpeg|aiff|aac|ogg|flac))$/,
    callId: SIMPLE_CALL_ID,
    // Before Gemini 3, a JSON reply and function calling exclude each other.
    supportsFormat: (_, withTools) => !withTools,
    send(prompt, draft, signal) {
      const { system, turns, format, stream } = prompt;
      const asJson = format && { responseMimeType: 'application/json', responseJsonSchema: format.schema };
      const body = JSON.stringify({
        systemInstruction: system ? ({ parts: [{ text: system }] } satisfies Content) : undefined,
        contents: turns.flatMap(contentsOf),
        generationConfig: { temperature, topP, maxOutputTokens, ...asJson } satisfies GenerationConfig,
      });
      const request = { url: stream ? streamUrl : wholeUrl, headers: endpoint.headers, body, signal };
      return postJson({ ...request, toolsJson: toolsJson(prompt) }, (event) =>
        readEvent(draft, event as GenerateContentResponse),
      );
    },
  };
}

export async function geminiEmbeddings(endpoint: Endpoint, texts: string[], signal: AbortSignal): Promise<unknown[]> {
  const model = resourceName(endpoint);
  const url = urlOf(endpoint, `/v1beta/${model}:batchEmbedContents`);
  const body = JSON.stringify({ requests: texts.map((text) => ({ model, content: { parts: [{ text }] } })) });
  let vectors: unknown[] = [];
  await postJson({ url, headers: endpoint.headers, body, signal }, (reply) => {
    vectors = (reply as EmbedContentResponse).embeddings?.map((item) => item.values) ?? [];
  });
  return vectors;
}

/** Google's model lists write names with the `models/` prefix, and its guides without, so both are accepted. */
function resourceName({ name }: Endpoint): string {
  return `models/${encodeURIComponent(name.replace(/^models\//, ''))}`;
}

function contentsOf(turn: PromptTurn): Content[] {
  if (turn.role === 'user') return [{ role: 'user', parts: [{ text: turn.text }] }];
  const isSigned = turn.calls.some((call) => call.provider_data?.data.thoughtSignature);
  const parts = turn.parts.map((part) =>
    !isSigned && part === turn.calls[0] ? { ...partOf(part), thoughtSignature: PLACEHOLDER_SIGNATURE } : partOf(part),
  );
  const media = turn.calls
    .flatMap((call) => call.media)
    .map(({ mime_type, data }): Part => ({ inlineData: { mimeType: mime_type, data } }));
  return [
    { role: 'model', parts },
    // This content must have exactly one part for each call.
    ...(turn.calls.length > 0 ? [{ role: 'user', parts: turn.calls.map(responseOf) }] : []),
    ...(media.length > 0 ? [{ role: 'user', parts: [{ text: MEDIA_NOTE }, ...media] }] : []),
  ];
}

function partOf(part: TurnPart): Part {
  const data = part.provider_data?.data;
  if (part.type === 'tool_call') return { functionCall: { ...identify(part), args: part.arguments }, ...data };
  return { ...(part.type === 'text' && { text: part.text }), ...data };
}

function responseOf(call: PastCall): Part {
  return { functionResponse: { ...identify(call), response: { [call.failed ? 'error' : 'output']: call.result } } };
}

/** Gemini pairs calls and results by position, and expects an id back only if it sent one. */
function identify({ id, hasProviderId, name }: PastCall): { id?: string; name: string } {
  return hasProviderId ? { id, name } : { name };
}

function readEvent(draft: ReplyDraft, { candidates, promptFeedback, usageMetadata }: GenerateContentResponse): void {
  if (usageMetadata) {
    const { promptTokenCount, candidatesTokenCount, thoughtsTokenCount } = usageMetadata;
    draft.setUsage(promptTokenCount, (candidatesTokenCount ?? 0) + (thoughtsTokenCount ?? 0));
  }
  if (promptFeedback?.blockReason) draft.finish = 'refusal';
  for (const part of candidates?.[0]?.content?.parts ?? []) addPart(draft, part);

  const reason: string | undefined = candidates?.[0]?.finishReason;
  if (!reason || reason === 'FINISH_REASON_UNSPECIFIED') return;
  if (reason === 'STOP') draft.finish = 'stop';
  else if (reason === 'MAX_TOKENS') draft.finish = 'length';
  else if (REFUSALS.test(reason)) draft.finish = 'refusal';
  else throw new ProviderFailure('unusable', `finish reason ${reason}`);
}

/** A signature must stay on the part that it came with, even if that part's text is empty. */
function addPart(draft: ReplyDraft, part: Part): void {
  const { text, thought, thoughtSignature, functionCall } = part;
  if (functionCall) {
    const call = draft.addCall(functionCall.id, functionCall.name, functionCall.args);
    if (thoughtSignature) call.provider_data = draft.providerData({ thoughtSignature });
  } else if (thought) {
    if (thoughtSignature) draft.addReasoning({ ...part });
  } else if (thoughtSignature) {
    const signed: TextPart = { type: 'text', text: '' };
    draft.parts.push(signed);
    draft.addText(text);
    signed.provider_data = draft.providerData({ thoughtSignature });
  } else draft.addText(text);
}
