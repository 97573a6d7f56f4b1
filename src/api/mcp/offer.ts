import type { JsonObject } from '../../schemas/json.js';

/** What one caller finds at one MCP endpoint, in terms that belong to no protocol revision. */
export interface Offer {
  serverInfo: { name: string; title?: string; version: string };
  instructions: string;
  tools(): OfferedTool[];
  resources?: OfferedResources;
  /** Calls back whenever `tools` would give something new. Returns the way to stop. */
  onToolsChanged?(listener: () => void): () => void;
}

export interface OfferedTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  annotations?: { readOnlyHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean };
  /** Checks its own arguments. What it throws becomes a result with `isError`. */
  call(args: JsonObject, context: CallContext): Promise<ToolReply>;
}

export interface CallContext {
  /** Aborts when the client cancels the request or disconnects. */
  signal: AbortSignal;
  /** The request's `_meta`. */
  meta: JsonObject;
  traceparent?: string;
  /** Tells the HTTP reply which run it is about. */
  onRun: (runId: string) => void;
  /** Set when the client asked for progress and can receive it. */
  progress?: (message: string) => void;
}

export type Content = { type: 'text'; text: string } | { type: 'image'; data: string; mimeType: string };

export type ToolReply = { content: Content[]; structuredContent: JsonObject; isError?: boolean };

export interface OfferedResources {
  templates: JsonObject[];
  list(cursor: string | undefined): Promise<{ resources: JsonObject[]; nextCursor?: string }>;
  /** Undefined when there is none that the caller may read. */
  read(uri: string): Promise<{ uri: string; mimeType: string; text: string } | undefined>;
}

/** For a result that is data: clients that read only text get the same JSON. */
export function dataReply(data: JsonObject): ToolReply {
  return { content: [{ type: 'text', text: JSON.stringify(data) }], structuredContent: data };
}
