import { parseExactJson, stringifyJson } from '../../lib/json.js';
import type { ErrorBody, ErrorEnvelope } from '../../schemas/error.js';
import { causeOf } from '../format.js';
import { forgetStored, readStored, Store, useStore, writeStored } from '../store.js';

export class ApiError extends Error {
  /** A `status` of 0 means that no reply came. `body` is missing unless the service itself gave the error. */
  constructor(
    message: string,
    readonly status = 0,
    readonly retryAfterMs = 0,
    readonly body?: ErrorBody,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later. */
  get isTransient(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

interface Options {
  signal: AbortSignal;
  /** By default POST if there is a body, and otherwise GET. */
  method?: 'PUT' | 'DELETE';
  /** A `Blob` is sent as it is, and anything else as JSON. */
  body?: object;
  headers?: Record<string, string>;
  /** Used instead of the session's token. */
  token?: string;
}

/** Counts the changes that this page has made to runs. Views that show runs reload when it changes. */
export const changes = new Store(0);

export function notifyRunsChanged(): void {
  changes.set(changes.value + 1);
}

export async function fetchJson<T>(path: string, options: Options): Promise<T> {
  const response = await request(path, options);
  if (!response.headers.get('content-type')?.includes('json')) {
    throw new ApiError('Something other than the service answered, such as the sign-in page of a proxy.', 502);
  }
  return parseExactJson(await response.text()) as T;
}

/**
 * Sends a request, and throws unless it succeeds. `path` is relative, so the console also works under a proxy's prefix.
 */
export async function request(path: string, { signal, method, body, headers, token }: Options): Promise<Response> {
  const bearer = token ?? session.value.token;
  const response = await fetch(path, {
    signal,
    cache: 'no-store',
    method: method ?? (body ? 'POST' : 'GET'),
    body: body instanceof Blob ? body : body && stringifyJson(body),
    headers: {
      ...(body && !(body instanceof Blob) && { 'content-type': 'application/json' }),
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
  // An error from a proxy does not have the service's error format.
  const envelope = (await response.json().catch(() => null)) as Partial<ErrorEnvelope> | null;
  const body = typeof envelope?.error?.type === 'string' ? envelope.error : undefined;
  const message = body ? causeOf(body.message) : `The service, or a proxy before it, answered ${response.status}.`;
  return new ApiError(message, response.status, Number(response.headers.get('retry-after')) * 1000 || 0, body);
}

export function toApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError('The service cannot be reached. Check that it is running.');
}

/** `crypto.randomUUID` is missing on a plain-http origin other than localhost. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

interface Session {
  token?: string;
  /** Set while a token is required. It is the reason that the last token was rejected, or empty if none was sent. */
  refusal?: string;
}

const session = new Store<Session>({ token: readStored('token') });

export function useSession(): Session {
  return useStore(session);
}

export function signIn(token: string): void {
  writeStored('token', token);
  session.set({ token });
}

/** Also leaves the page, whose address may name a conversation. */
export function signOut(): void {
  requireToken('');
  history.replaceState(null, '', location.pathname);
}

function requireToken(refusal: string): void {
  forgetStored();
  session.set({ refusal });
}
