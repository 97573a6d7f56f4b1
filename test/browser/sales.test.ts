import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN, issue, listen } from '../api/http/fixtures.js';
import { startService } from '../support/service.js';
import { auditLooks } from './audit.js';
import { button, field, hasFocus, link, shows, signIn, visit } from './browser.js';
import { openRelay } from './relay.js';

const MARKUP = '<img src="/x" onerror="alert(1)">';
const SHEET = 'agents/tenants/daily/products.csv';
const DAILY = {
  'agents/tenants/daily/tenant.json': { name: 'The Daily' },
  [SHEET]: [
    'product_id,name,description,cpm,channels',
    'SKU-1041,Match highlights,Video before football highlights for sports fans,22.5,olv',
    'SKU-1042,Betting tips,Football odds and gambling,9,display',
    `SKU-1043,${'Unbroken'.repeat(12)},Football ${MARKUP.replaceAll('"', "'")},3,display`,
    'SKU-1044,,A row without a name,3,display',
    ...Array.from({ length: 25 }, (_, n) => `SKU-2${n},Garden banner ${n},Beside gardening advice,4,display`),
  ].join('\n'),
};

const products = (page: Page) => field(page, 'Products').getByRole('heading').allInnerTexts();

async function choose(page: Page, name: string, text: string) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Choose a file').press('Enter')]);
  await chooser.setFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) });
}

test('shows each ranking as it arrives, with names, prices, its reading and its ranker', async () => {
  let answer!: () => void;
  const asked = new Promise<void>((resolve) => (answer = resolve));
  const url = await listen(async (_request, response) => {
    await asked;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ items: [{ product_id: 'P-7', reason: `Stadium screens ${MARKUP}` }] }));
  });
  const service = await startService({
    env: { ORCH_TIMEOUT_MS_DEFAULT: '600000' },
    files: {
      ...DAILY,
      'agents/tenants/radio/tenant.json': { name: 'City Radio', model: 'openai:no-key', fallback: true },
      'agents/tenants/radio/products.csv': 'product_id,name,description\nR1,Sports hour,Spots in football talk',
      'agents/tenants/bare/tenant.json': { name: 'Bare Media' },
      'agents/external_agents.yaml': { agents: [{ name: 'partner', url }] },
    },
  });
  const page = await visit(`${service.url}/#/sales`);
  const brief = 'football for sports fans, under $30 CPM, no gambling';
  await page.getByLabel('Brief').fill(brief);
  await button(page, 'Rank').click();
  const daily = field(page, 'Ranking of The Daily');
  await shows(daily, /built-in ranker[^]*About[^]*football[^]*Without\s+gambling\s+Conditions[^]*30/);
  await shows(daily, /Match highlights[^]*22\.50 USD CPM[^]*SKU-1041/);
  expect(await daily.innerText()).not.toContain('Betting tips');
  await shows(field(page, 'Ranking of City Radio'), /A fallback[^]*Sports hour[^]*No price given/);
  await shows(field(page, 'Ranking of Bare Media'), 'It returned no ranking');
  await shows(page.getByRole('status'), 'Waiting for external agents');
  answer();
  await shows(field(page, 'Ranking of partner'), new RegExp(`External[^]*P-7[^]*${MARKUP.slice(0, 13)}`));
  await page.getByRole('status').waitFor({ state: 'detached' });
  await auditLooks(page, 'sales');

  await link(daily, 'Match highlights').click();
  await expect.poll(() => products(page)).toEqual(['Match highlights']);
  await page.goBack();
  await shows(daily, 'Match highlights');
  await page.reload();
  expect(await page.getByLabel('Brief').inputValue()).toBe(brief);

  await page.getByLabel('Publisher').selectOption('The Daily');
  await page.getByLabel('Brief').fill('football under $1 CPM');
  await button(page, 'Rank').click();
  await shows(daily, 'ruled out by the condition');
  expect(await page.getByRole('region', { name: /^Ranking of/ }).count()).toBe(1);
});

test('browses and searches a catalogue, and replaces it only after a preview', async () => {
  const service = await startService({ files: DAILY });
  const relay = await openRelay(service.url);
  const page = await visit(`${relay.url}/#/sales`, { failures: /400|net::ERR/ });
  await link(page, 'The Daily').click();
  await page.getByText('1 skipped row').click();
  await shows(field(page, 'Skipped rows'), /5\s+name/);
  await link(page, 'Next page').click();
  await expect.poll(() => products(page)).toEqual(['Garden banner 22', 'Garden banner 23', 'Garden banner 24']);
  await page.getByRole('searchbox').fill('footb');
  await page.keyboard.press('Enter');
  await shows(page, /3 products found[^]*22\.50 USD CPM[^]*<img src/);
  await page.getByText('Details').first().click();
  await auditLooks(page, 'catalogue');

  const upload = field(page, 'Upload');
  await choose(page, 'empty.csv', 'name,cpm\n');
  await shows(upload, /This file cannot be used[^]*gives no product/);
  const spring = 'name,cpm\r\nSpring banner,5\r\n,6\r\nSummer banner,7\r\n';
  await choose(page, 'spring.csv', spring);
  await shows(upload, /spring\.csv gives 2 products\. 1 row would be skipped[^]*3\s+name/);
  await page.getByText('1 skipped row').click();
  await auditLooks(page, 'catalogue-upload');
  await button(page, 'Cancel').click();
  await hasFocus(button(page, 'Choose a file'));
  expect(readFileSync(join(service.dir, SHEET), 'utf8')).toBe(DAILY[SHEET]);

  await choose(page, 'spring.csv', spring);
  relay.loses = /products$/;
  await button(page, 'Replace 28 products with 2').click();
  await shows(upload, 'may or may not have been replaced');
  relay.loses = undefined;
  await upload.getByRole('button', { name: /^Replace/ }).click();
  await expect.poll(() => products(page)).toEqual(['Spring banner', 'Summer banner']);
  expect(readFileSync(join(service.dir, SHEET), 'utf8')).toBe(spring);
});

test("opens a publisher's token at its catalogues, and offers it no upload", async () => {
  const service = await startService({ files: DAILY, env: { ADMIN_TOKEN } });
  const { token } = await issue(service, { name: 'buyer', tenants: ['daily'] });
  const page = await visit(service.url, { failures: /401/ });
  await signIn(page, token);
  await link(page, 'The Daily').click();
  expect(await page.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual(['Sales agents']);
  await page.getByRole('searchbox').fill('zeppelin');
  await page.keyboard.press('Enter');
  await shows(page, 'No product matches');
  expect(await field(page, 'Upload').count()).toBe(0);
});
