// Starts, reads, follows, approves, answers, resolves, retries and cancels runs.
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { stringifyJson } from '../../../lib/json.js';
import type { RunHandle } from '../../../runs/handle.js';
import type { Runs } from '../../../runs/service.js';
import {
  ApprovalsRequest,
  CallerChosenId,
  isFinished,
  ResolutionsRequest,
  ResponsesRequest,
  RetryRequest,
  Run,
  RunPage,
  RunRequest,
  RunsQuery,
} from '../../../schemas/run.js';
import { type EventFrame, RunEvent } from '../../../schemas/run-events.js';
import { sendJsonList } from '../json-list.js';
import { empty, errors, json, RUN } from '../openapi/responses.js';
import { type App, disconnectSignal, traceparentOf } from '../route.js';
import { sendEventStream } from '../sse.js';
import { releaseUpload, withAttachments } from '../uploads.js';
import { agentParams, unknownAgent } from './agents.js';

export function runRoutes(app: App, runs: Runs): void {
  const runOptions = { schema: runAgent, links: runLinks, ...withAttachments('attachments.data') };
  app.post('/agents/:name/run', runOptions, async (request, reply) => {
    const handle = await runs.submit(request.caller, {
      ...request.body,
      agent: request.params.name,
      idempotencyKey: request.headers['idempotency-key'],
      traceparent: traceparentOf(request),
    });
    releaseUpload(request);
    await sendRun(reply, handle, request.body);
  });

  app.get('/runs', { schema: listRuns, config: { quiet: true } }, async ({ caller, query }, reply) => {
    const { batches, next_cursor } = await runs.listInBatches(caller, query);
    await sendJsonList(reply, { next_cursor }, 'runs', batches);
  });

  app.get('/runs/:id', { schema: getRun }, async ({ caller, params }, reply) => {
    const run = await runs.get(caller, params.id);
    reply.header('x-run-id', run.run_id);
    return run;
  });

  app.post('/runs/:id/cancel', { schema: cancelRun }, async ({ caller, params }, reply) => {
    const run = await runs.cancel(caller, params.id);
    reply.header('x-run-id', run.run_id);
    return run;
  });

  app.get('/runs/:id/events', { schema: followRun, exposeHeadRoute: false }, async (request, reply) => {
    const afterId = Number(request.headers['last-event-id'] ?? 0);
    const frames = await runs.follow(request.caller, request.params.id, afterId, disconnectSignal(reply));
    reply.header('x-run-id', request.params.id);
    await (frames ? sendEventStream(reply, frames, formatFrame) : reply.code(204).send(null));
  });

  app.post('/runs/:id/approvals', { schema: decideCalls }, async ({ caller, params, body }, reply) => {
    await sendRun(reply, await runs.decide(caller, params.id, body), body);
  });

  app.post('/runs/:id/input', { schema: answerRun }, async ({ caller, params, body }, reply) => {
    await sendRun(reply, await runs.answer(caller, params.id, body), body);
  });

  app.post('/runs/:id/resolutions', { schema: resolveCalls }, async ({ caller, params, body }, reply) => {
    const run = await runs.resolve(caller, params.id, body);
    reply.header('x-run-id', run.run_id);
    return run;
  });

  app.post(
    '/runs/:id/retry',
    { schema: retryRun, preValidation: defaultBody },
    async ({ caller, params, body }, reply) => {
      await sendRun(reply, await runs.retry(caller, params.id, body), body);
    },
  );
}

/** Responds with the run's events (`stream`), with the run as it is now (`background`), or once it ends or waits. */
async function sendRun(
  reply: FastifyReply,
  handle: RunHandle,
  { stream, background }: Pick<RunRequest, 'stream' | 'background'>,
): Promise<void> {
  reply.header('x-run-id', handle.run.run_id);
  if (stream) return sendEventStream(reply, handle.events(disconnectSignal(reply)), formatFrame);
  const run = background ? handle.run : await handle.settled(disconnectSignal(reply));
  if (!isFinished(run.status)) reply.code(202).header('location', `/runs/${run.run_id}`);
  await reply.send(run);
}

