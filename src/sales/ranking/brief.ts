import { fold, isStopWord } from '../../search/words.js';
import { ageOfWord, type AgeRange, isForMinors, markAges, spanOf } from './ages.js';
import { type Denial, read } from './negation.js';
import { findPriceLimits, type PriceLimit } from './price-limits.js';
import type { Concept, Mention, Vocabulary } from './vocabulary.js';

/** What a buyer asks for. */
export interface Brief {
  /** Each once, in the order written. */
  wanted: Mention[];
  denied: Denial[];
  limits: PriceLimit[];
  wantsCheap: boolean;
  /** The kinds of which it says "only": "podcasts only", "must be guaranteed". */
  insistsOn: ReadonlySet<Concept['kind']>;
  ages?: AgeRange;
  /** The minors whom it addresses. Unset when it only speaks of them, as in "parents of toddlers". */
  minors?: AgeRange;
  /** It names children or teenagers at all. */
  concernsMinors: boolean;
  /** It is for something that only adults may have. */
  restricted: boolean;
  /** Its text without prices and without what it rules out, which an embedding would take for a wish. */
  gist: string;
}

const CHEAP =
  /\b(?:cheap(?:est|er|ly)?|inexpensive|cost[ -]e(?:ffective|fficient)|low(?:est)?[ -](?:cost|cpms?|priced?)|(?:small|tight|low|limited|modest) budget|efficient (?:reach|cpms?))\b/;
const CARER =
  /\b(?:parents?|m[ou]ms?|mothers?|dads?|fathers?|families|households?|homes|adults|teachers|grandparents|caregivers|carers) (?:of|with|whose|(?:who|that) have|raising|buying|shopping)\b/;
const UNITED_STATES = /\bU\.S\.(?:A\.)?|(?<=\b(?:the|THE) )(?:us|US)\b|\bUS\b(?!\$|(?<=[A-Z]{3} US) [A-Z]{3})/g;
const INSISTENCE = new Set(['only', 'must', 'exclusively', 'strictly']);

export function readBrief(text: string, vocabulary: Vocabulary): Brief {
  const folded = foldWithCountry(text);
  const { limits, rest } = findPriceLimits(folded);
  const { stated, denied } = read(markAges(rest), vocabulary);

  const wanted = new Map<string, Mention>();
  const insistsOn = new Set<Concept['kind']>();
  const writtenAges: AgeRange[] = [];
  const impliedAges: AgeRange[] = [];
  for (const [at, mention] of stated.entries()) {
    const { concept, text: phrase } = mention;
    const written = ageOfWord(phrase);
    const implied = concept && vocabulary.inherited(concept, 'ages');
    if (implied) impliedAges.push(implied);
    if (written) writtenAges.push(written);
    else if (concept || !isStopWord(phrase)) wanted.set(phrase, mention);
    const beside = [stated[at - 2], stated[at - 1], stated[at + 1]];
    if (concept && beside.some((other) => INSISTENCE.has(other?.text ?? ''))) insistsOn.add(concept.kind);
  }

  const speaksToCarers = CARER.test(folded);
  const addressed = (ranges: AgeRange[]): AgeRange[] =>
    ranges.filter((range) => !(speaksToCarers && isForMinors(range)));
  const young = (ranges: AgeRange[]): AgeRange[] => addressed(ranges).filter(isForMinors);
  return {
    wanted: [...wanted.values()],
    denied,
    limits,
    wantsCheap: CHEAP.test(folded),
    insistsOn,
    ages: spanOf(addressed(writtenAges)) ?? spanOf(addressed(impliedAges)),
    minors: spanOf(young(writtenAges)) ?? spanOf(young(impliedAges)),
    concernsMinors: [...writtenAges, ...impliedAges].some(isForMinors),
    restricted: stated.some(({ concept }) => concept && vocabulary.inherited(concept, 'restricted')),
    gist: stated.flatMap(({ text: phrase }) => (ageOfWord(phrase) ? [] : phrase)).join(' '),
  };
}

/** Only its capitals tell the country from the pronoun, so it is spelled out before they are lost. */
export function foldWithCountry(text: string): string {
  return fold(text.replace(UNITED_STATES, 'USA').replaceAll('U.K.', 'UK'));
}
