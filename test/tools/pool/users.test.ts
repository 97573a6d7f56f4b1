import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readToolEnvironment } from '../../../src/config/env/environment.js';
import { launchFor } from '../../../src/config/servers/definition.js';
import { defineServer } from '../../../src/config/servers/entry.js';
import { Secrets } from '../../../src/telemetry/secrets.js';
import { withoutUserHeaders } from '../../../src/tools/mcp/tool-call.js';
import { httpMock } from '../servers/http.js';
import { ask, askJson, call, startPool, stdioMock } from '../support.js';

function read(block: object, env: Record<string, string> = {}) {
  const secrets = new Secrets();
  const warnings: string[] = [];
  const origin = { baseDir: '/', describe: (issue: any) => issue.message, warn: (i: any) => warnings.push(i.message) };
  return { ...(defineServer('mock', block, origin, readToolEnvironment({ env, secrets })) as any), secrets, warnings };
}

const server = (block: object, env?: Record<string, string>) => read(block, env).definition;
const URL = 'http://127.0.0.1:1/mcp';
const headers = { 'x-user': '${user.caller}/${user.id}' };

test.each([
  [{ url: URL, headers, scope: 'shared' }, "with scope 'shared', others would share"],
  [{ url: URL, headers, scope: 'caller' }, 'opened for one ${user.id}'],
  [{ command: 'x', args: ['${user.caller}'], scope: 'shared' }, 'opened for one ${user.caller}'],
  [{ url: `${URL}/\${user.id}` }, "works only in a tool server's headers, env and args"],
  [{ url: URL, auth_token: '${user.id}' }, 'works only in'],
  [{ command: '${user.id}' }, 'works only in'],
  [{ command: 'x', cwd: '${user.caller}' }, 'works only in'],
  [{ command: 'x', args: ['${user.name}'] }, 'Write ${user.id} or ${user.caller}'],
])('%j is an error in the file', (block, message) => {
  expect(read(block)).toMatchObject({ state: 'broken', problem: expect.stringContaining(message) });
});

test('an escaped placeholder, or one in a variable, stays text and needs no user', () => {
  const definition = server({ command: 'x', args: ['$${user.id}', '${TEXT}'] }, { TEXT: '${user.id}' });
  expect(definition).toMatchObject({ scope: 'caller', launch: { args: ['${user.id}', '${user.id}'] } });
  expect(definition.namesUser).toBeUndefined();
  const mixed = server({ command: 'x', args: ['$${user.id} ${user.id}'] });
  expect(launchFor(mixed.launch, { name: 'app', user: 'ann' })).toMatchObject({ args: ['${user.id} ann'] });
});

test("a key beside the user's id is still a secret, and a shell's script gets a warning", () => {
  const { secrets } = read({ url: URL, headers: { Authorization: 'Bearer k3y-0123456789abc:${user.id}' } });
  expect(secrets.redact('k3y-0123456789abc:ann')).toBe('[redacted]:ann');
  expect(read({ command: 'bash', args: ['-lc', 'serve ${user.id}'] }).warnings).toEqual([
    expect.stringContaining('a shell reads this argument as code'),
  ]);
  expect(read({ command: 'sh', args: ['-c', 'serve "$1"', 'sh', '${user.id}'] }).warnings).toEqual([]);
});

test("any caller's name expands to safe text that can be decoded", () => {
  const { launch } = server({ command: 'x', args: ['${user.caller}'] });
  fc.assert(
    fc.property(fc.oneof(fc.string({ minLength: 1 }), fc.string({ unit: 'grapheme', minLength: 1 })), (name) => {
      const [text] = (launchFor(launch, { name, user: 'ann' }) as any).args;
      expect(text).toMatch(/^[A-Za-z0-9%][\w.%-]*$/);
      expect(decodeURIComponent(text)).toBe(name);
    }),
    { seed: 1 },
  );
});

test("a header that mirrors the model's argument cannot replace one that names the user", () => {
  const definition = server({ url: URL, headers: { 'mcp-param-user': '${user.id}' } });
  const mirrored = { 'Mcp-Param-User': 'bob', 'Mcp-Param-Region': 'eu' };
  expect(withoutUserHeaders(mirrored, definition)).toEqual({ 'Mcp-Param-Region': 'eu' });
});

