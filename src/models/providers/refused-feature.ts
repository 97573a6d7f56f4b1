import type { Feature, Prompt } from './adapter.js';
import type { ProviderFailure } from './failure.js';

/** How Ollama, OpenAI, Gemini, OpenRouter, vLLM and llama.cpp say that a model does not support tools. */
const NO_TOOLS =
  /not support (?:tools|tool (?:use|call)|function call)|(?:\btools|tool (?:use|calling)|function calling)\W{0,2} (?:is|are) not (?:supported|enabled)|unsupported parameter: 'tools'|support tool use|enable-auto-tool-choice|requires --jinja/i;

/** How servers refuse a file: by its kind, by the request's size, or as content that is not a string. */
export const ABOUT_ATTACHMENTS =
  /image|vision|multi-?modal|pdf|document|\bfile|media|payload|too[ _]large|maximum size|\bcontent\b.{0,40}(?:string|type)|message format/i;

/**
 * Returns the optional part of a request that a failure blames, if any. There is no list of what each compatible server
 * and model supports, so their refusals are the only source. Some servers refuse with status 500.
 */
export function refusedFeature(failure: ProviderFailure, prompt: Prompt): Feature | undefined {
  const { status, message } = failure;
  // These have a known cause that no smaller request avoids, though a 413 may be the size of an image.
  if (!['request', 'unknown_model', 'server'].includes(failure.reason) && status !== 413) return undefined;
  const isRefusal = [400, 404, 413, 415, 422].includes(status);
  if (!isRefusal && status !== 500 && status !== 501) return undefined;

  const replies = prompt.turns.filter((turn) => turn.role === 'assistant');
  const hasAttachments = prompt.turns.some((turn) => turn.role === 'user' && turn.parts);
  const sentMedia = hasAttachments || replies.some(({ calls }) => calls.some(({ media }) => media.length > 0));
  const hasMedia = sentMedia && !prompt.without.has('media');
  const hasProviderData = replies.some(({ parts }) => parts.some((part) => part.provider_data));
  const named: [Feature, boolean, RegExp][] = [
    ['format', prompt.format !== undefined, /response_?format|json_?schema|output_config|mime type|grammar/i],
    ['tools', prompt.tools !== undefined, NO_TOOLS],
    ['media', hasMedia, /image|audio|vision|multi-?modal/i],
    // Signatures become invalid when a thread moves to another model, account or gateway.
    ['provider_data', hasProviderData, /signature|thinking|reasoning|encrypted/i],
    ['media', hasAttachments, ABOUT_ATTACHMENTS],
  ];
  const blamed = named.find(
    ([feature, wasSent, words]) => wasSent && !prompt.without.has(feature) && words.test(message),
  );
  if (blamed) return blamed[0];

  // Many refusals name no cause. An image that stays in a thread must not make every later turn fail.
  if (!isRefusal || status === 404) return undefined;
  if (hasMedia) return 'media';
  return prompt.format && 'format';
}
