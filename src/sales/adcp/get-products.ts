import type { JsonObject } from '../../schemas/json.js';
import { deliveryTypeOf, readFilters } from '../filters.js';
import type { Inventory } from '../inventories.js';
import type { Product } from '../product.js';
import { AdcpError, notApplied } from './adcp-error.js';
import { pageOf } from './paging.js';
import { toAdcpProduct } from './product-mapping.js';
import type { ProductsRequest } from './schemas.js';

/** A brief is answered with this many products at most, over all its pages. */
const MOST_RANKED = 500;

/** Keys beside `filters` that narrow the results at a seller that supports them. */
const UNSUPPORTED_CONDITIONS = ['catalog', 'property_list', 'required_policies'] as const;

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
      limit: MOST_RANKED,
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
      ...UNSUPPORTED_CONDITIONS.filter((name) => request[name] !== undefined),
    ]),
  };
}

/** Undefined in wholesale mode. Callers older than AdCP 3 send no mode. */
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
