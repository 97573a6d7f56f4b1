import type { AddressInfo } from 'node:net';
import { Type } from '@sinclair/typebox';
import type { TokenService } from '../../../auth/tokens.js';
import type { Settings } from '../../../config/env/environment.js';
import { errorBody } from '../../../errors.js';
import type { Round } from '../../../sales/orchestrator/orchestrator.js';
import type { Sales } from '../../../sales/sales.js';
import { OrchestrateRequest, Orchestration, Ranking, RankRequest } from '../../../schemas/sales.js';
import { errors, json, TENANT } from '../openapi/responses.js';
import { bracketed } from '../origins.js';
import { type App, disconnectSignal, type ErrorFormat } from '../route.js';
import { sendEventStream } from '../sse.js';
import { Slug, tags, tenantRoutes, unknownTenant } from './tenants.js';

export function salesRoutes(app: App, sales: Sales, tokens: TokenService, settings: Settings): void {
  // Third parties call these routes, so an error has only type, message and status, and never quotes a model provider.
  const formatError: ErrorFormat = (error) => ({ error: errorBody(error, 'outside') });

  app.post(
    '/mcp/agents/:tenant/rank',
    { schema: rankProducts, config: { access: 'tenant', formatError } },
    async ({ caller, params, body }, reply) => {
      const { items, interpretation, ranker, ignoredFilters } = await sales.rank(
        caller,
        params.tenant,
        body,
        disconnectSignal(reply),
      );
      reply.header('x-ranker', headerSafe(ranker));
      if (ignoredFilters.length > 0) reply.header('x-ignored-filters', headerSafe(ignoredFilters.join(', ')));
      return { items, interpretation };
    },
  );

  app.post('/orchestrate', { schema: orchestrate, config: { formatError } }, async ({ caller, body }, reply) => {
    const loopback = { baseUrl: settings.serviceBaseUrl ?? ownUrl(app), headers: tokens.internalHeaders(caller) };
    const round = sales.orchestrate(caller, body, loopback, disconnectSignal(reply));
    if (body.stream) return sendEventStream(reply, frames(round), (frame) => frame);
    const results: Orchestration['results'] = [];
    for await (const [index, result] of round.results) results[index] = result;
    return { results, ...round.summary };
  });

  tenantRoutes(app, sales, settings);
}

async function* frames({ results, summary }: Round): AsyncGenerator<string> {
  for await (const [, result] of results) yield `event: result\ndata: ${JSON.stringify(result)}\n\n`;
  yield `event: done\ndata: ${JSON.stringify(summary)}\n\n`;
}

/** Model and filter names are user input, and a header value must be printable ASCII. */
function headerSafe(text: string): string {
  return text.slice(0, 1000).replace(/[^ -~]/gu, '?');
}

function ownUrl(app: App): string {
  const { address, port } = app.server.address() as AddressInfo;
  return `http://${address === '0.0.0.0' || address === '::' ? '127.0.0.1' : bracketed(address)}:${port}`;
}

const BRIEF: RankRequest = { brief: 'Football and basketball fans, under $10 CPM, no gambling' };

const RANKING: Ranking = {
  items: [
    {
      product_id: 'sports_scores',
      reason: 'Matches "basketball"; relates to "football" through sports; is within the price limit at 5.5 USD CPM.',
      score: 0.714,
    },
  ],
};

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
        'x-ranker': Type.String({
          description: 'The ranker that was used: `builtin`, the model, or `builtin; fallback`.',
        }),
        'x-ignored-filters': Type.String({ description: 'The filters that were not applied, if any.' }),
      },
    },
    ...unknownTenant,
    ...errors({
      408: '`timeout`: the model ran out of time.',
      422: '`invalid_request`: the tenant has no products.',
      500: '`ai_config_error`, `agent_config_error` or `internal`.',
      502: "`ai_request_error`: the model's provider failed, or its answer was unusable.",
    }),
  },
};

const orchestrated = json("Each agent's answer or error.", Orchestration, {
  results: [{ agent: { type: 'internal', slug: TENANT.slug }, ...RANKING, ranker: 'builtin', error: null }],
  context_id: '6f1c2a9e-3b7d-4c58-9e04-d2a81b5f7c63',
  total_agents: 1,
  timeout_ms: 35_000,
});

const Frame = Type.Object({
  event: Type.String({ description: '`result` for each agent as it answers, and then `done`.' }),
  data: Type.String({ description: 'As JSON: one of `results`, or for `done` the rest of the reply.' }),
});

const orchestrate = {
  operationId: 'orchestrate',
  tags,
  summary: 'Send one brief to many sales agents',
  body: { ...OrchestrateRequest, examples: [{ ...BRIEF, internal_tenant_slugs: [TENANT.slug] }] },
  response: {
    200: { ...orchestrated, content: { ...orchestrated.content, 'text/event-stream': { schema: Frame } } },
    ...errors({
      400: '`invalid_request`: the input is invalid, or names a URL that `external_agents.yaml` does not list.',
      500: '`agent_config_error` or `internal`.',
    }),
  },
};
