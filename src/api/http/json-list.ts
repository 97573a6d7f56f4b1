import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { stringifyJson } from '../../lib/json.js';

/**
 * Responds with `fields` and a list under `key`. The list may be too large to hold in memory, so its next batch is read
 * only when the client has room for it. A list of one batch is sent as an ordinary response.
 */
export async function sendJsonList(
  reply: FastifyReply,
  fields: object,
  key: string,
  batches: AsyncGenerator<readonly unknown[]>,
): Promise<void> {
  const opening = await batches.next();
  const first = opening.done ? [] : opening.value;
  const second = await batches.next();
  if (second.done) return reply.send({ ...fields, [key]: first });

  async function* pieces(start: readonly unknown[]): AsyncGenerator<string> {
    yield stringifyJson({ ...fields, [key]: start }).slice(0, -']}'.length);
    let isEmpty = start.length === 0;
    for await (const batch of batches) {
      if (batch.length === 0) continue;
      yield `${isEmpty ? '' : ','}${stringifyJson(batch).slice(1, -1)}`;
      isEmpty = false;
    }
    yield ']}';
  }
  const body = Readable.from(pieces([...first, ...second.value]), { objectMode: false });
  return reply.type('application/json; charset=utf-8').send(body);
}
