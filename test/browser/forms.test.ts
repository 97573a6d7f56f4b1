import { expect, test } from 'vitest';
import { calls, openBank } from '../runs/bank.js';
import { book, repliesIn } from '../runs/forms.js';
import { startAuthorizationServer, startProtectedServer } from '../support/authorization.js';
import { askingServer, form, link as visitRequest } from '../tools/servers/asking.js';
import { auditLooks } from './audit.js';
import { button, field, link, shows, visit } from './browser.js';

const BOOKING = {
  type: 'object',
  properties: {
    email: { type: 'string', format: 'email', title: 'Email', description: 'The tickets go here.' },
    seats: { type: 'integer', minimum: 1, default: 2, title: 'Seats' },
    cabin: {
      type: 'string',
      title: 'Cabin',
      oneOf: [
        { const: 'y', title: 'Economy' },
        { const: 'j', title: 'Business' },
      ],
    },
    leaves: { type: 'string', format: 'date-time', title: 'Leaves' },
    meals: { type: 'array', title: 'Meals', items: { type: 'string', enum: ['vegan', 'kosher'] } },
    insured: { type: 'boolean', title: 'Insured' },
    code: { type: 'string', title: 'Code', minLength: 3, maxLength: 4 },
    note: { type: 'string' },
  },
  required: ['email', 'seats', 'cabin', 'code'],
};

test("fills in a server's form, keeps it while away and after a refusal, and declines a visit", async () => {
  const server = await askingServer('2026');
  const bank = await openBank({ server: server.block });
  const rounds = [{ trip: form('Who is flying?', BOOKING), pay: visitRequest('https://pay.example/1') }];
  const { body: run } = await bank.run({ message: book(rounds) });
  const page = await visit(bank.service.url, { timezoneId: 'Asia/Tokyo', failures: /400/ });
  await field(page, 'Email').fill('ann@example.com');
  await field(page, 'Cabin').selectOption('Business');
  await field(page, 'Leaves (optional)').fill('2030-05-01T09:00');
  await field(page, 'kosher').check();
  await field(page, 'Code').fill('00700');
  expect(await link(page, 'Open pay.example').getAttribute('href')).toBe('https://pay.example/1');
  await auditLooks(page, 'inbox-form');

  await link(page, 'Open the run').click();
  await shows(page, 'Run of teller');
  await button(page, 'Submit').click();
  await shows(page.getByRole('alert'), /was not applied[^]*code/);
  await field(page, 'Code').fill('007');
  await button(page, 'Submit').click();
  await button(page, 'Submit').waitFor({ state: 'detached' });
  await button(page, 'Decline').click();
  const content = {
    email: 'ann@example.com',
    seats: 2,
    cabin: 'j',
    leaves: '2030-05-01T00:00:00.000Z',
    meals: ['kosher'],
    insured: false,
    code: '007',
  };
  expect(repliesIn(await bank.reaches(run.run_id, 'completed'))).toEqual([
    { trip: { action: 'accept', content }, pay: { action: 'decline' } },
  ]);
});

test('opens a sign-in from the inbox, after which the run leaves it', async () => {
  const authority = await startAuthorizationServer();
  const { url } = await startProtectedServer(authority);
  const oauth = { flow: 'authorization_code', per: 'user' };
  const bank = await openBank({ server: { command: null, args: null, env: null, cwd: null, url, oauth } });
  const { body: run } = await bank.run({ message: calls(['bank_whoami']) }, { 'x-agent-user': 'ann' });
  const page = await visit(bank.service.url, { otherOrigin: authority.url });
  await shows(page, /Needs a sign-in[^]*to user ann/);
  await auditLooks(page, 'inbox-sign-in');
  const [tab] = await Promise.all([page.context().waitForEvent('page'), link(page, 'Sign in to bank').click()]);
  await field(tab, 'Account').fill('ann@crm');
  await button(tab, 'Allow').click();
  await shows(page, 'Nothing is waiting');
  expect((await bank.reaches(run.run_id, 'completed')).message).toBe('Results: ann@crm');
});
