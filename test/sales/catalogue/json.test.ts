import { expect, test } from 'vitest';
import { loadJson } from '../load.js';

const BANNER = { product_id: 'banner', name: 'Banner', cpm: 4.5 };

test.each<[string, string | object]>([
  ['a list', [BANNER]],
  ['an object that wraps the list', { name: 'Our catalogue', version: 2, products: [BANNER] }],
  ['an object keyed by id', { $schema: 'x', banner: { name: 'Banner', cpm: 4.5 } }],
  ['a wrapped object keyed by id', { products: { banner: { name: 'Banner', cpm: 4.5 } } }],
  ['one product', BANNER],
  ['camel case, with numbers as text', [{ productId: 'banner', Name: 'Banner', CPM: '$4.50' }]],
  ['a BOM, comments and trailing commas', '\uFEFF// ours\n[{"id": "banner", /* } */ "name": "Banner", "cpm": 4.5,},]'],
])('reads %s', async (_, content) => {
  expect(await loadJson(content)).toMatchObject({
    products: [{ id: 'banner', name: 'Banner', prices: [{ amount: 4.5, fixed: true }] }],
    skipped: [],
  });
});

test('reads prices and countries from nested objects, and keeps the rest searchable', async () => {
  const { products } = await loadJson([
    {
      name: 'A',
      pricing: { min_cpm: 5, min_spend: 1000, currency: 'EUR' },
      targeting_template: { geo_country: ['UK'], genre: ['jazz'] },
    },
    { name: 'B', pricing_model: 'dynamic_cpm', cpm_range: [15, 40] },
  ]);
  expect(products).toMatchObject([
    {
      prices: [{ fixed: false, amount: 5, minSpend: 1000, currency: 'EUR' }],
      countries: ['GB'],
      extra: { 'targeting_template.genre': 'jazz' },
    },
    { prices: [{ model: 'cpm', fixed: false, amount: 15 }] },
  ]);
});

test('a bad entry is skipped under its position', async () => {
  const { products, skipped } = await loadJson([null, { name: 'A', cpm: -1 }, { name: { en: 'B' } }, BANNER]);
  expect(products).toHaveLength(1);
  expect(skipped.map(({ row, field }) => [row, field])).toEqual([
    [1, ''],
    [2, 'cpm'],
    [3, 'name'],
  ]);
});

test.each([
  ['[\n{"name": "A"}\n{"name": "B"}]', 'products.json:3: not valid JSON: expected a comma'],
  ['[\n{"name": "A",\n "cpm": NaN}]', 'products.json:3: not valid JSON'],
  ['[{"name": "A"},\n{"name": "B"', 'products.json:2: not valid JSON: expected a closing bracket'],
  ['[{"name": "A"}]\n[]', 'products.json:2: not valid JSON: expected the end'],
  ['[{"name": "A"},,{"name": "B"}]', 'products.json:1: not valid JSON'],
  [`[{"name": "A", "x": ${'['.repeat(100)}${']'.repeat(100)}}]`, 'at most 64 levels'],
  ['{"offers": [{"name": "A"}]}', 'holds no products'],
])('a broken file is refused with its line and cause: %#', async (content, message) => {
  await expect(loadJson(content)).rejects.toThrow(message);
});
