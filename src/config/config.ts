import type { AgentDefinition } from '../schemas/agent.js';
import type { ModelChoice, ModelOptions, ModelTarget } from '../schemas/model.js';
import type { ServerDefinition, ServerEntry } from './servers/definition.js';

/** What a file defines, or why it defines nothing: `file:line:column: cause`, relative to the agents folder. */
export type Loaded<T> = { ok: true; value: T } | { ok: false; problem: string };

/** A file that is too large to read here. `version` changes whenever its content may have. */
export interface FileRef {
  path: string;
  /** Relative to the agents folder, and so fit for a message. */
  label: string;
  size: number;
  version: string;
}

export interface TenantDefinition {
  slug: string;
  name: string;
  /** `provider:name`, or `builtin`. */
  model: string;
  model_options: ModelOptions;
  embedding_model?: string;
  prompt_override?: string;
  timeout_ms: number;
  fallback: boolean;
  public: boolean;
  publisher_domain?: string;
  currency: string;
  default_formats: string[];
  /** `products.csv` or `products.json`. */
  catalogue?: FileRef;
  /** `vocabulary.yaml`, which extends the built-in ranker's terms. */
  vocabulary?: FileRef;
}

export interface ExternalAgent {
  name: string;
  url: string;
  protocol: 'rank' | 'adcp';
  /** Expanded, so they hold secrets. */
  headers: Record<string, string>;
  enabled: boolean;
  /** Variables that its entry needs and lacks. It cannot be called while there are any. */
  missingVars: string[];
}

/** The agents folder at one moment. An entry whose files did not change is the same object in the next snapshot. */
export interface Snapshot {
  agents: ReadonlyMap<string, Loaded<AgentDefinition>>;
  /** Built-in servers, then the file's, then those of `MCP_SERVERS`. In-process servers are not among them. */
  servers: ReadonlyMap<string, ServerEntry>;
  tenants: ReadonlyMap<string, Loaded<TenantDefinition>>;
  externalAgents: Loaded<ExternalAgent[]>;
  knowledge: readonly FileRef[];
  /** Every fault in every file, each once. */
  problems: readonly string[];
  warnings: readonly string[];
  /** Throws `MCPConfigurationError` (unknown, disabled, broken) or `MCPCredentialError`. */
  server(name: string): ServerDefinition;
}

export interface Config {
  current(): Snapshot;
  /** Calls back after each change. Returns the way to stop. */
  onChange(listener: (snapshot: Snapshot) => void): () => void;
  /** Adds key and address from the environment. Throws `ai_config_error`, naming what is missing. */
  resolveModel(choice: ModelChoice): ModelTarget;
  close(): void;
}
