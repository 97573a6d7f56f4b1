import { Definitions } from '../agents/builder/definitions.js';
import { TokenService } from '../auth/tokens.js';
import { type EnvironmentOptions, readEnvironment, type Settings } from '../config/env/environment.js';
import { openConfig } from '../config/config.js';
import { backfillRuns } from '../runs/journal/backfill.js';
import { Runs } from '../runs/service.js';
import { type ReportUsage, usageReporter } from '../runs/usage.js';
import { SignIns } from '../sign-in/sign-ins.js';
import { openStore, type Store } from '../store/store.js';
import { createLogger, type LogDestination, type Logger } from '../telemetry/logger.js';
import { type Gauges, Metrics } from '../telemetry/metrics.js';
import { Secrets } from '../telemetry/secrets.js';
import { assembleRuntime, type Runtime } from './runtime.js';

export type ServiceOptions = Omit<EnvironmentOptions, 'secrets'> & { logTo?: LogDestination };

/** The runtime with the database, tokens and runs added: everything that the APIs call. */
export interface Service extends Runtime {
  settings: Settings;
  secrets: Secrets;
  log: Logger;
  tokens: TokenService;
  runs: Runs;
  signIns: SignIns;
  definitions: Definitions;
  usage: ReportUsage;
  /** Returns the metrics in Prometheus's text format. */
  metrics: () => Promise<string>;
  /** Stops the runs, then closes everything else in reverse order of opening. */
  close(): Promise<void>;
}

/** A `command` logs to stderr and reads the files once. No stored run is recovered until `runs.start()`. */
export async function openService(options: ServiceOptions, use: 'server' | 'command'): Promise<Service> {
  const secrets = new Secrets();
  const environment = readEnvironment({ ...options, secrets });
  const { settings } = environment;
  const { otlp, version } = settings;
  const log = createLogger(settings.logLevel, secrets, options.logTo ?? (use === 'server' ? 'stdout' : 'stderr'));
  const tracing = otlp && (await import('../telemetry/tracing.js')).openTracing({ ...otlp, version, secrets, log });
  const config = await openConfig({ environment, secrets, log, watch: use === 'server' });
  const store = await openUpgradedStore(settings, log).catch((error: unknown) => {
    config.close();
    throw error;
  });

  const metrics = new Metrics(secrets);
  const signIns = new SignIns({ settings, config, store: store.signIns, secrets, log });
  await signIns.look();
  const { notes, memories } = store;
  const runtime = assembleRuntime({ environment, config, notes, memories, signIns, metrics, log });
  const { pool, models, sales } = runtime;
  config.onChange((snapshot) => pool.configure(snapshot.servers));
  const tokens = new TokenService(store.tokens, settings.adminToken, secrets);
  const runs = new Runs({ settings, config, store, pool, models, log, metrics, tracing, tokens, signIns });
  const definitions = new Definitions(environment, config, runtime.readiness, (name) => runs.agentDeleted(name));
  const gauges: Gauges = {
    build: { version: settings.version, commit: settings.commitHash },
    slots: settings.maxConcurrentRuns,
    servers: () => pool.status(),
    breakers: () => ({ model: models.openBreakers(), sales: sales.openBreakers() }),
    async waiting() {
      if ((await store.problem()) !== undefined) return undefined;
      return {
        queued: await store.runs.count('queued'),
        awaiting_approval: await store.runs.count('awaiting_approval'),
        awaiting_input: await store.runs.count('awaiting_input'),
      };
    },
  };

  async function close(): Promise<void> {
    await runs.stop();
    await Promise.all([runtime.close(), tracing?.close()]);
    await signIns.close();
    await store.close();
    config.close();
  }

  const usage = usageReporter(store.usage);
  return {
    ...runtime,
    settings,
    secrets,
    log,
    tokens,
    runs,
    signIns,
    definitions,
    usage,
    metrics: () => metrics.scrape(gauges),
    close,
  };
}

async function openUpgradedStore(settings: Settings, log: Logger): Promise<Store> {
  const store = await openStore(settings, log);
  await backfillRuns(store, log).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  return store;
}

export async function copyDatabase(): Promise<Record<string, number>> {
  const secrets = new Secrets();
  const { dataDir, databaseUrl, logLevel } = readEnvironment({ secrets }).settings;
  if (databaseUrl === undefined) throw new Error('Set DATABASE_URL to the PostgreSQL database to copy into.');
  const { copyToPostgres } = await import('../store/copy.js');
  return copyToPostgres(dataDir, databaseUrl, createLogger(logLevel, secrets, 'stderr'));
}
