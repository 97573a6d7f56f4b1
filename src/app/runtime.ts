import { type Config, openConfig } from '../config/config.js';
import { type Environment, readToolEnvironment } from '../config/env/environment.js';
import type { Models } from '../models/chat-model.js';
import { meteredModels } from '../models/metered-models.js';
import { createModels } from '../models/models.js';
import { MemoryNotes } from '../tools/builtin/memory-notes.js';
import { planningServer } from '../tools/builtin/planning.js';
import { createReadiness } from '../agents/readiness.js';
import type { Readiness } from '../runs/runs.js';
import { catalogServer } from '../sales/catalog-server.js';
import { createSales, meteredSales, type Sales } from '../sales/sales.js';
import { knowledgeServer } from '../search/knowledge.js';
import { createLogger, type Logger } from '../telemetry/logger.js';
import { Metrics } from '../telemetry/metrics.js';
import { Secrets } from '../telemetry/secrets.js';
import { mathServer } from '../tools/builtin/math.js';
import { createToolPool, type ToolPool } from '../tools/pool/pool.js';

/** The files, models, tools and tenants, with no database and no door. */
export interface Runtime {
  environment: Environment;
  config: Config;
  models: Models;
  pool: ToolPool;
  sales: Sales;
  readiness: Readiness;
  close(): Promise<void>;
}

interface RuntimeParts {
  environment: Environment;
  config: Config;
  notes: Parameters<typeof planningServer>[0];
  metrics: Metrics;
  log: Logger;
}

/** For the library and the commands that need no database. Reads the files once, and logs to stderr. */
export async function openRuntime(logLevel: string): Promise<Runtime> {
  const secrets = new Secrets();
  const environment = readToolEnvironment({ secrets });
  const log = createLogger(logLevel, secrets, 'stderr');
  const config = await openConfig({ environment, secrets, log, watch: false });
  return assembleRuntime({ environment, config, notes: new MemoryNotes(), metrics: new Metrics(secrets), log });
}

export function assembleRuntime({ environment, config, notes, metrics, log }: RuntimeParts): Runtime {
  const { settings, secrets } = environment;
  const models = meteredModels(createModels({ secrets, log }), metrics);
  const sales = meteredSales(createSales({ config, models, settings, secrets, log }), metrics);
  const pool = createToolPool({
    local: [mathServer, knowledgeServer(() => config.current().knowledge), catalogServer(sales), planningServer(notes)],
    maxProcesses: settings.mcpMaxProcesses,
    discoverySeconds: settings.mcpToolDiscoverySeconds,
    version: settings.version,
    secrets,
    log,
  });
  pool.configure(config.current().servers);
  const readiness = createReadiness({ config, pool, models });

  async function close(): Promise<void> {
    await Promise.all([pool.close(), sales.close()]);
    await models.close();
  }

  return { environment, config, models, pool, sales, readiness, close };
}
