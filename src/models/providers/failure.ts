import { isJsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import {
  CAUSED_BY_REQUEST,
  type FailureReason,
  failureReason,
  statedWindow,
  STATUS_BY_CODE,
} from './failure-reasons.js';

/** An error may quote a whole prompt, and its cause is near the start. */
const MAX_CLASSIFIED_CHARS = 4000;

interface FailureDetails {
  codes?: readonly string[];
  retryAfterMs?: number;
  /** True if nothing in the error gave a status, so that it counts as a 500 only for want of a better one. */
  isStatusAssumed?: boolean;
}

/** A failed request to a provider. Its message is the provider's own text, and must be redacted before it is shown. */
export class ProviderFailure extends Error {
  /** False once part of the reply has been streamed to the caller. */
  mayRepeat = true;
  readonly reason: FailureReason;
  readonly retryAfterMs?: number;
  /** Whether the provider seems to be down for everyone, as opposed to failing this one request. */
  readonly isOutage: boolean;

  constructor(
    /** `status`: the provider reported an error. `unusable`: it reported success, with an empty or malformed reply. */
    readonly kind: 'status' | 'connection' | 'unusable',
    text: string,
    readonly status = 0,
    { codes = [], retryAfterMs, isStatusAssumed }: FailureDetails = {},
  ) {
    super(text);
    const start = text.slice(0, MAX_CLASSIFIED_CHARS);
    if (kind === 'status') this.reason = failureReason(status, codes, start);
    else this.reason = kind === 'connection' ? kind : 'bad_output';
    this.retryAfterMs = retryAfterMs;
    const isServerDown = status > 501 || (status >= 500 && !isStatusAssumed && !CAUSED_BY_REQUEST.test(start));
    this.isOutage = kind === 'connection' || (this.reason === 'server' && isServerDown);
  }

  /** Whether waiting may help: a lost connection, a time-out, a rate limit or a 5xx that names no lasting cause. */
  get isTransient(): boolean {
    if (this.reason === 'server' || this.reason === 'bad_output') return this.status >= 500 || this.status === 408;
    return this.reason === 'connection' || this.reason === 'rate_limit';
  }

  get isWorthRetrying(): boolean {
    return ['connection', 'rate_limit', 'server', 'bad_output'].includes(this.reason);
  }

  get isRequestAtFault(): boolean {
    return this.isContextOverflow || (this.reason === 'request' && [400, 415, 422].includes(this.status));
  }

  get isContextOverflow(): boolean {
    return this.reason === 'overflow';
  }

  /** The window that an overflow's text states. */
  get contextTokens(): number | undefined {
    return statedWindow(this.message.slice(0, MAX_CLASSIFIED_CHARS));
  }
}

type Headers = Record<string, string | string[] | undefined>;

export function httpFailure(status: number, headers: Headers, body: string): ProviderFailure {
  const { text, codes } = readError(body);
  return new ProviderFailure('status', text || body, status, { codes, retryAfterMs: askedDelayMs(headers, body) });
}

/** Converts an error that arrived with status 200, as every error does once a stream has begun. */
export function reportedFailure(event: unknown): ProviderFailure {
  const { text, codes } = readError(event);
  const stated = codes.find((code) => /^[45]\d\d$/.test(code));
  const status = stated
    ? Number(stated)
    : STATUS_BY_CODE.find(([, name]) => codes.some((code) => name.test(code)))?.[0];
  const details = { codes, retryAfterMs: askedDelayMs({}, text), isStatusAssumed: status === undefined };
  return new ProviderFailure('status', text || 'no reason', status ?? 500, details);
}

const CODE_KEYS = ['code', 'error_code', 'error_type', 'provider_code', 'reason', 'limit_source', 'type', 'status'];
/** OpenRouter has the upstream server's whole error, as JSON text, in `metadata.raw`. Azure nests an `innererror`. */
const TEXT_KEYS = [
  'message',
  'msg',
  'error',
  'errors',
  'detail',
  'details',
  'metadata',
  'raw',
  'innererror',
  'inner_error',
];
const MAX_DEPTH = 12;
const MAX_LISTED = 5;

/** Collects the messages and codes of an error, and of the errors that it wraps, outermost first. */
function readError(error: unknown): { text: string; codes: string[] } {
  const texts = new Set<string>();
  const codes: string[] = [];
  let shownCode: string | undefined;

  function visit(value: unknown, depth: number): void {
    if (depth > MAX_DEPTH) return;
    if (typeof value === 'string') {
      const parsed = parseJson(value);
      if (typeof parsed === 'object') visit(parsed, depth + 1);
      else if (value.trim()) texts.add(value);
    }
    if (Array.isArray(value)) for (const item of value.slice(0, MAX_LISTED)) visit(item, depth + 1);
    if (!isJsonObject(value)) return;

    for (const key of CODE_KEYS) {
      const code = value[key];
      if (typeof code === 'string' || typeof code === 'number') codes.push(String(code));
    }
    if (typeof value.code === 'string') shownCode ??= value.code;
    // OpenRouter's moderation error has no code of its own.
    if (value.flagged_input !== undefined) codes.push('flagged_input');
    // Mistral and vLLM name a refused field only here.
    if (Array.isArray(value.loc)) texts.add(value.loc.join('.'));
    for (const key of TEXT_KEYS) visit(value[key], depth + 1);
    if (typeof value.n_ctx === 'number') texts.add(`n_ctx ${value.n_ctx}`);
  }

  visit(error, 0);
  const text = [...texts].join(': ');
  return { text: shownCode ? `${text} (${shownCode})`.trim() : text, codes };
}

/** OpenAI adds a header in milliseconds. Gemini puts the delay in the body, and a stream can put it only there. */
function askedDelayMs(headers: Headers, body: string): number | undefined {
  const after = String(headers['retry-after']);
  const [, amount, unit] = /(?:"retryDelay":\s*"|try again in |retry (?:in|after) )([\d.]+) ?(ms|s)/i.exec(body) ?? [];
  const readings = [
    Number(headers['retry-after-ms']),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(amount) * (unit === 'ms' ? 1 : 1000),
  ];
  return readings.find((ms) => Number.isFinite(ms) && ms >= 0);
}
