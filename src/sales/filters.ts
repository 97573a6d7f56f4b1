import { createHash } from 'node:crypto';
import { ServiceError } from '../errors.js';
import { compileSchema } from '../lib/json-schema.js';
import { ProductFilters } from '../schemas/sales.js';
import { countryCodes } from './catalogue/codes.js';
import { describeFormat, type Format, formatMatcher, formatsOf } from './formats.js';
import { isExpired, type Price, type Product, type TenantDefaults } from './product.js';

type Predicate<T> = (value: T) => boolean;

/** A request's filters, validated. */
export interface Filter {
  /** A cache key. Two requests have the same key exactly when they apply the same filters. */
  key: string;
  /** The names of the filters that are not supported, and so not applied. */
  ignored: string[];
  /** Returns the predicate for one tenant's products. It also rejects expired products. */
  acceptor(tenant: TenantDefaults): Predicate<Product>;
  /** Returns a predicate for each filter that was given, by its name. `exclude` needs a ranker, and is not among them. */
  tests(tenant: TenantDefaults): Map<string, Predicate<Product>>;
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
export function readFilters(given?: ProductFilters, field = 'filters'): Filter {
  const problem = given && (compileSchema(ProductFilters)(given) ?? contradiction(given));
  if (problem) throw new ServiceError('invalid_request', `In '${field}', ${problem}.`);
  const filters = given ?? {};
  const priceTests = testsOfPrice(filters);
  const acceptsPrice = allOf([...priceTests.values()]);
  return {
    key: createHash('sha256')
      .update(
        JSON.stringify(
          APPLIED.map((name) =>
            Array.isArray(filters[name]) ? filters[name].map((item) => JSON.stringify(item)).sort() : filters[name],
          ),
        ),
      )
      .digest('base64url'),
    ignored: Object.keys(filters).filter((name) => !Object.hasOwn(ProductFilters.properties, name)),
    acceptsPrice,
    acceptor(tenant) {
      const now = Date.now();
      const tests = [(product: Product) => !isExpired(product, now), ...testsOfProduct(filters, tenant).values()];
      if (priceTests.size > 0) tests.push((product) => pricesOf(product, tenant).some(acceptsPrice));
      return allOf(tests);
    },
    tests(tenant) {
      const tests = testsOfProduct(filters, tenant);
      for (const [name, test] of priceTests) tests.set(name, (product) => pricesOf(product, tenant).some(test));
      return tests;
    },
  };
}

/** A product with no price is listed as an auction with no floor, so that no price is invented. */
export function pricesOf(product: Product, { currency }: TenantDefaults): readonly Price[] {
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

function testsOfProduct(filters: ProductFilters, tenant: TenantDefaults): Map<string, Predicate<Product>> {
  const tests = new Map<string, Predicate<Product>>();
  const lastDay = filters.end_date ?? filters.start_date;
  if (lastDay) {
    const neededUntil = Date.parse(lastDay);
    tests.set(filters.end_date ? 'end_date' : 'start_date', ({ expiresAt = Infinity }) => expiresAt >= neededUntil);
  }

  const { delivery_type: deliveryType } = filters;
  if (deliveryType) tests.set('delivery_type', (product) => deliveryTypeOf(product) === deliveryType);
  if (filters.countries) {
    const wanted = new Set(filters.countries.flatMap((code) => countryCodes(code) ?? []));
    tests.set('countries', ({ countries }) => countries.length === 0 || hasAny(wanted, countries));
  }
  if (filters.channels) {
    const wanted = new Set<string>(filters.channels);

    const byFormat = anyFormat(tenant, ({ medium }) => hasAny(wanted, CHANNELS_OF[medium]));
    tests.set('channels', (product) =>
      product.channels.length > 0 ? hasAny(wanted, product.channels) : byFormat(product),
    );
  }
  if (filters.format_ids) tests.set('format_ids', anyFormat(tenant, formatMatcher(filters.format_ids)));
  return tests;
}

function testsOfPrice({
  is_fixed_price: fixed,
  pricing_currencies,
  budget_range: budget,
}: ProductFilters): Map<string, Predicate<Price>> {
  const tests = new Map<string, Predicate<Price>>();
  if (fixed !== undefined)
    tests.set('is_fixed_price', (price) => (price.fixed && price.amount !== undefined) === fixed);
  if (pricing_currencies) {
    const wanted = new Set(pricing_currencies);
    tests.set('pricing_currencies', (price) => wanted.has(price.currency));
  }
  if (budget?.max !== undefined) {
    const { max, currency } = budget;
    tests.set('budget_range', (price) => {
      const least = Math.max(price.minSpend ?? 0, price.model === 'flat_rate' ? (price.amount ?? 0) : 0);
      return least === 0 || (price.currency === currency && least <= max);
    });
  }
  return tests;
}

function anyFormat(tenant: TenantDefaults, test: Predicate<Format>): Predicate<Product> {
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
