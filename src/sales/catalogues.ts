import { join } from 'node:path';
import type { Config } from '../config/config.js';
import type { Settings } from '../config/env/environment.js';
import type { Loaded } from '../config/files/document.js';
import type { TenantDefinition } from '../config/files/tenants.js';
import { conflict, ServiceError } from '../errors.js';
import type { ProductPage, ProductQuery, TenantSummary } from '../schemas/sales.js';
import { TimeSlicer } from '../search/slices.js';
import { fold } from '../search/words.js';
import type { Logger } from '../telemetry/logger.js';
import { buildPortfolio } from './adcp/portfolio.js';
import type { Catalogue } from './catalogue/load.js';
import { StagedFile, type Upload } from './catalogue/upload.js';
import type { Inventories } from './inventories.js';
import { pageOf, STALE_CURSOR } from './paging.js';
import { detailsOf, isExpired, type Product } from './product.js';
import type { Rankers } from './ranking/rankers.js';

const SKIPPED_ROWS_SHOWN = 100;
const DEFAULT_PAGE = 100;

/** What a publisher does with a catalogue: see how it was read, list it and replace it. */
export class Catalogues {
  /** Uploads are read one at a time, which bounds their memory. */
  #lastUpload: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly config: Config,
    private readonly settings: Settings,
    private readonly inventories: Inventories,
    private readonly rankers: Rankers,
    private readonly log: Logger,
  ) {}

  async summary(slug: string, entry: Loaded<TenantDefinition>): Promise<TenantSummary> {
    const read = await this.inventories.get(slug).catch((error: unknown) => {
      if (error instanceof ServiceError) return error;
      throw error;
    });
    return this.#summaryOf(slug, entry.ok ? entry.value : undefined, read);
  }

  skippedFolders(): string[] {
    const { tenants, problems, warnings } = this.config.current();
    return [...problems, ...warnings].filter((message) => {
      const name = /^tenants\/(.+?)(?:[/:]| (?:is not read|has both|cannot|may not))/.exec(message)?.[1];
      return name !== undefined && !tenants.has(name);
    });
  }

  /** Further columns may be private, so they are shown and searched only `withExtra`. */
  async list(
    slug: string,
    { q = '', cursor, limit = DEFAULT_PAGE }: ProductQuery,
    withExtra: boolean,
    signal: AbortSignal,
  ): Promise<ProductPage> {
    const found = await search((await this.inventories.get(slug)).products, q, withExtra, signal);
    const result = pageOf(found, ({ id }) => id, limit, cursor || undefined);
    if (!result) throw new ServiceError('invalid_request', STALE_CURSOR);
    const now = Date.now();
    const products = result.page.map((product) => ({
      product_id: product.id,
      ...detailsOf(product),
      expired: isExpired(product, now),
      is_custom: product.isCustom,
      targeted_ages: product.targetedAges,
      verified_minimum_age: product.verifiedMinimumAge,
      policy_compliance: product.policyCompliance,
      extra: withExtra ? product.extra : undefined,
    }));
    return { products, total: found.length, next_cursor: result.next ?? null };
  }

  async replace(entry: Loaded<TenantDefinition>, upload: Upload, signal: AbortSignal): Promise<TenantSummary> {
    if (!entry.ok) throw new ServiceError('agent_config_error', entry.problem);
    const tenant = entry.value;
    const { servingSamples, agentsDir } = this.settings;
    if (!upload.dryRun && servingSamples && tenant.folder === join(agentsDir, 'tenants', tenant.slug)) {
      throw conflict(
        'read_only',
        'The packaged samples are read-only. Run `agent-runner init` to copy them, and try again.',
      );
    }
    const file = new StagedFile(tenant, upload);
    try {
      await file.receive();
      const done = this.#lastUpload.then(() => this.#install(tenant, file, upload.dryRun, signal));
      this.#lastUpload = done.catch(() => {});
      return await done;
    } finally {
      await file.discard();
    }
  }

  async #install(
    tenant: TenantDefinition,
    file: StagedFile,
    dryRun: boolean,
    signal: AbortSignal,
  ): Promise<TenantSummary> {
    const { slug, currency } = tenant;
    const catalogue = await file.load(tenant, signal);
    if (dryRun) {
      const { warnings } = await buildPortfolio(tenant, catalogue.products, signal);
      return this.#summaryOf(slug, tenant, { ...catalogue, warnings: [...catalogue.warnings, ...warnings] });
    }
    signal.throwIfAborted();
    await file.commit(`products.${catalogue.type}`, () => {
      this.config.reload();
      this.inventories.adopt(slug, catalogue, currency);
    });
    this.log.info({ tenant: slug, products: catalogue.products.length, type: catalogue.type }, 'Catalogue replaced');
    return this.summary(slug, { ok: true, value: tenant });
  }

  #summaryOf(slug: string, tenant: TenantDefinition | undefined, read: Catalogue | ServiceError): TenantSummary {
    const { products = [], skipped = [], warnings = [] } = read instanceof ServiceError ? {} : read;
    const problems = tenant ? this.rankers.problems(tenant) : [];
    if (read instanceof ServiceError) problems.push(read.message);
    else if (tenant && products.length === 0) problems.push(noProducts(tenant).message);

    const now = Date.now();
    const notes = this.config.current().warnings.filter((warning) => warning.startsWith(`tenants/${slug}/`));
    if (products.length > 0 && products.every((product) => isExpired(product, now))) {
      notes.push("Every product has expired, so buyers are offered none. Change the dates under 'expires_at'.");
    }
    return {
      slug,
      name: tenant?.name ?? slug,
      model: tenant?.model ?? null,
      public: tenant?.public ?? false,
      ...(tenant?.contact && { contact: tenant.contact }),
      product_count: products.length,
      skipped_count: skipped.length,
      skipped_rows: skipped.slice(0, SKIPPED_ROWS_SHOWN),
      ready: problems.length === 0,
      messages: [...problems, ...notes, ...warnings],
    };
  }
}

export function noProducts({ slug, catalogue }: TenantDefinition): ServiceError {
  const advice = catalogue
    ? `Add rows to ${catalogue.label}; GET /tenants/${slug} lists any that were skipped.`
    : `Save its sheet as tenants/${slug}/products.csv or products.xlsx, or send it to PUT /tenants/${slug}/products.`;
  return new ServiceError('invalid_request', `Tenant '${slug}' has no products. ${advice}`, { status: 422 });
}

async function search(
  products: readonly Product[],
  query: string,
  withExtra: boolean,
  signal: AbortSignal,
): Promise<readonly Product[]> {
  const words = fold(query).split(/\s+/).filter(Boolean);
  if (words.length === 0) return products;
  const slicer = new TimeSlicer(signal);
  const found: Product[] = [];
  for (const product of products) {
    const { id, name, description, formats, channels, countries, extra = {} } = product;
    const values = [
      id,
      name,
      description,
      ...formats,
      ...channels,
      ...countries,
      ...(withExtra ? Object.values(extra) : []),
    ];
    const text = fold(values.join('\n'));
    if (words.every((word) => text.includes(word))) found.push(product);
    if (slicer.isDue()) await slicer.yield();
  }
  return found;
}
