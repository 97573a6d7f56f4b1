import { LRUCache } from 'lru-cache';
import { inSlices } from '../../search/slices.js';
import { Lexicon } from '../../search/spelling.js';
import { TextIndex } from '../../search/text-index.js';
import { fold, isStopWord, stem } from '../../search/words.js';
import type { Product } from '../product.js';
import { ageOfWord, type AgeRange, CARER, markAges, skewsUnderAge, spanOf } from './ages.js';
import { read, type Reading } from './negation.js';
import { foldWithCountry, tokensOf } from './tokens.js';
import { type English, loadEnglish } from './typos.js';
import type { Concept, Kind, Mention, Vocabulary } from './vocabulary.js';

/**
 * Builds the index terms for facts about a product. Words are indexed by their stems, which never have these prefixes.
 */
export const key = {
  /** The product is about the concept, or about a narrower one. */
  about: (concept: Concept): string => `#${concept.id}`,
  /** The product names the concept itself. */
  names: (concept: Concept): string => `=${concept.id}`,
  /** The product's policy mentions the term. Accepting alcohol advertisers does not make a product about alcohol. */
  policy: (term: string): string => `?${term}`,
  /** The product rules the term out. */
  denies: (term: string): string => `!${term}`,
  /** The product is aimed at exactly these ages. */
  ages: ({ from, to }: AgeRange): string => `@${from}-${to}`,
  /** The product has an adult subject, or says that it is for adults only. */
  restricted: '*restricted',
  /** The product is made for minors, or much of its audience is under age. */
  underAge: '*under age',
  /** The product speaks to parents, and not to their children. */
  forParents: '*for parents',
};

/** The kinds of concept that have their own catalogue columns. */
export const FACETS = ['channel', 'place', 'delivery'] as const;
export type Facet = (typeof FACETS)[number];

export interface ProductIndex {
  products: readonly Product[];
  vocabulary: Vocabulary;
  text: TextIndex;
  /** Each product's target ages, if it states them. */
  ages: readonly (AgeRange | undefined)[];
  /** The distinct ranges in `ages`. */
  ageRanges: readonly AgeRange[];
  /** The catalogue's currencies, commonest first. */
  currencies: readonly string[];
  /** Each product's lowest CPM in the first currency, or Infinity. Reading it here is much faster than from products. */
  mainCpms: Float64Array;
  /** Each product's lowest CPM, over the median in its currency. It is 1 for a product with none. */
  relativeCpms: Float32Array;
  /** How many values each product has in a facet's column, up to 255. */
  valueCounts: Record<Facet, Uint8Array>;
  english: English;
  /** The catalogue's words as written, for correcting typos. */
  lexicon(): Lexicon;
}

const WEIGHT = { name: 2, description: 1, column: 2, audience: 1, extra: 0.75, policy: 1 };
/** How much a mention counts for the next broader concept. */
const BROADER_WEIGHT = 0.7;
/** A policy may warn of the product's own content ("Contains strong language") or say whose ads it takes. */
const ABOUT_CONTENT = /\b(?:content|coverage|contains|describes|language|themes|scenes|rated)\b/i;
const ABOUT_ADVERTISERS = /\b(?:ads?\b|advert|creative|accept|allow|permit|restrict|approv|review)/i;
/** About as much as a cell of a spreadsheet holds. */
const MAX_INDEXED_CHARS = 32_768;
const MAX_CACHED_VALUES = 2000;
/** Bounds the search for a typo's correction. */
const MAX_SPELLINGS = 50_000;
const SENTENCE_END = /[\n•。]|[.!?](?= )/;
const AGES_IN_PROSE = /\b(?:ages|aged) \d\d? ?(?:-|–|to) ?\d\d?\b/i;
const AUDIENCE_COLUMN = /audience|\bdemo|reader|listener|viewer|\bwho\b|persona\b/i;
const MINORS = /\b(?:kids|children|teens?|tweens?|preschool)\b/i;
const MADE_FOR_MINORS = /(?<!\bno |\bnot |\bnothing )\b(?:made[ -]for[ -](?:kids|children)|child-directed)/i;
const PARENTS = /\b(?:parent|m[ou]m|mother|dad|father)(?:s|ing)?\b/i;
const ADULTS_ONLY = /\b(?:18|19|21) ?\+|\badults?[ -]only\b|\bage[ -](?:gated|restricted|verified)\b/i;

