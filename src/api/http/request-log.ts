import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from '../../telemetry/logger.js';
import { pathOf } from './failures.js';

/** A proxy's or a client's own id is kept when it is plain, so that their logs and ours can be joined. */
export function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w.:-]{1,128}$/.test(given) ? given : randomUUID();
}

/** Writes the request's one log line when its response closes. Headers, query and body stay out of it. */
export function logOnClose(log: Logger, request: FastifyRequest, reply: FastifyReply): void {
  const started = performance.now();
  reply.raw.once('close', () => {
    const { failure } = request;
    const level = levelOf(request);
    if (!log.isLevelEnabled(level)) return;
    const line = {
      request_id: request.id,
      method: request.method,
      path: pathOf(request.url),
      status: reply.raw.headersSent ? reply.raw.statusCode : undefined,
      duration_ms: Math.round(performance.now() - started),
      caller: request.caller?.name,
      run_id: reply.getHeader('x-run-id'),
      error: failure && { type: failure.type, message: failure.message, provider: failure.details.providerText },
      err: failure?.type === 'internal' ? failure.cause : undefined,
    };
    log[level](line, reply.raw.writableFinished ? 'Request answered' : 'Request cut off');
  });
}

function levelOf({ failure, routeOptions }: FastifyRequest): 'debug' | 'info' | 'warn' | 'error' {
  if (!failure) return routeOptions.config?.quiet ? 'debug' : 'info';
  if (failure.type === 'internal') return 'error';
  return failure.status >= 500 ? 'warn' : 'info';
}
