// Files that come out of a database or another program, and files that hold more or less than one catalogue.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { workspace } from '../../support/workspace.js';
import { load, loadJson } from '../load.js';

function sheet(...rows: Record<string, string>[]) {
  const line = (cells: string[]) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join();
  return [Object.keys(rows[0]), ...rows.map((row) => Object.values(row))].map(line).join('\n');
}

test.each<[Record<string, string>, object]>([
  [
    { formats_json: '["video","ctv"]', targeting_json: '{"geo_country_any_of":["USA"],"genre":["jazz"]}' },
    { formats: ['video', 'ctv'], countries: ['US'], extra: { 'targeting_json.genre': 'jazz' } },
  ],
  [{ 'Pricing JSON': '{"cpm": 4, "currency": "EUR"}' }, { prices: [{ amount: 4, currency: 'EUR' }] }],
  [{ cpm: '$5', pricing_json: '{"currency": "EUR"}' }, { prices: [{ amount: 5, currency: 'USD' }] }],
  [{ price_guidance_json: '{"floor": 3, "p50": 5}' }, { prices: [{ amount: 3, fixed: false }] }],
  [{ price: '{"amount": 4, "currency": "GBP"}' }, { prices: [{ amount: 4, currency: 'GBP' }] }],
  [{ targeting: '{"geo": {"countries": ["KEN", "DE"]}}' }, { countries: ['KE', 'DE'] }],
  [{ countries: '{"include": ["FR"]}' }, { countries: ['FR'] }],
  [
    { targeting: "{'geo_countries': ['US'], 'live': True}", formats: "[{'id': 'audio_30s'}]" },
    { countries: ['US'], formats: ['audio_30s'] },
  ],
  [
    { 'targeting.geo_country': 'US', channels_any_of: 'ctv' },
    { countries: ['US'], channels: ['ctv'] },
  ],
  [{ formats_json: '[{"type": "video", "width": 640, "height": 360}]' }, { formats: ['video_640x360'] }],
  [{ countries: 'GB', targeting_json: '{"countries": ["US"]}' }, { countries: ['GB'] }],
])('reads %j', async (cells, product) => {
  expect(await load(sheet({ name: 'A', ...cells }))).toMatchObject({ products: [product], warnings: [] });
});

test.each<[Record<string, string>, string]>([
  [{ targeting_json: '{"geo_country_any_of":["USA"' }, "'targeting_json' is not valid JSON"],
  [{ formats_json: '["video", "ctv"' }, "'formats_json' is not valid JSON"],
  [{ targeting_json: '{"countries": ["Narnia"]}' }, 'does not read as countries'],
  [{ formats_json: '[1, 2]' }, 'does not read as formats'],
  [{ countries: 'EU', targeting: '{"geo_country_none_of": ["HU"]}' }, 'no country is excluded'],
  [
    { config: '{"limits": {"geoCountries": ["US"]}}' },
    "'config.geoCountries' is only searched, so it is offered worldwide",
  ],
  [{ 'Sold in': 'Germany; Austria' }, "'Sold in' is only searched, so it is offered worldwide"],
  [{ 'Creative specs': '30s video' }, "put them in a 'formats' column"],
  [{ 'Weekly rate': '500' }, 'it has no price'],
  [{ 'Flight end': '2020-01-01' }, 'it never expires'],
])('loads %j, and says what it could not read', async (cells, warning) => {
  const { products, warnings } = await load(sheet({ name: 'A', ...cells }));
  expect(products).toHaveLength(1);
  expect(warnings).toContainEqual(expect.stringContaining(warning));
});

test('no value in an exported column makes its row fail', async () => {
  const dir = workspace();
  const keys = fc.constantFrom('countries', 'geo', 'formats', 'cpm', 'price', 'currency', 'include', 'expires', 'name');
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.dictionary(keys, fc.jsonValue({ maxDepth: 1 })));
  const headings = fc.constantFrom(
    'formats_json',
    'targeting_json',
    'pricing_json',
    'countries_json',
    'pricing_options_json',
    'status_json',
  );
  await fc.assert(
    fc.asyncProperty(
      fc.dictionary(
        headings,
        value.map((json) => JSON.stringify(json)),
      ),
      async (cells) => {
        expect((await load(sheet({ name: 'A', ...cells }), { dir })).products).toMatchObject([{ name: 'A' }]);
      },
    ),
    { seed: 20_301_231, numRuns: 60 },
  );
});

test("a sheet of several publishers loads with a warning, even if they share their products' ids", async () => {
  const { products, warnings } = await load('tenant_slug,id,name\na,1,Banner\nb,1,Video');
  expect(products).toHaveLength(1);
  expect(warnings).toEqual([expect.stringContaining("'tenant_slug' has several values ('a', 'b')")]);
  expect((await load('tenant_slug,name\na,Banner\na,Video')).warnings).toEqual([]);
});

test('the header of a second table is pointed out', async () => {
  expect((await load('name,notes\nBanner,a\n\nProduct name,Length\nVideo,30s')).warnings).toEqual([
    expect.stringContaining('Row 4 looks like the header'),
  ]);
});

test.each<[object, string]>([
  [
    { message: 'Done', data: { tenants: [{ slug: 'a', products: [{ name: 'A' }] }] } },
    "'data' is read as one product, but it holds a list under 'tenants'",
  ],
  [{ ok: true, result: { page: { items: [{ name: 'A' }] } } }, "a list under 'page.items'"],
  [[{ name: 'Publisher', default_cpm: 4, products: [{ name: 'A' }] }], "a list under 'products'"],
  [{ name: 'Rates', offers: [{ title: 'A' }] }, "a list under 'offers'"],
  [{ products: [{ name: 'A' }], packages: [{ name: 'B' }] }, "The list under 'packages' is not read"],
  [{ products: [{ name: 'A' }], pagination: { has_more: true } }, 'one page of a longer list'],
])('%j loads with a warning', async (content, warning) => {
  const { products, warnings } = await loadJson(content);
  expect(products).toHaveLength(1);
  expect(warnings).toContainEqual(expect.stringContaining(warning));
});

test("a product's own lists, and a last page, draw no warning", async () => {
  const products = [{ name: 'A', cpm: 1, formats: [{ id: 'video' }], placements: [{ name: 'Top' }] }];
  expect((await loadJson({ products, has_more: false, next: null })).warnings).toEqual([]);
});

test('a file is read by its content, whatever its name', async () => {
  expect(await load([{ name: 'A' }])).toMatchObject({ type: 'json', products: [{ name: 'A' }] });
  expect(await loadJson('[Draft] Rates\nname\nA')).toMatchObject({ type: 'csv', products: [{ name: 'A' }] });
});
