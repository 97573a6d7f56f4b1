import { createHash } from 'node:crypto';
import type { JsonObject } from '../../schemas/json.js';
import { TimeSlicer } from '../../search/slices.js';
import { deliveryTypeOf, readFilters } from '../filters.js';
import type { Inventory } from '../inventories.js';
import { isExpired, type Product } from '../product.js';
import type { TenantRanker } from '../ranking/tenant-ranker.js';
import { toAdcpProduct } from './products.js';
import { AdcpError, adcpPage, notApplied, type ProductsRequest } from './protocol.js';
import { refine } from './refine.js';

type Test = (product: Product) => boolean;

/** The products that one request may be offered, and a way to rank them. */
export interface Selection {
  products: readonly Product[];
  accept: Test;
  /** `only` narrows the selection further, and its `key` tells such rankings apart. */
  rank(brief: string, limit: number, only?: { key: string; accept: Test }): ReturnType<TenantRanker['rank']>;
}

/** What a buying mode found. */
export interface Found {
  products: Product[];
  reasons?: Map<Product, string>;
  /** For `ext.agent_runner`. */
  own?: JsonObject;
  /** The reply's fields that only this mode has. */
  fields?: JsonObject;
}

/** The most products that a brief returns, across all pages. */
const MAX_RANKED = 500;
/** Diagnostics cost a pass over the catalogue, so they come only with fewer results than this. */
const FEW_RESULTS = 100;

/** Request keys, other than `filters`, that narrow the results at sellers that support them. */
const UNSUPPORTED_CONDITIONS = ['catalog', 'property_list', 'required_policies'] as const;
/** AdCP's Product schema requires these, and its client drops a product without them, whatever `fields` says. */
const REQUIRED_FIELDS = [
  'product_id',
  'name',
  'description',
  'publisher_properties',
  'format_options',
  'delivery_type',
  'pricing_options',
  'reporting_capabilities',
];

const LISTING_WORD =
  /^(show|list|give|me|us|all|every(thing)?|the|your|of|in|on|across|available|ad(vertising)?|products?|inventory|catalog(ue)?|channels?|formats?)$/;

export async function getProducts(
  request: ProductsRequest,
  inventory: Inventory,
  agentUrl: string,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { tenant, products, ranker, portfolio } = inventory;
  const mode = modeOf(request);
  const filter = readFilters(request.filters);
  const { geo_countries, ...otherTargeting } = request.targeting_overlay ?? {};
  const overlay = readFilters(geo_countries && { countries: geo_countries }, 'targeting_overlay');
  const exclude = request.filters?.exclude;

  const otherTests = new Map<string, Test>();
  if (geo_countries) otherTests.set('targeting_overlay.geo_countries', overlay.tests(tenant).get('countries')!);
  if (exclude?.length) {
    const excluded = await ranker.excluded(exclude);
    otherTests.set('exclude', (product) => !excluded.has(product));
  }
  const tests = [
    filter.acceptor(tenant),
    (product: Product) => !portfolio.leftOut.has(product),
    ...otherTests.values(),
  ];
  const accept: Test = (product) => tests.every((test) => test(product));
  const key = `adcp ${filter.key} ${overlay.key}`;
  const selection: Selection = {
    products,
    accept,
    rank: (brief, limit, only) =>
      ranker.rank({
        brief,
        limit,
        accept: only ? (product) => only.accept(product) && accept(product) : accept,
        filterKey: `${key} ${only?.key ?? ''}`,
        exclude,
        signal,
      }),
  };

  let found: Found;
  if (mode === 'refine') found = await refine(request.refine, selection);
  else if (mode === 'brief' && products.length > 0) found = await rankBrief(request.brief ?? '', selection);
  else found = { products: products.filter(accept) };
  if (mode === 'wholesale') {
    // The count changes when a product expires, which no file shows.
    const version = digest([await contentDigest(inventory), key, found.products.length]);
    found.fields = { wholesale_feed_version: version };
    if (request.if_wholesale_feed_version === version)
      return { unchanged: true, ...found.fields, cache_scope: 'public' };
  }

  const { page, pagination } = adcpPage(preferredFirst(found.products, request), ({ id }) => id, request.pagination);
  const allTests = new Map([...filter.tests(tenant), ...otherTests]);
  const wantsDiagnostics = allTests.size > 0 && found.products.length < FEW_RESULTS;
  const own = { ...found.own, ...(tenant.contact && { contact: tenant.contact }) };
  return {
    products: page.map((product) => {
      const whole = toAdcpProduct(product, { tenant, agentUrl }, filter.acceptsPrice);
      return withFields({ ...whole, brief_relevance: found.reasons?.get(product) }, request);
    }),
    pagination,
    ...found.fields,
    filter_diagnostics: wantsDiagnostics ? await diagnose(inventory, allTests, signal) : undefined,
    cache_scope: 'public',
    ext: Object.keys(own).length > 0 ? { agent_runner: own } : undefined,
    ...notApplied([
      ...filter.ignored.map((name) => `filters.${name}`),
      ...Object.keys(otherTargeting).map((name) => `targeting_overlay.${name}`),
      ...UNSUPPORTED_CONDITIONS.filter((name) => request[name] !== undefined),
      ...(mode !== 'refine' && Array.isArray(request.refine) && request.refine.length > 0 ? ['refine'] : []),
      ...(request.fields === undefined || Array.isArray(request.fields) ? [] : ['fields']),
    ]),
  };
}

