import { Type } from '@sinclair/typebox';
import { ApprovalsRequest, CallerChosenId, Run, RunPage, RunsQuery, Thread } from '../../../schemas/run.js';
import { RUN } from '../openapi/examples.js';
import { empty, EVENT_STREAM, failures, json } from '../openapi/responses.js';
import { type App, type AppParts, goneSignal } from '../route.js';
import { sendEventStream } from '../sse.js';
import { formatFrame, RUN_REPLIES, sendRun } from './run-reply.js';

const tags = ['Runs'];
const runParams = Type.Object({ id: { ...CallerChosenId, description: 'A `run_id`.', examples: [RUN.run_id] } });
const threadParams = Type.Object({
  id: { ...CallerChosenId, description: 'A `thread_id`.', examples: [RUN.thread_id] },
});
const missing = failures({ 404: "`invalid_request`: there is none, or it is another caller's." });

const listRuns = {
  operationId: 'listRuns',
  tags,
  summary: 'List runs, newest first',
  querystring: RunsQuery,
  response: { 200: json('One page.', RunPage, { runs: [RUN], next_cursor: null }) },
};

const getRun = {
  operationId: 'getRun',
  tags,
  summary: 'Get a run',
  params: runParams,
  response: { 200: json('The run.', Run, RUN), ...missing },
};

const cancelRun = {
  operationId: 'cancelRun',
  tags,
  summary: 'Cancel a run',
  params: runParams,
  response: {
    200: json('The run. One that had already ended is unchanged.', Run, RUN),
    ...missing,
    ...failures({
      403: "`forbidden`: an approver may read another caller's run, but not cancel it.",
      409: '`invalid_request`: it is a child run. Cancel its root.',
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
      Type.String({ pattern: '^[0-9]{0,9}$', description: 'It is the `id` of the last event received.' }),
    ),
  }),
  response: {
    200: { description: 'The events, until the run ends or awaits a decision.', content: EVENT_STREAM },
    204: empty('The run has ended, and no event is left. This stops an `EventSource` from reconnecting.'),
    ...missing,
  },
};

const decideCalls = {
  operationId: 'decideCalls',
  tags,
  summary: 'Approve or deny pending tool calls',
  description: 'Once every pending call is decided, the run goes on.',
  params: runParams,
  body: { ...ApprovalsRequest, examples: [{ decisions: [{ call_id: RUN.tool_calls[0]?.id, decision: 'approve' }] }] },
  response: {
    ...missing,
    ...RUN_REPLIES,
    ...failures({
      403: '`forbidden`: the token lacks `approve`.',
      409: '`invalid_request`: the call is already decided, or the run awaits no decision.',
    }),
  },
};

const getThread = {
  operationId: 'getThread',
  tags,
  summary: "Get a thread's messages",
  params: threadParams,
  response: {
    200: json('The thread.', Thread, {
      thread_id: RUN.thread_id,
      agent: RUN.agent,
      messages: [
        { role: 'user', content: RUN.input, run_id: RUN.run_id },
        { role: 'assistant', content: RUN.message, run_id: RUN.run_id },
      ],
    }),
    ...missing,
  },
};

const deleteThread = {
  operationId: 'deleteThread',
  tags,
  summary: 'Erase a thread, with its runs',
  params: threadParams,
  response: {
    204: empty('Erased.'),
    ...missing,
    ...failures({ 409: '`invalid_request`: the thread has an unfinished run.' }),
  },
};

export function runRoutes(app: App, { runs }: AppParts): void {
  app.get('/runs', { schema: listRuns, config: { quiet: true } }, ({ caller, query }) => runs.list(caller, query));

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
    const frames = await runs.follow(request.caller, request.params.id, afterId, goneSignal(reply));
    reply.header('x-run-id', request.params.id);
    await (frames ? sendEventStream(reply, frames, formatFrame) : reply.code(204).send(null));
  });

  app.post('/runs/:id/approvals', { schema: decideCalls }, async ({ caller, params, body }, reply) => {
    await sendRun(reply, await runs.decide(caller, params.id, body), body);
  });

  app.get('/threads/:id', { schema: getThread }, ({ caller, params }) => runs.thread(caller, params.id));

  app.delete('/threads/:id', { schema: deleteThread }, async ({ caller, params }, reply) => {
    await runs.deleteThread(caller, params.id);
    await reply.code(204).send(null);
  });
}
