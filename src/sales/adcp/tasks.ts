import type { JsonObject } from '../../schemas/json.js';
import { deliveryTypeOf, readFilters } from '../filters.js';
import { describeFormat, type Format, formatMatcher } from '../formats.js';
import type { Inventory } from '../inventories.js';
import type { Product } from '../product.js';
import { toAdcpProduct } from './products.js';
import { AdcpError, type FormatsRequest, notApplied, pageOf, type ProductsRequest } from './protocol.js';

/** The most products that a brief returns, across all pages. */
const MAX_RANKED = 500;

/** Request keys, other than `filters`, that narrow the results at sellers that support them. */
const UNSUPPORTED_PRODUCT_CONDITIONS = ['catalog', 'property_list', 'required_policies'] as const;

export async function getProducts(
  request: ProductsRequest,
  { tenant, products, ranker, portfolio }: Inventory,
  agentUrl: string,
  signal: AbortSignal,
): Promise<JsonObject> {
  const brief = briefOf(request);
  const filter = readFilters(request.filters);
  const passesFilter = filter.acceptor(tenant);
  const accept = (product: Product): boolean => passesFilter(product) && !portfolio.leftOut.has(product);

  let found: Product[];
  let ext: JsonObject | undefined;
  const reasons = new Map<Product, string>();
  if (brief === undefined || products.length === 0) {
    found = products.filter(accept);
  } else {
    const { ranked, ranker: rankedBy } = await ranker.rank({
      brief,
      limit: MAX_RANKED,
      accept,
      filterKey: `adcp ${filter.key}`,
      signal,
    });
    for (const { product, reason } of ranked) reasons.set(product, reason);
    found = [...reasons.keys()];
    ext = { agent_runner: { ranker: rankedBy } };
  }
  const preferred = request.preferred_delivery_types?.[0];
  if (preferred) {
    const isPreferred = (product: Product): boolean => deliveryTypeOf(product) === preferred;
    found = found.filter(isPreferred).concat(found.filter((product) => !isPreferred(product)));
  }

  const { page, pagination } = pageOf(found, (product) => product.id, request.pagination);
  return {
    products: page.map((product) => ({
      ...toAdcpProduct(product, { tenant, agentUrl }, filter.acceptsPrice),
      brief_relevance: reasons.get(product),
    })),
    pagination,
    cache_scope: 'public',
    ext,
    ...notApplied([
      ...filter.ignored.map((name) => `filters.${name}`),
      ...UNSUPPORTED_PRODUCT_CONDITIONS.filter((name) => request[name] !== undefined),
    ]),
  };
}

/** Returns the brief, or undefined in wholesale mode. Callers older than AdCP 3 send no mode. */
function briefOf({ buying_mode: mode = 'brief', brief }: ProductsRequest): string | undefined {
  if (mode === 'refine') {
    const message = "This seller does not support buying_mode 'refine'. Send a new brief, or use 'wholesale'.";
    throw new AdcpError('UNSUPPORTED_FEATURE', message, { field: 'buying_mode' });
  }
  if ((mode === 'brief') === (brief !== undefined)) return brief;
  const message =
    mode === 'brief'
      ? "'brief' is required. To list every product, set buying_mode to 'wholesale'."
      : "'brief' is not allowed with buying_mode 'wholesale'. Remove it, or set buying_mode to 'brief'.";
  throw new AdcpError('INVALID_REQUEST', message, { field: 'brief' });
}

const ASSET_TYPES: Record<Format['kind'], string> = {
  image: 'image',
  image_carousel: 'image',
  native_in_feed: 'text',
  html5: 'html',
  display_tag: 'javascript',
  video_hosted: 'video',
  video_vast: 'vast',
  audio_hosted: 'audio',
  audio_daast: 'daast',
};

const UNSUPPORTED_FORMAT_CONDITIONS = [
  'is_responsive',
  'publisher_domain',
  'property_id',
  'wcag_level',
  'disclosure_positions',
  'disclosure_persistence',
  'output_format_ids',
  'input_format_ids',
] as const;

/** Lists the formats of the tenant's products, with the details that can be read from their ids. */
export function listFormats(request: FormatsRequest, { portfolio }: Inventory, agentUrl: string): JsonObject {
  const formats = new Map(portfolio.formats.map(describeFormat).map((format) => [format.id, format]));
  const isNamed = request.format_ids && formatMatcher(request.format_ids);
  const search = request.name_search?.toLowerCase().replaceAll('_', ' ') ?? '';
  const found = [...formats.values()].filter(
    (format) =>
      (isNamed?.(format) ?? true) &&
      (request.asset_types?.includes(ASSET_TYPES[format.kind]) ?? true) &&
      within(format.width, request.min_width, request.max_width) &&
      within(format.height, request.min_height, request.max_height) &&
      nameOf(format).toLowerCase().includes(search),
  );
  const { page, pagination } = pageOf(found, (format) => format.id, request.pagination);
  return {
    formats: page.map((format) => toAdcpFormat(format, agentUrl)),
    pagination,
    ...notApplied(UNSUPPORTED_FORMAT_CONDITIONS.filter((name) => request[name] !== undefined)),
  };
}

function within(size: number | undefined, min?: number, max?: number): boolean {
  if (min === undefined && max === undefined) return true;
  return size !== undefined && size >= (min ?? 0) && size <= (max ?? Infinity);
}

function nameOf({ id }: Format): string {
  return id.charAt(0).toUpperCase() + id.slice(1).replaceAll('_', ' ');
}

function toAdcpFormat(format: Format, agentUrl: string): JsonObject {
  const { id, kind, width, height, durationMs } = format;
  const requirements =
    durationMs && kind.endsWith('_hosted') ? { min_duration_ms: durationMs, max_duration_ms: durationMs } : undefined;
  return {
    format_id: { agent_url: agentUrl, id },
    name: nameOf(format),
    canonical: { kind },
    renders: width && [{ role: 'primary', dimensions: { width, height } }],
    assets: [
      { item_type: 'individual', asset_id: 'main', asset_type: ASSET_TYPES[kind], required: true, requirements },
    ],
  };
}
