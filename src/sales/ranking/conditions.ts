import type { Price } from '../product.js';
import { ADULT, overlap } from './ages.js';
import type { Brief } from './brief.js';
import { exclusions, sharedExclusions } from './exclusions.js';
import type { PriceLimit } from './money.js';
import { type Facet, FACETS, key, type ProductIndex, productsWith } from './product-index.js';
import type { Requirement } from './requirements.js';
import { isMedium } from './tokens.js';
import type { Concept } from './vocabulary.js';

/** A requirement of the brief. A condition multiplies a product's score, whereas a preference adds to it. */
export interface Condition {
  /** Returns 1 if the product meets the condition, 0 to exclude it, or a value in between to rank it lower. */
  factor: (document: number) => number;
  /** Returns a phrase for the product's `reason`, such as "is guaranteed". */
  note?: (document: number) => string | undefined;
  /** What a buyer would call it, such as "only podcast". A condition that can exclude a product has one. */
  label?: string;
}

const FACTOR = {
  otherFacet: { channel: 0.6, place: 0.3, delivery: 0.5 },
  /** The catalogue has no value, or has a price that cannot be compared. */
  unknown: 0.75,
  overLikelyLimit: 0.15,
  otherAges: 0.4,
  adultSubject: 0.4,
  refusesAdvertiser: 0.2,
};

export async function conditionsOf(brief: Brief, index: ProductIndex): Promise<Condition[]> {
  return [
    await exclusions(brief.denied, index),
    ...brief.required.map((requirement) => requirementCondition(requirement, index)),
    ageRestriction(brief, index),
    sharedExclusions(brief.denied, index),
    ...FACETS.map((facet) => facetPreference(facet, brief, index)),
    ...priceConditions(brief.limits, index),
    brief.wantsCheap ? lowPriceCondition(index) : undefined,
    ageFit(brief, index),
    advertiserPolicy(brief, index),
  ].filter((condition) => condition !== undefined);
}

export function combinedFactor(conditions: readonly Condition[], document: number): number {
  let factor = 1;
  for (let at = 0; at < conditions.length && factor > 0; at++) factor *= conditions[at]!.factor(document);
  return factor;
}

/** Excludes adult products from a brief aimed at minors, and products for minors from a brief for adult goods. */
function ageRestriction({ minors, concernsMinors, restricted }: Brief, index: ProductIndex): Condition | undefined {
  if (!concernsMinors && !restricted) return undefined;
  // A brief for adult goods never targets minors, whatever it says of them.
  if (restricted) {
    const underAge = productsWith(index, [key.underAge]);
    return { label: 'nothing made for minors', factor: (document) => 1 - underAge[document]! };
  }
  const adultsOnly = productsWith(index, [key.restricted]);
  if (!minors) return { factor: (document) => (adultsOnly[document] ? FACTOR.adultSubject : 1) };
  return {
    label: 'nothing age-restricted',
    factor(document) {
      const minimum = index.products[document]!.verifiedMinimumAge ?? 0;
      return adultsOnly[document] || minimum >= ADULT || minimum > minors.to ? 0 : 1;
    },
  };
}

/** Returns the index terms of the products that have a concept. One sold in a country covers its cities. */
function termsMeeting(concept: Concept, { vocabulary }: ProductIndex): string[] {
  const above = concept.kind === 'place' ? vocabulary.lineage(concept) : [];
  return [key.about(concept), ...above.map((place) => key.names(place.concept))];
}

/**
 * Leaves out what does not have one of the concepts. As in the filters, a product with no countries is sold everywhere,
 * and one with no delivery type is not guaranteed.
 */
