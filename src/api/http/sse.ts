import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import { toServiceError } from '../../errors.js';

/** Short enough for a proxy that cuts a connection after 2 idle seconds. */
const HEARTBEAT_MS = 1000;
const STALLED_READER_MS = 60_000;

/**
 * Answers with server-sent events: one `format(item)`, a whole frame, for each item. The next item is pulled only when
 * the reader has room for it. Never rejects: if `items` throws, the cause is logged and the stream ends there.
 */
export async function sendEventStream<T>(
  reply: FastifyReply,
  items: AsyncIterable<T>,
  format: (item: T) => string,
): Promise<void> {
  const response = hijack(reply);
  response.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
  });
  response.flushHeaders();
  // Heartbeats keep a reading client's socket busy, so only one that accepts no bytes at all times out.
  response.setTimeout(STALLED_READER_MS, () => response.destroy());
  const heartbeat = setInterval(() => {
    if (response.writableLength === 0) response.write(':\n\n');
  }, HEARTBEAT_MS).unref();

  try {
    for await (const item of items) {
      if (response.destroyed) break;
      if (!response.write(format(item))) await drained(response);
    }
  } catch (error) {
    reply.request.failure = toServiceError(error);
  } finally {
    clearInterval(heartbeat);
    response.end();
  }
}

/** Takes the raw response over from Fastify, with the headers set so far (request id, CORS), which it would drop. */
function hijack(reply: FastifyReply): ServerResponse {
  reply.hijack();
  for (const [name, value] of Object.entries(reply.getHeaders())) {
    if (value !== undefined) reply.raw.setHeader(name, value);
  }
  return reply.raw;
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}
