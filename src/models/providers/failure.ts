import { isJsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import type { Feature, Prompt } from './adapter.js';

/** A failed request to a provider. Its message is the provider's own text, and must be redacted before it is shown. */
export class ProviderFailure extends Error {
  /** False once part of the reply has been streamed to the caller. */
  mayRepeat = true;

  constructor(
    /** `status`: the provider reported an error. `unusable`: it reported success, with an empty or malformed reply. */
    readonly kind: 'status' | 'connection' | 'unusable',
    text: string,
    readonly status = 0,
    readonly retryAfterMs?: number,
  ) {
    super(text);
  }

  get isOutOfCredit(): boolean {
    return this.status === 402 || (this.status < 500 && /insufficient_quota|credit balance/i.test(this.message));
  }

  /** Gemini answers a wrong key with a 400. */
  get isKeyRejected(): boolean {
    return this.status === 401 || this.status === 403 || (this.status === 400 && /API key/i.test(this.message));
  }

  get isContextOverflow(): boolean {
    if (this.kind !== 'status' || this.status === 429) return false;
    return this.status === 413 || /context[ _](?:length|size|window|limit)|too long|token count/i.test(this.message);
  }

  /** The window that an overflow's text states. */
  get contextTokens(): number | undefined {
    const found = /maximum context length is (\d+)|> (\d+)|tokens allowed \((\d+)/.exec(this.message);
    return found ? Number(found.slice(1).join('')) : undefined;
  }

  get isRequestAtFault(): boolean {
    return [400, 413, 422].includes(this.status) && !this.isKeyRejected && !this.isOutOfCredit;
  }

  get isTransient(): boolean {
    if (this.kind !== 'status') return true;
    return (this.status >= 500 || [408, 409, 429].includes(this.status)) && !this.isOutOfCredit;
  }

  /** Whether the provider seems to be down for everyone, as opposed to failing this one request. */
  get isOutage(): boolean {
    return this.kind === 'connection' || this.status >= 500;
  }
}

type Headers = Record<string, string | string[] | undefined>;

export function httpFailure(status: number, headers: Headers, body: string): ProviderFailure {
  return new ProviderFailure('status', errorText(parseJson(body)) ?? body, status, retryAfterMs(headers, body));
}

/** Converts an error that arrived with status 200, as every error does once a stream has begun. */
export function reportedFailure(event: unknown): ProviderFailure {
  const error = isJsonObject(event) && isJsonObject(event.error) ? event.error : event;
  const { code, type } = isJsonObject(error) ? error : { code: undefined, type: undefined };
  const text = errorText(event) ?? 'no reason';
  if (typeof code === 'number' && code >= 400 && code < 600) return new ProviderFailure('status', text, code);
  const name = JSON.stringify([code, type]);
  if (/rate_limit|quota/.test(name)) return new ProviderFailure('status', text, 429);
  return new ProviderFailure('status', text, /invalid|context_length/.test(name) ? 400 : 500);
}

/** Providers put the text in `error.message`, `error` or `message`, and some gateways wrap that in a list. */
function errorText(body: unknown): string | undefined {
  if (typeof body === 'string') return body;
  if (Array.isArray(body)) return errorText(body[0]);
  if (!isJsonObject(body)) return undefined;
  if (typeof body.message !== 'string') return errorText(body.error);
  return typeof body.code === 'string' ? `${body.message} (${body.code})` : body.message;
}

/** OpenAI adds a header in milliseconds, and Gemini puts the delay in the body. */
function retryAfterMs(headers: Headers, body: string): number | undefined {
  const after = String(headers['retry-after']);
  const readings = [
    Number(headers['retry-after-ms']),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return readings.find((ms) => Number.isFinite(ms) && ms >= 0);
}

/** How Ollama, OpenAI, Gemini, OpenRouter, vLLM and llama.cpp say that a model does not support tools. */
const NO_TOOLS =
  /not support (?:tools|tool (?:use|call)|function call)|(?:\btools|tool (?:use|calling)|function calling)\W{0,2} (?:is|are) not (?:supported|enabled)|unsupported parameter: 'tools'|support tool use|enable-auto-tool-choice|requires --jinja/i;

/**
 * Returns the optional part of a request that a failure blames, if any. There is no list of what each compatible server
 * and model supports, so their refusals are the only source. Some servers refuse with status 500.
 */
export function refusedFeature(failure: ProviderFailure, prompt: Prompt): Feature | undefined {
  const { status, message } = failure;
  if (failure.isContextOverflow && status !== 413) return undefined;
  const isRefusal = [400, 404, 413, 415, 422].includes(status) && !failure.isKeyRejected && !failure.isOutOfCredit;
  if (!isRefusal && status !== 500 && status !== 501) return undefined;

  const replies = prompt.turns.filter((turn) => turn.role === 'assistant');
  const hasMedia = replies.some(({ calls }) => calls.some(({ media }) => media.length > 0));
  const hasProviderData = replies.some(({ parts }) => parts.some((part) => part.provider_data));
  const named: [Feature, boolean, RegExp][] = [
    ['format', prompt.format !== undefined, /response_?format|json_?schema|output_config|mime type|grammar/i],
    ['tools', prompt.tools !== undefined, NO_TOOLS],
    ['media', hasMedia, /image|audio|vision|multi-?modal/i],
    // Signatures become invalid when a thread moves to another model, account or gateway.
    ['provider_data', hasProviderData, /signature|thinking|reasoning|encrypted/i],
    ['stream_options', prompt.stream, /stream_options/],
    ['max_tokens', true, /use 'max_completion_tokens'/i],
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