function requirementCondition({ concepts, minShare }: Requirement, index: ProductIndex): Condition | undefined {
  const terms = concepts.flatMap((concept) => termsMeeting(concept, index));
  const most = Math.max(...terms.map((term) => index.text.having(term).length));
  if (minShare !== undefined && most <= minShare * index.text.size) return undefined;
  const meets = productsWith(index, terms);
  const { place, delivery, channel } = index.valueCounts;
  const isPlace = concepts[0]!.kind === 'place';
  const allowsAuction = concepts.some(({ id }) => id === 'auction');
  // A product that says only "video" may be CTV, but one whose channel is online video is not.
  const broader = concepts.flatMap((concept) => (concept.kind === 'channel' ? index.vocabulary.lineage(concept) : []));
  const mayMeet = productsWith(
    index,
    broader.map(({ concept }) => key.names(concept)),
  );
  return {
    label: `only ${concepts.map(nameOf).join(' or ')}`,
    factor(document) {
      if (meets[document]) return 1;
      if (isPlace) return place[document] === 0 ? 1 : 0;
      return (allowsAuction && delivery[document] === 0) || (mayMeet[document] && channel[document] === 0) ? 1 : 0;
    },
  };
}

/** The vocabulary has channels such as `social channel`, because `social` alone is an everyday word. */
export function nameOf({ name }: Concept): string {
  return name.replace(/ channel$/, '');
}

function facetPreference(facet: Facet, brief: Brief, index: ProductIndex): Condition | undefined {
  const { vocabulary, products } = index;
  const asked = [...new Set(brief.wanted.flatMap(({ concept }) => (concept?.kind === facet ? concept : [])))];
  if (asked.length === 0) return undefined;
  const targets = asked.map((concept) => ({ concept, terms: termsMeeting(concept, index) }));
  const meets = productsWith(
    index,
    targets.flatMap(({ terms }) => terms),
  );
  const mayMeet = productsWith(
    index,
    asked.flatMap((concept) => vocabulary.lineage(concept).map((above) => key.names(above.concept))),
  );
  const counts = index.valueCounts[facet];
  const isUnspecified = (document: number): boolean => counts[document] === 0;
  return {
    factor: (document) =>
      meets[document] ? 1 : mayMeet[document] || isUnspecified(document) ? FACTOR.unknown : FACTOR.otherFacet[facet],
    note(document) {
      if (facet === 'place' && meets[document]) {
        const met = targets.find(({ terms }) => terms.some((term) => index.text.strength(term, document) > 0));
        return `covers ${met!.concept.name}`;
      }
      if (isUnspecified(document)) return undefined;
      if (facet === 'delivery')
        return products[document]!.deliveryType === 'guaranteed' ? 'is guaranteed' : 'is not guaranteed';
      return meets[document] ? undefined : facet === 'place' ? 'is sold elsewhere' : 'is in another channel';
    },
  };
}

/** Bounds the work for each product. No real brief has more limits than this. */
const MAX_PRICE_LIMITS = 6;

/** In "display under $5 CPM, video under $30 CPM", the higher ceiling holds for all, and the lower for its channel. */
function priceConditions(limits: readonly PriceLimit[], index: ProductIndex): Condition[] {
  const known = index.currencies;
  const currencyOf = ({ currencies }: PriceLimit): string =>
    known.find((code) => currencies.includes(code)) ?? currencies[0] ?? known[0] ?? 'USD';
  const limited = new Set(limits.filter(({ model }) => model).map(currencyOf));
  const units = new Set<string>();
  const conditions: Condition[] = [];
  for (const limit of limits.toSorted((a, b) => b.amount - a.amount)) {
    const unit = `${limit.model} ${currencyOf(limit)} ${limit.certain}`;
    const medium = units.has(unit) ? index.vocabulary.mentions(limit.clause).findLast(isMedium)?.concept : undefined;
    if (units.has(unit) && !medium) continue;
    units.add(unit);
    const condition = priceCondition(limit, currencyOf(limit), limited, index);
    if (conditions.push(medium ? onlyFor(medium, condition, index) : condition) === MAX_PRICE_LIMITS) break;
  }
  return conditions;
}

