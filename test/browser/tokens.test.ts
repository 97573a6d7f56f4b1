import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { button, field, hasFocus, link, say, shows, visit } from './browser.js';
import { openOffice } from './office.js';

const ADMIN_TOKEN = 'the-admin-token-for-tests';
const admin = { authorization: `Bearer ${ADMIN_TOKEN}` };

async function signIn(page: Page, token: string) {
  await field(page, 'Token').fill(token);
  await page.keyboard.press('Enter');
}

test('asks for a token, refuses a wrong one, and keeps the right one until sign-out', async () => {
  const bank = await openOffice({ ADMIN_TOKEN });
  const page = await visit(`${bank.service.url}/#/agents/teller`, { failures: /401/ });
  await hasFocus(field(page, 'Token'));
  expect(await page.getByRole('alert').count()).toBe(0);
  await signIn(page, 'wrong');
  await shows(page.getByRole('alert'), 'You are not signed in');
  await signIn(page, '“quoted”');
  await shows(page.getByRole('alert'), 'only plain ASCII');
  await signIn(page, ` ${ADMIN_TOKEN} `);
  await say(page, 'hello');
  await shows(page, 'You said: hello');

  await page.reload();
  await shows(page, 'You said: hello');
  await button(page, 'Sign out').click();
  await field(page, 'Token').waitFor();
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(ADMIN_TOKEN);
});

test('tells a scoped token what it may not do, and asks again once it is revoked', async () => {
  const bank = await openOffice({ ADMIN_TOKEN });
  const { id, token } = (await bank.service.post('/tokens', { name: 'shop', agents: ['teller'] }, admin)).body;
  const page = await visit(bank.service.url, { failures: /401|403|net::ERR/ });
  await signIn(page, token);
  await expect.poll(() => page.getByRole('heading', { level: 2 }).allInnerTexts()).toEqual(['teller']);

  await link(page, 'teller').click();
  await say(page, 'Charge 40 for order 1182');
  await button(page, 'Approve').click();
  await shows(page.getByRole('alert'), 'This token may not decide calls');
  expect(bank.effects()).toEqual([]);
  await button(page, 'Cancel run').click();
  await shows(page, 'The run was cancelled');

  await link(page, 'Tool servers').click();
  await shows(page, 'Only the admin sees tool servers');
  await bank.service.request('DELETE', `/tokens/${id}`, undefined, admin);
  await shows(page, 'You are not signed in');
});
