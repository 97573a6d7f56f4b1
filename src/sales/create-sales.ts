import type { Config } from '../config/config.js';
import type { Loaded } from '../config/files/document.js';
import type { TenantDefinition } from '../config/files/tenants.js';
import type { Settings } from '../config/env/environment.js';
import { notFound, ServiceError } from '../errors.js';
import type { Models } from '../models/chat-model.js';
import { type Caller, mayUse } from '../auth/caller.js';
import type { TenantSummary } from '../schemas/sales.js';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import { adcpTools } from './adcp/tools.js';
import { readFilters } from './filters.js';
import { Inventories } from './inventories.js';
import { Orchestrator } from './orchestrator/orchestrator.js';
import { evaluate } from './ranking/evaluate.js';
import { createRankers } from './ranking/rankers.js';
import type { Sales } from './sales.js';

interface SalesParts {
  config: Config;
  models: Models;
  settings: Settings;
  secrets: Secrets;
  log: Logger;
}

const DEFAULT_LIMIT = 50;
/** Writing a reason for each product of a large catalogue would hold up every other request. */
const MOST_ITEMS = 1000;
const CONTEXT_ID_CHARS = 200;
const SKIPPED_ROWS_SHOWN = 100;

export function createSales({ config, models, settings, secrets, log }: SalesParts): Sales {
  const rankers = createRankers({ config, models, dataDir: settings.dataDir, log });
  const inventories = new Inventories(config, rankers, log);
  const orchestrator = new Orchestrator(config, settings, secrets, log);

  function requireTenant(caller: Caller, slug: string): Loaded<TenantDefinition> {
    const entry = config.current().tenants.get(slug);
    if (!entry || !mayUse(caller, 'tenants', slug)) throw notFound('Tenant', slug);
    return entry;
  }

  async function summarize(slug: string, entry: Loaded<TenantDefinition>): Promise<TenantSummary> {
    const tenant = entry.ok ? entry.value : undefined;
    const faults = tenant ? [...rankers.problems(tenant)] : [];
    const inventory = await inventories.get(slug).catch((error: unknown) => {
      if (!(error instanceof ServiceError)) throw error;
      faults.push(error.message);
    });
    if (inventory?.products.length === 0) faults.push(noProducts(inventory.tenant).message);
    return {
      slug,
      name: tenant?.name ?? slug,
      model: tenant?.model ?? null,
      public: tenant?.public ?? false,
      product_count: inventory?.products.length ?? 0,
      skipped_count: inventory?.skipped.length ?? 0,
      skipped_rows: inventory?.skipped.slice(0, SKIPPED_ROWS_SHOWN) ?? [],
      ready: faults.length === 0,
      messages: [...faults, ...(inventory?.warnings ?? [])],
    };
  }

  return {
    isPublic(slug) {
      const entry = config.current().tenants.get(slug);
      return entry?.ok === true && entry.value.public;
    },

    requireTenant,

    slugs: (caller) => [...config.current().tenants.keys()].filter((slug) => mayUse(caller, 'tenants', slug)),

    async tenants(caller) {
      const summaries: TenantSummary[] = [];
      // One at a time, so that a thousand catalogues are not opened at once.
      for (const [slug, entry] of config.current().tenants) {
        if (mayUse(caller, 'tenants', slug)) summaries.push(await summarize(slug, entry));
      }
      return summaries;
    },

    tenant: async (caller, slug) => summarize(slug, requireTenant(caller, slug)),

    async rank(caller, slug, { brief, context_id, limit = DEFAULT_LIMIT, filters }, signal) {
      requireTenant(caller, slug);
      if (context_id) log.info({ tenant: slug, context_id: context_id.slice(0, CONTEXT_ID_CHARS) }, 'Ranking a brief');
      const filter = readFilters(filters);
      const { tenant, products, ranker: tenantRanker } = await inventories.get(slug);
      if (products.length === 0) throw noProducts(tenant);
      const query = {
        brief,
        limit: Math.min(limit, MOST_ITEMS),
        accept: filter.acceptor(tenant),
        filterKey: filter.key,
        signal,
      };
      const { ranked, ranker } = await tenantRanker.rank(query);
      const items = ranked.map(({ product, reason, score }) => ({ product_id: product.id, reason, score }));
      return { items, ranker, ignoredFilters: filter.ignored, products: ranked.map(({ product }) => product) };
    },

    adcpTools(caller, slug, baseUrl) {
      requireTenant(caller, slug);
      const agentUrl = `${baseUrl}/mcp/agents/${encodeURIComponent(slug)}`;
      return adcpTools({ agentUrl, inventory: () => inventories.get(slug), log });
    },

    orchestrate: (caller, request, loopback, signal) => orchestrator.run(caller, request, loopback, signal),

    evaluate: (briefs, signal) => evaluate(briefs, rankers, (slug) => inventories.get(slug), signal),

    openBreakers: () => [...rankers.openBreakers(), ...orchestrator.openBreakers()],

    async close() {
      inventories.close();
      await Promise.all([orchestrator.close(), rankers.close()]);
    },
  };
}

function noProducts({ slug, catalogue }: TenantDefinition): ServiceError {
  const cure = catalogue
    ? `Add rows to ${catalogue.label}; GET /tenants/${slug} lists any that were skipped.`
    : `Save its sheet in CSV format as tenants/${slug}/products.csv.`;
  return new ServiceError('invalid_request', `Tenant '${slug}' has no products. ${cure}`, { status: 422 });
}
