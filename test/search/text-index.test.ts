import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inSlices } from '../../src/search/slices.js';
import { TextIndex, topHits } from '../../src/search/text-index.js';
import { terms } from '../../src/search/words.js';

const indexOf = (documents: string[][]) =>
  TextIndex.build(documents, (document, add) => {
    for (const term of document) add(term, 1);
    return document.length;
  });

test.each([
  ["The Women's CAFÉS", 'women cafe'],
  ['Straße Øl', 'strasse ol'],
  ['ＴＶ running', 'tv runs'],
  ['Cafe\u0301 Ελλάδα', 'café ελλαδα'],
])('%s is searched like %s', (a, b) => {
  expect(terms(a)).toEqual(terms(b));
});

test('words in other scripts stay whole, and unspaced ones yield characters and pairs', () => {
  expect(terms('новости हिन्दी')).toEqual(['новости', 'हिन्दी']);
  expect(terms('4K東京都')).toEqual(['4k', '東', '東京', '京', '京都', '都']);
});

test('scores are those of the BM25 formula, to within a byte', async () => {
  const term = fc.constantFrom('a', 'b', 'c', '__proto__');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(term, { maxLength: 12 }), { minLength: 1 }), term, async (documents, query) => {
      const index = await indexOf(documents);
      const idf = (n: number) => Math.log(1 + (documents.length - n + 0.5) / (n + 0.5));
      const rarity = idf(documents.filter((document) => document.includes(query)).length) / idf(1);
      const mean = documents.flat().length / documents.length || 1;
      index.search([query]).forEach((score, at) => {
        const count = documents[at]!.filter((word) => word === query).length;
        const strength = count / (count + 1.2 * (0.25 + (0.75 * documents[at]!.length) / mean));
        expect(Math.abs(score - rarity * strength)).toBeLessThan(0.005);
        expect(Math.abs(index.strength(query, at) - strength)).toBeLessThan(0.005);
      });
    }),
    { seed: 1 },
  );
});

test('an index of several blocks finds its first and its last document', async () => {
  const index = await indexOf(Array.from({ length: 40_000 }, (_, at) => ['common', `own${at}`]));
  expect([...index.having('own0'), ...index.having('own39999')]).toEqual([0, 39_999]);
  expect(index.having('common')).toHaveLength(40_000);
});

test('the top hits are those of a full, stable sort', () => {
  const entry = fc.tuple(fc.nat(5), fc.constantFrom(0, 0.5, 1));
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 80, size: 'max' }), fc.integer({ min: 1, max: 10 }), (entries, limit) => {
      const all = entries.map(([score, factor], document) => ({ document, score: score * factor }));
      const sorted = all.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
      const scores = Float32Array.from(entries, ([score]) => score);
      expect(topHits(scores, limit, (document) => entries[document]![1])).toEqual(sorted.slice(0, limit));
    }),
    { seed: 1 },
  );
});

test('other work runs during a long job', async () => {
  let steps = 0;
  let stepsBeforeOtherWork = Infinity;
  setImmediate(() => (stepsBeforeOtherWork = steps));
  await inSlices(64, () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    steps++;
  });
  expect(stepsBeforeOtherWork).toBeLessThan(64);
});
