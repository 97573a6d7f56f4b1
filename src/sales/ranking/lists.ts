import { isStopWord } from '../../search/words.js';
import {
  clauseAround,
  endsClause,
  isContent,
  isCue,
  isFeature,
  isMedium,
  isSensitive,
  isTerm,
  splitAt,
} from './tokens.js';
import type { Mention } from './vocabulary.js';
import { has, is } from './wording.js';

/** How far a negation reaches. */
export interface Scope {
  /** A heading has announced a list, so every part of the sentence belongs to it. */
  announced?: boolean;
  /** A comma more likely continues the list than ends it, because the brief has already given its subject. */
  isList?: boolean;
  /** The cue is a command, such as "exclude". */
  isOrder?: boolean;
  /** The cue is often part of a title, as in "do not enter", so it reaches little. */
  isWeak?: boolean;
  /** The cue negates a noun, whereas after a verb's negation the first word may be the verb. */
  ofNoun?: boolean;
}

/** One item of a list. It is not `isSure` if it may be only a description. */
export interface Item {
  tokens: Mention[];
  isSure: boolean;
}

const MAX_ITEM_WORDS = 4;
const MAX_TOKENS_AHEAD = 60;

/** Returns the items of the list that starts at `from`, and where the sentence goes on. */
export function listAfter(tokens: readonly Mention[], from: number, scope: Scope): { items: Item[]; end: number } {
  const items: Item[] = [];
  let { announced = false } = scope;
  let isClosed = false;
  for (let at = from; at < tokens.length;) {
    const end = partEnd(tokens, at, announced);
    const part = tokens.slice(at, end);
    const opening = items[0]?.tokens.find(isTerm);
    if ((at > from || announced) && isStatement(part)) return { items, end: at };
    const ahead = tokens.slice(at, at + MAX_TOKENS_AHEAD);
    const isAlternative = /^n?or$/.test(part[0]?.text ?? '');
    const breaks =
      at > from && !announced && !isAlternative && (isClosed || !continuesList(part, opening, ahead, scope));
    // In "no golf, tennis, podcasts" the channel may or may not be one more item.
    const mayContinue =
      !isClosed && scope.isList === true && (items.length > 1 || scope.isOrder === true) && isMedium(part[0]);
    if (breaks && !mayContinue) return { items, end: at };
    for (const words of splitAt(part, (token) => is(token, 'and'))) {
      if (words[0] !== part[0] && startsStatement(words)) return { items, end: tokens.indexOf(words[0]!, at) };
      const { item, goesOn } = itemOf(words, scope);
      if (item) items.push({ ...item, isSure: item.isSure && (!breaks || has(part, 'and')) });
      if (goesOn && !announced) return { items, end };
    }

    const mark = tokens[end];
    if (!mark || isCue(mark) || is(mark, 'connective') || (!announced && /^[;.!?)]$/.test(mark.text)))
      return { items, end };
    const introduces = mark.text === ':' && (items.length === 0 || isSensitive(items[0]!.tokens[0]));
    if (mark.text === ':' && !introduces && !announced) return { items, end };
    announced ||= introduces || mark.text === '(' || is(mark, 'examples');
    isClosed = at > from && has(part, 'and');
    at = end + 1;
  }
  return { items, end: tokens.length };
}

/** Returns the items of the list that ends at `end`, as in "alcohol, tobacco and gambling are not allowed". */
export function listBefore(tokens: readonly Mention[], end: number, isList: boolean): Mention[][] {
  const { lead } = clauseAround(tokens, end);
  // In "we sell toys and gambling is banned", the list starts after the buyer's own clause.
  const own = lead.findLastIndex((token, at) => is(token, 'and') && has(lead.slice(0, at), 'voice', 'be'));
  const items = splitAt(lead.slice(own + 1), (token) => is(token, 'and'));
  const reachesBack = isList || items.length > 1;
  for (let comma = end - lead.length - 1; own < 0 && tokens[comma]?.text === ',';) {
    const part = clauseAround(tokens, comma).lead;
    const isOtherKind = part.some(isFeature) && !(items.length > 1 && items[0]!.some(isFeature));
    if (part.length > 2 || !part.every(isContent) || isOtherKind || !(reachesBack || part.some(isSensitive))) break;
    items.unshift(part);
    comma -= part.length + 1;
  }
  return items;
}

