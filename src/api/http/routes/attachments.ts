// Serves a run's attachments as downloads.
import { Type } from '@sinclair/typebox';
import { ByteBudget, LARGE_BYTES, ownTurn } from '../../../lib/large-data.js';
import type { Runs } from '../../../runs/service.js';
import { LIMITS } from '../../../schemas/limits.js';
import { CallerChosenId } from '../../../schemas/run.js';
import { RUN } from '../openapi/responses.js';
import type { App } from '../route.js';
import { takeRoom } from '../uploads.js';
import { notFound } from './runs.js';

const STALLED_MS = 60_000;

/** The bytes are a user's and the origin is the console's, so a browser must never run them, whatever they hold. */
const NEVER_A_PAGE = {
  'x-content-type-options': 'nosniff',
  'content-security-policy': "default-src 'none'; sandbox",
  'cache-control': 'private, no-store',
};

const budget = new ByteBudget(LIMITS.transferBytes, 2 * LIMITS.transferBytes);

export function attachmentRoutes(app: App, runs: Runs): void {
  app.get('/runs/:id/attachments/:attachment_id', { schema: getAttachment }, async (request, reply) => {
    const { caller, params } = request;
    const attachment = await runs.attachment(caller, params.id, params.attachment_id);
    const { name, mime_type, decoded, size } = attachment;
    if (size >= LARGE_BYTES) {
      await takeRoom(budget, request, reply, size);
      await ownTurn();
      reply.raw.setTimeout(STALLED_MS);
    }
    const bytes = await attachment.read();
    return reply
      .headers({ ...NEVER_A_PAGE, 'content-disposition': dispositionOf(name), 'x-run-id': params.id })
      .type(decoded ? `text/plain; charset=${decoded.charset}` : mime_type)
      .send(bytes);
  });
}

/** Old clients read the plain name, and the others the encoded one, as RFC 6266 has it. */
function dispositionOf(name: string): string {
  const safe = name.replace(/[/\\]/g, '_');
  const encoded = encodeURIComponent(safe).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${safe.replace(/[^\w .()+-]/g, '_')}"; filename*=UTF-8''${encoded}`;
}

const getAttachment = {
  operationId: 'getAttachment',
  tags: ['Runs'],
  summary: "Download a run's attachment",
  params: Type.Object({
    id: { ...CallerChosenId, description: 'A `run_id`.', examples: [RUN.run_id] },
    attachment_id: { ...CallerChosenId, description: "An `id` in the run's `attachments`.", examples: ['att_1'] },
  }),
  response: {
    200: {
      description: 'The bytes as they were sent. Every type of text is served as `text/plain`.',
      content: { '*/*': { schema: Type.Unsafe<Buffer>({ type: 'string', format: 'binary' }) } },
    },
    ...notFound,
  },
};
