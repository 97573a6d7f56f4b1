import { TimeSlicer } from '../../search/slices.js';
import { stem } from '../../search/words.js';
import type { Product } from '../product.js';
import { ADULT, ageOfWord, isAgeGate, isForMinors, markAges } from './ages.js';
import type { Condition } from './conditions.js';
import type { Denial } from './negation.js';
import { key, type ProductIndex, productsWith } from './product-index.js';
import { foldWithCountry, isContent, isSensitive, isSubject, splitAt, tokensOf, withDigits } from './tokens.js';
import { correctTypos } from './typos.js';
import type { Concept, Mention } from './vocabulary.js';
import { is } from './wording.js';

/** What is left of a product's score, in hundredths. */
const KEPT = {
  whole: 100,
  /** The exclusion is in doubt. */
  doubted: 70,
  /** The product is sold in an excluded place, but can be bought without it. */
  partly: 40,
  none: 0,
};
const NO_ASSURANCE = 0.85;
/** Only these many words of one exclusion are matched. */
const MAX_WORDS = 6;
/** The label of the condition that applies a brief's exclusions. */
export const EXCLUSIONS = 'the exclusions';

/** Reads each of `filters.exclude` as a certain exclusion, both as typed and with its typos corrected. */
export async function denialsOf(subjects: readonly string[], index: ProductIndex): Promise<Denial[]> {
  if (subjects.length === 0) return [];
  const { text } = await correctTypos(subjects.join('\n'), index);
  const denials: Denial[] = [];
  const slicer = new TimeSlicer();
  for (const subject of new Set([...subjects, ...text.split('\n')])) {
    const tokens = tokensOf(markAges(withDigits(foldWithCountry(subject))), index.vocabulary);
    for (const item of splitAt(tokens, (token) => token.words.length === 0 || is(token, 'and'))) {
      denials.push({ mentions: item.some(isContent) ? item.filter(isContent) : item, firm: true, isFilter: true });
    }
    if (slicer.isDue()) await slicer.yield();
  }
  return denials;
}

export async function excludedBy(subjects: readonly string[], index: ProductIndex): Promise<Set<Product>> {
  const condition = await exclusions(await denialsOf(subjects, index), index);
  return new Set(condition ? index.products.filter((_, document) => condition.factor(document) === 0) : []);
}

/** Works from the lists of the products that have each term, and in time slices, so a long brief stalls nobody. */
export async function exclusions(denied: readonly Denial[], index: ProductIndex): Promise<Condition | undefined> {
  if (denied.length === 0) return undefined;
  const kept = new Uint8Array(index.text.size).fill(KEPT.whole);
  const slicer = new TimeSlicer();
  const seen = new Set<string>();
  for (const denial of denied) {
    // "No online gambling" rules out all gambling, whereas "no news podcasts" leaves the other podcasts in.
    const sensitive = denial.mentions.filter(isSensitive);
    for (const mentions of sensitive.length > 0 ? sensitive.map((one) => [one]) : [denial.mentions]) {
      const id = JSON.stringify([
        denial.firm,
        denial.isFilter,
        ...[mentions, denial.unless ?? []].map((all) => all.map(({ concept, text }) => concept?.id ?? text)),
      ]);
      if (!seen.has(id)) apply({ ...denial, mentions }, kept, index);
      seen.add(id);
      if (slicer.isDue()) await slicer.yield();
    }
  }
  return { label: EXCLUSIONS, factor: (document) => kept[document]! / KEPT.whole };
}

/** Lowers `kept` for each product that matches all of the denial's mentions. */
function apply({ mentions, firm, isFilter, unless = [] }: Denial, kept: Uint8Array, index: ProductIndex): void {
  const [first, ...others] = mentions.slice(0, MAX_WORDS).map((mention) => {
    // The word itself counts too, even inside another term: "dating" rules out "dating shows".
    const isLiteral = (isFilter || isSensitive(mention)) && isSubject(mention) && mention.words.length === 1;
    return [...termsFor(mention, index), ...(isLiteral ? [stem(mention.text)] : [])];
  });
  if (first!.every((term) => index.text.having(term).length === 0)) return;
  const isException = ({ concept }: Mention): boolean =>
    mentions.some(
      (one) => concept && one.concept && one.concept !== concept && index.vocabulary.isWithin(concept, one.concept),
    );
  const exceptions = unless.filter(isException).flatMap((mention) => termsFor(mention, index));
  // "No kids' content" leaves in what speaks to parents about children.
  const ages = mentions[0]!.concept && index.vocabulary.inherited(mentions[0]!.concept, 'ages');
  if (!isFilter && isForMinors(ages)) exceptions.push(key.forParents);
  const spared = exceptions.length > 0 ? productsWith(index, exceptions) : undefined;
  const required = others.map((terms) => productsWith(index, terms));
  const place = isFilter ? undefined : mentions.find(({ concept }) => concept?.kind === 'place')?.concept;
  for (const documents of first!.map((term) => index.text.having(term))) {
    for (let at = 0; at < documents.length; at++) {
      const document = documents[at]!;
      if (kept[document] === KEPT.none || spared?.[document]) continue;
      let share = firm ? KEPT.none : KEPT.doubted;
      for (const has of required) if (!has[document]) share = KEPT.whole;
      if (place && share === KEPT.none && isPartlyIn(place, document, index)) share = KEPT.partly;
      if (share < kept[document]!) kept[document] = share;
    }
  }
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
  // Breaking news carries crime, war, disasters and politics, whether or not its description says so.
  const headlines = vocabulary.concept('breaking news')!;
  if (concept && [...headlines.related, 'sensitive content'].includes(concept.id)) terms.push(key.about(headlines));
  if (!ages) return terms;
  // "Nothing 18+" rules out what is age-restricted, and not all that is aimed at adults.
  if (isAgeGate(ages)) return concept ? terms : [key.restricted];
  const isInside = (range = { from: -1, to: 0 }): boolean => range.from >= ages.from && range.to <= ages.to;
  // "Under 18s" and "kids' content" rule out what is made for children, whether or not it states its ages.
  const young =
    ages.to < 21 ? ['children', 'teenagers', 'kids entertainment'].map((name) => vocabulary.named(name)) : [];
  const implied = young.flatMap((other) => (other && isInside(other.ages) ? key.about(other) : []));
  return [
    ...terms,
    ...implied,
    ...(ages.from === 0 && ages.to >= ADULT - 1 ? [key.underAge] : []),
    ...ageRanges.filter(isInside).map(key.ages),
  ];
}

/** Whether a product is sold in some of a place, and elsewhere too. */
function isPartlyIn(place: Concept, document: number, { vocabulary, products, valueCounts }: ProductIndex): boolean {
  if (valueCounts.place[document]! < 2) return false;
  const inside = products[document]!.countries.filter((code) => {
    const country = vocabulary.concept(code);
    return country !== undefined && vocabulary.isWithin(country, place);
  });
  return inside.length > 0 && inside.length < products[document]!.countries.length;
}
