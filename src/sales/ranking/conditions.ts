import { fold, isStopWord, stem } from '../../search/words.js';
import type { Price, Product } from '../product.js';
import { ADULT, ageOfWord, isForMinors, overlap } from './ages.js';
import type { Brief, PriceLimit } from './brief.js';
import type { Denial } from './negation.js';
import { type Facet, facetConcept, FACETS, facetValues, key, lowestCpm, type ProductIndex } from './product-index.js';
import type { Concept, Mention } from './vocabulary.js';

/** A requirement of the brief. A condition multiplies a product's score, whereas a preference adds to it. */
export interface Condition {
  /** Returns 1 if the product meets the condition, 0 to exclude it, or a value in between to rank it lower. */
  factor: (document: number) => number;
  /** Returns a phrase for the product's `reason`, such as "is guaranteed". */
  note?: (document: number) => string | undefined;
}

const FACTOR = {
  otherFacet: { channel: 0.45, place: 0.3, delivery: 0.5 },
  /** The catalogue has no value, or has a price that cannot be compared. */
  unknown: 0.75,
  overLikelyLimit: 0.15,
  otherAges: 0.4,
  /** The product matches part of an exclusion, or can be bought without the excluded part. */
  partlyDenied: 0.4,
  weaklyDenied: 0.8,
  noAssurance: 0.85,
  refusesAdvertiser: 0.2,
};

