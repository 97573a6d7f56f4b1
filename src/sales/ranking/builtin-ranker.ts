import { topHits } from '../../search/top-hits.js';
import type { Brief } from './brief.js';
import { combinedFactor, type Condition, conditionsOf } from './conditions.js';
import type { ProductIndex } from './product-index.js';
import type { RankedProduct, RankQuery } from './ranker.js';
import { type Wish, wishesOf } from './wishes.js';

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
  { limit, accept }: Pick<RankQuery, 'limit' | 'accept'>,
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
