import { fold, isStopWord } from '../../search/words.js';
import { ageOfWord, type AgeRange, CARER, isAgeGate, isForMinors, markAges, spanOf } from './ages.js';
import { uncertainExclusions, settled } from './uncertain.js';
import { type Role, sentencesOf } from './layout.js';
import { findPriceLimits, type PriceLimit } from './money.js';
import { type Denial, read } from './negation.js';
import { plainly } from './paraphrases.js';
import { withReferents } from './references.js';
import { type Demand, demandsOf, isAside, isOptional, type Requirement, requirementsOf } from './requirements.js';
import {
  endsClause,
  isContent,
  isCue,
  isFeature,
  isSensitive,
  isSubject,
  isTerm,
  splitAt,
  tokensOf,
} from './tokens.js';
import type { Concept, Mention, Vocabulary } from './vocabulary.js';
import { has, is } from './wording.js';

/** Something that a brief asks for. Its weight, up to 1, comes from the role of the sentence that it stands in. */
interface Wish extends Mention {
  weight: number;
  /** It may be meant in its everyday sense, as "study" is in "we need a study". */
  isAmbiguous: boolean;
}

/** A buyer's brief, parsed. */
export interface Brief {
  /** What the brief asks for, without repeats, in the order written. */
  wanted: Wish[];
  denied: Denial[];
  required: Requirement[];
  limits: PriceLimit[];
  wantsCheap: boolean;
  ages?: AgeRange;
  /** The ages of the minors that the brief targets. Unset if it only mentions them, as in "parents of toddlers". */
  minors?: AgeRange;
  /** Whether the brief mentions children or teenagers at all. */
  concernsMinors: boolean;
  /** Whether the brief advertises something for adults, or asks for adults only. */
  restricted: boolean;
  isForeign: boolean;
  /** The text to embed. It omits exclusions and boilerplate, because an embedding would treat those as wanted. */
  embeddingText: string;
}

/** How much a subject counts in a sentence of each role. */
const ROLE_WEIGHT: Record<Role, number> = {
  prose: 1,
  topic: 1,
  audience: 1,
  requirement: 0.8,
  condition: 0.5,
  optional: 0.5,
  caution: 0.4,
  budget: 0.2,
  boilerplate: 0.1,
  exclusion: 0,
};
/** The share of its weight that a term with an everyday sense keeps, beside a plain subject. */
const AMBIGUOUS_SHARE = 0.4;

const CHEAP =
  /\b(?:cheap(?:est|er|ly)?|inexpensive|cost[ -]e(?:ffective|fficient)|low(?:est)?[ -](?:cost|cpms?|priced?)|(?:small|tight|low|limited|modest) budget|efficient (?:reach|cpms?))\b/;

/**
 * Reads a brief's layout, then each sentence's amounts, exclusions and requirements, and only then its words. It yields
 * before each sentence, since there may be thousands.
 */
