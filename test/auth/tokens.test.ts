import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  admin,
  ADMIN_TOKEN,
  agent,
  ECHO,
  expectFailure,
  issue,
  MEMORY,
  obedient,
  openStream,
} from '../api/http/fixtures.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { startService } from '../support/service.js';

async function startWithModel() {
  const model = await fakeOpenAI(obedient);
  return startService({
    env: { ADMIN_TOKEN, OPENAI_BASE_URL: model.url },
    files: {
      ...ECHO,
      'agents/a.json': agent(),
      'agents/keeper.json': agent({ tools: ['memory'] }),
      'agents/mcp_servers.yaml': { servers: { memory: MEMORY } },
    },
  });
}

test('a token allows what it lists, at its rate, and its secret is shown once and never stored', async () => {
  const service = await startWithModel();
  const shop = await issue(service, { name: 'shop', agents: ['ec*'], rate_limit_per_minute: 3, ttl_seconds: 600 });
  const bare = await issue(service, { name: 'bare', rate_limit_per_minute: 3 });

  expect((await service.get('/agents', shop.headers)).body.agents).toMatchObject([{ name: 'echo' }]);
  const run = (name: string) => service.post(`/agents/${name}/run`, { message: 'hi', thread_id: 't' }, shop.headers);
  expect((await run('echo')).body.caller).toBe('shop');
  expectFailure(await run('a'), 404, 'invalid_request', "Agent 'a' not found");
  const limited = await run('echo');
  expectFailure(limited, 429, 'rate_limited', '3 requests a minute');
  expect(Number(limited.headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await service.get('/agents', { authorization: `bearer ${bare.token}` })).body).toEqual({ agents: [] });

  const defaults = {
    max_concurrent_runs: null,
    tenants: [],
    external_agents: [],
    approve: false,
    act_for_users: false,
    user: null,
    rate_limit_per_minute: 3,
  };
  const created_at = expect.any(String);
  expect((await service.get('/tokens', admin)).body.tokens).toEqual([
    { id: shop.id, name: 'shop', agents: ['ec*'], ...defaults, created_at, expires_at: expect.any(String) },
    { id: bare.id, name: 'bare', agents: [], ...defaults, created_at, expires_at: null },
  ]);
  const data = join(service.dir, 'data');
  const stored = readdirSync(data, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(join(data, name), 'latin1'))
    .join('');
  expect(stored).toContain(shop.id);
  expect(stored + service.log()).not.toContain(shop.token.slice(-43));

  const revoke = () => service.request('DELETE', `/tokens/${shop.id}`, undefined, admin);
  expect((await revoke()).status).toBe(204);
  expectFailure(await revoke(), 404, 'invalid_request', 'not found');
  expectFailure(await run('echo'), 401, 'unauthorized', 'revoked');
  const replacement = await issue(service, { name: 'shop', agents: ['echo'] });
  expect((await service.get('/threads/t', replacement.headers)).body.messages).toHaveLength(2);

  for (const name of ['admin', 'anonymous', ' Admin']) {
    expectFailure(await service.post('/tokens', { name }, admin), 400, 'invalid_request', 'reserved');
  }
});

test('two callers with one thread_id and one key share no run, message, event or server state', async () => {
  const service = await startWithModel();
  const [alice, bob] = await Promise.all(['alice', 'bob'].map((name) => issue(service, { name, agents: ['*'] })));
  const say = async (who: typeof alice, message: string, key: string) =>
    (await service.post('/agents/keeper/run', { message, thread_id: 't' }, { ...who!.headers, 'idempotency-key': key }))
      .body;

  const [hers] = await Promise.all([
    say(alice, 'call memory_remember {"text":"apricot"}', 'first'),
    say(bob, 'call memory_remember {"text":"banana"}', 'first'),
  ]);
  expect((await say(alice, 'call memory_recall', 'second')).message).toBe('apricot');
  expect((await say(bob, 'call memory_recall', 'second')).message).toBe('banana');

  for (const path of ['/threads/t', '/runs']) {
    const { text } = await service.get(path, bob!.headers);
    expect(text).toContain('banana');
    expect(text).not.toContain('apricot');
  }
  for (const [method, end] of [
    ['GET', ''],
    ['GET', '/events'],
    ['POST', '/cancel'],
  ] as const) {
    const reply = await service.request(method, `/runs/${hers.run_id}${end}`, undefined, bob!.headers);
    expectFailure(reply, 404, 'invalid_request', 'not found');
    expect(reply.headers.get('x-run-id')).toBeNull();
  }
  expect((await service.request('DELETE', '/threads/t', undefined, bob!.headers)).status).toBe(204);
  expect((await service.get('/threads/t', alice!.headers)).text).toContain('apricot');
});

test('a stream is closed once its token is revoked or expires, and other streams stay open', async () => {
  const service = await startWithModel();
  const grant = { name: 'alice', agents: ['a'] };
  const lasting = await issue(service, grant);
  const { body: run } = await service.post('/agents/a/run', { message: 'hang', background: true }, lasting.headers);
  const follow = async (request: object) => {
    const token = await issue(service, request);
    const stream = await openStream(`${service.url}/runs/${run.run_id}/events`, token.headers);
    expect(stream.response.status).toBe(200);
    return { ...token, ...stream };
  };
  const [kept, revoked, expiring] = [
    await follow(grant),
    await follow(grant),
    await follow({ ...grant, ttl_seconds: 3 }),
  ];

  await service.request('DELETE', `/tokens/${revoked.id}`, undefined, admin);
  expect([await revoked.ended, await expiring.ended]).toEqual(['cut', 'cut']);
  await service.post(`/runs/${run.run_id}/cancel`, undefined, lasting.headers);
  expect(await kept.ended).toBe('ended');
  expect(kept.frames().at(-1)?.event).toBe('run.cancelled');
});
