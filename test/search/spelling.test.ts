import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Lexicon } from '../../src/search/spelling.js';

test('a word is found after any one error, and costs nothing as it is', () => {
  const letter = fc.constantFrom(...'abcdeqz'.split(''));
  const word = fc.string({ unit: letter, minLength: 2, maxLength: 12 });
  fc.assert(
    fc.property(word, fc.array(word), fc.nat(), letter, (right, others, position, other) => {
      const lexicon = new Lexicon([...others, right]);
      const at = position % (right.length - 1);
      const [start, first, second, end] = [right.slice(0, at), right[at], right[at + 1], right.slice(at + 2)];
      for (const middle of [second, `${second}${first}`, `${other}${second}`, `${other}${first}${second}`]) {
        expect(lexicon.near(start + middle + end, 1.6).map((found) => found.word)).toContain(right);
      }
      expect(lexicon.near(right, 0)).toContainEqual({ word: right, cost: 0 });
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a neighbouring key costs less than a far one, and two errors are over the limit for one', () => {
  const found = new Lexicon(['only', 'oily', 'oddly']).near('obly', 1.4);
  expect(found.toSorted((a, b) => a.cost - b.cost).map(({ word }) => word)).toEqual(['only', 'oily']);
});
