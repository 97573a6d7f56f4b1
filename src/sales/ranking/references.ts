import { clauseAround, endsClause, isContent, isFeature, isMedium, isSensitive, isSubject, isTerm } from './tokens.js';
import type { Mention } from './vocabulary.js';
import { has, is } from './wording.js';

const OR: Mention = { text: 'or', words: ['or'] };
/** Bounds how far a pronoun reaches back. */
const MAX_TOKENS_BACK = 40;

/**
 * Spells out what an instruction points back to, so that "podcasts didn't work, so leave them off" is read as "leave
 * podcasts off", and "Podcasts. Nothing else." as "podcasts and nothing else". `previous` is the sentence before,
 * and `afterSubject` says that the brief gave its subject before that one.
 */
export function withReferents(
  tokens: readonly Mention[],
  previous: readonly Mention[],
  afterSubject: boolean,
): Mention[] {
  const text = [...previous];
  let start = text.length;
  const endClause = (): void => {
    const clause = text.slice(start);
    if (clause.some((token) => isTerm(token) || (isContent(token) && !is(token, 'admin')))) return;
    const pronoun = clause.findLastIndex((token) => is(token, 'pronoun'));
    const insists =
      has(clause, 'sole') ||
      is(clause.at(-1), 'must') ||
      (clause.length === 1 && is(clause[0], 'only')) ||
      (has(clause, 'must', 'only') && isThere(clause));
    if (!insists && !(pronoun >= 0 && refuses(clause))) return;
    const earlier = text.slice(Math.max(0, start - MAX_TOKENS_BACK), start);
    const terms = referentsOf(earlier, isThere(clause), insists, afterSubject);
    if (terms.length > 0) text.splice(start + Math.max(0, pronoun), pronoun < 0 ? 0 : 1, ...terms);
  };
  for (const token of tokens) {
    // "And the ads must run there" is a clause of its own.
    if (endsClause(token) || token.text === 'and') {
      endClause();
      start = text.length + 1;
    }
    text.push(token);
  }
  endClause();
  return text.slice(previous.length);
}

function isThere(clause: readonly Mention[]): boolean {
  return clause.slice(1).some(({ text }) => text === 'there');
}

/** "Avoid it", "leave them off" and "we can't buy it", but not "don't miss it" or "we don't need it". */
function refuses(clause: readonly Mention[]): boolean {
  if (has(clause, 'idiom', 'lenient') || clause.some(({ text }) => /^(?:need|you)$/.test(text))) return false;
  const bans = has(clause, 'ban') || (has(clause, 'keep') && has(clause, 'particle'));
  return bans !== has(clause, 'not');
}

/** Returns the nearest list of the terms that a pronoun most likely means. */
function referentsOf(
  earlier: readonly Mention[],
  isPlace: boolean,
  insists: boolean,
  afterSubject: boolean,
): Mention[] {
  const plain = earlier.filter((token) => !(isSubject(token) && is(token, 'ambiguous')));
  const kindOf = (token?: Mention): string | undefined => (isMedium(token) ? 'medium' : token?.concept?.kind);
  const opening = afterSubject ? undefined : plain.find(isSubject);
  // The subject that a text opens with is what it advertises.
  const last = plain.findLast((token) =>
    isPlace ? kindOf(token) === 'place' : isFeature(token) || (!insists && isSubject(token) && token !== opening),
  );
  const head = last ?? (insists || isPlace ? undefined : plain.findLast(isSensitive));
  if (
    !head ||
    (insists &&
      has(isPlace ? clauseAround(plain, plain.lastIndexOf(head)).lead : plain, 'optional', 'not', 'no', 'ban'))
  )
    return [];
  const upTo = plain.slice(0, plain.lastIndexOf(head) + 1);
  const isListed = (token: Mention): boolean =>
    kindOf(token) === kindOf(head) || is(token, 'and') || token.text === ',';
  const list = upTo.slice(upTo.findLastIndex((token) => !isListed(token)) + 1);
  return list.slice(list.findIndex(isTerm)).map((token) => (token.concept ? token : OR));
}
