import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { button, card, field, hasFocus, link, say, shows, visit } from './browser.js';
import { openOffice } from './office.js';

const ADMIN_TOKEN = 'the-admin-token-for-tests';
const admin = { authorization: `Bearer ${ADMIN_TOKEN}` };

const LOOKS = {
  light: { colorScheme: 'light' },
  dark: { colorScheme: 'dark' },
  phone: { colorScheme: 'light', viewport: { width: 360, height: 740 }, hasTouch: true },
} as const;

async function audit(page: Page, name: string) {
  const { SCREENSHOTS_DIR } = process.env;
  if (SCREENSHOTS_DIR) await page.screenshot({ path: join(SCREENSHOTS_DIR, `${name}.png`), fullPage: true });
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  // Without `preload`, axe fetches no style sheet itself.
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ preload: false })');
  const problems = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  expect.soft(problems, name).toEqual([]);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `${name} scrolls sideways`).toBeLessThanOrEqual(0);
}

test.for(Object.entries(LOOKS))(
  'every view passes axe and fits its width: %s',
  { timeout: 240_000 },
  async ([look, options]) => {
    const bank = await openOffice({ ADMIN_TOKEN });
    const page = await visit(bank.service.url, { ...options, failures: /401/ });
    const check = async (view: string, text: string | RegExp) => {
      await shows(page, text);
      await audit(page, `${look}-${view}`);
    };
    const go = (name: string) => link(page.getByRole('navigation'), new RegExp(`^${name}`)).click();

    await field(page, 'Token').fill(ADMIN_TOKEN);
    await check('sign-in', 'Sign in');
    await button(page, 'Sign in').click();
    await check('agents', 'Not ready');
    await go('Approvals');
    await check('approvals-empty', 'Nothing is waiting');

    const { body: settled } = await bank.run({ message: 'Settle order 1182' }, admin, 'manager');
    const decisions = [{ call_id: settled.tool_calls.at(-1).id, decision: 'approve' }];
    await bank.service.post(`/runs/${settled.run_id}/approvals`, { decisions }, admin);
    await bank.run({ message: 'Summarise last week' }, admin);
    await bank.run({ message: 'Send the March statement', thread_id: 'march' }, admin);
    await bank.run({ message: 'Send the statement again', thread_id: 'march' }, admin);
    await bank.run({ message: `Open ${'unbrokenword'.repeat(20)}` }, admin, 'stranded');

    await go('Agents');
    await link(page, 'teller').click();
    await say(page, 'Charge 40 for order 1182');
    await check('chat', /Needs a decision[^]*bank\/balance\s+Waiting/);
    await go('Approvals');
    await check('approvals', 'The earlier call');
    await button(page, 'Edit').last().click();
    await button(page, 'Deny').click();
    await check('approvals-forms', 'Deny call');
    await go('Runs');
    await check('runs', 'Settle order 1182');
    await link(page, /^Open unbroken/).click();
    await check('run-failed', /could not be reached[^]*Failed/);
    await go('Runs');
    await link(page, 'Settle order 1182').click();
    await page.getByText('bank/charge').click();
    await page.getByText('Steps of teller').click();
    await check('run', 'bank/balance');
    await go('Tool servers');
    await card(page, 'bank').getByText('3 tools').click();
    await check('servers', 'balance');
    await go('Sales agents');
    await page.getByText('1 skipped row', { exact: true }).click();
    await page.getByLabel('Brief').fill('football for sports fans');
    await button(page, 'Rank').click();
    await check('sales', 'match_video');
  },
);

test('an agent can be tried, and its call denied, by keyboard alone', async () => {
  const bank = await openOffice();
  const page = await visit(bank.service.url);
  const { keyboard } = page;
  const tabTo = async (target: ReturnType<typeof button>, key = 'Tab') => {
    for (let presses = 0; presses < 20; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) break;
      await keyboard.press(key);
    }
    await hasFocus(target);
  };
  await shows(page, 'teller');
  await keyboard.press('Tab');
  await hasFocus(button(page, 'Skip to content'));
  await keyboard.press('Enter');
  await tabTo(link(page, 'teller'));
  await keyboard.press('Enter');
  await hasFocus(page.getByRole('heading', { level: 1, name: 'teller' }));
  await expect.poll(() => page.title()).toBe('teller · agent-runner');

  await tabTo(field(page, 'Message'));
  await keyboard.type('Charge 40 for order 1182');
  await keyboard.press('Enter');
  await shows(page.locator('[aria-live]'), 'A tool call needs your decision.');
  await tabTo(button(page, 'Edit'), 'Shift+Tab');
  await keyboard.press('Enter');
  await tabTo(button(page, 'Back'));
  await keyboard.press('Enter');
  await hasFocus(button(page, 'Edit'));
  await tabTo(button(page, 'Deny'));
  await keyboard.press('Enter');
  await keyboard.type('Wrong order');
  await tabTo(button(page, 'Deny call'));
  await keyboard.press('Enter');
  await shows(page.locator('.answer').last(), 'Wrong order');
  await hasFocus(field(page, 'Message'));
  expect(bank.effects()).toEqual([]);
});
