import { type Clause, topHits } from '../../search/text-index.js';
import { isStopWord, stem } from '../../search/words.js';
import type { Product } from '../product.js';
import { type AgeRange, OLDEST, overlap } from './ages.js';
import type { Brief } from './brief.js';
import { combinedFactor, type Condition, conditionsOf } from './conditions.js';
import { key, type ProductIndex } from './product-index.js';
import type { Concept, Kind, Mention } from './vocabulary.js';

export interface RankedProduct {
  product: Product;
  reason: string;
  score?: number;
}

/** The sum of matches that is reported as a score of 0.5. */
const HALF_SCORE = 0.5;
/** What every product starts from when the brief has only conditions. */
const UNMATCHED = 0.1;
/** Products below this share of the best one's score have only a stray word in common with the brief. */
const MIN_SHARE_OF_BEST = 0.04;
/** What the closest product in meaning gains, against the best match in words. */
const SIMILARITY_WEIGHT = 0.6;
const MAX_NAMED_MATCHES = 4;

/** `similarity` is each product's closeness in meaning to the brief, from 0 to 1, where there are embeddings. */
export function rankBuiltin(
  index: ProductIndex,
  brief: Brief,
  { limit, accept }: { limit: number; accept: (product: Product) => boolean },
  similarity?: Float32Array,
): RankedProduct[] {
  const { products, text } = index;
  const wishes = wishesOf(brief, index);
  const conditions = conditionsOf(brief, index);
  const scores = text.score(wishes.map(({ ways }) => ways));
  if (similarity) addSimilarity(scores, similarity);
  if (asksForNoSubject(brief, index)) {
    for (let document = 0; document < scores.length; document++) scores[document]! += UNMATCHED;
  }

  const hits = topHits(scores, limit, (document) => {
    const factor = combinedFactor(conditions, document);
    return factor > 0 && accept(products[document]!) ? factor : 0;
  });
  return hits
    .filter(({ score }) => score >= MIN_SHARE_OF_BEST * hits[0]!.score)
    .map(({ document, score }) => ({
      product: products[document]!,
      reason: reasonFor(document, index, wishes, conditions, (similarity?.[document] ?? 0) > 0),
      score: Math.ceil((1000 * score) / (score + HALF_SCORE)) / 1000,
    }));
}

/**
 * "Anything guaranteed under $10 CPM" is met by every product that its conditions leave in, and "show me your
 * inventory" by all. A brief of unknown words alone is met only by products that have them.
 */
function asksForNoSubject({ wanted, limits, wantsCheap }: Brief, { vocabulary }: ProductIndex): boolean {
  const kinds = wanted.flatMap(({ concept }) => concept?.kind ?? []);
  if (kinds.includes('topic') || kinds.includes('audience')) return false;
  if (wantsCheap || limits.length > 0 || kinds.includes('delivery')) return true;
  return wanted.every(({ concept, text }) => (concept ? concept.kind === 'place' : vocabulary.isFiller(text)));
}

function addSimilarity(scores: Float32Array, similarity: Float32Array): void {
  const scale = SIMILARITY_WEIGHT * scores.reduce((best, score) => Math.max(best, score), UNMATCHED);
  for (let document = 0; document < scores.length; document++) scores[document]! += scale * similarity[document]!;
}

function reasonFor(
  document: number,
  index: ProductIndex,
  wishes: readonly Wish[],
  conditions: readonly Condition[],
  isSimilar: boolean,
): string {
  const { direct, indirect } = matchesOf(document, index, wishes);
  const parts = [
    direct.length > 0 ? `matches ${listed(direct)}` : undefined,
    indirect.length > 0 ? `relates to ${listed(indirect)}` : undefined,
    direct.length + indirect.length === 0 && isSimilar ? 'is close in meaning to the brief' : undefined,
    ...conditions.map(({ note }) => note?.(document)),
  ].filter((part) => part !== undefined);
  const sentence = parts.length > 0 ? parts.join('; ') : 'is not ruled out by the brief';
  return `${sentence[0]!.toUpperCase()}${sentence.slice(1)}.`;
}

/** The wishes that did most for the product's score, as the reason names them. */
function matchesOf(
  document: number,
  { text }: ProductIndex,
  wishes: readonly Wish[],
): { direct: string[]; indirect: string[] } {
  const met: { label: string; meaning?: string; via?: string; gain: number }[] = [];
  for (const { label, meaning, ways } of wishes) {
    let best: (typeof met)[number] | undefined;
    for (const { term, weight, via } of ways) {
      if (weight <= (best?.gain ?? 0)) continue;
      const gain = weight * text.strength(term, document);
      if (gain > (best?.gain ?? 0)) best = { label, meaning, via, gain };
    }
    if (best) met.push(best);
  }
  met.sort((a, b) => b.gain - a.gain);

  const named: typeof met = [];
  for (const match of met) {
    if (named.length === MAX_NAMED_MATCHES || match.gain < met[0]!.gain / 5) break;
    if (!named.some(({ label }) => ` ${label} `.includes(` ${match.label} `))) named.push(match);
  }
  return {
    direct: named.filter(({ via }) => !via).map(({ label, meaning }) => `"${label}"${meaning ? ` (${meaning})` : ''}`),
    indirect: named.filter(({ via }) => via).map(({ label, via }) => `"${label}" through ${via}`),
  };
}

function listed(items: readonly string[]): string {
  return items.length === 1 ? items[0]! : `${items.slice(0, -1).join(', ')} and ${items.at(-1)}`;
}

