import { expect, test } from 'vitest';
import { indexProducts } from '../../../src/sales/ranking/product-index.js';
import { TenantRanker } from '../../../src/sales/ranking/tenant-ranker.js';
import { loadVocabulary } from '../../../src/sales/ranking/vocabulary.js';
import { product, tenant } from './fixtures.js';

const gb = { countries: ['GB'], channels: ['display'], cpm: 10 };
const audience = (Audience: string) => ({ ...gb, extra: { Audience } });
const PRODUCTS = [
  product('sofas', 'Furniture', audience('Adults 18+')),
  product('sofas-ie', 'Furniture', { ...gb, countries: ['IE'] }),
  product('toons', 'Furniture in cartoons', audience('Children 3-9, co-viewing adults')),
  product('campus', 'Furniture for a first flat', audience('Sixth-formers and undergraduates 16-22')),
  product('parents', 'Furniture for toddlers', audience('Parents of 4-12s')),
  product('bar', 'Furniture for a wine cellar', gb),
  product('wire', 'Breaking news on furniture', { ...gb, deliveryType: 'non_guaranteed' }),
  product('network', 'Run of network', gb),
];
const ranker = new TenantRanker(tenant(), await indexProducts(PRODUCTS, await loadVocabulary()), {} as never);
const rank = (brief: string) =>
  ranker.rank({ brief, accept: () => true, limit: 50, filterKey: '', signal: new AbortController().signal });

/** Returns what a brief rules out or insists on for certain. */
async function hard(brief: string): Promise<string> {
  const { exclusions, conditions } = (await rank(brief)).interpretation;
  const ruledOut = exclusions.filter((text) => !text.includes('in doubt')).map((text) => `no ${text}`);
  return [...ruledOut, ...conditions.filter((text) => !text.startsWith('preferably'))].join('; ');
}

const READINGS = {
  'only podcast': [
    'Podcasts. Nothing else.',
    'Podcasts and nowhere else.',
    'Podcasts, full stop.',
    "We want podcasts and that's it.",
    'Just podcasts please.',
    'Keep it to podcasts.',
    'We will only book podcasts.',
    'Only golf podcasts.',
    'Podcasts about golf only.',
    'Podcasts are all we can traffic.',
    'Podcasts are the only medium being bought.',
    'We only have a 30-second podcast ad.',
    'Channel: podcast (mandatory)',
    'One channel only: podcasts.',
    "Anything that isn't a podcast will be rejected.",
  ],
  'no podcast': [
    "Podcasts didn't work last time so leave them off.",
    "We tried podcasts. Please don't include them.",
    'Podcasts are handled by another agency.',
    "Podcasts aren't in scope.",
    'Podcasts are too expensive.',
    "We don't have the budget for podcasts.",
    'Any channel bar podcasts.',
  ],
  'only United Kingdom': [
    'We can only lend in the UK.',
    'On sale through UK grocers.',
    'For British drivers.',
    'Our depot serves the UK, and the ads have to run there.',
    'Anything served outside the UK is wasted.',
  ],
  'only United Kingdom or Ireland': ['UK and ROI.'],
  'no Ireland': ['We have no stores in Ireland.', "We aren't licensed in Ireland."],
  'no guaranteed': ['No guaranteed deals.'],
  'only auction': ['Keep it biddable.', 'We buy via PMP.'],
  'no news; no dating': ['News is out, and so is dating.', 'No news. Dating too.', 'Usual exclusions (news, dating).'],
  'no ages 0-15': ['No under-16 audiences.', 'No one under sixteen.', 'Company policy is strict on anyone under 16.'],
  'no kids (children)': ['Nothing designed for kids.', 'Kids must not see this.'],
  'nothing made for minors': ['Must be of legal drinking age.', 'Rated M.', 'Minimum age: 21'],
  'at most 25 USD CPM': [
    'Ceiling is $25.',
    "We won't pay more than $25.",
    'At or below twenty-five dollars a thousand.',
    "$25 is the most we'll pay per thousand.",
    'If it costs more than $25 CPM, leave it off.',
    'We paid $30 CPM and the cap is now $25.',
  ],
  '': [
    'Our London office is copied.',
    'We may expand to Ireland next year.',
    'As seen at Dublin design week.',
    'British craftsmanship.',
    'Trips to London to be won.',
    'An online only shop wants video.',
    'We only launched on TikTok last year.',
    'Video for members only.',
    'On TV for one week only.',
    "Social isn't the only channel.",
    "Our podcast is great. Don't miss it.",
    "We're not ruling out news.",
    'For people who are tired of podcasts.',
    'Happy to pay over $30 CPM.',
    'The tagline is "No football, no news, just comfort".',
  ],
};

test.each(Object.entries(READINGS))('every way of writing %j reads alike', async (reading, briefs) => {
  for (const brief of briefs) expect(await hard(`Sofas. ${brief}`), brief).toBe(reading);
});

test.each([
  ['Strictly 18+', ['toons', 'campus']],
  ["No children's content", ['toons']],
  ['Nothing age-restricted', ['bar']],
  ['Nothing near crime', ['wire']],
])('%j leaves out %j', async (condition, gone) => {
  const found = (await rank(`Furniture. ${condition}.`)).ranked.map((item) => item.product.id);
  expect(PRODUCTS.map(({ id }) => id).filter((id) => !found.includes(id))).toEqual(gone);
});

test('a later mention of what the brief sells is no exclusion', async () => {
  expect(await hard('A single malt. The distillery refuses to appear beside gambling.')).toBe(
    'no gambling; nothing made for minors',
  );
});

test('an untargeted product follows the matches, and is not offered when nothing matches', async () => {
  expect((await rank('Furniture')).ranked.at(-1)).toMatchObject({
    product: { id: 'network' },
    reason: 'Has broad reach.',
  });
  expect((await rank('Knitting')).ranked).toEqual([]);
});

test('a typo is corrected to the word that completes a phrase', async () => {
  expect(await hard('Sofas. News is a non-startr.')).toBe('no news');
});

test('only the start of a very long text is indexed', async () => {
  const long = product('long', `Golf ${'and '.repeat(10_000)}knitting`);
  const { text } = await indexProducts([long], await loadVocabulary());
  expect([text.having('golf').length, text.having('knit').length]).toEqual([1, 0]);
});
