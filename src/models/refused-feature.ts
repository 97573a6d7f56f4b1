import type { Feature, Prompt } from './dialects/dialect.js';
import type { ProviderFailure } from './failure.js';

/** As Ollama, OpenAI, Gemini, OpenRouter, vLLM and llama.cpp put it. */
const NO_TOOLS =
  /not support (?:tools|tool (?:use|call)|function call)|(?:\btools|tool (?:use|calling)|function calling)\W{0,2} (?:is|are) not (?:supported|enabled)|unsupported parameter: 'tools'|support tool use|enable-auto-tool-choice|requires --jinja/i;

/**
 * The part of a request that a failure blames, if the request can do without it. No list says what each compatible
 * server and model takes, so their refusals are the only source. Some give theirs under status 500.
 */
export function refusedFeature(failure: ProviderFailure, prompt: Prompt): Feature | undefined {
  const { status, message } = failure;
  const isRefusal = [400, 404, 413, 415, 422].includes(status) && !failure.isKeyRejected && !failure.isOutOfCredit;
  if (!isRefusal && status !== 500 && status !== 501) return undefined;

  const replies = prompt.turns.filter((turn) => turn.role === 'assistant');
  const hasMedia = replies.some(({ calls }) => calls.some(({ media }) => media.length > 0));
  const hasNative = replies.some(({ parts }) => parts.some((part) => part.provider_data));
  const named: [Feature, boolean, RegExp][] = [
    ['format', prompt.format !== undefined, /response_?format|json_?schema|output_config|mime type|grammar/i],
    ['tools', prompt.toolsJson !== undefined, NO_TOOLS],
    ['media', hasMedia, /image|audio|vision|multi-?modal/i],
    // Signatures lapse when a thread moves to another model, account or gateway.
    ['native', hasNative, /signature|thinking|reasoning|encrypted/i],
    ['stream_options', prompt.stream, /stream_options/],
    ['max_tokens', true, /use 'max_completion_tokens'/i],
  ];
  const blamed = named.find(
    ([feature, wasSent, words]) => wasSent && !prompt.without.has(feature) && words.test(message),
  );
  if (blamed) return blamed[0];

  // Many refusals name nothing. An image that stays in a thread must not fail its every turn.
  if (!isRefusal || status === 404) return undefined;
  if (hasMedia) return 'media';
  return prompt.format && 'format';
}
