import { once } from 'node:events';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { fakeOpenAI } from '../../support/fake-openai.js';
import { startService } from '../../support/service.js';
import { agent, CATALOGUE, ECHO, expectFailure, MEMORY, obedient } from './fixtures.js';

const node = (script: string) => ({ command: process.execPath, args: ['-e', script] });

/** Its behaviour is chosen by the model's name. */
const moodyModel = () =>
  fakeOpenAI(async (body, closed) => {
    if (body.model === 'refusing') return { fail: { status: 400, message: 'quota of org-1234 is spent' } };
    if (body.model === 'silent') await once(closed, 'abort');
    return obedient(body, closed);
  });

test('each cause of a failed run has its own type and status, and the other agents keep working', async () => {
  const model = await moodyModel();
  const service = await startService({
    env: { OPENAI_BASE_URL: model.url },
    files: {
      ...ECHO,
      'agents/mcp_servers.yaml': {
        servers: {
          memory: MEMORY,
          keyed: { ...node(''), env: { A: '${FIRST_KEY}', B: '${SECOND_KEY}' } },
          dying: node('process.exit(3)'),
          mute: { ...node('process.stdin.resume()'), timeout: 0.5 },
        },
      },
      'agents/slow.json': agent({ model: 'openai:silent', timeout_seconds: 1 }),
      'agents/slow-after-tool.json': agent({
        model: 'script:scripts/hang.json',
        tools: ['memory'],
        timeout_seconds: 2,
      }),
      'agents/scripts/hang.json': { rules: [{ call: { tool: 'memory/hang' } }] },
      'agents/keyless.json': agent({ model: 'anthropic:claude' }),
      'agents/refused.json': agent({ model: 'openai:refusing' }),
      'agents/broken.json': '{\n  "system_prompt": "Help."\n  "tools": []\n}',
      'agents/typo.json': agent({ tools: ['webserch'] }),
      'agents/keyed.json': agent({ tools: ['keyed'] }),
      'agents/dying.json': agent({ tools: ['dying'] }),
      'agents/mute.json': agent({ tools: ['mute'] }),
    },
  });
  const rows: [agent: string, status: number, type: string, message: string | RegExp][] = [
    ['nobody', 404, 'invalid_request', "Agent 'nobody' not found"],
    ['slow', 408, 'timeout', /time/],
    ['keyless', 500, 'ai_config_error', 'ANTHROPIC_API_KEY'],
    ['refused', 502, 'ai_request_error', 'quota of org-1234 is spent'],
    ['broken', 500, 'agent_config_error', 'broken.json:3'],
    ['typo', 503, 'mcp_configuration_error', /webserch.*websearch/],
    ['keyed', 503, 'mcp_credential_error', 'FIRST_KEY, SECOND_KEY'],
    ['dying', 503, 'mcp_connection_error', "'dying'"],
    ['mute', 503, 'mcp_timeout_error', "'mute'"],
  ];
  // On a busy machine, a cold start or the other rows could use up this run's time before its call is sent.
  await service.post('/agents/slow-after-tool/validate?connect=true');
  await service.post('/agents/echo/run', { message: 'hi' });
  expectFailure(await service.post('/agents/slow-after-tool/run', { message: 'hi' }), 504, 'timeout', /time/);
  await Promise.all(
    rows.map(async ([name, status, type, message]) => {
      const reply = await service.post(`/agents/${name}/run`, { message: 'hi' });
      expectFailure(reply, status, type, message);
      expect.soft(reply.text).not.toContain(service.dir);
      expect.soft(reply.headers.get('x-run-id')).toBe(reply.body.error.run_id ?? null);
      if (name === 'refused') expect.soft(reply.headers.get('x-run-id')).toBeTruthy();
    }),
  );
  expect((await service.post('/agents/echo/run', { message: 'hi' })).body.message).toBe('hello');
});

