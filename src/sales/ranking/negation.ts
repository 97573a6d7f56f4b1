import { isStopWord } from '../../search/words.js';
import { listAfter, listBefore, type Scope } from './lists.js';
import { clauseAround, isContent, isCue, isFeature, isSensitive, isSubject, isTerm } from './tokens.js';
import type { Mention } from './vocabulary.js';
import { has, is } from './wording.js';

/** One thing that a text rules out. Its mentions describe it together: "violent games". */
export interface Denial {
  mentions: Mention[];
  /** False if it is in doubt whether this is ruled out. It is then not wanted, but removes nothing. */
  firm: boolean;
  /** Nothing shows that it is meant for the seller, so it may be a selling point: "dinner with no cooking". */
  mayDescribe?: boolean;
  /** What may be an exception to it, as in "no news except business news" and "soccer, no other sports". */
  unless?: Mention[];
  /** It comes from `filters.exclude`, which spares nothing. */
  isFilter?: boolean;
}

export interface Reading {
  /** What is left, in order, with its punctuation. */
  stated: Mention[];
  denied: Denial[];
}

/** What is known of a sentence from its place in a brief. A product's text has no context. */
export interface Context {
  /** It is an item in a list of exclusions. */
  isExclusion: boolean;
  /** The brief has already said what it is about, so a subject in this sentence is less likely to be wanted. */
  afterSubject: boolean;
}

const MAX_ITEMS_WITH_EXCEPTION = 10;
/** How many tokens after an "if" clause are read as its outcome. */
const MAX_OUTCOME = 10;
const LIMITED_TO: Mention = { text: 'limited to', words: ['limited', 'to'], isFiller: true };

/** A word that negates, with the rest of its clause. */
interface Negation {
  cue: Mention;
  lead: Mention[];
  rest: Mention[];
}

/**
 * Separates what a sentence says from what it rules out. Of each word that may negate, it asks whether it does, whether
 * it looks forward or back, and whether it instructs the seller or only describes the advertiser's goods.
 */
