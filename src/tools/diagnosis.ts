import {
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/client';
import { messageOf } from '../errors.js';
import { Undelivered } from './failure.js';
import { UNREAD_REPLY } from './stdio-transport.js';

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
