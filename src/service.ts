import type { AddressInfo } from 'node:net';
import { type Access, createAccess } from './access/access.js';
import type { Config } from './config/config.js';
import { type Environment, type EnvironmentOptions, readEnvironment } from './config/environment.js';
import { openConfig } from './config/open-config.js';
import { announceAddress } from './config/server-address.js';
import type { Settings } from './config/settings.js';
import { messageOf } from './errors.js';
import { createApp } from './http/app.js';
import { meteredModels } from './models/metered-models.js';
import { createModels } from './models/models.js';
import { createRuns, type RunService } from './runs/create-runs.js';
import { planningServer } from './runs/planning.js';
import { createReadiness } from './runs/readiness.js';
import type { Readiness } from './runs/runs.js';
import { catalogServer } from './sales/catalog-server.js';
import { createSales } from './sales/create-sales.js';
import { meteredSales } from './sales/metered-sales.js';
import type { Sales } from './sales/sales.js';
import { ADMIN_CALLER } from './schemas/caller.js';
import { knowledgeServer } from './search/knowledge.js';
import { openStore } from './store/store.js';
import { createLogger, type Logger } from './telemetry/logger.js';
import { type Gauges, Metrics } from './telemetry/metrics.js';
import { Secrets } from './telemetry/secrets.js';
import type { Tracing } from './telemetry/tracing.js';
import { mathServer } from './tools/math.js';
import { createToolPool } from './tools/pool.js';
import type { ToolPool } from './tools/tool-pool.js';

export type ServiceOptions = Omit<EnvironmentOptions, 'secrets'>;

/** Everything behind the doors. */
export interface Service {
  settings: Settings;
  secrets: Secrets;
  log: Logger;
  config: Config;
  pool: ToolPool;
  sales: Sales;
  access: Access;
  readiness: Readiness;
  runs: RunService;
  /** Prometheus's text format. */
  metrics: () => Promise<string>;
  /** Stops the runs, then closes the rest in reverse. */
  close(): Promise<void>;
}

export interface Server {
  /** Binds `HOST` and `PORT`, starts to recover stored runs, and gives the address. */
  listen(): Promise<string>;
  /** Lets calls in flight finish within the grace period, and leaves no child process behind. */
  close(): Promise<void>;
}

