import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { LinearPattern, matchingLimit, Pattern } from '../../src/lib/pattern.js';
import { paced, TIMED_OUT, watched } from '../../src/lib/time-limit.js';

const SENTENCE = 'Please refund the second order because the parcel arrived late and was damaged too.';
const PIECES =
  String.raw`a b k s é 😀 . \s \S \w \W \d \b \. \- \n \0 \cJ \x41 \u212a \u{1F600} \ud83d \ud83d\ude00 \p{L} \P{Ll}
  [^] [] [a-k] [^\s] [\b] [[:alpha:]] [\w-.] \z \A \Q { } ] ^ $ | | * + ? *? {2} {02} {1,} {0,2} {,2}`.split(/\s+/);
const CHARACTERS = [...Array.from('abkKsSAzQu1_-.:{}] \n\r\v\b\0\u00a0\u2028\ufeffſ\u212aéÉ😀'), '\ud83d', '\ude00'];

const { source } = fc.letrec<{ source: string; group: string }>((tie) => ({
  source: fc
    .array(fc.oneof({ maxDepth: 2 }, { arbitrary: fc.constantFrom(...PIECES), weight: 4 }, tie('group')), {
      maxLength: 4,
    })
    .map((pieces) => pieces.join('')),
  group: fc
    .tuple(fc.constantFrom('(', '(?:', '(?<n>'), tie('source'), fc.constantFrom(')', ')*', ')+', ')?'))
    .map((pieces) => pieces.join('')),
}));

test('linear matching finds a match exactly where JavaScript does', () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom(...CHARACTERS), maxLength: 5 }), {
    minLength: 3,
    maxLength: 3,
  });
  fc.assert(
    fc.property(source, fc.constantFrom('', 'u', 'is'), texts, (source, flags, texts) => {
      let native;
      try {
        native = new RegExp(source, flags);
      } catch {
        return fc.pre(false);
      }
      const linear = new LinearPattern(RE2JS, native);
      for (const text of texts) {
        expect([linear.test(text), linear.search(text)]).toEqual([native.test(text), text.search(native)]);
      }
    }),
    { seed: 13, numRuns: Number(process.env.PROPERTY_RUNS ?? 100) },
  );
});

test('a pattern that backtracks for ever still gives its answer, with its groups', () => {
  const exec = (source: string) => {
    const pattern = new Pattern(source, 'is');
    return matchingLimit()(() => pattern.exec(SENTENCE)?.slice());
  };
  expect(exec(String.raw`^(\w+\s?)*$`)).toBeUndefined();
  expect(exec(String.raw`(\w+\s?)+!|(too)\.`)).toEqual(['too.', undefined, 'too']);
});

test('slow pieces of work that are paced leave the event loop a turn between them', async () => {
  const order: unknown[] = [];
  const slow = () => order.push(watched(25, () => /^(\w+\s?)*$/.test(SENTENCE)));
  await paced(() => {});
  setImmediate(() => order.push('turn'));
  await Promise.all([paced(slow), paced(slow)]);
  expect(order).toEqual([TIMED_OUT, 'turn', TIMED_OUT]);
});