/** A part ends at punctuation, at "such as", or where another negation starts. */
function partEnd(tokens: readonly Mention[], start: number, announced: boolean): number {
  for (let at = start; at < tokens.length; at++) {
    const token = tokens[at]!;
    // Under "Avoid:", the "no" of "no gambling" only repeats the heading.
    const repeats = announced && at === start;
    const negates = is(token, 'ban') ? is(tokens[at - 1], 'and') : is(token, 'not', 'no', 'without') && !repeats;
    if (negates || endsClause(token) || is(token, 'examples', 'except')) return at;
  }
  return tokens.length;
}

/** "Video only" and "sports is fine" are statements of their own. */
function isStatement(part: readonly Mention[]): boolean {
  const approves = has(part, 'be') && part.some((token) => is(token, 'ok') && !is(token, 'want', 'people'));
  return approves || has(part, 'only', 'sole', 'must', 'optional') || (startsStatement(part) && part.some(isTerm));
}

function startsStatement([first, second]: readonly Mention[]): boolean {
  return is(first, 'voice', 'keep', 'must', 'only', 'optional') || (is(first, 'want') && second !== undefined);
}

/** In "no gambling, sports fans" the comma ends the list, whereas in "no news, golf or travel" it does not. */
function continuesList(part: Mention[], opening: Mention | undefined, ahead: Mention[], { isList }: Scope): boolean {
  const [first] = splitAt(part, (token) => is(token, 'and'));
  if (!first) return true;
  if (first.filter(isContent).length > MAX_ITEM_WORDS || (isStopWord(first[0]!.text) && first[0]!.text !== 'any'))
    return false;
  const term = first.find(isTerm);
  const isAudience = first.some(({ words }) => is({ text: words.at(-1)! }, 'people'));
  if (isSensitive(term) && !isAudience) return true;
  if (term && opening && groupOf(term) !== groupOf(opening)) return false;
  const closing = ahead.find((token) => is(token, 'and') || isCue(token) || (endsClause(token) && token.text !== ','));
  // "No gambling, sports and fitness" is likelier to be two statements than one list.
  if (is(closing, 'and') && (closing!.text !== 'and' || !isSensitive(opening))) return true;
  const isAdults = term?.concept?.kind === 'audience' && (term.concept.ages?.from ?? 18) > 13;
  return isList === true && !isAudience && (!isAdults || opening?.concept?.kind === 'audience');
}

function groupOf(token: Mention): string {
  return isMedium(token) ? 'medium' : isFeature(token) ? token.concept!.kind : 'subject';
}

/** Finds the noun phrase that an item names. `goesOn` says that the sentence then turns to something else. */
function itemOf(words: Mention[], { isWeak, ofNoun, announced }: Scope): { item?: Item; goesOn: boolean } {
  const phrases = splitAt(words, ({ concept, text }) => !concept && isStopWord(text)).filter((phrase) =>
    phrase.some(isContent),
  );
  const [first] = phrases;
  if (!first) return { goesOn: false };
  const named = phrases.find((phrase) => phrase.some(isTerm));
  const lead = named ? words.slice(0, words.indexOf(named[0]!)) : [];
  // What stands before the term may be a verb or a light noun: "do not associate us with news", "no mention of war".
  const leadsOn = !ofNoun || has(words, 'placement') || lead.some(({ text }) => /^(?:of|about|with|to)$/.test(text));
  if (!named || (named !== first && !leadsOn && !named.some(isSensitive))) {
    const content = first.filter(isContent);
    const tokens = isWeak ? content.slice(0, 1) : content;
    return { item: { tokens, isSure: !isWeak }, goesOn: phrases.length > 1 || tokens.length < content.length };
  }

  // "No podcasts about crime" is one thing, but "no news for our toy brand" goes on to the brief's subject.
  const later = words.slice(words.indexOf(named.at(-1)!) + 1);
  const turns = has(later, 'voice', 'article', 'be', 'only') || later[0]?.text === 'as';
  const qualifies = !turns && (announced || !(isWeak || named.some(isSensitive)));
  const tokens = qualifies ? [...named, ...later.filter(isTerm)] : named;
  const isSure =
    named === first ||
    !isWeak ||
    tokens.some((token) => isSensitive(token) || (isFeature(token) && !isMedium(token) && !ofNoun));
  return { item: { tokens, isSure }, goesOn: !qualifies && later.some(isContent) };
}
