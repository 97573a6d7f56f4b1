// A program written against the release's declarations. It is compiled and never run. Each type of the library is
// spelled out here, so that one which is narrowed, loses a key or becomes `any` is an error.
import type { BaseMessage } from '@langchain/core/messages';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import * as library from 'agent-runner';

/** `typeOf(value).is<T>()` compiles when the value is a `T`, and is not `any`. */
declare function typeOf<Actual>(value: Actual): {
  is<Expected>(...mismatch: 0 extends 1 & Actual ? [never] : [Actual] extends [Expected] ? [] : [never]): void;
};
/** Compiles when `Today` has every key of `Released`, and takes all its values. */
declare function accepts<Today, Released extends Today>(
  ...missing: keyof Released extends keyof Today ? [] : [never]
): void;

interface ModelOptions {
  temperature?: number;
  top_p?: number;
  max_tokens?: number;
  parallel_tool_calls?: boolean;
  num_ctx?: number;
  base_url?: string;
  api_key_env?: string;
  context_tokens?: number;
  timeout_seconds?: number;
}

type AgentConfig = {
  $schema?: string;
  name?: string;
  description?: string;
  system_prompt: string;
  model?: string;
  model_options?: ModelOptions;
  tools?: string[];
  approval?: string[];
  approval_timeout_seconds?: number;
  subagents?: string[];
  output_schema?: Record<string, unknown>;
  max_turns?: number;
  max_total_tokens?: number;
  timeout_seconds?: number;
  skip_unavailable?: boolean;
  stratum?: string;
  metadata?: unknown;
  _note?: unknown;
};

interface ServerConfig {
  name: string;
  description?: string;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  seed?: string;
  url?: string;
  headers?: Record<string, string>;
  auth_token?: string;
  oauth?: { client_id: string; client_secret: string; scope?: string };
  transport?: string;
  type?: string;
  enabled?: boolean;
  disabled?: boolean;
  timeout?: number;
  call_timeout_seconds?: number;
  scope?: 'shared' | 'caller' | 'thread' | 'run';
  max_concurrency?: number;
  rate_limit_per_minute?: number;
  idle_timeout_seconds?: number;
  resources?: boolean | string[];
  prompts?: boolean;
  retry?: 'never' | 'read_only' | 'idempotent' | 'always';
}

type ServerOptions = { cwd?: string; env?: Readonly<Record<string, string | undefined>> };
type Closable = { close(): Promise<void> };

accepts<library.AgentConfig, AgentConfig>();
accepts<NonNullable<library.AgentConfig['model_options']>, ModelOptions>();
accepts<library.AgentOptions, { timeout?: number; skipUnavailable?: boolean }>();
accepts<library.ConnectOptions, { timeout?: number }>();
accepts<library.ServerOptions, ServerOptions>();
accepts<library.ServerConfig, ServerConfig>();

export async function serve(options: ServerOptions) {
  await library.createServer();
  const server = await library.createServer(options);
  typeOf(server).is<library.Server>();
  typeOf(await server.listen()).is<string>();
  typeOf(server).is<Closable>();
}

export async function runAgent(config: AgentConfig, signal: AbortSignal) {
  await library.createAgentWithTools({ system_prompt: 'Be brief.', _note: 1 });
  const graph = await library.createAgentWithTools(config, { timeout: 5, skipUnavailable: true });
  typeOf(graph).is<library.AgentGraph>();
  const { messages } = await graph.invoke({ messages: [{ role: 'user', content: 'Hello' }] }, { signal });
  typeOf(messages).is<BaseMessage[]>();
  for await (const update of await graph.stream({ messages }, { streamMode: 'updates' }))
    console.log(update.agent?.messages);
  new StateGraph(MessagesAnnotation).addNode('inner', graph).addEdge(START, 'inner').compile();
  typeOf(graph).is<Closable>();
}

export async function connect(names: readonly string[]) {
  await library.connectMcpServers(names);
  const connection = await library.connectMcpServers(names, { timeout: 5 });
  typeOf(connection).is<library.McpConnection>();
  typeOf(connection).is<{ connectedTools: string[]; failedTools: string[]; errors: Record<string, string> }>();
  typeOf(connection.client).is<library.McpClient & Closable>();
  typeOf(await library.getMcpTools(connection.client)).is<StructuredToolInterface[]>();
}

export function lookUp(config: Partial<AgentConfig>, tools: readonly string[]) {
  typeOf(library.listConfiguredTools()).is<string[]>();
  typeOf(library.getServerConfig('voice')).is<ServerConfig | undefined>();
  type BuiltIn = 'voice' | 'websearch' | 'calendar' | 'communication' | 'crm';
  typeOf(library.MCP_SERVERS).is<Record<BuiltIn, ServerConfig>>();
  typeOf(library.validateAgentTools(tools)).is<library.ToolValidation>();
  type Validation = { valid: boolean; available: string[]; missing: string[]; messages: string[] };
  typeOf(library.validateAgentTools(config)).is<Validation>();
}

export function errors(names: readonly string[], cause: unknown) {
  const all: library.MCPIntegrationError[] = [
    new library.MCPIntegrationError('crm', 'It failed.'),
    new library.MCPIntegrationError('crm', 'It failed.', 'mcp_connection_error', cause),
    new library.MCPConfigurationError('crm'),
    new library.MCPConfigurationError('crm', names, 'It has no command.'),
    new library.MCPConnectionError('crm', cause),
  ];
  interface Details {
    status?: number;
    code?: string;
    runId?: string;
    retryAfterSeconds?: number;
    toolsRan?: boolean;
    providerText?: string;
    cause?: unknown;
  }
  accepts<library.MCPIntegrationError['details'], Details>();
  type Failure = Error & { toolName: string; type: string; status: number; details: Details };
  typeOf(all).is<Failure[]>();
  typeOf(new library.MCPCredentialError('crm', names)).is<Failure & { missingVars: readonly string[] }>();
  typeOf(new library.MCPTimeoutError('crm', 30)).is<Failure & { timeout: number }>();
}
