import { expect, onTestFinished, test, vi } from 'vitest';
import { MCPTimeoutError } from '../../../src/errors.js';
import { CallGate } from '../../../src/tools/pool/gates.js';
import { httpMock } from '../servers/http.js';
import { ask, call, remote, scopeOf, startPool, stdioMock } from '../support.js';

test('at the process cap, the server that has been idle longest is evicted', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => stdioMock({}, { name }));
  const { lease } = startPool({ maxProcesses: 2 });
  for (const mock of [a, b, a, c]) (await lease(mock!.server)).release();
  expect([a, b, c].map((mock) => mock!.running().length)).toEqual([1, 0, 1]);
  expect(a!.started()).toHaveLength(1);
});

test('with every process in use, a run waits for one, and fails at its timeout', async () => {
  const [busy, patient] = ['busy', 'patient'].map((name) => stdioMock({}, { name }));
  const hasty = stdioMock({}, { name: 'hasty', timeout: 0.05 });
  const { lease, status } = startPool({ maxProcesses: 1 });
  const held = await lease(busy!.server);
  const waiting = lease(patient!.server, { run: 'r2' });
  for (let round = 0; round < 4; round += 1) {
    const error = await lease(hasty.server, { run: 'r3' }).catch((caught) => caught);
    expect(error).toBeInstanceOf(MCPTimeoutError);
    expect(error.message).toContain('MCP_MAX_PROCESSES');
  }
  expect(status('hasty').breaker).toBe('closed');
  expect([...patient!.started(), ...hasty.started()]).toEqual([]);
  held.release();
  expect(await ask(await waiting, 'echo', { text: 'my turn' })).toBe('my turn');
  expect(busy!.running()).toEqual([]);
});

test('more callers than processes all get served, within the cap', async () => {
  const mock = stdioMock();
  const { lease } = startPool({ maxProcesses: 2 });
  const running = await Promise.all(
    ['a', 'b', 'c', 'd', 'e'].map(async (caller) => {
      const held = await lease(mock.server, { caller, run: caller });
      await ask(held, 'echo', { text: caller });
      const count = mock.running().length;
      held.release();
      return count;
    }),
  );
  expect(Math.max(...running)).toBeLessThanOrEqual(2);
  expect(mock.started()).toHaveLength(5);
});

test('calls beyond max_concurrency, across all connections, wait before their intent is stored', async () => {
  const mock = await httpMock();
  const server = remote(mock.url, {}, { max_concurrency: 1 });
  const { lease, status } = startPool();
  const [ann, bob] = await Promise.all([lease(server), lease(server, { caller: 'bob' })]);
  const [first, second] = [new AbortController(), new AbortController()];
  const beforeSend = vi.fn(async () => {});
  const hanging = call(ann, 'hang', {}, { signal: first.signal });
  const abandoned = call(bob, 'echo', { text: 'never' }, { signal: second.signal, beforeSend });
  const queued = ask(bob, 'echo', { text: 'after' }, { beforeSend });
  await expect.poll(() => mock.seen('hang')).toHaveLength(1);
  second.abort();
  expect(await abandoned).toMatchObject({ kind: 'not_sent' });
  expect([status().calls_in_flight, beforeSend.mock.calls.length]).toEqual([1, 0]);
  first.abort();
  expect([await hanging, await queued]).toMatchObject([{ kind: 'unanswered' }, 'after']);
  expect(mock.seen('echo')).toHaveLength(1);
});

test('a call that waits for the rate limit past its timeout is not sent', async () => {
  const mock = await httpMock();
  const held = await startPool().lease(remote(mock.url, {}, { rate_limit_per_minute: 2, call_timeout_seconds: 0.5 }));
  const outcomes = await Promise.all([1, 2, 3].map(() => call(held, 'echo', { text: 'hi' })));
  expect(outcomes[2]).toEqual({
    kind: 'not_sent',
    reason: expect.stringContaining('rate_limit_per_minute of 2'),
    transient: true,
  });
  await expect.poll(() => mock.seen('echo')).toHaveLength(2);
});

test('the rate limit admits a call when an earlier one is a minute old', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const gate = new CallGate({ name: 'mock', max_concurrency: 64, rate_limit_per_minute: 2, call_timeout_seconds: 600 });
  const admittedAt: number[] = [];
  const start = performance.now();
  const enter = () =>
    void gate.enter(scopeOf(), new AbortController().signal).then(() => admittedAt.push(performance.now() - start));
  enter();
  await vi.advanceTimersByTimeAsync(10_000);
  for (let more = 0; more < 4; more += 1) enter();
  await vi.advanceTimersByTimeAsync(200_000);
  expect(admittedAt).toEqual([0, 10_000, 60_000, 70_000, 120_000]);
});
