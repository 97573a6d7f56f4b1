// An external agent may ignore filters, so they are applied again to whatever it says of its products.
import type { TenantDefinition } from '../../config/files/tenants.js';
import { isJsonObject, nestsWithin } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { ProductFilters } from '../../schemas/sales.js';
import { TimeSlicer } from '../../search/slices.js';
import { columnFor } from '../catalogue/columns.js';
import { ProductReader } from '../catalogue/product-reader.js';
import { readFilters } from '../filters.js';
import type { Product } from '../product.js';
import type { Rankers } from '../ranking/rankers.js';
import type { AgentAnswer } from './agent-call.js';

/** Stands for the agent where a tenant is needed. AdCP requires a currency in each price, so this one is not shown. */
const EXTERNAL: TenantDefinition = {
  slug: '',
  name: '',
  folder: '',
  model: 'builtin',
  model_options: {},
  timeout_ms: 0,
  fallback: false,
  public: false,
  currency: 'USD',
  default_formats: [],
};
const ADCP_KEYS = [
  'name',
  'description',
  'delivery_type',
  'pricing_options',
  'format_ids',
  'format_options',
  'channels',
  'countries',
  'expires_at',
];

/** Reads a seller's AdCP products as a catalogue's are read. A field that cannot be read counts as not stated. */
export async function readAdcpProducts(
  products: readonly unknown[],
  signal: AbortSignal,
): Promise<(Product | undefined)[]> {
  const columns = ADCP_KEYS.map((key) => ({ ...columnFor(key), loose: true }));
  const reader = new ProductReader(EXTERNAL.currency, () => {});
  reader.notation.settle();
  const slicer = new TimeSlicer(signal);
  const read: (Product | undefined)[] = [];
  for (const product of products) {
    const source = isJsonObject(product) && nestsWithin(product, LIMITS.jsonDepth) ? product : {};
    const own = isJsonObject(source.ext) && isJsonObject(source.ext.agent_runner) ? source.ext.agent_runner : {};
    const cells = columns.map((column) => ({ column, value: source[column.label] ?? own[column.label] ?? null }));
    const result = reader.read({ row: 0, cells });
    read.push(result === 'ambiguous' || 'message' in result ? undefined : { ...result, extra: undefined });
    if (slicer.isDue()) await slicer.yield();
  }
  return read;
}

/** Whether a product states what a filter tests. The defaults that stand in for a tenant's products would be guesses here. */
function states({ deliveryType, channels, formats, prices, countries, expiresAt }: Product, filter: string): boolean {
  if (filter === 'delivery_type') return deliveryType !== undefined;
  if (filter === 'channels') return channels.length > 0;
  if (filter === 'format_ids') return formats.length > 0;
  if (filter === 'countries') return countries.length > 0;
  return filter.endsWith('_date') ? expiresAt !== undefined : prices.length > 0;
}

/**
 * Drops the items that are seen to fail a filter. A filter that the agent ignored stays in `ignored` unless every item
 * that is left could be checked against it.
 */
export async function applyFilters(
  answer: AgentAnswer,
  filters: ProductFilters,
  rankers: Rankers,
): Promise<AgentAnswer> {
  const tests = readFilters(filters).tests(EXTERNAL);
  const passing = answer.items.filter(
    ({ product }) => !product || [...tests].every(([name, test]) => !states(product, name) || test(product)),
  );
  // Of a product with no details, its id and the agent's reason are all that can be read.
  const described = passing.map(
    ({ product_id: id, reason, product }) =>
      product ?? {
        id,
        name: id.replace(/[_-]/g, ' '),
        description: reason,
        prices: [],
        formats: [],
        channels: [],
        countries: [],
      },
  );
  const excluded = filters.exclude?.length
    ? await (await rankers.build(EXTERNAL, described)).excluded(filters.exclude)
    : undefined;
  const items = passing.filter((_, index) => !excluded?.has(described[index]!));
  const isChecked = (name: string): boolean =>
    items.every(({ product }) => product && (name === 'exclude' || (tests.has(name) && states(product, name))));
  return { ...answer, items, ignored: answer.ignored.filter((name) => !isChecked(name)) };
}
