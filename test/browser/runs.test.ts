import { expect, test } from 'vitest';
import { agent, calls, FOREVER, obey, openBank } from '../runs/bank.js';
import { auditLooks } from './audit.js';
import { button, field, link, shows, visit } from './browser.js';
import { openOffice } from './office.js';
import { ERROR_PAGE, openRelay } from './relay.js';

test('filters runs by status and agent, in the address', async () => {
  const bank = await openOffice();
  const page = await visit(`${bank.service.url}/#/runs`);
  await shows(page, 'No runs yet');
  await bank.run({ message: 'hello' });
  await bank.run({ message: 'Summarise last week' });
  await bank.run({ message: 'good morning' }, {}, 'manager');
  const listed = () => page.locator('tbody a').allInnerTexts();
  await expect.poll(listed).toEqual(['good morning', 'Summarise last week', 'hello']);

  await page.getByLabel('Status').selectOption('Completed');
  await expect.poll(listed).toEqual(['good morning', 'hello']);
  await page.getByRole('combobox', { name: 'Agent' }).selectOption('teller');
  await page.reload();
  await expect.poll(listed).toEqual(['hello']);
  await page.getByLabel('Status').selectOption('Cancelled');
  await shows(page, 'No run matches');
  await page.getByLabel('Status').selectOption('Failed');
  await link(page, 'Summarise last week').click();
  await shows(page, /The model failed[^]*This model has been retired/);
});

test('finds a completed run whose call may have run, and applies the typed filters', async () => {
  const bank = await openOffice();
  await bank.run({ message: 'hello', thread_id: 'greeting' }, { 'x-agent-user': 'ann' });
  await bank.run({ message: 'Send the March statement' });
  const page = await visit(`${bank.service.url}/#/runs`, { timezoneId: 'Asia/Tokyo' });
  const listed = () => page.locator('tbody a').allInnerTexts();
  await page.getByLabel('Order').selectOption('Oldest first');
  await expect.poll(listed).toEqual(['hello', 'Send the March statement']);
  await page.getByLabel('Needs attention').selectOption('Outcome unknown');
  await expect.poll(listed).toEqual(['Send the March statement']);
  expect(await page.locator('tbody .badge').allInnerTexts()).toEqual(['Completed', 'Outcome unknown']);
  expect(await page.locator('tbody .good').count()).toBe(0);

  await link(page, 'Clear filters').click();
  await expect.poll(listed).toHaveLength(2);
  await page.getByText('More filters').click();
  const typed = {
    User: 'ann',
    Caller: 'anonymous',
    Thread: 'greeting',
    Model: 'openai:fake',
    'Started from': '2020-01-01T09:00',
  };
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await button(page, 'Apply').click();
  await page.waitForURL(/since=2020-01-01T00%3A00/);
  await page.reload();
  await expect.poll(listed).toEqual(['hello']);
  await shows(page.getByRole('table'), 'for ann (anonymous)');
  for (const [label, text] of Object.entries(typed)) expect(await field(page, label).inputValue()).toBe(text);
});

test('pages back through older runs', async () => {
  const bank = await openBank({ agents: { teller: agent({ tools: [] }) } });
  await bank.run({ message: 'the oldest' });
  await Promise.all(Array.from({ length: 50 }, () => bank.run({ message: 'newer' })));
  const page = await visit(`${bank.service.url}/#/runs`);
  await link(page, 'Older runs').click();
  await expect.poll(() => page.locator('tbody a').allInnerTexts()).toEqual(['the oldest']);
  await link(page, 'Newest runs').click();
  await expect.poll(() => page.locator('tbody a').count()).toBe(50);
});

test('replays a run past its wait, with durations, tokens and the steps of its child', async () => {
  const bank = await openOffice();
  const { body: run } = await bank.run({ message: 'Settle order 1182' }, {}, 'manager');
  await bank.decide(run);
  const page = await visit(`${bank.service.url}/#/runs/${run.run_id}`);
  const timeline = field(page, 'Timeline of manager');
  await shows(timeline, /Settle order 1182[^]*subagent\/teller[^]*Approved by anonymous[^]*Results:[^]*Completed/);
  await shows(timeline, /10 in, 5 out · [\d.]+ m?s/);
  await shows(field(page, 'Summary'), '40 in, 20 out');
  expect(await button(page, 'Approve').count()).toBe(0);

  await page.getByText('Steps of teller').click();
  await shows(field(page, 'Timeline of teller'), /bank\/balance\s+Done\s+[\d.]+ m?s/);
  expect(await page.locator('.call .tool', { hasText: 'bank/charge' }).count()).toBe(1);
  await page.getByText('subagent/teller').click();
  await link(page, 'Open the child run').click();
  await shows(page, 'Child run of teller');
  await link(page, 'Parent run').click();
  await shows(page, 'Run of manager');
});