test('a busy thread and a reused key are 409, and a full queue is 503 with Retry-After', async () => {
  const model = await fakeOpenAI(obedient);
  const service = await startService({
    env: { OPENAI_BASE_URL: model.url, MAX_CONCURRENT_RUNS: '1' },
    files: { 'agents/a.json': agent() },
  });
  const start = (rest: object, headers?: Record<string, string>) =>
    service.post('/agents/a/run', { message: 'hang', background: true, ...rest }, headers);

  const first = await start({ thread_id: 't' }, { 'idempotency-key': 'k' });
  expect(first.status).toBe(202);
  expect(first.headers.get('location')).toBe(`/runs/${first.body.run_id}`);
  expect((await start({ thread_id: 't' }, { 'idempotency-key': 'k' })).body.run_id).toBe(first.body.run_id);
  expect((await start({ thread_id: 't' })).body.error).toMatchObject({ status: 409, code: 'thread_busy' });
  expect((await start({}, { 'idempotency-key': 'k' })).body.error).toMatchObject({ code: 'idempotency_conflict' });

  expect((await start({})).status).toBe(202);
  const third = await start({});
  expectFailure(third, 503, 'overloaded', /./);
  expect(Number(third.headers.get('retry-after'))).toBeGreaterThan(0);
});

test('an unexpected error is hidden from the caller, and logged in full with the request id', async () => {
  const service = await startService({ files: ECHO });
  const database = new Database(join(service.dir, 'data/agent-runner.db'));
  database.exec("pragma busy_timeout = 10000; insert into tokens values ('a', 'a', 'a', '{', 0, null, null, null)");
  database.close();

  const reply = await service.get('/tokens');
  expectFailure(reply, 500, 'internal', /^Internal error\. The service log has the detail\.$/);
  await expect.poll(service.log).toMatch(new RegExp(`"error".*${reply.headers.get('x-request-id')}.*JSON`));
  expect((await service.post('/agents/echo/run', { message: 'hi' })).status).toBe(200);
});

test("the rank route checks in its fixed order, and its errors have three keys and no provider's text", async () => {
  const model = await moodyModel();
  const tenant = (slug: string, settings: object, products = CATALOGUE) => ({
    [`agents/tenants/${slug}/tenant.json`]: settings,
    [`agents/tenants/${slug}/products.csv`]: products,
  });
  const service = await startService({
    env: { OPENAI_BASE_URL: model.url },
    files: {
      ...tenant('shop', {}),
      ...tenant('bare', { model: 'anthropic:claude' }, 'name\n'),
      ...tenant('keyless', { model: 'anthropic:claude' }),
      ...tenant('slow', { model: 'openai:silent', timeout_ms: 300 }),
      ...tenant('refused', { model: 'openai:refusing' }),
    },
  });
  const brief = { brief: 'sports' };
  const rows: [slug: string, body: unknown, status: number, type: string, message: string | RegExp][] = [
    ['nobody', '{', 404, 'invalid_request', "Tenant 'nobody' not found"],
    ['nobody', {}, 404, 'invalid_request', "Tenant 'nobody' not found"],
    ['bare', '{', 400, 'invalid_request', 'JSON'],
    ['bare', { brief: '  ' }, 400, 'invalid_request', "'brief'"],
    ['bare', brief, 422, 'invalid_request', /no products/],
    ['keyless', brief, 500, 'ai_config_error', 'ANTHROPIC_API_KEY'],
    ['slow', brief, 408, 'timeout', /./],
    ['refused', brief, 502, 'ai_request_error', /./],
  ];
  for (const [slug, body, status, type, message] of rows) {
    const reply = await service.post(`/mcp/agents/${slug}/rank`, body);
    expectFailure(reply, status, type, message);
    expect(Object.keys(reply.body.error)).toEqual(['type', 'message', 'status']);
    expect(reply.text).not.toContain('org-1234');
  }
  await expect.poll(service.log).toContain('org-1234');

  const all = await service.post('/orchestrate', { ...brief, internal_tenant_slugs: ['shop', 'refused'] });
  expect(all.body.results.map(({ error }: any) => error?.type)).toEqual([undefined, 'ai_request_error']);
  expect(all.text).not.toContain('org-1234');

  const ranked = await service.post('/mcp/agents/shop/rank', { ...brief, filters: { 'größe\n✓': 1 } });
  expect(Object.keys(ranked.body)).toEqual(['items']);
  expect(ranked.body.items[0].product_id).toBe('sports');
  expect(ranked.headers.get('x-ranker')).toBe('builtin');
  expect(ranked.headers.get('x-ignored-filters')).toBe('gr??e??');
});
