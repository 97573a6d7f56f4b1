import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import { toServiceError } from '../../errors.js';
import { LARGE_BYTES, ownTurn } from '../../lib/large-data.js';

/** Short enough for a proxy that cuts a connection after 2 idle seconds. */
const HEARTBEAT_MS = 1000;
const STALLED_READER_MS = 60_000;

/**
 * Responds with server-sent events. `format` returns one whole frame for an item. The next item is read only when the
 * client has room for it. This never rejects: if `items` throws, the error is logged and the stream ends.
 */
export async function sendEventStream<T>(
  reply: FastifyReply,
  items: AsyncIterable<T>,
  format: (item: T) => string | Buffer,
): Promise<void> {
  const response = hijack(reply);
  response.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
  });
  response.flushHeaders();
  // Heartbeats keep the socket active, so this times out only a client that has stopped reading.
  response.setTimeout(STALLED_READER_MS, () => response.destroy());
  const heartbeat = setInterval(() => {
    if (response.writableLength === 0) response.write(':\n\n');
  }, HEARTBEAT_MS).unref();

  try {
    let bytesSincePause = 0;
    for await (const item of items) {
      const frame = format(item);
      // The socket may take megabytes at once, so waiting for room would not let the event loop turn.
      if ((bytesSincePause += frame.length) >= LARGE_BYTES) {
        bytesSincePause = 0;
        await ownTurn();
      }
      if (response.destroyed) break;
      if (!response.write(frame)) await drained(response);
    }
  } catch (error) {
    reply.request.failure = toServiceError(error);
  } finally {
    clearInterval(heartbeat);
    response.end();
  }
}

/** Takes the raw response over from Fastify, and copies the headers set so far (request id, CORS), which it drops. */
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
