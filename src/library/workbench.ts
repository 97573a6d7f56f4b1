import type { Config } from '../config/config.js';
import { type Environment, readToolEnvironment } from '../config/environment.js';
import { openConfig } from '../config/open-config.js';
import type { Models } from '../models/chat-model.js';
import { createModels } from '../models/models.js';
import { planningServer } from '../runs/planning.js';
import { createReadiness } from '../runs/readiness.js';
import type { Readiness } from '../runs/runs.js';
import { catalogServer } from '../sales/catalog-server.js';
import { createSales } from '../sales/create-sales.js';
import type { Sales } from '../sales/sales.js';
import { knowledgeServer } from '../search/knowledge.js';
import { createLogger } from '../telemetry/logger.js';
import { Secrets } from '../telemetry/secrets.js';
import { mathServer } from '../tools/math.js';
import { createToolPool } from '../tools/pool.js';
import type { ToolPool } from '../tools/tool-pool.js';
import { MemoryNotes } from './memory-notes.js';

/** The files, models, tools and tenants, with no database and no door. */
export interface Workbench {
  environment: Environment;
  config: Config;
  models: Models;
  pool: ToolPool;
  sales: Sales;
  readiness: Readiness;
  close(): Promise<void>;
}

/** Reads the files once, and logs to stderr. */
export async function openWorkbench(logLevel: string): Promise<Workbench> {
  const secrets = new Secrets();
  const environment = readToolEnvironment({ secrets });
  const { settings } = environment;
  const log = createLogger(logLevel, secrets, 'stderr');
  const config = await openConfig({ environment, secrets, log, watch: false });
  const models = createModels({ secrets, log });
  const sales = createSales({ config, models, settings, secrets, log });
  const pool = createToolPool({
    local: [
      mathServer,
      knowledgeServer(() => config.current().knowledge),
      catalogServer(sales),
      planningServer(new MemoryNotes()),
    ],
    maxProcesses: settings.mcpMaxProcesses,
    discoverySeconds: settings.mcpToolDiscoverySeconds,
    version: settings.version,
    secrets,
    log,
  });
  const readiness = createReadiness({ config, pool, models });

  async function close(): Promise<void> {
    await Promise.all([pool.close(), sales.close()]);
    await models.close();
  }

  return { environment, config, models, pool, sales, readiness, close };
}