test('approves with seven waiting subagents expanded, which is more than a browser has connections', async () => {
  const bank = await openOffice();
  const delegations = Array.from({ length: 7 }, (_, n): [string, object] => [
    'subagent_teller',
    { message: calls(['bank_charge', { amount: n }]) },
  ]);
  const { body: run } = await bank.run({ message: calls(...delegations) }, {}, 'manager');
  const page = await visit(`${bank.service.url}/#/runs/${run.run_id}`);
  for (let n = 0; n < 7; n++) await page.getByText('Steps of teller').nth(n).click();
  const children = field(page, 'Timeline of teller');
  await expect.poll(() => children.getByText('Needs a decision').count()).toBe(7);
  for (let left = 7; left > 0; left--) {
    await expect.poll(() => button(page, 'Approve').count()).toBe(left);
    await button(page, 'Approve').first().click();
  }
  await expect.poll(() => children.getByText('Done', { exact: true }).count()).toBe(7);
  expect(bank.effects()).toHaveLength(7);
});

test('shows the outage, the fallback, the cost and the version of a run, and follows its retry', async () => {
  let state: 'outage' | 'refusing' | 'well' = 'outage';
  const model_options = { price: { input: 1000, output: 2000 } };
  const bank = await openBank({
    agents: { teller: agent({ model_options, fallback_models: [{ model: 'openai:spare', model_options }] }) },
    model(body) {
      if (state === 'refusing') return { fail: { status: 400, message: ERROR_PAGE } };
      return state === 'outage' || body.model === 'fake' ? { fail: { status: 503, message: 'Down.' } } : obey(body);
    },
  });
  // The pause between attempts doubles, so the browser starts first.
  const page = await visit(`${bank.service.url}/#/runs`);
  const { body: run } = await bank.run({ message: 'hello', background: true });
  await page.goto(`${bank.service.url}/#/runs/${run.run_id}`);
  await shows(page, /Waiting out an outage[^]*retried automatically/);
  state = 'refusing';
  await button(page, 'Retry').waitFor();
  await shows(page, 'a web page that says "502 Bad Gateway"');
  expect(await page.locator('main').innerText()).not.toContain('<html>');
  state = 'well';
  await button(page, 'Retry').click();
  await shows(field(page, 'Timeline of teller'), /openai:spare\s+Fallback[^]*You said: hello[^]*Completed/);
  await shows(field(page, 'Summary'), new RegExp(`${run.metadata.agent_version}[^]*Cost\\s+\\$0.02`));
  await auditLooks(page, 'run-retried');
});

test("says so when a proxy's page comes in place of the data", async () => {
  const bank = await openBank();
  const relay = await openRelay(bank.service.url);
  Object.assign(relay, { loses: /^\/runs/, errorPage: 200 });
  const page = await visit(`${relay.url}/`);
  await shows(page.getByRole('alert'), /could not be loaded\s+Something other than the service answered/);
  relay.loses = undefined;
  await shows(page, 'Nothing is waiting');
});

test('follows a run from its decision to its end, and cancels another', async () => {
  const bank = await openOffice();
  const { body: waiting } = await bank.run({ message: 'Charge 40 for order 1182' });
  const page = await visit(`${bank.service.url}/#/runs/${waiting.run_id}`);
  await button(page, 'Approve').click();
  await shows(page.locator('.page-head'), 'Completed');

  const { body: hanging } = await bank.run({ message: calls(['bank_balance', { ms: FOREVER }]), background: true });
  await page.goto(`${bank.service.url}/#/runs/${hanging.run_id}`);
  await shows(page.locator('.call'), /bank\/balance\s+Running/);
  await shows(field(page, 'Summary'), /Working time\s+Not finished/);
  await button(page, 'Cancel run').click();
  await shows(page.locator('.call'), /bank\/balance\s+Cancelled/);
  expect((await bank.get(hanging.run_id)).status).toBe('cancelled');
});

test("shows a run's warnings, and its output as fields", async () => {
  const output_schema = { type: 'object', properties: { grade: { type: 'string' } }, required: ['grade'] };
  const bank = await openBank({
    agents: { teller: agent({ tools: ['calendar'], skip_unavailable: true, output_schema }) },
    model: () => ({ text: '{"grade":"hot"}' }),
  });
  const { body: run } = await bank.run({ message: 'grade it' });
  const page = await visit(`${bank.service.url}/#/runs/${run.run_id}`);
  await shows(page, /Warnings[^]*calendar/);
  await shows(field(page, 'Output'), /grade\s+hot/);
});
