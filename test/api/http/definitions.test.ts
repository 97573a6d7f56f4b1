import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startService } from '../../support/service.js';
import { writeFiles } from '../../support/workspace.js';
import { httpMock } from '../../tools/servers/http.js';
import { admin, ADMIN_TOKEN, agent, expectFailure, issue } from './fixtures.js';

const SECRET = 'literal-secret-0123456789';
const scripted = agent({ model: 'script:echo.json' });
const route = { base_url: 'http://127.0.0.1:9/v1', api_key_env: 'GATEWAY_KEY', headers: { 'x-api-key': SECRET } };

async function startBuilder() {
  const service = await startService({
    env: { ADMIN_TOKEN, GATEWAY_KEY: 'gateway-key', HOOK_SECRET: 'hook-secret-0123456789' },
    files: {
      'agents/echo.json': { rules: [{ reply: 'Heard: $0' }] },
      'agents/plain.json': `// A comment.\n${JSON.stringify(scripted)}`,
      'agents/keyed.json': agent({ model_options: route, hook: { secret_env: 'HOOK_SECRET' } }),
      'agents/credentials.json': { client_secret: SECRET },
      'agents/mcp_servers.json': { servers: {} },
      'outside.json': { rules: [{ reply: SECRET }] },
    },
  });
  const at = (name: string) => `/agents/${name}/definition`;
  return {
    ...service,
    read: (name: string) => service.get(at(name), admin),
    put: (name: string, body: unknown, more = {}) => service.request('PUT', at(name), body, { ...admin, ...more }),
    remove: (name: string) => service.request('DELETE', at(name), undefined, admin),
    draft: (name: string, definition: unknown) => service.post(`/agents/${name}/validate`, { definition }, admin),
    file: (name: string) => readFileSync(join(service.dir, 'agents', name), 'utf8'),
    names: () => readdirSync(join(service.dir, 'agents')),
  };
}

test('an agent is created, served at once, read back exactly, replaced whole and deleted', async () => {
  const builder = await startBuilder();
  const names = builder.names();
  expect((await builder.read('plain')).body).toEqual(scripted);
  const text = '{"system_prompt":"\ufffd","model":"script:echo.json","metadata":{"id":1844674407370955161}}';
  const created = await builder.put('new', text, { 'if-none-match': '*' });
  expect([created.status, created.body.ready]).toEqual([201, true]);
  expect((await builder.post('/agents/new/run', { message: 'hi' }, admin)).body.message).toBe('Heard: hi');
  const read = await builder.read('new');
  const etag = created.headers.get('etag')!;
  expect([read.text, read.headers.get('etag')]).toEqual([text, etag]);

  expect((await builder.put('new', scripted, { 'if-none-match': '*' })).status).toBe(412);
  expect((await builder.put('other', scripted, { 'if-match': '*' })).status).toBe(412);
  expect((await builder.put('new', scripted, { 'if-match': `"x", W/${etag}` })).status).toBe(200);
  expect(JSON.parse(builder.file('new.json'))).toEqual(scripted);
  writeFiles(builder.dir, { 'agents/new.json': '{"system_prompt": ' });
  expect((await builder.put('new', scripted, { 'if-match': etag })).status).toBe(412);
  const broken = await builder.read('new');
  expect(broken.body.error.code).toBe('unreadable_definition');
  expect((await builder.put('new', scripted, { 'if-match': broken.headers.get('etag')! })).status).toBe(200);
  expect([(await builder.remove('new')).status, (await builder.remove('new')).status]).toEqual([204, 404]);
  expect(builder.names()).toEqual(names);

  const { body: shown } = await builder.read('keyed');
  expect(shown.model_options.headers).toEqual({ 'x-api-key': '[redacted]' });
  const edited = { ...shown, model: 'OpenAI:other', fallback_models: ['ollama:small'] };
  expect((await builder.put('keyed', edited)).status).toBe(200);
  expect(JSON.parse(builder.file('keyed.json'))).toEqual({ ...edited, model_options: route });
});

test('the search for credentials ends on long names and on settings nested in settings', async () => {
  const builder = await startBuilder();
  const extra_body = {
    ['a_'.repeat(400_000)]: 'x',
    nested: `${'a='.repeat(200)}token=x`,
    next: `to=/?token=${SECRET}`,
  };
  expect((await builder.put('plain', agent({ model_options: { extra_body } }))).status).toBe(200);
  expect((await builder.read('plain')).body.model_options.extra_body.next).toBe('to=/?token=[redacted]');
});

