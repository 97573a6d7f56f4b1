// Builds what `agent-runner test` needs: the service's engine, over a database that is only in memory.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Config, openConfig } from '../config/config.js';
import { readToolEnvironment } from '../config/env/environment.js';
import { Runs } from '../runs/service.js';
import { openStore } from '../store/store.js';
import { createLogger } from '../telemetry/logger.js';
import { Metrics } from '../telemetry/metrics.js';
import { Secrets } from '../telemetry/secrets.js';
import { TestRunner } from '../testing/runner.js';
import { assembleRuntime } from './runtime.js';

interface TestService {
  runner: TestRunner;
  config: Config;
  close(): Promise<void>;
}

/** It reads no setting for a database, a webhook or tracing, and never calls `runs.start()`, which starts schedules. */
export async function openTestRunner(): Promise<TestService> {
  const secrets = new Secrets();
  const given = readToolEnvironment({ secrets });
  // A server that is started for its tool list may create its folder in DATA_DIR.
  const scratch = existsSync(given.settings.dataDir) ? undefined : mkdtempSync(join(tmpdir(), 'agent-runner-test-'));
  const environment = scratch ? readToolEnvironment({ secrets, overrides: { DATA_DIR: scratch } }) : given;
  const { settings } = environment;
  const removeScratch = (): void => {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  };
  const log = createLogger('error', secrets, 'stderr');
  const config = await openConfig({ environment, secrets, log, watch: false }).catch((error: unknown) => {
    removeScratch();
    throw error;
  });
  const store = await openStore({ dataDir: undefined }, log);
  const metrics = new Metrics(secrets);
  const runtime = assembleRuntime({ environment, config, notes: store.notes, memories: store.memories, metrics, log });
  const tokens = { isRevoked: async () => false };
  const engine = { settings, store, models: runtime.models, log, metrics, tracing: undefined, tokens };

  const runner = new TestRunner({
    config,
    pool: runtime.pool,
    redact: (text) => secrets.redactContent(text),
    openRuns: (fixed, pool) => new Runs({ ...engine, config: fixed, pool }),
  });

  async function close(): Promise<void> {
    await runtime.close();
    await store.close();
    removeScratch();
  }

  return { runner, config, close };
}
