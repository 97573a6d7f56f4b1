import { ChatGoogle } from '@langchain/google';
import type { JsonObject } from '../../schemas/json.js';
import { ProviderFailure } from '../failure.js';
import type { ReasoningPart, TextPart } from '../messages.js';
import { type Endpoint, geminiModel, urlOf } from '../providers.js';
import { type Dialect, type Draft, MEDIA_NOTE, type Turn, type WireCall } from './dialect.js';

interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name?: string; args?: unknown };
}

interface Generation {
  candidates?: { content?: { parts?: Part[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: { promptTokenCount?: number; candidatesTokenCount?: number; thoughtsTokenCount?: number };
}

/** From Gemini 3 on, a turn's first call needs a signature. Google gives this one for calls that another model made. */
const UNSIGNED = 'skip_thought_signature_validator';
const REFUSALS = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|LANGUAGE/;

/** ChatGoogle sends nothing here, and its own client would look for credentials in the environment. */
const NO_CLIENT = {
  hasApiKey: () => true,
  getProjectId: () => Promise.resolve(''),
  fetch: () => Promise.reject(new Error('Requests go through the transport')),
};

/** The Gemini API's `generateContent`. */
export function gemini(endpoint: Endpoint): Dialect {
  const { temperature, top_p: topP, max_tokens: maxOutputTokens } = endpoint.options;
  const name = geminiModel(endpoint);
  const settings = { model: endpoint.name, temperature, topP, maxOutputTokens };
  const model = new ChatGoogle({ ...settings, endpoint: endpoint.baseUrl, apiClient: NO_CLIENT });
  const { generationConfig } = model.invocationParams({}) as { generationConfig: JsonObject };
  const whole = urlOf(endpoint, `/v1beta/${name}:generateContent`);
  const streamed = urlOf(endpoint, `/v1beta/${name}:streamGenerateContent`);
  streamed.searchParams.set('alt', 'sse');

  return {
    nativeName: 'gemini',
    media: /^(?:image\/(?:png|jpeg|webp|hei[cf])|audio\/(?:wav|mp3|mpeg|aiff|aac|ogg|flac))$/,
    callId: /^[\w-]{1,64}$/,
    url: (stream) => (stream ? streamed : whole),
    declare: (tools) => [
      {
        functionDeclarations: tools.map(({ tool, alias, parameters: { shape, schema } }) => ({
          name: alias,
          description: tool.description || alias,
          // An object without properties is refused, so one that takes any keys needs the JSON Schema form.
          ...(shape.fields.size > 0
            ? { parameters: schema }
            : shape.rest && { parametersJsonSchema: { type: 'object', additionalProperties: true } }),
        })),
      },
    ],
    // Before Gemini 3, a JSON reply and function calling exclude each other.
    takesFormat: (_, withTools) => !withTools,
    body: ({ system, turns, format }) => ({
      systemInstruction: system ? { parts: [{ text: system }] } : undefined,
      contents: turns.flatMap(contentsOf),
      generationConfig: {
        ...generationConfig,
        candidateCount: undefined,
        ...(format && { responseMimeType: 'application/json', responseJsonSchema: format.schema }),
      },
    }),
    reader: (draft) => (event) => read(draft, event as Generation),
  };
}

function contentsOf(turn: Turn): JsonObject[] {
  if (turn.role === 'user') return [{ role: 'user', parts: [{ text: turn.text }] }];
  const isSigned = turn.calls.some((call) => call.provider_data?.data.thoughtSignature);
  const parts = turn.parts.map((part) =>
    !isSigned && part === turn.calls[0] ? { ...partOf(part), thoughtSignature: UNSIGNED } : partOf(part),
  );
  const media = turn.calls
    .flatMap((call) => call.media)
    .map(({ mime_type, data }) => ({ inlineData: { mimeType: mime_type, data } }));
  return [
    { role: 'model', parts },
    // This content must have exactly one part for each call.
    ...(turn.calls.length > 0 ? [{ role: 'user', parts: turn.calls.map(responseOf) }] : []),
    ...(media.length > 0 ? [{ role: 'user', parts: [{ text: MEDIA_NOTE }, ...media] }] : []),
  ];
}

function partOf(part: TextPart | ReasoningPart | WireCall): JsonObject {
  const own = part.provider_data?.data;
  if (part.type === 'tool_call') return { functionCall: { ...identify(part), args: part.arguments }, ...own };
  return { ...(part.type === 'text' && { text: part.text }), ...own };
}

function responseOf(call: WireCall): JsonObject {
  return { functionResponse: { ...identify(call), response: { [call.failed ? 'error' : 'output']: call.result } } };
}

/** Gemini pairs calls and results by position, and wants an id back only if it gave one. */
function identify({ id, hasProviderId, name }: WireCall): JsonObject {
  return hasProviderId ? { id, name } : { name };
}

function read(draft: Draft, { candidates, promptFeedback, usageMetadata: usage }: Generation): void {
  if (usage) draft.count(usage.promptTokenCount, (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0));
  if (promptFeedback?.blockReason) draft.finish = 'refusal';
  const candidate = candidates?.[0];
  for (const part of candidate?.content?.parts ?? []) addPart(draft, part);

  const reason = candidate?.finishReason;
  if (!reason || reason === 'FINISH_REASON_UNSPECIFIED') return;
  if (reason === 'STOP') draft.finish = 'stop';
  else if (reason === 'MAX_TOKENS') draft.finish = 'length';
  else if (REFUSALS.test(reason)) draft.finish = 'refusal';
  else throw new ProviderFailure('unusable', `finish reason ${reason}`);
}

/** A signature stays on the very part that it came with, even one whose text is empty. */
function addPart(draft: Draft, part: Part): void {
  const { text, thought, thoughtSignature, functionCall } = part;
  if (functionCall) {
    const call = draft.addCall({ ...functionCall, arguments: functionCall.args });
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
