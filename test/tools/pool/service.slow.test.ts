import { expect, test } from 'vitest';
import { startService } from '../../support/service.js';
import { stdioMock } from '../support.js';

const agent = (script: string, more = {}) => ({
  system_prompt: 'Work.',
  model: `script:scripts/${script}.json`,
  tools: ['mock'],
  ...more,
});

test('parents that hold every process all delegate, finish and keep their state', async () => {
  const { args } = stdioMock().server.launch as { args: string[] };
  const parent = [
    { after: 'mock/remember', call: { tool: 'subagent/child', arguments: { message: 'Go.' } } },
    { after: 'subagent/child', match: 'child done', call: { tool: 'mock/recall' } },
    { after: 'mock/recall', reply: '$0' },
    { call: { tool: 'mock/remember', arguments: { value: '$0' } } },
  ];
  const child = [
    { after: 'mock/echo', reply: '$0' },
    { call: { tool: 'mock/echo', arguments: { text: 'child done' } } },
  ];
  const service = await startService({
    env: { MCP_MAX_PROCESSES: '3' },
    files: {
      'agents/mcp_servers.json': { mcpServers: { mock: { command: 'node', args, scope: 'run' } } },
      'agents/scripts/parent.json': { rules: parent },
      'agents/scripts/child.json': { rules: child },
      'agents/parent.json': agent('parent', { subagents: ['child'] }),
      'agents/child.json': agent('child'),
    },
  });
  const messages = ['one', 'two', 'three', 'four'];
  const runs = await Promise.all(messages.map((message) => service.post('/agents/parent/run', { message })));
  expect(runs.map(({ body }) => body.message)).toEqual(messages);
});

test('an agent whose command is missing is not ready, nor is its parent, and a run still tries it', async () => {
  const service = await startService({
    files: {
      'agents/mcp_servers.json': { mcpServers: { mock: { command: 'no-such-program', timeout: 1 } } },
      'agents/scripts/hi.json': { rules: [{ reply: 'Hi.' }] },
      'agents/direct.json': agent('hi'),
      'agents/parent.json': agent('hi', { tools: [], subagents: ['direct'] }),
      'agents/skipping.json': agent('hi', { skip_unavailable: true }),
    },
  });
  const messages = [expect.stringContaining("mock: 'no-such-program' was not found")];
  expect((await service.get('/agents')).body.agents).toMatchObject(
    [false, false, true].map((ready) => ({ ready, messages })),
  );
  expect((await service.post('/agents/direct/validate', {})).body).toMatchObject({
    valid: false,
    missing_tools: ['mock'],
  });
  expect((await service.post('/agents/direct/run', { message: 'Hi' })).body.error.type).toBe('mcp_connection_error');
});
