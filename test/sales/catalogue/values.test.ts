import { describe, expect, test } from 'vitest';
import { load } from '../load.js';

/** Loads one product for each value. */
function column(heading: string, values: string[], currency?: string) {
  const rows = values.map((value, index) => `P${index},"${value.replaceAll('"', '""')}"`);
  return load([`name,${heading}`, ...rows].join('\n'), { currency });
}

describe('prices', () => {
  test.each([
    ['$12.50', 12.5, 'USD'],
    ['12,50 €', 12.5, 'EUR'],
    ['£1,250.75', 1250.75, 'GBP'],
    ['1.250,75', 1250.75, 'USD'],
    ['1\u202F250,75', 1250.75, 'USD'],
    ["CHF 1'250.-", 1250, 'CHF'],
    ['1,000,000', 1e6, 'USD'],
    ['$8 CAD', 8, 'CAD'],
    ['$9 CPM', 9, 'USD'],
    ['0.125', 0.125, 'USD'],
    ['.5', 0.5, 'USD'],
    ['0', 0, 'USD'],
  ])('%s is %d %s', async (text, amount, currency) => {
    expect((await column('cpm', [text])).products[0].prices).toMatchObject([{ amount, currency }]);
  });

  test.each(['-5', '(5)', '10-15', '5k', '12%', '1.2.3', '#N/A', '1,23,4', '€5 USD'])(
    '%s is reported',
    async (text) => {
      expect((await column('cpm', [text])).skipped).toMatchObject([{ row: 2, field: 'cpm' }]);
    },
  );

  test("1.250 follows the file's decimal mark, or is reported as ambiguous", async () => {
    const amounts = async (values: string[]) =>
      (await column('cpm', values)).products.map(({ prices }) => prices[0].amount);
    expect(await amounts(['1.250', '3.50'])).toEqual([1.25, 3.5]);
    expect(await amounts(['1.250', '3,50'])).toEqual([1250, 3.5]);
    expect(await amounts(['1.250', '3,50', '4.50'])).toEqual([3.5, 4.5]);
    expect((await column('cpm', ['1.250', '3'])).skipped).toEqual([
      { row: 2, field: 'cpm', message: "'1.250' could be 1250 or about 1. Write 1250 or 1.2500." },
    ]);
  });

  test("the currency comes from the cell, the heading, its column or the tenant's, and they must agree", async () => {
    expect((await column('CPM (€)', ['5'])).products[0].prices[0].currency).toBe('EUR');
    expect((await column('cpm', ['$5'], 'AUD')).products[0].prices[0].currency).toBe('AUD');
    expect((await column('cpm', ['$5'], 'GBP')).skipped[0].message).toContain('could be in USD or CAD');
    const { products, skipped } = await load('name,cpm,currency\nA,$5,cad\nB,€5,USD');
    expect(products[0].prices[0].currency).toBe('CAD');
    expect(skipped).toMatchObject([{ row: 3, field: 'cpm' }]);
  });

  test('a price is fixed or a floor as the row says, and a missing one is not invented', async () => {
    const { products } = await load(
      'name,delivery_type,is_fixed_price,cpm,floor\nA,Guaranteed,,5,\nB,Non-Guaranteed,,5,\nC,auction,YES,5,\nD,,,5,2\nE,,,TBD,\n',
    );
    expect(products.map(({ prices }) => prices.map(({ fixed, amount }) => [fixed, amount]))).toEqual([
      [[true, 5]],
      [[false, 5]],
      [[true, 5]],
      [
        [true, 5],
        [false, 2],
      ],
      [],
    ]);
  });
});

describe('dates', () => {
  test.each([
    ['2030-12-31', '2030-12-31T00:00:00Z'],
    ['2030-12-31 18:30:00+02:00', '2030-12-31T16:30:00Z'],
    ['2030-12-31T18:30:00.250Z', '2030-12-31T18:30:00.250Z'],
    ['12/31/2030 12:05 AM', '2030-12-31T00:05:00Z'],
    ['31.12.2030', '2030-12-31T00:00:00Z'],
    ['31-Dec-30', '2030-12-31T00:00:00Z'],
    ['Tuesday, December 31st, 2030', '2030-12-31T00:00:00Z'],
    ['47848', '2030-12-31T00:00:00Z'],
  ])('%s is %s', async (text, moment) => {
    expect((await column('expires_at', [text])).products[0].expiresAt).toBe(Date.parse(moment));
  });

  test.each(['2030-02-30', '13/13/2030', 'soon', '2030', '2030-12-31 25:00'])('%s is reported', async (text) => {
    expect((await column('expires_at', [text])).skipped).toMatchObject([{ row: 2, field: 'expires_at' }]);
  });

  test("01/02/2030 follows the file's date order, or is reported as ambiguous", async () => {
    const first = async (other: string) => (await column('expires_at', ['01/02/2030', other])).products[0].expiresAt;
    expect(await first('31/12/2030')).toBe(Date.parse('2030-02-01'));
    expect(await first('12/31/2030')).toBe(Date.parse('2030-01-02'));
    expect((await column('expires_at', ['01/02/2030'])).skipped[0].message).toContain('2030-02-01 or 2030-01-02');
  });
});

describe('lists', () => {
  test.each([
    'US|GB',
    'usa, uk',
    'United States; United Kingdom',
    '["US","GB"]',
    "['US', 'GB']",
    '{US,GB}',
    'US/UK',
    'US GB',
  ])('%s is two countries', async (text) => {
    expect((await column('countries', [text])).products[0].countries).toEqual(['US', 'GB']);
  });

  test('worldwide is no restriction, and an unknown country is reported rather than dropped', async () => {
    const { products, skipped } = await column('countries', ['Worldwide', 'Trinidad and Tobago', 'US|Narnia']);
    expect(products.map(({ countries }) => countries)).toEqual([[], ['TT']]);
    expect(skipped).toMatchObject([{ row: 4, message: expect.stringContaining("has 'Narnia'") }]);
  });

  test("channels get AdCP's names, and an unknown one stays searchable, with a warning", async () => {
    const { products, warnings } = await column('channels', ['Video, Connected TV, Audio', 'skywriting']);
    expect(products[0].channels).toEqual(['olv', 'ctv', 'streaming_audio']);
    expect(products[1]).toMatchObject({ channels: [], extra: { channels: 'skywriting' } });
    expect(warnings).toEqual([expect.stringContaining("Row 3: 'skywriting' is not an AdCP channel")]);
  });
});