function onlyFor(medium: Concept, { label, factor }: Condition, index: ProductIndex): Condition {
  const applies = productsWith(index, [key.about(medium)]);
  return { label: `${label} for ${nameOf(medium)}`, factor: (document) => (applies[document] ? factor(document) : 1) };
}

/** Compares only the prices in the limit's own currency. `limited` has every currency that the brief has a ceiling in. */
function priceCondition(
  limit: PriceLimit,
  currency: string,
  limited: ReadonlySet<string>,
  { products, currencies, mainCpms }: ProductIndex,
): Condition {
  const { amount, model, certain } = limit;
  const cost = (price: Price): number | undefined => {
    if (price.currency !== currency) return undefined;
    if (model === undefined)
      return Math.max(price.minSpend ?? 0, price.model === 'flat_rate' ? (price.amount ?? 0) : 0);
    return price.model === model ? price.amount : undefined;
  };
  const isKnown = currencies.includes(currency);
  const isMain = model === 'cpm' && currency === currencies[0];
  const cheapest = (document: number): number => {
    if (isMain) return mainCpms[document]!;
    if (!isKnown) return Infinity;
    let lowest = Infinity;
    for (const price of products[document]!.prices) lowest = Math.min(lowest, cost(price) ?? Infinity);
    return lowest;
  };
  const unit = model ? `${currency} ${model.toUpperCase()}` : currency;
  return {
    label: model
      ? `${certain ? 'at most' : 'preferably at most'} ${amount} ${unit}`
      : `a budget of ${certain ? '' : 'about '}${amount} ${unit}`,
    factor(document) {
      const lowest = cheapest(document);
      if (lowest === Infinity) return model === undefined ? 1 : FACTOR.unknown;
      return lowest <= amount ? 1 : certain ? 0 : Math.max(FACTOR.overLikelyLimit, (amount / lowest) ** 4);
    },
    note(document) {
      const lowest = cheapest(document);
      if (model === undefined) return lowest > amount && lowest < Infinity ? 'needs more than the budget' : undefined;
      if (lowest < Infinity) return `is ${lowest <= amount ? 'within' : 'over'} the price limit at ${lowest} ${unit}`;
      const { prices } = products[document]!;
      const isUncompared = prices.length > 0 && !prices.some((price) => limited.has(price.currency));
      return isUncompared ? `is priced in ${prices[0]!.currency}, which is not compared with ${currency}` : undefined;
    },
  };
}

/** Each price is measured against the median of its own currency. */
function lowPriceCondition({ relativeCpms }: ProductIndex): Condition {
  return {
    label: 'preferably a low price',
    factor: (document) => 1 / (1 + relativeCpms[document]! ** 2),
    note: (document) => (relativeCpms[document]! < 1 ? 'costs less than most of the catalogue' : undefined),
  };
}

function ageFit({ ages: asked }: Brief, { ages }: ProductIndex): Condition | undefined {
  if (!asked) return undefined;
  const misses = (document: number): boolean => ages[document] !== undefined && overlap(ages[document], asked) === 0;
  return {
    factor: (document) => (misses(document) ? FACTOR.otherAges : 1),
    note: (document) => (misses(document) ? 'is aimed at other ages' : undefined),
  };
}

/** A product whose policy says "no alcohol" is of little use to a brewer. */
function advertiserPolicy({ wanted }: Brief, index: ProductIndex): Condition | undefined {
  const { vocabulary } = index;
  const refusals = wanted
    .flatMap(({ concept }) =>
      concept && vocabulary.inherited(concept, 'sensitive') ? vocabulary.lineage(concept) : [],
    )
    .map(({ concept }) => key.denies(key.about(concept)));
  if (refusals.length === 0) return undefined;
  const refuses = productsWith(index, refusals);
  return {
    factor: (document) => (refuses[document] ? FACTOR.refusesAdvertiser : 1),
    note: (document) => (refuses[document] ? 'rules out a subject of the brief' : undefined),
  };
}
