import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openBank } from '../runs/bank.js';
import { auditLooks } from './audit.js';
import { announces, button, field, hasFocus, link, PLAIN_HOST, say, shows, visit } from './browser.js';
import { openOffice } from './office.js';
import { openRelay } from './relay.js';

const gated = { teller: agent({ approval: ['bank/charge'] }) };

/** A model that, after any tool calls, says half of its answer and waits for `finish`. */
function halting() {
  const gate = new EventEmitter();
  async function* pieces() {
    const opened = once(gate, 'open');
    yield 'First half, ';
    await opened;
    yield 'second half.';
  }
  const model = (body: any) => (obey(body).calls ? obey(body) : { pieces: pieces() });
  return { model, finish: () => gate.emit('open') };
}

test('shows an answer while it is written, and reads it out once it is whole', async () => {
  const { model, finish } = halting();
  const bank = await openBank({ model });
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, 'hello');
  await shows(page.locator('.answer'), /^First half,$/);
  expect(await button(page, 'Send').isDisabled()).toBe(true);
  finish();
  await announces(page, 'First half, second half.');
  expect(await page.locator('.answer').allInnerTexts()).toEqual(['First half, second half.']);
});

test('keeps its thread across a reload, and lists earlier conversations, in a new tab too', async () => {
  const bank = await openBank();
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, charge(7));
  await shows(page.locator('.answer'), 'Results: charge 7');
  await page.reload();
  await page.getByText('bank/charge').click();
  await shows(page.locator('.call'), /amount\s+7\s+Result\s+charge 7/);
  await say(page, 'and then');
  await shows(page, 'You said: and then');
  expect(JSON.stringify(bank.requests.at(-1).messages)).toContain('charge 7');

  await button(page, 'New conversation').click();
  await shows(page, 'Try teller');
  await say(page, 'afresh');
  await shows(page, 'You said: afresh');
  expect(JSON.stringify(bank.requests.at(-1).messages)).not.toContain('charge 7');

  const tab = await visit(`${bank.service.url}/#/agents/teller`);
  await shows(field(tab, 'Conversations'), /afresh[^]*bank_charge/);
  await link(tab, /bank_charge/).click();
  await shows(tab, 'You said: and then');
  await say(tab, 'one more');
  await shows(tab, 'You said: one more');
  expect(JSON.stringify(bank.requests.at(-1).messages)).toContain('charge 7');
});

test("lists one user's conversations, and speaks as that user", async () => {
  const bank = await openBank();
  await bank.run({ message: 'from ann', thread_id: 't' }, { 'x-agent-user': 'ann' });
  await bank.run({ message: 'from nobody', thread_id: 't' });
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await link(page, /^from nobody/).click();
  await shows(page, 'You said: from nobody');
  expect(await page.locator('.said').count()).toBe(1);
  await page.getByText('Choose a user or caller').click();
  await field(page, 'User').fill('ann');
  await page.keyboard.press('Enter');
  await link(page, /^from nobody/).waitFor({ state: 'detached' });
  await link(page, /^from ann/).click();
  await shows(page, 'You said: from ann');
  await auditLooks(page, 'chat-as-user');
  await say(page, 'more');
  await shows(page, 'You said: more');
  expect((await bank.service.get('/runs')).body.runs[0]).toMatchObject({ user: 'ann', thread_id: 't' });
});

