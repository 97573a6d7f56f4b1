import type {
  EmbedContentResponse,
  Content,
  GenerateContentResponse,
  GenerationConfig,
  Part,
  ThinkingConfig,
  ThinkingLevel,
  Tool,
} from '@google/genai';
import { ServiceError } from '../../errors.js';
import type { ContentPart, TextPart } from '../messages.js';
import type { PastCall, PromptTurn, ProviderAdapter, ReplyDraft, TurnPart } from './adapter.js';
import { MEDIA_NOTE, PLACEHOLDER_SIGNATURE, SIMPLE_CALL_ID, toolSerializer } from './adapter.js';
import { sendUntilComplete } from './continuation.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { postJson } from './transport.js';

const REFUSALS = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|LANGUAGE|ESCALATION|PUP_LIMITED|MODEL_ARMOR/;
const BUDGETS = new Map(Object.entries({ none: 0, minimal: 512, low: 1024, medium: 8192, high: 24_576 }));
/** Gemini 2.5 Pro cannot turn thinking off. */
const MIN_PRO_BUDGET = 128;

const toolsJson = toolSerializer<Tool>((tools) => [
  {
    functionDeclarations: tools.map(({ alias, description, parameters: { shape, schema } }) => ({
      name: alias,
      description,
      // The API refuses an object without properties, so one that accepts any keys needs the JSON Schema form.
      ...(shape.fields.size > 0
        ? { parameters: schema }
        : shape.rest && { parametersJsonSchema: { type: 'object', additionalProperties: true } }),
    })),
  },
]);

/** The Gemini API's `generateContent`. */
export function geminiAdapter(endpoint: Endpoint): ProviderAdapter {
  const { temperature, top_p: topP, max_tokens: maxOutputTokens, extra_body: extraBody } = endpoint.options;
  const { headers } = endpoint;
  const thinkingConfig = thinkingOf(endpoint);
  const wholeUrl = urlOf(endpoint, `/v1beta/${resourceName(endpoint)}:generateContent`);
  const streamUrl = urlOf(endpoint, `/v1beta/${resourceName(endpoint)}:streamGenerateContent`);
  streamUrl.searchParams.set('alt', 'sse');

  return {
    provider: 'gemini',
    media: /^(?:image\/(?:png|jpeg|webp|hei[cf])|audio\/(?:wav|mp3|mpeg|aiff|aac|ogg|flac))$/,
    takesPdf: true,
    callId: SIMPLE_CALL_ID,
    // Before Gemini 3, a JSON reply and function calling exclude each other.
    supportsFormat: (_, withTools) => !withTools,
    send(prompt, draft, signal) {
      const { system, turns, format, stream } = prompt;
      const asJson = format && { responseMimeType: 'application/json', responseJsonSchema: format.schema };
      const systemInstruction: Content | undefined = system.trim() ? { parts: [{ text: system }] } : undefined;
      const generationConfig: GenerationConfig = { temperature, topP, maxOutputTokens, thinkingConfig, ...asJson };
      const contents = turns.flatMap(contentsOf);
      const request = { url: stream ? streamUrl : wholeUrl, headers, extraBody, toolsJson: toolsJson(prompt), signal };
      let continuationToken: string | undefined;

      return sendUntilComplete(draft, async () => {
        // A token resumes the same request. Without one, the model is shown its text so far and asked to go on.
        const soFar = continuationToken || draft.text === '' ? [] : unfinishedTurn(draft.text);
        const body = { systemInstruction, contents: [...contents, ...soFar], generationConfig, continuationToken };
        let isUnfinished = false;
        continuationToken = undefined;
        await postJson({ ...request, body }, (event) => {
          const response = event as GenerateContentResponse;
          const reason: string | undefined = response.candidates?.[0]?.finishReason;
          continuationToken = response.candidates?.[0]?.continuationToken ?? continuationToken;
          isUnfinished ||= reason === 'CONTINUATION';
          readEvent(draft, response);
        });
        return isUnfinished && (continuationToken !== undefined || draft.calls.length === 0);
      });
    },
  };
}

/** Gemini 2.5 takes a budget in tokens, and later models a level. Earlier ones do not think, and refuse both. */
function thinkingOf({ id, name, options: { reasoning_effort } }: Endpoint): ThinkingConfig | undefined {
  const effort = reasoning_effort?.toLowerCase();
  const version = Number(/gemini-(\d+(?:\.\d)?)/.exec(name)?.[1] ?? Infinity);
  if (effort === undefined || version < 2.5) return undefined;
  const isFlash = name.includes('flash');
  if (version < 3) {
    const budget = BUDGETS.get(effort);
    if (budget !== undefined) return { thinkingBudget: isFlash ? budget : Math.max(budget, MIN_PRO_BUDGET) };
    const message = `Model '${id}' does not take its model_options: reasoning_effort must be one of ${[...BUDGETS.keys()].join(', ')}.`;
    throw new ServiceError('agent_config_error', message);
  }
  let level = effort;
  // No model from Gemini 3 on can turn thinking off, and only the earlier Flash models have the level `minimal`.
  if (effort === 'none') level = isFlash && version <= 3.5 ? 'minimal' : 'low';
  if (effort === 'medium' && version === 3 && !isFlash) level = 'high';
  return { thinkingLevel: level.toUpperCase() as ThinkingLevel };
}