/** Checks what each mode needs. Callers older than AdCP 3 send no mode. */
function modeOf(request: ProductsRequest): NonNullable<ProductsRequest['buying_mode']> {
  const { buying_mode: mode = 'brief', brief } = request;
  const invalid = (field: string, problem: string): AdcpError =>
    new AdcpError('INVALID_REQUEST', `'${field}' ${problem}`, { field });
  if (mode === 'brief' && brief === undefined) {
    throw invalid('brief', "is required. To list every product, set buying_mode to 'wholesale'.");
  }
  if (mode !== 'brief' && brief !== undefined && !asksForEverything(brief)) {
    throw invalid('brief', `is not allowed with buying_mode '${mode}'. Remove it, or set buying_mode to 'brief'.`);
  }
  if (request.if_pricing_version !== undefined && request.if_wholesale_feed_version === undefined) {
    throw invalid('if_pricing_version', "needs 'if_wholesale_feed_version', which also covers prices here. Send that.");
  }
  return mode;
}

/**
 * Whether a brief only says "show me all your products", so that nothing is lost by not ranking for it. AdCP forbids a
 * brief outside its mode, but AdCP's own storyboard runner adds such a one to every wholesale request.
 */
function asksForEverything(brief: string): boolean {
  const words: string[] = brief.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.length > 0 && words.every((word) => LISTING_WORD.test(word));
}

async function rankBrief(brief: string, selection: Selection): Promise<Found> {
  const { ranked, ranker, interpretation } = await selection.rank(brief, MAX_RANKED);
  const reasons = new Map(ranked.map(({ product, reason }) => [product, reason]));
  return { products: [...reasons.keys()], reasons, own: { ranker, interpretation } };
}

function preferredFirst(products: Product[], { preferred_delivery_types: types }: ProductsRequest): Product[] {
  if (!types?.[0]) return products;
  const isPreferred: Test = (product) => deliveryTypeOf(product) === types[0];
  return products.filter(isPreferred).concat(products.filter((product) => !isPreferred(product)));
}

function withFields(product: JsonObject, { fields, adcp_version = '' }: ProductsRequest): JsonObject {
  if (!Array.isArray(fields) || fields.length === 0) return product;
  const kept = [...REQUIRED_FIELDS, ...(/^3\.0\b/.test(adcp_version) ? ['format_ids'] : [])];
  return Object.fromEntries(Object.entries(product).filter(([key]) => kept.includes(key) || fields.includes(key)));
}

/**
 * Counts, for each filter, the products that it alone excludes. If that blames none, because each excluded product fails
 * several filters, it counts all that each filter excludes.
 */
async function diagnose(
  { products, portfolio }: Inventory,
  tests: ReadonlyMap<string, Test>,
  signal: AbortSignal,
): Promise<JsonObject> {
  const filters = [...tests].map(([name, test]) => ({ name, test, only: 0, any: 0 }));
  const slicer = new TimeSlicer(signal);
  const now = Date.now();
  let candidates = 0;
  for (const product of products) {
    if (isExpired(product, now) || portfolio.leftOut.has(product)) continue;
    const failed = filters.filter(({ test }) => !test(product));
    for (const filter of failed) filter.any += 1;
    if (failed.length === 1) failed[0]!.only += 1;
    if (++candidates % 64 === 0 && slicer.isDue()) await slicer.yield();
  }
  const semantics = filters.some(({ only }) => only > 0) || filters.every(({ any }) => any === 0) ? 'only' : 'any';
  const blamed = filters.filter((filter) => filter[semantics] > 0);
  return {
    semantics,
    total_candidates: candidates,
    excluded_by: Object.fromEntries(blamed.map((filter) => [filter.name, { count: filter[semantics] }])),
  };
}

const contentDigests = new WeakMap<Inventory, Promise<string>>();

/** Depends only on what was read, so replicas agree on it, and saving the same file again does not change it. */
function contentDigest(inventory: Inventory): Promise<string> {
  const compute = async ({ products, tenant }: Inventory): Promise<string> => {
    const hash = createHash('sha256').update(
      JSON.stringify([tenant.publisher_domain, tenant.currency, tenant.default_formats]),
    );
    const slicer = new TimeSlicer();
    for (const product of products) {
      hash.update(JSON.stringify(product));
      if (slicer.isDue()) await slicer.yield();
    }
    return hash.digest('base64url');
  };
  if (!contentDigests.has(inventory)) contentDigests.set(inventory, compute(inventory));
  return contentDigests.get(inventory)!;
}

function digest(parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 22);
}
