import { expect, test } from 'vitest';
import { agent, calls, openBank } from '../runs/bank.js';
import { writeFiles } from '../support/workspace.js';
import { auditLooks } from './audit.js';
import { button, link, say, shows, visit } from './browser.js';
import { MIRROR } from './office.js';

const MARKUP = '</pre><img id=planted src=x onerror=alert(1)><script>alert(2)</script>[a](javascript:alert(3))&lt;';

test('shows markup from users, models, tools and files as plain text', async () => {
  const bank = await openBank({
    agents: { teller: agent({ description: MARKUP, approval: ['bank/post'] }) },
    server: MIRROR,
  });
  writeFiles(bank.dir, {
    'agents/tenants/odd/tenant.json': { name: MARKUP },
    'agents/tenants/odd/products.json': [{ name: 'Football' }],
  });
  const page = await visit(`${bank.service.url}/#/agents`);
  const showsAsText = async (selector: string, text = MARKUP) => {
    await shows(page.locator(selector).first(), text);
    expect(await page.locator('#planted, main script, a[href^="javascript"]').count()).toBe(0);
  };
  await showsAsText('.card');
  await link(page, 'teller').click();
  await say(page, calls(['bank_post', { note: { [MARKUP]: MARKUP } }]));
  await showsAsText('.said');
  await showsAsText('.decision .fields .fields dt');
  await showsAsText('.decision .fields .fields dd');
  await button(page, 'Approve').click();
  // In Markdown, an entity stands for its character.
  await showsAsText('.answer', MARKUP.replace('&lt;', '<'));
  await page.locator('.call summary').click();
  await showsAsText('.call pre');
  await link(page, 'Open the run').click();
  await showsAsText('.timeline');
  await link(page.getByRole('navigation'), 'Runs').click();
  await showsAsText('tbody');
  await link(page, 'Sales agents').click();
  await showsAsText('main');
});

test("loads no image from a model's Markdown, and makes only web and mail addresses into links", async () => {
  const text = [
    '![chart](http://127.0.0.1:1/leak?secret=1) ![local](console/icon.svg) <img src=console/icon.svg>',
    '[a](JaVaScRiPt:alert(1)) [b](java&#115;cript:alert(1)) [c](data:text/html,x) [d](#/inbox) [e](//127.0.0.1/x) [f][g]',
    '[g]: vbscript:x',
    '<mailto:ann@example.com> notes.md',
    `${'*a **b '.repeat(3000)}deep${' b** a*'.repeat(3000)}`,
    `${'>'.repeat(5000)} quoted`,
  ].join('\n\n');
  const bank = await openBank({ model: () => ({ text }) });
  const page = await visit(`${bank.service.url}/#/agents/teller`);
  await say(page, 'hello');
  await shows(page, /deep[^]*15 tokens/);
  const links = await page
    .locator('.answer a')
    .evaluateAll((all) => all.map((a) => [a.textContent, a.getAttribute('href')]));
  expect(links).toEqual([
    ['Image: chart', 'http://127.0.0.1:1/leak?secret=1'],
    ['mailto:ann@example.com', 'mailto:ann@example.com'],
  ]);
  expect(await page.locator('main img').count()).toBe(0);
});

test('shows an approver the characters that would hide or reorder a value', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/post'] }) }, server: MIRROR });
  await bank.run({ message: calls(['bank_post', { path: 'report\u202efdp.sh', to: 'ad\u200bmin' }]) });
  const page = await visit(`${bank.service.url}/#/inbox`);
  await expect.poll(() => page.getByRole('definition').allInnerTexts()).toEqual(['reportU+202Efdp.sh', 'adU+200Bmin']);
});

test('keeps a deeply nested argument readable', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/post'] }) }, server: MIRROR });
  const filter = JSON.parse(`${'{"not":'.repeat(40)}"paid"${'}'.repeat(40)}`);
  await bank.run({ message: calls(['bank_post', { filter }]) });
  const page = await visit(`${bank.service.url}/#/inbox`);
  const innermost = page.getByRole('definition').last();
  await shows(innermost, '"paid"');
  expect((await innermost.boundingBox())!.width).toBeGreaterThan(300);
  await auditLooks(page, 'inbox-nested');
});
