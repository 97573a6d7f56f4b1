import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ServiceError } from '../../../src/errors.js';
import { workspace } from '../../support/workspace.js';
import { load } from '../load.js';
import { type TestCell, workbookParts, xlsx, zip } from '../xlsx.js';

const SEEDED = { seed: 20_301_231, numRuns: 20 };
const SHEET = 'xl/worksheets/sheet0.xml';
const ONE = { rows: [['name'], ['Banner']] };

const read = (content: Buffer, dir?: string) => load(content, { name: 'products.xlsx', dir });

async function cellUnder(heading: string, cell: TestCell, settings?: string) {
  const { products, skipped, warnings } = await read(
    zip(
      workbookParts(
        [
          {
            rows: [
              ['name', heading],
              ['A', cell],
            ],
          },
        ],
        settings,
      ),
    ),
  );
  return { ...products[0], skipped, warnings };
}

test.each<[string, string, TestCell, object]>([
  ['three decimals are not ambiguous', 'cpm', 1.234, { prices: [{ amount: 1.234, currency: 'USD' }] }],
  [
    'a format gives the currency',
    'cpm',
    { value: 9, format: '#,##0.00\\ [$€-407];[Red]-0' },
    { prices: [{ amount: 9, currency: 'EUR' }] },
  ],
  ['a quoted code gives the currency', 'cpm', { value: 9, format: '"CHF" 0.00' }, { prices: [{ currency: 'CHF' }] }],
  ['padding and a locale give none', 'cpm', { value: 9, format: '[$-407]0.00_€' }, { prices: [{ currency: 'USD' }] }],
  [
    'a formula gives its value',
    'cpm',
    { xml: '<f>0.1+0.2</f><v>0.30000000000000004</v>' },
    { prices: [{ amount: 0.3 }] },
  ],
  [
    'a formula gives its text',
    'description',
    { attributes: 't="str"', xml: '<f>B1</f><v>a_x000A_b</v>' },
    { description: 'a\nb' },
  ],
  [
    'an error is not a missing price',
    'cpm',
    { attributes: 't="e"', xml: '<v>#REF!</v>' },
    { skipped: [{ row: 2, field: 'cpm' }] },
  ],
  ['a date is not a price', 'cpm', { value: 46_154, format: 'd-mmm' }, { skipped: [{ field: 'cpm' }] }],
  ['a date', 'expires', { value: 47_515, format: 'dd/mm/yyyy' }, { expiresAt: Date.parse('2030-02-01') }],
  [
    'a time',
    'expires',
    { value: 47_515.770_833_333, format: 'm/d/yy h:mm' },
    { expiresAt: Date.parse('2030-02-01T18:30Z') },
  ],
  ['an id keeps its zeros', 'id', { value: 7, format: '0000' }, { id: '0007' }],
  ['a long id keeps its digits', 'id', 4_006_381_333_931, { id: '4006381333931' }],
  ['a percentage', 'viewability', { value: 0.07, format: '0%' }, { extra: { viewability: '7%' } }],
  ['a boolean', 'is_custom', { attributes: 't="b"', xml: '<v>1</v>' }, { isCustom: true }],
  [
    'rich text',
    'description',
    { attributes: 't="inlineStr"', xml: '<x:is><x:r><x:t>a </x:t></x:r><r><t>b</t></r><rPh><t>c</t></rPh></x:is>' },
    { description: 'a b' },
  ],
])('%s', async (_, heading, cell, expected) => {
  expect(await cellUnder(heading, cell)).toMatchObject(expected);
});

test('dates may count from 1904', async () => {
  const { expiresAt } = await cellUnder(
    'expires',
    { value: 46_053, format: 'yyyy-mm-dd' },
    '<workbookPr date1904="true"/>',
  );
  expect(expiresAt).toBe(Date.parse('2030-02-01'));
});

test('a formula that was never calculated is not a price of 0', async () => {
  const expected = { skipped: [{ field: 'cpm' }], warnings: [expect.stringContaining('without their values')] };
  expect(await cellUnder('cpm', { xml: '<f>2*3</f><v/>' })).toMatchObject(expected);
  expect(await cellUnder('cpm', { xml: '<f>2*3</f><v>0</v>' }, '<calcPr fullCalcOnLoad="1"/>')).toMatchObject(expected);
});

