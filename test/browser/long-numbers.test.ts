import { expect, test } from 'vitest';
import { agentFile, startChatService } from '../support/chat-service.js';
import { spawnService } from '../support/service.js';
import { stdioMock } from '../tools/support.js';
import { button, field, shows, visit } from './browser.js';

test('shows a 64-bit id exactly, and keeps it when another field is edited', async () => {
  const { command, args } = stdioMock({ program: 'verbatim.mjs' }).server.launch as any;
  const service = await startChatService({
    launch: spawnService,
    files: {
      'agents/mcp_servers.json': { servers: { db: { command, args } } },
      'agents/remover.json': agentFile({ tools: ['db'], approval: ['db/remove'] }),
    },
  });
  const message = 'call db_remove {"id":1844674407370955161,"page":1}';
  const { run_id } = (await service.post('/agents/remover/run', { message })).body;
  const page = await visit(`${service.url}/#/inbox`);
  await shows(page.getByRole('definition').first(), '1844674407370955161');
  await button(page, 'Edit').click();
  await field(page, 'page').fill('9007199254740993');
  await button(page, 'Approve with changes').click();
  await expect
    .poll(async () => (await service.get(`/runs/${run_id}`)).body.message)
    .toContain('got {"id":1844674407370955161,"page":9007199254740993}');
});
