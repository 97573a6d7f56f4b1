import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CallGate } from '../../../src/tools/pool/gates.js';
import { ProcessCap } from '../../../src/tools/pool/process-cap.js';
import type { RunScope } from '../../../src/tools/tool.js';
import { ask, scopeOf, startPool, stdioMock } from '../support.js';

const { signal } = new AbortController();

function fakeTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

describe('call slots', () => {
  /** `make` starts calls that each take `seconds`. The log has each call's run when it is admitted, or its refusal. */
  function calls(limits: object) {
    fakeTime();
    const gate = new CallGate({ name: 'mock', max_concurrency: 2, call_timeout_seconds: 30, ...limits });
    const log: string[] = [];
    const make = (caller: string, run: string, count: number, seconds: number) => {
      const scope = scopeOf({ caller, run });
      for (let made = 0; made < count; made += 1) {
        void gate.enter(scope, new AbortController().signal).then((refusal) => {
          log.push(refusal ? `${run} refused` : run);
          if (!refusal) setTimeout(() => gate.leave(scope), seconds * 1000);
        });
      }
    };
    return { make, log };
  }

  test("go to callers in turn, and to one caller's runs in turn", async () => {
    const { make, log } = calls({ max_concurrency: 1 });
    make('ann', 'big', 4, 1);
    make('ann', 'small', 1, 1);
    make('bob', 'other', 2, 1);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(log).toEqual(['big', 'big', 'other', 'small', 'other', 'big', 'big']);
  });

  test.each([
    ['holds every slot with long calls', {}],
    ['has used up the rate limit', { max_concurrency: 64, rate_limit_per_minute: 2 }],
  ])('are awaited past the timeout when another caller %s', async (_, limits) => {
    const { make, log } = calls(limits);
    make('ann', 'big', 300, 100);
    make('bob', 'other', 1, 1);
    await vi.advanceTimersByTimeAsync(101_000);
    expect(log.filter((line) => line !== 'big refused')).toEqual(['big', 'big', 'other']);
  });
});

describe('processes', () => {
  /** Simulates runs against the cap. Each of their processes has state, so none can be stopped early. */
  function simulation(max: number) {
    fakeTime();
    const cap = new ProcessCap(max);
    const seen = { running: 0, peak: 0, finished: [] as string[] };
    const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
    async function run(scope: RunScope, processes: number, work: () => Promise<unknown> = () => pause(100)) {
      const take = async () => {
        const user = { holders: new Set([scope]), hadCalls: false, giveWay: () => false };
        const permit = await cap.take(user, 30_000, new AbortController().signal);
        if (!permit) throw new Error(`${scope.runId} timed out`);
        seen.peak = Math.max(seen.peak, (seen.running += 1));
        return permit;
      };
      const permits = await Promise.all(Array.from({ length: processes }, take));
      await work();
      seen.finished.push(scope.runId);
      for (const permit of permits) {
        seen.running -= 1;
        permit.release();
      }
    }
    const finish = async (runs: Promise<unknown>[]) => {
      const all = Promise.all(runs);
      all.catch(() => {});
      await vi.runAllTimersAsync();
      await Promise.race([
        all,
        Promise.resolve()
          .then(() => vi.advanceTimersByTimeAsync(0))
          .then(() => expect.fail('stuck')),
      ]);
    };
    return { run, pause, finish, seen };
  }
  const many = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
  const childOf = (parent: RunScope, name: string | number) => ({
    ...parent,
    runId: `${parent.runId}.${name}`,
    parent,
  });

  test('go next to a caller that has none, however long the wait', async () => {
    const { run, pause, finish, seen } = simulation(2);
    const hogs = many(2, (n) => run(scopeOf({ run: `hog${n}` }), 1, () => pause(100_000 * (n + 1))));
    const late = run(scopeOf({ run: 'late' }), 1).catch((error) => error.message);
    await finish([...hogs, late, run(scopeOf({ caller: 'bob', run: 'other' }), 1)]);
    expect([seen.finished, seen.peak, await late]).toEqual([['hog0', 'other', 'hog1'], 2, 'late timed out']);
  });

  test('reach the children of one caller while another keeps taking the last place', async () => {
    const { run, pause, finish, seen } = simulation(3);
    const others = many(400, (n) => pause(90 * n).then(() => run(scopeOf({ caller: 'bob', run: `b${n}` }), 1)));
    const parents = many(3, async (n) => {
      const scope = scopeOf({ run: `parent${n}` });
      await pause(1);
      await run(scope, 1, () => run(childOf(scope, 'child'), 1));
    });
    await finish([...others, ...parents]);
    expect(seen.finished.slice(0, 30).filter((id) => id.startsWith('parent'))).toHaveLength(6);
    expect(seen.peak).toBeLessThanOrEqual(4);
  });

  test('are never half given to many runs that each need several', async () => {
    const { run, finish, seen } = simulation(5);
    await finish(many(30, (n) => run(scopeOf({ caller: `c${n % 7}`, run: `r${n}` }), 3)));
    expect([seen.finished.length, seen.peak]).toEqual([30, 5]);
  });

  test('exceed the cap by one chain of subagents at most, when parents hold them all', async () => {
    const { run, pause, finish, seen } = simulation(4);
    const tree = (scope: RunScope, depth: number): Promise<void> =>
      run(scope, 1, async () => {
        await pause(100);
        if (depth > 0) await Promise.all(many(3, (n) => tree(childOf(scope, n), depth - 1)));
      });
    await finish(many(6, (n) => tree(scopeOf({ caller: `c${n % 2}`, run: `r${n}` }), 2)));
    expect([seen.finished.length, seen.peak]).toEqual([6 * 13, 4 + 2]);
  });

  test('reach a child even if the only process that its parent does not hold is never released', async () => {
    const { run, finish, seen } = simulation(2);
    void run(scopeOf({ run: 'endless' }), 1, () => new Promise(() => {}));
    const parent = scopeOf({ run: 'parent' });
    await finish([run(parent, 1, () => run(childOf(parent, 'child'), 1))]);
    expect(seen.finished).toEqual(['parent.child', 'parent']);
  });

  test('that have had no call are lent to a child or another caller, and those with state are kept', async () => {
    const mock = stdioMock({}, { scope: 'run' });
    const { pool, lease } = startPool({ maxProcesses: 2 });
    const [stateful, unused] = await Promise.all(['r1', 'r2'].map((run) => lease(mock.server, { run })));
    await ask(stateful!, 'remember', { value: 'kept' });
    const bob = scopeOf({ caller: 'bob', run: 'r3' });
    const parent = await pool.acquire(mock.server, bob, signal);
    const child = await pool.acquire(mock.server, childOf(bob, 1), signal);
    expect(await ask(child, 'echo', { text: 'child' })).toBe('child');
    expect(mock.running()).toHaveLength(2);
    for (const done of [child, parent]) done.release();
    expect([await ask(unused!, 'recall'), await ask(stateful!, 'recall')]).toEqual(['nothing', 'kept']);
  });
});
