import { fold, isStopWord } from '../../search/words.js';
import { ageOfWord } from './ages.js';
import type { Mention, Vocabulary } from './vocabulary.js';
import { is, NUMBERS } from './wording.js';

const PUNCTUATION = /([,;:()?|、—]|\s[-–]+\s|[!.](?!\w))/;
const UNITED_STATES =
  /\bU\.S\.(?:A\.)?|(?<=\b(?:the|THE) )(?:us|US)\b|(?<=^|[,.:] )us(?=[ -](?:only|based|market|delivery|traffic)\b)|\bUS\b(?!\$|(?<=[A-Z]{3} US) [A-Z]{3})/g;
/** Beside the UK, ROI is the Republic of Ireland. */
const REPUBLIC =
  /(?<=\b(?:UK|GB|NI) ?(?:and|or|[&+/,]) ?)R[Oo]I\b|\bR[Oo]I(?=[ -]only| ?(?:and|[&+/]) ?(?:UK|GB|NI)\b)/g;
const MAY_BE_SHORTHAND = /[-/&]| (?:bar|save) /;
/** "Any channel bar social". */
const ALL_BAR = /\b((?:any|every)(?:thing|where)|all|channels?|formats?|markets?|categories) (?:bar|save for)(?= )/g;
/** "Gambling-free" is a negation, but these compounds describe goods. */
const FREE_OF =
  /\b(?!(?:gluten|sugar|dairy|meat|plastic|cookie|screen)-|alcohol-free(?! (?:content|env|inv|pla|prog)))(\w+)-free\b/g;

const NUMBER = NUMBERS.join('|').replaceAll('y', '(?:y|ie)');
const NUMBER_IN_WORDS = new RegExp(
  String.raw`\b(?:(?:${NUMBER})[ -])?(?:${NUMBER})(?=[ -](?:dollar|buck|pound|quid|euro|(?:on )?cpm|(?:a|per) (?:thousand|mille)|plus|(?:and|or) (?:over|older|up)))|(?<=\bcpms? (?:\w+ ){0,4})(?:(?:${NUMBER})[ -])?(?:${NUMBER})\b(?! \w)|(?<=\b(?:under|over|aged|at least|younger than)[ -])(?:${NUMBER})(?=s?\b)`,
  'g',
);

/** Like `fold`, but first rewrites "US" as "USA", because only its capitals distinguish it from the pronoun. */
export function foldWithCountry(text: string): string {
  return fold(text.replace(UNITED_STATES, 'USA').replaceAll('U.K.', 'UK').replace(REPUBLIC, 'Ireland'));
}

/** Writes the numbers of prices and ages in digits: "twenty-five dollars", "the under-fives", "over fifties". */
export function withDigits(folded: string): string {
  const valueOf = (word: string): number => {
    const at = NUMBERS.indexOf(word.replace(/ie$/, 'y'));
    return at < 20 ? at + 1 : 10 * (at - 17);
  };
  return folded.replace(NUMBER_IN_WORDS, (number) =>
    String(number.split(/[ -]/).reduce((sum, word) => sum + valueOf(word), 0)),
  );
}

/** Splits a folded sentence into terms, words and punctuation. A punctuation mark has no `words`. */
export function tokensOf(folded: string, vocabulary: Vocabulary): Mention[] {
  const tokens: Mention[] = [];
  for (const [at, piece] of spelledOut(folded).split(PUNCTUATION).entries()) {
    if (at % 2 === 0) for (const mention of vocabulary.mentions(piece)) tokens.push(mention);
    else tokens.push({ text: /[-–—]/.test(piece) ? ':' : /[|、]/.test(piece) ? ',' : piece, words: [] });
  }
  return tokens;
}

function spelledOut(folded: string): string {
  if (!MAY_BE_SHORTHAND.test(folded)) return folded;
  return folded
    .replace(/\bw\/o\b/g, 'without')
    .replace(/(?<=[a-z]) ?\/ ?(?=[a-z])/g, ' or ')
    .replaceAll(' & ', ' and ')
    .replace(/(?<=\w|; ) -(?=[a-z])/g, '; no ')
    .replace(FREE_OF, 'non $1')
    .replace(ALL_BAR, '$1 except');
}

export function endsClause(token: Mention): boolean {
  return token.words.length === 0 || is(token, 'connective', 'ditto');
}

/** Whether the token may negate something. */
export function isCue(token: Mention): boolean {
  return is(token, 'not', 'no', 'without', 'except', 'ban', 'dismiss', 'particle', 'ditto');
}

/** Whether the token names something, as opposed to holding the sentence together. */
export function isContent(token: Mention): boolean {
  if (token.concept) return true;
  if (token.words.length === 0 || token.isFiller || isStopWord(token.text) || isCue(token)) return false;
  return !is(
    token,
    'ok',
    'voice',
    'want',
    'placement',
    'people',
    'keep',
    'auxiliary',
    'must',
    'only',
    'sole',
    'and',
    'likewise',
  );
}

/** A term of the vocabulary, or a range of ages. */
export function isTerm({ concept, text }: Mention): boolean {
  return concept !== undefined || ageOfWord(text) !== undefined;
}

export function isSubject(token: Mention | undefined): boolean {
  return token?.concept?.kind === 'topic' || token?.concept?.kind === 'audience';
}

export function isMedium(token: Mention | undefined): boolean {
  return token?.concept?.kind === 'channel' || token?.concept?.kind === 'format';
}

/** Something that a product either has or lacks: a channel, a format, a place or a delivery type. */
export function isFeature(token: Mention | undefined): boolean {
  return isMedium(token) || token?.concept?.kind === 'place' || token?.concept?.kind === 'delivery';
}

export function isSensitive(token: Mention | undefined): boolean {
  return token?.isSensitive === true;
}

/** Returns the runs of tokens between separators. */
export function splitAt(tokens: readonly Mention[], isSeparator: (token: Mention) => boolean): Mention[][] {
  const parts: Mention[][] = [[]];
  for (const token of tokens) {
    if (isSeparator(token)) parts.push([]);
    else parts.at(-1)!.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

/** A clause is read only this far each way, which bounds the work on a long text with no punctuation. */
const MAX_REACH = 30;

/** Returns the tokens of the clause before `at`, and after it. */
export function clauseAround(tokens: readonly Mention[], at: number): { lead: Mention[]; rest: Mention[] } {
  let [start, end] = [at, at + 1];
  while (start > 0 && at - start < MAX_REACH && !endsClause(tokens[start - 1]!)) start--;
  while (end < tokens.length && end - at < MAX_REACH && !endsClause(tokens[end]!)) end++;
  return { lead: tokens.slice(start, at), rest: tokens.slice(at + 1, end) };
}
