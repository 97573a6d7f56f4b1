import { expect, onTestFinished, test, vi } from 'vitest';
import { httpMock } from '../servers/http.js';
import { call, command, entries, remote, scopeOf, startPool } from '../support.js';

const { signal } = new AbortController();
/** Too short for a second attempt, so a failure is reported at once. */
const ONE_ATTEMPT = { timeout: 1 };

test.each([
  [{ command: 'no-such-program' }, "'no-such-program' was not found"],
  [{ command: './package.json' }, 'is not executable'],
  [{ command: process.execPath, cwd: '/no/such/folder' }, 'its cwd does not exist'],
])('a server that cannot start is known without trying it: %j', (launch, problem) => {
  const server = command(launch);
  const { pool, status } = startPool();
  pool.configure(entries(server));
  expect(pool.problem(server)).toContain(problem);
  expect(status()).toMatchObject({ state: 'failed', last_error: expect.stringContaining(problem) });
});

test("a command is looked for in the server's own folder and PATH", () => {
  const launches = [{ command: './node_modules/.bin/tsc' }, { command: 'tsc', env: { PATH: 'node_modules/.bin' } }];
  expect(launches.map((launch) => startPool().pool.problem(command(launch)))).toEqual([undefined, undefined]);
});

test('a check finds that a pooled connection is dead, and asking again finds that the server is back', async () => {
  const mock = await httpMock();
  const server = remote(mock.url, {}, ONE_ATTEMPT);
  const { pool, lease, status } = startPool();
  const held = await lease(server);
  await mock.stop();
  await expect(pool.acquire(server, scopeOf(), signal, true)).rejects.toThrow('Could not connect');
  expect(pool.problem(server)).toContain('Could not connect');
  await expect.poll(() => call(held, 'echo')).toMatchObject({ kind: 'not_sent', transient: true });

  await mock.restart();
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 3000);
  onTestFinished(() => clock.mockRestore());
  await expect.poll(() => pool.problem(server)).toBeUndefined();
  await expect.poll(status).toMatchObject({ state: 'idle', connections: 0 });
});

test.each([
  [503, true],
  [401, false],
  [403, false],
])('a connection that gets HTTP %i is transient: %s', async (status, transient) => {
  const mock = await httpMock({ intercept: ({ response }) => response.writeHead(status).end() });
  await expect(startPool().lease(remote(mock.url, {}, ONE_ATTEMPT))).rejects.toMatchObject({ details: { transient } });
});