test('a definition or draft that is wrong, or could reach a secret, is refused and nothing is written', async () => {
  const builder = await startBuilder();
  symlinkSync('../outside.json', join(builder.dir, 'agents/link.txt'));
  const before = builder.names().map(builder.file);
  const keyed = (more: object) => agent({ model_options: route, ...more });
  const options = (model_options: object) => agent({ model_options });
  const refused: [name: string, definition: object, cause: string][] = [
    ['plain', agent({ tool: [] }), "Did you mean 'tools'?"],
    ['plain', agent({ tools: ['nowhere'] }), 'nowhere'],
    ['plain', agent({ subagents: ['plain'] }), 'cycle'],
    ['plain', agent({ tools: Array(501).fill('math') }), 'limit of 500'],
    ['plain', agent({ metadata: Array(10_000).fill(0) }), 'limit of 10000'],
    ['plain', agent({ max_cost_usd: 1 }), 'price'],
    ['plain', options({ base_url: route.base_url }), 'base_url'],
    ['plain', options({ api_key_env: 'ADMIN_TOKEN' }), 'api_key_env'],
    ['plain', options({ headers: { a: '${ADMIN_TOKEN}' } }), 'headers'],
    ['plain', options({ extra_body: { api_base: route.base_url } }), 'extra_body'],
    ['plain', agent({ hook: { secret_env: 'HOOK_SECRET' } }), 'secret_env'],
    ['copy', keyed({}), 'base_url'],
    ['keyed', keyed({ model: 'anthropic:fake' }), 'provider'],
    ['keyed', options({ base_url: route.base_url }), 'base_url'],
    ['keyed', options({ ...route, base_url: undefined }), 'api_key_env'],
    ['keyed', keyed({ fallback_models: [{ model: 'gemini:a', model_options: route }] }), 'fallback_models[0]'],
    ['keyed', keyed({ hook: { secret_env: 'ADMIN_TOKEN' } }), 'secret_env'],
    ['plain', agent({ model: 'script:../outside.json' }), 'leads out'],
    ['plain', agent({ fallback_models: [' Script : link.txt'] }), 'leads out'],
    ['plain', agent({ model: 'script:MCP_servers.json' }), 'own files'],
    ['plain', { system_prompt_file: './external_agents.yaml' }, 'own files'],
    ['plain', { system_prompt_file: 'x/../keyed.json' }, "an agent's file"],
    ['plain', agent({ skills: ['tenants'] }), 'own files'],
    ['mcp_servers', scripted, 'another name'],
    ['External_Agents', scripted, 'own files'],
    ['echo', scripted, 'not an agent'],
    ['Keyed', keyed({}), 'ignore case'],
    ['..%2Foutside', scripted, "An agent's name"],
  ];
  for (const [name, definition, cause] of refused) {
    const [saved, checked] = [await builder.put(name, definition), await builder.draft(name, definition)];
    expect.soft([saved.status, saved.body.error?.message], cause).toEqual([400, expect.stringContaining(cause)]);
    expect.soft([checked.body.valid, String(checked.body.messages)]).toEqual([false, expect.stringContaining(cause)]);
  }
  for (const name of ['mcp_servers', 'echo', 'Keyed', '..%2Foutside'])
    expect([(await builder.read(name)).status, (await builder.remove(name)).status], name).toEqual([404, 404]);
  expect((await builder.read('credentials')).text).not.toContain(SECRET);
  expect((await builder.draft('new', { ...scripted, tools: ['math'] })).body).toMatchObject({
    valid: true,
    available_tools: ['math'],
  });
  expect(builder.names().map(builder.file)).toEqual(before);

  const { headers } = await issue(builder, { name: 'app', agents: ['*'] });
  for (const body of [undefined, [], { definition: null, other: 1 }])
    expect((await builder.post('/agents/plain/validate', body, headers)).body.valid).toBe(true);
  for (const others of [headers, { ...admin, 'x-agent-user': 'ann' }])
    expect((await builder.post('/agents/plain/validate', { definition: scripted }, others)).status).toBe(403);
});

test('open mode has no builder, but checks a server on a new connection each time', async () => {
  let isDown = false;
  const mock = await httpMock({ intercept: ({ response }) => isDown && Boolean(response.writeHead(403).end()) });
  const service = await startService({
    files: {
      'agents/a.json': agent(),
      'agents/mcp_servers.yaml': { servers: { remote: { url: mock.url, transport: 'http' } } },
    },
  });
  for (const method of ['GET', 'PUT', 'DELETE'])
    expectFailure(await service.request(method, '/agents/a/definition'), 403, 'forbidden', 'ADMIN_TOKEN');
  expect((await service.post('/agents/a/validate', { definition: agent() })).status).toBe(403);

  const check = async (name = 'remote') => (await service.post(`/mcp/servers/${name}/check`)).body;
  expect(await check()).toMatchObject({ name: 'remote', state: 'connected', tool_count: expect.any(Number) });
  isDown = true;
  const before = new Date().toISOString();
  const dated = { last_error: expect.stringContaining('403'), last_error_at: expect.toSatisfy((at) => at >= before) };
  expect(await check()).toMatchObject({ state: 'failed', ...dated });
  isDown = false;
  const recovered = await check();
  expect(recovered).toMatchObject({ state: 'connected', last_error: null });
  expect(recovered).not.toHaveProperty('last_error_at');
  expect((await service.get('/mcp/status')).body.servers).toContainEqual(expect.objectContaining(dated));
  expect([(await check('math')).state, (await check('crm')).state]).toEqual(['connected', 'missing_credentials']);
  expect((await check('nowhere')).error.status).toBe(404);
});

test('the packaged samples are not written to', async () => {
  const service = await startService({ env: { ADMIN_TOKEN } });
  const reply = await service.request('PUT', '/agents/new/definition', agent(), admin);
  expect(reply.body.error).toMatchObject({ status: 409, code: 'read_only' });
});

test.skipIf(process.getuid?.() === 0)('a read-only folder gets a clear refusal', async () => {
  const builder = await startBuilder();
  chmodSync(join(builder.dir, 'agents'), 0o555);
  onTestFinished(() => chmodSync(join(builder.dir, 'agents'), 0o755));
  for (const reply of [await builder.put('plain', scripted), await builder.remove('plain')])
    expect(reply.body.error).toMatchObject({ status: 409, code: 'read_only' });
});
