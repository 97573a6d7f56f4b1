import { TimeSlicer } from '../../search/slices.js';
import { stem } from '../../search/words.js';
import type { Product } from '../product.js';
import { ageOfWord, markAges } from './ages.js';
import type { Condition } from './conditions.js';
import type { Denial } from './negation.js';
import { facetConcept, FACETS, facetValues, key, type ProductIndex, productsWith } from './product-index.js';
import { foldWithCountry, isContent, isSensitive, splitAt, tokensOf } from './tokens.js';
import type { Mention } from './vocabulary.js';
import { is } from './wording.js';

/** What is left of a product's score, in hundredths. */
const KEPT = {
  whole: 100,
  /** The exclusion is in doubt. */
  doubted: 70,
  /** The product can be bought without the excluded part, as one sold in two countries can. */
  partly: 40,
  none: 0,
};
const NO_ASSURANCE = 0.85;

/** Reads each of `filters.exclude` as a firm exclusion. */
export function denialsOf(subjects: readonly string[], { vocabulary }: ProductIndex): Denial[] {
  return subjects
    .flatMap((subject) =>
      splitAt(
        tokensOf(markAges(foldWithCountry(subject)), vocabulary),
        (token) => token.text === ',' || is(token, 'and'),
      ),
    )
    .map((tokens) => {
      const content = tokens.filter(isContent);
      return { mentions: content.length > 0 ? content : tokens, firm: true };
    });
}

export async function excludedBy(subjects: readonly string[], index: ProductIndex): Promise<Set<Product>> {
  const condition = await exclusions(denialsOf(subjects, index), index);
  return new Set(condition ? index.products.filter((_, document) => condition.factor(document) === 0) : []);
}

/** Works from the lists of the products that have each term, and in time slices, so a long brief stalls nobody. */
export async function exclusions(denied: readonly Denial[], index: ProductIndex): Promise<Condition | undefined> {
  if (denied.length === 0) return undefined;
  const { text, vocabulary } = index;
  const kept = new Uint8Array(text.size).fill(KEPT.whole);
  const slicer = new TimeSlicer();
  const seen = new Set<string>();
  for (const { mentions, firm, unless = [] } of denied) {
    // "No online gambling" rules out all gambling, whereas "no news podcasts" leaves the other podcasts in.
    const sensitive = mentions.filter(isSensitive);
    const exceptions = unless.filter(
      ({ concept }) =>
        concept &&
        mentions.some((one) => one.concept && one.concept !== concept && vocabulary.isWithin(concept, one.concept)),
    );
    for (const together of sensitive.length > 0 ? sensitive.map((one) => [one]) : [mentions]) {
      const terms = together.map((mention) => termsFor(mention, index));
      const spared = exceptions.flatMap((mention) => termsFor(mention, index));
      const id = JSON.stringify([terms, spared, firm]);
      if (seen.has(id)) continue;
      seen.add(id);
      const others = terms.slice(1).map((alternatives) => productsWith(index, alternatives));
      const isSpared = spared.length > 0 ? productsWith(index, spared) : undefined;
      const isPartial = together.map((mention) => partialTest(mention, index)).filter((test) => test !== undefined);
      for (const term of terms[0]!) {
        for (const document of text.having(term)) {
          if (kept[document] === KEPT.none || isSpared?.[document] || !others.every((has) => has[document])) continue;
          const share = !firm ? KEPT.doubted : isPartial.some((test) => test(document)) ? KEPT.partly : KEPT.none;
          if (share < kept[document]!) kept[document] = share;
        }
        if (slicer.isDue()) await slicer.yield();
      }
    }
  }
  return { label: 'the exclusions', factor: (document) => kept[document]! / KEPT.whole };
}

/** A product that itself says "no gambling" is a safer buy for a brief that says so. */
export function sharedExclusions(denied: readonly Denial[], index: ProductIndex): Condition | undefined {
  const shared = new Map<string, string>();
  for (const { concept, text } of denied.flatMap(({ mentions }) => mentions)) {
    const term = key.denies(concept ? key.about(concept) : stem(text));
    if (index.text.having(term).length > 0) shared.set(term, text);
  }
  if (shared.size === 0) return undefined;
  const assures = productsWith(index, [...shared.keys()]);
  return {
    factor: (document) => (assures[document] ? 1 : NO_ASSURANCE),
    note(document) {
      const found = assures[document]
        ? [...shared].find(([term]) => index.text.strength(term, document) > 0)
        : undefined;
      return found && `also rules out "${found[1]}"`;
    },
  };
}

/** Returns the index terms that match a mention. A product's target ages also match, as for "children". */
function termsFor({ concept, text }: Mention, { vocabulary, ageRanges }: ProductIndex): string[] {
  const ages = concept ? vocabulary.inherited(concept, 'ages') : ageOfWord(text);
  const terms = [concept ? key.about(concept) : stem(text)];
  if (!ages) return terms;
  const isInside = (range = { from: -1, to: 0 }): boolean => range.from >= ages.from && range.to <= ages.to;
  // "Under 18s" and "kids' content" rule out what is made for children, whether or not it states its ages.
  const young =
    ages.to < 21 ? ['children', 'teenagers', 'kids entertainment'].map((name) => vocabulary.named(name)) : [];
  const implied = young.flatMap((other) => (other && isInside(other.ages) ? key.about(other) : []));
  return [...terms, ...implied, ...ageRanges.filter(isInside).map(key.ages)];
}

/** For a channel, place or delivery type, returns whether a product also has one outside it. */
function partialTest(
  { concept }: Mention,
  { vocabulary, products }: ProductIndex,
): ((document: number) => boolean) | undefined {
  const facet = FACETS.find((kind) => kind === concept?.kind);
  if (!facet) return undefined;
  const answers = new Map<string, boolean>();
  const isInside = (value: string): boolean => {
    if (!answers.has(value)) {
      const own = facetConcept(value, facet, vocabulary);
      answers.set(value, own !== undefined && vocabulary.isWithin(own, concept!));
    }
    return answers.get(value)!;
  };
  return (document) => {
    const values = facetValues(products[document]!, facet);
    return values.some(isInside) && !values.every(isInside);
  };
}
