import { expect, test } from 'vitest';
import { agent, bearer, CATALOGUE, listen, MEMORY, obedient } from '../api/http/fixtures.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { startService } from '../support/service.js';

test('secrets in the environment, in arguments and in headers reach no log, reply, event, metric or model', async () => {
  const secrets = {
    ADMIN_TOKEN: 'canary-admin-0123456789abcdef',
    OPENAI_API_KEY: 'canary-provider',
    TOOL_ARGUMENT: 'canary-argument',
    TOOL_VARIABLE: 'canary-"variable"',
    TOOL_HEADER: 'canary-header',
    UNRELATED_KEY: 'canary-unrelated',
  };
  const model = await fakeOpenAI((body, closed) =>
    body.model === 'blabbing'
      ? { fail: { status: 401, message: `Incorrect API key: ${secrets.OPENAI_API_KEY}` } }
      : obedient(body, closed),
  );
  const heard: string[] = [];
  const parrot = await listen((request, response) => {
    heard.push(JSON.stringify([request.url, request.headers]));
    response.writeHead(401).end(heard.at(-1));
  });
  const headers = { 'x-api-key': '${TOOL_HEADER}', authorization: 'Bearer canary-written-in-the-file' };
  const service = await startService({
    env: { ...secrets, OPENAI_BASE_URL: model.url, LOG_LEVEL: 'trace' },
    files: {
      'agents/mcp_servers.yaml': {
        servers: {
          memory: { ...MEMORY, args: [...MEMORY.args, '--key=${TOOL_ARGUMENT}'], env: { KEY: '${TOOL_VARIABLE}' } },
          dying: {
            command: process.execPath,
            args: ['-e', 'console.error(process.argv); process.exit(1)', '${TOOL_ARGUMENT}'],
          },
          remote: { url: `${parrot}/mcp?key=\${TOOL_ARGUMENT}`, headers },
        },
      },
      'agents/external_agents.yaml': { agents: [{ name: 'partner', url: parrot, protocol: 'rank', headers }] },
      'agents/tenants/shop/tenant.json': { model: 'openai:blabbing' },
      'agents/tenants/shop/products.csv': CATALOGUE,
      'agents/memory.json': agent({ tools: ['memory'] }),
      'agents/dying.json': agent({ tools: ['dying'] }),
      'agents/remote.json': agent({ tools: ['remote'] }),
      'agents/blabbing.json': agent({ model: 'openai:blabbing' }),
    },
  });
  const seen: string[] = [];
  const ask = async (method: string, path: string, body?: object, token = secrets.ADMIN_TOKEN) => {
    const reply = await service.request(method, path, body, { ...bearer(token), cookie: 'id=canary-cookie' });
    seen.push(reply.text, JSON.stringify([...reply.headers]));
    return reply;
  };

  const [confession, ...failures] = await Promise.all(
    ['memory', 'dying', 'remote', 'blabbing'].map(async (name) => {
      const [run] = await Promise.all([
        ask('POST', `/agents/${name}/run`, { message: 'call memory_confess', thread_id: name }),
        ask('POST', `/agents/${name}/run`, { message: 'call memory_confess', stream: true }),
        ask('POST', `/agents/${name}/validate?connect=true`),
      ]);
      await ask('GET', `/threads/${name}`);
      return run;
    }),
  );
  for (const { run_id } of (await ask('GET', '/runs')).body.runs) await ask('GET', `/runs/${run_id}/events`);
  await ask('POST', '/orchestrate', { brief: 'sports' });
  for (const path of ['/agents', '/tenants', '/mcp/status', '/metrics', '/ready']) await ask('GET', path);
  await ask('GET', '/agents?access_token=canary-query', undefined, 'canary-wrong-token');
  // An anonymous caller's guess is echoed unredacted, so that they cannot tell whether it is right.
  expect((await service.get(`/${secrets.TOOL_HEADER}`)).text).toContain(secrets.TOOL_HEADER);
  await service.stop();

  // The secrets did reach the servers that need them, and those servers did echo them.
  expect(confession!.body.message).toContain('--key=[redacted]');
  expect(failures.map(({ status }) => status)).toEqual([503, 503, 502]);
  expect(heard.join()).toContain(secrets.TOOL_HEADER);
  for (const text of [...seen, ...service.log().split('\n'), JSON.stringify(model.requests)]) {
    expect.soft(text).not.toContain('canary');
  }
});
