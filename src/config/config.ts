import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ModelChoice } from './env/models.js';
import { stringifyJson } from '../lib/json.js';
import type { ModelTarget } from '../models/chat-model.js';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import { type Environment, hookSecret } from './env/environment.js';
import { locateModel, resolveModel } from './env/models.js';
import type { AgentDefinition } from './files/agent-file.js';
import { agentSources, type CheckedAgent, checkDraft, loadAgents } from './files/agents.js';
import type { Loaded } from './files/document.js';
import { type ExternalAgent, loadExternalAgents } from './files/external-agents.js';
import { type FileRef, Folder } from './files/folder.js';
import { loadTenants, type TenantDefinition } from './files/tenants.js';
import type { ServerDefinition, ServerEntry } from './servers/definition.js';
import { loadServers } from './servers/servers.js';

/** The agents folder at one moment. An entry whose files did not change is the same object in the next snapshot. */
export interface Snapshot {
  agents: ReadonlyMap<string, Loaded<AgentDefinition>>;
  /** Built-in servers, then the file's, then those of `MCP_SERVERS`. */
  servers: ReadonlyMap<string, ServerEntry>;
  /** The names of the servers that run inside the service. None of them is in `servers`. */
  inProcess: readonly string[];
  tenants: ReadonlyMap<string, Loaded<TenantDefinition>>;
  externalAgents: Loaded<ExternalAgent[]>;
  knowledge: readonly FileRef[];
  /** Every error in every file, without duplicates. */
  problems: readonly string[];
  warnings: readonly string[];
  /** Throws `MCPConfigurationError` (unknown, disabled, broken) or `MCPCredentialError`. */
  server(name: string): ServerDefinition;
}

export interface Config {
  current(): Snapshot;
  /** Calls the listener after each change. Returns a function that unsubscribes it. */
  onChange(listener: (snapshot: Snapshot) => void): () => void;
  /** The path of the folder that is being served. */
  root(): string;
  /** Reads the folder again at once, for a caller that has just written to it. */
  reload(): void;
  /** Checks a JSON value exactly as if it were `<name>.json` in the folder. It writes and changes nothing. */
  checkDraft(name: string, definition: unknown): CheckedAgent;
  /** Adds the API key and base URL from the environment. Throws an `ai_config_error` that names what is missing. */
  resolveModel(choice: ModelChoice): ModelTarget;
  /** Like `resolveModel`, but needs and adds no credentials. Returns the message of an error. */
  locateModel(choice: ModelChoice): ModelTarget | string;
  /** Reads the variable that an agent's `hook.secret_env` names. */
  hookSecret(variable: string): Loaded<string>;
  close(): void;
}

interface ConfigOptions {
  environment: Environment;
  secrets: Secrets;
  log: Logger;
  watch: boolean;
}

/** Editors save in several steps (truncate and write, or rename and create), so a reload waits this long for them. */
const SETTLE_MS = 50;
const KNOWLEDGE_FILE = /\.(md|markdown|mdx|txt|text)$/i;

/**
 * Reads the agents folder and, with `watch`, reloads it on changes. Throws for a bad `MCP_SERVERS`, never for a file.
 */
export async function openConfig({ environment: given, secrets, log, watch }: ConfigOptions): Promise<Config> {
  const environment = { ...given, secrets };
  const { agentsDir, servingSamples } = environment.settings;
  const ownDir = servingSamples ? join(environment.cwd, 'agents') : agentsDir;
  const listeners = new Set<(snapshot: Snapshot) => void>();
  const closing = new AbortController();
  let folder = new Folder(agentsDir);
  let snapshot = loadSnapshot(folder, environment);
  // If a load throws, it has not recorded all the files to watch, so the next poll must load again.
  let isComplete = true;
  if (servingSamples)
    log.info('There is no ./agents, so the packaged samples are served. `agent-runner init` copies them here.');
  // Commands and library calls report problems in the files that they use. Logging the others would bury their output.
  if (watch) logProblems(log, snapshot);

  async function poll(): Promise<void> {
    const timer = { signal: closing.signal, ref: false };
    // A large folder costs more to check, so it is polled less often.
    await sleep(Math.min(1000, 250 + folder.size / 4), undefined, timer);
    // Once the user's folder exists it replaces the samples permanently, even if it later disappears for a moment.
    if (folder.root !== ownDir && existsSync(ownDir)) folder = new Folder(ownDir);
    else if (isComplete && !(await folder.changed())) return;
    await sleep(SETTLE_MS, undefined, timer);
    reload();
  }

  function reload(): void {
    const before = snapshot;
    isComplete = false;
    snapshot = loadSnapshot(folder, environment, before);
    isComplete = true;
    if (snapshot === before) return;
    log.info({ agents: snapshot.agents.size, tenants: snapshot.tenants.size }, 'Reloaded the agents folder');
    logProblems(log, snapshot, before);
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
    root: () => folder.root,
    reload,
    checkDraft(name, definition) {
      const fork = folder.fork();
      const text = stringifyJson(definition ?? null, undefined, 2);
      return checkDraft(name, text, agentSources(fork, environment), loadServers(fork, environment));
    },
    resolveModel: (choice) => resolveModel(choice, environment),
    locateModel: (choice) => locateModel(choice, environment.variables),
    hookSecret: (variable) => hookSecret(variable, environment),
    close: () => closing.abort(),
  };
}

