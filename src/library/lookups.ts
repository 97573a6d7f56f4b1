// Synchronous look-ups that connect to nothing. Each call reads the files and `process.env` again.
import { BUILT_IN_SERVERS } from '../config/servers/built-in.js';
import { readToolEnvironment } from '../config/env/environment.js';
import type { AgentFile, ServerBlock } from '../config/files/schemas.js';
import { Folder } from '../config/files/folder.js';
import { loadServers, type Servers } from '../config/servers/servers.js';
import { MCPCredentialError, messageOf } from '../errors.js';
import { Secrets } from '../telemetry/secrets.js';
import type { ConnectOptions } from './mcp-client.js';

/**
 * A server's settings as they were written: `${VAR}` is not expanded. A file may also have `scope: user` or a sign-in,
 * which the library cannot use. Listing those would break programs that are typed against this.
 */
export type ServerConfig = Omit<ServerBlock, 'scope' | 'oauth'> & {
  name: string;
  scope?: Exclude<ServerBlock['scope'], 'user'>;
  oauth?: { client_id: string; client_secret: string; scope?: string };
};

export interface ToolValidation {
  valid: boolean;
  /** Server names, like `missing`. */
  available: string[];
  missing: string[];
  /** One message for each problem. */
  messages: string[];
}

/** The five built-in servers. */
export const MCP_SERVERS = Object.fromEntries(
  Object.entries(BUILT_IN_SERVERS).map(([name, block]) => [name, { name, ...structuredClone(block) }]),
) as Readonly<Record<keyof typeof BUILT_IN_SERVERS, ServerConfig>>;

/** Returns the names of the built-in servers, the file's and those of `MCP_SERVERS`, whether or not they have their keys. */
export function listConfiguredTools(): string[] {
  return [...currentServers().servers.keys()];
}

/** Returns undefined for a name that is not in `listConfiguredTools()`. */
export function getServerConfig(name: string): ServerConfig | undefined {
  const entry = currentServers().servers.get(name);
  return entry && { ...structuredClone(entry.written), name };
}

/** Reports which of an agent's servers can be used. It takes the agent's config, or just its `tools`. */
export function validateAgentTools(
  config: Partial<AgentFile> | readonly string[],
  options: Pick<ConnectOptions, 'servers'> = {},
): ToolValidation {
  const servers = currentServers(options.servers);
  const patterns = Symbol.iterator in config ? config : (config.tools ?? []);
  const result: ToolValidation = { valid: true, available: [], missing: [], messages: [] };
  for (const name of new Set(patterns.map((pattern) => pattern.replace(/\/.*/s, '')))) {
    const causes = whyUnusable(servers, name);
    result[causes.length > 0 ? 'missing' : 'available'].push(name);
    result.messages.push(...causes.map((cause) => `${name}: ${cause}`));
  }
  return { ...result, valid: result.missing.length === 0 };
}

function whyUnusable(servers: Servers, name: string): string[] {
  try {
    if (!servers.inProcess.includes(name)) servers.server(name);
    return [];
  } catch (error) {
    if (!(error instanceof MCPCredentialError)) return [messageOf(error)];
    return error.missingVars.map((variable) => `Missing ${variable} environment variable`);
  }
}

function currentServers(servers?: ConnectOptions['servers']): Servers {
  const environment = { ...readToolEnvironment({ secrets: new Secrets() }), servers };
  return loadServers(new Folder(environment.settings.agentsDir), environment);
}