test('renders Markdown, and sends and downloads an attachment, which waits with the draft', async () => {
  const bank = await openOffice();
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  const buffer = Buffer.from('id,name\r\n1182,Zoë\r\n');
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'orders.csv', mimeType: 'application/vnd.ms-excel', buffer });
  await field(page, 'Message').fill('Which orders are open?');
  await link(page, 'Runs').click();
  await shows(page, 'No runs yet');
  await link(page, 'Agents').click();
  await link(page, 'teller').click();
  await button(page, 'Send').click();
  await shows(page, '15 tokens');
  expect(await page.getByRole('cell').allInnerTexts()).toEqual([
    '1182',
    'Ann Okafor',
    '$40.00',
    '1207',
    'Bo Lindqvist',
    '$125.50',
  ]);
  expect(await page.locator('.answer :is(strong, code, pre)').allInnerTexts()).toEqual([
    'unpaid',
    '1182',
    'bank mail --order 1207\n',
  ]);
  expect(await link(page, 'terms').getAttribute('href')).toBe('https://example.com/terms');
  expect(JSON.stringify(bank.requests.at(-1).messages)).toContain('Zoë');

  const [download] = await Promise.all([page.waitForEvent('download'), button(page, /^Download orders\.csv/).click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path())]).toEqual(['orders.csv', buffer]);
});

test('answers a question by a choice, whose reply is lost, and by the next message', async () => {
  const bank = await openOffice();
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/agents/teller`, { failures: /409|net::ERR/ });
  await say(page, 'Refund my order');
  relay.loses = /\/input$/;
  await button(page, '1207').click();
  await shows(page, '30 tokens');
  await shows(page, 'Results: 1207');
  expect(await page.locator('body').innerText()).not.toContain('not applied');
  relay.loses = undefined;
  await say(page, 'Refund my order');
  await button(page, '1207').waitFor();
  await say(page, 'The one from May');
  await shows(page, 'Results: The one from May');
  expect(await page.locator('.said').count()).toBe(2);
  await expect.poll(() => field(page, 'Message').inputValue()).toBe('');
});

test('says why Enter sends nothing while a call waits, and shows that call as not sent after a cancellation', async () => {
  const bank = await openBank({ agents: gated });
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, charge(40));
  await button(page, 'Approve').waitFor();
  await field(page, 'Message').fill('hello');
  await page.keyboard.press('Enter');
  await shows(page.locator('.composer'), 'A call above waits for a decision');
  await button(page, 'Cancel run').click();
  await shows(page.locator('.call'), /bank\/charge\s+Not sent/);
  await button(page, 'Send').click();
  await shows(page.locator('.answer'), 'hello');
});

test('opens a long thread at its end, and is empty once the thread was erased', async () => {
  const bank = await openBank();
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, 'opener');
  await shows(page, '15 tokens');
  const { thread_id } = (await bank.service.get('/runs')).body.runs[0];
  for (let turn = 1; turn <= 10; turn++) await bank.run({ message: `turn ${turn}`, thread_id });
  await page.reload();
  await shows(page, 'You said: turn 10');
  const distanceToEnd = (box: Element) => box.scrollHeight - box.scrollTop - box.clientHeight;
  await expect.poll(() => field(page, 'Messages').evaluate(distanceToEnd)).toBeLessThan(2);
  expect(await field(page, 'Messages').getByText('opener').count()).toBe(0);
  await button(page, 'Show earlier messages').click();
  await shows(page, 'You said: opener');

  await bank.service.request('DELETE', `/threads/${thread_id}`);
  await page.reload();
  await shows(page, 'Try teller');
});

test('lets a call be approved in place, and continues the run', async () => {
  const bank = await openBank({ agents: gated });
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, charge(40));
  await link(page, /^Inbox 1 waiting$/).waitFor();
  expect(bank.effects()).toEqual([]);
  await button(page, 'Approve').click();
  await shows(page, 'Results: charge 40');
  await shows(page, 'Approved by anonymous');
  await hasFocus(field(page, 'Message'));
  await link(page, 'Inbox').waitFor();
  expect(bank.effects()).toHaveLength(1);
});

test('follows a decision that is made elsewhere', async () => {
  const bank = await openBank({ agents: gated });
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, charge(40));
  await button(page, 'Approve').waitFor();
  await bank.decide((await bank.service.get('/runs')).body.runs[0], { decision: 'deny' });
  await shows(page, /Denied by anonymous[^]*Results:/);
  await button(page, 'Approve').waitFor({ state: 'detached' });
});

test("shows a tool's progress, cancels the run, and explains the call whose outcome is unknown", async () => {
  const bank = await openBank();
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, charge(1, { ms: FOREVER }));
  await shows(page.locator('.call'), '1 of 2');
  await button(page, 'Cancel run').click();
  await shows(page, 'The run was cancelled');
  await shows(page, 'This call may or may not have taken effect');
  await say(page, 'still there?');
  await shows(page, 'You said: still there?');
});

test('says why a run failed or stopped early, and keeps a message that was refused', async () => {
  const bank = await openBank({
    agents: { teller: agent({ max_turns: 1 }), scheduler: agent({ tools: ['calendar'] }) },
    model: (body) => (obey(body).calls ? obey(body) : { fail: { status: 400, message: 'No such model.' } }),
  });
  const page = await visit(`${bank.service.url}/#/agents/teller`, { failures: /503/ });
  await say(page, calls(['bank_balance']));
  await shows(page, /The run stopped early[^]*max_turns/);
  await say(page, 'hello');
  await shows(page.locator('.exchange').last(), /The model failed[^]*No such model/);

  await page.goto(`${bank.service.url}/#/agents/scheduler`);
  await shows(page, 'This agent cannot run yet');
  await say(page, 'book it');
  await shows(page.getByRole('alert'), /The message was refused[^]*GOOGLE_OAUTH_CREDENTIALS/);
  expect(await field(page, 'Message').inputValue()).toBe('book it');
});

