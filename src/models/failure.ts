import { isJsonObject } from '../schemas/json.js';
import { parseJson } from './json-answer.js';

/** One request to a provider that failed. Its message is the provider's own text, so it is not yet fit for a caller. */
export class ProviderFailure extends Error {
  /** False once part of the reply has been passed on. */
  mayRepeat = true;

  constructor(
    /** `status`: the provider named an error. `unusable`: it claimed success, with an empty or malformed reply. */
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

  get isTransient(): boolean {
    if (this.kind !== 'status') return true;
    return (this.status >= 500 || [408, 409, 429].includes(this.status)) && !this.isOutOfCredit;
  }

  /** Whether it says that the provider is down for everyone, rather than something about one request. */
  get isOutage(): boolean {
    return this.kind === 'connection' || this.status >= 500;
  }
}

type Headers = Record<string, string | string[] | undefined>;

export function httpFailure(status: number, headers: Headers, body: string): ProviderFailure {
  return new ProviderFailure('status', errorText(parseJson(body)) ?? body, status, retryAfterMs(headers, body));
}

/** An error that came under status 200, as any does once a stream has begun. */
export function reportedFailure(event: unknown): ProviderFailure {
  const error = isJsonObject(event) && isJsonObject(event.error) ? event.error : event;
  const { code, type } = isJsonObject(error) ? error : { code: undefined, type: undefined };
  const text = errorText(event) ?? 'no reason';
  if (typeof code === 'number' && code >= 400 && code < 600) return new ProviderFailure('status', text, code);
  const name = JSON.stringify([code, type]);
  if (/rate_limit|quota/.test(name)) return new ProviderFailure('status', text, 429);
  return new ProviderFailure('status', text, /invalid|context_length/.test(name) ? 400 : 500);
}

/** Providers nest it as `error.message`, `error` or `message`, and some gateways wrap that in a list. */
function errorText(body: unknown): string | undefined {
  if (typeof body === 'string') return body;
  if (Array.isArray(body)) return errorText(body[0]);
  if (!isJsonObject(body)) return undefined;
  if (typeof body.message !== 'string') return errorText(body.error);
  return typeof body.code === 'string' ? `${body.message} (${body.code})` : body.message;
}

/** OpenAI adds a header in milliseconds, and Gemini says it in the body. */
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
