import type { Config, Snapshot } from '../config/config.js';
import type { Loaded } from '../config/files/document.js';
import type { TenantDefinition } from '../config/files/tenants.js';
import { messageOf, notFound, ServiceError } from '../errors.js';
import type { Logger } from '../telemetry/logger.js';
import { type Portfolio, buildPortfolio } from './adcp/portfolio.js';
import { type Catalogue, loadCatalogue } from './catalogue/load.js';
import type { Rankers } from './ranking/rankers.js';
import type { TenantRanker } from './ranking/tenant-ranker.js';

/** One version of a tenant's catalogue, loaded and indexed. */
export interface Inventory extends Catalogue {
  tenant: TenantDefinition;
  ranker: TenantRanker;
  portfolio: Portfolio;
}

interface Build {
  entry: Loaded<TenantDefinition>;
  inventory: Promise<Inventory>;
  superseded: AbortController;
}

/** Keeps each tenant's catalogue loaded and indexed. Requests wait for the current version, never an older one. */
export class Inventories {
  readonly #builds = new Map<string, Build>();
  readonly #stopWatching: () => void;
  #closed = false;

  constructor(
    private readonly config: Config,
    private readonly rankers: Rankers,
    private readonly log: Logger,
  ) {
    this.#stopWatching = config.onChange((snapshot) => void this.#preload(snapshot));
    setImmediate(() => void this.#preload(config.current())).unref();
  }

  /** Throws a 404 for an unknown tenant, or `agent_config_error` if one of the tenant's files is invalid. */
  async get(slug: string): Promise<Inventory> {
    for (;;) {
      if (this.#closed)
        throw new ServiceError('overloaded', 'The service is stopping. Try again.', { retryAfterSeconds: 1 });
      const entry = this.config.current().tenants.get(slug);
      if (!entry) throw notFound('Tenant', slug);
      const { inventory, superseded } = this.#buildOf(slug, entry);
      try {
        const built = await inventory;
        if (!superseded.signal.aborted) return built;
      } catch (error) {
        if (!superseded.signal.aborted) throw error;
      }
    }
  }

  /** Serves the tenant's current file from a catalogue that was just read from it, so that it is not read twice. */
  adopt(slug: string, catalogue: Catalogue, currency: string): void {
    const entry = this.config.current().tenants.get(slug);
    if (this.#closed || !entry?.ok || entry.value.currency !== currency) return;
    this.#drop(slug);
    // `#load` logs a failure, and `get` throws it.
    this.#buildOf(slug, entry, catalogue).inventory.catch(() => {});
  }

  close(): void {
    this.#closed = true;
    this.#stopWatching();
    for (const slug of this.#builds.keys()) this.#drop(slug);
  }

  /** Loads tenants in the background, one at a time. A request for a tenant that is not loaded yet skips the queue. */
  async #preload({ tenants }: Snapshot): Promise<void> {
    for (const [slug, { entry }] of this.#builds) {
      if (tenants.get(slug) !== entry) this.#drop(slug);
    }
    for (const [slug, entry] of tenants) {
      if (this.#closed || this.config.current().tenants !== tenants) return;
      // `#load` logs a failure, and `get` throws it to whoever asks for the tenant.
      if (entry.ok && !this.#builds.has(slug)) await this.#buildOf(slug, entry).inventory.catch(() => {});
    }
  }

  #buildOf(slug: string, entry: Loaded<TenantDefinition>, read?: Catalogue): Build {
    const known = this.#builds.get(slug);
    if (known?.entry === entry) return known;
    this.#drop(slug);
    const superseded = new AbortController();
    const build = { entry, superseded, inventory: this.#load(entry, superseded.signal, read) };
    this.#builds.set(slug, build);
    return build;
  }

  #drop(slug: string): void {
    this.#builds.get(slug)?.superseded.abort();
    this.#builds.delete(slug);
  }

  async #load(entry: Loaded<TenantDefinition>, signal: AbortSignal, read?: Catalogue): Promise<Inventory> {
    if (!entry.ok) throw new ServiceError('agent_config_error', entry.problem);
    const tenant = entry.value;
    try {
      const { products, skipped, warnings }: Catalogue =
        read ??
        (tenant.catalogue
          ? await loadCatalogue(tenant.catalogue, tenant, signal)
          : { products: [], skipped: [], warnings: [] });
      const portfolio = await buildPortfolio(tenant, products, signal);
      const ranker = await this.rankers.build(tenant, products, signal);
      const counts = { tenant: tenant.slug, products: products.length, skipped: skipped.length };
      if (skipped.length === 0) this.log.debug(counts, 'Catalogue indexed');
      else
        this.log.warn({ ...counts, first: skipped[0] }, `Rows were skipped. GET /tenants/${tenant.slug} lists them.`);
      return { tenant, products, skipped, warnings: [...warnings, ...portfolio.warnings], portfolio, ranker };
    } catch (error) {
      if (!signal.aborted) this.log.error({ tenant: tenant.slug }, `Tenant cannot serve: ${messageOf(error)}`);
      throw error;
    }
  }
}
