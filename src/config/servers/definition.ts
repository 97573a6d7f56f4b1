import type { JsonObject } from '../../schemas/json.js';

export type Launch =
  | {
      transport: 'stdio';
      command: string;
      args: string[];
      /** The child's whole environment: a small base, overridden by the file's `env`. */
      env: Record<string, string>;
      cwd: string;
      /** A folder to copy to `cwd` before the child starts, when `cwd` does not exist yet. */
      seed?: string;
    }
  | {
      /** `auto` is a bare `url`: streamable HTTP, then SSE. */
      transport: 'http' | 'sse' | 'auto';
      url: string;
      /** Includes the header for `auth_token`. */
      headers: Record<string, string>;
      oauth?: { client_id: string; client_secret: string; scope?: string };
    };

/** Another client's lists of the tools to offer and to hide. Each entry is a name or a glob. */
export type ToolFilter = Partial<Record<'include' | 'exclude', string[]>>;

/** A tool server with its defaults filled in and variables expanded. It contains secrets, so it is never stored. */
export interface ServerDefinition {
  name: string;
  launch: Launch;
  /** A digest of where the server points (its command or URL). Rotating a credential does not change it. */
  target: string;
  /** A digest of the whole definition, including credentials. Only equal fingerprints share connections. */
  fingerprint: string;
  timeout: number;
  call_timeout_seconds: number;
  scope: 'shared' | 'caller' | 'thread' | 'run';
  max_concurrency: number;
  rate_limit_per_minute?: number;
  idle_timeout_seconds: number;
  resources: boolean | string[];
  prompts: boolean;
  retry: 'never' | 'read_only' | 'idempotent' | 'always';
  toolFilter?: ToolFilter;
}

/** What the configuration says about one server name. `written` is its block before variables are expanded. */
export type ServerEntry = { name: string; written: JsonObject } & (
  | { state: 'ready'; definition: ServerDefinition }
  | { state: 'missing_credentials'; missingVars: string[] }
  | { state: 'disabled' | 'broken'; problem: string }
);