export async function indexProducts(products: readonly Product[], vocabulary: Vocabulary): Promise<ProductIndex> {
  const ages: (AgeRange | undefined)[] = [];
  const agesByText = new Map<string, AgeRange | undefined>();
  const extractor = new TermExtractor(vocabulary);
  const text = await TextIndex.build(products, (whole, add) => {
    const product = clipped(whole);
    const written = `${product.targetedAges ?? audienceOf(product)}, ${AGES_IN_PROSE.exec(product.description)?.[0] ?? ''}`;
    if (!agesByText.has(written)) agesByText.set(written, agesOf(written, vocabulary));
    const range = agesByText.get(written);
    ages.push(range);
    if (range) add(key.ages(range), WEIGHT.column);
    const isForParents = PARENTS.test(product.name) || PARENTS.test(written) || /parenting/i.test(product.description);
    const saysMinors = MINORS.test(product.name) || MADE_FOR_MINORS.test(product.description);
    if (range ? skewsUnderAge(range) : saysMinors && !isForParents) add(key.underAge, 1);
    else if (isForParents && !saysMinors) add(key.forParents, 1);
    return extractor.describe(product, add);
  });
  const ranges = [...agesByText.values()].filter((range) => range !== undefined);
  const ageRanges = [...new Map(ranges.map((range) => [key.ages(range), range])).values()];
  const { spellings } = extractor;
  let lexicon: Lexicon | undefined;
  const countsOf = (facet: Facet): Uint8Array =>
    new Uint8Array(products.length).map((_, at) => Math.min(255, facetValues(products[at]!, facet).length));
  return {
    products,
    vocabulary,
    text,
    ages,
    ageRanges,
    ...(await comparePrices(products)),
    valueCounts: { channel: countsOf('channel'), place: countsOf('place'), delivery: countsOf('delivery') },
    english: await loadEnglish(),
    lexicon: () => (lexicon ??= new Lexicon(spellings)),
  };
}

/** A product is indexed in one step, so only the start of a very long text is. */
function clipped(product: Product): Product {
  const { name, description, targetedAges, policyCompliance, extra } = product;
  const texts = [name, description, targetedAges, policyCompliance, ...Object.values(extra ?? {})];
  if (texts.every((text = '') => text.length <= MAX_INDEXED_CHARS)) return product;
  const clip = (text = ''): string => text.slice(0, MAX_INDEXED_CHARS);
  return {
    ...product,
    name: clip(name),
    description: clip(description),
    targetedAges: targetedAges && clip(targetedAges),
    policyCompliance: clip(policyCompliance),
    extra: Object.fromEntries(Object.entries(extra ?? {}).map(([label, text]) => [label, clip(text)])),
  };
}

