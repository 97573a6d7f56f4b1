import { createHash } from 'node:crypto';
import type { TenantDefinition } from '../config/files/tenants.js';
import { ServiceError } from '../errors.js';
import { compileSchema } from '../lib/json-schema.js';
import { ProductFilters } from '../schemas/sales.js';
import { countryCodes } from './catalogue/codes.js';
import { describeFormat, type Format, formatMatcher, formatsOf } from './formats.js';
import type { Price, Product } from './product.js';

type Test<T> = (value: T) => boolean;

/** A request's filters, checked. */
export interface Filter {
  /** The same for two requests exactly when they filter alike. */
  key: string;
  /** The names of those that are not applied. */
  ignored: string[];
  /** The test for one tenant's products, which also refuses the expired. It is called for each candidate. */
  acceptor(tenant: TenantDefinition): Test<Product>;
  /** Whether one way to buy a product is among those asked for. */
  acceptsPrice: Test<Price>;
}

const APPLIED = Object.keys(ProductFilters.properties) as (keyof ProductFilters)[];

/** The channels that a product may be on, when only its formats tell. */
const CHANNELS_OF: Record<Format['medium'], readonly string[]> = {
  image: ['display'],
  video: ['olv', 'ctv'],
  audio: ['streaming_audio', 'podcast'],
};

/** Throws `invalid_request` for a malformed filter. */
export function readFilters(given?: ProductFilters): Filter {
  const fault = given && (compileSchema(ProductFilters)(given) ?? contradiction(given));
  if (fault) throw new ServiceError('invalid_request', `In 'filters', ${fault}.`);
  const filters = given ?? {};
  const priceTests = testsOfPrice(filters);
  const acceptsPrice = allOf(priceTests);
  return {
    key: createHash('sha256')
      .update(JSON.stringify(APPLIED.map((name) => filters[name])))
      .digest('base64url'),
    ignored: Object.keys(filters).filter((name) => !Object.hasOwn(ProductFilters.properties, name)),
    acceptsPrice,
    acceptor(tenant) {
      const tests = testsOfProduct(filters, tenant);
      if (priceTests.length > 0) tests.push((product) => pricesOf(product, tenant).some(acceptsPrice));
      return allOf(tests);
    },
  };
}

/** A product with no price is offered for bids, with no floor, so that no figure is made up. */
export function pricesOf(product: Product, { currency }: TenantDefinition): readonly Price[] {
  return product.prices.length > 0 ? product.prices : [{ model: 'cpm', currency, fixed: false }];
}

/** Nothing is guaranteed unless the publisher says so. */
export function deliveryTypeOf(product: Product): NonNullable<Product['deliveryType']> {
  return product.deliveryType ?? 'non_guaranteed';
}

function contradiction({
  budget_range: budget,
  start_date: start,
  end_date: end,
  countries,
}: ProductFilters): string | undefined {
  if (budget && budget.min === undefined && budget.max === undefined) return "'budget_range' needs 'min' or 'max'";
  if ((budget?.min ?? 0) > (budget?.max ?? Infinity)) return "'budget_range.min' must not be above 'budget_range.max'";
  if (start && end && start > end) return "'start_date' must not be after 'end_date'";
  const unknown = countries?.find((code) => !countryCodes(code)?.length);
  return unknown && `'countries' has '${unknown}', which is not an ISO 3166-1 code`;
}

function testsOfProduct(filters: ProductFilters, tenant: TenantDefinition): Test<Product>[] {
  const now = Date.now();
  const lastDay = filters.end_date ?? filters.start_date;
  const neededUntil = Math.max(now + 1, lastDay ? Date.parse(lastDay) : 0);
  const tests: Test<Product>[] = [({ expiresAt }) => expiresAt === undefined || expiresAt >= neededUntil];

  const { delivery_type: deliveryType } = filters;
  if (deliveryType) tests.push((product) => deliveryTypeOf(product) === deliveryType);
  if (filters.countries) {
    const wanted = new Set(filters.countries.flatMap((code) => countryCodes(code) ?? []));
    tests.push(({ countries }) => countries.length === 0 || hasAny(wanted, countries));
  }
  if (filters.channels) {
    const wanted = new Set<string>(filters.channels);

    const byFormat = anyFormat(tenant, ({ medium }) => hasAny(wanted, CHANNELS_OF[medium]));
    tests.push((product) => (product.channels.length > 0 ? hasAny(wanted, product.channels) : byFormat(product)));
  }
  if (filters.format_ids) tests.push(anyFormat(tenant, formatMatcher(filters.format_ids)));
  return tests;
}

function testsOfPrice({
  is_fixed_price: fixed,
  pricing_currencies,
  budget_range: budget,
}: ProductFilters): Test<Price>[] {
  const tests: Test<Price>[] = [];
  if (fixed !== undefined) tests.push((price) => (price.fixed && price.amount !== undefined) === fixed);
  if (pricing_currencies) {
    const wanted = new Set(pricing_currencies);
    tests.push((price) => wanted.has(price.currency));
  }
  if (budget?.max !== undefined) {
    const { max, currency } = budget;
    tests.push((price) => {
      const least = Math.max(price.minSpend ?? 0, price.model === 'flat_rate' ? (price.amount ?? 0) : 0);
      return least === 0 || (price.currency === currency && least <= max);
    });
  }
  return tests;
}

function anyFormat(tenant: TenantDefinition, test: Test<Format>): Test<Product> {
  // The products of a catalogue share their lists, so there are few to judge.
  const verdicts = new Map<readonly string[], boolean>();
  return (product) => {
    const ids = formatsOf(product, tenant);
    return verdicts.get(ids) ?? verdicts.set(ids, ids.map(describeFormat).some(test)).get(ids)!;
  };
}

function hasAny(wanted: ReadonlySet<string>, values: readonly string[]): boolean {
  for (const value of values) if (wanted.has(value)) return true;
  return false;
}

function allOf<T>(tests: readonly Test<T>[]): Test<T> {
  return (value) => {
    for (const test of tests) if (!test(value)) return false;
    return true;
  };
}