test("each caller's user has a connection, headers and cookies of their own, until they are erased", async () => {
  const mock = await httpMock({
    intercept: ({ request, response }) =>
      void response.setHeader('set-cookie', `of=${String(request.headers['x-user'])}`),
  });
  const { pool, lease, status } = startPool();
  const definition = server({ url: mock.url, headers });
  const session = async (caller: string, user: string) => {
    const held = await lease(definition, { caller, user });
    const answer = await askJson(held, 'whoami');
    held.release();
    expect(mock.seen('whoami').at(-1)!.request.headers).toMatchObject({
      'x-user': `${caller}/${user}`,
      cookie: `of=${caller}/${user}`,
    });
    return answer.session;
  };
  const sessions = [await session('a', 'ann'), await session('b', 'ann'), await session('a', 'bob')];
  expect(new Set(sessions).size).toBe(3);
  expect(await session('a', 'ann')).toBe(sessions[0]);
  expect(status()).toMatchObject({ scope: 'user', state: 'connected', connections: 3, tools: [] });

  pool.forgetUser({ name: 'a', user: 'ann' });
  await expect.poll(() => mock.sessions.has(sessions[0])).toBe(false);
  expect(await session('b', 'ann')).toBe(sessions[1]);
  await expect(lease(definition)).rejects.toMatchObject({ status: 400, details: { code: 'user_required' } });
});

test.each([
  [undefined, 'nothing'],
  ['caller', "ann's"],
])('with scope %s, another user of the caller finds %s', async (scope, found) => {
  const definition = server({ url: (await httpMock()).url, scope });
  const { lease } = startPool();
  await ask(await lease(definition, { user: 'ann' }), 'remember', { value: "ann's" });
  expect(await ask(await lease(definition, { user: 'bob' }), 'recall')).toBe(found);
  expect(await ask(await lease(definition), 'recall')).toBe(found);
});

test("one user's failures open only their own breaker, and show in no status", async () => {
  const mock = await httpMock({
    intercept: ({ request, response }) =>
      request.headers['x-user'] === 'app/ann' && response.writeHead(403).end('ann is locked out'),
  });
  const { pool, lease, status } = startPool();
  // Too short for a second attempt.
  const definition = server({ url: mock.url, headers, timeout: 1 });
  const connect = (user: string) => lease(definition, { caller: 'app', user });
  for (let n = 0; n < 3; n++) await expect(connect('ann')).rejects.toThrow('MCP server');
  await expect(connect('ann')).rejects.toThrow('its breaker is open');

  expect(pool.problem(definition)).toBeUndefined();
  expect(status()).toMatchObject({ breaker: 'closed', state: 'idle' });
  expect(JSON.stringify(status())).not.toContain('ann');
  expect(await ask(await connect('bob'), 'echo', { text: 'hi' })).toBe('hi');
});

test("users take turns at the process limit, each with their own arguments, and a crash stays one user's", async () => {
  const mock = stdioMock();
  const { command, args } = mock.server.launch as any;
  const definition = server({ command, args: [...args, '--user=${user.id}'], env: { APP: '${user.caller}' } });
  const { pool, lease, status } = startPool({ maxProcesses: 1 });
  await Promise.all(
    ['ann', 'b|b'].map(async (user) => {
      const held = await lease(definition, { caller: '-my app', user, run: user });
      expect(await askJson(held, 'whoami')).toMatchObject({ args: [`--user=${user}`], env: { APP: '%2Dmy%20app' } });
      expect(mock.running()).toHaveLength(1);
      held.release();
    }),
  );

  const plain = { ...server({ command, args }), name: 'plain' };
  expect(await call(await lease(plain, { user: 'ann' }), 'crash')).toMatchObject({ kind: 'unanswered' });
  expect(status('plain')).toMatchObject({ state: 'idle', last_error: expect.stringContaining("One user's") });
  expect(pool.problem(plain)).toBeUndefined();
});
