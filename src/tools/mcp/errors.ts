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
import { messageOf } from '../../errors.js';

/** The code of the error that stands in for a reply which could not be read. Outside the range that JSON-RPC reserves. */
export const UNREAD_REPLY = -39_001;

/** The largest message that is read from any server. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `its reply was larger than ${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`;

const EXPLANATION_CHARS = 800;

/** A transport's proof that a request did not run. Every other failure to send leaves that in doubt. */
export class Undelivered extends Error {
  constructor(
    message: string,
    /** Whether the connection is of no more use. */
    readonly fatal = true,
  ) {
    super(message);
  }
}

const STACK_LINE = /^\s+(at |File ")|^\s*[~^]+\s*$|^Traceback \(most recent call last\)|^Node\.js v\d/;
/** A path of two steps or more, unless it is part of a URL or of a relative path. The group is its last step. */
const POSIX_PATH = /(?:file:\/\/|(?<![\w/.~@\]-]))(?:\/[^\s/'"`()]+)+\/([^\s/'"`()]*)/g;
const WINDOWS_PATH = /\b[A-Za-z]:\\(?:[^\\\n'"`]*\\)*([^\s\\'"`]*)/g;
// oxlint-disable-next-line no-control-regex
const COLOUR = /\u001b\[[\d;]*m/g;

/** Makes what a server or a library said fit for a caller: one short line, with no secret, stack or absolute path. */
export function presentable(text: string, redact: Redact): string {
  const line = cutText(redact(text.replace(COLOUR, '')), EXPLANATION_CHARS * 10)
    .split('\n')
    .filter((each) => !STACK_LINE.test(each))
    .join('\n')
    .replace(POSIX_PATH, '…/$1')
    .replace(WINDOWS_PATH, '…\\$1');
  return cutText(line, EXPLANATION_CHARS).replace(/\s+/g, ' ').trim();
}

/** What a failed request says about the request, and about its connection. */
export interface Diagnosis {
  /** `refused`: it certainly did not run. `answered`: the server itself reported a failure. `unknown`: all else. */
  request: 'refused' | 'answered' | 'unknown';
  /** `expired`: the server is there, and wants a new handshake. */
  connection: 'usable' | 'expired' | 'dead';
  /** Raw: it may hold secrets and paths. */
  text: string;
}

/** The statuses that turn a request away unprocessed. A time-out, a conflict or any 5xx may come after the work. */
const REFUSALS = new Set([307, 308, 400, 401, 403, 404, 405, 406, 410, 413, 415, 429, 431]);

/** The specification says 404 for a forgotten session. Many servers, the reference one among them, say 400 and this. */
const WANTS_HANDSHAKE =
  /session.?id|server not initiali[sz]ed|unsupported protocol version|^\W*(?:invalid|unknown|no such) session\W*$/i;

export function diagnose(error: unknown, inSession = false): Diagnosis {
  // The SDK wraps what fails during its probe.
  const cause = error instanceof SdkError ? error.cause : error;
  if (cause instanceof Undelivered) {
    return { request: 'refused', connection: cause.fatal ? 'dead' : 'usable', text: cause.message };
  }
  if (error instanceof UnsupportedProtocolVersionError) {
    return { request: 'refused', connection: 'expired', text: error.message };
  }
  if (error instanceof InsufficientScopeError) {
    const text = `it answered HTTP 403, and asks for the scope '${error.requiredScope ?? 'unnamed'}'.`;
    return { request: 'refused', connection: 'usable', text };
  }
  if (error instanceof ProtocolError) {
    return { request: relaysLoss(error) ? 'unknown' : 'answered', connection: 'usable', text: error.message };
  }
  const reply = httpReply(error);
  if (!reply) return { request: 'unknown', connection: 'usable', text: messageOf(error) };
  const { status, body } = reply;
  const expired = (status === 404 && inSession) || (status === 400 && WANTS_HANDSHAKE.test(body));
  const cure = status === 401 || status === 403 ? ' Check its auth_token, headers or oauth.' : '';
  return {
    request: REFUSALS.has(status) ? 'refused' : 'unknown',
    connection: expired ? 'expired' : 'usable',
    text: `it answered HTTP ${status}.${cure} ${body}`,
  };
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

export function httpReply(error: unknown): { status: number; body: string } | undefined {
  if (error instanceof SdkHttpError) {
    const { text } = error.data;
    // For a redirect that was not followed, the message says where it led.
    return { status: error.status, body: error.status < 400 ? error.message : typeof text === 'string' ? text : '' };
  }
  if (error instanceof SseError && error.code !== undefined && error.code >= 400)
    return { status: error.code, body: '' };
  // The SSE transport gives a POST's status only in words.
  const [, status, body = ''] = /^Error POSTing to endpoint \(HTTP (\d+)\): (.*)/s.exec(messageOf(error)) ?? [];
  return status ? { status: Number(status), body } : undefined;
}

/** A proxy such as `mcp-remote` passes on its own time-out or lost connection as an error of the 1.x SDK. */
function relaysLoss({ code, message }: ProtocolError): boolean {
  return (
    code === UNREAD_REPLY ||
    ((code === -32_000 || code === -32_001) && /timed out|timeout|connection closed/i.test(message))
  );
}