/** The whole service with its HTTP door, not yet listening. */
export async function createServer(options: ServiceOptions = {}): Promise<Server> {
  const service = await openService(options, 'server');
  const { settings, runs, log } = service;
  const app = await createApp(service).catch(async (error: unknown) => {
    await service.close();
    throw error;
  });
  let closing: Promise<void> | undefined;
  let withdrawAddress: (() => void) | undefined;

  async function close(): Promise<void> {
    await runs.stop();
    withdrawAddress?.();
    await app.close();
    await service.close();
  }

  return {
    async listen() {
      const { host, port } = settings;
      await app.listen({ host, port }).catch((error: unknown) => {
        throw new Error(`Cannot listen on ${host}:${port}. Check HOST and PORT. ${messageOf(error)}`, { cause: error });
      });
      await runs.start();
      const url = `http://${host.includes(':') ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
      withdrawAddress = announceAddress(settings.dataDir, url);
      logAgents(service);
      log.info({ docs: `${url}/docs` }, `Listening on ${url} (console at ${url}/, API docs at ${url}/docs)`);
      return url;
    },
    close: () => (closing ??= close()),
  };
}

/** A `command` logs to stderr and reads the files once. Neither use recovers a run until `runs.start()`. */
export async function openService(options: ServiceOptions, use: 'server' | 'command'): Promise<Service> {
  const secrets = new Secrets();
  const environment = readEnvironment({ ...options, secrets });
  const { settings } = environment;
  const log = createLogger(settings.logLevel, secrets, use === 'server' ? 'stdout' : 'stderr');
  const tracing = await startTracing(environment, log);
  const config = await openConfig({ environment, secrets, log, watch: use === 'server' });
  const store = await openStore(settings, log).catch((error: unknown) => {
    config.close();
    throw error;
  });

  const metrics = new Metrics(secrets);
  const models = meteredModels(createModels({ secrets, log }), metrics);
  const sales = meteredSales(createSales({ config, models, settings, secrets, log }), metrics);
  const pool = createToolPool({
    local: [
      mathServer,
      knowledgeServer(() => config.current().knowledge),
      catalogServer(sales),
      planningServer(store.notes),
    ],
    maxProcesses: settings.mcpMaxProcesses,
    discoverySeconds: settings.mcpToolDiscoverySeconds,
    version: settings.version,
    secrets,
    log,
  });
  pool.configure(config.current().servers);
  config.onChange((snapshot) => pool.configure(snapshot.servers));
  const access = createAccess({ tokens: store.tokens, settings, secrets });
  const runs = createRuns({
    settings,
    config,
    store,
    pool,
    models,
    log,
    metrics,
    tracing,
    isRevoked: (caller) => access.isRevoked(caller),
  });
  const readiness = createReadiness({ config, pool, models });
  const gauges: Gauges = {
    build: { version: settings.version, commit: settings.commitHash },
    slots: settings.maxConcurrentRuns,
    servers: () => pool.status(),
    breakers: () => ({ model: models.openBreakers(), sales: sales.openBreakers() }),
    async waiting() {
      if ((await store.trouble()) !== undefined) return undefined;
      return {
        queued: await store.runs.count('queued'),
        awaiting_approval: await store.runs.count('awaiting_approval'),
      };
    },
  };

  async function close(): Promise<void> {
    await runs.stop();
    await Promise.all([pool.close(), sales.close(), tracing?.close()]);
    await models.close();
    await store.close();
    config.close();
  }

  return {
    settings,
    secrets,
    log,
    config,
    pool,
    sales,
    access,
    readiness,
    runs,
    metrics: () => metrics.scrape(gauges),
    close,
  };
}

async function startTracing({ settings, variables, secrets }: Environment, log: Logger): Promise<Tracing | undefined> {
  if (settings.otlpEndpoint === undefined) return undefined;
  const { openTracing } = await import('./telemetry/tracing.js');
  return openTracing({
    endpoint: settings.otlpEndpoint,
    headers: variables.text('OTEL_EXPORTER_OTLP_HEADERS'),
    serviceName: variables.text('OTEL_SERVICE_NAME') ?? 'agent-runner',
    version: settings.version,
    secrets,
    log,
  });
}

export async function copyDatabase(): Promise<Record<string, number>> {
  const secrets = new Secrets();
  const { dataDir, databaseUrl, logLevel } = readEnvironment({ secrets }).settings;
  if (databaseUrl === undefined) throw new Error('Set DATABASE_URL to the PostgreSQL database to copy into.');
  const { copyToPostgres } = await import('./store/copy.js');
  return copyToPostgres(dataDir, databaseUrl, createLogger(logLevel, secrets, 'stderr'));
}

function logAgents({ readiness, settings, log }: Service): void {
  const agents = readiness.list(ADMIN_CALLER);
  // One missing key stops most agents, so each fault of a model is spelt out once, after the list.
  const modelFaults = new Set<string>();
  for (const { name, ready, scripted, messages } of agents) {
    const causes = messages.map((message) => {
      const [, whose = '', fault] = /^((?:subagent [\w-]+: )*)model: (.*)$/s.exec(message) ?? [];
      if (fault === undefined) return message.replace(/\.$/, '');
      modelFaults.add(fault);
      return `${whose}no usable model`;
    });
    const state = ready ? `ready${scripted ? ' (scripted)' : ''}` : 'not ready';
    log.info({ agent: name, ready }, `Agent ${name} is ${state}${causes.length > 0 ? `: ${causes.join('; ')}` : ''}`);
  }
  for (const fault of modelFaults) log.info(fault);
  const gated = agents.filter((agent) => agent.approval.length > 0).map((agent) => agent.name);
  if (gated.length > 0 && settings.adminToken === undefined) {
    log.warn(
      `ADMIN_TOKEN is not set, so any local program, a tool included, could decide the approvals of: ${gated.join(', ')}`,
    );
  }
}