export function* readBrief(text: string, vocabulary: Vocabulary, isForeign = false): Generator<void, Brief> {
  const wishes: Wish[] = [];
  const denied: Denial[] = [];
  const demands: Demand[] = [];
  const limits: PriceLimit[] = [];
  const toEmbed: string[] = [];
  const before = { afterSubject: false, afterDenial: false, sold: new Set<Concept>() };
  let adultsOnly = false;
  let previous = { tokens: [] as Mention[], afterSubject: false };

  const namesTerm = (label: string): boolean => vocabulary.mentions(label).some(({ concept }) => concept);
  for (const sentence of sentencesOf(text, namesTerm)) {
    yield;
    const money = findPriceLimits(plainly(sentence.text, vocabulary), sentence.role);
    const marked = markAges(money.rest, sentence.role === 'audience' && /^\d\d\b/.test(money.rest));
    const written = tokensOf(marked, vocabulary);
    const tokens = withReferents(written, previous.tokens, previous.afterSubject);
    previous = { tokens: written, afterSubject: before.afterSubject };
    const role = roleOf(tokens, sentence.role, before.afterDenial);
    const reading = read(tokens, { isExclusion: role === 'exclusion', afterSubject: before.afterSubject });
    const doubted = uncertainExclusions(reading.stated, role, before);
    const unwanted = new Set(doubted.flatMap(({ mentions }) => mentions));
    const stated = reading.stated.filter((token) => !unwanted.has(token));
    const denies = reading.denied.length + doubted.length > 0;
    // The other words of an exclusion are its wording, and ask for nothing.
    const isWording = (wish: Wish): boolean =>
      !isTerm(wish) && (role === 'caution' || (denies && (before.afterSubject || !isContent(wish))));
    const own = splitAt(stated, endsClause)
      .flatMap((clause) => wishesOf(clause, role))
      .filter((wish) => !isWording(wish));

    wishes.push(...own);
    limits.push(...money.limits);
    denied.push(...reading.denied, ...doubted);
    demands.push(...demandsOf(stated, role, vocabulary));
    adultsOnly ||= stated.some(
      (token, at) =>
        isAgeGate(ageOfWord(token.text)) ||
        (token.concept?.id === 'adults' && has(stated.slice(Math.max(0, at - 2), at + 3), 'only')),
    );
    before.afterSubject ||= own.some((wish) => isSubject(wish) && wish.weight > ROLE_WEIGHT.budget);
    before.afterDenial = denies;
    for (const { concept } of own.filter(isSensitive)) before.sold.add(concept!);
    if (ROLE_WEIGHT[role] >= ROLE_WEIGHT.condition) {
      toEmbed.push(denies || money.limits.length > 0 ? plainText(stated) : sentence.text);
    }
  }

  // A later sentence may rule out what an earlier one named: "TV is sorted. Leave it out."
  const ruledOut = new Set(denied.flatMap(({ mentions }) => mentions.map(({ words }) => words)));
  const wanted = merged(wishes.filter((wish) => !ruledOut.has(wish.words)));
  const travel = vocabulary.concept('travel')!;
  const isTravel = wanted.some(({ concept }) => concept && vocabulary.isWithin(concept, travel));
  const folded = fold(text);
  const ages = agesOf(wanted, CARER.test(folded), vocabulary);
  const sellsToAdults = wanted.some(({ concept }) => concept && vocabulary.inherited(concept, 'restricted'));
  return {
    wanted: wanted.filter((wish) => !ageOfWord(wish.text)),
    denied: settled(denied, wanted, vocabulary),
    required: requirementsOf(demands, isTravel),
    limits,
    wantsCheap: CHEAP.test(folded),
    ...ages,
    restricted: sellsToAdults || (adultsOnly && !ages.minors),
    isForeign,
    embeddingText: toEmbed.join(' ').trim(),
  };
}

/** A sentence's own words can overrule its heading, or give it a role where it has none. */
function roleOf(tokens: readonly Mention[], role: Role, afterDenial: boolean): Role {
  if (role === 'exclusion') {
    const isProse = has(tokens, 'voice') && has(tokens, 'be', 'want', 'auxiliary');
    if (isProse && has(tokens, 'want') && !tokens.some(isCue)) return 'prose';
    return isProse || has(tokens, 'must', 'only') ? 'caution' : role;
  }
  if (afterDenial && (is(tokens[0], 'likewise', 'ditto') || isAfterthought(tokens))) return 'exclusion';
  const namesSomething = tokens.some((token) => (isSubject(token) || isFeature(token)) && !is(token, 'ambiguous'));
  const isAdmin = tokens.some((token) => is(token, 'admin') && !isSubject(token));
  return role === 'prose' && isAdmin && !namesSomething ? 'boilerplate' : role;
}

/** "Dating too" and "podcasts as well", after an exclusion. */
function isAfterthought(tokens: readonly Mention[]): boolean {
  const words = tokens.filter((token) => token.words.length > 0 && !isTerm(token) && !is(token, 'and'));
  return /^(?:too|also|as well|either)$/.test(words.map(({ text }) => text).join(' '));
}

