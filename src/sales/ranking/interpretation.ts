import { stem } from '../../search/words.js';
import type { Product } from '../product.js';
import { ageOfWord, describeAges } from './ages.js';
import type { Brief } from './brief.js';
import { type Condition, nameOf } from './conditions.js';
import { EXCLUSIONS } from './exclusions.js';
import type { ProductIndex } from './product-index.js';
import { isContent, isSubject } from './tokens.js';
import type { Mention } from './vocabulary.js';

/** How a brief was read, in phrases that a buyer can check. */
export interface Interpretation {
  topics: string[];
  exclusions: string[];
  conditions: string[];
  /** Why no product is left. Present only then. */
  empty_reason?: string;
}

/** A wish below this weight, such as a word of a signature, counts for too little to be called a topic. */
const MIN_TOPIC_WEIGHT = 0.25;
const MAX_PHRASES = 100;
/** How many of the matching products are examined to say why none is left. */
const MAX_EXAMINED = 2000;

export function interpret(brief: Brief, conditions: readonly Condition[], index: ProductIndex): Interpretation {
  const { wanted, denied, required, ages } = brief;
  const labels = conditions.flatMap(({ label }) => (label === undefined || label === EXCLUSIONS ? [] : label));
  const isRequired = ({ concept }: Mention): boolean =>
    required.some(({ concepts }) => concepts.includes(concept!)) &&
    labels.some((label) => label.includes(nameOf(concept!)));
  const topics = wanted.filter((wish) => {
    if (wish.weight < MIN_TOPIC_WEIGHT) return false;
    return wish.concept
      ? isSubject(wish)
      : isContent(wish) && /\D\D\D/.test(wish.text) && index.text.having(stem(wish.text)).length > 0;
  });
  const preferred = wanted.filter((wish) => wish.concept && !isSubject(wish) && !isRequired(wish));
  return {
    topics: distinct([...topics.map(describe), ...(ages ? [describeAges(ages)] : [])]),
    exclusions: distinct(
      denied.map(
        ({ mentions, firm }) => `${mentions.map(describe).join(' ')}${firm ? '' : ' (in doubt, so only ranked lower)'}`,
      ),
    ),
    conditions: distinct([...labels, ...preferred.map(({ concept }) => `preferably ${nameOf(concept!)}`)]),
  };
}

/** Says why nothing is left. `scores` is positive for each product that matches the brief's words. */
export function emptyReason(
  brief: Brief,
  scores: Float32Array,
  conditions: readonly Condition[],
  accept: (product: Product) => boolean,
  { products }: ProductIndex,
): string {
  const causes = new Set<string>();
  for (let document = 0, examined = 0; document < scores.length && examined < MAX_EXAMINED; document++) {
    if (scores[document] === 0) continue;
    examined++;
    const cause = conditions.find(({ factor }) => factor(document) === 0)?.label;
    if (cause) causes.add(cause === EXCLUSIONS ? cause : `the condition "${cause}"`);
    else if (!accept(products[document]!)) causes.add('the filters or its expiry date');
  }
  if (causes.size > 0) return `Every product that matches the brief is ruled out by ${[...causes].join(', or by ')}.`;
  if (brief.isForeign) {
    return 'The brief does not seem to be in English, and none of its words is in the catalogue. Write it in English, or ask the publisher to set a multilingual embedding_model.';
  }
  const subjects = distinct(brief.wanted.filter((wish) => wish.concept).map(describe)).slice(0, 5);
  if (subjects.length > 0) return `No product matches ${subjects.join(', ')} or anything related.`;
  return 'No word of the brief is in the catalogue or the vocabulary, which is English. Name a topic, an audience or a format.';
}

/** Gives the vocabulary's name too, where the brief uses another: "premier league (soccer)". */
function describe({ concept, text }: Mention): string {
  const ages = ageOfWord(text);
  if (ages) return describeAges(ages);
  if (!concept) return text;
  const name = nameOf(concept);
  return concept.kind === 'place' || stem(text) === stem(name) ? name : `${text} (${name})`;
}

function distinct(phrases: readonly string[]): string[] {
  return [...new Set(phrases)].slice(0, MAX_PHRASES);
}
