import { request as forward } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN, bearer, CATALOGUE, expectFailure, issue, listen } from '../api/http/fixtures.js';
import { startService } from '../support/service.js';

const brief = { brief: 'sports' };
const rank = (slug: string) => `/mcp/agents/${slug}/rank`;
const files = {
  'agents/tenants/market/tenant.json': { public: true },
  'agents/tenants/market/products.csv': CATALOGUE,
  'agents/tenants/club/products.csv': CATALOGUE,
  'agents/tenants/vault/products.csv': CATALOGUE,
};

test('an anonymous caller ranks a public tenant at a limited rate, and cannot tell a private one from an unknown one', async () => {
  const service = await startService({ files, env: { ADMIN_TOKEN, PUBLIC_RATE_LIMIT_PER_MINUTE: '3' } });
  const member = await issue(service, { name: 'member', tenants: ['market', 'club'] });
  const other = await issue(service, { name: 'other' });

  for (const headers of [{}, other.headers]) {
    for (const route of [rank, (slug: string) => `/mcp/agents/${slug}`]) {
      const [hidden, absent] = await Promise.all(
        ['vault', 'xxxxx'].map((slug) => service.post(route(slug), '{', headers)),
      );
      expect(hidden!.status).toBeGreaterThan(400);
      expect(hidden!.text.replaceAll('vault', 'xxxxx')).toBe(absent!.text);
    }
  }
  expect((await service.get('/tenants/market')).status).toBe(401);
  expect((await service.get('/mcp/agents/market', { accept: 'text/event-stream' })).status).toBe(405);

  for (const headers of [{}, other.headers, bearer('meant-for-another-seller')]) {
    expect((await service.post(rank('market'), brief, headers)).body.items[0].product_id).toBe('sports');
  }
  const forgedInternal = bearer(`hop..${Date.now() + 60_000}.${'A'.repeat(43)}`);
  for (const headers of [{}, { 'x-forwarded-for': '192.0.2.7' }, forgedInternal]) {
    expectFailure(await service.post(rank('market'), brief, headers), 429, 'rate_limited', '3 requests a minute');
  }
  expect((await service.post('/mcp/agents/market', {})).status).toBe(429);

  expect((await service.post(rank('market'), brief, member.headers)).status).toBe(200);
  const { results } = (await service.post('/orchestrate', brief, member.headers)).body;
  expect(results.map(({ agent, error }: any) => `${agent.slug} ${error}`).sort()).toEqual(['club null', 'market null']);
});

test("behind a load balancer, addresses are limited separately, and the internal token has only its caller's tenants", async () => {
  const internalTokens: string[] = [];
  let target = '';
  const balancer = await listen((request, response) => {
    internalTokens.push(request.headers.authorization!);
    const options = { method: request.method, headers: request.headers };
    request.pipe(
      forward(target + request.url, options, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ),
    );
  });
  const sentOutside: unknown[] = [];
  const partner = await listen(async (request, response) => {
    sentOutside.push(request.headers, await json(request));
    response.setHeader('content-type', 'application/json').end('{"items":[]}');
  });
  const env = { ADMIN_TOKEN, SERVICE_BASE_URL: balancer, TRUST_PROXY: '1', PUBLIC_RATE_LIMIT_PER_MINUTE: '1' };
  const external = { 'agents/external_agents.yaml': { agents: [{ name: 'partner', url: partner, protocol: 'rank' }] } };
  const [service, replica] = await Promise.all([
    startService({ files: { ...files, ...external }, env }),
    startService({ files, env }),
  ]);

  target = replica.url;
  const all = await service.post('/orchestrate', { ...brief, external_urls: [] }, admin);
  expect(all.body.results.map(({ items }: any) => items[0].product_id)).toEqual(['sports', 'sports', 'sports']);

  target = service.url;
  const grants = { tenants: ['club'], external_agents: ['partner'], rate_limit_per_minute: 1 };
  const member = await issue(service, { name: 'member', ...grants });
  const own = await service.post('/orchestrate', brief, member.headers);
  expect(own.body.results.map(({ error }: any) => error)).toEqual([null, null]);
  expect(JSON.stringify(sentOutside)).not.toMatch(/authorization|hop\./);
  expect(internalTokens.join()).not.toMatch(new RegExp(`${ADMIN_TOKEN}|${member.token}`));

  const internal = { authorization: internalTokens.at(-1)! };
  expect((await service.post(rank('club'), brief, internal)).status).toBe(200);
  expect((await service.post(rank('vault'), brief, internal)).status).toBe(404);
  expect((await service.get('/tokens', { authorization: internalTokens[0]! })).status).toBe(401);
  const promoted = { authorization: internal.authorization.replace(member.id, '') };
  expect((await service.post(rank('vault'), brief, promoted)).status).toBe(401);
  await service.request('DELETE', `/tokens/${member.id}`, undefined, admin);
  expect((await service.post(rank('club'), brief, internal)).status).toBe(401);

  const from = async (chain: string) =>
    (await service.post(rank('market'), brief, { 'x-forwarded-for': chain })).status;
  expect([await from('192.0.2.1'), await from('192.0.2.2'), await from('192.0.2.3, 192.0.2.1')]).toEqual([
    200, 200, 429,
  ]);
  expect([await from('2001:db8::1'), await from('2001:db8::2')]).toEqual([200, 429]);
});