async function defaultBody(request: { body: unknown }): Promise<void> {
  request.body ??= {};
}

/** The readers of a run share its frames, so they can share the bytes of the large ones too. */
const largeFrames = new WeakMap<EventFrame, Buffer>();

function formatFrame(frame: EventFrame): string | Buffer {
  const { id, event } = frame;
  const formatted =
    largeFrames.get(frame) ??
    `${id === undefined ? '' : `id: ${id}\n`}event: ${event.type}\ndata: ${stringifyJson(event)}\n\n`;
  if (typeof formatted !== 'string' || formatted.length < 16 * 1024) return formatted;
  const bytes = Buffer.from(formatted);
  largeFrames.set(frame, bytes);
  return bytes;
}

// The rest is the routes' schemas, which validate requests and make up the OpenAPI document.

const tags = ['Runs'];
const runParams = Type.Object({ id: { ...CallerChosenId, description: 'A `run_id`.', examples: [RUN.run_id] } });
export const notFound = errors({ 404: '`invalid_request`: it does not exist, or belongs to another caller.' });

/** OpenAPI 3.1 cannot describe the items of a stream, so this is the schema of one frame, as in OpenAPI 3.2. */
const EVENT_STREAM = {
  'text/event-stream': {
    schema: Type.Object(
      {
        id: Type.Optional(Type.String({ description: 'Set on stored events. Send it as `Last-Event-ID` to resume.' })),
        event: Type.String({ description: "The payload's `type`." }),
        data: Type.String({ contentMediaType: 'application/json', contentSchema: RunEvent }),
      },
      { description: 'One frame of the stream.' },
    ),
  },
};

export const RUN_HEADERS = Type.Object({
  'idempotency-key': Type.Optional(
    Type.String({
      ...CallerChosenId,
      description:
        'Repeating a request with the same key and body returns the same run, and continues it if it is `retryable`.',
    }),
  ),
  traceparent: Type.Optional(Type.String({ description: 'W3C trace context, passed on to tool servers.' })),
});

const RUN_RESPONSES = {
  200: {
    description: 'The finished run, or its events if `stream` is true.',
    content: { ...json('', Run, RUN).content, ...EVENT_STREAM },
  },
  202: json(
    'The run is not finished: it runs in the `background`, or is waiting for approval, for input or for an outage to end.',
    Run,
  ),
  ...errors({
    408: '`timeout`: the model or the run ran out of time, before any tool call was sent.',
    500: '`ai_config_error`, `agent_config_error` or `internal`.',
    502: "`ai_request_error`: the model's provider failed, or its answer was unusable.",
    503: '`overloaded`, with `Retry-After`; or `mcp_configuration_error`, `mcp_credential_error`, `mcp_connection_error` or `mcp_timeout_error`.',
    504: '`timeout`, after a tool call was sent. Repeating the request may repeat its effect.',
  }),
};

const runAgent = {
  operationId: 'runAgent',
  tags: ['Agents'],
  summary: 'Run an agent',
  description:
    'Disconnecting cancels the run, unless it runs in the `background`, has an `Idempotency-Key` or has waited for a person.',
  params: agentParams,
  headers: RUN_HEADERS,
  body: { ...RunRequest, examples: [{ message: RUN.input }] },
  response: {
    ...RUN_RESPONSES,
    ...unknownAgent,
    ...errors({
      409: '`invalid_request`: the thread is busy or belongs to another agent, or the key was used for another request.',
    }),
  },
};

function linksBy(field: string, operationIds: string[]): Record<string, { operationId: string }> {
  const parameters = { id: `$response.body#/${field}` };
  return Object.fromEntries(operationIds.map((operationId) => [operationId, { operationId, parameters }]));
}

const nextSteps = {
  ...linksBy('run_id', ['getRun', 'followRun', 'cancelRun', 'decideCalls', 'answerRun', 'resolveCalls', 'retryRun']),
  ...linksBy('thread_id', ['getThread', 'deleteThread']),
};
const runLinks = { 200: nextSteps, 202: nextSteps };

