import { readFileSync } from 'node:fs';
import { defineConfig, type TestUserConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** These suites need more than Node, or many minutes. TEST_SUITE names the one to run. */
const SEPARATE_SUITES = ['postgres', 'browser', 'package', 'deploy', 'storm'];

/** A file that mocks a module, or sets a variable that a module reads only once, needs a process of its own. */
const ISOLATED = ['test/tools/mcp/remote.test.ts'];

const suite = process.env.TEST_SUITE;

/** Files that start the service or the command as a process take longest, so they go first and none ends up alone. */
class SlowFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSlow = ({ moduleId }: TestSpecification) => /\b(spawn\w+|MAIN)\b/.test(readFileSync(moduleId, 'utf8'));
    const rank = (file: TestSpecification) => (file.project.config.isolate ? 2 : isSlow(file) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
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
  projects: [
    {
      test: {
        ...shared,
        name: 'main',
        // Loading the service takes seconds, so a worker loads it once for all of its files. A helper module is then
        // evaluated only once too, so it must not register hooks at its top level.
        isolate: false,
        include: ['test/**/*.test.ts'],
        exclude: ['**/node_modules/**', ...ISOLATED, ...SEPARATE_SUITES.map((name) => `test/${name}/**`)],
      },
    },
    { test: { ...shared, name: 'isolated', include: ISOLATED } },
  ],
};

/** The run tests are repeated on PostgreSQL, where each takeover waits for a heartbeat to expire. */
const postgres: TestUserConfig = {
  include: ['test/{postgres,runs}/**/*.test.ts', 'test/compatibility/database.test.ts', 'test/store/migration.test.ts'],
  globalSetup: ['test/support/bundles.ts', 'test/support/postgres.ts'],
  testTimeout: 240_000,
  // Removing the server's databases blocks the process that waits for the last worker to exit.
  teardownTimeout: 60_000,
  maxWorkers: 3,
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/bundles.ts',
    ...(suite ? { ...shared, include: [`test/${suite}/**/*.test.ts`], maxWorkers: 2 } : npmTest),
    ...(suite === 'postgres' && postgres),
  },
});
