import { type Config, openConfig } from '../config/config.js';
import { type Environment, readToolEnvironment } from '../config/env/environment.js';
import { type Models, createModels } from '../models/models.js';
import { memoryNotes, type Notes, planningServer } from '../tools/builtin/planning.js';
import { Readiness } from '../agents/readiness.js';
import { catalogServer } from '../sales/catalog-server.js';
import { createSales, meteredSales, type Sales } from '../sales/sales.js';
import { knowledgeServer } from '../search/knowledge.js';
import { type Memories, memoryServer, unstoredMemories } from '../search/memory.js';
import { createLogger, type Logger } from '../telemetry/logger.js';
import { Metrics } from '../telemetry/metrics.js';
import { Secrets } from '../telemetry/secrets.js';
import { askUserServer } from '../tools/builtin/ask-user.js';
import { mathServer } from '../tools/builtin/math.js';
import { skillsServer } from '../tools/builtin/skills.js';
import { createToolPool, type ToolPool } from '../tools/pool/pool.js';
import type { SignInSource } from '../tools/tool.js';

/** The configuration, models, tools and tenants: everything that needs no database and no API. */
export interface Runtime {
  environment: Environment;
  config: Config;
  models: Models;
  pool: ToolPool;
  sales: Sales;
  readiness: Readiness;
  close(): Promise<void>;
}

interface RuntimeDependencies {
  environment: Environment;
  config: Config;
  notes: Notes;
  memories: Memories;
  signIns?: SignInSource;
  metrics: Metrics;
  log: Logger;
}

/** Opens a runtime for the library, or for a command that needs no database. It reads the files once and logs to stderr. */
export async function openRuntime(logLevel: string, servers?: Environment['servers']): Promise<Runtime> {
  const secrets = new Secrets();
  const environment = { ...readToolEnvironment({ secrets }), servers };
  const log = createLogger(logLevel, secrets, 'stderr');
  const config = await openConfig({ environment, secrets, log, watch: false });
  return assembleRuntime({
    environment,
    config,
    notes: memoryNotes(),
    memories: unstoredMemories(),
    metrics: new Metrics(secrets),
    log,
  });
}

export function assembleRuntime(dependencies: RuntimeDependencies): Runtime {
  const { environment, config, notes, memories, signIns, metrics, log } = dependencies;
  const { settings, secrets } = environment;
  const models = createModels({ secrets, log, metrics });
  const sales = meteredSales(createSales({ config, models, settings, secrets, log }), metrics);
  const pool = createToolPool({
    local: [
      mathServer,
      skillsServer,
      askUserServer,
      knowledgeServer(() => config.current().knowledge),
      catalogServer(sales),
      planningServer(notes),
      memoryServer(memories),
    ],
    maxProcesses: settings.mcpMaxProcesses,
    discoverySeconds: settings.mcpToolDiscoverySeconds,
    version: settings.version,
    signIns,
    secrets,
    log,
  });
  pool.configure(config.current().servers);
  const readiness = new Readiness(config, pool, models, settings.mcpEnabled);

  async function close(): Promise<void> {
    await Promise.all([pool.close(), sales.close()]);
    await models.close();
  }

  return { environment, config, models, pool, sales, readiness, close };
}
