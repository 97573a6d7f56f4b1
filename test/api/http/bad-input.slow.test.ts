import { once } from 'node:events';
import { request } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nestsDeeperThan } from '../../../src/api/http/json-body.js';
import { spawnService, startService } from '../../support/service.js';
import { agent, CATALOGUE, ECHO, expectFailure, rawRequest } from './fixtures.js';

const RUN = '/agents/echo/run';
const RANK = '/mcp/agents/shop/rank';
const files = { ...ECHO, 'agents/tenants/shop/products.csv': CATALOGUE };
const nested = (depth: number) => `{"message":"hi","context":${'{"a":'.repeat(depth - 1)}1${'}'.repeat(depth)}`;

test('a bad body gets an error that names the field and the fix, and an unusual but valid one is served', async () => {
  const service = await startService({ files });
  const refused: [path: string, body: unknown, message: string][] = [
    [RUN, '{"message": "hi"', 'not valid JSON'],
    [RUN, undefined, 'must be a JSON object with: message'],
    [RUN, [], 'must be a JSON object with: message'],
    [RUN, {}, "Field 'message' is required"],
    [RUN, { message: 5 }, "Field 'message' must be a string"],
    [RUN, { message: ' \n' }, "Field 'message' must not be blank"],
    [RUN, { message: 'hi', stream: 'true' }, "Field 'stream' must be true or false"],
    [RUN, { message: 'hi', thread: 't' }, "Field 'thread' is not known. Use only: message, context, thread_id"],
    [RUN, '{"message":"hi","__proto__":{"stream":true}}', "Field '__proto__' is not known"],
    [RUN, { message: 'hi', thread_id: 'a\u0000b' }, "Field 'thread_id' must not hold control characters"],
    [RANK, { brief: 'sports', limit: '5' }, "Field 'limit' must be an integer"],
    [RANK, '{"brief":"sports","limit":1e999}', "Field 'limit' must be an integer"],
    ['/orchestrate', { brief: 'sports', external_urls: [1] }, "Field 'external_urls[0]' must be a string"],
    [
      '/runs/x/approvals',
      { decisions: [{ call_id: 'c', decision: 'yes' }] },
      "Field 'decisions[0].decision' must be one of: approve, deny",
    ],
  ];
  for (const [path, body, message] of refused) {
    expectFailure(await service.post(path, body), 400, 'invalid_request', message);
  }
  for (const type of ['text/plain', 'application/x-www-form-urlencoded', ';;']) {
    const reply = await service.post(RUN, { message: 'hi' }, { 'content-type': type });
    expectFailure(reply, 415, 'invalid_request', 'Content-Type: application/json');
  }
  const zipped = await service.post(RUN, { message: 'hi' }, { 'content-encoding': 'gzip' });
  expectFailure(zipped, 415, 'invalid_request', 'Content-Encoding');
  const latin1 = await fetch(service.url + RUN, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: Buffer.from('{"message":"café"}', 'latin1'),
  });
  expect(await latin1.text()).toContain('send it as UTF-8');
  expect((await service.get('/runs')).body.runs).toEqual([]);

  const withBom = await service.post(RUN, '\uFEFF{"message":"hi","context":{"__proto__":{"a":1}}}', {
    'content-type': 'Application/JSON; charset=UTF-8',
  });
  expect(withBom.body.message).toBe('hello');
  expect((await service.post(RANK, { brief: 'sports', campaign: 7 })).status).toBe(200);
  for (const path of ['/agents/echo/validate', `/runs/${withBom.body.run_id}/cancel`]) {
    for (const body of [undefined, '', {}]) expect((await service.post(path, body)).status).toBe(200);
    expect((await service.post(path, '', { 'content-type': 'application/x-www-form-urlencoded' })).status).toBe(200);
  }
});

