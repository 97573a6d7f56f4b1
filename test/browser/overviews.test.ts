import { expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { writeFiles } from '../support/workspace.js';
import { button, card, field, link, shows, visit } from './browser.js';
import { openOffice } from './office.js';
import { openRelay } from './relay.js';

test('says which agents are ready, and what each of the others lacks', async () => {
  const bank = await openOffice();
  const page = await visit(bank.service.url);
  await shows(card(page, 'teller'), 'Ready');
  await shows(card(page, 'scheduler'), /Not ready[^]*Missing GOOGLE_OAUTH_CREDENTIALS/);
  await shows(card(page, 'typo'), /Not ready[^]*typo\.json[^]*tols/);
  writeFiles(bank.dir, { 'agents/typo.json': { system_prompt: 'Help.', model: 'openai:fake' } });
  await shows(card(page, 'typo'), 'Ready');
});

test("checks an agent's connections, and shows each server's state, tools and last error", async () => {
  const bank = await openOffice();
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await button(page, 'Check connections').click();
  await shows(page, 'All of its tools are available');
  await page.goto(`${bank.service.url}/#/agents/stranded`);
  await shows(page, 'Reads the archive');
  await button(page, 'Check connections').click();
  await shows(page.getByRole('alert'), 'no-such-archive-server');

  await link(page, 'Tool servers').click();
  await shows(card(page, 'archive'), /Failed[^]*Breaker[^]*Last error[^]*no-such-archive-server/);
  await shows(card(page, 'calendar'), /Missing credentials[^]*GOOGLE_OAUTH_CREDENTIALS/);
  await card(page, 'bank').getByText('3 tools').click();
  await shows(card(page, 'bank'), /Breaker\s+Closed[^]*charge\s+mail\s+balance/);
});

test("shows catalogues and skipped rows, and ranks one publisher's products or all side by side", async () => {
  const bank = await openOffice();
  const page = await visit(`${bank.service.url}/#/sales`, { failures: /422/ });
  await card(page, 'The Daily').getByText('1 skipped row').click();
  await shows(card(page, 'The Daily'), /Products\s+2[^]*4\s+name/);

  await page.getByLabel('Brief').fill('football for sports fans');
  await button(page, 'Rank').click();
  await shows(field(page, 'Ranking of The Daily').getByRole('listitem').first(), 'match_video');
  await shows(field(page, 'Ranking of radio'), 'sports_hour');
  await shows(field(page, 'Ranking of Bare Media'), 'It returned no ranking');

  await page.getByLabel('Publisher').selectOption('The Daily');
  await button(page, 'Rank').click();
  await shows(field(page, 'Ranking of The Daily'), 'ranked by builtin');
  expect(await field(page, 'Ranking of radio').count()).toBe(0);
  await page.getByLabel('Publisher').selectOption('Bare Media');
  await button(page, 'Rank').click();
  await shows(page.getByRole('alert'), /Nothing was ranked[^]*products/);
});

test('says what to do when there is nothing to show, or no such thing', async () => {
  const service = await startService({ files: { 'agents/.keep': '' } });
  const page = await visit(service.url, { failures: /404/ });
  await shows(page, 'No agents');
  const texts = {
    sales: 'No publishers',
    'agents/ghost': "Agent 'ghost' not found",
    'runs/%zz': /Run '.*' not found/,
    elsewhere: 'Page not found',
  };
  for (const [route, text] of Object.entries(texts)) {
    await page.goto(`${service.url}/#/${route}`);
    await shows(page, text);
  }
});

test('says that it is loading or cannot reach the service, keeps what it has, and recovers', async () => {
  const bank = await openOffice();
  const relay = await openRelay(bank.service.url);
  const page = await visit(`${relay.url}/#/runs`, { failures: /net::ERR/ });
  await shows(page, 'No runs yet');
  const held = new Promise<() => Promise<void>>((resolve) => {
    void page.route('**/tenants', (route) => resolve(() => route.abort()), { times: 1 });
  });
  relay.loses = /tenants/;
  await link(page, 'Sales agents').click();
  await shows(page.getByRole('status'), 'Loading…');
  await (
    await held
  )();
  await shows(page.getByRole('alert'), /This could not be loaded\s+The service cannot be reached/);
  relay.loses = undefined;
  await shows(page, 'The Daily');
  relay.loses = /tenants/;
  await shows(page, /This may be out of date[^]*The Daily/);
});

test('asks for a list once, and again only when it is due', async () => {
  const service = await startService();
  const page = await visit(`${service.url}/#/runs`);
  await shows(page, 'No runs yet');
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  let asked = 0;
  page.on('request', (request) => request.url().endsWith('/tenants') && asked++);
  await link(page, 'Sales agents').click();
  // Effects wait for a frame, which the stopped clock holds back.
  await expect.poll(() => page.clock.runFor(16).then(() => asked)).toBe(1);
  await shows(page, 'Catalogues');
  await page.clock.runFor(1000);
  await page.evaluate(() => fetch('health'));
  expect(asked).toBe(1);
  await page.clock.runFor(5000);
  await expect.poll(() => asked).toBe(2);
});
