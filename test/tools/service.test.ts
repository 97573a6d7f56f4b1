import { expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { httpMock } from './servers/http.js';
import { SECRET, stdioMock } from './support.js';

/** A service with one agent, which calls `mock/whoami` and repeats the result. */
function serviceWith(block: object) {
  const rules = [{ after: 'mock/*', reply: '$0' }, { call: { tool: 'mock/whoami' } }];
  return startService({
    env: { CANARY: '1', OPENAI_API_KEY: 'sk-not-for-children', TOOL_TOKEN: SECRET },
    files: {
      'agents/mcp_servers.json': { mcpServers: { mock: block } },
      'agents/scripts/ask.json': { rules },
      'agents/ask.json': { system_prompt: 'Ask.', model: 'script:scripts/ask.json', tools: ['mock'] },
    },
  });
}

test("a pasted stdio server starts, sees none of the service's secrets, and ends with the service", async () => {
  const mock = stdioMock({ launcher: true });
  const { args } = mock.server.launch as { args: string[] };
  const service = await serviceWith({ command: 'node', args, env: { COLOR: 'red', TOKEN: '${TOOL_TOKEN}' } });
  const { env } = JSON.parse((await service.post('/agents/ask/run', { message: 'Who?' })).body.message);
  expect(env).toMatchObject({ COLOR: 'red', TOKEN: '[redacted]', HOME: service.dir });
  expect(['CANARY', 'OPENAI_API_KEY', 'TOOL_TOKEN'].filter((name) => name in env)).toEqual([]);
  expect(mock.running()).toHaveLength(2);
  await service.stop();
  expect(mock.running()).toEqual([]);
});

test('a bare url reaches an SSE server with its token, which no reply repeats', async () => {
  const mock = await httpMock({ sse: true });
  const service = await serviceWith({ url: mock.url, auth_token: '${TOOL_TOKEN}' });
  const run = await service.post('/agents/ask/run', { message: 'Who?' });
  expect(run.body.tool_calls).toMatchObject([{ status: 'ok' }]);
  expect(mock.seen('whoami')[0]!.request.headers.authorization).toBe(`Bearer ${SECRET}`);
  expect(run.text + service.log()).not.toContain(SECRET);
  const { servers } = (await service.get('/mcp/status')).body;
  expect(servers).toContainEqual(expect.objectContaining({ name: 'mock', state: 'connected', transport: 'sse' }));
});
