import { expect, test } from 'vitest';
import { agent, openBank } from '../runs/bank.js';
import { writeFiles } from '../support/workspace.js';
import { auditLooks } from './audit.js';
import { button, card, field, link, shows, visit } from './browser.js';
import { openOffice } from './office.js';
import { openRelay } from './relay.js';

test('says which agents are ready, what each of the others lacks, and what to do', async () => {
  const bank = await openOffice();
  const page = await visit(`${bank.service.url}/#/agents`);
  await shows(card(page, 'teller'), 'Ready');
  await shows(card(page, 'scheduler'), /Not ready[^]*Missing GOOGLE_OAUTH_CREDENTIALS[^]*Set that variable in \.env/);
  await shows(card(page, 'typo'), /Not ready[^]*typo\.json[^]*tols/);
  await auditLooks(page, 'agents');
  writeFiles(bank.dir, { 'agents/typo.json': { system_prompt: 'Help.', model: 'openai:fake' } });
  await shows(card(page, 'typo'), 'Ready');

  await link(page, 'stranded').click();
  await button(page, 'Check connections').click();
  await shows(page.getByRole('alert'), 'no-such-archive-server');
  await link(page, 'Open Tool servers').click();
  await shows(card(page, 'archive'), 'Failed');
});

test("shows an agent's version, gates, schedules and hook, behind a path prefix", async () => {
  const teller = agent({
    description: 'Takes payments and sends statements.',
    approval: ['bank/mail', { tool: 'bank/charge', when: 'args.amount > 100', by: 'user' }],
    schedules: [{ cron: '0 9 29 2 *', timezone: 'Europe/Berlin', message: 'Close the books.' }],
    hook: { secret_env: 'HOOK_SECRET' },
  });
  const bank = await openBank({ agents: { teller }, env: { HOOK_SECRET: 'a-secret-for-this-hook' } });
  const relay = await openRelay(bank.service.url);
  const { metadata } = (await bank.run({ message: 'Good morning' })).body;
  const page = await visit(`${relay.url}/#/agents`, { timezoneId: 'UTC', locale: 'en-US' });
  await shows(card(page, 'teller'), /Next scheduled run .+\. A hook can start it/);
  await link(page, 'teller').click();
  await shows(
    field(page, 'Setup'),
    /bank\/mail\s+Always\s+bank\/charge\s+When args\.amount > 100\. The run's own user/,
  );
  await shows(field(page, 'Triggers'), /0 9 29 2 \* Europe\/Berlin\s+Next .*Feb 29, \d{4}, 08:00:00/);
  await shows(field(page, 'Triggers'), `POST ${relay.url}/agents/teller/hook`);
  await button(page, 'Check connections').click();
  await shows(page, 'All of its tools are available');
  await auditLooks(page, 'agent');
  await link(page, metadata.agent_version).click();
  await shows(page.getByRole('table'), 'Good morning');
  expect(page.url()).toContain(`agent_version=${metadata.agent_version}`);
});