test("bad URLs, wrong methods and broken HTTP get our error envelope, not Fastify's own response", async () => {
  const service = await startService({ files: { ...files, 'secret.json': agent() } });
  const refused: [method: string, path: string, status: number, message: string][] = [
    ['GET', '/nowhere', 404, "Route 'GET /nowhere' not found"],
    ['GET', '/docs/static/nothing.js', 404, 'not found'],
    ['POST', '/agents/..%2Fsecret/validate', 404, "Agent '../secret' not found"],
    ['GET', '/agents/__proto__', 404, "Agent '__proto__' not found"],
    ['GET', '/agents/%E0%A4%A', 400, 'URL is malformed'],
    ['GET', `/agents/${'a'.repeat(3000)}`, 400, 'too long'],
    ['GET', '/runs/%00', 400, "Path parameter 'id'"],
    ['GET', '/runs?status=done', 400, "Query parameter 'status' must be one of: queued"],
    ['GET', '/runs?limit=Infinity', 400, "Query parameter 'limit'"],
    ['GET', RUN, 405, 'Use POST'],
    ['PATCH', '/agents?x=1', 405, 'Use GET or HEAD'],
  ];
  for (const [method, path, status, message] of refused) {
    expectFailure(await service.request(method, path), status, 'invalid_request', message);
  }
  expect((await service.request('PUT', '/threads/t', '{')).headers.get('allow')).toBe('GET, HEAD, DELETE');
  expectFailure(await service.post('/nowhere', '{'), 404, 'invalid_request', 'not found');

  expectFailure(await rawRequest(service.url, 'HELLO\r\n\r\n'), 400, 'invalid_request', 'not valid HTTP');
  const hugeHeader = `GET /health HTTP/1.1\r\nhost: localhost\r\ncookie: ${'a'.repeat(20_000)}\r\n\r\n`;
  expectFailure(await rawRequest(service.url, hugeHeader), 431, 'invalid_request', '16 KiB');
  const expecting = 'GET /health HTTP/1.1\r\nhost: localhost\r\nexpect: magic\r\nconnection: close\r\n\r\n';
  expect((await rawRequest(service.url, expecting)).body).toEqual({ status: 'ok' });

  const idOf = async (given: string) =>
    (await service.get('/health', { 'x-request-id': given })).headers.get('x-request-id');
  expect(await idOf('edge-42')).toBe('edge-42');
  expect(await idOf('<b>')).toMatch(/^[0-9a-f-]{36}$/);
});

test('input at each limit is served and input past it is refused, within a small heap', async () => {
  const service = await spawnService({ files, env: { NODE_OPTIONS: '--max-old-space-size=128' } });
  const padded = (bytes: number) => '{"message":"hi"}'.padEnd(bytes);
  const limits: [path: string, within: unknown, past: unknown, status: number, message: string][] = [
    [RUN, padded(2 ** 20), padded(2 ** 20 + 1), 413, '1 MiB'],
    [RUN, nested(64), nested(65), 400, '64 levels'],
    [RUN, { message: '😀'.repeat(100_000) }, { message: 'a'.repeat(100_001) }, 400, 'at most 100000 characters'],
    [RANK, { brief: 'a'.repeat(10_000) }, { brief: 'a'.repeat(10_001) }, 400, 'at most 10000 characters'],
  ];
  for (const [path, within, past, status, message] of limits) {
    expect((await service.post(path, within)).status).toBe(200);
    expectFailure(await service.post(path, past), status, 'invalid_request', message);
  }

  const deep = await Promise.all(Array.from({ length: 20 }, () => service.post(RUN, '['.repeat(1_000_000))));
  for (const reply of deep) expectFailure(reply, 400, 'invalid_request', '64 levels');
  expectFailure(await service.post(RUN, padded(30 * 2 ** 20)), 413, 'invalid_request', '1 MiB');

  // An endless body without a Content-Length is rejected while it is still being sent.
  const upload = request(service.url + RUN, { method: 'POST', headers: { 'content-type': 'application/json' } });
  upload.write(padded(2 * 2 ** 20));
  const [refusal] = await once(upload, 'response');
  upload.destroy();
  expect(refusal.statusCode).toBe(413);
  expect((await service.post(RUN, { message: 'hi' })).status).toBe(200);
});

test('the nesting check agrees with the parsed value, whatever brackets and quotes its strings hold', () => {
  const depthOf = (value: unknown): number =>
    typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const stringUnit = fc.constantFrom('[', ']', '{', '}', '"', '\\', 'é');
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit, maxDepth: 6 }), fc.nat(5), (value, limit) => {
      expect(nestsDeeperThan(limit, Buffer.from(JSON.stringify(value)))).toBe(depthOf(value) > limit);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('null leaves an optional field unset, and a required one is still needed', async () => {
  const service = await startService({ files });
  const run = await service.post(RUN, { message: 'hi', context: null, thread_id: null, stream: null });
  expect(run.body).toMatchObject({ status: 'completed', thread_id: expect.any(String) });
  for (const unset of [{ limit: null, filters: null }, { filters: { delivery_type: null } }]) {
    expect((await service.post(RANK, { brief: 'sports', ...unset })).body.items).not.toHaveLength(0);
  }
  const decisions = [{ call_id: 'c', decision: 'approve', arguments: null, reason: null }];
  expectFailure(await service.post('/runs/x/approvals', { decisions }), 404, 'invalid_request', "Run 'x' not found");
  expectFailure(await service.post(RUN, { message: null }), 400, 'invalid_request', "'message' must be a string");
  expectFailure(await service.post(RUN, { message: 'hi', thread: null }), 400, 'invalid_request', 'is not known');
});

test('an OpenAI client that is set up for another route is told what to change', async () => {
  const service = await startService({ files });
  expect((await service.post('/v1/responses', {})).body.error.message).toContain('use Chat Completions');
  expectFailure(await service.post('/chat/completions', {}), 404, 'invalid_request', 'base URL with /v1');
});
