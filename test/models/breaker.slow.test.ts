import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { failureOf, setUp } from './harness.js';

test.each(['openai', 'responses'] as const)(
  'long replies of %s that run out of time do not open the breaker',
  async (api) => {
    async function* endless() {
      for (;;) yield await sleep(50, 'more ');
    }
    const { ask, models } = await setUp(api, () => ({ pieces: endless() }), {
      stream: true,
      options: { timeout_seconds: 2 },
    });
    const failures = await Promise.all(Array.from({ length: 5 }, () => failureOf(ask())));
    expect(failures.map(({ type }) => type)).toEqual(Array(5).fill('timeout'));
    expect(models.openBreakers()).toEqual([]);
  },
);
