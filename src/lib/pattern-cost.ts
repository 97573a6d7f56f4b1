// Reads a regular expression's source, to bound what the native engine spends on compiling and matching it.
import { spend } from './time-limit.js';

export const QUANTIFIER = /^(?:[*+?]|\{(\d+)(,\d*)?\})\??$/;
const COMMON_TOKENS = String.raw`\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[A-Za-z]|0\d*|.)|.`;
const TOKEN = new RegExp(COMMON_TOKENS, 'gs');
const UNICODE_TOKEN = new RegExp(
  String.raw`\\[pPu]\{[^}]*\}|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|${COMMON_TOKENS}`,
  'gsu',
);
/** Backreferences, and the old escapes that do not stand for exactly one character. */
export const IRREGULAR = /^\\(?:[1-9kc]|0\d+)$/;

/** Splits a valid pattern into characters, classes, escapes, quantifiers, bars and the brackets of groups. */
export function tokensOf({ source, unicode }: RegExp): string[] {
  return source.match(unicode ? UNICODE_TOKEN : TOKEN) ?? [];
}

/**
 * Estimates the time that V8 needs to compile a pattern, in tenths of a millisecond. Wide classes cost most, and V8
 * follows every way through a stretch of the pattern that matches no text, of which there can be exponentially many.
 */
export function compileWeight(tokens: readonly string[]): number {
  let weight = 0;
  /** For each open group: the empty ways through its earlier alternatives, and through the current one so far. */
  const outer: { earlier: number; current: number }[] = [];
  let ways = { earlier: 0, current: 1 };
  let stretch = 1;
  for (const [index, token] of tokens.entries()) {
    if (QUANTIFIER.test(token)) continue;
    if (token.length > 1 || '(.'.includes(token)) {
      weight += /\\p\{/i.test(token) ? 80 : /^(?:\.|\[\^|\\[SWD])/.test(token) ? 4 : 1;
    }
    if (token[0] === '(') outer.push(ways);
    if (token[0] === '(' || token === '|') {
      ways = { earlier: token === '|' ? ways.earlier + ways.current : 0, current: 1 };
      continue;
    }
    let empty = /^(?:[$^]|\\b)$/i.test(token) ? 1 : 0;
    if (token === ')') [empty, ways] = [ways.earlier + ways.current, outer.pop() ?? ways];
    if (/^(?:[*?]|\{0+\b.+)\??$/.test(tokens[index + 1] ?? '')) empty += 1;
    ways.current *= empty;
    // A count repeats the group's ways, since V8 unrolls it a few times.
    const repeats = /^\{./.test(tokens[index + 1] ?? '') ? 3 : 1;
    stretch = empty === 0 && outer.length === 0 ? 1 : stretch * Math.max(1, empty) ** repeats;
    if (stretch > 4096) return Infinity;
  }
  return weight;
}

/** Returns an upper bound on the steps of a backtracking match: the ways through the pattern, times their length. */
export function backtrackingBound(regExp: RegExp): (text: string) => number {
  const tokens = tokensOf(regExp);
  const loops: RegExp[] = [];
  let length = tokens.length + 1;
  let ways = 1;
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    if (token === '|' || token[0] === '?') ways *= 2;
    else if (IRREGULAR.test(token) || /^\(\?[a-z-]+:/.test(token)) return () => Infinity;
    else if (QUANTIFIER.test(token)) {
      if (previous === ')') return () => Infinity;
      const [, count, range] = QUANTIFIER.exec(token) ?? [];
      if (count && !range) length += Number(count);
      else loops.push(new RegExp(`${previous}+`, `${regExp.flags}g`));
    }
  }
  const isAnchored = tokens[0] === '^' && !tokens.includes('|');
  return (text) => {
    spend(20 * text.length * loops.length);
    let total = ways * length * (isAnchored ? 1 : text.length + 1);
    // A repeated character can stop at no more places than its longest run in the text has.
    for (const loop of loops)
      total *= 1 + (text.match(loop) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
    return total;
  };
}
