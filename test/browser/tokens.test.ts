import { expect, test } from 'vitest';
import { agent, charge, openBank } from '../runs/bank.js';
import { auditLooks } from './audit.js';
import { button, field, hasFocus, link, say, shows, signIn, visit } from './browser.js';
import { admin, ADMIN_TOKEN, openOffice } from './office.js';

test('asks for a token, refuses a wrong one, and forgets it, the chat and the draft at sign-out', async () => {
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
  await field(page, 'Message').fill('a private draft');
  await button(page, 'Sign out').click();
  await field(page, 'Token').waitFor();
  expect(await page.evaluate(() => [sessionStorage.length, localStorage.length, location.hash])).toEqual([0, 0, '']);
  await signIn(page, ADMIN_TOKEN);
  await link(page, 'teller').click();
  await shows(page, 'Try teller');
  expect(await field(page, 'Message').inputValue()).toBe('');
});

test('tells a scoped token what it may not do, and asks again once it is revoked', async () => {
  const bank = await openOffice({ ADMIN_TOKEN });
  const { id, token } = (await bank.service.post('/tokens', { name: 'shop', agents: ['teller'] }, admin)).body;
  const page = await visit(bank.service.url, { failures: /401|403|net::ERR/ });
  await signIn(page, token);
  await expect.poll(() => page.getByRole('heading', { level: 2 }).allInnerTexts()).toEqual(['teller']);

  await link(page, 'teller').click();
  await say(page, 'Charge 40 for order 1182');
  await shows(page, 'Waiting for an approver.');
  expect(await page.getByRole('button', { name: /Approve|Edit|Deny/ }).count()).toBe(0);
  await button(page, 'Cancel run').click();
  await shows(page, 'The run was cancelled');

  expect(await page.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual([
    'Inbox',
    'Agents',
    'Runs',
    'Usage',
  ]);
  await page.goto(`${bank.service.url}/#/servers`);
  await shows(page, 'Only the admin sees tool servers');
  await bank.service.request('DELETE', `/tokens/${id}`, undefined, admin);
  await shows(page, 'You are not signed in');
});

test("offers a user's token its own confirmations, and an approver no action of the run's owner", async () => {
  const approval = [
    { tool: 'bank/charge', by: 'user' },
    { tool: 'bank/charge', when: 'args.amount > 100' },
  ];
  const bank = await openBank({ agents: { teller: agent({ approval }) }, env: { ADMIN_TOKEN } });
  const issue = async (grants: object) =>
    (await bank.service.post('/tokens', { agents: ['*'], ...grants }, admin)).body.token;
  const ann = await issue({ name: 'shop', user: 'ann' });
  const { body: large } = await bank.run({ message: charge(500) }, { authorization: `Bearer ${ann}` });
  await bank.run({ message: charge(5) }, { authorization: `Bearer ${ann}` });

  const page = await visit(bank.service.url, { failures: /401/ });
  await signIn(page, ann);
  await link(page, /^Inbox 1 waiting$/).waitFor();
  await shows(page.getByRole('article').first(), 'Waiting for an approver.');
  await shows(page.getByRole('banner'), 'ann (shop)');
  await auditLooks(page, 'inbox-of-a-user');
  await button(page, 'Approve').click();
  await expect.poll(() => bank.effects()).toMatchObject([{ amount: 5 }]);

  await button(page, 'Sign out').click();
  await signIn(page, await issue({ name: 'boss', approve: true }));
  await link(page, 'Open the run').click();
  await shows(page, large.run_id);
  await button(page, 'Approve').waitFor();
  expect(await button(page, 'Cancel run').count()).toBe(0);
});
