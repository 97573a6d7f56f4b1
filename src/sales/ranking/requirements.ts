import { isStopWord } from '../../search/words.js';
import type { Role } from './layout.js';
import { endsClause, isContent, isFeature, isMedium, isSubject, splitAt } from './tokens.js';
import type { Concept, Mention, Vocabulary } from './vocabulary.js';
import { has, is } from './wording.js';

/** A product must have one of these concepts. */
export interface Requirement {
  concepts: Concept[];
  /** The brief only implies it, as "runners in Canada" does. It then holds only if some product meets it. */
  implied: boolean;
}

/** One concept that a sentence insists on. Those of one `group` are alternatives. */
export interface Demand {
  concept: Concept;
  group: string;
  implied: boolean;
}

/** Finds what a sentence insists on, from what is left of it once its exclusions are taken out. */
export function demandsOf(stated: readonly Mention[], role: Role, vocabulary: Vocabulary): Demand[] {
  const demands: Demand[] = [];
  for (const clause of role === 'optional' ? [] : splitAt(withListsJoined(stated), endsClause)) {
    if (isOptional(clause)) continue;
    const only = new Set(afterOrBeforeOnly(clause));
    const must = new Set(afterOrBeforeMust(clause, role));
    const isImplied = impliedTest(clause, role);
    for (const [at, token] of clause.entries()) {
      const { concept } = token;
      if (!concept) continue;
      // Catalogues seldom list every topic and format, so one that none has may only be unstated.
      const isExplicit = only.has(token) ? concept.kind !== 'topic' : must.has(token) && concept.kind !== 'format';
      if (!only.has(token) && !must.has(token) && !isImplied(at)) continue;
      // "CTV video" is CTV, and not any video.
      const beside = [clause[at - 1]?.concept, clause[at + 1]?.concept];
      if (beside.some((other) => other && other !== concept && vocabulary.isWithin(other, concept))) continue;
      const isAlternative = is(clause[at - 1], 'and') && isMedium(token) && isMedium(clause[at - 2]);
      const last = isAlternative ? demands.at(-1) : undefined;
      if (last) last.implied &&= !isExplicit;
      demands.push({ concept, group: last?.group ?? concept.kind, implied: last?.implied ?? !isExplicit });
    }
  }
  return demands;
}

/** Joins the demands of a brief. An explicit one replaces the implied ones of its kind: "UK fans, US delivery only". */
export function requirementsOf(demands: readonly Demand[]): Requirement[] {
  return [...new Set(demands.map(({ group }) => group))].map((group) => {
    const all = demands.filter((demand) => demand.group === group);
    const implied = all.every((demand) => demand.implied);
    const concepts = all.filter((demand) => demand.implied === implied).map(({ concept }) => concept);
    return { concepts: [...new Set(concepts)], implied };
  });
}

/** "Ideally video", "news is fine". */
export function isOptional(clause: readonly Mention[]): boolean {
  return has(clause, 'optional') || clause.some(({ text }) => /^(?:ok|okay|fine|welcome|acceptable)$/.test(text));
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

/** Returns the terms of "podcasts only" or "only in Canada", but none for "the only bank". */
function afterOrBeforeOnly(clause: readonly Mention[]): Mention[] {
  const at = clause.findIndex((token) => is(token, 'only'));
  if (at < 0 || is(clause[at - 1], 'article') || clause[at - 1]?.text === 'the') return [];
  const before = clause[at]!.text.endsWith(' to') ? [] : nearestTerms(clause.slice(0, at).reverse());
  const after = nearestTerms(clause.slice(at + 1));
  // "We only have a trailer" is no demand for films.
  // "Adults-only resorts" is none for resorts.
  if (has(clause, 'article') || clause[at - 1]?.concept?.kind === 'audience' || clause[at]!.text === 'nothing else')
    return [...before, ...after].filter(isFeature);
  // "Video only in Canada" insists on both.
  return before.some(isFeature) ? [...before, ...after.filter(isFeature)] : after.length > 0 ? after : before;
}

/** Returns the first run of terms. "Golf podcasts only" is about the channel, and "golf only" about the topic. */
function nearestTerms(tokens: readonly Mention[]): Mention[] {
  const terms: Mention[] = [];
  for (const token of tokens) {
    const kind = token.concept?.kind;
    if (isFeature(token) ? terms.every(isFeature) : kind === 'topic' && !terms.some(isFeature)) terms.push(token);
    else if (kind !== 'quality' && isContent(token)) break;
    else if (terms.length > 0 && isStopWord(token.text) && !is(token, 'and') && token.text !== 'the') break;
  }
  return terms;
}

/** Returns the features of "must run in the US" or "guaranteed delivery is essential". */
function afterOrBeforeMust(clause: readonly Mention[], role: Role): Mention[] {
  const at = clause.findIndex((token) => is(token, 'must'));
  if (at < 0) return role === 'requirement' ? clause.filter(isFeature) : [];
  const after = clause.slice(at + 1).filter(isFeature);
  const isVerb = /^must$| to$|s$/.test(clause[at]!.text) && !is(clause[at - 1], 'article');
  return after.length > 0 || isVerb ? after : clause.filter(isFeature);
}

/** A market is a requirement without "must", and so is a delivery type that the brief needs. */
function impliedTest(clause: readonly Mention[], role: Role): (at: number) => boolean {
  const needsDelivery = role === 'condition' || clause.some(({ text }) => /^needs?$/.test(text));
  const listsMarkets =
    role === 'condition' || role === 'audience' || clause.every((token) => isFeature(token) || !isContent(token));
  return (at) => {
    const { kind } = clause[at]!.concept!;
    if (role === 'boilerplate') return false;
    return kind === 'place' ? listsMarkets || isMarket(clause, at) : kind === 'delivery' && needsDelivery;
  };
}

/** A place is where the ads run in "fans in Spain" and "UK parents", but not in "flights to Spain" or "made in Italy". */
function isMarket(clause: readonly Mention[], at: number): boolean {
  const isPlaces = (token: Mention): boolean =>
    token.concept?.kind === 'place' || token.text === 'the' || is(token, 'and');
  const next = clause.slice(at + 1, at + 20).find((token) => !isPlaces(token));
  if (
    is(next, 'people', 'placement') ||
    next?.concept?.kind === 'audience' ||
    /^(?:market|delivery|traffic|campaign)/.test(next?.text ?? '')
  )
    return true;
  const [preposition, head] = clause
    .slice(Math.max(0, at - 20), at)
    .filter((token) => !isPlaces(token))
    .reverse();
  const isDestination =
    /^(?:made|based|interested|holidays?|vacations?|hotels?|resorts?|trips?|tours?|travel|study|property)$/.test(
      head?.text ?? '',
    );
  return /^(?:in|across|throughout|within)$/.test(preposition?.text ?? '') && !isDestination && !isSubject(next);
}
