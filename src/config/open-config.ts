import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import type { Config, Snapshot } from './config.js';
import type { Environment } from './environment.js';
import { Folder } from './folder.js';
import { resolveModel } from './models.js';
import { loadSnapshot } from './snapshot.js';

interface ConfigOptions {
  environment: Environment;
  secrets: Secrets;
  log: Logger;
  watch: boolean;
}

/** Editors save in several steps (truncate and write, or rename and create). This lets them finish. */
const SETTLE_MS = 50;

/** Reads the agents folder and, with `watch`, keeps reading it. A broken file never throws; a bad `MCP_SERVERS` does. */
export async function openConfig({ environment: given, secrets, log, watch }: ConfigOptions): Promise<Config> {
  const environment = { ...given, secrets };
  const { agentsDir, servingSamples } = environment.settings;
  const ownDir = servingSamples ? join(environment.cwd, 'agents') : agentsDir;
  const listeners = new Set<(snapshot: Snapshot) => void>();
  const closing = new AbortController();
  let folder = new Folder(agentsDir);
  let snapshot = loadSnapshot(folder, environment);
  // A load that was cut short has not noted all that there is to watch.
  let isComplete = true;
  if (servingSamples)
    log.info('There is no ./agents, so the packaged samples are served. `agent-runner init` copies them here.');
  // A command or a library call is told of the faults in what it uses. Those of other files would bury its output.
  if (watch) logFindings(log, snapshot);

  async function poll(): Promise<void> {
    const timer = { signal: closing.signal, ref: false };
    // A large folder costs more to look at, so it is looked at less often.
    await sleep(Math.min(1000, 250 + folder.size / 4), undefined, timer);
    // The user's own folder takes over from the samples for good: its brief absence must not bring them back.
    if (folder.root !== ownDir && existsSync(ownDir)) folder = new Folder(ownDir);
    else if (isComplete && !(await folder.changed())) return;
    await sleep(SETTLE_MS, undefined, timer);
    const before = snapshot;
    isComplete = false;
    snapshot = loadSnapshot(folder, environment, before);
    isComplete = true;
    if (snapshot === before) return;
    log.info({ agents: snapshot.agents.size, tenants: snapshot.tenants.size }, 'Reloaded the agents folder');
    logFindings(log, snapshot, before);
    for (const listener of listeners) {
      try {
        listener(snapshot);
      } catch (error) {
        log.error({ err: error }, 'Could not apply a change of configuration');
      }
    }
  }

  async function keepPolling(): Promise<void> {
    while (!closing.signal.aborted) {
      await poll().catch((error: unknown) => {
        if (!closing.signal.aborted) log.error({ err: error }, 'Could not reload the agents folder');
      });
    }
  }

  if (watch) void keepPolling();
  return {
    current: () => snapshot,
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    resolveModel: (choice) => resolveModel(choice, environment),
    close: () => closing.abort(),
  };
}

function logFindings(log: Logger, { problems, warnings }: Snapshot, before?: Snapshot): void {
  const known = new Set([...(before?.problems ?? []), ...(before?.warnings ?? [])]);
  for (const problem of problems) if (!known.has(problem)) log.error(problem);
  for (const warning of warnings) if (!known.has(warning)) log.warn(warning);
}
