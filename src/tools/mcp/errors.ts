import {
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/client';
import { cutText } from '../../lib/text.js';
import type { Redact } from '../result.js';
import { messageOf, type ServiceError } from '../../errors.js';

/** The error code used when a reply could not be read. It is outside the range that JSON-RPC reserves. */
export const UNREAD_REPLY = -39_001;

/** The largest message that is read from any server. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `its reply was larger than ${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`;

const MESSAGE_CHARS = 800;

/** Thrown when a request certainly did not run. After any other failure to send, it may have run. */
export class NotSentError extends Error {
  constructor(
    message: string,
    /** Whether the session has become unusable. */
    readonly fatal = true,
    /** Set if the request was stopped for want of a usable sign-in. */
    readonly credentials?: ServiceError,
  ) {
    super(message);
  }
}

const STACK_LINE = /^\s+(at |File ")|^\s*[~^]+\s*$|^Traceback \(most recent call last\)|^Node\.js v\d/;
/** An absolute path of two or more segments that is not part of a URL. The group captures its last segment. */
const POSIX_PATH = /(?:file:\/\/|(?<![\w/.~@\]-]))(?:\/[^\s/'"`()]+)+\/([^\s/'"`()]*)/g;
const WINDOWS_PATH = /\b[A-Za-z]:\\(?:[^\\\n'"`]*\\)*([^\s\\'"`]*)/g;
// oxlint-disable-next-line no-control-regex
const COLOUR = /\u001b\[[\d;]*m/g;

/** Makes a server's or library's error safe to show: one short line with no secret, stack trace or absolute path. */
export function sanitize(text: string, redact: Redact): string {
  const line = cutText(redact(text.replace(COLOUR, '')), MESSAGE_CHARS * 10)
    .split('\n')
    .filter((each) => !STACK_LINE.test(each))
    .join('\n')
    .replace(POSIX_PATH, '…/$1')
    .replace(WINDOWS_PATH, '…\\$1');
  return cutText(line, MESSAGE_CHARS).replace(/\s+/g, ' ').trim();
}

/** What an error implies about the request and about its session. */
export interface Failure {
  /** `refused`: it certainly did not run. `answered`: the server reported an error. `unknown`: it may have run. */
  request: 'refused' | 'answered' | 'unknown';
  /** `expired`: the server is up, but needs a new handshake. */
  session: 'usable' | 'expired' | 'dead';
  /** Not sanitized, so it may contain secrets and paths. */
  text: string;
  credentials?: ServiceError;
}

/** The statuses that reject a request before processing it. A timeout, a conflict or a 5xx may come after the work. */
const REFUSALS = new Set([307, 308, 400, 401, 403, 404, 405, 406, 410, 413, 415, 429, 431]);

/**
 * The specification uses 404 for an unknown session. Many servers, including the reference one, send 400 with this
 * text.
 */
const WANTS_HANDSHAKE =
  /session.?id|server not initiali[sz]ed|unsupported protocol version|^\W*(?:invalid|unknown|no such) session\W*$/i;

export function classify(error: unknown, inSession = false): Failure {
  // The SDK wraps errors that happen during its probe.
  const cause = error instanceof SdkError ? error.cause : error;
  if (cause instanceof NotSentError) {
    return {
      request: 'refused',
      session: cause.fatal ? 'dead' : 'usable',
      text: cause.message,
      credentials: cause.credentials,
    };
  }
  if (error instanceof UnsupportedProtocolVersionError) {
    return { request: 'refused', session: 'expired', text: error.message };
  }
  if (error instanceof InsufficientScopeError) {
    const text = `it answered HTTP 403, and asks for the scope '${error.requiredScope ?? 'unnamed'}'.`;
    return { request: 'refused', session: 'usable', text };
  }
  if (error instanceof ProtocolError) {
    return { request: isLostReply(error) ? 'unknown' : 'answered', session: 'usable', text: error.message };
  }
  const reply = httpReply(error);
  if (!reply) return { request: 'unknown', session: 'usable', text: messageOf(error) };
  const { status, body } = reply;
  const expired = (status === 404 && inSession) || (status === 400 && WANTS_HANDSHAKE.test(body));
  const advice = status === 401 || status === 403 ? ' Check its auth_token, headers or oauth.' : '';
  return {
    request: REFUSALS.has(status) ? 'refused' : 'unknown',
    session: expired ? 'expired' : 'usable',
    text: `it answered HTTP ${status}.${advice} ${body}`,
  };
}

/** Whether a refused request met a server, or its authorization server, that is down, restarting or busy. */
export function isOutage(error: unknown, { session, credentials }: Failure): boolean {
  if (credentials?.type === 'mcp_credential_error') return credentials.details.transient === true;
  return session !== 'usable' || error instanceof NotSentError || httpReply(error)?.status === 429;
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

export function httpReply(error: unknown): { status: number; body: string } | undefined {
  if (error instanceof SdkHttpError) {
    const { text } = error.data;
    // For a redirect that was not followed, the message names its destination.
    return { status: error.status, body: error.status < 400 ? error.message : typeof text === 'string' ? text : '' };
  }
  if (error instanceof SseError && error.code !== undefined && error.code >= 400)
    return { status: error.code, body: '' };
  // The SSE transport reports the status of a POST only in its message.
  const [, status, body = ''] = /^Error POSTing to endpoint \(HTTP (\d+)\): (.*)/s.exec(messageOf(error)) ?? [];
  return status ? { status: Number(status), body } : undefined;
}

/**
 * Whether the reply was unreadable, or is a timeout or lost connection that a proxy such as `mcp-remote` relays as a
 * 1.x SDK error.
 */
function isLostReply({ code, message }: ProtocolError): boolean {
  return (
    code === UNREAD_REPLY ||
    ((code === -32_000 || code === -32_001) && /timed out|timeout|connection closed/i.test(message))
  );
}
