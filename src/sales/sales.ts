import { type Caller, mayUse } from '../auth/caller.js';
import type { Config } from '../config/config.js';
import type { Settings } from '../config/env/environment.js';
import type { Loaded } from '../config/files/document.js';
import type { TenantDefinition } from '../config/files/tenants.js';
import { notFound, ServiceError } from '../errors.js';
import type { Models } from '../models/models.js';
import type { OrchestrateRequest, Orchestration, Ranking, RankRequest, TenantSummary } from '../schemas/sales.js';
import type { Logger } from '../telemetry/logger.js';
import { failureOutcome, type Metrics } from '../telemetry/metrics.js';
import type { Secrets } from '../telemetry/secrets.js';
import { type AdcpTool, adcpTools } from './adcp/tools.js';
import { readFilters } from './filters.js';
import { Inventories } from './inventories.js';
import { type Loopback, Orchestrator } from './orchestrator/orchestrator.js';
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
  rank(caller: Caller, slug: string, request: RankRequest, signal: AbortSignal): Promise<RankResult>;
  /** `baseUrl` is the address at which buyers reach this service. */
  adcpTools(caller: Caller, slug: string, baseUrl: string): AdcpTool[];
  orchestrate(
    caller: Caller,
    request: OrchestrateRequest,
    loopback: Loopback,
    signal: AbortSignal,
  ): Promise<Orchestration>;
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
const SKIPPED_ROWS_SHOWN = 100;

export function createSales({ config, models, settings, secrets, log }: SalesDependencies): Sales {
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
    const problems = tenant ? [...rankers.problems(tenant)] : [];
    const inventory = await inventories.get(slug).catch((error: unknown) => {
      if (!(error instanceof ServiceError)) throw error;
      problems.push(error.message);
    });
    if (inventory?.products.length === 0) problems.push(noProducts(inventory.tenant).message);
    return {
      slug,
      name: tenant?.name ?? slug,
      model: tenant?.model ?? null,
      public: tenant?.public ?? false,
      product_count: inventory?.products.length ?? 0,
      skipped_count: inventory?.skipped.length ?? 0,
      skipped_rows: inventory?.skipped.slice(0, SKIPPED_ROWS_SHOWN) ?? [],
      ready: problems.length === 0,
      messages: [...problems, ...(inventory?.warnings ?? [])],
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
      // Tenants are loaded one at a time, so that a thousand catalogues are not opened at once.
      for (const [slug, entry] of config.current().tenants) {
        if (mayUse(caller, 'tenants', slug)) summaries.push(await summarize(slug, entry));
      }
      return summaries;
    },

    tenant: async (caller, slug) => summarize(slug, requireTenant(caller, slug)),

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
      const agentUrl = `${baseUrl}/mcp/agents/${encodeURIComponent(slug)}`;
      return adcpTools({ agentUrl, inventory: () => inventories.get(slug), log });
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

function noProducts({ slug, catalogue }: TenantDefinition): ServiceError {
  const advice = catalogue
    ? `Add rows to ${catalogue.label}; GET /tenants/${slug} lists any that were skipped.`
    : `Save its sheet in CSV format as tenants/${slug}/products.csv.`;
  return new ServiceError('invalid_request', `Tenant '${slug}' has no products. ${advice}`, { status: 422 });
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