const listRuns = {
  operationId: 'listRuns',
  tags,
  summary: 'List runs, newest first',
  querystring: RunsQuery,
  response: { 200: json('One page of runs.', RunPage, { runs: [RUN], next_cursor: null }) },
};

const getRun = {
  operationId: 'getRun',
  tags,
  summary: 'Get a run',
  params: runParams,
  response: { 200: json('The run.', Run, RUN), ...notFound },
};

const cancelRun = {
  operationId: 'cancelRun',
  tags,
  summary: 'Cancel a run',
  params: runParams,
  response: {
    200: json('The run. A run that had already ended is unchanged.', Run, RUN),
    ...notFound,
    ...errors({
      403: "`forbidden`: an approver may read another caller's run, but not cancel it.",
      409: '`invalid_request`: it is a child run. Cancel its root run.',
    }),
  },
};

const followRun = {
  operationId: 'followRun',
  tags,
  summary: "Replay a run's events, then follow them",
  params: runParams,
  headers: Type.Object({
    'last-event-id': Type.Optional(
      Type.String({ pattern: '^[0-9]{0,9}$', description: 'It must be the `id` of the last event received.' }),
    ),
  }),
  response: {
    200: { description: 'The events, until the run ends or waits.', content: EVENT_STREAM },
    204: empty('The run has ended, and no event is left. This stops an `EventSource` from reconnecting.'),
    ...notFound,
  },
};

const decideCalls = {
  operationId: 'decideCalls',
  tags,
  summary: 'Approve or deny pending tool calls',
  description: 'The run continues once every pending call is decided.',
  params: runParams,
  body: { ...ApprovalsRequest, examples: [{ decisions: [{ call_id: RUN.tool_calls[0]?.id, decision: 'approve' }] }] },
  response: {
    ...notFound,
    ...RUN_RESPONSES,
    ...errors({
      403: '`forbidden`: the token lacks `approve`, or the one that started the run was revoked.',
      409: '`invalid_request`: the call is already decided, or the run is not waiting for approval.',
    }),
  },
};

const answerRun = {
  operationId: 'answerRun',
  tags,
  summary: "Answer a run's input requests",
  description: 'The run continues once every request is answered or declined.',
  params: runParams,
  body: {
    ...ResponsesRequest,
    examples: [{ responses: [{ id: 'wait_6', action: 'accept', content: { answer: 'The second one' } }] }],
  },
  response: {
    ...notFound,
    ...RUN_RESPONSES,
    ...errors({
      403: "`forbidden`: it is another caller's run, or the token that started it was revoked.",
      409: '`invalid_request`, with the code `already_answered`, `request_expired` or `not_pending`.',
    }),
  },
};

const resolveCalls = {
  operationId: 'resolveCalls',
  tags,
  summary: 'Say whether unknown tool calls ran',
  description: 'A call that is already waiting for approval because of one of them still needs its own decision.',
  params: runParams,
  body: { ...ResolutionsRequest, examples: [{ resolutions: [{ call_id: RUN.tool_calls[0]?.id, outcome: 'ran' }] }] },
  response: {
    200: json('The run.', Run, RUN),
    ...notFound,
    ...errors({
      403: '`forbidden`: the token lacks `approve`.',
      409: '`invalid_request`: the call is not `unknown`, or is already resolved.',
    }),
  },
};

const retryRun = {
  operationId: 'retryRun',
  tags,
  summary: 'Continue a failed run',
  description: 'The run keeps its id, and no finished call is sent again. The body is optional.',
  params: runParams,
  body: { ...RetryRequest, examples: [{ background: true }] },
  response: {
    ...notFound,
    ...RUN_RESPONSES,
    ...errors({
      403: "`forbidden`: it is another caller's run, or the token that started it was revoked.",
      409: '`invalid_request`, with the code `not_retryable`, `thread_moved_on` or `superseded`.',
    }),
  },
};
