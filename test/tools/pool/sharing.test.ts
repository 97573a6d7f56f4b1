import { expect, test } from 'vitest';
import { httpMock } from '../servers/http.js';
import { ask, askJson, entries, names, remote, startPool } from '../support.js';

const OTHERS = [{ run: 'r2' }, { thread: 't2', run: 'r3' }, { caller: 'bob', thread: 't3', run: 'r4' }];

test.each([
  ['shared', ['x', 'x', 'x']],
  ['caller', ['x', 'x', 'nothing']],
  ['thread', ['x', 'nothing', 'nothing']],
  ['run', ['nothing', 'nothing', 'nothing']],
] as const)('under scope %s, another run, thread and caller see the state %j', async (scope, recalled) => {
  const server = remote((await httpMock()).url, {}, { scope });
  const { lease } = startPool();
  const first = await lease(server);
  await ask(first, 'remember', { value: 'x' });
  expect(await Promise.all(OTHERS.map(async (other) => ask(await lease(server, other), 'recall')))).toEqual(recalled);
  expect(await ask(first, 'recall')).toBe('x');
});

test("equal tool lists share objects, and one caller's extra tool is not shown to another", async () => {
  const mock = await httpMock();
  const { lease } = startPool();
  const [ann, bob] = await Promise.all([lease(remote(mock.url)), lease(remote(mock.url), { caller: 'bob' })]);
  expect(ann.tools()).toBe(bob.tools());
  await expect.poll(() => mock.streams.size).toBe(2);
  await ask(ann, 'grow', { name: 'private' });
  await expect.poll(() => names(ann)).toContain('private');
  expect(names(bob)).not.toContain('private');
  expect((await lease(remote(mock.url), { caller: 'cy' })).tools()).toBe(bob.tools());
});

test('a rotated token serves new runs at once, and the old connection drains', async () => {
  const mock = await httpMock();
  const [old, rotated] = ['one', 'two'].map((token) => remote(mock.url, { headers: { Authorization: token } }));
  const { pool, lease, status } = startPool();
  pool.configure(entries(old!));
  const running = await lease(old!);
  pool.configure(entries(rotated!));
  const fresh = await lease(rotated!);
  expect((await askJson(fresh, 'whoami')).headers.authorization).toBe('two');
  expect((await askJson(running, 'whoami')).headers.authorization).toBe('one');
  expect(status().connections).toBe(2);
  running.release();
  await expect.poll(() => mock.seen('DELETE').map(({ request }) => request.headers.authorization)).toEqual(['one']);
  expect(status().connections).toBe(1);
});

test('an idle connection closes, but never while a run holds it', async () => {
  const mock = await httpMock();
  const server = remote(mock.url, {}, { idle_timeout_seconds: 0.02 });
  const { lease, status } = startPool();
  const [held, other] = [await lease(server), await lease(server)];
  await ask(held, 'remember', { value: 'x' });
  other.release();
  other.release();
  await ask(held, 'slow', { ms: 100 });
  expect(await ask(held, 'recall')).toBe('x');
  held.release();
  await expect.poll(() => mock.sessions.size).toBe(0);
  expect(status()).toMatchObject({ state: 'idle', connections: 0, tool_count: names(held).length });
  expect((await lease(server)).connectionId()).not.toBe(held.connectionId());
});

test("a run's own connection ends with it, and a deleted thread's state is not inherited", async () => {
  const mock = await httpMock();
  const { pool, lease } = startPool();
  (await lease(remote(mock.url, {}, { scope: 'run' }))).release();
  await expect.poll(() => mock.sessions.size).toBe(0);

  const server = remote(mock.url, {}, { scope: 'thread' });
  const before = await lease(server);
  await ask(before, 'remember', { value: 'x' });
  pool.forgetThread('t1');
  expect(await ask(await lease(server), 'recall')).toBe('nothing');
  before.release();
  await expect.poll(() => mock.sessions.size).toBe(1);
});

test('the status covers servers that are unused, unusable or in-process', () => {
  const { pool } = startPool();
  const servers = entries(remote('http://127.0.0.1:1/mcp'));
  servers.set('crm', { name: 'crm', written: {}, state: 'missing_credentials', missingVars: ['HUBSPOT_API_KEY'] });
  pool.configure(servers);
  expect(pool.status()).toMatchObject([
    { name: 'mock', state: 'idle', transport: 'http', scope: 'caller', tool_count: null },
    { name: 'crm', state: 'missing_credentials', last_error: 'Missing HUBSPOT_API_KEY' },
    { name: 'math', state: 'connected', transport: 'in_process', tools: ['add', 'multiply'] },
  ]);
});
