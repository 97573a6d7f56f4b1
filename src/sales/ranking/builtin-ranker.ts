import { type Clause, topHits } from '../../search/text-index.js';
import type { Product } from '../product.js';
import type { Brief } from './brief.js';
import { combinedFactor, type Condition } from './conditions.js';
import { type Preference, preferencesOf } from './preferences.js';
import type { ProductIndex } from './product-index.js';
import { isContent, isSubject } from './tokens.js';

/** How well each product matches what a brief asks for, before its conditions. */
export interface Match {
  scores: Float32Array;
  preferences: Preference[];
  similarity?: Float32Array;
}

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
/** In another language, the few words that match may do so by chance. */
const FOREIGN_SIMILARITY_WEIGHT = 2;
/** What a channel or a format counts for in a product of another subject. */
const OFF_SUBJECT_SHARE = 0.2;
/** Below this score for the best subject match, the subject is too faint to decide, and the format counts for more. */
const CLEAR_SUBJECT = 0.3;
/** Untargeted products suit any subject a little, so they come before those with only a stray word in common. */
const BROAD: Clause = ['#run of network', '#broad reach'].map((term) => ({ term, weight: 0.12 }));
const MAX_NAMED_MATCHES = 4;

/** Scores every product by the brief's words. `similarity` holds each one's embedding similarity, from 0 to 1. */
export async function matchBrief(index: ProductIndex, brief: Brief, similarity?: Float32Array): Promise<Match> {
  const preferences = preferencesOf(brief, index);
  const clauses = (ofSubject: boolean): Clause[] =>
    preferences.filter((preference) => preference.isSubject === ofSubject).map(({ alternatives }) => alternatives);
  const subjects = clauses(true);
  if (subjects.length > 0 && brief.wanted.some(isSubject)) subjects.push(BROAD);
  const scores = await index.text.score(subjects);
  if (similarity) addSimilarity(scores, similarity, brief.isForeign ? FOREIGN_SIMILARITY_WEIGHT : SIMILARITY_WEIGHT);
  if (clauses(false).length > 0) addForm(scores, await index.text.score(clauses(false)));
  if (asksForNoSubject(brief)) {
    for (let document = 0; document < scores.length; document++) scores[document]! += UNMATCHED;
  }
  return { scores, preferences, similarity };
}

/** Returns the best matches that meet the conditions. */
export function rankBuiltin(
  index: ProductIndex,
  match: Match,
  conditions: readonly Condition[],
  { limit, accept }: { limit: number; accept: (product: Product) => boolean },
): RankedProduct[] {
  const { products } = index;
  const hits = topHits(match.scores, limit, (document) => {
    const factor = combinedFactor(conditions, document);
    return factor > 0 && accept(products[document]!) ? factor : 0;
  });
  return hits
    .filter(({ score }) => score >= MIN_SHARE_OF_BEST * hits[0]!.score)
    .map(({ document, score }) => ({
      product: products[document]!,
      reason: reasonFor(document, index, match, conditions),
      score: Math.ceil((1000 * score) / (score + HALF_SCORE)) / 1000,
    }));
}

/**
 * Whether the brief names no subject, as in "anything guaranteed under $10 CPM" or "show me your inventory". Every
 * product that meets the conditions then matches. A brief of unknown words matches only products that contain them.
 */
function asksForNoSubject({ wanted, limits, wantsCheap }: Brief): boolean {
  const kinds = wanted.flatMap(({ concept }) => concept?.kind ?? []);
  if (kinds.includes('topic') || kinds.includes('audience')) return false;
  if (wantsCheap || limits.length > 0 || kinds.includes('delivery')) return true;
  return wanted.every((wish) => (wish.concept ? wish.concept.kind === 'place' : !isContent(wish)));
}

function addSimilarity(scores: Float32Array, similarity: Float32Array, weight: number): void {
  const scale = weight * Math.max(highest(scores), UNMATCHED);
  for (let document = 0; document < scores.length; document++) scores[document]! += scale * similarity[document]!;
}

/**
 * Adds the scores for channel and format, in full only to the products that best match the subject. So "video for
 * sports fans" prefers sports video, and then other sports, to video of another subject.
 */
function addForm(scores: Float32Array, form: Float32Array): void {
  const best = highest(scores);
  const share = OFF_SUBJECT_SHARE + (1 - OFF_SUBJECT_SHARE) * Math.max(0, 1 - best / CLEAR_SUBJECT);
  const slope = best > 0 ? (1 - share) / best ** 2 : 0;
  for (let document = 0; document < scores.length; document++) {
    scores[document]! += form[document]! * (share + slope * scores[document]! ** 2);
  }
}

function highest(scores: Float32Array): number {
  let best = 0;
  for (let document = 0; document < scores.length; document++) if (scores[document]! > best) best = scores[document]!;
  return best;
}

function reasonFor(
  document: number,
  index: ProductIndex,
  { preferences, similarity }: Match,
  conditions: readonly Condition[],
): string {
  const isSimilar = (similarity?.[document] ?? 0) > 0;
  const isBroad = BROAD.some(({ term }) => index.text.strength(term, document) > 0);
  const otherwise = isSimilar ? 'is close in meaning to the brief' : isBroad ? 'has broad reach' : undefined;
  const { direct, indirect } = matchesOf(document, index, preferences);
  const phrases = [
    direct.length > 0 ? `matches ${listed(direct)}` : undefined,
    indirect.length > 0 ? `relates to ${listed(indirect)}` : undefined,
    direct.length + indirect.length > 0 ? undefined : otherwise,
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
