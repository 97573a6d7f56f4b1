import { TextIndex } from '../../search/text-index.js';
import { fold, isStopWord, stem } from '../../search/words.js';
import type { Product } from '../product.js';
import { ageOfWord, type AgeRange, markAges, spanOf } from './ages.js';
import { foldWithCountry } from './brief.js';
import { read } from './negation.js';
import type { Concept, Kind, Mention, Vocabulary } from './vocabulary.js';

/** A word is indexed by its stem. These prefixes, which no word has, mark the other things that are known of a product. */
export const key = {
  /** It is about the concept, or about a narrower one. */
  about: (concept: Concept): string => `#${concept.id}`,
  /** It names the concept itself. */
  names: (concept: Concept): string => `=${concept.id}`,
  /** Its policy speaks of the term. Accepting alcohol advertisers does not make a product one about alcohol. */
  policy: (term: string): string => `?${term}`,
  /** It rules the term out. */
  denies: (term: string): string => `!${term}`,
  /** It is aimed at exactly these ages. */
  ages: ({ from, to }: AgeRange): string => `@${from}-${to}`,
  /** It is about something for adults only, or says that it is for them. */
  restricted: '*restricted',
};

/** The kinds that a catalogue states in columns of their own. */
export const FACETS = ['channel', 'place', 'delivery'] as const;
export type Facet = (typeof FACETS)[number];

export interface ProductIndex {
  products: readonly Product[];
  vocabulary: Vocabulary;
  text: TextIndex;
  /** Whom each product is for, where it says. */
  ages: readonly (AgeRange | undefined)[];
  /** Each range in `ages`, once. */
  ageRanges: readonly AgeRange[];
  medianCpm: number;
}

const WEIGHT = { name: 2, description: 1, column: 2, extra: 0.75, policy: 1 };
/** How much a mention counts for the concept one step above it. */
const UPWARD = 0.7;
const AGES_IN_PROSE = /\b(?:ages|aged) \d\d? ?(?:-|–|to) ?\d\d?\b/i;
const ADULTS_ONLY = /\b(?:18|19|21) ?\+|\badults?[ -]only\b|\bage[ -](?:gated|restricted|verified)\b/i;

export async function indexProducts(products: readonly Product[], vocabulary: Vocabulary): Promise<ProductIndex> {
  const ages: (AgeRange | undefined)[] = [];
  const agesByText = new Map<string, AgeRange | undefined>();
  const text = await TextIndex.build(products, (product, add) => {
    const written = `${product.targetedAges ?? ''}, ${AGES_IN_PROSE.exec(product.description)?.[0] ?? ''}`;
    if (!agesByText.has(written)) agesByText.set(written, agesOf(written, vocabulary));
    const range = agesByText.get(written);
    ages.push(range);
    if (range) add(key.ages(range), WEIGHT.column);
    return describe(product, vocabulary, add);
  });
  const cpms = Float32Array.from(products.flatMap((product) => lowestCpm(product) ?? [])).sort();
  const ageRanges = [
    ...new Map([...agesByText.values()].flatMap((range) => (range ? [[key.ages(range), range]] : []))).values(),
  ];
  return { products, vocabulary, text, ages, ageRanges, medianCpm: cpms[cpms.length >> 1] ?? 0 };
}

/** A product's own values for a facet, as the catalogue has them. */
export function facetValues(product: Product, facet: Facet): readonly string[] {
  if (facet === 'channel') return product.channels;
  if (facet === 'place') return product.countries;
  return product.deliveryType ? [product.deliveryType] : [];
}

export function facetConcept(value: string, facet: Facet, vocabulary: Vocabulary): Concept | undefined {
  if (facet === 'place') return vocabulary.concept(value);
  // Channels such as `gaming` and `search` are also everyday words, so the vocabulary has them as `gaming channel`.
  return vocabulary.named(`${value} ${facet}`) ?? vocabulary.named(value);
}

export function lowestCpm({ prices }: Product): number | undefined {
  let lowest: number | undefined;
  for (const { model, amount } of prices) {
    if (model === 'cpm' && amount !== undefined && amount < (lowest ?? Infinity)) lowest = amount;
  }
  return lowest;
}

function describe(product: Product, vocabulary: Vocabulary, add: (term: string, count: number) => void): number {
  let length = 0;

  function addConcept(concept: Concept, weight: number, skip?: (kind: Kind) => boolean): void {
    for (const { concept: above, steps } of vocabulary.lineage(concept)) {
      if (skip?.(above.kind)) continue;
      if (steps === 0) add(key.names(concept), weight);
      if (above.restricted) add(key.restricted, 1);
      add(key.about(above), weight * UPWARD ** steps);
    }
  }

  function addMarked({ concept, words }: Mention, mark: (term: string) => string): void {
    if (concept) add(mark(key.about(concept)), WEIGHT.policy);
    for (const word of words) if (!isStopWord(word)) add(mark(stem(word)), WEIGHT.policy);
  }

  /** Returns what the text states. What it rules out is indexed as that. */
  function stated(text: string): Mention[] {
    const reading = read(foldWithCountry(text), vocabulary);
    for (const { mentions } of reading.denied) for (const mention of mentions) addMarked(mention, key.denies);
    return reading.stated;
  }

  function addText(text: string, weight: number, skip?: (kind: Kind) => boolean): void {
    for (const { concept, words } of stated(text)) {
      if (concept) addConcept(concept, weight, skip);
      for (const word of words) {
        if (isStopWord(word)) continue;
        add(stem(word), weight);
        length++;
      }
    }
  }

  // A column outranks prose: display ads "beside TV reviews" are not television, nor "guides to Italy" sold in Italy.
  const hasColumn = (kind: Kind): boolean =>
    FACETS.some((facet) => facet === kind && facetValues(product, facet).length > 0);
  addText(product.name, WEIGHT.name, (kind) => kind !== 'channel' && hasColumn(kind));
  addText(product.description, WEIGHT.description, hasColumn);
  for (const value of Object.values(product.extra ?? {})) addText(value, WEIGHT.extra, hasColumn);
  for (const format of product.formats) addText(format, WEIGHT.extra);
  if (product.targetedAges) addText(product.targetedAges, WEIGHT.extra);
  for (const facet of FACETS) {
    for (const value of facetValues(product, facet)) {
      const concept = facetConcept(value, facet, vocabulary);
      if (concept) addConcept(concept, WEIGHT.column);
    }
  }
  const policy = product.policyCompliance ?? '';
  if (policy) for (const mention of stated(policy)) addMarked(mention, key.policy);
  if (ADULTS_ONLY.test(`${product.name} ${product.description} ${policy}`)) add(key.restricted, 1);
  return length;
}

function agesOf(written: string, vocabulary: Vocabulary): AgeRange | undefined {
  const { stated } = read(markAges(fold(written), true), vocabulary);
  const numbers = stated.flatMap(({ text }) => ageOfWord(text) ?? []);
  const named = stated.flatMap(({ concept }) => (concept && vocabulary.inherited(concept, 'ages')) ?? []);
  return spanOf(numbers) ?? spanOf(named);
}
