import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { product, testRanker } from './fixtures.js';

describe('matching', () => {
  const products = [
    product('golf', 'Golf coverage'),
    product('sport', 'All the sport'),
    product('hoops', 'NBA nights'),
    product('food', 'Crème brûlée recipes'),
    product('tokyo', '東京の旅行ガイド'),
    product('sheet', 'Articles', { extra: { content_categories: 'IAB2|IAB2-10' } }),
  ];

  test('puts a synonym before a broader term, and that before a sibling', async () => {
    const { ids } = await testRanker(products);
    expect(await ids('basketball')).toEqual(['hoops', 'sport', 'golf']);
  });

  test('finds narrower terms, other columns, unaccented spellings and unspaced scripts', async () => {
    const { ids } = await testRanker(products);
    expect((await ids('sports')).toSorted()).toEqual(['golf', 'hoops', 'sport']);
    expect(await ids('automotive')).toEqual(['sheet']);
    expect(await ids('CREME BRULEE')).toEqual(['food']);
    expect(await ids('旅行')).toEqual(['tokyo']);
  });

  test('returns nothing when nothing fits, and everything for a brief with no subject', async () => {
    const { ids } = await testRanker(products);
    expect(await ids('zzyzx')).toEqual([]);
    expect(await ids('Show me all your products')).toEqual(products.map(({ id }) => id));
  });

  test('applies the filter before the limit, and keeps catalogue order in a tie', async () => {
    const { ids } = await testRanker(Array.from({ length: 300 }, (_, at) => product(`p${at}`, 'Golf')));
    expect(await ids('golf', { limit: 3, accept: ({ id }) => id.endsWith('7') })).toEqual(['p7', 'p17', 'p27']);
  });

  test('says in one sentence what matched', async () => {
    const rest = { cpm: 12, countries: ['GB'], deliveryType: 'guaranteed' as const };
    const { rank } = await testRanker([product('a', 'Soccer highlights', rest), ...products]);
    const { ranked, ranker } = await rank('Premier League, guaranteed, in London, under $15 CPM');
    expect(ranker).toBe('builtin');
    expect(ranked[0]?.reason).toBe(
      'Matches "premier league" (soccer); covers London; is guaranteed; is within the price limit at 12 USD CPM.',
    );
  });

  test('returns each product once, with a reason and a descending score from 0 to 1', async () => {
    const { rank } = await testRanker(products);
    const word = fc.constantFrom(...'golf no sport cheap kids under $5 CPM US only video recipes , 18-34'.split(' '));
    await fc.assert(
      fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 12 }), async (words) => {
        const { ranked } = await rank(words.join(' '));
        const scores = ranked.map(({ score }) => score!);
        expect(scores).toEqual(scores.toSorted((a, b) => b - a));
        expect(ranked.every(({ score, reason }) => score! > 0 && score! <= 1 && reason.endsWith('.'))).toBe(true);
        expect(new Set(ranked.map((item) => item.product)).size).toBe(ranked.length);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('exclusions', () => {
  const products = [
    product('casino', 'Sports odds, poker and blackjack'),
    product('warned', 'Sports scores', { policyCompliance: 'Contains betting content; no tracking' }),
    product('unrelated', 'Recipes', { policyCompliance: 'No gambling' }),
    product('scores', 'Sports scores'),
    product('clean', 'Sports scores', { policyCompliance: 'No gambling or alcohol advertising' }),
    product('open', 'Sports scores', { policyCompliance: 'Gambling advertisers accepted' }),
    product('prose', 'Sports scores, free of gambling'),
  ];

  test('remove the subject under any synonym, but keep a product that also excludes it', async () => {
    const { ids } = await testRanker(products);
    const found = await ids('sports, no gambling');
    expect(found.slice(0, 2).toSorted()).toEqual(['clean', 'prose']);
    expect(found.slice(2).toSorted()).toEqual(['open', 'scores']);
  });

  test('rank low a product whose policy refuses the advertiser', async () => {
    const { ids } = await testRanker(products);
    const found = await ids('A sportsbook wants sports fans');
    expect(found.slice(0, 4)).toEqual(['casino', 'warned', 'open', 'scores']);
  });

  test('leave out only the described part of a subject', async () => {
    const { ids } = await testRanker([product('loud', 'Noisy video games'), product('calm', 'Gentle video games')]);
    expect(await ids('video games, no noisy games')).toEqual(['calm']);
  });

  test('work on a word that the vocabulary lacks, but only demote after "without"', async () => {
    const { ids } = await testRanker([product('acme', 'Golf by Acme'), product('other', 'Golf by Zenith')]);
    expect(await ids('golf, excluding Acme')).toEqual(['other']);
    expect(await ids('golf without Acme')).toEqual(['other', 'acme']);
  });

  test('keep a product that can be bought outside the excluded country', async () => {
    const { ids } = await testRanker([
      product('ca', 'Golf', { countries: ['CA'] }),
      product('both', 'Golf', { countries: ['CA', 'US'] }),
      product('us', 'Golf', { countries: ['US'] }),
    ]);
    expect(await ids('golf, not in Canada')).toEqual(['us', 'both']);
  });
});

describe('conditions', () => {
  const products = [
    product('banner', 'Golf', { cpm: 4, channels: ['display'], countries: ['US'], deliveryType: 'non_guaranteed' }),
    product('tv', 'Golf', { cpm: 40, channels: ['ctv'], countries: ['DE'], deliveryType: 'guaranteed' }),
    product('pod', 'Golf', { cpm: 20, channels: ['podcast'], countries: ['GB'], formats: ['audio_60s'] }),
  ];

  test.each([
    ['golf on streaming TV', 'tv'],
    ['golf video', 'tv'],
    ['golf, 60-second spots', 'pod'],
    ['golf in Britain', 'pod'],
    ['golf in the DACH region', 'tv'],
    ['golf, reserved', 'tv'],
  ])('%s puts %s first', async (brief, first) => {
    const { ids } = await testRanker(products);
    expect((await ids(brief))[0]).toBe(first);
  });

  test('a price ceiling leaves out dearer products, and keeps one at the ceiling', async () => {
    const { ids } = await testRanker(products);
    expect(await ids('golf, max $20 CPM')).toEqual(['banner', 'pod']);
    expect(await ids('anything under $5 CPM')).toEqual(['banner']);
    expect(await ids('cheap golf')).toEqual(['banner', 'pod', 'tv']);
  });

  test('a ceiling in another currency is not compared', async () => {
    const { rank } = await testRanker(products);
    const { ranked } = await rank('golf under £5 CPM');
    expect(ranked.map(({ reason }) => reason)).toEqual(
      Array(3).fill('Matches "golf"; is priced in USD, which is not compared with GBP.'),
    );
  });

  test('"only" turns a preference into a requirement', async () => {
    const { ids } = await testRanker(products);
    expect(await ids('golf podcasts')).toHaveLength(3);
    expect(await ids('golf, podcasts only')).toEqual(['pod']);
    expect(await ids('golf, auction only')).not.toContain('tv');
  });
});

describe('ages', () => {
  const products = [
    product('verified', 'Games', { verifiedMinimumAge: 18 }),
    product('poker', 'Poker games'),
    product('gated', 'Games, 21+'),
    product('thirteen', 'Games', { verifiedMinimumAge: 13, targetedAges: 'teens' }),
    product('kids', 'Games', { targetedAges: 'children' }),
    product('older', 'Games', { targetedAges: '55+' }),
  ];

  test.each(['games for kids', 'games for ages 6-10', 'games for under 12s', 'games beside kids TV'])(
    '%s get nothing restricted',
    async (brief) => {
      const { ids } = await testRanker(products);
      expect(await ids(brief)).toEqual(['kids', 'older']);
    },
  );

  test('teenagers get what is verified for their age', async () => {
    const { ids } = await testRanker(products);
    expect(await ids('games for teens')).toEqual(['thirteen', 'kids', 'older']);
  });

  test('a brief for adult goods excludes products for minors', async () => {
    const { ids } = await testRanker(products);
    expect((await ids('games for a beer brand')).toSorted()).toEqual(['gated', 'older', 'poker', 'verified']);
  });

  test('a product aimed at the ages of the brief comes first', async () => {
    const { ids } = await testRanker(products);
    expect((await ids('games for retirees'))[0]).toBe('older');
  });
});
