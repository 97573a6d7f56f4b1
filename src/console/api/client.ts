// Paths are relative to the page, so that the console works under a proxy's prefix too.
import type { ErrorEnvelope } from '../../schemas/error.js';
import { Store } from '../store.js';
import { requireToken, session } from './session.js';

export class ApiError extends Error {
  /** A `status` of 0 means that no reply came. */
  constructor(
    message: string,
    readonly status = 0,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later with nothing changed. */
  get isPassing(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

interface Options {
  signal: AbortSignal;
  /** Makes the request a POST. */
  body?: object;
  headers?: Record<string, string>;
  /** Is tried in place of the session's. */
  token?: string;
}

/** Counts the changes that this page has made to runs, so that what shows runs can reload at once. */
export const changes = new Store(0);

export function noteChange(): void {
  changes.set(changes.value + 1);
}

export async function fetchJson<T>(path: string, options: Options): Promise<T> {
  return (await (await request(path, options)).json()) as T;
}

/** Gives only a successful response. */
export async function request(path: string, { signal, body, headers, token }: Options): Promise<Response> {
  const bearer = token ?? session.value.token;
  const response = await fetch(path, {
    signal,
    cache: 'no-store',
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
    headers: {
      ...(body && { 'content-type': 'application/json' }),
      ...(bearer !== undefined && { authorization: `Bearer ${bearer}` }),
      ...headers,
    },
  });
  if (response.ok) return response;
  const error = await errorOf(response);
  if (error.status === 401 && token === undefined && bearer === session.value.token) {
    if (session.value.refusal === undefined) requireToken(bearer === undefined ? '' : error.message);
  }
  throw error;
}

async function errorOf(response: Response): Promise<ApiError> {
  // A proxy's own failures are not in the envelope.
  const envelope = (await response.json().catch(() => null)) as Partial<ErrorEnvelope> | null;
  const message = envelope?.error?.message ?? `The service, or a proxy before it, answered ${response.status}.`;
  return new ApiError(message, response.status, Number(response.headers.get('retry-after')) * 1000 || 0);
}

export function toApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError('The service cannot be reached. Check that it is running.');
}

/** `crypto.randomUUID` is missing on a plain-http origin other than localhost. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