export function conditionsOf(brief: Brief, index: ProductIndex): Condition[] {
  return [
    ageRestriction(brief, index),
    exclusions(brief, index),
    sharedExclusions(brief, index),
    ...FACETS.map((facet) => facetCondition(facet, brief, index)),
    ...brief.limits.map((limit) => priceCondition(limit, index)),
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
export function ageRestriction(brief: Brief, index: ProductIndex): Condition | undefined {
  const { minors, concernsMinors, restricted } = brief;
  if (!concernsMinors && !restricted) return undefined;
  const adultsOnly = productsWith(index, [key.restricted]);
  return {
    factor(document) {
      if (restricted && isForMinors(index.ages[document])) return 0;
      const minimum = index.products[document]!.verifiedMinimumAge ?? 0;
      if (minors) return adultsOnly[document] || minimum >= ADULT || minimum > minors.to ? 0 : 1;
      return adultsOnly[document] && !restricted ? FACTOR.partlyDenied : 1;
    },
  };
}

export function excludedBy(subjects: readonly string[], index: ProductIndex): Set<Product> {
  const each = subjects
    .map((subject) => index.vocabulary.mentions(fold(subject)).filter(({ text }) => !isStopWord(text)))
    .filter((mentions) => mentions.length > 0)
    .map((mentions) => exclusion({ mentions, firm: true }, index));
  return new Set(each.length === 0 ? [] : index.products.filter((_, at) => combinedFactor(each, at) === 0));
}

function exclusions({ denied }: Brief, index: ProductIndex): Condition | undefined {
  const termsOf = ({ mentions }: Denial): string[] => mentions.flatMap((mention) => termsFor(mention, index));
  const present = denied.filter((denial) => termsOf(denial).some((term) => index.text.having(term).length > 0));
  if (present.length === 0) return undefined;
  const touched = productsWith(index, present.flatMap(termsOf));
  const each = present.map((denial) => exclusion(denial, index));
  return { factor: (document) => (touched[document] ? combinedFactor(each, document) : 1) };
}

/** A product that itself says "no gambling" is a safer buy for a brief that says so. */
function sharedExclusions({ denied }: Brief, index: ProductIndex): Condition | undefined {
  const shared = denied
    .flatMap(({ mentions }) => mentions)
    .map(({ concept, text }) => ({ text, term: key.denies(concept ? key.about(concept) : stem(text)) }))
    .filter(({ term }) => index.text.having(term).length > 0);
  if (shared.length === 0) return undefined;
  const assures = productsWith(
    index,
    shared.map(({ term }) => term),
  );
  return {
    factor: (document) => (assures[document] ? 1 : FACTOR.noAssurance),
    note(document) {
      const found = shared.find(({ term }) => index.text.strength(term, document) > 0);
      return found && `also rules out "${found.text}"`;
    },
  };
}

/** Returns the index terms that match a mention. A product's target ages also match, as for "children". */
function termsFor({ concept, text }: Mention, { vocabulary, ageRanges }: ProductIndex): string[] {
  const ages = concept ? vocabulary.inherited(concept, 'ages') : ageOfWord(text);
  const inside = ages ? ageRanges.filter(({ from, to }) => from >= ages.from && to <= ages.to) : [];
  return [concept ? key.about(concept) : stem(text), ...inside.map(key.ages)];
}

function exclusion({ mentions, firm }: Denial, index: ProductIndex): Condition {
  const { vocabulary } = index;
  const shares = mentions.map((mention) => shareOf(mention, index));
  const known = mentions.some(({ concept, text }) => concept ?? ageOfWord(text));
  // "No online gambling" rules out all gambling, whereas "no violent games" leaves the other games in.
  const enoughAlone = mentions.map(({ concept }) => concept && vocabulary.inherited(concept, 'sensitive'));
  return {
    factor(document) {
      let all = true;
      let someConcept = false;
      for (let at = 0; at < shares.length; at++) {
        const share = shares[at]!(document);
        if (share === 'all' && enoughAlone[at]) return 0;
        all &&= share === 'all';
        someConcept ||= share !== 'none' && mentions[at]!.concept !== undefined;
      }
      if (all) return firm || known ? 0 : FACTOR.weaklyDenied;
      return someConcept && firm ? FACTOR.partlyDenied : 1;
    },
  };
}

/** Whether none, part or all of a product matches a mention. One sold in two countries matches each in part. */
function shareOf(mention: Mention, index: ProductIndex): (document: number) => 'none' | 'part' | 'all' {
  const { vocabulary, products } = index;
  const { concept } = mention;
  const has = productsWith(index, termsFor(mention, index));
  const facet = FACETS.find((kind) => kind === concept?.kind);
  const isInside = memoized((value) => {
    const own = facetConcept(value, facet!, vocabulary);
    return own !== undefined && vocabulary.isWithin(own, concept!);
  });
  return (document) => {
    if (!has[document]) return 'none';
    const values = facet ? facetValues(products[document]!, facet) : [];
    return values.some(isInside) && !values.every(isInside) ? 'part' : 'all';
  };
}

function facetCondition(facet: Facet, brief: Brief, index: ProductIndex): Condition | undefined {
  const { vocabulary, products } = index;
  const asked = brief.wanted.flatMap(({ concept }) => (concept?.kind === facet ? concept : []));
  const targets = asked.map((concept) => ({
    concept,
    terms: [key.about(concept), ...(facet === 'place' ? placesAbove(concept, index) : [])],
  }));
  if (targets.length === 0) return undefined;
  const meets = productsWith(
    index,
    targets.flatMap(({ terms }) => terms),
  );
  const mayMeet = productsWith(
    index,
    asked.flatMap((concept) => vocabulary.lineage(concept).map((above) => key.names(above.concept))),
  );
  const otherwise = brief.insistsOn.has(facet) ? 0 : FACTOR.otherFacet[facet];
  const isUnspecified = (document: number): boolean => facetValues(products[document]!, facet).length === 0;
  return {
    factor: (document) =>
      meets[document] ? 1 : isUnspecified(document) || mayMeet[document] ? FACTOR.unknown : otherwise,
    note(document) {
      const met = targets.find(({ terms }) => terms.some((term) => index.text.strength(term, document) > 0))?.concept;
      if (facet === 'channel') return met || isUnspecified(document) ? undefined : 'is in another channel';
      if (facet === 'place')
        return met ? `covers ${met.name}` : isUnspecified(document) ? undefined : 'is sold elsewhere';
      if (isUnspecified(document)) return undefined;
      return products[document]!.deliveryType === 'guaranteed' ? 'is guaranteed' : 'is not guaranteed';
    },
  };
}

/** A product sold in a country covers its cities. */
function placesAbove(place: Concept, { vocabulary }: ProductIndex): string[] {
  return vocabulary.lineage(place).map(({ concept }) => key.names(concept));
}

function priceCondition(limit: PriceLimit, { products }: ProductIndex): Condition {
  const cost = ({ model, amount, minSpend, currency }: Price): number | undefined => {
    if (limit.currency !== undefined && limit.currency !== currency) return undefined;
    if (limit.model === undefined) return minSpend ?? (model === 'flat_rate' ? amount : 0);
    return model === limit.model ? amount : undefined;
  };
  const cheapest = (document: number): Price | undefined => {
    let best: Price | undefined;
    for (const price of products[document]!.prices) {
      if ((cost(price) ?? Infinity) < (best ? cost(best)! : Infinity)) best = price;
    }
    return best;
  };
  return {
    factor(document) {
      const price = cheapest(document);
      if (!price) return limit.model === undefined ? 1 : FACTOR.unknown;
      return cost(price)! <= limit.amount ? 1 : limit.certain ? 0 : FACTOR.overLikelyLimit;
    },
    note(document) {
      const price = cheapest(document);
      if (!price) return undefined;
      const isWithin = cost(price)! <= limit.amount;
      if (limit.model === undefined) return isWithin ? undefined : 'needs more than the budget';
      return `${isWithin ? 'is within' : 'is over'} the price limit at ${price.amount} ${price.currency} ${price.model.toUpperCase()}`;
    },
  };
}

function lowPriceCondition({ products, medianCpm }: ProductIndex): Condition {
  const cpm = (document: number): number => lowestCpm(products[document]!) ?? medianCpm;
  return {
    factor: (document) => (medianCpm > 0 ? 1 / (1 + (cpm(document) / medianCpm) ** 2) : 1),
    note: (document) => (cpm(document) < medianCpm ? 'costs less than most of the catalogue' : undefined),
  };
}

function ageFit({ ages: asked }: Brief, { ages }: ProductIndex): Condition | undefined {
  if (!asked) return undefined;
  const overlaps = (document: number): boolean | undefined => {
    const aim = ages[document];
    return aim && overlap(aim, asked) > 0;
  };
  return {
    factor: (document) => (overlaps(document) === false ? FACTOR.otherAges : 1),
    note: (document) => (overlaps(document) === false ? 'is aimed at other ages' : undefined),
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

/** Returns an array with 1 for each product that has any of the terms. */
function productsWith({ text }: ProductIndex, terms: readonly string[]): Uint8Array {
  const marks = new Uint8Array(text.size);
  for (const term of new Set(terms)) {
    const documents = text.having(term);
    for (let at = 0; at < documents.length; at++) marks[documents[at]!] = 1;
  }
  return marks;
}

function memoized(test: (value: string) => boolean): (value: string) => boolean {
  const answers = new Map<string, boolean>();
  return (value) => answers.get(value) ?? answers.set(value, test(value)).get(value)!;
}
