import { readFileSync } from 'node:fs';
import { defineConfig, type TestUserConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** These suites need more than Node, or many minutes. TEST_SUITE names the one to run. */
const SEPARATE_SUITES = ['postgres', 'browser', 'package', 'deploy', 'storm'];

/** Most tests that wait out real time, or whose subject is a process. They are the suite `slow`. */
const SLOW_TESTS = 'test/**/*.slow.test.ts';

const suite = process.env.TEST_SUITE;

/**
 * Files that start a process take longest, so they go first and none ends up alone. Files that mostly wait for timers
 * alternate with them, so that the cores are neither idle nor crowded.
 */
class SlowFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    const busy = sorted.filter(({ moduleId }) => /\b(spawn\w+|mainProgram)\b/.test(readFileSync(moduleId, 'utf8')));
    const waiting = sorted.filter(({ moduleId }) => /test\/tools\/(mcp|pool)\/|failures|long-runs/.test(moduleId));
    return [...new Set([...busy.flatMap((file, i) => [file, ...waiting.slice(i, i + 1)]), ...waiting, ...sorted])];
  }
}

const shared = {
  restoreMocks: true,
  unstubEnvs: true,
  // The package suite installs from a registry.
  setupFiles: suite === 'package' ? [] : ['test/support/offline.ts'],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 15_000, interval: 25 } },
};

const npmTest: TestUserConfig = {
  // More workers than cores, because many tests wait for a timer or a child process.
  maxWorkers: 4,
  sequence: { sequencer: SlowFilesFirst },
  // Loading the service takes seconds, so a worker loads it once for all of its files. A helper module is then evaluated
  // only once too, so it must not register hooks at its top level, and `vi.mock` does not work.
  isolate: false,
  include: ['test/**/*.test.ts'],
  exclude: ['**/node_modules/**', SLOW_TESTS, ...SEPARATE_SUITES.map((name) => `test/${name}/**`)],
};

const slow: TestUserConfig = { include: [SLOW_TESTS], testTimeout: 240_000, maxWorkers: 4 };

/** The run tests are repeated on PostgreSQL, where each takeover waits for a heartbeat to expire. */
const postgres: TestUserConfig = {
  include: [
    'test/{postgres,runs}/**/*.test.ts',
    'test/compatibility/database.test.ts',
    'test/store/migration.slow.test.ts',
  ],
  globalSetup: ['test/support/bundles.ts', 'test/support/postgres.ts'],
  testTimeout: 240_000,
  // Removing the server's databases blocks the process that waits for the last worker to exit.
  teardownTimeout: 60_000,
  maxWorkers: 3,
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/bundles.ts',
    ...shared,
    ...(suite ? { include: [`test/${suite}/**/*.test.ts`], maxWorkers: 2 } : npmTest),
    ...(suite === 'slow' && slow),
    ...(suite === 'postgres' && postgres),
    ...(suite === 'browser' && { testTimeout: 480_000, expect: { poll: { timeout: 90_000, interval: 50 } } }),
  },
});
