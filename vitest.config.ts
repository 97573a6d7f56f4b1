import { defineConfig } from 'vitest/config';

// These suites need more than Node, or many minutes. TEST_SUITE names the one to run.
const needsMore = ['postgres', 'browser', 'package', 'deploy', 'storm'];
const suite = process.env.TEST_SUITE;

export default defineConfig({
  test: {
    include: [suite ? `test/${suite}/**/*.test.ts` : 'test/**/*.test.ts'],
    exclude: ['**/node_modules/**', ...(suite ? [] : needsMore.map((name) => `test/${name}/**`))],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
    maxWorkers: 2,
    // The run tests go again on PostgreSQL, where each takeover waits out a heartbeat.
    ...(suite === 'postgres' && {
      include: ['test/{postgres,runs}/**/*.test.ts'],
      globalSetup: 'test/support/postgres.ts',
      testTimeout: 240_000,
      maxWorkers: 3,
    }),
  },
});
