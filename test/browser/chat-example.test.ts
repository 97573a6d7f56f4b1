// examples/chat, with its own back end and packages: run `npm ci` there first.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_TOKEN } from '../api/http/fixtures.js';
import { agent, charge, obeyOrHang, spawnBank } from '../runs/bank.js';
import { spawnService } from '../support/service.js';
import { ROOT } from '../support/workspace.js';
import { button, field, link, say, shows, visit } from './browser.js';
import { openRelay } from './relay.js';

const ONE_PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** The relay keeps the service's address the same across a restart. */
async function startExample(env: Record<string, string> = {}) {
  const relay = await openRelay('');
  const child = spawn(process.execPath, [join(ROOT, 'examples/chat/server.mjs')], {
    env: { ADMIN_TOKEN, AGENT_RUNNER_URL: relay.url, PORT: '0', ...env },
  });
  onTestFinished(() => void child.kill());
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (log += chunk));
  await expect.poll(() => log).toMatch(/Open \S+\n/);
  const url = /Open (\S+)/.exec(log)![1]!;
  return { relay, url, serviceEnv: { ADMIN_TOKEN, CORS_ORIGINS: url } };
}

test('with no key, it takes a picture, answers a question, confirms a call and lists the chat', async () => {
  const { relay, url, serviceEnv } = await startExample();
  relay.target = (await spawnService({ env: serviceEnv })).url;
  // A new chat has no stored messages to load.
  const page = await visit(url, { otherOrigin: new URL(relay.url).origin, failures: /404/ });

  const buffer = Buffer.from(ONE_PIXEL, 'base64');
  await field(page, 'Picture').setInputFiles({ name: 'odometer.png', mimeType: 'image/png', buffer });
  await say(page, 'claim a trip');
  await button(page, '120 km').click();
  await button(page, 'Confirm').click();
  await shows(page, 'Your claim comes to 60 USD.');
  await button(page, 'Send').click({ trial: true });

  await link(page, 'New conversation').click();
  await page.getByRole('article').first().waitFor({ state: 'detached' });
  await say(page, 'claim 400 km');
  await shows(page, 'waiting for approval to call math/multiply');
  await button(page, 'Refresh').waitFor();
  expect(await button(page, 'Send').isDisabled()).toBe(true);
  await button(page, 'Cancel').click();
  await shows(page, 'Cancelled.');

  await link(page, 'claim a trip').click();
  await shows(page, 'Your claim comes to 60 USD.');
  await expect.poll(() => page.getByAltText('odometer.png').evaluate((image: any) => image.naturalWidth)).toBe(1);
});

test('it survives a reload in mid-answer and a kill while a call waits, and cancels a run', async () => {
  const { relay, url, serviceEnv } = await startExample({ AGENT: 'teller' });
  const model = new EventTarget();
  async function* slowly() {
    yield 'Once upon ';
    await once(model, 'go');
    yield 'a time.';
  }
  const bank = await spawnBank({
    agents: { teller: agent({ approval: [{ tool: 'bank/charge', by: 'user' }] }) },
    env: serviceEnv,
    model: (body, closed) =>
      body.messages.at(-1).content === 'A story' ? { pieces: slowly() } : obeyOrHang(body, closed),
  });
  relay.target = bank.service.url;
  // The kill may also cut off the page's request for its list of chats.
  const page = await visit(url, { otherOrigin: new URL(relay.url).origin, failures: /404|net::ERR_/ });
  const said = () => page.getByRole('article').allInnerTexts();

  await say(page, 'A story');
  await shows(page, 'Once upon');
  await link(page, 'A story').waitFor();
  await page.reload();
  await shows(page, 'Once upon');
  model.dispatchEvent(new Event('go'));
  await expect.poll(said).toEqual(['A story', 'Once upon a time.']);

  await say(page, charge(5));
  await button(page, 'Confirm').waitFor();
  await bank.restart('SIGKILL');
  relay.target = bank.service.url;
  await page.reload();
  expect(bank.effects()).toEqual([]);
  await button(page, 'Confirm').click();
  await shows(page, 'Results: charge 5');
  await page.reload();
  await shows(page, 'Results: charge 5');
  expect([(await said()).length, bank.requests.length, bank.effects().length]).toEqual([4, 3, 1]);

  await say(page, 'hang');
  await button(page, 'Cancel').click();
  await shows(page, 'Cancelled.');
});
