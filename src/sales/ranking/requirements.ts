import { isStopWord } from '../../search/words.js';
import { ageOfWord } from './ages.js';
import type { Role } from './layout.js';
import { endsClause, isContent, isFeature, isMedium, isSubject, splitAt } from './tokens.js';
import type { Concept, Mention, Vocabulary } from './vocabulary.js';
import { has, is } from './wording.js';

/** A product must have one of these concepts. */
export interface Requirement {
  concepts: Concept[];
  /**
   * It holds only if more than this share of the catalogue meets it. That is 0 where the brief implies it, as "runners
   * in Canada" does, and unset where the brief insists.
   */
  minShare?: number;
}

/** How plainly a brief insists. Of the demands of one kind, only the strongest count: "UK fans, US delivery only". */
const STRENGTH = { none: 0, named: 1, implied: 2, explicit: 3 };
/** A place that is only named may be no market, so it must not leave out most of the catalogue. */
const MIN_SHARE = { [STRENGTH.named]: 1 / 3, [STRENGTH.implied]: 0 };

/** What stands before "in Spain" or "of Spain" when Spain is not the market. */
const ELSEWHERE =
  /^(?:made|grown|based|interested|taste|holidays?|vacations?|hotels?|resorts?|trips?|tours?|travel|study|property)$/;

/** One concept that a sentence insists on. Those of one `group` are alternatives. */
export interface Demand {
  concept: Concept;
  group: string;
  strength: number;
}

/** Finds what a sentence insists on, from what is left of it once its exclusions are taken out. */
export function demandsOf(stated: readonly Mention[], role: Role, vocabulary: Vocabulary): Demand[] {
  const demands: Demand[] = [];
  for (const clause of role === 'optional' ? [] : splitAt(withListsJoined(stated), endsClause)) {
    if (isOptional(clause) || isHistory(clause)) continue;
    if (/^(?:meaning|namely|ie|i e)$/.test(clause[0]!.text)) narrow(demands, clause, vocabulary);
    const insisted = new Set([...afterOrBeforeOnly(clause), ...afterOrBeforeMust(clause, role)]);
    const impliedAt = impliedTest(clause, role);
    for (const [at, token] of clause.entries()) {
      const { concept } = token;
      if (!concept) continue;
      // Catalogues seldom list every topic and format, so one that none has may only be unstated.
      const stress = concept.kind === 'topic' || concept.kind === 'format' ? STRENGTH.implied : STRENGTH.explicit;
      let strength = insisted.has(token) ? stress : impliedAt(at);
      if (strength === STRENGTH.none) continue;
      // "CTV video" is CTV, and not any video.
      const beside = [clause[at - 1]?.concept, clause[at + 1]?.concept];
      if (beside.some((other) => other && other !== concept && vocabulary.isWithin(other, concept))) continue;
      const isAlternative = is(clause[at - 1], 'and') && isMedium(token) && isMedium(clause[at - 2]);
      const last = isAlternative ? demands.at(-1) : undefined;
      if (last) strength = last.strength = Math.max(last.strength, strength);
      demands.push({ concept, group: last?.group ?? concept.kind, strength });
    }
  }
  return demands;
}

/** "Video only, meaning CTV" insists on CTV. */
function narrow(demands: Demand[], clause: readonly Mention[], vocabulary: Vocabulary): void {
  const last = demands.at(-1);
  const concepts = clause.flatMap(({ concept }) =>
    concept && last && vocabulary.isWithin(concept, last.concept) ? concept : [],
  );
  if (concepts.length > 0) demands.splice(-1, 1, ...concepts.map((concept) => ({ ...last!, concept })));
}

