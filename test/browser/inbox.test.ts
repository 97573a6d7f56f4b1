import type { Route } from 'playwright-core';
import { expect, test } from 'vitest';
import { agent, calls, charge, obey, openBank, spawnBank } from '../runs/bank.js';
import { auditLooks } from './audit.js';
import { announces, button, field, hasFocus, link, shows, signIn, visit } from './browser.js';
import { admin, ADMIN_TOKEN, MIRROR, openOffice } from './office.js';
import { openRelay } from './relay.js';

const gated = { teller: agent({ approval: ['bank/*'] }) };

test('lists waiting calls as they come, with their arguments as fields, and approves one', async () => {
  const bank = await openBank({ agents: gated });
  const page = await visit(bank.service.url);
  await page.waitForURL(/#\/agents$/);
  await link(page, 'Inbox').click();
  await shows(page, 'Nothing is waiting');
  const { body: first } = await bank.run({ message: charge(40) });
  await bank.run({ message: charge(41) });
  await link(page, /^Inbox 2 waiting$/).waitFor();
  expect(await page.getByRole('term').allInnerTexts()).toEqual(['amount', 'amount']);
  expect(await page.getByRole('definition').allInnerTexts()).toEqual(['40', '41']);

  const place = (await button(page, 'Approve').first().boundingBox())!;
  await page.mouse.click(place.x + 9, place.y + 9);
  await link(page, /^Inbox 1 waiting$/).waitFor();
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
  const page = await visit(`${bank.service.url}/#/inbox`, { failures: /400/ });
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

test('edits lists, groups, switches and text, keeps the edit while away, and changes nothing else', async () => {
  const bank = await openBank({ agents: gated, server: MIRROR });
  const args = {
    to: ['a@example.com'],
    options: { urgent: false, note: null },
    body: 'one\r\ntwo',
    zip: '007',
    tags: [],
  };
  const { body: run } = await bank.run({ message: calls(['bank_post', args]) });
  const page = await visit(`${bank.service.url}/#/inbox`);
  await shows(page.locator('.decision'), /to\s+a@example.com\s+options\s+urgent\s+false\s+note\s+no value/);
  await button(page, 'Edit').click();
  await button(page, 'Add an item to to').click();
  await field(page, 'to 2').fill('b@example.com');
  await field(page, 'urgent').check();
  await field(page, 'body').press('Control+End');
  await field(page, 'body').pressSequentially('\nthree');
  await link(page, 'Open the run').click();
  await shows(page, 'Run of teller');
  await button(page, 'Approve with changes').click();
  const done = await bank.reaches(run.run_id, 'completed');
  expect(JSON.parse(done.tool_calls[0].result)).toEqual({
    ...args,
    to: ['a@example.com', 'b@example.com'],
    body: 'one\r\ntwo\r\nthree',
    options: { urgent: true, note: null },
  });
});

test("decides a run's calls one by one, and gives the model the reason for a denial", async () => {
  const bank = await openBank({ agents: gated });
  const { body: run } = await bank.run({ message: calls(['bank_charge', { amount: 1 }], ['bank_mail']) });
  const page = await visit(`${bank.service.url}/#/inbox`);
  const mail = field(page, 'Decide bank/mail');
  const held = new Promise<Route>((resolve) => void page.route('**/approvals', resolve, { times: 1 }));
  await button(field(page, 'Decide bank/charge'), 'Approve').click();
  await button(mail, 'Deny').click();
  await mail.getByLabel('Reason').fill('Not before Monday');
  await (await held).continue();
  await announces(page, 'Approved bank/charge.');
  await field(page, 'Decide bank/charge').waitFor({ state: 'detached' });
  // A slow reply does not take the focus from someone who has moved on.
  await hasFocus(mail.getByLabel('Reason'));
  await button(mail, 'Deny call').click();
  await shows(page, 'Nothing is waiting');
  expect((await bank.reaches(run.run_id, 'completed')).message).toContain('Not before Monday');
  expect([bank.effects().length, bank.effects('mail').length]).toEqual([1, 0]);
});

test('says so when someone else decided first', async () => {
  const bank = await openBank({ agents: gated });
  const { body: run } = await bank.run({ message: charge(40) });
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/inbox`, { failures: /409|net::ERR/ });
  await button(page, 'Approve').waitFor();
  relay.loses = /^\/runs\?/;
  await bank.decide(run, { decision: 'deny' });
  await button(page, 'Approve').click();
  await shows(page, /Your decision was not applied[^]*already denied/);
  expect(bank.effects()).toEqual([]);
});

test('finds out whether a decision arrived when its reply is lost, and never claims that it did not', async () => {
  const bank = await openBank({ agents: gated });
  await bank.run({ message: charge(40) });
  await bank.run({ message: charge(41) });
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/inbox`, { failures: /409|502|net::ERR/ });
  relay.loses = /\/approvals$/;
  await button(page, 'Approve').first().click();
  await announces(page, 'Approved bank/charge.');
  await link(page, /^Inbox 1 waiting$/).waitFor();

  Object.assign(relay, { loses: /^\/runs/, errorPage: 502 });
  await button(page, 'Approve').click();
  await shows(page.locator('.decision'), /may not have arrived[^]*a proxy before it, answered 502/);
  await auditLooks(page, 'inbox-lost-reply');
  relay.loses = /^\/runs\?/;
  await button(page, 'Approve').click();
  await page.locator('.decision').getByRole('alert').waitFor({ state: 'detached' });
  await announces(page, 'Approved bank/charge.');
  await expect
    .poll(() =>
      bank
        .effects()
        .map(({ amount }) => amount)
        .sort((a, b) => a - b),
    )
    .toEqual([40, 41]);
});

test('does not report an approval that cannot take effect', async () => {
  const bank = await openBank({ agents: gated, env: { ADMIN_TOKEN } });
  await bank.run({ message: charge(40) }, admin);
  const page = await visit(bank.service.url, { failures: /401|500/ });
  await signIn(page, ADMIN_TOKEN);
  await button(page, 'Approve').waitFor();
  await bank.service.request('DELETE', '/agents/teller/definition', undefined, admin);
  await button(page, 'Approve').click();
  await announces(page, /Your decision was not applied.*was removed/);
  await shows(field(page, 'Failed runs'), 'was removed');
  expect(bank.effects()).toEqual([]);
});

test('shows a held call beside the earlier one, which an approver resolves', async () => {
  const bank = await openOffice({ ADMIN_TOKEN });
  const issue = async (grants: object) =>
    (await bank.service.post('/tokens', { agents: ['*'], ...grants }, admin)).body.token;
  const shop = { authorization: `Bearer ${await issue({ name: 'shop' })}` };
  const { body: earlier } = await bank.run({ message: 'Send the March statement', thread_id: 't' }, shop);
  const attachments = [{ name: 'march.txt', media_type: 'text/plain', data: btoa('Due: 3') }];
  await bank.run({ message: 'Send the statement again', thread_id: 't', attachments }, shop);

  const page = await visit(bank.service.url, { failures: /401|404/ });
  await signIn(page, await issue({ name: 'boss', approve: true }));
  await shows(page, 'An earlier call to this tool may already have taken effect');
  await shows(field(page, 'The earlier call'), /amount\s+3\s+after\s+exit\s+It had other arguments/);
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, /^Download march\.txt/).click()]);
  expect(file.suggestedFilename()).toBe('march.txt');
  await link(page, /^a run started/).click();
  await shows(page.locator('.page-head'), new RegExp(`Outcome unknown\\s+${earlier.run_id}`));
  await page.goBack();

  const form = field(field(page, 'Unknown outcomes'), 'Resolve bank/mail');
  await form.getByLabel('It did not run').check();
  await form.getByLabel('Note').fill('Not in the outbox');
  await button(form, 'Resolve').click();
  await link(page, /^Inbox 1 waiting$/).waitFor();
  const { tool_calls } = (await bank.service.get(`/runs/${earlier.run_id}`, shop)).body;
  expect(tool_calls[0].resolution).toMatchObject({ outcome: 'did_not_run', note: 'Not in the outbox', by: 'boss' });
});