export function read(tokens: Mention[], context?: Context): Reading {
  if (!context?.isExclusion && !tokens.some(isCue)) return { stated: tokens, denied: [] };
  const denied: Denial[] = [];
  const taken = new Set<Mention>();
  const firstSubject = tokens.findIndex(isSubject);

  function deny(item: Mention[], denial: Omit<Denial, 'mentions'>): void {
    const mentions = item.filter((token) => isContent(token) && !taken.has(token));
    for (const token of item) taken.add(token);
    if (mentions.length > 0) denied.push({ ...denial, mentions, firm: denial.firm || mentions.some(isSensitive) });
  }

  function denyAfter(from: number, scope: Scope, denial: Omit<Denial, 'mentions'>): number {
    const { items, end } = listAfter(tokens, from, scope);
    for (const item of items) deny(item.tokens, { ...denial, firm: denial.firm && item.isSure });
    return end;
  }

  /** Returns where to go on reading. */
  function readCue(at: number): number {
    const cue = tokens[at]!;
    const { lead, rest } = clauseAround(tokens, at);
    const negation = { cue, lead, rest };
    const clauseEnd = at + 1 + rest.length;
    const afterSubject = context?.afterSubject === true || (firstSubject >= 0 && firstSubject < at - lead.length);
    if (!negates(negation, afterSubject, context !== undefined)) return at + 1;
    if (is(cue, 'ditto')) return denied.length > 0 ? denyAfter(at + 1, { isList: true }, { firm: true }) : at + 1;
    if (context && is(cue, 'not') && lead[0]?.text === 'if') {
      // "If it isn't video, don't send it" insists on video, and "if it isn't video, that's fine" says nothing.
      const outcome = tokens.slice(clauseEnd, clauseEnd + MAX_OUTCOME).filter((token) => !isTerm(token));
      const refuses = has([...rest, ...outcome], 'not', 'no', 'ban', 'dismiss', 'particle', 'spurn');
      if (!refuses || !rest.some(isFeature) || has(outcome, 'lenient')) return clauseEnd;
      for (const token of outcome) taken.add(token);
      tokens[at] = { ...LIMITED_TO };
      return clauseEnd + outcome.length;
    }
    const stop = rest.findIndex((token) => isTerm(token) || is(token, 'and'));
    const head = stop < 0 ? rest : rest.slice(0, stop);
    const limit = limitOf(negation, head, tokens[at + 1]);
    if (limit) {
      for (const token of [cue, ...rest].filter((one) => isCue(one) || is(one, 'ok', 'spurn'))) taken.add(token);
      tokens[tokens.indexOf(limit, at)] = { ...LIMITED_TO };
      return clauseEnd;
    }
    if (cue.text === 'non') {
      deny(rest.slice(0, 1), { firm: rest.slice(0, 1).some(isTerm) });
      return at + 1;
    }
    if (
      is(cue, 'except') &&
      denied.length > 0 &&
      !has(lead, 'voice', 'want') &&
      !/^(?:rather|instead|as)/.test(cue.text)
    ) {
      for (const denial of denied.slice(-MAX_ITEMS_WITH_EXCEPTION)) denial.unless = rest.filter(isTerm);
      return clauseEnd;
    }
    if (is(cue, 'not', 'no', 'without')) {
      const figure = head
        .slice(0, 3)
        .find((token) => is(token, 'sole') || (is(token, 'idiom') && !has(head, 'placement')));
      if (figure) {
        const end = tokens.indexOf(figure, at) + 1;
        for (const token of [cue, figure, ...head.slice(0, head.indexOf(figure)).filter((one) => is(one, 'must'))])
          taken.add(token);
        // "Not too risky".
        if (is(tokens[end], 'wary', 'verdict')) taken.add(tokens[end]!);
        return end;
      }
      if (isIndifferent(negation, head)) {
        if (context) for (const token of is(cue, 'not') && stop < 0 ? [...lead, ...rest] : rest) taken.add(token);
        return clauseEnd;
      }
    }

    // "We have no stores in Ireland" rules out the place.
    const places = rest.filter(({ concept }) => concept?.kind === 'place');
    if (context && places.length > 0 && /^ha(?:s|ve)$/.test(lead.at(-1)?.text ?? '')) {
      for (const place of places) deny([place], { firm: true });
      return clauseEnd;
    }

    // "Standard exclusions (news, sport)".
    const introduces =
      is(cue, 'ban') && /^(?:exclusions?|blocks|negatives)$/.test(cue.text) && tokens[at + 1]?.text === '(';
    if (!introduces && looksBack(negation)) {
      // "Reality TV doesn't sit well with us" may be an exclusion, but "our tyres don't slip" is not.
      const isOfMedia =
        afterSubject && lead.filter(isContent).every(isFeature) && !has(lead, 'article') && !has(rest, 'optional');
      const firm = !is(cue, 'not') || !rest.some(isContent) || has(rest, 'ok') || isOfMedia || isRule(negation);
      if (firm ? is(cue, 'ban') || !has(lead, 'relative') : afterSubject && !has(lead, 'article', 'relative')) {
        const end = /^[:?]$/.test(tokens[at - 1]?.text ?? '') ? at - 1 : at;
        for (const item of listBefore(tokens, end, context?.afterSubject === true)) deny(item, { firm });
        return at + 1;
      }
    }

    const isOpening = at === 0 && tokens.at(-1)?.text === '?';
    const mood = context ? moodOf(negation, isOpening, afterSubject) : 'instruction';
    if (mood === 'description') {
      for (const token of rest.filter(isSensitive)) deny([token], { firm: true });
      return at + 1;
    }
    const isOrder = is(cue, 'ban', 'dismiss', 'particle');
    const ofNoun = is(cue, 'no', 'without');
    // "We don't have the budget for TV", but not "we aren't known on TikTok".
    const declines = has(lead, 'voice') && !is(cue, 'be') && !has(lead, 'be') && isFeature(rest.find(isTerm));
    const isWeak =
      is(cue, 'without') || (is(cue, 'not') && !has(rest, 'placement', 'want') && !isRule(negation) && !declines);
    const lacks = is(cue, 'without') || lead.at(-1)?.text === 'with' || rest[0]?.text.endsWith('ing');
    const mayDescribe = ofNoun && lacks && !has(rest, 'placement', 'except') && !has(lead, 'voice', 'want');
    const unless = rest.some(({ text }) => text === 'other') ? tokens.slice(0, at).filter(isTerm) : undefined;
    const scope = {
      isList: isOrder || afterSubject || lead.some(isSubject),
      isOrder,
      isWeak,
      ofNoun: (ofNoun && !(cue.text === 'nothing' && describes(rest[0]))) || !context,
    };
    return denyAfter(at + 1, scope, { firm: mood === 'instruction', mayDescribe, unless });
  }

  let at = context?.isExclusion ? denyAfter(is(tokens[0], 'ditto') ? 1 : 0, { announced: true }, { firm: true }) : 0;
  while (at < tokens.length) at = isCue(tokens[at]!) ? readCue(at) : at + 1;
  return { stated: tokens.filter((token) => !taken.has(token)), denied };
}

