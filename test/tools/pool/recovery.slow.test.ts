import { expect, onTestFinished, test, vi } from 'vitest';
import { MCPConnectionError, MCPTimeoutError } from '../../../src/errors.js';
import { httpMock } from '../servers/http.js';
import { ask, call, remote, scopeOf, startPool, stdioMock } from '../support.js';

test('twenty concurrent runs share one server start, which continues when one of them is cancelled', async () => {
  const mock = stdioMock();
  const { pool, lease } = startPool();
  const leaving = new AbortController();
  const left = pool.acquire(mock.server, scopeOf(), leaving.signal);
  const answers = Array.from({ length: 20 }, async (_, run) =>
    ask(await lease(mock.server, { run: `r${run}` }), 'echo', { text: `${run}` }),
  );
  leaving.abort(new Error('gone'));
  await expect(left).rejects.toThrow('gone');
  expect(await Promise.all(answers)).toEqual(Array.from({ length: 20 }, (_, run) => `${run}`));
  expect(mock.started()).toHaveLength(1);
});

test('a server that exits after each call is started again for the next', async () => {
  const mock = stdioMock({ dieAfter: 'tools/call' });
  const { lease, status } = startPool();
  const held = await lease(mock.server);
  for (const text of ['one', 'two']) {
    expect(await ask(held, 'echo', { text })).toBe(text);
    await expect.poll(() => status().connections).toBe(0);
  }
  expect(status()).toMatchObject({ state: 'failed', last_error: "'node' exited with code 0." });
  expect(mock.started()).toHaveLength(2);
});

test('a server that exits after each handshake is restarted with a growing delay', async () => {
  const mock = stdioMock({ dieAfter: 'tools/list' });
  const { lease, status, log } = startPool();
  for (let round = 0; round < 4; round += 1) {
    (await lease(mock.server)).release();
    await expect.poll(() => status().connections).toBe(0);
  }
  const pauses = [...log().matchAll(/"pause_ms":(\d+)/g)].map((match) => Number(match[1]));
  expect(pauses).toEqual([250, 500, 1000]);
  expect(mock.started()).toHaveLength(4);
});

test('a hung server times out without delaying other servers', async () => {
  const hung = await httpMock({ intercept: () => true });
  const healthy = await httpMock();
  const { lease, status } = startPool();
  const stuck = lease(remote(hung.url, {}, { name: 'stuck' })).catch((error) => error);
  await expect(lease(remote(hung.url, {}, { name: 'hasty', timeout: 0.3 }))).rejects.toBeInstanceOf(MCPTimeoutError);
  expect(await ask(await lease(remote(healthy.url)), 'echo', { text: 'fine' })).toBe('fine');
  expect(['stuck', 'hasty', 'mock'].map((name) => status(name).state)).toEqual(['connecting', 'failed', 'connected']);
  expect(await Promise.race([stuck, Promise.resolve('still waiting')])).toBe('still waiting');
});

test('after three failures the breaker fails calls at once, and later allows a trial', async () => {
  let down = true;
  const mock = await httpMock({ intercept: ({ response }) => down && response.writeHead(503).end('Maintenance') });
  const server = remote(mock.url);
  const { lease, status } = startPool();
  await Promise.all(
    Array.from({ length: 20 }, (_, n) => expect(lease(server, { caller: `c${n}` })).rejects.toThrow('HTTP 503')),
  );
  const attempts = mock.exchanges.length;
  // Without shared retries there would be three for each caller.
  expect(attempts).toBeLessThan(50);

  const refusal = await lease(server).catch((error) => error);
  expect(refusal).toBeInstanceOf(MCPConnectionError);
  expect(refusal.message).toMatch(/breaker is open.*Maintenance/);
  expect(status()).toMatchObject({ state: 'failed', breaker: 'open' });
  expect(refusal.details).toMatchObject({ transient: true, retryAfterSeconds: expect.toBeOneOf([1, 2, 3]) });
  expect(mock.exchanges).toHaveLength(attempts);

  down = false;
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 3000);
  onTestFinished(() => clock.mockRestore());
  await lease(server);
  expect(status()).toMatchObject({ state: 'connected', breaker: 'closed' });
});

test('a health check detects a dead server without a call', async () => {
  const mock = await httpMock();
  const { lease, status } = startPool({ discoverySeconds: 0.05 });
  const held = await lease(remote(mock.url));
  await mock.stop();
  await expect.poll(status).toMatchObject({ state: 'failed', connections: 0 });
  await mock.restart();
  expect(await ask(held, 'echo', { text: 'back' })).toBe('back');
});

test('a health check drops a frozen server, but not one that is busy or merely ignores pings', async () => {
  let frozen = false;
  const [freezing, busy] = await Promise.all([0, 1].map(() => httpMock({ intercept: () => frozen })));
  const pingless = await httpMock({ ignore: ['ping'] });
  const { lease, status } = startPool({ discoverySeconds: 0.05 });
  const [, working] = await Promise.all(
    Object.entries({ freezing, busy, pingless }).map(([name, mock]) =>
      lease(remote(mock!.url, {}, { name, timeout: 1.5 })),
    ),
  );
  void call(working!, 'hang');
  frozen = true;
  await expect.poll(() => status('freezing').last_error).toBe('it stopped answering health checks.');
  await expect.poll(() => pingless.seen('ping').length).toBeGreaterThan(2);
  expect([status('busy').state, status('pingless').state]).toEqual(['connected', 'connected']);
  frozen = false;
});
