import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ServiceError } from '../../../src/errors.js';
import { BadValue, Notation, readAmount, readDate } from '../../../src/sales/catalogue/values.js';
import { workspace } from '../../support/workspace.js';
import { load } from '../load.js';

const SEEDED = { seed: 20_301_231, numRuns: 150 };

const words = fc
  .string({ unit: fc.constantFrom(...'ab é€,;|"\t\n{}[]\'\\'.split('')), maxLength: 12 })
  .map((text) => `x${text}y`);

function settled() {
  const notation = new Notation();
  notation.settle();
  return notation;
}

test('products survive any CSV variant, and JSON loads the same', async () => {
  const dir = workspace();
  const rows = fc.array(fc.record({ name: words, description: words, cents: fc.nat(10_000_000) }), {
    minLength: 1,
    maxLength: 5,
  });
  const dialect = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t', '|'),
    lineEnd: fc.constantFrom('\n', '\r\n'),
    encoding: fc.constantFrom<BufferEncoding>('utf8', 'utf16le'),
    locale: fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN'),
  });
  await fc.assert(
    fc.asyncProperty(rows, dialect, async (products, { delimiter, lineEnd, encoding, locale }) => {
      const objects = products.map(({ name, description, cents }, index) => ({
        id: `p${index}`,
        name,
        description,
        cpm: cents / 100,
      }));
      const lines = objects.map(({ id, name, description, cpm }) =>
        [id, name, description, cpm.toLocaleString(locale, { minimumFractionDigits: 2 })].map(
          (cell) => `"${cell.replaceAll('"', '""')}"`,
        ),
      );
      const text = [Object.keys(objects[0]), ...lines].map((cells) => cells.join(delimiter)).join(lineEnd);
      const sheet = await load(Buffer.from(`\uFEFF${text}`, encoding), { dir });
      expect(
        sheet.products.map(({ id, name, description, prices }) => ({ id, name, description, cpm: prices[0].amount })),
      ).toEqual(objects);
      expect(await load(objects, { dir, name: 'products.json' })).toEqual({ ...sheet, type: 'json' });
    }),
    SEEDED,
  );
});

test('a whole number in any locale is read correctly or reported, never misread', () => {
  fc.assert(
    fc.property(fc.nat(99_999_999), fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN'), (value, locale) => {
      const text = value.toLocaleString(locale);
      if (/^\d{1,3}[.,]\d{3}$/.test(text)) expect(() => readAmount(text, settled())).toThrow(BadValue);
      else expect(readAmount(text, settled())?.value).toBe(value);
    }),
    { ...SEEDED, numRuns: 500 },
  );
});

test('a date in any locale is read correctly or reported, never misread', () => {
  const days = fc.integer({ min: 20_000, max: 30_000 }).map((day) => new Date(day * 86_400_000));
  fc.assert(
    fc.property(days, fc.constantFrom('en-US', 'en-GB', 'de-DE', 'sv-SE'), (date, locale) => {
      const text = date.toLocaleDateString(locale, { timeZone: 'UTC' });
      const hasTwoReadings =
        locale !== 'sv-SE' && date.getUTCDate() <= 12 && date.getUTCDate() !== date.getUTCMonth() + 1;
      if (hasTwoReadings) expect(() => readDate(text, settled())).toThrow(BadValue);
      else expect(readDate(text, settled())).toBe(date.getTime());
    }),
    { ...SEEDED, numRuns: 500 },
  );
});

test('any content yields products with unique ids, skipped rows, or a file error', async () => {
  const dir = workspace();
  const fields =
    'id name cpm floor_price expires_at formats sizes channels countries pricing pricing_options currency status __proto__'.split(
      ' ',
    );
  const json = fc
    .array(fc.dictionary(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 })
    .map((rows) => ({ name: 'products.json', text: JSON.stringify(rows.map((row) => ({ name: 'A', ...row }))) }));
  const sheet = fc
    .string({ unit: fc.constantFrom(...'a1.,;"\n[{ -'.split('')), maxLength: 60 })
    .map((text) => ({ name: 'products.csv', text: `${fields.join()}\n${text}` }));
  const noise = fc.record({
    name: fc.constantFrom('products.csv', 'products.json'),
    text: fc.string({ unit: fc.constantFrom(...'a1,:"\n[]{}/'.split('')) }),
  });
  await fc.assert(
    fc.asyncProperty(fc.oneof(json, sheet, noise), async ({ name, text }) => {
      const outcome = await load(text, { dir, name }).catch((error: unknown) => error as Error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(ServiceError);
      else expect(new Set(outcome.products.map(({ id }) => id)).size).toBe(outcome.products.length);
    }),
    { ...SEEDED, numRuns: 400 },
  );
});