test('keeps twenty approvals and questions in order, and their drafts, across a kill', async () => {
  const bank = await spawnBank({ agents: { teller: agent({ tools: ['bank', 'ask_user'], approval: ['bank/*'] }) } });
  const messages = Array.from({ length: 20 }, (_, n) =>
    n % 4 === 1 ? calls(['ask_user_ask', { question: `Question ${n}?` }]) : charge(n),
  );
  const ids: string[] = [];
  for (const message of messages) ids.push((await bank.run({ message })).body.run_id);
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/`, { failures: /net::ERR/ });
  await link(page, /^Inbox 20 waiting$/).waitFor();
  const listed = () => page.locator('article > blockquote').allInnerTexts();
  await expect.poll(listed).toEqual(messages);
  await field(page, 'Your answer').first().fill('Typed before the kill');

  await bank.service.stop('SIGKILL');
  await button(page, 'Approve').first().click();
  await shows(page, /This may be out of date[^]*may not have arrived/);
  await auditLooks(page, 'inbox-twenty-offline');
  await bank.recover();
  relay.target = bank.service.url;
  for (const [n, message] of messages.entries()) {
    const card = page.getByRole('article').filter({ hasText: message });
    if (n % 4 === 1 && n > 1) await field(card, 'Your answer').fill('Yes');
    await button(card, n % 4 === 1 ? 'Answer' : 'Approve').click();
    await card.waitFor({ state: 'detached' });
  }
  await shows(page, 'Nothing is waiting');
  const ended = await Promise.all(ids.map((id) => bank.reaches(id, 'completed')));
  expect(ended[1].message).toBe('Results: Typed before the kill');
  expect(bank.effects()).toHaveLength(15);
});

test('lists failed runs oldest first, a page and a period at a time, and retries one', async () => {
  let isDown = true;
  const bank = await openBank({
    agents: { teller: agent({ tools: [] }) },
    model: (body) => (isDown ? { fail: { status: 400, message: 'Try later.' } } : obey(body)),
  });
  const messages = Array.from({ length: 12 }, (_, n) => `Job ${n}`);
  for (const message of messages) await bank.run({ message, thread_id: message });
  isDown = false;
  const { body: later } = await bank.run({ message: 'Never mind', thread_id: 'Job 11' });
  const page = await visit(bank.service.url, { failures: /409/ });
  const listed = () => page.locator('article > blockquote').allInnerTexts();
  await expect.poll(listed).toEqual(messages.slice(0, 10));
  await link(page, 'Later failures').click();
  await expect.poll(listed).toEqual(['Job 10', 'Job 11']);
  await button(page, 'Retry').first().click();
  await expect.poll(listed).toEqual(['Job 11']);
  await button(page, 'Retry').click();
  await link(page.getByRole('alert'), later.run_id).waitFor();
  expect(await button(page, 'Retry').count()).toBe(0);

  await page.clock.setFixedTime(Date.now() + 8 * 86_400_000);
  await link(page, 'Oldest failures').click();
  await shows(page, 'No run failed in this period');
  await field(page, 'Failed runs started in').selectOption('Any time');
  await expect.poll(listed).toEqual(messages.slice(0, 10));
});

test("shows a child run's call on its root run, and decides it there", async () => {
  const bank = await openOffice();
  const { body: run } = await bank.run({ message: 'Settle order 1182' }, {}, 'manager');
  const page = await visit(`${bank.service.url}/#/inbox`);
  await link(page, 'Subagent teller asks').click();
  await shows(page, /Child run of teller[^]*Needs a decision/);
  expect(await page.getByRole('button', { name: /Approve|Cancel run/ }).count()).toBe(0);
  await page.goBack();
  await button(page, 'Approve').click();
  await bank.reaches(run.run_id, 'completed');
  expect(bank.effects()).toHaveLength(1);
});
