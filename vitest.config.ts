import { defineConfig } from 'vitest/config';

// These suites need more than Node: each has its own script, and CI runs them all.
const needsMore = ['postgres', 'browser', 'package'];
const suite = process.env.TEST_SUITE;

export default defineConfig({
  test: {
    include: [suite ? `test/${suite}/**/*.test.ts` : 'test/**/*.test.ts'],
    exclude: ['**/node_modules/**', ...(suite ? [] : needsMore.map((name) => `test/${name}/**`))],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
    maxWorkers: 2,
  },
});
