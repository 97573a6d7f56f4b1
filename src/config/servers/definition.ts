import type { JsonObject } from '../../schemas/json.js';

export type Launch =
  | {
      transport: 'stdio';
      command: string;
      args: string[];
      /** The child's whole environment: the small base, with the file's `env` over it. */
      env: Record<string, string>;
      cwd: string;
      /** A folder to copy to `cwd` before the child starts, when `cwd` does not exist yet. */
      seed?: string;
    }
  | {
      /** `auto` is a bare `url`: streamable HTTP, then SSE. */
      transport: 'http' | 'sse' | 'auto';
      url: string;
      /** `auth_token` is already among these. */
      headers: Record<string, string>;
      oauth?: { client_id: string; client_secret: string; scope?: string };
    };

/** A tool server, ready to connect: defaults filled and variables expanded. It holds secrets, so it is never stored. */
export interface ServerDefinition {
  name: string;
  launch: Launch;
  /** A digest of where the server points (command or URL), which rotating a credential does not change. */
  target: string;
  /** A digest of the whole definition, credentials included. Connections are shared only within one fingerprint. */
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
}

/** What the configuration says about one server name. `written` is its definition as typed, unexpanded. */
export type ServerEntry = { name: string; written: JsonObject } & (
  | { state: 'ready'; definition: ServerDefinition }
  | { state: 'missing_credentials'; missingVars: string[] }
  | { state: 'disabled' | 'broken'; problem: string }
);