test('sends a message again under the same key when its reply was lost, so that it runs once', async () => {
  const bank = await openBank();
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/agents/teller`, { failures: /net::ERR/ });
  relay.loses = /\/run$/;
  await say(page, charge(5));
  await shows(page, 'The message may not have arrived');
  await auditLooks(page, 'chat-lost-reply');
  await expect.poll(() => bank.effects()).toHaveLength(1);
  relay.loses = undefined;
  await button(page, 'Send again').click();
  await shows(page, 'Results: charge 5');
  expect(bank.effects()).toHaveLength(1);

  await say(page, charge(5));
  await expect.poll(() => bank.effects()).toHaveLength(2);
});

test('resumes an interrupted stream after its last event, and shows nothing twice', async () => {
  const { model, finish } = halting();
  const bank = await openBank({ model });
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/agents/teller`, { failures: /net::ERR/ });
  await say(page, charge(5));
  await shows(page, 'First half,');
  relay.loses = /\/events$/;
  relay.cutStreams();
  await shows(page, 'Reconnecting…');
  finish();
  relay.loses = undefined;
  await shows(page, '30 tokens');
  expect(await page.locator('.answer').allInnerTexts()).toEqual(['First half, second half.']);
  expect(await page.locator('.call').count()).toBe(1);
  const resumed = relay.seen.findLast(({ path }) => path.endsWith('/events'));
  expect(Number(resumed?.headers['last-event-id'])).toBeGreaterThan(1);
});

test('closes its stream while the tab is hidden, and catches up when it is shown', async () => {
  const { model, finish } = halting();
  const bank = await openBank({ model });
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/agents/teller`);
  // A headless page never becomes hidden by itself.
  const hide = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await say(page, 'hello');
  await shows(page, 'First half,');
  expect(relay.streams.size).toBe(1);
  await hide(true);
  await expect.poll(() => relay.streams.size).toBe(0);
  finish();
  await hide(false);
  await shows(page.locator('.answer'), 'First half, second half.');
});

test('works on a plain-http origin, which has no randomUUID', async () => {
  const bank = await openBank({ env: { ALLOWED_HOSTS: PLAIN_HOST } });
  const page = await visit(`${bank.service.url.replace('127.0.0.1', PLAIN_HOST)}/#/agents/teller`);
  expect(await page.evaluate(() => 'randomUUID' in crypto)).toBe(false);
  const sent = page.waitForRequest(/\/run$/);
  await say(page, 'hello');
  expect((await sent).headers()['idempotency-key']).toMatch(/^[0-9a-f]{32}$/);
  await shows(page, 'You said: hello');
});
