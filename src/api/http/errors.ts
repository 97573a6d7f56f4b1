// Turns every error into a response, including those of Fastify and of the socket. The body is our error envelope,
// except on the MCP, A2A and OpenAI paths, which use their protocol's format even when no route matched.
import { randomUUID } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { TSchema } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import { ErrorEnvelope } from '../../schemas/error.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { formatA2aError } from '../a2a/schemas.js';
import { acceptsEventStream, errorMessage, RPC, RpcReply, toRpcError } from '../mcp/json-rpc.js';
import { forbidsRetry, openAiError } from '../openai/errors.js';
import { OpenAiError } from '../openai/schemas.js';
import { notJson } from './json-body.js';
import { type ErrorFormat, pathOf } from './route.js';

interface Protocol {
  formatError: ErrorFormat;
  errorSchema: TSchema;
}

const REST: Protocol = { formatError: (error) => ({ error: errorBody(error) }), errorSchema: ErrorEnvelope };

const OPENAI: Protocol = {
  formatError(error, reply) {
    if (forbidsRetry(error)) reply.header('x-should-retry', 'false');
    return openAiError(error);
  },
  errorSchema: OpenAiError,
};

const JSON_RPC: Protocol = {
  formatError(error, { request }) {
    const code = error.details.code === 'malformed_json' ? RPC.parseError : undefined;
    return errorMessage(toRpcError(errorBody(error, 'outside'), code), request.body);
  },
  errorSchema: RpcReply,
};

const A2A: Protocol = { formatError: formatA2aError, errorSchema: RpcReply };

export function protocolAt(method: string, path: string, accept?: string): Protocol {
  if (/^\/v1(\/|$)/.test(path)) return OPENAI;
  if (/^\/agents\/[^/]+\/a2a$/.test(path)) return A2A;
  if (/^\/mcp\/agents\/[^/]+\/?$/.test(path)) return JSON_RPC;
  const isServiceInfo = method === 'GET' && !acceptsEventStream(accept);
  return /^\/mcp\/?$/.test(path) && !isServiceInfo ? JSON_RPC : REST;
}

export function errorHandler(secrets: Secrets): (error: unknown, request: FastifyRequest, reply: FastifyReply) => void {
  return (thrown, request, reply) => {
    const error = fromFastifyError(thrown, request) ?? toServiceError(thrown);
    const { runId, retryAfterSeconds = error.type === 'overloaded' ? 1 : undefined } = error.details;
    request.failure = error;
    reply.code(error.status).type('application/json; charset=utf-8').header('x-request-id', request.id);
    if (runId !== undefined) reply.header('x-run-id', runId);
    if (retryAfterSeconds !== undefined) reply.header('retry-after', Math.max(1, Math.ceil(retryAfterSeconds)));
    if (error.status === 401) reply.header('www-authenticate', 'Bearer');
    // Fastify closes the connection after it rejects a body, so a client that is still sending would see a reset and
    // not this response. Without the header, Node discards the rest of the body, within the request's time limit.
    if (reply.hasHeader('connection')) reply.removeHeader('connection');
    const { config, url = pathOf(request.url) } = request.routeOptions;
    const format = config?.formatError ?? protocolAt(request.method, url, request.headers.accept).formatError;
    const hideSecrets = (_key: string, value: unknown): unknown =>
      typeof value === 'string' ? secrets.redact(value) : value;
    // A 4xx for a caller without a token only echoes their input. Redacting it would confirm a guessed secret.
    const { admin, token_id, user } = request.caller ?? {};
    const isAnonymousClientError = error.status < 500 && !admin && token_id === undefined && user === undefined;
    const body = format(error, reply);
    if (typeof body === 'string') reply.send(isAnonymousClientError ? body : secrets.redact(body));
    else reply.send(JSON.stringify(body, isAnonymousClientError ? undefined : hideSecrets));
  };
}

function invalid(status: number, message: string): ServiceError {
  return new ServiceError('invalid_request', message, { status });
}

function fromFastifyError(error: unknown, request: FastifyRequest): ServiceError | undefined {
  const { code, statusCode = 500 } = (error ?? {}) as { code?: unknown; statusCode?: number };
  if (error instanceof ServiceError) return error;
  switch (code) {
    case 'FST_ERR_CTP_BODY_TOO_LARGE':
      return invalid(413, `The body is larger than ${request.routeOptions.bodyLimit / 2 ** 20} MiB. Send less.`);
    case 'FST_ERR_CTP_INVALID_MEDIA_TYPE':
      return notJson();
    case 'FST_ERR_BAD_URL':
      return invalid(400, 'The URL is malformed. Percent-encode its special characters as UTF-8, and % as %25.');
    case 'FST_ERR_MAX_PARAM_LENGTH':
      return invalid(400, 'A name in the URL is too long. Names and ids have at most 255 characters.');
    default:
      // Plugins mark a client's mistake with a 4xx status. Their messages may contain a file path, so we use our own.
      if (statusCode < 400 || statusCode >= 500) return undefined;
      return invalid(statusCode === 404 ? 404 : 400, `The request cannot be served (${STATUS_CODES[statusCode]}).`);
  }
}

/** Returns a 405 if the path has a route for another method, and otherwise a 404. */
export function routeNotFound({ server, method, url }: FastifyRequest, reply: FastifyReply): ServiceError {
  const path = pathOf(url);
  const methods = ['GET', 'HEAD', 'POST', 'PUT', 'DELETE'] as const;
  const allowed = methods.filter((other) => server.findRoute({ method: other, url: path }));
  // A route can match the method and still have nothing at this path, as with a missing static file.
  if (allowed.length === 0 || allowed.some((other) => other === method)) {
    return invalid(404, `Route '${method} ${path}' not found. ${routeHint(path)}`);
  }
  reply.header('allow', allowed.join(', '));
  return invalid(405, `'${path}' does not take ${method}. Use ${allowed.join(' or ')}.`);
}

function routeHint(path: string): string {
  if (path === '/v1/responses') return 'The Responses API is not served. Set the client to use Chat Completions.';
  if (path === '/chat/completions' || path === '/models') return "End the client's base URL with /v1.";
  if (/\/\.well-known\/agent(-card)?\.json$/.test(path)) {
    return "Each agent has its own A2A card, at /agents/<name>/.well-known/agent-card.json. End a client's base URL with a slash.";
  }
  return 'The routes are listed at /docs.';
}

/** Writes an error directly to the socket, for input that Node could not parse as a request. */
export function sendSocketError({ code }: NodeJS.ErrnoException, socket: Socket): void {
  // `_httpMessage` is the response in progress, if any. Writing into the middle of it would corrupt it.
  const { _httpMessage: current } = socket as { _httpMessage?: { headersSent: boolean } };
  if (socket.writable && code !== 'ECONNRESET' && !current?.headersSent) {
    const error = socketError(code);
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

function socketError(code: string | undefined): ServiceError {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT') {
    return new ServiceError('timeout', 'The request took too long to arrive. Send it again, without pauses.');
  }
  if (code === 'HPE_HEADER_OVERFLOW') return invalid(431, 'The URL and headers are larger than 16 KiB. Shorten them.');
  return invalid(400, 'The request is not valid HTTP/1.1. Check its first line and headers, and that it is not HTTPS.');
}
