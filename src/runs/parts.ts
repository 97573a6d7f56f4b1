import type { Config } from '../config/config.js';
import type { Settings } from '../config/env/environment.js';
import type { Models } from '../models/chat-model.js';
import type { Caller } from '../auth/caller.js';
import type { Store } from '../store/store.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { Tracing } from '../telemetry/tracing.js';
import type { ToolPool } from '../tools/pool/pool.js';
import type { Followers } from './journal/subscribers.js';
import type { PastTurns } from './past-turns.js';

/** What the pieces of `runs/` work with. */
export interface Parts {
  settings: Settings;
  config: Config;
  store: Store;
  pool: ToolPool;
  models: Models;
  followers: Followers;
  pastTurns: PastTurns;
  isRevoked(caller: Caller): Promise<boolean>;
  log: Logger;
  metrics: Metrics;
  /** Undefined when tracing is off. */
  tracing: Tracing | undefined;
}
