import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readBrief } from '../../../src/sales/ranking/brief.js';
import { loadVocabulary } from '../../../src/sales/ranking/vocabulary.js';

const vocabulary = await loadVocabulary();
function read(text: string) {
  const steps = readBrief(text, vocabulary);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}
const denied = (text: string) => read(text).denied.map(({ mentions }) => mentions.map((m) => m.text).join(' '));
const wanted = (text: string) => read(text).wanted.flatMap((mention) => (mention.concept ? mention.text : []));

describe('what a brief rules out', () => {
  test.each([
    ['Sports, no gambling or casino', ['gambling', 'casino'], ['sports']],
    ['No gambling, alcohol or politics for our sports campaign', ['gambling', 'alcohol', 'politics'], ['sports']],
    ['no gambling, sports fans', ['gambling'], ['sports fans']],
    ['no gambling, video or audio', ['gambling'], ['video', 'audio']],
    ['no gambling, sports and fitness fans', ['gambling'], ['sports', 'fitness']],
    ['no news, cooking, or travel', ['news', 'cooking', 'travel'], []],
    ['no news, cooking and travel please', ['news', 'cooking', 'travel'], []],
    ['no gambling, alcohol, tobacco', ['gambling', 'alcohol', 'tobacco'], []],
    ['No gambling. Sports.', ['gambling'], ['sports']],
    ['no gambling/casino', ['gambling', 'casino'], []],
    ['no news and we want cooking', ['news'], ['cooking']],
    ['no news but lots of cooking', ['news'], ['cooking']],
    ['sports but not golf', ['golf'], ['sports']],
    ['anything but golf', ['golf'], []],
    ['golf, no sports betting', ['sports betting'], ['golf']],
    ["We don't want ads next to political content", ['political'], []],
    ['We don’t want to appear on news sites', ['news'], []],
    ['Do not place us alongside crime', ['crime'], []],
    ['Keep us away from hard news and politics', ['hard news', 'politics'], []],
    ['Nothing related to alcohol', ['alcohol'], []],
    ['Exclude: news, golf, cooking', ['news', 'golf', 'cooking'], []],
    ['Exclusions:\n- news\n- golf\n\nWe like cooking', ['news', 'golf'], ['cooking']],
    ['Avoid sensitive topics such as war, crime', ['sensitive topics', 'war', 'crime'], []],
    ['Avoid sensitive topics (war, news)', ['sensitive topics', 'war', 'news'], []],
    ['Travel. Alcohol, tobacco and gambling are not allowed.', ['alcohol', 'tobacco', 'gambling'], ['travel']],
    ['Our cooking brand sells toys so gambling is not allowed', ['gambling'], ['cooking', 'toys']],
    ['Sports, gambling excluded', ['gambling'], ['sports']],
    ['podcasts without shouting or true crime', ['shouting', 'true crime'], ['podcasts']],
    ['podcasts rather than radio', ['radio'], ['podcasts']],
    ['gambling-free sports', ['gambling'], ['sports']],
    ['non-political news', ['political'], ['news']],
    ['Europe excluding France', ['france'], ['europe']],
    ['a no-fee credit card', [], ['credit card']],
    ['a no annual fee credit card', [], ['credit card']],
  ])('%s', (text, out, kept) => {
    expect([denied(text), wanted(text)]).toEqual([out, kept]);
  });

  test.each([
    'not only sports but also news',
    'no preference between video and audio',
    'no more than $20 CPM for video',
    'people who have never tried investing',
    "we don't mind news",
    'a non-profit, on non-skippable video, for gluten-free bread',
    'non-guaranteed display',
    'not guaranteed is fine',
    'fans who never miss a soccer match',
  ])('nothing in: %s', (text) => {
    expect(denied(text)).toEqual([]);
  });
});

describe('price limits', () => {
  test.each([
    ['under $20 CPM', 20, 'USD', 'cpm'],
    ['CPM below 12.50', 12.5, undefined, 'cpm'],
    ['max CPM of £8', 8, 'GBP', 'cpm'],
    ['Max. $30 CPM', 30, 'USD', 'cpm'],
    ['15 EUR CPM or less', 15, 'EUR', 'cpm'],
    ['at most 7,50 € per thousand', 7.5, 'EUR', 'cpm'],
    ["we can't pay more than $25 CPM", 25, 'USD', 'cpm'],
    ['CPM must not exceed USD 30', 30, 'USD', 'cpm'],
    ['nothing above a $40 CPM', 40, 'USD', 'cpm'],
    ['a $10-$15 CPM', 15, 'USD', 'cpm'],
    ['between $10 and $15 CPM', 15, 'USD', 'cpm'],
    ['CPM <= 9', 9, undefined, 'cpm'],
    ['up to $2 per click', 2, 'USD', 'cpc'],
    ['a budget of $50,000', 50_000, 'USD', undefined],
    ['$25k budget', 25_000, 'USD', undefined],
  ])('%s', (text, amount, currency, model) => {
    const { limits, denied } = read(text);
    expect(limits.map((limit) => [limit.amount, limit.currencies[0], limit.model])).toEqual([
      [amount, currency, model],
    ]);
    expect(denied).toEqual([]);
  });

  test.each([
    'children under 13',
    'spots under 30 seconds',
    'at least $20 CPM',
    'households earning over $100,000',
    'cars under $30,000',
    'low CPM, for adults 18-34',
    'a low CPM for women under 35',
  ])('none in: %s', (text) => {
    expect(read(text).limits).toEqual([]);
  });

  test('an amount with no unit is only probably a CPM', () => {
    expect(read('video under $20').limits).toMatchObject([{ amount: 20, model: 'cpm', certain: false }]);
  });
});

describe('ages', () => {
  test.each([
    ['women 25-54', 25, 54],
    ['A18-49', 18, 49],
    ['6 to 11 year olds', 6, 11],
    ['aged between 30 and 45', 30, 45],
    ['the over 50s', 50, 99],
    ['kids under 13', 0, 12],
    ['the under-fives', 0, 4],
    ['teens', 13, 17],
    ['an app for 5-year-olds', 5, 5],
  ])('%s', (text, from, to) => {
    expect(read(text).ages).toEqual({ from, to });
  });

  test.each(['15-30 second spots', 'from June 3-10', 'over 20 markets', 'not for under 18s'])('none in: %s', (text) => {
    expect(read(text).ages).toBeUndefined();
  });

  test('a brief for parents mentions children without targeting them', () => {
    expect(read('parents of toddlers')).toMatchObject({ minors: undefined, concernsMinors: true });
    expect(read('toddlers and their parents').minors).toBeDefined();
  });
});

test('the country US is distinguished from the pronoun', () => {
  expect(wanted('Help us sell in the U.S. or the UK')).toEqual(['usa', 'uk']);
  expect(wanted('HELP US SELL TOYS')).toEqual(['toys']);
});

test('any text can be read, and every limit is a number', () => {
  const piece = fc.constantFrom(
    ...'no|not|non|-free|or|,|.|:|$|20|1,5|cpm|under|-|golf|aged|(|\n| |猫|__proto__'.split('|'),
  );
  const text = fc.array(fc.oneof(piece, piece, fc.string({ unit: 'binary', maxLength: 4 })), { maxLength: 30 });
  fc.assert(
    fc.property(text, fc.constantFrom('', ' '), (pieces, glue) =>
      read(pieces.join(glue)).limits.every(({ amount }) => Number.isFinite(amount)),
    ),
    { seed: 1, numRuns: 1000 },
  );
});
