import { expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { button, link, shows, visit } from './browser.js';
import { openRelay } from './relay.js';

test('"Try it out" runs a packaged sample with the example as it stands', async () => {
  const service = await startService();
  const page = await visit(service.url);
  await link(page, 'API reference').click();
  const operation = page.locator('#operations-Agents-runAgent');
  await operation.getByText('Run an agent').click();
  await button(operation, 'Try it out').click();
  await button(operation, 'Execute').click();
  await shows(operation.locator('.live-responses-table'), /200[^]*"status": "completed"[^]*welcome\.md/);
});

test('"Try it out" sends the token given to "Authorize", and stays inside a path prefix', async () => {
  const ADMIN_TOKEN = 'the-admin-token-for-tests';
  const service = await startService({ env: { ADMIN_TOKEN } });
  const relay = await openRelay(service.url);
  const page = await visit(`${relay.url}/docs/`);
  await button(page, 'Authorize').click();
  const dialog = page.locator('.modal-ux');
  await dialog.getByRole('textbox').fill(ADMIN_TOKEN);
  await dialog.getByText('Authorize', { exact: true }).click();
  await dialog.getByText('Close', { exact: true }).click();
  const operation = page.locator('#operations-Sales-rankProducts');
  await operation.getByText("Rank a tenant's products").click();
  await button(operation, 'Try it out').click();
  await button(operation, 'Execute').click();
  await shows(operation.locator('.live-responses-table'), /200[^]*"product_id"/);
  expect(relay.seen.find(({ path }) => path.endsWith('/rank'))?.headers.authorization).toBe(`Bearer ${ADMIN_TOKEN}`);
});
