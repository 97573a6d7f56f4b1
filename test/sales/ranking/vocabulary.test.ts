import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadVocabulary, parseVocabulary } from '../../../src/sales/ranking/vocabulary.js';
import { facetConcept } from '../../../src/sales/ranking/product-index.js';
import { ROOT, workspace } from '../../support/workspace.js';
import { product, testRanker } from './fixtures.js';

const CHANNELS =
  'display olv social search ctv linear_tv radio streaming_audio podcast dooh ooh print cinema email gaming retail_media influencer affiliate product_placement sponsored_intelligence'.split(
    ' ',
  );
const products = [product('stones', 'Bonspiel weekends'), product('food', 'Recipes'), product('kava', 'Kava for kids')];

function withVocabulary(text: string) {
  const path = join(workspace({ 'vocabulary.yaml': text }), 'vocabulary.yaml');
  return testRanker(products, { vocabulary: { path, label: 'shop/vocabulary.yaml', size: text.length, version: '1' } });
}

test("a tenant's terms join the built-in ones, for that tenant alone", async () => {
  const own = await withVocabulary(
    '\ufefftopics:\r\n  curling:\r\n    synonyms: [bonspiel]\r\n    broader: winter sports\r\n  recipe:\r\n    synonyms: scran, nosh\r\n',
  );
  const other = await testRanker(products);
  expect([await own.ids('curling'), await own.ids('sports'), await own.ids('nosh')]).toEqual([
    ['stones'],
    ['stones'],
    ['food'],
  ]);
  expect([await other.ids('sports'), await other.ids('nosh')]).toEqual([[], []]);
});

test('a tenant can mark a term as for adults only', async () => {
  const { ids } = await withVocabulary('topics:\n  kava:\n    restricted: true\n');
  expect(await ids('kids')).not.toContain('kava');
});

test.each(['', '# nothing yet\n', 'topics:\n', 'topics:\n  a: {broader: b}\n  b: {broader: a}\n  __proto__:\n'])(
  'an empty file or a loop does no harm: %j',
  async (text) => {
    const { ids } = await withVocabulary(text);
    expect(await ids('a cooking')).toEqual(['food']);
  },
);

test.each([
  ['topic:\n  a:\n', ":1:1: unknown section 'topic'"],
  ['topics:\n  a:\n    synonym: b\n', ":3:5: unknown key 'synonym'"],
  ['topics:\n  - a\n', ':2:3: expected terms'],
  ['topics:\n  a: b, c\n', ":2:6: expected keys such as 'synonyms:'"],
  ['audiences:\n  a:\n    ages: young\n', ":3:11: 'ages' must look like"],
  ['topics:\n  a: [\n', ':3:1: '],
])('a broken file is refused with its line and cause: %j', async (text, message) => {
  await expect(withVocabulary(text)).rejects.toMatchObject({
    type: 'agent_config_error',
    message: expect.stringContaining(`shop/vocabulary.yaml${message}`),
  });
});

test('the packaged vocabulary gives each phrase one meaning, and knows every AdCP channel', async () => {
  const vocabulary = await loadVocabulary();
  const { entries } = parseVocabulary(readFileSync(join(ROOT, 'src/sales/ranking/vocabulary.yaml'), 'utf8'), '');
  const clashes = entries
    .filter(({ kind }) => kind !== 'place')
    .flatMap(({ name, synonyms }) => [name, ...synonyms].filter((phrase) => vocabulary.named(phrase)?.name !== name));
  expect(clashes).toEqual([]);
  expect(CHANNELS.filter((channel) => facetConcept(channel, 'channel', vocabulary)?.kind !== 'channel')).toEqual([]);
});