/** "Must not" and "should never" give an order, whoever their subject is. */
function isRule({ cue, lead }: Negation): boolean {
  return /^(?:must|should|shall)/.test(lead.at(-1)?.text ?? '') || /^(?:must|should)nt$/.test(cue.text);
}

/** Whether the word starts a description, as in "nothing made for children" and "nothing that skews young". */
function describes(token: Mention | undefined): boolean {
  return is(token, 'relative') || /(?:ed|ing|made|meant|built)$/.test(token?.text ?? '');
}

/** Some cues are everyday words, which negate only in the right company. */
function negates({ cue, lead, rest }: Negation, afterSubject: boolean, isBrief: boolean): boolean {
  // "We have never tried podcasts" is history.
  if (
    is(cue, 'not') &&
    /^(?:tried|used|tested|explored|bought)$/.test(rest[0]?.text ?? '') &&
    !has(lead.slice(-1), 'be')
  )
    return false;
  if (cue.text === 'outside') return rest.slice(0, 3).some(({ concept }) => concept?.kind === 'place');
  // "Leave news out" and "news is out", but not "the game is out in May" or "take the stress out of cooking".
  if (is(cue, 'particle'))
    return (
      (has(lead, 'keep') && !(lead.at(-3)?.text === 'take' && rest[0]?.text === 'of' && isSubject(rest[1]))) ||
      (/^(?:it|us)$/.test(lead.at(-1)?.text ?? '') && cue.text === 'off') ||
      (has(lead.slice(-2), 'be') && !rest.some(isContent) && !has(rest, 'date'))
    );
  if (is(cue, 'dismiss')) {
    return (
      afterSubject &&
      !/^(?:a|for)$/.test(rest[0]?.text ?? '') &&
      !lead.some(isContent) &&
      !has(lead, 'people', 'relative')
    );
  }
  // In a product's text these are names: "Entertainment Block", "skip button".
  return isBrief || !/^(?:block|skip|ban)s?$/.test(cue.text);
}

/**
 * Two negations make a requirement: "nothing outside the US", "nothing but podcasts", "non-US traffic is excluded".
 * Returns the word that stands for "only".
 */
function limitOf({ cue, lead, rest }: Negation, head: Mention[], next: Mention | undefined): Mention | undefined {
  const isOther = (token: Mention): boolean => is(token, 'except') || token.text === 'non';
  if (isOther(cue) || (is(cue, 'not') && lead[0]?.text === 'anything' && has(lead, 'relative')))
    return (has(rest, 'not', 'no', 'ban', 'spurn') || has(lead, 'spurn')) && rest.slice(0, 3).some(isFeature)
      ? cue
      : undefined;
  // "Nothing that isn't a podcast".
  const second = head.find((token, at) => is(token, 'not') && has(head.slice(Math.max(0, at - 2), at), 'relative'));
  if (second && isFeature(rest.find(isTerm))) return second;
  return is(cue, 'no') && next?.text === 'but' ? next : head.find(isOther);
}

/** Whether the clause is an advertisement's own wording: "no more bad nights", "avoid repairs with our warranty". */
function isSlogan({ cue, lead, rest }: Negation): boolean {
  const words = [...lead, ...rest].map(({ text }) => text).join(' ');
  return /^(?:more|let|why)\b|\bwith our\b/.test(words) || (is(cue, 'dismiss', 'not') && /\byour\b/.test(words));
}

