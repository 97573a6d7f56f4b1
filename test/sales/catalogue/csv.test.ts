import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadCatalogue } from '../../../src/sales/catalogue/load.js';
import { LIMITS } from '../../../src/schemas/limits.js';
import { workspace } from '../../support/workspace.js';
import { load } from '../load.js';

const CLEAN = 'product_id,name,description,cpm\np1,Café Crème,"Front page, all day",12.50\n';

describe('a messy spreadsheet export loads like a clean one', () => {
  test.each<[string, string | Uint8Array]>([
    ['with a byte-order mark', `\uFEFF${CLEAN}`],
    [
      'in UTF-16 with tabs',
      Buffer.from('\uFEFFproduct_id\tname\tdescription\tcpm\r\np1\tCafé Crème\tFront page, all day\t12.50', 'utf16le'),
    ],
    ['in Windows-1252', Buffer.from(CLEAN, 'latin1')],
    [
      'with semicolons and decimal commas',
      'sep=;\nproduct_id;name;description;cpm\np1;Café Crème;Front page, all day;12,50',
    ],
    ['with a title and blank rows', `Rate card,,,\n"Confidential, 2030"\n,,,\n${CLEAN}\n,,,\n`],
    ['under a title that is a column name', `Product\n${CLEAN}`],
    [
      'with other headings',
      ' SKU ,Product Name (required),DETAILS,Rate (CPM)\np1,Café Crème,"Front page, all day",$12.50',
    ],
    [
      'with spaces after the commas',
      'product_id, name, description, cpm\np1, Café Crème , "Front page, all day" , 12.50',
    ],
    ['with old Mac line ends', CLEAN.replaceAll('\n', '\r')],
    ['with its header repeated', `${CLEAN}product_id,name,description,cpm\n`],
    ['with decomposed accents and invisible marks', CLEAN.normalize('NFD').replace('p1', '\u200Bp1\0')],
  ])('%s', async (_, content) => {
    const clean = await load(CLEAN);
    expect(clean.products).toMatchObject([
      { id: 'p1', name: 'Café Crème', prices: [{ amount: 12.5, currency: 'USD' }] },
    ]);
    expect(await load(content)).toEqual(clean);
  });
});

test('the euro sign of Windows-1252 is a currency', async () => {
  const { products } = await load(Buffer.from('name;cpm\nA;12,50 \x80', 'latin1'));
  expect(products[0].prices).toMatchObject([{ amount: 12.5, currency: 'EUR' }]);
});

test('a bad row is skipped under the number that a spreadsheet shows, and the others load', async () => {
  const { products, skipped } = await load('Rate card\n\nname,Rate\n"Two\nlines",1\nB,cheap\n,3\nD,4\nTotal,8');
  expect(products.map(({ name }) => name)).toEqual(['Two\nlines', 'D']);
  expect(skipped).toEqual([
    { row: 5, field: 'Rate', message: expect.stringContaining("'cheap' is not an amount") },
    { row: 6, field: 'name', message: expect.stringContaining('no name') },
    { row: 8, field: 'name', message: expect.stringContaining('a sum') },
  ]);
});

test('a row with shifted cells is skipped, and a short row gets a warning', async () => {
  const { products, skipped, warnings } = await load('name,description,cpm\nA,Rooms for 2,3,9.00\nB,cut off');
  expect(products.map(({ name }) => name)).toEqual(['B']);
  expect(skipped).toMatchObject([{ row: 2, message: expect.stringContaining('4 cells and the header 3') }]);
  expect(warnings).toEqual([expect.stringMatching(/^Row 3: there are fewer cells/)]);
});

test('a quote that is never closed does not silently drop rows', async () => {
  await expect(load('name,cpm\nA,1\n"B,2\nC,3\n')).rejects.toThrow(/^products\.csv:3: a quote is opened/);
  const { skipped } = await load('name,description,cpm\nA,"open,1\nB,"closed",2\nC,55" screens,3');
  expect(skipped).toMatchObject([{ row: 2, field: 'description', message: expect.stringContaining('next rows') }]);
});

test('two columns that disagree on one field are reported', async () => {
  const { products, skipped } = await load('name,cpm,CPM\nA,1,2\nB,3,3');
  expect(products.map(({ name }) => name)).toEqual(['B']);
  expect(skipped).toMatchObject([{ row: 2, field: 'CPM' }]);
});

test('other columns are kept as text, whatever their names', async () => {
  const { products, warnings } = await load('name,Audience,__proto__,Price (per day),type\nA,runners,x,500,takeover');
  expect(Object.entries(products[0].extra!)).toEqual([
    ['Audience', 'runners'],
    ['__proto__', 'x'],
    ['Price (per day)', '500'],
    ['type', 'takeover'],
  ]);
  expect(products[0].prices).toEqual([]);
  expect(warnings).toEqual([
    expect.stringContaining("'Price (per day)' is only searched"),
    expect.stringContaining("under 'type' does not read as delivery_type"),
  ]);
});

test("an ad server's export gives formats from kinds and sizes, and leaves out what is off sale", async () => {
  const { products, skipped } = await load(
    'id,name,status,sizes,ad_formats,inventory_type,floor_price_cpm,geo_targets\n' +
      'a,Top,ACTIVE,728x90|970x250,banner,display,4.00,US|US-NY\nb,Old,ARCHIVED,300x250,banner,display,1.00,US',
  );
  expect(products).toMatchObject([
    {
      formats: ['display_728x90', 'display_970x250'],
      channels: ['display'],
      countries: ['US'],
      deliveryType: 'non_guaranteed',
      prices: [{ fixed: false, amount: 4 }],
    },
  ]);
  expect(skipped).toMatchObject([{ row: 3, field: 'status' }]);
});

test('ids come from names, stay with their products when the sheet is sorted, and are never repeated', async () => {
  const rows = [',Home Page!,1', ',Twin,2', ',Twin,3', ',首页,4', 'taken,Own id,5', ',Taken,6'];
  const idsByPrice = async (lines: string[]) => {
    const { products } = await load(['id,name,cpm', ...lines].join('\n'));
    return Object.fromEntries(products.map(({ id, prices }) => [prices[0].amount, id]));
  };
  const ids = await idsByPrice(rows);
  expect(ids).toMatchObject({ 1: 'home_page', 4: '首页', 5: 'taken' });
  expect(new Set(Object.values(ids)).size).toBe(6);
  expect(await idsByPrice(rows.toReversed())).toEqual(ids);

  const { skipped } = await load('id,name\n007,A\n007,B\n1.23457E+11,C');
  expect(skipped).toMatchObject([
    { row: 3, message: expect.stringContaining("Row 2 already has the id '007'") },
    { row: 4, message: expect.stringContaining('rounded') },
  ]);
});

test('an empty sheet has no products, and one with no name column is broken', async () => {
  expect((await load('')).products).toEqual([]);
  expect((await load('name,cpm\n')).products).toEqual([]);
  await expect(load('foo,cpm\nA,1')).rejects.toMatchObject({
    type: 'agent_config_error',
    message: expect.stringMatching(/^products\.csv: .*'name' column/),
  });
});

test('a catalogue over either limit is refused', async () => {
  await expect(load(`name\n${'x\n'.repeat(LIMITS.catalogueProducts + 1)}`)).rejects.toThrow('200,000 products at most');
  const file = {
    path: join(workspace(), 'unread'),
    label: 'products.csv',
    size: LIMITS.catalogueBytes + 1,
    version: '1',
  };
  await expect(loadCatalogue(file, { currency: 'USD' })).rejects.toThrow('200 MB at most');
});
