// Builds the OpenAPI document from the routes' schemas.
import swagger from '@fastify/swagger';
import { type TSchema, Type } from '@sinclair/typebox';
import type { FastifySchema, RouteOptions } from 'fastify';
import { AgentSummary, Validation, ServerStatus } from '../../../schemas/agent.js';
import { ErrorBody, ErrorEnvelope } from '../../../schemas/error.js';
import { RunEvent } from '../../../schemas/run-events.js';
import { isJsonObject } from '../../../schemas/json.js';
import { LIMITS } from '../../../schemas/limits.js';
import * as run from '../../../schemas/run.js';
import * as sales from '../../../schemas/sales.js';
import { Thread, ThreadPage } from '../../../schemas/thread.js';
import { IssuedToken, TokenRequest, TokenSummary } from '../../../schemas/token.js';
import { RpcReply } from '../../mcp/json-rpc.js';
import * as openAi from '../../openai/schemas.js';
import { protocolAt } from '../errors.js';
import { allowNulls, type BodySchema } from '../json-body.js';
import type { AccessRule, App } from '../route.js';
import { errors, json } from './responses.js';

const DESCRIPTION = `Runs JSON-defined agents with MCP tools, and ranks publishers' products for AdCP buyers.

An error response is \`{"error": {"type", "message", "status"}}\`. Every response has \`x-request-id\`, and \`x-run-id\` once a run exists.
A request for one of an application's end users names them in the header \`x-agent-user\`, on any route that needs a token.
The examples work with the packaged samples.`;

const TAGS = [
  { name: 'Agents', description: 'List, check and run agents.' },
  { name: 'Runs', description: 'Runs, their events and approvals, and threads.' },
  { name: 'Sales', description: "Ranking publishers' products." },
  { name: 'MCP', description: 'The agents, and each tenant, as MCP servers. Errors use the JSON-RPC format.' },
  { name: 'OpenAI', description: "The agents as models, for OpenAI's clients. Errors use OpenAI's format." },
  { name: 'Chat', description: 'The agents behind a chat window.' },
  { name: 'A2A', description: 'The agents for other agents, over A2A 1.0. Errors use the JSON-RPC format.' },
  { name: 'Tokens', description: "Callers' tokens, managed by the admin." },
  { name: 'Operations', description: 'Health, metrics and tool servers.' },
];

const SECURITY: Record<AccessRule, FastifySchema['security']> = {
  public: [],
  tenant: [{ bearer: [] }, {}],
  token: [{ bearer: [] }],
  admin: [{ bearer: [] }],
};

const OPTIONAL_BODIES: unknown[] = ['validateAgent', 'retryRun'];

/** Each event's schema by name: `run.awaiting_approval` becomes `RunAwaitingApprovalEvent`. */
const events = RunEvent.anyOf.map((event): [string, TSchema] => [
  `${event.properties.type.const.replace(/(?:^|[._])(.)/g, (_, letter: string) => letter.toUpperCase())}Event`,
  event,
]);

/** TypeBox inlines a schema wherever it is used. The document names these instead, which suits generated clients. */
const COMPONENTS: Record<string, TSchema> = {
  AgentSummary,
  Approval: run.Approval,
  ApprovalsRequest: run.ApprovalsRequest,
  Attachment: run.Attachment,
  ChatCompletion: openAi.Completion,
  ChatCompletionChunk: openAi.Chunk,
  Decision: run.Decision,
  ErrorBody,
  ErrorEnvelope,
  IssuedToken,
  JsonRpcReply: RpcReply,
  OpenAiError: openAi.OpenAiError,
  OrchestrateRequest: sales.OrchestrateRequest,
  Orchestration: sales.Orchestration,
  RankRequest: sales.RankRequest,
  RankedItem: sales.RankedItem,
  Ranking: sales.Ranking,
  Resolution: run.Resolution,
  ResolutionsRequest: run.ResolutionsRequest,
  RetryRequest: run.RetryRequest,
  RowProblem: sales.RowProblem,
  Run: run.Run,
  RunPage: run.RunPage,
  RunRequest: run.RunRequest,
  ServerStatus,
  TenantSummary: sales.TenantSummary,
  Thread,
  ThreadPage,
  TokenRequest,
  TokenSummary,
  ToolCall: run.ToolCall,
  Usage: run.Usage,
  Validation,
  RunEvent,
  ...Object.fromEntries(events),
};

