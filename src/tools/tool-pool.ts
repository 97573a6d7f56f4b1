import type { JsonObject } from '../schemas/json.js';
import type { ServerDefinition, ServerEntry } from '../config/servers/definition.js';
import type { ServerStatus } from '../schemas/server-status.js';
import type { RunScope, Tool, ToolProgress, ToolResult } from './tool.js';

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

export interface ToolPool {
  /**
   * Connects if need be. A string names an in-process server. Throws `MCPConnectionError` or `MCPTimeoutError`, or the
   * signal's reason.
   */
  acquire(server: ServerDefinition | string, scope: RunScope, signal: AbortSignal): Promise<Lease>;
  /** Takes the current configuration. Connections of a changed or removed server close once nobody holds them. */
  configure(servers: ReadonlyMap<string, ServerEntry>): void;
  /** Closes a deleted thread's connections, so that a new thread of that name inherits no state. */
  forgetThread(threadKey: string): void;
  status(): ServerStatus[];
  /** Leaves no child process behind. */
  close(): Promise<void>;
}
