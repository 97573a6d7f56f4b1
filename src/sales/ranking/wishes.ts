import type { Clause } from '../../search/text-index.js';
import { isStopWord, stem } from '../../search/words.js';
import type { Brief } from './brief.js';
import { key, type ProductIndex } from './product-index.js';
import type { Concept, Kind, Mention } from './vocabulary.js';

/** One thing that a brief asks for, and the ways in which a product can offer it. */
export interface Wish {
  /** In the brief's words. */
  label: string;
  /** `via` names the broader or related concept that stands in for it. */
  ways: (Clause[number] & { via?: string })[];
}

/** Places and delivery types are conditions: meeting one does not make a product relevant. */
const KIND_WEIGHT: Record<Kind, number> = { topic: 1, audience: 0.8, format: 0.6, channel: 0.5, place: 0, delivery: 0 };
/** A word for itself, by what it is to the vocabulary. */
const WORD_WEIGHT = { unknown: 0.5, inConcept: 0.35, filler: 0.05 };
/** What a stand-in is worth, against the thing itself. */
const WORTH = { broader: 0.65, sibling: 0.3, related: 0.5, relatedFrom: 0.3, policy: 0.5, denial: 0.5 };
/** Bounds the work for a very long brief. The weightiest are kept. */
const MAX_WISHES = 64;

export function wishesOf(brief: Brief, index: ProductIndex): Wish[] {
  const wishes = new Map<string, Wish>();
  const wish = (id: string, label: string, ways: Wish['ways']): void => {
    const offered = ways.filter(({ term, weight }) => weight > 0 && index.text.having(term).length > 0);
    if (offered.length > 0 && !wishes.has(id)) wishes.set(id, { label, ways: offered });
  };

  for (const mention of brief.wanted) {
    const { concept, text, words } = mention;
    if (concept) wish(key.about(concept), text, conceptWays(concept, index));
    for (const word of words.filter((candidate) => !isStopWord(candidate))) {
      const term = stem(word);
      const weight = wordWeight(mention, index) * index.text.rarity(term);
      const ways = [
        { term, weight },
        { term: key.policy(term), weight: weight * WORTH.policy },
      ];
      wish(term, word, ways);
    }
  }
  // A product that itself says "no gambling" suits a brief that says so.
  for (const { concept, text } of brief.denied.flatMap(({ mentions }) => mentions)) {
    const term = key.denies(concept ? key.about(concept) : stem(text));
    wish(term, `no ${text}`, [{ term, weight: WORTH.denial * WORD_WEIGHT.unknown * index.text.rarity(term) }]);
  }

  const top = ({ ways }: Wish): number => Math.max(...ways.map(({ weight }) => weight));
  const all = [...wishes.values()];
  return all.length > MAX_WISHES ? all.sort((a, b) => top(b) - top(a)).slice(0, MAX_WISHES) : all;
}

function wordWeight({ concept, text, words }: Mention, { vocabulary }: ProductIndex): number {
  if (!concept) return vocabulary.isFiller(text) ? WORD_WEIGHT.filler : WORD_WEIGHT.unknown;
  if (concept.kind === 'delivery') return 0;
  const isCountry = concept.kind === 'place' && concept.id !== concept.id.toLowerCase();
  if (isCountry) return WORD_WEIGHT.filler;
  return (WORD_WEIGHT.inConcept * (KIND_WEIGHT[concept.kind] || 1)) / Math.sqrt(words.length);
}

function conceptWays(concept: Concept, { vocabulary, text }: ProductIndex): Wish['ways'] {
  const ways = new Map<string, Wish['ways'][number]>();
  const offer = (term: string, other: Concept, worth: number): void => {
    const weight = KIND_WEIGHT[concept.kind] * worth * text.rarity(key.about(other));
    const via = other.id === concept.id ? undefined : other.name;
    if (weight > (ways.get(term)?.weight ?? 0)) ways.set(term, { term, weight, via });
  };
  for (const { concept: above, steps } of vocabulary.lineage(concept)) {
    const worth = WORTH.broader ** steps;
    if (steps > 0) offer(key.names(above), above, worth);
    offer(key.about(above), above, steps === 0 ? 1 : WORTH.sibling * WORTH.broader ** (steps - 1));
    offer(key.policy(key.about(above)), above, worth * WORTH.policy);
    if (steps > 1) continue;
    for (const relation of ['related', 'relatedFrom'] as const) {
      for (const other of above[relation].map((id) => vocabulary.concept(id)!)) {
        offer(relation === 'related' ? key.about(other) : key.names(other), other, worth * WORTH[relation]);
      }
    }
  }
  return [...ways.values()];
}
