import { expect, test } from 'vitest';
import { agent, calls, charge, openBank } from '../runs/bank.js';
import { button, field, hasFocus, link, shows, visit } from './browser.js';
import { MIRROR, openOffice } from './office.js';
import { openRelay } from './relay.js';

const gated = { teller: agent({ approval: ['bank/*'] }) };

test('lists waiting calls as they come, with their arguments as fields, and approves one', async () => {
  const bank = await openBank({ agents: gated });
  const page = await visit(`${bank.service.url}/#/approvals`);
  await shows(page, 'Nothing is waiting');
  const { body: first } = await bank.run({ message: charge(40) });
  await bank.run({ message: charge(41) });
  await link(page, /^Approvals 2 waiting$/).waitFor();
  expect(await page.getByRole('term').allInnerTexts()).toEqual(['amount', 'amount']);
  expect(await page.getByRole('definition').allInnerTexts()).toEqual(['40', '41']);

  const place = (await button(page, 'Approve').first().boundingBox())!;
  await page.mouse.click(place.x + 9, place.y + 9);
  await link(page, /^Approvals 1 waiting$/).waitFor();
  // The rest of a slow double click lands on the next call, which has moved up.
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect(await button(page, 'Approve').isEnabled()).toBe(true);
  await bank.reaches(first.run_id, 'completed');
  expect(bank.effects().map(({ amount }) => amount)).toEqual([40]);
});

test('edits arguments in a form, and keeps the call pending when the tool would refuse them', async () => {
  const bank = await openBank({ agents: gated });
  const { body: run } = await bank.run({ message: charge(40, { after: 'exit' }) });
  const page = await visit(`${bank.service.url}/#/approvals`, { failures: /400/ });
  await button(page, 'Edit').click();
  await hasFocus(field(page, 'amount'));
  await field(page, 'amount').fill('2.5');
  await button(page, 'Approve with changes').click();
  await shows(page.getByRole('alert'), /amount.*integer/);

  await field(page, 'amount').fill('25');
  await field(page, 'amount').press('Enter');
  await button(page, 'Remove after').click();
  await button(page, 'Add a field to Arguments').click();
  await field(page, "New field's name").fill('size');
  await page.getByLabel('Kind').selectOption('Number');
  await button(page, 'Add').click();
  await hasFocus(field(page, 'size'));
  await field(page, 'size').fill('12');
  await button(page, 'Approve with changes').click();
  const done = await bank.reaches(run.run_id, 'completed');
  expect(done.tool_calls[0].arguments).toEqual({ amount: 25, size: 12 });

  await page.goto(`${bank.service.url}/#/runs/${run.run_id}`);
  await page.getByText('Edited and approved by anonymous').click();
  await shows(page.locator('.call'), /amount\s+25[^]*What the model had asked for\s+amount\s+40/);
});

test('edits lists, groups and switches, and leaves the rest of the arguments as they were', async () => {
  const bank = await openBank({ agents: gated, server: MIRROR });
  const args = {
    to: ['a@example.com'],
    options: { urgent: false, note: null },
    body: 'one\r\ntwo',
    zip: '007',
    tags: [],
  };
  const { body: run } = await bank.run({ message: calls(['bank_post', args]) });
  const page = await visit(`${bank.service.url}/#/approvals`);
  await shows(page.locator('.decision'), /to\s+a@example.com\s+options\s+urgent\s+false\s+note\s+no value/);
  await button(page, 'Edit').click();
  await button(page, 'Add an item to to').click();
  await field(page, 'to 2').fill('b@example.com');
  await field(page, 'urgent').check();
  await button(page, 'Approve with changes').click();
  const done = await bank.reaches(run.run_id, 'completed');
  expect(JSON.parse(done.tool_calls[0].result)).toEqual({
    ...args,
    to: ['a@example.com', 'b@example.com'],
    options: { urgent: true, note: null },
  });
});

test("decides a run's calls one by one, and gives the model the reason for a denial", async () => {
  const bank = await openBank({ agents: gated });
  const { body: run } = await bank.run({ message: calls(['bank_charge', { amount: 1 }], ['bank_mail']) });
  const page = await visit(`${bank.service.url}/#/approvals`);
  const mail = field(page, 'Decide bank/mail');
  await button(mail, 'Deny').click();
  await mail.getByLabel('Reason').fill('Not before Monday');
  await button(field(page, 'Decide bank/charge'), 'Approve').click();
  await field(page, 'Decide bank/charge').waitFor({ state: 'detached' });
  await button(mail, 'Deny call').click();
  await shows(page, 'Nothing is waiting');
  expect((await bank.reaches(run.run_id, 'completed')).message).toContain('Not before Monday');
  expect([bank.effects().length, bank.effects('mail').length]).toEqual([1, 0]);
});

test('says so when someone else decided first', async () => {
  const bank = await openBank({ agents: gated });
  const { body: run } = await bank.run({ message: charge(40) });
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/approvals`, { failures: /409|net::ERR/ });
  await button(page, 'Approve').waitFor();
  relay.loses = /^\/runs\?/;
  await bank.decide(run, { decision: 'deny' });
  await button(page, 'Approve').click();
  await shows(page, /Your decision was not applied.*already denied/);
  expect(bank.effects()).toEqual([]);
});

test("explains a call that waits because of an unknown outcome in an earlier run of another caller's thread", async () => {
  const bank = await openOffice({ ADMIN_TOKEN: 'the-admin-token-for-tests' });
  const admin = { authorization: 'Bearer the-admin-token-for-tests' };
  const { token } = (await bank.service.post('/tokens', { name: 'shop', agents: ['*'] }, admin)).body;
  const shop = { authorization: `Bearer ${token}` };
  const { body: earlier } = await bank.run({ message: 'Send the March statement', thread_id: 't' }, shop);
  await bank.run({ message: calls(['bank_mail', { amount: 99, after: 'exit' }]), thread_id: 't' }, admin);
  await bank.run({ message: 'Did it go?', thread_id: 't' }, shop);
  await bank.run({ message: 'Send the statement again', thread_id: 't' }, shop);

  const page = await visit(`${bank.service.url}/#/approvals`, { failures: /401/ });
  await field(page, 'Token').fill('the-admin-token-for-tests');
  await button(page, 'Sign in').click();
  await shows(page, 'An earlier call to this tool may already have taken effect');
  await shows(field(page, 'The earlier call'), /amount\s+3\s+after\s+exit/);
  await link(page, /^a run started/).click();
  await shows(page, earlier.run_id);
  await shows(page, 'Outcome unknown');
});

test("shows a child run's call on its root run, and decides it there", async () => {
  const bank = await openOffice();
  const { body: run } = await bank.run({ message: 'Settle order 1182' }, {}, 'manager');
  const page = await visit(`${bank.service.url}/#/approvals`);
  await link(page, 'Asked for by subagent teller').click();
  await shows(page, /Child run of teller[^]*Needs a decision/);
  expect(await page.getByRole('button', { name: /Approve|Cancel run/ }).count()).toBe(0);
  await page.goBack();
  await button(page, 'Approve').click();
  await bank.reaches(run.run_id, 'completed');
  expect(bank.effects()).toHaveLength(1);
});
