// How starting a run and deciding one both answer.
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import type { RunHandle } from '../../../runs/runs.js';
import { type EventFrame, CallerChosenId, isFinished, Run, type RunRequest } from '../../../schemas/run.js';
import { RUN } from '../openapi/examples.js';
import { EVENT_STREAM, failures, json } from '../openapi/responses.js';
import { goneSignal } from '../route.js';
import { sendEventStream } from '../sse.js';

export const RUN_HEADERS = Type.Object({
  'idempotency-key': Type.Optional(
    Type.String({ ...CallerChosenId, description: 'The same key and body give the same run.' }),
  ),
  traceparent: Type.Optional(Type.String({ description: 'W3C trace context, passed on to tool servers.' })),
});

export const RUN_REPLIES = {
  200: {
    description: 'The finished run, or with `stream` its events.',
    content: { ...json('', Run, RUN).content, ...EVENT_STREAM },
  },
  202: json('The run is not finished: it is in the `background`, or awaits a decision.', Run),
  ...failures({
    408: '`timeout`: the model or the run ran out of time, before any tool call was sent.',
    500: '`ai_config_error`, `agent_config_error` or `internal`.',
    502: "`ai_request_error`: the model's provider failed, or its answer was unusable.",
    503: '`overloaded`, with `Retry-After`; or `mcp_configuration_error`, `mcp_credential_error`, `mcp_connection_error` or `mcp_timeout_error`.',
    504: '`timeout`, after a tool call was sent. Repeating the request may repeat its effect.',
  }),
};

export async function sendRun(
  reply: FastifyReply,
  handle: RunHandle,
  { stream, background }: Pick<RunRequest, 'stream' | 'background'>,
): Promise<void> {
  reply.header('x-run-id', handle.run.run_id);
  if (stream) return sendEventStream(reply, handle.events(goneSignal(reply)), formatFrame);
  const run = background ? handle.run : await handle.settled(goneSignal(reply));
  if (!isFinished(run.status)) reply.code(202).header('location', `/runs/${run.run_id}`);
  await reply.send(run);
}

export function formatFrame({ id, event }: EventFrame): string {
  return `${id === undefined ? '' : `id: ${id}\n`}event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