async function comparePrices(
  products: readonly Product[],
): Promise<Pick<ProductIndex, 'currencies' | 'mainCpms' | 'relativeCpms'>> {
  const cpms = new Map<string, number[]>();
  await inSlices(products.length, (at) => {
    for (const { currency, model, amount } of products[at]!.prices) {
      if (!cpms.has(currency)) cpms.set(currency, []);
      if (model === 'cpm' && amount !== undefined) cpms.get(currency)!.push(amount);
    }
  });
  const medians = new Map(
    [...cpms].map(([currency, all]) => [currency, Float32Array.from(all).sort()[all.length >> 1]]),
  );
  const currencies = [...cpms.keys()].sort((a, b) => cpms.get(b)!.length - cpms.get(a)!.length);
  const mainCpms = new Float64Array(products.length).fill(Infinity);
  const relativeCpms = new Float32Array(products.length);
  await inSlices(products.length, (at) => {
    let lowest = Infinity;
    for (const { currency, model, amount } of products[at]!.prices) {
      if (model !== 'cpm' || amount === undefined) continue;
      if (currency === currencies[0]) mainCpms[at] = Math.min(mainCpms[at]!, amount);
      lowest = Math.min(lowest, amount / (medians.get(currency) || 1));
    }
    relativeCpms[at] = lowest === Infinity ? 1 : lowest;
  });
  return { currencies, mainCpms, relativeCpms };
}

/** Returns an array with 1 for each product that has any of the terms. */
export function productsWith({ text }: ProductIndex, terms: readonly string[]): Uint8Array {
  const marks = new Uint8Array(text.size);
  for (const term of new Set(terms)) {
    const documents = text.having(term);
    for (let at = 0; at < documents.length; at++) marks[documents[at]!] = 1;
  }
  return marks;
}

/** Returns a product's values for a facet, as the catalogue has them. */
function facetValues(product: Product, facet: Facet): readonly string[] {
  if (facet === 'channel') return product.channels;
  if (facet === 'place') return product.countries;
  return product.deliveryType ? [product.deliveryType] : [];
}

export function facetConcept(value: string, facet: Facet, vocabulary: Vocabulary): Concept | undefined {
  if (facet === 'place') return vocabulary.concept(value);
  // Channels such as `gaming` and `search` are also everyday words, so the vocabulary has them as `gaming channel`.
  return vocabulary.named(`${value} ${facet}`) ?? vocabulary.named(value);
}

type Add = (term: string, count: number) => void;
/** An index term and its weight. `kind` is that of the concept that produced it. */
type Term = { term: string; count: number; kind?: Kind };

/** Turns products into index terms. Concepts and column values repeat across a catalogue, so their terms are cached. */
class TermExtractor {
  readonly spellings = new Set<string>();
  private readonly byConcept = new Map<Concept, Term[]>();
  private readonly byValue = new LRUCache<string, Term[]>({ maxSize: MAX_CACHED_VALUES, sizeCalculation: () => 1 });

  constructor(private readonly vocabulary: Vocabulary) {}

  /** Returns the product's length in words. */
  describe(product: Product, add: Add): number {
    const { name, description, extra = {}, formats, targetedAges = '', policyCompliance = '' } = product;
    // A column overrides prose: display ads "beside TV reviews" are not television, and "guides to Italy" need not be
    // sold in Italy.
    const columns: Kind[] = FACETS.filter((facet) => facetValues(product, facet).length > 0);
    const columnsExceptChannel = columns.filter((kind) => kind !== 'channel');
    let length = this.addText(name, WEIGHT.name, columnsExceptChannel, add);
    length += this.addText(description, WEIGHT.description, columns, add);
    for (const [label, value] of Object.entries(extra)) {
      length += this.addText(value, AUDIENCE_COLUMN.test(label) ? WEIGHT.audience : WEIGHT.extra, columns, add);
    }
    if (ADULTS_ONLY.test(name) || ADULTS_ONLY.test(description)) add(key.restricted, 1);

    // An image on a street screen or in an email is not display advertising.
    const isDisplay = product.channels.length === 0 || product.channels.includes('display');
    const formatNames = formats.map((id) =>
      id.startsWith('display') ? `${isDisplay ? 'banner' : ''} ${id.slice(7)}` : id,
    );
    for (const value of [...formatNames, targetedAges, product.isCustom ? 'custom' : '']) {
      this.addCached(`text ${value}`, add, (to) => this.addText(value, WEIGHT.extra, [], to));
    }
    for (const facet of FACETS) {
      for (const value of facetValues(product, facet)) {
        this.addCached(`${facet} ${value}`, add, (to) => {
          const concept = facetConcept(value, facet, this.vocabulary);
          for (const { term, count } of concept ? this.termsOf(concept) : []) to(term, count * WEIGHT.column);
        });
      }
    }
    this.addCached(`policy ${policyCompliance}`, add, (to) => {
      for (const clause of policyCompliance.split(/;|\. /)) {
        if (ABOUT_CONTENT.test(clause) && !ABOUT_ADVERTISERS.test(clause))
          this.addText(clause, WEIGHT.extra, FACETS, to);
        else for (const mention of this.stated(clause, to)) addMarked(mention, key.policy, to);
      }
      if (ADULTS_ONLY.test(policyCompliance)) to(key.restricted, 1);
    });
    return length;
  }

