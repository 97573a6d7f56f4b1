import { MCPConfigurationError, MCPCredentialError } from '../../errors.js';
import { isJsonObject } from '../../schemas/json.js';
import { IN_PROCESS_SERVERS, REPLACEABLE_SERVERS } from '../../tools/tool.js';
import type { Snapshot } from '../config.js';
import type { Environment } from '../env/environment.js';
import { type Issue, parseDocument } from '../files/document.js';
import type { Folder } from '../files/folder.js';
import { BUILT_IN_DIR, BUILT_IN_SERVERS, builtInBlock } from './built-in.js';
import type { ServerEntry } from './definition.js';
import { defineServer, type Origin, RESERVED_SERVERS } from './entry.js';
import { readServerFiles, type Source } from './files.js';
import { hasAuthorization } from './launch.js';

export interface Servers extends Pick<Snapshot, 'servers' | 'inProcess' | 'problems' | 'warnings' | 'server'> {
  /** Set when a servers file cannot be read. Any server name may then be defined in it. */
  unreadable: string | undefined;
}

/** Loads the built-in servers, the files, `MCP_SERVERS` and a program's blocks. A later source overrides an earlier one. */
export function loadServers(folder: Folder, environment: Environment, before?: Snapshot): Servers {
  const servers = new Map<string, ServerEntry>();
  const problems: string[] = [];
  const warnings: string[] = [];
  const define = ([name, raw, origin]: Source): ServerEntry => {
    const builtIn = builtInBlock(name, raw, environment);
    const entry = defineServer(
      name,
      builtIn ?? raw,
      builtIn ? { ...origin, baseDir: BUILT_IN_DIR } : origin,
      environment,
    );
    if (entry.state === 'broken') problems.push(entry.problem);
    if (!RESERVED_SERVERS.includes(name)) servers.set(name, entry);
    return entry;
  };
  const markBroken = (name: string, problem: string): void =>
    void servers.set(name, { name, written: {}, state: 'broken', problem });

  for (const name of Object.keys(BUILT_IN_SERVERS))
    define([name, {}, plainOrigin(`built-in server '${name}'`, '', warnings)]);

  const { sources, problems: fileProblems } = readServerFiles(folder, warnings);
  const [unreadable] = fileProblems;
  problems.push(...fileProblems);
  // The unreadable file may override any server, so none of them may be used in its place.
  if (unreadable)
    for (const name of [...servers.keys(), ...(before?.servers.keys() ?? [])]) markBroken(name, unreadable);

  const seen = new Set<string>();
  for (const source of sources) {
    const [name, , origin] = source;
    define(source);
    if (seen.has(name)) {
      const problem = origin.describe({ path: [], message: 'it is defined twice. Keep one definition.' });
      problems.push(problem);
      markBroken(name, problem);
    }
    seen.add(name);
  }

  for (const source of variableSources(environment, warnings)) {
    const entry = define(source);
    if (entry.state === 'broken') throw new Error(entry.problem);
  }

  const inline = environment.servers ?? {};
  if (!isJsonObject(inline)) throw new TypeError("servers must map each server's name to its settings.");
  for (const [name, block] of Object.entries(inline)) {
    const entry = define([name, block, plainOrigin(`servers: server '${name}'`, environment.cwd, warnings)]);
    // Any other broken block is reported to whoever uses it.
    if (entry.state === 'broken' && !servers.has(name)) throw new MCPConfigurationError(name, [], entry.problem);
  }

  if (!environment.settings.mcpEnabled) {
    const problem = 'MCP_ENABLED is false. Set it to true, then restart.';
    for (const [name, { written }] of servers) servers.set(name, { name, written, state: 'disabled', problem });
  }

  // An unreadable file may define a replaceable name, so that stays in-process only if it was before.
  const inProcess = [
    ...IN_PROCESS_SERVERS,
    ...REPLACEABLE_SERVERS.filter((name) => !servers.has(name) && (!unreadable || before?.inProcess.includes(name))),
  ];

  return {
    servers,
    inProcess,
    problems,
    warnings,
    unreadable,
    server(name) {
      const entry = servers.get(name);
      if (!entry) throw new MCPConfigurationError(name, [...servers.keys(), ...inProcess], unreadable);
      if (entry.state === 'ready') return entry.definition;
      if (entry.state === 'missing_credentials') throw new MCPCredentialError(name, entry.missingVars);
      throw new MCPConfigurationError(name, [], entry.problem);
    },
  };
}

/** Reads `MCP_SERVERS`. Like any other variable, it throws if it is invalid. */
function variableSources({ variables, cwd }: Environment, warnings: string[]): Source[] {
  const document = parseDocument('MCP_SERVERS', variables.text('MCP_SERVERS') ?? '[]');
  if (!document.ok) throw new Error(document.problem);
  const list = document.value.value;
  if (!Array.isArray(list) || !list.every(isJsonObject) || list.some(({ name }) => typeof name !== 'string')) {
    throw new Error('MCP_SERVERS must be a JSON list such as [{"name": "docs", "url": "https://docs.example/mcp"}].');
  }
  return list.map(({ name, ...block }, index) => {
    const label = `MCP_SERVERS: server '${name as string}'`;
    if (list.findIndex((other) => other.name === name) < index) throw new Error(`${label} is listed twice. Keep one.`);
    const authorised = block.auth_token || block.oauth || hasAuthorization(block);
    if (block.url && !authorised && variables.text('MCP_AUTH_TOKEN')) block.auth_token = '${MCP_AUTH_TOKEN}';
    return [name as string, block, plainOrigin(label, cwd, warnings)];
  });
}

function plainOrigin(label: string, baseDir: string, warnings: string[]): Origin {
  const describe = ({ message }: Issue): string => `${label}: ${message}`;
  return { baseDir, describe, warn: (issue) => warnings.push(describe(issue)) };
}
