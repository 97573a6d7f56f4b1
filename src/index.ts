// The library. Its heavy parts load on first use, so that importing an error class costs little.
import type { StructuredToolInterface } from '@langchain/core/tools';
import type { AgentConfig, AgentGraph, AgentOptions, AnyAgentConfig } from './library/agent-graph.js';
import type { ConnectOptions, McpClient, McpConnection } from './library/mcp-client.js';
import type { Server } from './app/server.js';
import type { ServiceOptions } from './app/service.js';

export {
  MCPConfigurationError,
  MCPConnectionError,
  MCPCredentialError,
  MCPIntegrationError,
  MCPTimeoutError,
} from './errors.js';
export { getServerConfig, listConfiguredTools, MCP_SERVERS, validateAgentTools } from './library/lookups.js';
export type { ServerConfig, ToolValidation } from './library/lookups.js';
export type { AgentConfig, AgentGraph, AgentOptions, ConnectOptions, McpClient, McpConnection, Server };

/** `cwd` replaces the working directory, and `env` replaces `process.env`. */
export type ServerOptions = Pick<ServiceOptions, 'cwd' | 'env'>;

/** Builds the whole service, not yet listening. It installs no signal handler: call `close()` from your own. */
export async function createServer(options: ServerOptions = {}): Promise<Server> {
  return (await import('./app/server.js')).createServer(options);
}

/**
 * Connects to the agent's servers and returns it as a LangGraph graph. Nothing is stored, so a crash loses the run, and a
 * config with `approval` or `subagents` is refused.
 */
export async function createAgentWithTools(config: AnyAgentConfig, options: AgentOptions = {}): Promise<AgentGraph> {
  return (await import('./library/agent-graph.js')).createAgentWithTools(config, options);
}

/** Connects to the servers concurrently. A server that fails is listed in the result, and its error is not thrown. */
export async function connectMcpServers(
  names: readonly string[],
  options: ConnectOptions = {},
): Promise<McpConnection> {
  return (await import('./library/mcp-client.js')).connectMcpServers(names, options);
}

/** Returns the connected servers' tools as LangChain tools, each named `server_tool`. */
export async function getMcpTools(client: McpClient): Promise<StructuredToolInterface[]> {
  return (await import('./library/mcp-client.js')).getMcpTools(client);
}
