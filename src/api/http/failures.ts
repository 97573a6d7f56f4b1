// Turns every failure, the framework's and the socket's included, into the error envelope.
import { randomUUID } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import { LIMITS } from '../../schemas/limits.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { notJson } from './json-body.js';
import { protocolAt } from './protocols.js';
import type { ErrorShape } from './route.js';

const envelope: ErrorShape = (error) => ({ error: errorBody(error) });

/** For routes that other parties call: three keys, and none of a provider's words. */
export const outsideEnvelope: ErrorShape = (error) => ({ error: errorBody(error, 'outside') });

export function failureSender(
  secrets: Secrets,
): (error: unknown, request: FastifyRequest, reply: FastifyReply) => void {
  return (thrown, request, reply) => {
    const error = fromFramework(thrown) ?? toServiceError(thrown);
    const { runId, retryAfterSeconds = error.type === 'overloaded' ? 1 : undefined } = error.details;
    request.failure = error;
    reply.code(error.status).type('application/json; charset=utf-8').header('x-request-id', request.id);
    if (runId !== undefined) reply.header('x-run-id', runId);
    if (retryAfterSeconds !== undefined) reply.header('retry-after', Math.max(1, Math.ceil(retryAfterSeconds)));
    if (error.status === 401) reply.header('www-authenticate', 'Bearer');
    // Fastify would hang up on a refused body, and a client that is still sending would get a reset instead of this
    // reply. Node discards the rest instead, within the request's time limit.
    if (reply.hasHeader('connection')) reply.removeHeader('connection');
    const { config, url = pathOf(request.url) } = request.routeOptions;
    const shape = config?.errorShape ?? protocolAt(request.method, url, request.headers.accept)?.errorShape ?? envelope;
    const hideSecrets = (_key: string, value: unknown): unknown =>
      typeof value === 'string' ? secrets.redact(value) : value;
    // A stranger's refusal repeats only what they sent. Redacting that would tell them which guess is a secret.
    const refusesStranger = error.status < 500 && !request.caller?.admin && request.caller?.token_id === undefined;
    reply.send(JSON.stringify(shape(error, reply), refusesStranger ? undefined : hideSecrets));
  };
}

function invalid(status: number, message: string): ServiceError {
  return new ServiceError('invalid_request', message, { status });
}

function fromFramework(error: unknown): ServiceError | undefined {
  const { code, statusCode = 500 } = (error ?? {}) as { code?: unknown; statusCode?: number };
  if (error instanceof ServiceError) return error;
  switch (code) {
    case 'FST_ERR_CTP_BODY_TOO_LARGE':
      return invalid(413, `The body is larger than ${LIMITS.bodyBytes / 2 ** 20} MiB. Send less.`);
    case 'FST_ERR_CTP_INVALID_MEDIA_TYPE':
      return notJson();
    case 'FST_ERR_BAD_URL':
      return invalid(400, 'The URL is malformed. Percent-encode its special characters as UTF-8, and % as %25.');
    case 'FST_ERR_MAX_PARAM_LENGTH':
      return invalid(400, 'A name in the URL is too long. Names and ids have at most 255 characters.');
    default:
      // Plugins mark the client's own mistakes with a status. Their messages may hold a path, so those are not shown.
      if (statusCode < 400 || statusCode >= 500) return undefined;
      return invalid(statusCode === 404 ? 404 : 400, `The request cannot be served (${STATUS_CODES[statusCode]}).`);
  }
}

/** A 405 when another method would do, and otherwise a 404. */
export function noSuchRoute({ server, method, url }: FastifyRequest, reply: FastifyReply): ServiceError {
  const path = pathOf(url);
  const methods = ['GET', 'HEAD', 'POST', 'DELETE'] as const;
  const allowed = methods.filter((other) => server.findRoute({ method: other, url: path }));
  // A route for static files takes the method, and still may have no such file.
  if (allowed.length === 0 || allowed.some((other) => other === method)) {
    return invalid(404, `Route '${method} ${path}' not found. ${routeHint(path)}`);
  }
  reply.header('allow', allowed.join(', '));
  return invalid(405, `'${path}' does not take ${method}. Use ${allowed.join(' or ')}.`);
}

function routeHint(path: string): string {
  if (path === '/v1/responses') return 'The Responses API is not served. Set the client to use Chat Completions.';
  if (path === '/chat/completions' || path === '/models') return "End the client's base URL with /v1.";
  return 'The routes are listed at /docs.';
}

export function pathOf(url: string): string {
  const query = url.indexOf('?');
  return query < 0 ? url : url.slice(0, query);
}

/** Answers what never became a request, straight on the socket. */
export function sendSocketFailure({ code }: NodeJS.ErrnoException, socket: Socket): void {
  // Node keeps the reply in progress here. Bytes written into the middle of one would corrupt it.
  const { _httpMessage: current } = socket as { _httpMessage?: { headersSent: boolean } };
  if (socket.writable && code !== 'ECONNRESET' && !current?.headersSent) {
    const error = socketFailure(code);
    const body = JSON.stringify({ error: errorBody(error) });
    const head = [
      `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`,
      'content-type: application/json; charset=utf-8',
      `content-length: ${Buffer.byteLength(body)}`,
      `x-request-id: ${randomUUID()}`,
      'connection: close',
    ];
    socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  }
  socket.destroy();
}

function socketFailure(code: string | undefined): ServiceError {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT') {
    return new ServiceError('timeout', 'The request took too long to arrive. Send it again, without pauses.');
  }
  if (code === 'HPE_HEADER_OVERFLOW') return invalid(431, 'The URL and headers are larger than 16 KiB. Shorten them.');
  return invalid(400, 'The request is not valid HTTP/1.1. Check its first line and headers, and that it is not HTTPS.');
}
