import { expect, test } from 'vitest';
import { agent, openBank } from '../runs/bank.js';
import { button, field, link, shows, visit } from './browser.js';
import { openOffice } from './office.js';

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
  await page.getByText('subagent/teller').click();
  await link(page, 'Open the child run').click();
  await shows(page, 'Child run of teller');
  await link(page, 'Parent run').click();
  await shows(page, 'Run of manager');
});

test('follows a run from its decision to its end, and cancels another', async () => {
  const bank = await openOffice();
  const { body: waiting } = await bank.run({ message: 'Charge 40 for order 1182' });
  const page = await visit(`${bank.service.url}/#/runs/${waiting.run_id}`);
  await button(page, 'Approve').click();
  await shows(page.locator('.page-head'), 'Completed');

  const { body: hanging } = await bank.run({ message: 'hang', background: true });
  await page.goto(`${bank.service.url}/#/runs/${hanging.run_id}`);
  await button(page, 'Cancel run').click();
  await shows(page, 'The run was cancelled');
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
