import swagger from '@fastify/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifySchema, RouteOptions } from 'fastify';
import type { Settings } from '../../../config/env/environment.js';
import { protocolAt } from '../protocols.js';
import type { AccessRule, App } from '../route.js';
import { COMPONENTS, referToComponents } from './components.js';
import { failures, json } from './responses.js';
import { swaggerUiRoutes } from './swagger-ui.js';

const DESCRIPTION = `Runs JSON-defined agents with MCP tools, and ranks publishers' products for AdCP buyers.

A failure is \`{"error": {"type", "message", "status"}}\`. Every reply has \`x-request-id\`, and \`x-run-id\` once a run exists.
The examples work with the packaged samples.`;

const TAGS = [
  { name: 'Agents', description: 'What can run, and starting a run.' },
  { name: 'Runs', description: 'Runs, their events and approvals, and threads.' },
  { name: 'Sales', description: "Ranking publishers' products." },
  { name: 'MCP', description: 'The agents, and each tenant, as MCP servers. Failures are JSON-RPC errors.' },
  { name: 'OpenAI', description: "The agents as models, for OpenAI's clients. Failures have OpenAI's shape." },
  { name: 'Tokens', description: "Callers' tokens, managed by the admin." },
  { name: 'Operations', description: 'Health, metrics and tool servers.' },
];

const SECURITY: Record<AccessRule, FastifySchema['security']> = {
  public: [],
  tenant: [{ bearer: [] }, {}],
  token: [{ bearer: [] }],
  admin: [{ bearer: [] }],
};

/** Describes every route that is added after this, at /openapi.json and /docs. The document is built on first use. */
export async function documentRoutes(app: App, { version }: Settings): Promise<void> {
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
    transform: ({ schema, url, route }) => ({ url, schema: withCommonParts(schema, route) }),
    transformObject: (built) => ('openapiObject' in built ? referToComponents(built.openapiObject) : built.swaggerObject),
  });

  swaggerUiRoutes(app);

  const schema = {
    operationId: 'getOpenApi',
    tags: ['Operations'],
    summary: 'This document',
    response: { 200: json('OpenAPI 3.1.', Type.Unknown({ type: 'object' })) },
  };
  app.get('/openapi.json', { schema, config: { access: 'public', quiet: true } }, () => app.swagger());
}

/** Adds what follows from a route's access rule and input, so that no route repeats it. */
function withCommonParts(schema: FastifySchema | undefined, { config, method, url }: RouteOptions): FastifySchema {
  if (!schema?.operationId) return { hide: true };
  // A rule that depends on the request is described by its open case.
  const rule = typeof config?.access === 'function' ? 'public' : (config?.access ?? 'token');
  const readsBody = method !== 'GET';
  const causes: Record<number, string> = {
    403: `\`forbidden\`: ${rule === 'admin' ? 'not the admin, or ' : ''}a foreign \`Host\` or \`Origin\` in open mode.`,
    500: '`internal`: the service log has the detail.',
  };
  if (readsBody || schema.params || schema.querystring) causes[400] = '`invalid_request`: bad input.';
  if (readsBody) {
    causes[413] = '`invalid_request`: the body is over 1 MiB.';
    causes[415] = '`invalid_request`: the body is not JSON.';
  }
  if (rule !== 'public') {
    causes[401] = '`unauthorized`: the token is missing, unknown, expired or revoked.';
    causes[429] = '`rate_limited`: wait for as many seconds as `Retry-After` says.';
    causes[503] = '`overloaded`: the service is too busy, is stopping or cannot use its database. See `Retry-After`.';
  }
  const common = failures(causes, protocolAt(String(method), url)?.errorSchema);
  return { security: SECURITY[rule], ...schema, response: { ...common, ...(schema.response as object) } };
}
