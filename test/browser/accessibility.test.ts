import { expect, test } from 'vitest';
import { calls } from '../runs/bank.js';
import { auditLooks } from './audit.js';
import { announces, button, field, hasFocus, link, say, shows, signIn, visit } from './browser.js';
import { admin, ADMIN_TOKEN, openOffice } from './office.js';

const LONG = 'unbrokenword'.repeat(10);

test('the inbox, the chat and the runs pass axe and fit their width', async () => {
  const bank = await openOffice({ ADMIN_TOKEN });
  const page = await visit(`${bank.service.url}/#/inbox`, { failures: /401/ });
  const check = async (view: string, text: string | RegExp) => {
    await shows(page, text);
    await auditLooks(page, view);
  };
  const go = (name: string) => link(page.getByRole('navigation'), new RegExp(`^${name}`)).click();

  await check('sign-in', 'Sign in');
  await signIn(page, ADMIN_TOKEN);
  await check('inbox-empty', /Nothing is waiting[^]*No run failed/);

  const { body: settled } = await bank.run({ message: 'Settle order 1182' }, admin, 'manager');
  const decisions = [{ call_id: settled.tool_calls.at(-1).id, decision: 'approve' }];
  await bank.service.post(`/runs/${settled.run_id}/approvals`, { decisions }, admin);
  await bank.run({ message: 'Summarise last week' }, admin);
  await bank.run({ message: 'Send the March statement', thread_id: 'march' }, admin);
  await bank.run({ message: 'Send the statement again', thread_id: 'march' }, admin);
  await bank.run({ message: 'Refund my order' }, { ...admin, 'x-agent-user': 'ann' });

  await go('Agents');
  await link(page, 'teller').click();
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'orders.csv', mimeType: 'text/csv', buffer: Buffer.from('id\n1182') });
  await check('chat-new', /Try teller[^]*orders\.csv/);
  await say(page, 'Which orders are open?');
  await shows(page, '15 tokens');
  await check('chat-answer', 'Open orders');
  await say(page, 'Charge 40 for order 1182');
  await check('chat', /bank\/balance\s+Waiting[^]*Needs a decision/);
  await go('Inbox');
  await check('inbox', /It had other arguments[^]*Which order[^]*Unknown outcomes[^]*has been retired/);
  await button(page, 'Edit').last().click();
  await button(page, 'Deny').click();
  await check('inbox-forms', 'Deny call');

  const long = { ...admin, 'x-agent-user': LONG };
  const context = { [LONG]: [{ [LONG]: LONG }] };
  const asked = calls(['ask_user_ask', { question: `\`${LONG}\``, choices: [LONG] }]);
  await bank.run({ message: asked, thread_id: LONG, context }, long);
  await bank.run({ message: `Open ${LONG}` }, long, 'stranded');
  await go('Runs');
  await page.getByText('More filters').click();
  await check('runs', /Open unbroken[^]*Settle order 1182/);
  await link(page, /^Open unbroken/).click();
  await check('run-failed', /could not be reached[^]*Message[^]*Failed/);
  await go('Runs');
  await link(page, /ask_user_ask/).click();
  await page.getByText('Context').click();
  await check('run-long', /Needs an answer[^]*ask_user\/ask/);
  await link(field(page, 'Summary'), LONG).last().click();
  await check('chat-long', /Chat as[^]*Needs an answer/);
  await go('Runs');
  await link(page, 'Settle order 1182').click();
  await page.getByText('Steps of teller').click();
  await check('run', 'bank/balance');
});

test('an agent can be tried, and its call denied, by keyboard alone', async () => {
  const bank = await openOffice();
  const page = await visit(`${bank.service.url}/#/agents`);
  const { keyboard } = page;
  const tabTo = async (target: ReturnType<typeof button>, key = 'Tab') => {
    for (let presses = 0; presses < 30; presses++) {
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
  await announces(page, 'A tool call needs a decision.');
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
