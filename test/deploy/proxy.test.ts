import { EventEmitter, once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { request } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { openStream } from '../runs/bank.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { startPostgres } from '../support/postgres.js';
import { spawnService } from '../support/service.js';
import { startNginx } from './nginx.js';

test('nginx streams tokens, keeps MCP sessions, never repeats a POST and survives the loss of a replica', async () => {
  const reader = new EventEmitter();
  async function* pieces() {
    const heard = once(reader, 'heard');
    yield 'first ';
    await heard;
    yield 'last';
  }
  const provider = await fakeOpenAI(async (body, closed) => {
    const { content } = body.messages.at(-1);
    if (content === 'hang') await once(closed, 'abort');
    return content === 'stream' ? { pieces: pieces() } : { text: 'done' };
  });
  const postgres = await startPostgres();
  onTestFinished(() => postgres.remove());
  const files = { 'agents/talker.json': { system_prompt: 'Talk.', model: 'openai:fake' } };
  const env = { DATABASE_URL: postgres.url, OPENAI_BASE_URL: provider.url, TRUST_PROXY: '1' };
  const replicas = await Promise.all([spawnService({ files, env }), spawnService({ files, env })]);
  const url = await startNginx(replicas.map((replica) => replica.url));
  async function run(message: string, headers = {}) {
    const reply = await request(`${url}/agents/talker/run`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ message }),
    });
    return { status: reply.statusCode, headers: reply.headers, body: (await reply.body.json()) as any };
  }

  // The model writes its second token only once the first has come through.
  const stream = await openStream({ ...replicas[0], url }, '/agents/talker/run', { message: 'stream', stream: true });
  expect((await stream.until('message.delta')).text).toBe('first ');
  reader.emit('heard');
  expect((await stream.until('run.completed')).run.message).toBe('first last');

  for (let n = 0; n < 4; n++) expect((await run('hello')).status).toBe(200);
  for (const replica of replicas) await expect.poll(replica.log).toContain('"path":"/agents/talker/run"');

  const client = new Client({ name: 'test', version: '1' });
  const transport = new StreamableHTTPClientTransport(new URL(`${url}/mcp`));
  await client.connect(transport);
  expect(transport.sessionId).toBeDefined();
  for (const { tools } of await Promise.all([1, 2, 3, 4, 5, 6].map(() => client.listTools())))
    expect(tools.map((tool) => tool.name)).toContain('run_talker');
  await client.close();

  expect((await run('hello', { host: 'foreign.example' })).body.error.code).toBe('foreign_host');
  expect((await run('x'.repeat(35_000_000))).body.error).toMatchObject({ type: 'invalid_request', status: 413 });

  const hung = () => provider.requests.filter((body) => body.messages.at(-1).content === 'hang');
  const waiting = run('hang');
  await expect.poll(hung).toHaveLength(1);
  const metrics = await replicas[0].get('/metrics');
  const [busy, spare] = metrics.text.includes('\nagent_runner_runs_active 1') ? replicas : replicas.toReversed();
  await busy!.stop('SIGKILL');
  expect(await waiting).toMatchObject({
    status: 503,
    headers: { 'x-should-retry': 'false' },
    body: { error: { code: 'replica_lost' } },
  });
  for (let n = 0; n < 4; n++) expect((await run('hello')).status).toBe(200);
  expect(hung()).toHaveLength(1);

  postgres.stop();
  expect((await spare!.get('/metrics')).text).toContain('\nagent_runner_database_up 0');
}, 180_000);
