import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { indexProducts } from '../../../src/sales/ranking/product-index.js';
import { TenantRanker } from '../../../src/sales/ranking/tenant-ranker.js';
import { loadVocabulary } from '../../../src/sales/ranking/vocabulary.js';
import { product, tenant, testRanker } from './fixtures.js';

const priced = (currency: string, amount: number, minSpend?: number) => ({
  prices: [{ model: 'cpm', currency, fixed: true, amount, minSpend }],
});
const us = { countries: ['US'], channels: ['display'], cpm: 10 };
const PRODUCTS = [
  product('odds', 'Sports odds, poker and blackjack', us),
  product('scores', 'Sports scores', us),
  product('bulletin', 'Sports news bulletins', us),
  product('toons', 'Sports cartoons', { ...us, targetedAges: 'children' }),
  product('football-us', 'Football', { ...us, deliveryType: 'guaranteed' }),
  product('football-gb', 'Football', { countries: ['GB'], channels: ['ctv'], ...priced('GBP', 29) }),
  product('football-jp', 'Football', {
    countries: ['JP'],
    channels: ['olv'],
    formats: ['video_15s'],
    ...priced('JPY', 800),
  }),
  product('football-pod', 'Football', { channels: ['podcast'], ...priced('USD', 40, 25_000) }),
  product('recipes', 'Dinner recipes', { ...us, name: 'Kitchen Video', channels: ['olv'], formats: ['video_15s'] }),
  product('running', 'Marathon running plans', us),
  product('college', 'Study guides for college', us),
  product('money', 'Savings accounts', us),
  product('makeup', 'Lipstick tutorials', us),
  product('trips', 'Travel guides to Zanzibar', us),
];
const ranker = new TenantRanker(tenant(), await indexProducts(PRODUCTS, await loadVocabulary()), {} as never);
const rank = (brief: string, exclude?: string[], accept = () => true) =>
  ranker.rank({ brief, exclude, accept, limit: 50, filterKey: '', signal: new AbortController().signal });
const ids = async (brief: string, exclude?: string[]) =>
  (await rank(brief, exclude)).ranked.map((item) => item.product.id);
const football = async (brief: string) => (await ids(brief)).flatMap((id) => id.split('football-').slice(1)).sort();
const scores = async (brief: string) =>
  new Map((await rank(brief)).ranked.map((item) => [item.product.id, item.score!]));

/** Ways to rule out X, to follow a brief's subject. */
const EXCLUSIONS = [
  '. Block X.',
  ', no X',
  '. Negative keywords: golf, X',
  '\nAvoid:\n1. golf\n2. X',
  '\n\n## Exclusions\n\n* golf\n* X\n\n## Timing\nMay',
  '\nEXCLUSIONS\ngolf\nX',
  '\nDo not run next to the following:\na) golf\nb) anything about X',
  '\nAvoid:\n- Content: X\nKPI: reach',
  '\n| Blocklist | golf; X |',
  '\nBrand safety: golf, X',
  '\nX: no',
  '. Categories to exclude - golf / X',
  '. X is a hard pass.',
  '. X? No.',
  '. Golf and X are both off the table.',
  '. X content must not appear next to our ads.',
  '. Leave X out of the plan.',
  '. Keep us off X.',
  '. Stay out of X.',
  '. Please strike X from the list.',
  '. X content would be awkward for us.',
  '. Our one condition is that X is kept off the plan.',
  '\nX content OK? N',
  "\n\nWhat we don't want\n- X",
  '. Please steer well clear of anything to do with X.',
  ". We'd rather not be associated with X.",
  '. Under no circumstances should ads appear beside X.',
  '. We are wary of X.',
  '. Drop the X pages.',
  '. No golf. Same goes for X.',
  '. No golf, tennis, X.',
  '. It would be wrong for us to appear with golf or tennis, and X is banned.',
  '. Can you exclude X?',
  '. Exclude X from your proposal.',
  '\nAvoid: 1. golf 2. X',
  "\nDon'ts:\n- X",
  '. Exlude X.',
  ' -X',
  ', minus the X stuff',
  '. 🚫 X',
];
const EXCLUDED = { gambling: 'odds', casinos: 'odds', gamblnig: 'odds', news: 'bulletin', kids: 'toons' };

