import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN, issue } from '../api/http/fixtures.js';
import { agent, openBank } from '../runs/bank.js';
import { auditLooks } from './audit.js';
import { field, hasFocus, link, shows, signIn, visit } from './browser.js';

const rowsOf = async (page: Page) => (await page.locator('tbody tr').allInnerTexts()).map((row) => row.split('\t'));

test('totals runs by each grouping, keeps an unknown price unknown, and links each row to its runs', async () => {
  const bank = await openBank({
    env: { ADMIN_TOKEN },
    agents: {
      teller: agent({ tools: [], model_options: { price: { input: 2, output: 10 } } }),
      novel: agent({ tools: [], model: 'openai:unheard-of' }),
    },
    model: () => ({ text: 'Done.', usage: { prompt_tokens: 100_000, completion_tokens: 5000 } }),
  });
  const shop = await issue(bank.service, { name: 'shop', agents: ['*'] });
  await bank.run({ message: 'From Ann' }, { ...admin, 'x-agent-user': 'ann' });
  await bank.run({ message: 'From the shop' }, shop.headers);
  await bank.run({ message: 'Unpriced' }, admin, 'novel');
  const page = await visit(`${bank.service.url}/#/usage?by=agent`, { failures: /401/ });
  await signIn(page, ADMIN_TOKEN);
  await shows(page, /Cost\s+At least \$0\.50\s+Runs\s+3[^]*No price is known for calls to openai:unheard-of/);
  expect(await rowsOf(page)).toEqual([
    ['novel', '1', '100,000', '5,000', 'Unknown'],
    ['teller', '2', '200,000', '10,000', '$0.50'],
  ]);
  await shows(page.getByRole('img', { name: /^Cost by agent/ }), /novel\s+Unknown\s+teller\s+\$0\.50/);
  await auditLooks(page, 'usage-by-agent');

  const runsOfRow = {
    Agent: ['novel', 'Unpriced'],
    Model: ['openai:unheard-of', 'Unpriced'],
    Caller: ['shop', 'From the shop'],
    User: ['ann (admin)', 'From Ann'],
  };
  for (const [grouping, [row, message]] of Object.entries(runsOfRow)) {
    await link(page, grouping).press('Enter');
    await link(page, row!).waitFor();
    await hasFocus(link(page, grouping));
    await link(page, row!).click();
    await expect.poll(() => page.getByRole('link', { name: /^(From|Unpriced)/ }).allInnerTexts()).toEqual([message]);
    await page.goBack();
  }

  await page.getByRole('button', { name: 'Sign out' }).click();
  await signIn(page, shop.token);
  await link(page, 'Usage').click();
  await shows(page, /Cost\s+\$0\.25\s+Runs\s+1/);
  expect(await field(page, 'Group by').getByRole('link').allInnerTexts()).toEqual(['Day', 'Agent', 'Model']);
  await page.locator('tbody a').click();
  await link(page, 'From the shop').waitFor();
});

test('draws every day of the period, and keeps the period in the address', async () => {
  const bank = await openBank();
  const rows = Array.from({ length: 24 }, (_, day) => {
    const size = 3 + ((day * 5) % 7) + day / 4;
    const at = Date.UTC(2024, 2, day + 5, 23, 59);
    return `('run_${day}', 'teller', 'openai:${day === 9 ? 'new' : 'fake'}', 'shop', ${at}, ${size * 80_000}, ${size * 12_000}, ${day === 9 ? null : size / 2})`;
  });
  await bank.sql(
    `insert into usage (run_id, agent, model, caller, at, input_tokens, output_tokens, cost_usd) values ${rows.join()}`,
  );
  const page = await visit(`${bank.service.url}/#/usage?period=nonsense&by=nonsense`, {
    timezoneId: 'Asia/Tokyo',
    locale: 'en-US',
  });
  await shows(page, 'No runs in this period');
  await page.getByLabel('Period').selectOption('Other dates');
  await field(page, 'From').pressSequentially('03032024');
  await field(page, 'To').fill('2024-03-28');
  await expect.poll(() => page.url().split('&')).toEqual(expect.arrayContaining(['from=2024-03-03', 'to=2024-03-28']));
  await page.reload();
  await shows(page, /Runs\s+24/);
  expect((await rowsOf(page))[0]).toEqual(['Mar 28, 2024', '1', '940,000', '141,000', '$5.88']);
  const columns = page.getByRole('img', { name: /^Cost by day/ }).locator('[title]');
  const titles = await columns.evaluateAll((all) => all.map((each) => each.title));
  expect([titles.length, titles[0], titles[2], titles[11]]).toEqual([
    26,
    'Mar 3: $0.00',
    'Mar 5: $1.50',
    'Mar 14: Unknown',
  ]);
  expect(await link(page, 'Mar 5, 2024').getAttribute('href')).toBe('#/runs?since=2024-03-05&until=2024-03-06');
  await auditLooks(page, 'usage');
  await page.getByLabel('Period').selectOption('All time');
  await expect.poll(() => columns.count()).toBe(24);
});