/** One thing that a brief asks for, and the ways in which a product can offer it. */
export interface Wish {
  /** In the brief's words. */
  label: string;
  /** The vocabulary's name for it, where that is another word. */
  meaning?: string;
  /** `via` names the broader or related concept that stands in for it. */
  ways: (Clause[number] & { via?: string })[];
}

/** Places and delivery types are conditions: meeting one does not make a product relevant. */
const KIND_WEIGHT: Record<Kind, number> = { topic: 1, audience: 0.8, format: 0.7, channel: 0.5, place: 0, delivery: 0 };
/** A word for itself, by what it is to the vocabulary. */
const WORD_WEIGHT = { unknown: 0.8, inConcept: 0.35, filler: 0.05 };
/** What a stand-in is worth, against the thing itself. */
const WORTH = { broader: 0.65, sibling: 0.3, related: 0.45, relatedFrom: 0.25, policy: 0.5, repeat: 0.3 };
/** A subject still counts where every product shares it, as in a golf publisher's catalogue. */
const MIN_RARITY = 0.25;
/** Bounds the work for a very long brief. The weightiest are kept. */
const MAX_WISHES = 64;

export function wishesOf(brief: Brief, index: ProductIndex): Wish[] {
  const wishes = new Map<string, Wish>();
  const add = (id: string, wish: Wish): void => {
    const ways = wish.ways.filter(({ term, weight }) => weight > 0 && index.text.having(term).length > 0);
    if (ways.length > 0 && !wishes.has(id)) wishes.set(id, { ...wish, ways });
  };

  for (const mention of brief.wanted) {
    const { concept, text, words } = mention;
    if (concept) {
      const meaning = stem(text) === stem(concept.id) ? undefined : concept.name;
      add(key.about(concept), { label: text, meaning, ways: conceptWays(concept, index) });
    }
    for (const word of words.filter((candidate) => !isStopWord(candidate))) {
      const term = stem(word);
      const weight = wordWeight(word, mention, index) * index.text.rarity(term);
      const inPolicy = { term: key.policy(term), weight: weight * WORTH.policy };
      add(term, { label: word, ways: [{ term, weight }, inPolicy] });
    }
  }
  if (brief.ages) add(key.ages(brief.ages), ageWish(brief.ages, index));

  const top = ({ ways }: Wish): number => Math.max(...ways.map(({ weight }) => weight));
  const all = [...wishes.values()];
  return discountRepeats(all.length > MAX_WISHES ? all.sort((a, b) => top(b) - top(a)).slice(0, MAX_WISHES) : all);
}

/** "Tents" and "hiking" both lead to the outdoors. That counts in full once, for the wish to which it is worth most. */
function discountRepeats(wishes: Wish[]): Wish[] {
  const seen = new Set<string>();
  for (const way of wishes.flatMap(({ ways }) => ways).sort((a, b) => b.weight - a.weight)) {
    if (seen.has(way.term)) way.weight *= WORTH.repeat;
    seen.add(way.term);
  }
  return wishes;
}

function wordWeight(word: string, { concept, words }: Mention, { vocabulary }: ProductIndex): number {
  if (concept?.kind === 'delivery') return 0;
  const isCountry = concept !== undefined && concept.id !== concept.id.toLowerCase();
  if (isCountry || vocabulary.isFiller(word) || vocabulary.isFiller(words.join(' '))) return WORD_WEIGHT.filler;
  if (!concept) return WORD_WEIGHT.unknown;
  return (WORD_WEIGHT.inConcept * (KIND_WEIGHT[concept.kind] || 1)) / Math.sqrt(words.length);
}

function conceptWays(concept: Concept, { vocabulary, text }: ProductIndex): Wish['ways'] {
  const ways = new Map<string, Wish['ways'][number]>();
  const offer = (term: string, other: Concept, worth: number, rarity: number): void => {
    const weight = KIND_WEIGHT[concept.kind] * worth * rarity;
    const via = other.id === concept.id ? undefined : other.name;
    if (weight > (ways.get(term)?.weight ?? 0)) ways.set(term, { term, weight, via });
  };
  for (const { concept: above, steps } of vocabulary.lineage(concept)) {
    const worth = WORTH.broader ** steps;
    const rarity = Math.max(text.rarity(key.about(above)), steps === 0 && concept.kind === 'topic' ? MIN_RARITY : 0);
    if (steps > 0) offer(key.names(above), above, worth, rarity);
    offer(key.about(above), above, steps === 0 ? 1 : (WORTH.sibling * worth) / WORTH.broader, rarity);
    offer(key.policy(key.about(above)), above, worth * WORTH.policy, rarity);
    if (steps > 1) continue;
    for (const relation of ['related', 'relatedFrom'] as const) {
      for (const other of above[relation].map((id) => vocabulary.concept(id)!)) {
        const term = relation === 'related' ? key.about(other) : key.names(other);
        // A rare stand-in must not outweigh the common thing that it stands in for.
        offer(term, other, worth * WORTH[relation], Math.min(rarity, text.rarity(key.about(other))));
      }
    }
  }
  return [...ways.values()];
}

/** A product aimed at just the brief's ages gains more than one aimed at all adults. */
function ageWish(asked: AgeRange, { ageRanges, text }: ProductIndex): Wish {
  const ways = ageRanges.map((range) => {
    const term = key.ages(range);
    return { term, weight: KIND_WEIGHT.audience * overlap(asked, range) * text.rarity(term) };
  });
  return { label: asked.to === OLDEST ? `ages ${asked.from}+` : `ages ${asked.from}-${asked.to}`, ways };
}
