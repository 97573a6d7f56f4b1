import { defineConfig, type TestUserConfig } from 'vitest/config';

/** These suites need more than Node, or many minutes. TEST_SUITE names the one to run. */
const SEPARATE_SUITES = ['postgres', 'browser', 'package', 'deploy', 'storm'];

/** These files mock a module, or set a variable that a module reads only once, so each gets a process of its own. */
const ISOLATED = ['test/models/*.test.ts', 'test/tools/remote.test.ts'];

const suite = process.env.TEST_SUITE;

const npmTest: TestUserConfig = {
  // More workers than cores, because many tests wait for a timer or a child process.
  maxWorkers: 4,
  projects: [
    {
      extends: true,
      test: {
        name: 'main',
        include: ['test/**/*.test.ts'],
        exclude: ['**/node_modules/**', ...ISOLATED, ...SEPARATE_SUITES.map((name) => `test/${name}/**`)],
      },
    },
    { extends: true, test: { name: 'isolated', include: ISOLATED, isolate: true } },
  ],
};

/** The run tests are repeated on PostgreSQL, where each takeover waits for a heartbeat to expire. */
const postgres: TestUserConfig = {
  include: ['test/{postgres,runs}/**/*.test.ts'],
  globalSetup: ['test/support/tool-servers.ts', 'test/support/postgres.ts'],
  testTimeout: 240_000,
  maxWorkers: 3,
};

export default defineConfig({
  test: {
    // Loading the service takes seconds, so a worker loads it once for all of its files.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    globalSetup: 'test/support/tool-servers.ts',
    // The package suite installs from a registry.
    setupFiles: suite === 'package' ? [] : 'test/support/offline.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
    ...(suite ? { include: [`test/${suite}/**/*.test.ts`], maxWorkers: 2 } : npmTest),
    ...(suite === 'postgres' && postgres),
  },
});
