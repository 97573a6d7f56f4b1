// The routes that a builder application saves agents with. A draft is checked in agents.ts.
import { type TObject, type TString, Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import type { Conditions, Definitions } from '../../../agents/builder/definitions.js';
import type { Caller } from '../../../auth/caller.js';
import type { Settings } from '../../../config/env/environment.js';
import { ServiceError } from '../../../errors.js';
import { AgentSummary } from '../../../schemas/agent.js';
import { AnyObject } from '../../../schemas/json.js';
import { AGENT, empty, errors, json } from '../openapi/responses.js';
import type { App } from '../route.js';

export function definitionRoutes(app: App, definitions: Definitions, settings: Settings): void {
  const url = '/agents/:name/definition';
  const options = {
    config: { access: 'admin', exactNumbers: true },
    onRequest: async ({ caller }: FastifyRequest) => requireBuilder(caller, settings),
  } as const;

  app.get(url, { schema: getDefinition, ...options }, ({ params }, reply) => {
    const { etag, definition } = definitions.read(params.name);
    reply.headers({ etag, 'cache-control': 'no-store' });
    if (definition instanceof ServiceError) throw definition;
    return definition;
  });

  app.put(url, { schema: putDefinition, ...options }, async (request, reply) => {
    const { caller, params, body } = request;
    const { created, etag, agent } = await definitions.save(caller, params.name, body, conditionsOf(request));
    reply.code(created ? 201 : 200).header('etag', etag);
    return agent;
  });

  app.delete(url, { schema: deleteDefinition, ...options }, async (request, reply) => {
    await definitions.delete(request.params.name, conditionsOf(request));
    await reply.code(204).send(null);
  });
}

/** In open mode everyone is the admin, and whoever may write an agent may use every tool with no approval. */
export function requireBuilder(caller: Caller, { adminToken }: Settings): void {
  if (!adminToken)
    throw new ServiceError(
      'forbidden',
      'Definitions and drafts need ADMIN_TOKEN. Set it, restart, and send it as the bearer token.',
    );
  if (!caller.admin)
    throw new ServiceError(
      'forbidden',
      'Only the admin may check a draft. Send ADMIN_TOKEN as the bearer token, for no user.',
    );
}

function conditionsOf({ headers }: FastifyRequest): Conditions {
  return { ifMatch: headers['if-match'], ifNoneMatch: headers['if-none-match'] };
}

const tags = ['Agents'];
const { description, model, tools, approval } = AGENT;
const NOTES = {
  name: AGENT.name,
  description,
  system_prompt: `You keep the user's notes, which are Markdown files in the folder ".". List the folder before you guess at a file name, and read a note before you replace it.`,
  model,
  tools,
  approval,
};
const READER = { description: 'Reads notes.', model, tools: ['notes/list_directory', 'notes/read_text_file'] };
const SAVED = { ...AGENT, ...READER, name: 'reader', approval: [] };
const Definition = AnyObject({ description: "The content of an agent's file." });

const nameParam = (example: string): TObject<{ name: TString }> =>
  Type.Object({ name: Type.String({ description: "The agent's name.", examples: [example] }) });
const IfMatch = Type.Optional(Type.String({ description: 'Go on only if the definition still has this `ETag`.' }));
const withETag = <T extends object>(response: T): T => ({
  ...response,
  headers: { ETag: Type.String({ description: 'Identifies this content, for `If-Match`.' }) },
});
const forbidden = { 403: '`forbidden`: the caller is not the admin, or `ADMIN_TOKEN` is not set.' };
const missing = { 404: '`invalid_request`: the agent does not exist.' };
const unchanged = {
  409: '`invalid_request`, with the code `read_only`: the service may not write to the agents folder.',
  412: '`invalid_request`, with the code `precondition_failed`: the definition is not as the header requires.',
};

const getDefinition = {
  operationId: 'getDefinition',
  tags,
  summary: "Get an agent's definition",
  params: nameParam(AGENT.name),
  response: {
    200: withETag(json('The definition, without comments.', Definition, NOTES)),
    ...errors({
      ...forbidden,
      ...missing,
      409: '`invalid_request`, with the code `unreadable_definition`: the file does not parse, or has no prompt.',
    }),
  },
};

const putDefinition = {
  operationId: 'putDefinition',
  tags,
  summary: 'Create or replace an agent',
  description: 'The body replaces the whole file. It cannot set or change where a key is sent.',
  params: nameParam(SAVED.name),
  headers: Type.Object({
    'if-match': IfMatch,
    'if-none-match': Type.Optional(Type.String({ description: 'With `*`, go on only if there is no such agent.' })),
  }),
  body: { ...Definition, examples: [{ ...READER, system_prompt: 'Answer from the notes.' }] },
  response: {
    200: withETag(json('The agent was replaced, and is served.', AgentSummary, SAVED)),
    201: withETag(json('The agent was created, and is served.', AgentSummary, SAVED)),
    ...errors({
      400: '`invalid_request`, with the code `invalid_definition`: the message lists the errors. Nothing was written.',
      ...forbidden,
      ...unchanged,
    }),
  },
};

const deleteDefinition = {
  operationId: 'deleteDefinition',
  tags,
  summary: 'Delete an agent',
  description: 'Its unfinished runs send no further call, and fail with `agent_removed`.',
  params: nameParam(SAVED.name),
  headers: Type.Object({ 'if-match': IfMatch }),
  response: { 204: empty('The agent is no longer served.'), ...errors({ ...forbidden, ...missing, ...unchanged }) },
};
