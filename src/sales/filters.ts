import { createHash } from 'node:crypto';
import type { TenantDefinition } from '../config/files/tenants.js';
import { ServiceError } from '../errors.js';
import { compileSchema } from '../lib/json-schema.js';
import { ProductFilters } from '../schemas/sales.js';
import { countryCodes } from './catalogue/codes.js';
import { describeFormat, type Format, formatMatcher, formatsOf } from './formats.js';
import type { Price, Product } from './product.js';

type Predicate<T> = (value: T) => boolean;

/** A request's filters, validated. */
export interface Filter {
  /** A cache key. Two requests have the same key exactly when they apply the same filters. */
  key: string;
  /** The names of the filters that are not supported, and so not applied. */
  ignored: string[];
  /** Returns the predicate for one tenant's products. It also rejects expired products. */
  acceptor(tenant: TenantDefinition): Predicate<Product>;
  /** Whether one of a product's pricing options passes the price filters. */
  acceptsPrice: Predicate<Price>;
}

const APPLIED = Object.keys(ProductFilters.properties) as (keyof ProductFilters)[];

/** The channels assumed for a product that names none, by the medium of its formats. */
const CHANNELS_OF: Record<Format['medium'], readonly string[]> = {
  image: ['display'],
  video: ['olv', 'ctv'],
  audio: ['streaming_audio', 'podcast'],
};

/** Throws `invalid_request` for a malformed filter. */
export function readFilters(given?: ProductFilters): Filter {
  const problem = given && (compileSchema(ProductFilters)(given) ?? contradiction(given));
  if (problem) throw new ServiceError('invalid_request', `In 'filters', ${problem}.`);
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

/** A product with no price is listed as an auction with no floor, so that no price is invented. */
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

function testsOfProduct(filters: ProductFilters, tenant: TenantDefinition): Predicate<Product>[] {
  const now = Date.now();
  const lastDay = filters.end_date ?? filters.start_date;
  const neededUntil = Math.max(now + 1, lastDay ? Date.parse(lastDay) : 0);
  const tests: Predicate<Product>[] = [({ expiresAt }) => expiresAt === undefined || expiresAt >= neededUntil];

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
}: ProductFilters): Predicate<Price>[] {
  const tests: Predicate<Price>[] = [];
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

function anyFormat(tenant: TenantDefinition, test: Predicate<Format>): Predicate<Product> {
  // The products of a catalogue share their format lists, so each list is tested only once.
  const results = new Map<readonly string[], boolean>();
  return (product) => {
    const ids = formatsOf(product, tenant);
    return results.get(ids) ?? results.set(ids, ids.map(describeFormat).some(test)).get(ids)!;
  };
}

function hasAny(wanted: ReadonlySet<string>, values: readonly string[]): boolean {
  for (const value of values) if (wanted.has(value)) return true;
  return false;
}

function allOf<T>(tests: readonly Predicate<T>[]): Predicate<T> {
  return (value) => {
    for (const test of tests) if (!test(value)) return false;
    return true;
  };
}
