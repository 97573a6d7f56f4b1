import { type Caller, mayUse } from '../auth/caller.js';
import type { Config } from '../config/config.js';
import type { Settings } from '../config/env/environment.js';
import type { Loaded } from '../config/files/document.js';
import type { TenantDefinition } from '../config/files/tenants.js';
import { notFound } from '../errors.js';
import type { Models } from '../models/models.js';
import type { JsonObject } from '../schemas/json.js';
import type {
  OrchestrateRequest,
  ProductPage,
  ProductQuery,
  Ranking,
  RankRequest,
  TenantSummary,
} from '../schemas/sales.js';
import type { Logger } from '../telemetry/logger.js';
import { failureOutcome, type Metrics } from '../telemetry/metrics.js';
import type { Secrets } from '../telemetry/secrets.js';
import { adagentsFile } from './adcp/portfolio.js';
import { type AdcpTool, adcpTools } from './adcp/tools.js';
import type { Upload } from './catalogue/upload.js';
import { Catalogues, noProducts } from './catalogues.js';
import { readFilters } from './filters.js';
import { Inventories } from './inventories.js';
import { type Loopback, Orchestrator, type Round } from './orchestrator/orchestrator.js';
import { detailsOf, type Product } from './product.js';
import { evaluate, type Evaluation, type LabelledBrief } from './ranking/evaluate.js';
import { createRankers } from './ranking/rankers.js';

interface RankResult extends Ranking {
  /** `builtin`, the model, or `builtin; fallback`. */
  ranker: string;
  /** Filters that were given and not applied. */
  ignoredFilters: string[];
  /** The product of each item. */
  products: Product[];
}

/** The sales operations that the APIs and the CLI call. Each checks the caller's access, and throws `ServiceError`. */
export interface Sales {
  /** Whether the tenant's rank and AdCP routes need no token. False for an unknown or misconfigured tenant. */
  isPublic(slug: string): boolean;
  /** Throws a 404 for a tenant that the caller cannot see. Routes call this before they validate the body. */
  requireTenant(caller: Caller, slug: string): void;
  slugs(caller: Caller): string[];
  tenants(caller: Caller): Promise<TenantSummary[]>;
  tenant(caller: Caller, slug: string): Promise<TenantSummary>;
  /** Says which entries of `tenants/` are not tenants, and why. Only the admin is told. */
  skippedFolders(caller: Caller): string[];
  products(caller: Caller, slug: string, query: ProductQuery, signal: AbortSignal): Promise<ProductPage>;
  /** Replaces the tenant's catalogue whole or not at all. The route checks that the caller is the admin. */
  replaceProducts(caller: Caller, slug: string, upload: Upload, signal: AbortSignal): Promise<TenantSummary>;
  adagents(caller: Caller, slug: string, baseUrl: string): Promise<JsonObject>;
  rank(caller: Caller, slug: string, request: RankRequest, signal: AbortSignal): Promise<RankResult>;
  /** `baseUrl` is the address at which buyers reach this service. */
  adcpTools(caller: Caller, slug: string, baseUrl: string): AdcpTool[];
  /** Checks the request. The agents are asked once the results are read. */
  orchestrate(caller: Caller, request: OrchestrateRequest, loopback: Loopback, signal: AbortSignal): Round;
  /** Scores the tenants' rankers on labelled briefs. Only the CLI calls this, so it takes no caller. */
  evaluate(briefs: readonly LabelledBrief[], signal: AbortSignal): Promise<Evaluation>;
  /** Returns the names of the open circuit breakers, for metrics. */
  openBreakers(): string[];
  close(): Promise<void>;
}

interface SalesDependencies {
  config: Config;
  models: Models;
  settings: Settings;
  secrets: Secrets;
  log: Logger;
}

const DEFAULT_LIMIT = 50;
/** Writing a reason for every product of a large catalogue would block other requests. */
const MAX_ITEMS = 1000;
const CONTEXT_ID_CHARS = 200;

