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