function unfinishedTurn(text: string): Content[] {
  return [
    { role: 'model', parts: [{ text }] },
    { role: 'user', parts: [{ text: 'Continue exactly where you stopped.' }] },
  ];
}

export async function geminiEmbeddings(endpoint: Endpoint, texts: string[], signal: AbortSignal): Promise<unknown[]> {
  const model = resourceName(endpoint);
  const url = urlOf(endpoint, `/v1beta/${model}:batchEmbedContents`);
  const body = { requests: texts.map((text) => ({ model, content: { parts: [{ text }] } })) };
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
  if (turn.role === 'user') return [{ role: 'user', parts: turn.parts?.map(userPart) ?? [{ text: turn.text }] }];
  const isSigned = turn.calls.some((call) => call.provider_data?.data.thoughtSignature);
  // The API refuses an empty text, unless it carries a signature.
  const kept = turn.parts.filter((part) => part.type !== 'text' || part.text !== '' || part.provider_data);
  const parts = kept.map((part) =>
    !isSigned && part === turn.calls[0] ? { ...partOf(part), thoughtSignature: PLACEHOLDER_SIGNATURE } : partOf(part),
  );
  const media = turn.calls.flatMap((call) => call.media).map(userPart);
  return [
    { role: 'model', parts },
    // This content must have exactly one part for each call.
    ...(turn.calls.length > 0 ? [{ role: 'user', parts: turn.calls.map(responseOf) }] : []),
    ...(media.length > 0 ? [{ role: 'user', parts: [{ text: MEDIA_NOTE }, ...media] }] : []),
  ];
}

function userPart(part: ContentPart): Part {
  return part.type === 'text' ? { text: part.text } : { inlineData: { mimeType: part.mime_type, data: part.data } };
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

function readEvent(draft: ReplyDraft, response: GenerateContentResponse): void {
  const { candidates, promptFeedback, usageMetadata } = response;
  draft.setResponse(response.responseId, response.modelVersion);
  if (usageMetadata) {
    const { promptTokenCount, toolUsePromptTokenCount, cachedContentTokenCount: cached } = usageMetadata;
    const { candidatesTokenCount, thoughtsTokenCount: reasoning } = usageMetadata;
    // The prompt's count includes what was cached. Thoughts, and the results of Google's own tools, are counted apart.
    const input = promptTokenCount && promptTokenCount + (toolUsePromptTokenCount ?? 0);
    draft.setUsage(input, (candidatesTokenCount ?? 0) + (reasoning ?? 0), { cached, reasoning });
  }
  if (promptFeedback?.blockReason) draft.finish = 'refusal';
  for (const part of candidates?.[0]?.content?.parts ?? []) addPart(draft, part);

  const reason: string | undefined = candidates?.[0]?.finishReason;
  if (!reason || reason === 'FINISH_REASON_UNSPECIFIED') return;
  if (reason === 'STOP' || reason === 'CONTINUATION') draft.finish = 'stop';
  else if (reason === 'MAX_TOKENS') draft.finish = 'length';
  else if (REFUSALS.test(reason)) draft.finish = 'refusal';
  // This is the refusal that other models send with status 400, and the same request would get it again.
  else if (reason === 'MISSING_THOUGHT_SIGNATURE') throw new ProviderFailure('status', `finish reason ${reason}`, 400);
  else throw new ProviderFailure('unusable', `finish reason ${reason}`);
}

/** A signature must stay on the part that it came with, even if that part's text is empty. */
function addPart(draft: ReplyDraft, part: Part): void {
  const { text, thought, thoughtSignature, functionCall } = part;
  if (functionCall) {
    const call = draft.addCall(functionCall.id, functionCall.name, functionCall.args);
    if (thoughtSignature) call.provider_data = draft.providerData({ thoughtSignature });
  } else if (thought) {
    draft.showReasoning(text);
    if (thoughtSignature) draft.addReasoning({ ...part });
  } else if (thoughtSignature) {
    const signed: TextPart = { type: 'text', text: '' };
    draft.parts.push(signed);
    draft.addText(text);
    signed.provider_data = draft.providerData({ thoughtSignature });
  } else draft.addText(text);
}