  private addText(text: string, weight: number, skipped: readonly Kind[], add: Add): number {
    let length = 0;
    for (const { concept, words } of this.stated(text, add)) {
      if (concept) {
        for (const { term, count, kind } of this.termsOf(concept)) {
          if (!kind || !skipped.includes(kind)) add(term, count * weight);
        }
      }
      for (const word of words) {
        if (isStopWord(word)) continue;
        add(stem(word), weight);
        if (!concept && this.spellings.size < MAX_SPELLINGS) this.spellings.add(word);
        length++;
      }
    }
    return length;
  }

  /** Returns what the text states, and indexes what it rules out under `key.denies`. */
  private stated(text: string, add: Add): Mention[] {
    const { stated, denied } = readText(foldWithCountry(text), this.vocabulary);
    for (const { mentions } of denied) for (const mention of mentions) addMarked(mention, key.denies, add);
    return stated;
  }

  private termsOf(concept: Concept): Term[] {
    let terms = this.byConcept.get(concept);
    if (terms) return terms;
    terms = [{ term: key.names(concept), count: 1, kind: concept.kind }];
    for (const { concept: above, steps } of this.vocabulary.lineage(concept)) {
      terms.push({ term: key.about(above), count: BROADER_WEIGHT ** steps, kind: above.kind });
    }
    if (this.vocabulary.inherited(concept, 'restricted')) terms.push({ term: key.restricted, count: 1 });
    this.byConcept.set(concept, terms);
    return terms;
  }

  private addCached(id: string, add: Add, work: (add: Add) => void): void {
    let terms = this.byValue.get(id);
    if (!terms) {
      const found: Term[] = (terms = []);
      work((term, count) => found.push({ term, count }));
      this.byValue.set(id, terms);
    }
    for (const { term, count } of terms) add(term, count);
  }
}

function readText(folded: string, vocabulary: Vocabulary): Reading {
  const readings = folded.split(SENTENCE_END).map((sentence) => read(tokensOf(sentence, vocabulary)));
  if (readings.length === 1) return readings[0]!;
  return { stated: readings.flatMap(({ stated }) => stated), denied: readings.flatMap(({ denied }) => denied) };
}

function addMarked({ concept, words }: Mention, mark: (term: string) => string, add: Add): void {
  if (concept) add(mark(key.about(concept)), WEIGHT.policy);
  for (const word of words) if (!isStopWord(word)) add(mark(stem(word)), WEIGHT.policy);
}

function audienceOf({ extra }: Product): string {
  for (const label in extra) if (AUDIENCE_COLUMN.test(label)) return extra[label]!.slice(0, 200);
  return '';
}

function agesOf(written: string, vocabulary: Vocabulary): AgeRange | undefined {
  const folded = fold(written);
  const { stated } = readText(markAges(folded.slice(0, CARER.exec(folded)?.index), true), vocabulary);
  const numbers = stated.flatMap(({ text }) => ageOfWord(text) ?? []);
  const named = stated.flatMap(({ concept }) => (concept && vocabulary.inherited(concept, 'ages')) ?? []);
  return spanOf(numbers) ?? spanOf(named);
}
