import { expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { auditLooks } from './audit.js';
import { link, shows, visit } from './browser.js';
import { openOffice } from './office.js';
import { openRelay } from './relay.js';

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
  await auditLooks(page, 'not-found');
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
  await auditLooks(page, 'loading');
  await (
    await held
  )();
  await shows(page.getByRole('alert'), /This could not be loaded\s+The service cannot be reached/);
  await auditLooks(page, 'failed');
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
