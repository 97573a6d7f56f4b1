import { Type } from '@sinclair/typebox';
import { AgentSummary, Validation } from '../../../schemas/agent.js';
import { RunRequest } from '../../../schemas/run.js';
import { AGENT, RUN } from '../openapi/examples.js';
import { failures, json } from '../openapi/responses.js';
import { type App, type AppParts, goneSignal, traceparentOf } from '../route.js';
import { RUN_HEADERS, RUN_REPLIES, sendRun } from './run-reply.js';

const tags = ['Agents'];
const params = Type.Object({ name: Type.String({ description: "The agent file's stem.", examples: [AGENT.name] }) });
const unknownAgent = failures({ 404: '`invalid_request`: no such agent, or not one that the caller may use.' });

const listAgents = {
  operationId: 'listAgents',
  tags,
  summary: 'List the agents, with the readiness of each',
  querystring: Type.Object({ stratum: Type.Optional(Type.String({ description: 'Only agents with this label.' })) }),
  response: { 200: json('The agents.', Type.Object({ agents: Type.Array(AgentSummary) }), { agents: [AGENT] }) },
};

const getAgent = {
  operationId: 'getAgent',
  tags,
  summary: 'Get one agent',
  params,
  response: { 200: json('The agent.', AgentSummary, AGENT), ...unknownAgent },
};

const validateAgent = {
  operationId: 'validateAgent',
  tags,
  summary: 'Say what keeps an agent from running',
  params,
  querystring: Type.Object({
    connect: Type.Optional(
      Type.Boolean({ description: "Also connect, and check each pattern against a server's tools." }),
    ),
  }),
  response: {
    200: json('The verdict.', Validation, { valid: true, available_tools: ['notes'], missing_tools: [], messages: [] }),
    ...unknownAgent,
  },
};

const runAgent = {
  operationId: 'runAgent',
  tags,
  summary: 'Run an agent',
  description:
    'Disconnecting cancels the run, unless it is `background`, has an `Idempotency-Key` or awaited a decision.',
  params,
  headers: RUN_HEADERS,
  body: { ...RunRequest, examples: [{ message: RUN.input }] },
  response: {
    ...RUN_REPLIES,
    ...unknownAgent,
    ...failures({ 409: "`invalid_request`: the thread is busy or another agent's, or the key was used otherwise." }),
  },
};

function linksBy(field: string, operationIds: string[]): Record<string, { operationId: string }> {
  const parameters = { id: `$response.body#/${field}` };
  return Object.fromEntries(operationIds.map((operationId) => [operationId, { operationId, parameters }]));
}

const nextSteps = {
  ...linksBy('run_id', ['getRun', 'followRun', 'cancelRun', 'decideCalls']),
  ...linksBy('thread_id', ['getThread', 'deleteThread']),
};

export function agentRoutes(app: App, { readiness, runs }: AppParts): void {
  app.get('/agents', { schema: listAgents, config: { quiet: true } }, ({ caller, query: { stratum } }) => ({
    agents: readiness.list(caller).filter((agent) => stratum === undefined || agent.stratum === stratum),
  }));

  app.get('/agents/:name', { schema: getAgent }, ({ caller, params }) => readiness.get(caller, params.name));

  app.post('/agents/:name/validate', { schema: validateAgent }, ({ caller, params, query }, reply) =>
    readiness.validate(caller, params.name, { connect: query.connect ?? false, signal: goneSignal(reply) }),
  );

  app.post(
    '/agents/:name/run',
    { schema: runAgent, links: { 200: nextSteps, 202: nextSteps } },
    async (request, reply) => {
      const handle = await runs.submit(request.caller, {
        ...request.body,
        agent: request.params.name,
        idempotencyKey: request.headers['idempotency-key'],
        traceparent: traceparentOf(request),
      });
      await sendRun(reply, handle, request.body);
    },
  );
}