function wishesOf(clause: readonly Mention[], role: Role): Wish[] {
  const weight = Math.min(ROLE_WEIGHT[role], isOptional(clause) && !has(clause, 'people') ? 0.7 : 1);
  return clause.flatMap((token, at) => {
    if (!token.concept && (isStopWord(token.text) || is(token, 'not', 'no', 'without', 'except', 'admin'))) return [];
    if (is(token, 'ambiguous') && (role === 'boilerplate' || isVerb(clause, at))) return [];
    // "Jan 20" is a date, and no 20-second spot.
    const isDay = /^\d\d?(?:st|nd|rd|th)?$/.test(token.text) && has(clause.slice(Math.max(0, at - 1), at + 2), 'date');
    if (isDay || (!token.concept && is(token, 'date')) || isAside(clause, at)) return [];
    if (weight === 0 || (role === 'boilerplate' && !isSubject(token))) return [];

    const isAmbiguous =
      is(token, 'ambiguous') &&
      !is(clause[at - 1], 'want') &&
      !has(clause.slice(Math.max(0, at - 3), at + 2), 'people');
    // A channel or a format counts in full under any heading, such as "Formats:".
    return { ...token, isAmbiguous, weight: token.concept && !isSubject(token) && role !== 'optional' ? 1 : weight };
  });
}

/** "The campaign is running May to June". */
function isVerb(clause: readonly Mention[], at: number): boolean {
  const [before, after] = [clause[at - 1], clause[at + 1]];
  const saysWhen = is(after, 'date') || /^\d/.test(after?.text ?? '');
  return (
    clause[at]!.text.endsWith('ing') &&
    (saysWhen || is(before, 'be') || /^(?:campaign|ads|activity)$/.test(before?.text ?? ''))
  );
}

/** Keeps the heaviest wish for each wording. */
function merged(wishes: readonly Wish[]): Wish[] {
  const hasPlainTopic = wishes.some((wish) => wish.concept?.kind === 'topic' && wish.weight === 1 && !wish.isAmbiguous);
  const byText = new Map<string, Wish>();
  for (const wish of wishes) {
    const weight = wish.weight * (hasPlainTopic && wish.isAmbiguous ? AMBIGUOUS_SHARE : 1);
    if (weight > (byText.get(wish.text)?.weight ?? 0)) byText.set(wish.text, { ...wish, weight });
  }
  return [...byText.values()];
}

function agesOf(
  wanted: readonly Wish[],
  speaksToCarers: boolean,
  vocabulary: Vocabulary,
): Pick<Brief, 'ages' | 'minors' | 'concernsMinors'> {
  const counted = wanted.filter(({ weight }) => weight > ROLE_WEIGHT.budget);
  const written = counted.flatMap(({ text }) => ageOfWord(text) ?? []);
  const implied = counted.flatMap(({ concept }) => (concept && vocabulary.inherited(concept, 'ages')) ?? []);
  const addressed = (ranges: AgeRange[]): AgeRange[] =>
    ranges.filter((range) => !(speaksToCarers && isForMinors(range)));
  const aimedAt = (ranges: AgeRange[]): AgeRange[] => addressed(ranges).filter((range) => !isAgeGate(range));
  const young = (ranges: AgeRange[]): AgeRange[] => addressed(ranges).filter(isForMinors);
  return {
    // "Adults" and "18+" say who may see the ads, and count only if no other age is given.
    ages: spanOf(aimedAt(written)) ?? spanOf(aimedAt(implied)) ?? [...written, ...implied].find(isAgeGate),
    minors: spanOf(young(written)) ?? spanOf(young(implied)),
    concernsMinors: [...written, ...implied].some(isForMinors),
  };
}

function plainText(stated: readonly Mention[]): string {
  const kept = stated.filter((token) => token.words.length > 0 && !ageOfWord(token.text) && !isCue(token));
  return kept.map(({ text }) => text).join(' ');
}
