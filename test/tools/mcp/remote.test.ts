import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { type Exchange, httpMock, listen, sendJson } from '../servers/http.js';
import { ask, askJson, call, names, remote, SECRET, startPool } from '../support.js';

test.each([
  ['auto', false, 'http'],
  ['auto', true, 'sse'],
  ['sse', true, 'sse'],
])('transport %s reaches a server with sse=%s, and keeps its headers', async (transport, sse, used) => {
  const mock = await httpMock({ sse });
  const { lease, status } = startPool();
  const held = await lease(remote(mock.url, { transport, headers: { 'X-Team': 'ads' } }));
  expect(await ask(held, 'echo', { text: 'hi' })).toBe('hi');
  expect(status().transport).toBe(used);
  expect(new Set(mock.exchanges.map(({ request }) => request.headers['x-team']))).toEqual(new Set(['ads']));
});

test('says why a remote server cannot be used, after three attempts', async () => {
  const locked = await httpMock({ intercept: ({ response }) => response.writeHead(401).end(`Bad token ${SECRET}`) });
  const absent = await httpMock({ intercept: ({ response }) => response.writeHead(404).end() });
  const elsewhere = await httpMock();
  const moved = await httpMock({
    intercept: ({ response }) => response.writeHead(307, { location: elsewhere.url }).end(),
  });
  const noToken = await oauthServer();
  const down = await httpMock();
  await down.stop();
  const { lease } = startPool();
  const oauth = { client_id: 'app', client_secret: 'wrong' };
  const servers = [
    ...[locked, absent, moved, down].map(({ url }) => remote(url, { transport: 'auto' })),
    remote(noToken.url, { oauth }),
  ];
  expect(await Promise.all(servers.map((server) => lease(server).catch((error) => error.message)))).toEqual([
    expect.stringMatching(/HTTP 401. Check its auth_token, headers or oauth. Bad token \[redacted\]$/),
    expect.stringMatching(/HTTP 404.*SSE was tried too/),
    expect.stringContaining(`Redirect to ${elsewhere.url} not followed`),
    expect.stringContaining('could not be reached (ECONNREFUSED)'),
    expect.stringMatching(/no OAuth token.*Unknown client/),
  ]);
  expect(locked.exchanges.map(({ request }) => request.method)).toEqual(['POST', 'POST', 'POST']);
  expect(elsewhere.exchanges).toEqual([]);
});

test.each([404, 400])(
  'renews a session that is refused with %i once for five calls, and runs each once',
  async (unknownSessionStatus) => {
    const mock = await httpMock({ unknownSessionStatus });
    const held = await startPool().lease(remote(mock.url));
    const before = { id: held.connectionId(), tools: held.tools() };
    const beforeSend = vi.fn(async () => {});
    mock.sessions.clear();
    const words = ['a', 'b', 'c', 'd', 'e'];
    expect(await Promise.all(words.map((text) => ask(held, 'echo', { text }, { beforeSend })))).toEqual(words);
    expect(beforeSend.mock.calls.length).toBeGreaterThan(5);
    expect(mock.seen('initialize')).toHaveLength(2);
    expect(mock.seen('tools/list')).toHaveLength(2);
    expect((await askJson(held, 'seen')).filter((message: any) => message.params?.name === 'echo')).toHaveLength(5);
    expect(held.connectionId()).not.toBe(before.id);
    expect(held.tools()).toBe(before.tools);
  },
);

test('ends its session when it closes', async () => {
  const mock = await httpMock();
  const { pool, lease } = startPool();
  await lease(remote(mock.url));
  expect(mock.sessions.size).toBe(1);
  await pool.close();
  await expect.poll(() => [mock.sessions.size, mock.streams.size]).toEqual([0, 0]);
});

test('reopens a closed GET stream without failing a call, and receives notifications on it', async () => {
  const mock = await httpMock();
  const held = await startPool().lease(remote(mock.url));
  await expect.poll(() => mock.streams.size).toBe(1);
  const slow = ask(held, 'slow', { ms: 200 });
  for (const stream of mock.streams.values()) stream.destroy();
  expect(await slow).toBe('done');
  await expect.poll(() => [mock.seen('GET').length, mock.streams.size]).toEqual([2, 1]);
  await ask(held, 'grow', { name: 'fresh' });
  await expect.poll(() => names(held)).toContain('fresh');
  expect(mock.seen('initialize')).toHaveLength(1);
});

test('repeats the handshake when an SSE stream drops', async () => {
  const mock = await httpMock({ sse: true });
  const held = await startPool().lease(remote(mock.url, { transport: 'sse' }));
  const hanging = call(held, 'hang');
  await expect.poll(() => mock.seen('hang')).toHaveLength(1);
  for (const stream of mock.streams.values()) stream.destroy();
  expect(await hanging).toMatchObject({ kind: 'unanswered' });
  expect(await ask(held, 'echo', { text: 'back' })).toBe('back');
  expect(mock.seen('initialize')).toHaveLength(2);
  expect(mock.seen('hang')).toHaveLength(1);
});

test("gets an OAuth token, renews it when refused, and hides it and the server's headers", async () => {
  const mock = await oauthServer();
  const oauth = { client_id: 'app', client_secret: 'right', scope: 'tools:use' };
  const held = await startPool().lease(remote(mock.url, { oauth, headers: { 'X-Key': 'private' } }));
  expect((await askJson(held, 'whoami')).headers.authorization).toBe('Bearer [redacted]');
  mock.valid.clear();
  expect(await Promise.all(['a', 'b'].map((text) => ask(held, 'echo', { text })))).toEqual(['a', 'b']);
  expect((await askJson(held, 'seen')).filter((message: any) => message.params?.name === 'echo')).toHaveLength(2);
  expect(mock.grants[0]).toMatchObject({ grant_type: 'client_credentials', scope: 'tools:use', key: undefined });
  expect(mock.seen('initialize')).toHaveLength(1);
});

/** The mock behind a bearer check, and the authorization server that it names. */
async function oauthServer() {
  const valid = new Set<string>();
  const grants: object[] = [];
  const issuer = await listen(async (request, response) => {
    const { origin } = issuer;
    if (request.method === 'GET') {
      const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
      return sendJson(response, 200, { issuer: origin, response_types_supported: ['code'], ...endpoints });
    }
    if (request.headers.authorization !== `Basic ${btoa('app:right')}`) {
      return sendJson(response, 401, { error: 'invalid_client', error_description: 'Unknown client' });
    }
    const grant = { ...Object.fromEntries(new URLSearchParams(await text(request))), key: request.headers['x-key'] };
    const access_token = `access-token-${grants.push(grant)}`;
    valid.add(`Bearer ${access_token}`);
    return sendJson(response, 200, { access_token, token_type: 'Bearer' });
  });
  const mock = await httpMock({
    intercept({ request, response }: Exchange): unknown {
      if (request.url === '/about') {
        return sendJson(response, 200, {
          resource: mock.url,
          authorization_servers: [issuer.origin],
          scopes_supported: ['admin'],
        });
      }
      const challenge = { 'www-authenticate': `Bearer resource_metadata="${mock.origin}/about"` };
      return !valid.has(request.headers.authorization ?? '') && response.writeHead(401, challenge).end();
    },
  });
  return { ...mock, valid, grants };
}
