import type { Clause } from '../../search/text-index.js';
import { isStopWord, stem } from '../../search/words.js';
import { type AgeRange, describeAges, isAgeGate, overlap } from './ages.js';
import type { Brief } from './brief.js';
import { key, type ProductIndex } from './product-index.js';
import { isSubject } from './tokens.js';
import { COMMONEST } from './typos.js';
import type { Concept, Kind, Mention } from './vocabulary.js';

/** One thing that a brief asks for, with the alternative index terms that satisfy it. */
export interface Preference {
  /** Whether it is a topic or an audience, as opposed to a channel or a format. */
  isSubject: boolean;
  /** The wording in the brief. */
  label: string;
  /** The vocabulary's name for it, if that differs. */
  meaning?: string;
  /** `via` names the broader or related concept, for a term that matches indirectly. */
  alternatives: (Clause[number] & { via?: string })[];
}

/** Places and delivery types are conditions: meeting one does not make a product relevant. */
const KIND_WEIGHT: Record<Kind, number> = {
  topic: 1,
  audience: 0.8,
  format: 0.7,
  quality: 0.7,
  channel: 0.5,
  place: 0,
  delivery: 0,
};
/** The weight of a literal word match, by the word's role in the vocabulary. */
const WORD_WEIGHT = { unknown: 0.8, common: 0.4, inConcept: 0.45, filler: 0.05 };
/** In a brief of more than these many words and terms, an everyday word is mostly prose, and counts for half. */
const MAX_TERSE_WISHES = 8;
const EVERYDAY_BAND = 35;
/** The weight of an indirect match, relative to a direct one. */
const INDIRECT_WEIGHT = {
  broader: 0.65,
  sibling: 0.42,
  related: 0.45,
  relatedFrom: 0.3,
  /** What is left of a relation that only the broader term has. */
  inherited: 0.6,
  policy: 0.5,
  repeat: 0.3,
};
/** A subject still counts where every product shares it, as in a golf publisher's catalogue. */
const MIN_RARITY = 0.25;
/** Bounds the work for a very long brief. The preferences with the highest weights are kept. */
const MAX_PREFERENCES = 64;
const MAX_WISHES = 2000;
/** A term of this many products takes long to score, so it is dropped if its weight is a small share of the highest. */
const COMMON_TERM = 2000;
const MIN_SHARE_OF_COMMON_TERM = 0.12;

