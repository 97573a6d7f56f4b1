// The client under test where a person signs in: the built service, running an agent for a user who opens every link.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer } from '../../../dist/app/server.js';

const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const oauth = { flow: 'authorization_code', per: 'user', client_id, client_secret };
// The operator hosts a client's metadata document, and this scenario expects it at a fixed address.
if (process.env.MCP_CONFORMANCE_SCENARIO === 'auth/basic-cimd') {
  oauth.client_id = 'https://conformance-test.local/client-metadata.json';
}

const cwd = mkdtempSync(join(tmpdir(), 'conformance-'));
const files = {
  'mcp_servers.yaml': { servers: { suite: { url: process.argv.at(-1), oauth } } },
  'caller.json': { system_prompt: 'Call the tool.', model: 'script:scripts/caller.json', tools: ['suite'] },
  'scripts/caller.json': { rules: [{ after: 'suite/*', reply: '$0' }, { call: { tool: 'suite/test-tool' } }] },
};
mkdirSync(join(cwd, 'agents/scripts'), { recursive: true });
for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, 'agents', name), JSON.stringify(content));

const server = await createServer({ cwd, env: { PORT: '0', LOG_LEVEL: 'warn' } });
try {
  const url = await server.listen();
  const headers = { 'x-agent-user': 'ann', 'content-type': 'application/json' };
  const request = async (path, init) => (await fetch(url + path, { headers, ...init })).json();
  let run = await request('/agents/caller/run', { method: 'POST', body: '{"message": "Go."}' });
  for (const opened = new Set(); ['awaiting_input', 'queued', 'running'].includes(run.status); await sleep(20)) {
    const [signIn] = run.input_requests;
    if (signIn && !opened.has(signIn.id)) {
      opened.add(signIn.id);
      const page = await fetch(signIn.url);
      if (!page.ok) throw new Error(await page.text());
    }
    run = await request(`/runs/${run.run_id}`);
  }
  if (run.tool_calls?.[0]?.status !== 'ok') throw new Error(JSON.stringify(run));
} finally {
  await server.close();
  rmSync(cwd, { recursive: true });
}
