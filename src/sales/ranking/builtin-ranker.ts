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
/** The base score of every product when the brief has only conditions. */
const UNMATCHED = 0.1;
/** Products below this share of the best one's score have only a stray word in common with the brief. */
const MIN_SHARE_OF_BEST = 0.04;
/** The score added for the most similar embedding, as a share of the best word-match score. */
const SIMILARITY_WEIGHT = 0.6;
const MAX_NAMED_MATCHES = 4;

/**
 * Ranks products by BM25 and the brief's conditions. `similarity` holds each product's embedding similarity, from 0 to
 * 1.
 */
export function rankBuiltin(
  index: ProductIndex,
  brief: Brief,
  { limit, accept }: { limit: number; accept: (product: Product) => boolean },
  similarity?: Float32Array,
): RankedProduct[] {
  const { products, text } = index;
  const preferences = preferencesOf(brief, index);
  const conditions = conditionsOf(brief, index);
  const scores = text.score(preferences.map(({ alternatives }) => alternatives));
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
      reason: reasonFor(document, index, preferences, conditions, (similarity?.[document] ?? 0) > 0),
      score: Math.ceil((1000 * score) / (score + HALF_SCORE)) / 1000,
    }));
}

/**
 * Whether the brief names no subject, as in "anything guaranteed under $10 CPM" or "show me your inventory". Every
 * product that meets the conditions then matches. A brief of unknown words matches only products that contain them.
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
  preferences: readonly Preference[],
  conditions: readonly Condition[],
  isSimilar: boolean,
): string {
  const { direct, indirect } = matchesOf(document, index, preferences);
  const phrases = [
    direct.length > 0 ? `matches ${listed(direct)}` : undefined,
    indirect.length > 0 ? `relates to ${listed(indirect)}` : undefined,
    direct.length + indirect.length === 0 && isSimilar ? 'is close in meaning to the brief' : undefined,
    ...conditions.map(({ note }) => note?.(document)),
  ].filter((phrase) => phrase !== undefined);
  const sentence = phrases.length > 0 ? phrases.join('; ') : 'is not ruled out by the brief';
  return `${sentence[0]!.toUpperCase()}${sentence.slice(1)}.`;
}

/** Returns the preferences that contributed most to the product's score, worded for its `reason`. */
function matchesOf(
  document: number,
  { text }: ProductIndex,
  preferences: readonly Preference[],
): { direct: string[]; indirect: string[] } {
  const met: { label: string; meaning?: string; via?: string; gain: number }[] = [];
  for (const { label, meaning, alternatives } of preferences) {
    let best: (typeof met)[number] | undefined;
    for (const { term, weight, via } of alternatives) {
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

/** One thing that a brief asks for, with the alternative index terms that satisfy it. */
interface Preference {
  /** The wording in the brief. */
  label: string;
  /** The vocabulary's name for it, if that differs. */
  meaning?: string;
  /** `via` names the broader or related concept, for a term that matches indirectly. */
  alternatives: (Clause[number] & { via?: string })[];
}

/** Places and delivery types are conditions: meeting one does not make a product relevant. */
const KIND_WEIGHT: Record<Kind, number> = { topic: 1, audience: 0.8, format: 0.7, channel: 0.5, place: 0, delivery: 0 };
/** The weight of a literal word match, by the word's role in the vocabulary. */
const WORD_WEIGHT = { unknown: 0.8, inConcept: 0.35, filler: 0.05 };
/** The weight of an indirect match, relative to a direct one. */
const INDIRECT_WEIGHT = { broader: 0.65, sibling: 0.3, related: 0.45, relatedFrom: 0.25, policy: 0.5, repeat: 0.3 };
/** A subject still counts where every product shares it, as in a golf publisher's catalogue. */
const MIN_RARITY = 0.25;
/** Bounds the work for a very long brief. The preferences with the highest weights are kept. */
const MAX_PREFERENCES = 64;

function preferencesOf(brief: Brief, index: ProductIndex): Preference[] {
  const preferences = new Map<string, Preference>();
  const add = (id: string, preference: Preference): void => {
    const alternatives = preference.alternatives.filter(
      ({ term, weight }) => weight > 0 && index.text.having(term).length > 0,
    );
    if (alternatives.length > 0 && !preferences.has(id)) preferences.set(id, { ...preference, alternatives });
  };

  for (const mention of brief.wanted) {
    const { concept, text, words } = mention;
    if (concept) {
      const meaning = stem(text) === stem(concept.id) ? undefined : concept.name;
      add(key.about(concept), { label: text, meaning, alternatives: conceptAlternatives(concept, index) });
    }
    for (const word of words.filter((candidate) => !isStopWord(candidate))) {
      const term = stem(word);
      const weight = wordWeight(word, mention, index) * index.text.rarity(term);
      const inPolicy = { term: key.policy(term), weight: weight * INDIRECT_WEIGHT.policy };
      add(term, { label: word, alternatives: [{ term, weight }, inPolicy] });
    }
  }
  if (brief.ages) add(key.ages(brief.ages), agePreference(brief.ages, index));

  const top = ({ alternatives }: Preference): number => Math.max(...alternatives.map(({ weight }) => weight));
  const all = [...preferences.values()];
  return discountRepeats(
    all.length > MAX_PREFERENCES ? all.sort((a, b) => top(b) - top(a)).slice(0, MAX_PREFERENCES) : all,
  );
}

/**
 * Discounts terms that several preferences share. "Tents" and "hiking" both lead to "outdoors", which counts in full
 * only where its weight is highest.
 */
function discountRepeats(preferences: Preference[]): Preference[] {
  const seen = new Set<string>();
  for (const alternative of preferences
    .flatMap(({ alternatives }) => alternatives)
    .sort((a, b) => b.weight - a.weight)) {
    if (seen.has(alternative.term)) alternative.weight *= INDIRECT_WEIGHT.repeat;
    seen.add(alternative.term);
  }
  return preferences;
}

function wordWeight(word: string, { concept, words }: Mention, { vocabulary }: ProductIndex): number {
  if (concept?.kind === 'delivery') return 0;
  const isCountry = concept !== undefined && concept.id !== concept.id.toLowerCase();
  if (isCountry || vocabulary.isFiller(word) || vocabulary.isFiller(words.join(' '))) return WORD_WEIGHT.filler;
  if (!concept) return WORD_WEIGHT.unknown;
  return (WORD_WEIGHT.inConcept * (KIND_WEIGHT[concept.kind] || 1)) / Math.sqrt(words.length);
}

function conceptAlternatives(concept: Concept, { vocabulary, text }: ProductIndex): Preference['alternatives'] {
  const alternatives = new Map<string, Preference['alternatives'][number]>();
  const consider = (term: string, other: Concept, share: number, rarity: number): void => {
    const weight = KIND_WEIGHT[concept.kind] * share * rarity;
    const via = other.id === concept.id ? undefined : other.name;
    if (weight > (alternatives.get(term)?.weight ?? 0)) alternatives.set(term, { term, weight, via });
  };
  for (const { concept: above, steps } of vocabulary.lineage(concept)) {
    const share = INDIRECT_WEIGHT.broader ** steps;
    const rarity = Math.max(text.rarity(key.about(above)), steps === 0 && concept.kind === 'topic' ? MIN_RARITY : 0);
    if (steps > 0) consider(key.names(above), above, share, rarity);
    consider(
      key.about(above),
      above,
      steps === 0 ? 1 : (INDIRECT_WEIGHT.sibling * share) / INDIRECT_WEIGHT.broader,
      rarity,
    );
    consider(key.policy(key.about(above)), above, share * INDIRECT_WEIGHT.policy, rarity);
    if (steps > 1) continue;
    for (const relation of ['related', 'relatedFrom'] as const) {
      for (const other of above[relation].map((id) => vocabulary.concept(id)!)) {
        const term = relation === 'related' ? key.about(other) : key.names(other);
        // A rare related concept must not outweigh the common concept that the brief asked for.
        consider(term, other, share * INDIRECT_WEIGHT[relation], Math.min(rarity, text.rarity(key.about(other))));
      }
    }
  }
  return [...alternatives.values()];
}

/** A product aimed at exactly the brief's ages scores higher than one aimed at all adults. */
function agePreference(asked: AgeRange, { ageRanges, text }: ProductIndex): Preference {
  const alternatives = ageRanges.map((range) => {
    const term = key.ages(range);
    return { term, weight: KIND_WEIGHT.audience * overlap(asked, range) * text.rarity(term) };
  });
  return { label: asked.to === OLDEST ? `ages ${asked.from}+` : `ages ${asked.from}-${asked.to}`, alternatives };
}