/** Joins the demands of a brief. In one about travel, a place that is only named is where the travellers go. */
export function requirementsOf(demands: readonly Demand[], isTravel: boolean): Requirement[] {
  return [...new Set(demands.map(({ group }) => group))].flatMap((group) => {
    const all = demands.filter((demand) => demand.group === group);
    const strength = Math.max(...all.map((demand) => demand.strength));
    if (strength === STRENGTH.named && isTravel) return [];
    const concepts = all.filter((demand) => demand.strength === strength).map(({ concept }) => concept);
    return { concepts: [...new Set(concepts)], minShare: MIN_SHARE[strength] };
  });
}

/** "Ideally video", "news is fine". */
export function isOptional(clause: readonly Mention[]): boolean {
  return has(clause, 'optional') || clause.some(({ text }) => /^(?:ok|okay|fine|welcome|acceptable)$/.test(text));
}

/** "Last year was display only", but not "display only, as last year". */
function isHistory(clause: readonly Mention[]): boolean {
  return (
    has(clause, 'past') && !has(clause, 'must') && clause.some(({ text }) => /^(?:was|were|ran|did|bought)$/.test(text))
  );
}

/** Whether the token is a place that is named in passing: "headquartered in Geneva", "Canada next year". */
export function isAside(clause: readonly Mention[], at: number): boolean {
  return clause[at]!.concept?.kind === 'place' && has(clause.slice(Math.max(0, at - 3), at + 3), 'aside');
}

/** Reads the commas of "US, UK and Canada only" as "or". */
function withListsJoined(stated: readonly Mention[]): Mention[] {
  const tokens = [...stated];
  for (let at = tokens.length - 2; at > 0; at--) {
    const [before, token, after, next] = tokens.slice(at - 1, at + 3);
    if (token!.text !== ',' || !isFeature(before)) continue;
    const isPlaces = before!.concept!.kind === 'place' && after!.concept?.kind === 'place';
    if (isPlaces || (isMedium(before) && isMedium(after) && is(next, 'and')))
      tokens[at] = { text: 'or', words: ['or'] };
    else if (is(after, 'and')) tokens.splice(at, 1);
  }
  return tokens;
}

/** Returns the terms of "podcasts only" or "we only sell in Canada", but none for "the only bank". */
function afterOrBeforeOnly(clause: readonly Mention[]): Mention[] {
  if (has(clause, 'sole')) return featuresOf(clause);
  const opens = /^(?:just|100|pure)$/.test(clause[0]!.text) && isFeature(clause[1]);
  // "Keep it biddable".
  const keeps = (at: number): boolean =>
    clause[at - 1]?.text === 'keep' && /^(?:it|everything)$/.test(clause[at]!.text);
  const at = opens ? 0 : clause.findIndex((token, place) => is(token, 'only') || keeps(place));
  if (at > 0 && keeps(at)) return nearestFeatures(clause.slice(at + 1));
  const [previous, next] = [clause[at - 1], clause[at + 1]];
  if (at < 0 || is(previous, 'article') || previous?.text === 'the') return [];
  // "We only launched on TikTok last year".
  if (is(previous, 'voice') && next?.text.endsWith('ed') && !next.text.endsWith('eed')) return [];
  const rest = clause.slice(at + 1);
  // In "video for members only" and "on TV for one week only", it is not the channel that is limited.
  const lead = clause.slice(0, at).slice(clause.slice(0, at).findLastIndex(({ text }) => text === 'for') + 1);
  const near = clause[at]!.text.includes(' ') ? [] : nearestFeatures(lead.toReversed());
  const before = near.length > 0 || next || isAudience(previous) ? near : featuresOf(lead);
  // "We will only book CTV" reaches past its verb, whereas "an online only shop wants video" does not.
  const isCompound = previous && !is(previous, 'voice') && (isContent(previous) || is(clause[at - 2], 'article'));
  const isAdverb = (!isCompound || is(next, 'want')) && !has(rest, 'relative');
  const after = isAdverb && before.length === 0 ? featuresOf(rest) : nearestFeatures(rest);
  if (before.length + after.length > 0) return [...before, ...after];
  // "Golf only" insists on a topic, but "we only have a trailer" and "adults-only resorts" do not.
  const isBare = clause.every((token) => (token.concept ? token.concept.kind === 'topic' : !isContent(token)));
  return isBare && !has(clause, 'article', 'auxiliary', 'ambiguous') ? clause.filter(isSubject) : [];
}