function logProblems(log: Logger, { problems, warnings }: Snapshot, before?: Snapshot): void {
  const known = new Set([...(before?.problems ?? []), ...(before?.warnings ?? [])]);
  for (const problem of problems) if (!known.has(problem)) log.error(problem);
  for (const warning of warnings) if (!known.has(warning)) log.warn(warning);
}

/** Reads the folder. Everything that is unchanged since `before` keeps its identity, including the snapshot itself. */
function loadSnapshot(folder: Folder, environment: Environment, before?: Snapshot): Snapshot {
  folder.begin();
  const { variables } = environment;
  const servers = loadServers(folder, environment, before);
  const agents = loadAgents(agentSources(folder, environment), servers);
  const tenants = loadTenants(folder, variables.text('RANK_MODEL') ?? 'builtin');
  const externalAgents = loadExternalAgents(folder, environment);
  const sections = [servers, agents, tenants];
  const problems = [
    ...sections.flatMap((section) => section.problems),
    ...(externalAgents.ok ? [] : [externalAgents.problem]),
  ];
  const warnings = [environment.settings, ...sections].flatMap((section) => section.warnings);
  if (!folder.list('').isFolder)
    warnings.push('AGENTS_DIR is not an existing folder. It will be read as soon as it exists.');

  const content = {
    agents: reuseEach(agents.agents, before?.agents),
    servers: reuseEach(servers.servers, before?.servers),
    inProcess: reuse(servers.inProcess, before?.inProcess),
    tenants: reuseEach(tenants.tenants, before?.tenants),
    externalAgents: reuse(externalAgents, before?.externalAgents),
    knowledge: reuse<readonly FileRef[]>(listKnowledge(folder, 'knowledge', new Set()), before?.knowledge),
    problems: reuse<readonly string[]>([...new Set(problems)], before?.problems),
    warnings: reuse<readonly string[]>([...new Set(warnings)], before?.warnings),
  };
  const keys = Object.keys(content) as (keyof typeof content)[];
  if (before && keys.every((key) => content[key] === before[key])) return before;
  return {
    ...content,
    server(name) {
      const entry = content.servers.get(name);
      return entry?.state === 'ready' ? entry.definition : servers.server(name);
    },
  };
}

/** `seen` prevents an endless walk through a symlink that points to a parent folder. */
function listKnowledge(folder: Folder, dir: string, seen: Set<string>): FileRef[] {
  const { names } = folder.list(dir);
  if (names.length === 0) return [];
  const real = realpathSync(join(folder.root, dir));
  if (seen.has(real)) return [];
  seen.add(real);
  return names.flatMap((name) => {
    const label = `${dir}/${name}`;
    const file = folder.ref(label);
    if (!file) return listKnowledge(folder, label, seen);
    return KNOWLEDGE_FILE.test(name) ? file : [];
  });
}

function reuse<T>(next: T, before: T | undefined): T {
  return isDeepStrictEqual(next, before) ? (before as T) : next;
}

function reuseEach<T>(
  next: ReadonlyMap<string, T>,
  before: ReadonlyMap<string, T> | undefined,
): ReadonlyMap<string, T> {
  const entries = [...next].map(([name, value]) => [name, reuse(value, before?.get(name))] as const);
  const same = before?.size === next.size && entries.every(([name, value]) => before.get(name) === value);
  return same ? before : new Map(entries);
}
