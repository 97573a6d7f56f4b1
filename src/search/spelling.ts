/** The cost of each kind of typing error. The commoner kinds cost less, so that they win a tie. */
const COST = { swap: 0.8, missing: 0.9, doubled: 0.9, extra: 1, nearKey: 1, wrong: 1.15, firstLetter: 0.4 };
const MAX_LETTERS = 24;
const KEYBOARD = ['qwertyuiop', 'asdfghjkl', 'zxcvbnm'];
const KEYS = new Map(
  KEYBOARD.flatMap((keys, row) => keys.split('').map((key, at) => [key, { row, at: at + row / 2 }] as const)),
);
const LETTERS = /^[a-z]+$/;

export interface Spelling {
  word: string;
  cost: number;
}

/** A set of words that can be searched by edit distance. A search reads only the words of about the same length. */
export class Lexicon {
  private readonly byLength: { words: string[]; letters: number[] }[] = [];

  constructor(words: Iterable<string>) {
    for (const word of words) {
      if (word.length > MAX_LETTERS || !LETTERS.test(word)) continue;
      const bucket = (this.byLength[word.length] ??= { words: [], letters: [] });
      bucket.words.push(word);
      bucket.letters.push(lettersOf(word));
    }
  }

  /** Returns the words that `typed` can be a misspelling of, with errors that cost no more than `limit`. */
  near(typed: string, limit: number): Spelling[] {
    const edits = Math.floor(limit / COST.swap);
    const own = lettersOf(typed);
    const found: Spelling[] = [];
    for (const { words, letters } of this.byLength
      .slice(Math.max(0, typed.length - edits), typed.length + edits + 1)
      .filter(Boolean)) {
      for (let at = 0; at < words.length; at++) {
        // An edit adds at most one letter and removes at most one, which rules out nearly every word at once.
        if (hasMoreBits(letters[at]! & ~own, edits) || hasMoreBits(own & ~letters[at]!, edits)) continue;
        const cost = costOfErrors(typed, words[at]!, limit);
        if (cost < Infinity) found.push({ word: words[at]!, cost });
      }
    }
    return found;
  }
}

function lettersOf(word: string): number {
  let bits = 0;
  for (let at = 0; at < word.length; at++) bits |= 1 << (word.charCodeAt(at) - 97);
  return bits;
}

function hasMoreBits(bits: number, count: number): boolean {
  for (let cleared = 0; cleared < count; cleared++) bits &= bits - 1;
  return bits !== 0;
}

/** The weighted Damerau-Levenshtein distance. It gives up, with Infinity, on paths that cost more than `limit`. */
function costOfErrors(typed: string, word: string, limit: number, i = 0, j = 0): number {
  while (i < typed.length && typed[i] === word[j]) [i, j] = [i + 1, j + 1];
  if (i === typed.length && j === word.length) return 0;
  const after = (cost: number, typedRead: number, wordRead: number): number => {
    const total = cost + (i + j === 0 ? COST.firstLetter : 0);
    if (total > limit + 1e-9 || i + typedRead > typed.length || j + wordRead > word.length) return Infinity;
    return total + costOfErrors(typed, word, limit - total, i + typedRead, j + wordRead);
  };
  return Math.min(
    typed[i] === word[j + 1] && typed[i + 1] === word[j] ? after(COST.swap, 2, 2) : Infinity,
    after(COST.missing, 0, 1),
    after(typed[i] === typed[i - 1] ? COST.doubled : COST.extra, 1, 0),
    after(areNeighbours(typed[i], word[j]) ? COST.nearKey : COST.wrong, 1, 1),
  );
}

function areNeighbours(first = '', second = ''): boolean {
  const [a, b] = [KEYS.get(first), KEYS.get(second)];
  return a !== undefined && b !== undefined && Math.abs(a.row - b.row) <= 1 && Math.abs(a.at - b.at) <= 1;
}
