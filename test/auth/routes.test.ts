import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN, bearer, expectFailure, issue, rawRequest } from '../api/http/fixtures.js';
import { operations } from '../api/http/operations.js';
import { startService } from '../support/service.js';

const PUBLIC = ['GET /health', 'GET /status', 'GET /ready', 'GET /mcp', 'GET /mcp/', 'GET /openapi.json'];
/** These take a signature, and no token stands in for one. */
const SIGNED = ['POST /agents/{name}/hook'];
const PRIVILEGED = [
  'PUT /tenants/{slug}/products',
  'POST /tokens',
  'GET /tokens',
  'DELETE /users/{id}',
  'DELETE /tokens/{id}',
  'POST /tokens/{id}/rotate',
  'GET /agents/{name}/definition',
  'PUT /agents/{name}/definition',
  'DELETE /agents/{name}/definition',
  'POST /mcp/servers/{name}/check',
  'POST /mcp/servers/{name}/login',
  'DELETE /mcp/servers/{name}/login',
  'GET /mcp/status',
  'GET /metrics',
];

test("every documented route refuses a missing, expired, revoked or wrong token, and hides other callers' data", async () => {
  const service = await startService({ env: { ADMIN_TOKEN } });
  const everything = { agents: ['*'], tenants: ['*'], approve: true };
  const expired = await issue(service, { name: 'alice', ...everything, ttl_seconds: 1 });
  const revoked = await issue(service, { name: 'alice', ...everything });
  await service.request('DELETE', `/tokens/${revoked.id}`, undefined, admin);
  const alice = await issue(service, { name: 'alice', ...everything });
  const bob = await issue(service, { name: 'bob', agents: ['other-*'], tenants: ['other-*'] });
  const { body: run } = await service.post('/agents/notes/run', { message: 'list my notes' }, alice.headers);
  expect(run.status).toBe('completed');
  await expect.poll(async () => (await service.get('/agents', expired.headers)).body.error?.code).toBe('token_expired');
  const forged = bearer(`ar_${alice.id}_${'A'.repeat(43)}`);
  const forgedInternal = bearer(`hop..${Date.now() + 60_000}.${'A'.repeat(43)}`);

  for (const { method, path: template, example, security } of operations) {
    const route = `${method} ${template}`;
    const id = { runs: run.run_id, threads: run.thread_id, agents: run.thread_id, tokens: alice.id }[
      template.split('/')[1] as string
    ];
    const path = template.includes('{id}') ? template.replace('{id}', id).replace('{name}', 'notes') : example.path;
    const send = (headers: Record<string, string>) => service.request(method, path, example.body, headers);

    expect(security.length === 0, route).toBe([...PUBLIC, ...SIGNED].includes(route));
    for (const headers of [{}, expired.headers, revoked.headers, forged, forgedInternal]) {
      const reply = await send(headers);
      expect.soft(reply.status, route).toBe(PUBLIC.includes(route) ? 200 : 401);
      if (reply.status === 401) expect.soft(reply.headers.get('www-authenticate'), route).toBe('Bearer');
    }
    if (PUBLIC.includes(route)) continue;

    const reply = await send(bob.headers);
    if (PRIVILEGED.includes(route)) expect.soft(reply.status, route).toBe(403);
    else if (SIGNED.includes(route)) expect.soft([reply.status, (await send(admin)).status], route).toEqual([401, 401]);
    else if (template.includes('{')) expect.soft(reply.status, route).toBe(404);
    else if (reply.status === 200) {
      expect.soft(reply.text, route).not.toMatch(new RegExp(`notes|product_id|publisher-b|${run.run_id}`));
    } else expect.soft(reply.status, route).toBeLessThan(500);
  }
  expect((await service.get(`/threads/${run.thread_id}`, alice.headers)).status).toBe(200);

  expect((await service.request('HEAD', '/agents')).status).toBe(401);
  expect((await service.get('/%61gents')).status).toBe(401);
  expect((await service.get('/mcp', { accept: 'text/event-stream' })).status).toBe(401);
  const withheld = 'POST /agents/notes/run HTTP/1.1\r\nhost: x\r\nconnection: close\r\ncontent-length: 9\r\n\r\n';
  expectFailure(await rawRequest(service.url, withheld), 401, 'unauthorized', 'needs a token');
});
