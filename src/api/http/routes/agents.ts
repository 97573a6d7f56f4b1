// Lists and checks agents. `POST /agents/:name/run` is in runs.ts.
import { Type } from '@sinclair/typebox';
import type { Definitions } from '../../../agents/builder/definitions.js';
import type { Readiness } from '../../../agents/readiness.js';
import type { Settings } from '../../../config/env/environment.js';
import { AgentSummary, Validation } from '../../../schemas/agent.js';
import { AnyObject, isJsonObject } from '../../../schemas/json.js';
import { AGENT, errors, json } from '../openapi/responses.js';
import { type App, disconnectSignal } from '../route.js';
import { requireBuilder } from './definitions.js';

export function agentRoutes(app: App, readiness: Readiness, definitions: Definitions, settings: Settings): void {
  app.get('/agents', { schema: listAgents, config: { quiet: true } }, ({ caller, query: { stratum } }) => ({
    agents: readiness.list(caller).filter((agent) => stratum === undefined || agent.stratum === stratum),
  }));

  app.get('/agents/:name', { schema: getAgent }, ({ caller, params }) => readiness.get(caller, params.name));

  app.post(
    '/agents/:name/validate',
    { schema: validateAgent, config: { exactNumbers: true }, preValidation: keepOnlyDraft },
    ({ caller, params, query, body: { definition } }, reply) => {
      const options = { connect: query.connect ?? false, signal: disconnectSignal(reply) };
      if (!definition) return readiness.validate(caller, params.name, options);
      requireBuilder(caller, settings);
      return definitions.validate(caller, params.name, definition, options);
    },
  );
}

/** A body is optional, and whatever else it holds is ignored. */
async function keepOnlyDraft(request: { body: unknown }): Promise<void> {
  request.body = { definition: isJsonObject(request.body) ? (request.body.definition ?? undefined) : undefined };
}

const tags = ['Agents'];
export const agentParams = Type.Object({
  name: Type.String({ description: "The agent's file name, without the extension.", examples: [AGENT.name] }),
});
export const unknownAgent = errors({
  404: '`invalid_request`: the agent does not exist, or the caller may not use it.',
});

const listAgents = {
  operationId: 'listAgents',
  tags,
  summary: 'List the agents, and whether each is ready',
  querystring: Type.Object({ stratum: Type.Optional(Type.String({ description: 'Only agents with this label.' })) }),
  response: { 200: json('The agents.', Type.Object({ agents: Type.Array(AgentSummary) }), { agents: [AGENT] }) },
};

const getAgent = {
  operationId: 'getAgent',
  tags,
  summary: 'Get one agent',
  params: agentParams,
  response: { 200: json('The agent.', AgentSummary, AGENT), ...unknownAgent },
};

const validateAgent = {
  operationId: 'validateAgent',
  tags,
  summary: 'Check whether an agent, or a draft of one, can run',
  description: 'The body is optional. A `definition` is checked in place of the file, and needs `ADMIN_TOKEN`.',
  body: Type.Object(
    { definition: Type.Optional(AnyObject({ description: "A draft of the agent's file. Nothing is written." })) },
    { examples: [{}] },
  ),
  params: agentParams,
  querystring: Type.Object({
    connect: Type.Optional(
      Type.Boolean({ description: "Also connect, and check each pattern against a server's tools." }),
    ),
  }),
  response: {
    200: json('Whether the agent can run, and what it lacks.', Validation, {
      valid: true,
      available_tools: ['notes'],
      missing_tools: [],
      messages: [],
    }),
    ...unknownAgent,
  },
};