function isAudience(token: Mention | undefined): boolean {
  return token !== undefined && (token.concept?.kind === 'audience' || ageOfWord(token.text) !== undefined);
}

/** In "we only have a 30-second radio ad", the length describes the ad and is no demand. */
function featuresOf(tokens: readonly Mention[]): Mention[] {
  return tokens.filter((token, at) => isFeature(token) && !(/^\d/.test(token.text) && isMedium(tokens[at + 1])));
}

/** Returns the first run of features. */
function nearestFeatures(tokens: readonly Mention[]): Mention[] {
  const features: Mention[] = [];
  for (const token of tokens) {
    if (isFeature(token)) features.push(token);
    else if (token.concept?.kind !== 'quality' && isContent(token)) break;
    else if (features.length > 0 && isStopWord(token.text) && !is(token, 'and') && token.text !== 'the') break;
  }
  return features;
}

/** Returns the features of "must run in the US" or "guaranteed delivery is essential". */
function afterOrBeforeMust(clause: readonly Mention[], role: Role): Mention[] {
  const at = clause.findIndex((token) => is(token, 'must'));
  if (at < 0) return role === 'requirement' ? clause.filter(isFeature) : [];
  const after = clause.slice(at + 1).filter(isFeature);
  const isVerb = /^must$| to$|s$/.test(clause[at]!.text) && !is(clause[at - 1], 'article');
  return after.length > 0 || isVerb ? after : clause.filter(isFeature);
}

/** A market is a requirement without "must", and so is the way that the buyer buys. */
function impliedTest(clause: readonly Mention[], role: Role): (at: number) => number {
  const buys =
    role === 'condition' || clause.some(({ text }) => /^(?:needs?|buy(?:ing)?|booking|bought|transact)$/.test(text));
  const listsMarkets =
    role === 'condition' || role === 'audience' || clause.every((token) => isFeature(token) || !isContent(token));
  return (at) => {
    const { kind } = clause[at]!.concept!;
    if (role === 'boilerplate' || isAside(clause, at)) return STRENGTH.none;
    if (kind === 'place') return listsMarkets ? STRENGTH.implied : marketStrength(clause, at);
    return kind === 'delivery' && buys && clause[at]!.text !== 'guarantee' ? STRENGTH.implied : STRENGTH.none;
  };
}

/**
 * A place is where the ads run in "fans in Spain" and "UK parents", and probably in "UK grocer". It is where the goods
 * come from in "made in Italy" and "French wine".
 */
function marketStrength(clause: readonly Mention[], at: number): number {
  const isPlaces = (token: Mention): boolean =>
    token.concept?.kind === 'place' || token.text === 'the' || is(token, 'and');
  const next = clause.slice(at + 1, at + 20).find((token) => !isPlaces(token));
  const isPeople = is(next, 'people', 'placement') || isAudience(next);
  if (
    isPeople ||
    /^(?:market|delivery|traffic|campaign|impressions|launch|wide|geo)|(?:ers|ors|ists)$/.test(next?.text ?? '')
  )
    return STRENGTH.implied;
  const [preposition = '', head = ''] = clause
    .slice(Math.max(0, at - 20), at)
    .flatMap((token) => (isPlaces(token) ? [] : token.text))
    .reverse();
  const { text, concept } = clause[at]!;
  const isNationality = /(?:ish|an|ese|ch|ie)$/.test(text) && text !== concept!.name.toLowerCase();
  if (isNationality || /^(?:from|about)$/.test(preposition) || ELSEWHERE.test(head)) return STRENGTH.none;
  return /^(?:in|across|throughout|within|covering|serving|targeting|target|reach|for)$/.test(preposition) &&
    !isSubject(next)
    ? STRENGTH.implied
    : STRENGTH.named;
}
