import type { AddressInfo } from 'node:net';
import { Type } from '@sinclair/typebox';
import { bracketed } from '../foreign-request.js';
import { OrchestrateRequest, Orchestration, Ranking, RankRequest, TenantSummary } from '../../../schemas/sales.js';
import { outsideEnvelope } from '../failures.js';
import { BRIEF, RANKING, TENANT } from '../openapi/examples.js';
import { failures, json } from '../openapi/responses.js';
import { type App, type AppParts, goneSignal } from '../route.js';

const tags = ['Sales'];
const Slug = Type.String({ description: "The name of the tenant's folder.", examples: [TENANT.slug] });
const unknownTenant = failures({ 404: '`invalid_request`: no such tenant, or not one that the caller may use.' });

const rankProducts = {
  operationId: 'rankProducts',
  tags,
  summary: "Rank a tenant's products for a brief",
  description: 'A `public` tenant needs no token. Unknown keys in the body are ignored.',
  params: Type.Object({ tenant: Slug }),
  body: { ...RankRequest, examples: [BRIEF] },
  response: {
    200: {
      ...json('The products that fit, best first. There may be none.', Ranking, RANKING),
      headers: {
        'x-ranker': Type.String({ description: 'What ranked: `builtin`, the model, or `builtin; fallback`.' }),
        'x-ignored-filters': Type.String({ description: 'The filters that were not applied, if any.' }),
      },
    },
    ...unknownTenant,
    ...failures({
      408: '`timeout`: the model ran out of time.',
      422: '`invalid_request`: the tenant has no products.',
      500: '`ai_config_error`, `agent_config_error` or `internal`.',
      502: "`ai_request_error`: the model's provider failed, or its answer was unusable.",
    }),
  },
};

const listTenants = {
  operationId: 'listTenants',
  tags,
  summary: 'List the tenants, with the readiness of each',
  response: { 200: json('The tenants.', Type.Object({ tenants: Type.Array(TenantSummary) }), { tenants: [TENANT] }) },
};

const getTenant = {
  operationId: 'getTenant',
  tags,
  summary: 'Get one tenant',
  params: Type.Object({ slug: Slug }),
  response: { 200: json('The tenant.', TenantSummary, TENANT), ...unknownTenant },
};

const orchestrate = {
  operationId: 'orchestrate',
  tags,
  summary: 'Put one brief to many sales agents',
  body: { ...OrchestrateRequest, examples: [{ ...BRIEF, internal_tenant_slugs: [TENANT.slug] }] },
  response: {
    200: json("Each agent's answer or error.", Orchestration, {
      results: [{ agent: { type: 'internal', slug: TENANT.slug }, ...RANKING, error: null }],
      context_id: '6f1c2a9e-3b7d-4c58-9e04-d2a81b5f7c63',
      total_agents: 1,
      timeout_ms: 35_000,
    }),
    ...failures({
      400: '`invalid_request`: bad input, or a URL that `external_agents.yaml` does not list.',
      500: '`agent_config_error` or `internal`.',
    }),
  },
};

export function salesRoutes(app: App, { sales, tokens, settings }: AppParts): void {
  const errorShape = outsideEnvelope;

  app.post(
    '/mcp/agents/:tenant/rank',
    { schema: rankProducts, config: { access: 'tenant', errorShape } },
    async ({ caller, params, body }, reply) => {
      const { items, ranker, ignoredFilters } = await sales.rank(caller, params.tenant, body, goneSignal(reply));
      reply.header('x-ranker', headerSafe(ranker));
      if (ignoredFilters.length > 0) reply.header('x-ignored-filters', headerSafe(ignoredFilters.join(', ')));
      return { items };
    },
  );

  app.get('/tenants', { schema: listTenants, config: { quiet: true } }, async ({ caller }) => ({
    tenants: await sales.tenants(caller),
  }));

  app.get('/tenants/:slug', { schema: getTenant }, ({ caller, params }) => sales.tenant(caller, params.slug));

  app.post('/orchestrate', { schema: orchestrate, config: { errorShape } }, ({ caller, body }, reply) => {
    const loopback = { baseUrl: settings.serviceBaseUrl ?? ownUrl(app), headers: tokens.internalHeaders(caller) };
    return sales.orchestrate(caller, body, loopback, goneSignal(reply));
  });
}

/** The names of models and filters are their users' text, and a header takes little but ASCII. */
function headerSafe(text: string): string {
  return text.slice(0, 1000).replace(/[^ -~]/gu, '?');
}

function ownUrl(app: App): string {
  const { address, port } = app.server.address() as AddressInfo;
  return `http://${address === '0.0.0.0' || address === '::' ? '127.0.0.1' : bracketed(address)}:${port}`;
}