/** "We don't mind news", "video is not required", "with or without sound", "no experience needed". */
function isIndifferent({ cue, lead, rest }: Negation, head: Mention[]): boolean {
  const isPromise =
    is(cue, 'no') && /^(?:required|needed|necessary)$/.test(rest.at(-1)?.text ?? '') && !rest.some(isFeature);
  return (
    isPromise || has(head.slice(0, 3), 'lenient', 'ban') || (lead.at(-2)?.text === 'with' && lead.at(-1)?.text === 'or')
  );
}

/** Whether the cue is said of what comes before it: "alcohol is not allowed", "leave news out", "radio: no". */
function looksBack({ cue, lead, rest }: Negation): boolean {
  // In "it is for CTV and can't be moved", the cue has another subject.
  if (is(cue, 'without', 'except') || rest[0]?.text === 'your' || (is(cue, 'not') && is(lead.at(-1), 'and')))
    return false;
  const afterBe = is(cue, 'be') || has(lead.slice(-3), 'be');
  const hasObject = rest.some(isContent);
  if (!lead.some(isContent)) return lead.length === 0 && (is(cue, 'no') ? rest.length === 0 : !hasObject);
  if (is(cue, 'no')) return afterBe && !hasObject;
  if (!rest.some(isTerm)) {
    const isPredicate = is(cue, 'not') ? has([cue, ...lead.slice(-1)], 'auxiliary') : isStopWord(rest[0]?.text ?? '');
    return afterBe || !hasObject || isPredicate;
  }
  // "News is off limits for a toy brand", but not "our drink is not allowed near schools".
  const isVerdict = afterBe && (is(cue, 'ban') || has(rest.slice(0, 2), 'ok'));
  return isVerdict && !has(lead, 'voice', 'relative') && !has(rest, 'placement');
}

/** Whether the buyer tells the seller what to leave out, or describes its goods or their users. */
function moodOf(
  negation: Negation,
  opensQuestion: boolean,
  afterSubject: boolean,
): 'instruction' | 'description' | 'doubt' {
  const { cue, lead, rest } = negation;
  // "Our app blocks ads" and "tips to avoid debt": it is the goods that do so.
  const doer =
    lead.at(-1)?.text === 'to' ? lead.at(-2) : /^(?:block|avoid|skip)s$/.test(cue.text) ? lead.at(-1) : undefined;
  if (is(cue, 'ban') && doer && isContent(doer) && !is(doer, 'voice')) return 'description';
  if (is(cue, 'except') || has(rest, 'placement') || rest.some(({ text }) => text === 'us')) return 'instruction';
  // "No time for cooking?" opens an advertisement.
  if (opensQuestion && !is(cue, 'without', 'ban')) return is(cue, 'no') && rest.length === 1 ? 'doubt' : 'description';
  if (isSlogan(negation) && !has(lead, 'voice')) return afterSubject ? 'doubt' : 'description';

  const afterBe = is(cue, 'be') || is(lead.at(-1), 'be');
  const at = lead.findLastIndex((token) => is(token, 'relative'));
  if (at >= 0) {
    const pronoun = lead[at]!.text;
    if (pronoun === 'who') return afterBe || is(rest[0], 'want') ? 'doubt' : 'description';
    // "Shows that avoid news" are the seller's, whereas "shoes that avoid injuries" are the advertiser's.
    const isMedia =
      /^(?:that|which)$/.test(pronoun) &&
      (at === 0 || is(lead[at - 1], 'placement', 'voice') || isFeature(lead[at - 1]));
    return isMedia || afterBe || has(lead.slice(at), 'must', 'want', 'voice') ? 'instruction' : 'description';
  }
  // "Our customers don't cook" speaks of the audience.
  const subject = lead.findLast((token) => is(token, 'voice', 'people', 'must') || token.concept?.kind === 'audience');
  const isOfAudience =
    subject !== undefined && !is(subject, 'voice', 'must') && !(subject.text === 'you' && is(cue, 'ban'));
  return isOfAudience && has([cue, ...lead.slice(-1)], 'auxiliary') ? 'doubt' : 'instruction';
}