describe('exclusions', () => {
  test.each(EXCLUSIONS)('Sports%j leaves X out', async (form) => {
    for (const [subject, id] of Object.entries(EXCLUDED)) {
      const found = await ids(`Sports${form.replace(/\bX\b/, subject)}`);
      expect([subject, found.includes(id), found.includes('scores')]).toEqual([subject, false, true]);
    }
  });

  test('in any form, one never raises the score of any product', async () => {
    const subject = fc.constantFrom('Sports', 'Football fans in the US', 'Video for runners', 'Travel, under $20 CPM');
    const other = fc.constantFrom(...Object.keys(EXCLUDED), 'cooking', 'podcasts', 'Japan', 'Zanzibar', 'college');
    await fc.assert(
      fc.asyncProperty(subject, fc.constantFrom(...EXCLUSIONS), other, async (brief, form, excluded) => {
        // A country at the end of a bare list is the brief's market: "no golf, tennis, Japan".
        fc.pre(!(excluded === 'Japan' && form.endsWith('tennis, X.')));
        const before = await scores(brief);
        for (const [id, score] of await scores(brief + form.replace(/\bX\b/, excluded))) {
          // A product that was too weak to be listed may be listed once the better ones are gone.
          expect(score, id).toBeLessThanOrEqual(before.get(id) ?? Math.min(...before.values()));
        }
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  test('one in unknown words is in doubt, and lowers the product', async () => {
    const { ranked, interpretation } = await rank('Sports. Gambling gives the board hives.');
    expect(interpretation.exclusions).toEqual(['gambling (in doubt, so only ranked lower)']);
    expect(ranked.find((item) => item.product.id === 'odds')!.score).toBeLessThan(
      (await scores('Sports')).get('odds')!,
    );
    expect((await ids('Sports fans. We are a licensed sportsbook.'))[0]).toBe('odds');
  });

  test.each([
    ['No time for cooking? Try our meal kits', 'recipes'],
    ['Dinner without cooking: our meal kits', 'recipes'],
    ["Parents who don't have time to cook", 'recipes'],
    ['Shoes that help avoid running injuries', 'running'],
    ['Tips to avoid overdrafts', 'money'],
    ['A bank with no branches. No hidden fees.', 'money'],
    ['Not your average lipstick', 'makeup'],
    ["Don't miss the marathon", 'running'],
    ['Never run out of lipstick', 'makeup'],
    ['Avoid overdrafts with our app', 'money'],
    ['Running shoes, no triathlons', 'running'],
    ['Travel\nExclusions: none', 'trips'],
    ["Travel. Don't exclude travel guides.", 'trips'],
  ])('%j is no exclusion', async (brief, first) => {
    expect((await ids(brief))[0]).toBe(first);
  });

  test('keeping a brief from minors removes only what is made for them', async () => {
    const found = await ids('Beer brand for sports fans. Must not reach minors.');
    expect([found.includes('toons'), found.includes('odds'), found.includes('scores')]).toEqual([false, true, true]);
  });

  test('an exception is spared', async () => {
    expect(await ids('Football, no other sports')).toEqual(expect.not.arrayContaining(['scores']));
    expect(await football('Travel. No sports except football.')).toHaveLength(4);
  });

  test('those of the filter hold whatever the brief says, and need no brief', async () => {
    expect(await ids('poker and sports betting', ['Gambling'])).not.toContain('odds');
    expect((await rank('sports', ['gamblng'])).interpretation.exclusions).toContain('gambling');
    const left = await ranker.excluded(['Zanzibar', 'video, audio', 'under 18s', '', '!']);
    expect([...left].map(({ id }) => id)).toEqual([
      'toons',
      'football-gb',
      'football-jp',
      'football-pod',
      'recipes',
      'trips',
    ]);
  });
});

test('every layout of one brief reads alike', async () => {
  const sections = [
    [
      ['Audience', 'Target audience'],
      ['football fans', 'runners'],
    ],
    [
      ['Avoid', 'Exclusions', 'Do not run on', 'Negative keywords'],
      ['gambling', 'news'],
    ],
    [
      ['Markets', 'Geo'],
      ['Japan', 'Canada'],
    ],
    [['Budget', 'Rates'], ['max $30 CPM']],
    [
      ['KPIs', 'Measurement'],
      ['brand lift study', 'cost per visit under $2'],
    ],
  ] as const;
  const layouts: ((heading: string, items: readonly string[]) => string)[] = [
    (heading, items) => `${heading}: ${items.join(', ')}.`,
    (heading, items) => `${heading}:\n${items.map((item) => `- ${item}`).join('\n')}`,
    (heading, items) => `**${heading}:**\n\n${items.map((item, at) => `${at + 1}) ${item}`).join('\n')}`,
    (heading, items) => `${heading.toUpperCase()}:\n${items.join('\n')}`,
    (heading, items) => `${heading}\n${items.map((item) => `\t• ${item}`).join('\n')}`,
  ];
  const wrappers = [
    (text: string) => text,
    (text: string) =>
      `From: jo@agency.example\n\nHi Sam,\n\nHope you had a good holiday.\n\n${text}\n\nBest,\nJo Cook\nLondon`,
    (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
    (text: string) => text.replace(/^/gm, '> '),
  ];
  const section = (at: number) =>
    fc
      .tuple(fc.constantFrom<string>(...sections[at]![0]), fc.constantFrom(...layouts))
      .map(([heading, layout]) => layout(heading, sections[at]![1]));
  const parts = fc
    .tuple(...sections.map((_, at) => section(at)))
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
  await fc.assert(
    fc.asyncProperty(parts, fc.constantFrom('\n', '\n\n'), fc.constantFrom(...wrappers), async (all, gap, wrap) => {
      expect((await rank(wrap(all.join(gap)))).interpretation).toEqual({
        topics: ['football', 'runners (running)'],
        exclusions: ['gambling', 'news'],
        conditions: ['only Japan or Canada', 'at most 30 USD CPM'],
      });
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each([
  ['Bank campaign. Brand lift study needed.', 'money'],
  ['Bank campaign\nMeasurement: a study of college graduates', 'money'],
  ['Beauty campaign running May to June', 'makeup'],
  ['Lipstick. We are running it twice.', 'makeup'],
  ['video for travellers', 'trips'],
  ['15-second video for a bank', 'money'],
])('the topic outweighs format and boilerplate: %j', async (brief, first) => {
  expect((await ids(brief))[0]).toBe(first);
});

describe('hard requirements', () => {
  test.each([
    ['Football. Must run in the US', ['pod', 'us']],
    ['British football brand. US delivery only.', ['pod', 'us']],
    ['Football. Nothing outside Japan.', ['jp', 'pod']],
    ['Football. Delivery outside Japan is not acceptable.', ['jp', 'pod']],
    ['Football. US, Canada and UK only', ['gb', 'pod', 'us']],
    ['Football fans in Japan', ['jp', 'pod']],
    ['Football\nGeo: UK', ['gb', 'pod']],
    ['Football. Must run in Brazil', ['pod']],
    ['Football. CTV video only', ['gb']],
    ['Football. CTV or podcasts only', ['gb', 'pod']],
    ['Football, nothing but podcasts', ['pod']],
    ['Football, podcats onyl', ['pod']],
    ['Football\nMust-haves:\n- 15-second spots', ['jp']],
    ['Football. Guaranteed delivery is essential.', ['us']],
    ['Football. Cinema advertising only.', []],
  ])('%j', async (brief, left) => {
    expect(await football(brief)).toEqual(left);
  });

  test.each([
    'Football, ideally in the US',
    'Football podcasts',
    'Football trips to Japan',
    "Football. It doesn't have to be guaranteed.",
    'The only football app with video',
  ])('%j has none', async (brief) => {
    expect(await football(brief)).toHaveLength(4);
  });
});

describe('amounts', () => {
  test.each([
    ['Travel. Budget: $1.5MM', ['a budget of 1500000 USD']],
    ['Travel. We have £2.5 million to spend', ['a budget of 2500000 GBP']],
    ['Travel. KPI: cost per visit under $2', []],
    ['Travel. Our goal is a CPC below $0.50', ['preferably performance']],
    ['Travel. We want bookings under $40 each', []],
    ['Travel. Last year we paid $5 CPM.', []],
    ['Travel. Anything over $20 CPM is too expensive.', ['at most 20 USD CPM']],
    ['Travel, CPM under ¥900', ['at most 900 JPY CPM']],
    ['Travel, max $15 CAD CPM', ['at most 15 CAD CPM']],
    ['Travel, around $8 CPM', ['preferably at most 8 USD CPM']],
  ])('%j', async (brief, conditions) => {
    const { ranked, interpretation } = await rank(brief);
    expect([ranked[0]?.product.id, interpretation.conditions]).toEqual(['trips', conditions]);
  });

  test('prices compare only within a currency', async () => {
    const { ranked } = await rank('Football under $30 CPM');
    expect(ranked.filter((item) => item.product.id.startsWith('football')).map(({ reason }) => reason)).toEqual([
      'Matches "football"; is within the price limit at 10 USD CPM.',
      'Matches "football"; is priced in GBP, which is not compared with USD.',
      'Matches "football"; is priced in JPY, which is not compared with USD.',
    ]);
    expect(await football('Football, under £20 CPM or ¥900 CPM')).toEqual(['jp', 'pod', 'us']);
    const cheap = await scores('cheap football');
    expect(cheap.get('football-jp')).toBe(cheap.get('football-gb'));
  });

  test('a lower ceiling holds for its own channel', async () => {
    expect(await football('Football: display under $5 CPM, podcasts under $50 CPM')).toEqual(['gb', 'jp', 'pod']);
  });

  test('a budget leaves out a product with a higher minimum spend', async () => {
    expect(await football('Football. Budget: $10k')).toEqual(['gb', 'jp', 'us']);
  });
});

describe('roundabout wording', () => {
  const hard = async (brief: string) => {
    const { exclusions, conditions } = (await rank(`Football. ${brief}`)).interpretation;
    return [...exclusions.map((subject) => `no ${subject}`), ...conditions.filter((one) => !one.startsWith('prefer'))];
  };

  test.each([
    ["If it isn't video, don't send it", 'only video'],
    ["We won't look at anything that isn't a podcast", 'only podcast'],
    ['Every dollar goes to CTV', 'only connected tv'],
    ['Video only, meaning CTV', 'only connected tv'],
    ['Confine the plan to audio', 'only audio'],
    ['We only handle Japanese tax, so no overseas delivery', 'only Japan'],
    ["We don't operate beyond the UK", 'only United Kingdom'],
    ['Territory: GB', 'only United Kingdom'],
    ['Another agency has social', 'no social'],
    ["We'd prefer not to haggle but can't go above twenty-five on CPM", 'at most 25 USD CPM'],
    ['Viewers must be at least 21', 'nothing made for minors'],
  ])('%j means %s', async (brief, condition) => {
    expect(await hard(brief)).toContain(condition);
  });

  test.each([
    "If it isn't video, that's fine",
    "Don't rule out podcasts",
    'We have never tried CTV',
    "It isn't limited to video",
    'Last year was display only',
    'Video is sensitive to load times',
    'We take the stress out of cooking',
    'Under $20 CPM, but it is not a hard cap',
  ])('%j leaves nothing out', async (brief) => {
    expect(await hard(brief)).toEqual([]);
  });

  test("a dollar sign means the catalogue's commonest dollar", async () => {
    const products = [priced('USD', 5), priced('AUD', 10), priced('AUD', 40)].map((rest, at) =>
      product(`${at}`, 'Golf', rest),
    );
    expect(await (await testRanker(products)).ids('Golf under $20 CPM')).toEqual(['1', '0']);
  });
});

describe('typos', () => {
  test.each([
    ['cookng vidoes for famlies', 'recipes'],
    ['maratohn', 'running'],
    ['lipstik', 'makeup'],
    ['Zanzibr', 'trips'],
  ])('%j is corrected', async (brief, first) => {
    expect((await ids(brief))[0]).toBe(first);
  });

  test('an English word and a short name stay as they are', async () => {
    expect((await rank('winner, Acme')).interpretation.topics).toEqual([]);
  });
});

test.each([
  ['Publicité pour les chaussures de randonnée', 'multilingual embedding_model'],
  ['登山靴の広告', 'multilingual embedding_model'],
  ['zzyzx', 'No word of the brief'],
  ['Knitting', 'No product matches knitting'],
  ['Lipstick, no beauty content', 'ruled out by the exclusions'],
  ['Lipstick under $1 CPM', 'the condition "at most 1 USD CPM"'],
])('an empty answer to %j says why', async (brief, cause) => {
  expect(await rank(brief)).toMatchObject({
    ranked: [],
    interpretation: { empty_reason: expect.stringContaining(cause) },
  });
});

test('an empty answer names the filters when they caused it, and a full one has no reason', async () => {
  expect((await rank('sports', [], () => false)).interpretation.empty_reason).toContain('the filters');
  expect((await rank('sports')).interpretation).not.toHaveProperty('empty_reason');
});

test('an exclusion of a sensitive subject holds in other European languages', async () => {
  for (const brief of ['Sport für die Fans, kein Glücksspiel', 'Sport para los aficionados, sin apuestas']) {
    const found = await ids(brief);
    expect([found.includes('scores'), found.includes('odds')]).toEqual([true, false]);
  }
});
