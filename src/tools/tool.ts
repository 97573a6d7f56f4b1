import type { Caller } from '../auth/caller.js';
import type { JsonObject } from '../schemas/json.js';
import type { ContentPart } from '../models/messages.js';

/** Tools that run inside the service. `subagent` is the server under which an agent's `subagents` appear. */
export const IN_PROCESS_SERVERS = ['math', 'knowledge', 'catalog', 'planning'] as const;
export const SUBAGENT_SERVER = 'subagent';

/** A tool as its server lists it. The object stays the same until the list changes, so it can key a WeakMap. */
export interface Tool {
  server: string;
  name: string;
  description: string;
  inputSchema: JsonObject;
  /** Whether the server's `retry` setting lets a call of open outcome be sent again. */
  repeatable: boolean;
}

/** On whose behalf a connection is held or a call is made. */
export interface RunScope {
  caller: Caller;
  /** Unique across callers, unlike the `thread_id` that a caller chooses. */
  threadKey: string;
  runId: string;
}

export interface ToolResult {
  parts: ContentPart[];
  isError: boolean;
}

export interface ToolProgress {
  progress: number;
  total?: number;
  message?: string;
}

/** A tool that runs in this process. What `run` throws is shown to the model as the tool's error. */
export interface LocalTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  repeatable: boolean;
  run(args: JsonObject, context: RunScope & { signal: AbortSignal }): Promise<string> | string;
}

export interface LocalServer {
  name: (typeof IN_PROCESS_SERVERS)[number];
  tools: readonly LocalTool[];
}

export interface CallOptions {
  signal: AbortSignal;
  /** Sent as `_meta["agent-runner/idempotency-key"]`. */
  idempotencyKey: string;
  /** Sent as `_meta.traceparent`. */
  traceparent?: string;
  /**
   * Awaited when all waiting (connection, concurrency, rate) is over, as the last step before the request leaves. If it
   * throws, nothing is sent and `call` rejects with that error. A request that certainly did not run may get a second
   * try on a new connection, and this is awaited again.
   */
  beforeSend?: () => Promise<void>;
  onProgress?: (progress: ToolProgress) => void;
}

export type CallOutcome =
  /** The server answered. The result is redacted, cut to its limit, and never empty. */
  | ({ kind: 'result' } & ToolResult)
  /** The call certainly did not run. */
  | { kind: 'not_sent'; reason: string }
  /** A time-out, a cancellation or a lost connection: it may have run. The pool never sends such a call again. */
  | { kind: 'open'; reason: string };

/** A run's hold on one server. Its connection is not evicted while held, and is looked up anew for each call. */
export interface Lease {
  /** The same array until the server's list changes. */
  tools(): readonly Tool[];
  /** Unique to the connection and across restarts: when it differs, state that the server kept for it is gone. */
  connectionId(): string;
  /** Rejects only for `beforeSend`. */
  call(tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome>;
  release(): void;
}

export const CANCELLED = 'The call was cancelled.';