export function createSales({ config, models, settings, secrets, log }: SalesDependencies): Sales {
  const rankers = createRankers({ config, models, dataDir: settings.dataDir, log });
  const inventories = new Inventories(config, rankers, log);
  const catalogues = new Catalogues(config, settings, inventories, rankers, log);
  const orchestrator = new Orchestrator(config, settings, rankers, secrets, log);

  function requireTenant(caller: Caller, slug: string): Loaded<TenantDefinition> {
    const entry = config.current().tenants.get(slug);
    if (!entry || !mayUse(caller, 'tenants', slug)) throw notFound('Tenant', slug);
    return entry;
  }

  const agentUrlOf = (slug: string, baseUrl: string): string => `${baseUrl}/mcp/agents/${encodeURIComponent(slug)}`;

  return {
    isPublic(slug) {
      const entry = config.current().tenants.get(slug);
      return entry?.ok === true && entry.value.public;
    },

    requireTenant,

    slugs: (caller) => [...config.current().tenants.keys()].filter((slug) => mayUse(caller, 'tenants', slug)),

    async tenants(caller) {
      const summaries: TenantSummary[] = [];
      // Tenants are loaded one at a time, so that a thousand catalogues are not opened at once.
      for (const [slug, entry] of config.current().tenants) {
        if (mayUse(caller, 'tenants', slug)) summaries.push(await catalogues.summary(slug, entry));
      }
      return summaries;
    },

    tenant: async (caller, slug) => catalogues.summary(slug, requireTenant(caller, slug)),

    skippedFolders: (caller) => (caller.admin ? catalogues.skippedFolders() : []),

    async products(caller, slug, query, signal) {
      requireTenant(caller, slug);
      return catalogues.list(slug, query, caller.admin, signal);
    },

    replaceProducts: async (caller, slug, upload, signal) =>
      catalogues.replace(requireTenant(caller, slug), upload, signal),

    async adagents(caller, slug, baseUrl) {
      requireTenant(caller, slug);
      const { tenant, portfolio } = await inventories.get(slug);
      return adagentsFile(tenant, portfolio, agentUrlOf(slug, baseUrl));
    },

    async rank(caller, slug, { brief, context_id, limit = DEFAULT_LIMIT, filters, details }, signal) {
      requireTenant(caller, slug);
      if (context_id) log.info({ tenant: slug, context_id: context_id.slice(0, CONTEXT_ID_CHARS) }, 'Ranking a brief');
      const filter = readFilters(filters);
      const { tenant, products, ranker: tenantRanker } = await inventories.get(slug);
      if (products.length === 0) throw noProducts(tenant);
      const query = {
        brief,
        limit: Math.min(limit, MAX_ITEMS),
        accept: filter.acceptor(tenant),
        filterKey: filter.key,
        exclude: filters?.exclude,
        signal,
      };
      const { ranked, ranker, interpretation } = await tenantRanker.rank(query);
      const items = ranked.map(({ product, reason, score }) => ({
        product_id: product.id,
        reason,
        score,
        ...(details && { product: detailsOf(product) }),
      }));
      return {
        items,
        ...(details && { interpretation }),
        ranker,
        ignoredFilters: filter.ignored,
        products: ranked.map(({ product }) => product),
      };
    },

    adcpTools(caller, slug, baseUrl) {
      requireTenant(caller, slug);
      return adcpTools({ agentUrl: agentUrlOf(slug, baseUrl), inventory: () => inventories.get(slug), log });
    },

    orchestrate: (caller, request, loopback, signal) => orchestrator.run(caller, request, loopback, signal),

    evaluate: (briefs, signal) => evaluate(briefs, rankers, (slug) => inventories.get(slug), signal),

    openBreakers: () => [...rankers.openBreakers(), ...orchestrator.openBreakers()],

    async close() {
      inventories.close();
      await rankers.close();
    },
  };
}

/** Wraps `sales` to count and time rankings and AdCP tasks, whichever API they arrive through. */
export function meteredSales(sales: Sales, metrics: Metrics): Sales {
  async function measure<T>(
    slug: string,
    task: string,
    signal: AbortSignal,
    work: () => Promise<T>,
    outcomeOf: (result: T) => string,
  ): Promise<T> {
    const began = performance.now();
    try {
      const result = await work();
      metrics.salesAnswered(slug, task, outcomeOf(result), performance.now() - began);
      return result;
    } catch (error) {
      metrics.salesAnswered(slug, task, failureOutcome(error, signal), performance.now() - began);
      throw error;
    }
  }

  return {
    ...sales,
    async rank(caller, slug, request, signal) {
      // This check comes first, so that a slug that a caller made up never becomes a metric label.
      sales.requireTenant(caller, slug);
      const work = (): ReturnType<Sales['rank']> => sales.rank(caller, slug, request, signal);
      return measure(slug, 'rank', signal, work, ({ ranker }) => (ranker.endsWith('; fallback') ? 'fallback' : 'ok'));
    },
    adcpTools: (caller, slug, baseUrl) =>
      sales.adcpTools(caller, slug, baseUrl).map((tool) => ({
        ...tool,
        call: (args, signal) =>
          measure(
            slug,
            tool.name,
            signal,
            () => tool.call(args, signal),
            ({ isError }) => (isError ? 'error' : 'ok'),
          ),
      })),
  };
}