export function preferencesOf(brief: Brief, index: ProductIndex): Preference[] {
  const preferences = new Map<string, Preference>();
  const add = (id: string, preference: Preference, share = 1): void => {
    const alternatives = preference.alternatives
      .filter(({ term, weight }) => weight > 0 && index.text.having(term).length > 0)
      .map((alternative) => ({ ...alternative, weight: share * alternative.weight }));
    if (alternatives.length > 0 && !preferences.has(id)) preferences.set(id, { ...preference, alternatives });
  };

  const isProse = brief.wanted.length > MAX_TERSE_WISHES && brief.wanted.some(isSubject);
  for (const mention of brief.wanted.toSorted((a, b) => b.weight - a.weight).slice(0, MAX_WISHES)) {
    const { concept, text, words } = mention;
    const about = { isSubject: !concept || isSubject(mention) };
    if (concept) {
      const meaning = stem(text) === stem(concept.id) ? undefined : concept.name;
      add(
        key.about(concept),
        { ...about, label: text, meaning, alternatives: conceptAlternatives(concept, index) },
        mention.weight,
      );
    }
    for (const word of words.filter((candidate) => !isStopWord(candidate))) {
      const term = stem(word);
      const isPassing = isProse && !concept && (index.english.bands.get(word) ?? Infinity) <= EVERYDAY_BAND;
      const weight = wordWeight(word, mention, index) * index.text.rarity(term) * (isPassing ? 0.5 : 1);
      const inPolicy = { term: key.policy(term), weight: weight * INDIRECT_WEIGHT.policy };
      add(term, { ...about, label: word, alternatives: [{ term, weight }, inPolicy] }, mention.weight);
    }
  }
  if (brief.ages && !isAgeGate(brief.ages)) add(key.ages(brief.ages), agePreference(brief.ages, index));

  const top = ({ alternatives }: Preference): number => Math.max(...alternatives.map(({ weight }) => weight));
  const all = [...preferences.values()];
  const kept = discountRepeats(
    all.length > MAX_PREFERENCES ? all.sort((a, b) => top(b) - top(a)).slice(0, MAX_PREFERENCES) : all,
  );
  const floor = MIN_SHARE_OF_COMMON_TERM * Math.max(...kept.map(top));
  const isWorthwhile = ({ term, weight }: Clause[number]): boolean =>
    weight >= floor || index.text.having(term).length < COMMON_TERM;
  return kept.map((preference) => ({ ...preference, alternatives: preference.alternatives.filter(isWorthwhile) }));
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

function wordWeight(
  word: string,
  { concept, words, isFiller }: Mention,
  { vocabulary, english }: ProductIndex,
): number {
  if (concept?.kind === 'delivery') return 0;
  const isCountry = concept !== undefined && concept.id !== concept.id.toLowerCase();
  if (isCountry || isFiller || vocabulary.isFiller(word)) return WORD_WEIGHT.filler;
  if (!concept)
    return english.bands.get(word) === COMMONEST || /^\d\d?$/.test(word) ? WORD_WEIGHT.common : WORD_WEIGHT.unknown;
  return (WORD_WEIGHT.inConcept * (KIND_WEIGHT[concept.kind] || 1)) / Math.sqrt(words.length);
}

function conceptAlternatives(concept: Concept, { vocabulary, text }: ProductIndex): Preference['alternatives'] {
  const alternatives = new Map<string, Preference['alternatives'][number]>();
  const consider = (term: string, other: Concept, share: number): void => {
    const weight = KIND_WEIGHT[concept.kind] * share;
    const via = other.id === concept.id ? undefined : other.name;
    if (weight > (alternatives.get(term)?.weight ?? 0)) alternatives.set(term, { term, weight, via });
  };
  for (const { concept: above, steps } of vocabulary.lineage(concept)) {
    const share = INDIRECT_WEIGHT.broader ** steps;
    const rarity = Math.max(text.rarity(key.about(above)), steps === 0 && concept.kind === 'topic' ? MIN_RARITY : 0);
    const siblingShare = steps === 0 ? 1 : INDIRECT_WEIGHT.sibling / INDIRECT_WEIGHT.broader;
    if (steps > 0) consider(key.names(above), above, share * rarity);
    consider(key.about(above), above, share * siblingShare * rarity);
    consider(key.policy(key.about(above)), above, share * INDIRECT_WEIGHT.policy * rarity);
    if (steps > 1) continue;

    const nearness = steps === 0 ? 1 : share * INDIRECT_WEIGHT.inherited;
    const relate = (ids: readonly string[], termOf: (other: Concept) => string, weight: number): void => {
      for (const other of ids.map((id) => vocabulary.concept(id)!)) {
        // A rare related concept must not outweigh the common concept that the brief asked for.
        consider(termOf(other), other, nearness * weight * Math.min(rarity, text.rarity(key.about(other))));
      }
    };
    relate(above.related, key.about, INDIRECT_WEIGHT.related);
    relate(above.relatedFrom, key.names, INDIRECT_WEIGHT.relatedFrom);
  }
  return [...alternatives.values()];
}

/** A product aimed at exactly the brief's ages scores higher than one aimed at all adults. */
function agePreference(asked: AgeRange, { ageRanges, text }: ProductIndex): Preference {
  const alternatives = ageRanges.map((range) => {
    const term = key.ages(range);
    return { term, weight: KIND_WEIGHT.audience * overlap(asked, range) * text.rarity(term) };
  });
  return { isSubject: true, label: describeAges(asked), alternatives };
}
