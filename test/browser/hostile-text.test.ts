import { expect, test } from 'vitest';
import { agent, calls, openBank } from '../runs/bank.js';
import { writeFiles } from '../support/workspace.js';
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
  const page = await visit(bank.service.url);
  const showsAsText = async (selector: string) => {
    await shows(page.locator(selector).first(), MARKUP);
    expect(await page.locator('#planted, main script, a[href^="javascript"]').count()).toBe(0);
  };
  await showsAsText('.card');
  await link(page, 'teller').click();
  await say(page, calls(['bank_post', { note: { [MARKUP]: MARKUP } }]));
  await showsAsText('.said');
  await showsAsText('.decision .fields .fields dt');
  await showsAsText('.decision .fields .fields dd');
  await button(page, 'Approve').click();
  await showsAsText('.answer');
  await page.locator('.call summary').click();
  await showsAsText('.call pre');
  await link(page, 'Open the run').click();
  await showsAsText('.timeline');
  await link(page.getByRole('navigation'), 'Runs').click();
  await showsAsText('tbody');
  await link(page, 'Sales agents').click();
  await showsAsText('main');
});

test('shows an approver the characters that would hide or reorder a value', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/post'] }) }, server: MIRROR });
  await bank.run({ message: calls(['bank_post', { path: 'report\u202efdp.sh', to: 'ad\u200bmin' }]) });
  const page = await visit(`${bank.service.url}/#/approvals`);
  await expect.poll(() => page.getByRole('definition').allInnerTexts()).toEqual(['reportU+202Efdp.sh', 'adU+200Bmin']);
});