/** Serves /openapi.json, which describes every route added after this call. The document is built on first use. */
export async function addOpenApi(app: App, version: string): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'agent-runner', version, description: DESCRIPTION },
      servers: [{ url: '/' }],
      tags: TAGS,
      components: {
        schemas: COMPONENTS,
        securitySchemes: {
          bearer: {
            type: 'http',
            scheme: 'bearer',
            description: '`ADMIN_TOKEN`, or a token from `POST /tokens`. Not needed while `ADMIN_TOKEN` is unset.',
          },
        },
      },
    },
    stripBasePath: false,
    convertConstToEnum: false,
    transform: ({ schema, url, route }) => ({ url, schema: withCommonErrors(schema, route) }),
    transformObject: (built) => ('openapiObject' in built ? referToComponents(built.openapiObject) : built.swaggerObject),
  });

  const schema = {
    operationId: 'getOpenApi',
    tags: ['Operations'],
    summary: 'Get this document',
    response: { 200: json('OpenAPI 3.1.', Type.Unknown({ type: 'object' })) },
  };
  app.get('/openapi.json', { schema, config: { access: 'public', quiet: true } }, () => app.swagger());
}

/** Adds the security scheme and the errors that follow from a route's access rule and input. */
function withCommonErrors(schema: FastifySchema | undefined, { bodyLimit, config, method, url }: RouteOptions): FastifySchema {
  if (!schema?.operationId) return { hide: true };
  // A rule that depends on the request is documented as public.
  const rule = typeof config?.access === 'function' ? 'public' : (config?.access ?? 'token');
  const readsBody = method !== 'GET';
  const causes: Record<number, string> = {
    403: `\`forbidden\`: ${rule === 'admin' ? 'the caller is not the admin, or ' : ''}${rule === 'public' ? '' : 'the token may not act for this user, or '}\`Host\` or \`Origin\` is not allowed in open mode.`,
    500: '`internal`: see the service log for details.',
  };
  if (config?.anyHost) delete causes[403];
  if (readsBody || schema.params || schema.querystring || rule !== 'public') causes[400] = '`invalid_request`: the input is invalid.';
  if (readsBody) {
    const attachments = bodyLimit === LIMITS.uploadBodyBytes ? ' without its attachments, or those are over 20 MiB' : '';
    causes[413] = `\`invalid_request\`: the body is over 1 MiB${attachments}.`;
    causes[415] = '`invalid_request`: the body is not JSON.';
  }
  if (rule !== 'public') {
    causes[401] = '`unauthorized`: the token is missing, unknown, expired or revoked.';
    causes[429] = '`rate_limited`: retry after the number of seconds in `Retry-After`.';
    causes[503] = '`overloaded`: the service is too busy, is stopping or cannot use its database. See `Retry-After`.';
  }
  const common = errors(causes, protocolAt(String(method), url).errorSchema);
  return { security: SECURITY[rule], ...schema, response: { ...common, ...(schema.response as object) } };
}

/** Replaces each copy of a component in the document with a reference to it, and allows null in request bodies. */
function referToComponents<T extends { components?: { schemas?: object } }>(document: T): T {
  const components = Object.entries(document.components?.schemas ?? {}) as [string, unknown][];
  const names = new Map(components.map(([name, schema]) => [JSON.stringify(schema), name]));
  const definitions = new Set(components.map(([, schema]) => schema));
  const text = JSON.stringify(document, (_key, value: unknown) => {
    // The plugin marks every body as required.
    if (isJsonObject(value) && OPTIONAL_BODIES.includes(value.operationId))
      return { ...value, requestBody: { ...(value.requestBody as object), required: false } };
    const name = isJsonObject(value) && !definitions.has(value) && names.get(JSON.stringify(value));
    return name ? { $ref: `#/components/schemas/${name}` } : value;
  });
  const referring = JSON.parse(text) as T;
  for (const [name, schema] of Object.entries(referring.components?.schemas ?? {})) {
    if (name.endsWith('Request') || name === 'Decision') allowNulls(schema as BodySchema);
  }
  return referring;
}
