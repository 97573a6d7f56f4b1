import { parseExactJson, stringifyJson } from '../../lib/json.js';
import type { ErrorEnvelope } from '../../schemas/error.js';
import { Store, useStore } from '../store.js';

export class ApiError extends Error {
  /** A `status` of 0 means that no reply came. */
  constructor(
    message: string,
    readonly status = 0,
    readonly retryAfterMs = 0,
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
  /** Makes the request a POST. */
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
  return parseExactJson(await (await request(path, options)).text()) as T;
}

/**
 * Sends a request, and throws unless it succeeds. `path` is relative, so the console also works under a proxy's prefix.
 */
export async function request(path: string, { signal, body, headers, token }: Options): Promise<Response> {
  const bearer = token ?? session.value.token;
  const response = await fetch(path, {
    signal,
    cache: 'no-store',
    ...(body && { method: 'POST', body: stringifyJson(body) }),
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
  // An error from a proxy does not have the service's error format.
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

// The token and each agent's open thread are kept in `sessionStorage`, so closing the tab forgets them.

interface Session {
  token?: string;
  /** Set while a token is required. It is the reason that the last token was rejected, or empty if none was sent. */
  refusal?: string;
}

const PREFIX = 'agent-runner:';

const session = new Store<Session>({ token: readStored('token') });

export function useSession(): Session {
  return useStore(session);
}

export function signIn(token: string): void {
  writeStored('token', token);
  session.set({ token });
}

export function signOut(): void {
  requireToken('');
}

function requireToken(refusal: string): void {
  writeStored('token', undefined);
  session.set({ refusal });
}

// A browser that blocks site data throws on any use of its storage. The console then forgets its state on reload.
export function readStored(key: string): string | undefined {
  try {
    return sessionStorage.getItem(PREFIX + key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeStored(key: string, value: string | undefined): void {
  try {
    if (value === undefined) sessionStorage.removeItem(PREFIX + key);
    else sessionStorage.setItem(PREFIX + key, value);
  } catch {}
}