test('the catalogue is found among other sheets and below a title, and what is left out is named', async () => {
  const { products, skipped, warnings } = await read(
    xlsx(
      { name: 'Read me', rows: [['Rates for 2030']] },
      {
        name: 'Old',
        hidden: true,
        rows: [
          ['id', 'name', 'cpm', 'formats'],
          ['o', 'Old'],
        ],
      },
      { name: 'Contacts', rows: [['name', 'phone'], ['Ann']] },
      {
        name: 'Q1',
        from: 40,
        rows: [['Our rates'], [], [null, 'name', 'cpm'], [null, 'Banner', 4], [null, 'Video', 'x']],
        after: '<mergeCell ref="A40:C41"/><mergeCell ref="C43:C44"/>',
      },
    ),
  );
  expect({ products, skipped }).toMatchObject({ products: [{ name: 'Banner' }], skipped: [{ row: 44 }] });
  expect(warnings).toEqual([
    expect.stringContaining("'Q1' is read, and not 'Contacts'"),
    expect.stringContaining('C43:C44'),
  ]);
});

test('a stray cell in the far corner costs nothing', async () => {
  const parts = workbookParts([ONE]);
  parts[SHEET] = parts[SHEET].replace('</sheetData>', '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>$&');
  expect(await read(zip(parts))).toMatchObject({ products: [{ name: 'Banner' }], skipped: [{ row: 1_048_576 }] });
});

const parts = workbookParts([ONE]);
test.each<[string, () => Buffer, string]>([
  ['unpacks to too much', () => zip(parts, { [SHEET]: 2 ** 28 }), '200 MB, once unpacked'],
  ['understates its size', () => zip(parts, { [SHEET]: 10 }), 'larger, once unpacked, than it declares'],
  ['has a huge cell', () => zip({ ...parts, [SHEET]: `<worksheet>${' '.repeat(2 ** 21)}` }), '1 MB in a cell'],
  ['nests without end', () => zip({ ...parts, [SHEET]: '<a>'.repeat(100) }), 'nests too deeply'],
  ['is cut short', () => xlsx(ONE).subarray(0, 300), 'damaged'],
  ['has a sheet that is cut short', () => zip({ ...parts, [SHEET]: parts[SHEET].slice(0, -30) }), 'cut short'],
  ['is another kind of zip file', () => zip({ 'content.xml': '<a/>' }), 'not an Excel workbook'],
  ['is an old or encrypted workbook', () => Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'has a password'],
  ['has no header', () => xlsx({ rows: [['a', 'b']] }), "header with a 'name' column"],
])('a file that %s is refused with the cause', async (_, content, message) => {
  await expect(read(content())).rejects.toThrow(message);
});

test('a workbook reads as the same table saved as CSV', async () => {
  const dir = workspace();
  const words = fc
    .string({ unit: fc.constantFrom(...'ab é€,;<&"\n'.split('')), maxLength: 8 })
    .map((text) => `x${text}y`);
  const row = fc.tuple(
    words,
    fc.option(words),
    fc.option(fc.nat(10_000_000)),
    fc.option(fc.integer({ min: 47_000, max: 50_000 })),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 5 }), async (rows) => {
      const header = ['name', 'notes', 'cpm', 'expires'];
      const cells = rows.map(([name, notes, cents, day]) => [
        name,
        notes,
        cents && { value: cents / 100, format: '"£"0.00' },
        day && { value: day, format: 'd mmm yy' },
      ]);
      const lines = rows.map(([name, notes, cents, day]) =>
        [name, notes ?? '', cents ? `£${(cents / 100).toFixed(2)}` : (cents ?? ''), day ?? ''].map(
          (cell) => `"${String(cell).replaceAll('"', '""')}"`,
        ),
      );
      const csv = await load([header, ...lines].join('\n'), { dir });
      expect(await read(xlsx({ rows: [header, ...cells] }), dir)).toEqual({ ...csv, type: 'xlsx' });
    }),
    SEEDED,
  );
});

test('a damaged workbook gives products or a file error, and nothing else', async () => {
  const dir = workspace();
  const whole = xlsx(ONE);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 4, max: whole.length - 1 }), fc.nat(255), async (at, byte) => {
      const outcome = await read(Buffer.from(whole).fill(byte, at, at + 1), dir).catch((error: Error) => error);
      expect(outcome instanceof ServiceError || 'products' in outcome, String(at)).toBe(true);
    }),
    { ...SEEDED, numRuns: 30 },
  );
});
