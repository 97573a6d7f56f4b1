// An MCP endpoint is the tools and resources that one caller may use at one URL. This file defines it, and answers MCP
// methods from it. Nothing here depends on a protocol revision or on an SDK.
import type { Static, TObject } from '@sinclair/typebox';
import type { Caller } from '../../auth/caller.js';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import { markNumbers, stringifyJson } from '../../lib/json.js';
import type { ErrorBody } from '../../schemas/error.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { checkArguments } from '../../tools/arguments.js';
import { RPC, RpcError, toRpcError } from './json-rpc.js';

export interface McpEndpoint {
  serverInfo: { name: string; title?: string; version: string };
  instructions: string;
  tools(): McpTool[];
  resources?: McpResources;
  /** Calls `listener` whenever the list of tools changes. Returns a function that unsubscribes. */
  onToolsChanged?(listener: () => void): () => void;
}

export interface McpTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  annotations?: { readOnlyHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean };
  /** Validates its own arguments. An error that it throws becomes a result with `isError`. */
  call(args: JsonObject, context: CallContext): Promise<McpToolResult | InputRequired>;
}

export interface CallContext extends Pick<RequestChannel, 'elicitation' | 'retry'> {
  /** Aborts when the client cancels the request or disconnects. */
  signal: AbortSignal;
  /** The request's `_meta`. */
  meta: JsonObject;
  traceparent?: string;
  /** Reports the run's id, for the response's `x-run-id` header. */
  onRun: (runId: string) => void;
  /** Set when the client asked for progress and can receive it. */
  progress?: (message: string) => void;
}

export type Content = { type: 'text'; text: string } | { type: 'image'; data: string; mimeType: string };

export type McpToolResult = { content: Content[]; structuredContent: JsonObject; isError?: boolean };

/** Tells a 2026 client to ask its user, and to send the call again with the answers and the state. */
export type InputRequired = { resultType: 'input_required'; inputRequests: JsonObject; requestState: string };

export interface McpResources {
  templates: JsonObject[];
  list(cursor: string | undefined): Promise<{ resources: JsonObject[]; nextCursor?: string }>;
  /** Returns undefined if the resource does not exist, or the caller may not read it. */
  read(uri: string): Promise<{ uri: string; mimeType: string; text: string } | undefined>;
}

/** Returns data both as structured content and as JSON text, for clients that read only text. */
export function jsonResult(data: JsonObject): McpToolResult {
  return { content: [{ type: 'text', text: stringifyJson(data) }], structuredContent: data };
}

/** Returns a tool whose arguments are validated against its `inputSchema`. */
export function defineTool<S extends TObject>(
  listing: Omit<McpTool, 'call' | 'inputSchema'> & { inputSchema: S },
  call: (args: Static<S>, context: CallContext) => Promise<McpToolResult | InputRequired> | McpToolResult,
): McpTool {
  return {
    ...listing,
    async call(given, context) {
      // Models send null or '' for an argument that they mean to leave out.
      const required: readonly string[] = listing.inputSchema.required ?? [];
      const present = Object.entries(given).filter(
        ([key, value]) => value !== null && (value !== '' || required.includes(key)),
      );
      const checked = checkArguments(listing, Object.fromEntries(present));
      if (checked.ok) return call(checked.arguments, context);
      throw new ServiceError('invalid_request', `Invalid arguments for ${listing.name}: ${checked.problem}.`);
    },
  };
}

/** One authenticated HTTP request to an endpoint. */
export interface RequestContext extends Pick<CallContext, 'traceparent' | 'onRun'> {
  endpoint: McpEndpoint;
  caller: Caller;
  /** The method and MCP headers, for the SDKs. The body is already parsed, and is passed separately. */
  request: Request;
  body: unknown;
  /** Whether the response may be an event stream. */
  streams: boolean;
  /** Aborts when the client disconnects. */
  signal: AbortSignal;
  /** Resolves when the response has ended, for any reason. */
  ended: Promise<void>;
  log: Logger;
  secrets: Secrets;
}

type ProgressNotification = {
  method: 'notifications/progress';
  params: { progressToken: string | number; progress: number; message: string };
};

/** What an SDK passes to the handler of one request. */
export interface RequestChannel {
  cancelled: AbortSignal;
  notify(notification: ProgressNotification): Promise<void>;
  /** Set if the client has declared that it can elicit. */
  elicitation?: {
    /** Whether it can show an `elicitation/create` request with these parameters. */
    canShow(params: JsonObject): boolean;
    /** Only a 2025 client is asked during the call. */
    ask?(params: JsonObject, signal: AbortSignal): Promise<unknown>;
  };
  /** Set when a 2026 client sends a call again after `InputRequired`. */
  retry?: { state: string; responses?: JsonObject };
}

/** Returns the modes in a client's `elicitation` capability. One that names none means `form`. */
export function elicitationModes(capabilities: unknown): string[] {
  const declared = isJsonObject(capabilities) ? capabilities.elicitation : undefined;
  if (!isJsonObject(declared)) return [];
  const modes = ['form', 'url'].filter((mode) => declared[mode]);
  return modes.length > 0 ? modes : ['form'];
}

export function serverOptions(endpoint: McpEndpoint): { capabilities: JsonObject; instructions: string } {
  return {
    capabilities: {
      tools: { listChanged: endpoint.onToolsChanged !== undefined },
      ...(endpoint.resources && { resources: {} }),
    },
    instructions: endpoint.instructions,
  };
}

/** Throws only `RpcError`, because the SDKs send the message of any thrown error to the client. */
export async function handleMethod(
  context: RequestContext,
  { method, params = {} }: { method: string; params?: JsonObject },
  channel: RequestChannel,
): Promise<JsonObject> {
  const { endpoint } = context;
  try {
    if (method === 'tools/list') return { tools: endpoint.tools().map((tool) => ({ ...tool, call: undefined })) };
    if (method === 'tools/call') return markNumbers(await callTool(context, params, channel));
    if (endpoint.resources) {
      if (method === 'resources/list') return await endpoint.resources.list(cursorOf(params));
      if (method === 'resources/templates/list') return { resourceTemplates: endpoint.resources.templates };
      if (method === 'resources/read') return await readResource(endpoint.resources, params);
    }
    throw new RpcError(RPC.methodNotFound, 'Method not found');
  } catch (thrown) {
    if (thrown instanceof RpcError) throw thrown;
    const error = toClientError(context, thrown);
    throw toRpcError(error, error.type === 'invalid_request' ? RPC.invalidParams : RPC.internalError);
  }
}

async function callTool(
  context: RequestContext,
  params: JsonObject,
  channel: RequestChannel,
): Promise<McpToolResult | InputRequired> {
  const name = stringParam(params, 'name');
  const args = params.arguments ?? {};
  if (!isJsonObject(args)) throw new RpcError(RPC.invalidParams, "'params.arguments' must be an object.");
  const tool = context.endpoint.tools().find((candidate) => candidate.name === name);
  if (!tool)
    throw new RpcError(RPC.invalidParams, `Tool '${name}' not found. tools/list returns the tools that you may use.`);

  const call = callContext(context, isJsonObject(params._meta) ? params._meta : {}, channel);
  try {
    return await tool.call(args, call);
  } catch (thrown) {
    if (thrown instanceof RpcError) throw thrown;
    if (call.signal.aborted) throw new RpcError(RPC.refused, 'The request was cancelled.');
    // A result rather than a protocol error, so that the calling model reads it and can correct itself.
    const error = toClientError(context, thrown);
    return { isError: true, content: [{ type: 'text', text: error.message }], structuredContent: { error } };
  }
}

function callContext(
  { signal, streams, traceparent, onRun }: RequestContext,
  meta: JsonObject,
  channel: RequestChannel,
): CallContext {
  const call: CallContext = {
    signal: AbortSignal.any([signal, channel.cancelled]),
    meta,
    traceparent,
    onRun,
    elicitation: channel.elicitation,
    retry: channel.retry,
  };
  const { progressToken } = meta;
  if (streams && (typeof progressToken === 'string' || typeof progressToken === 'number')) {
    let progress = 0;
    call.progress = (message) => {
      const params = { progressToken, progress: ++progress, message };
      // This fails only when the client has disconnected, which `signal` reports.
      channel.notify({ method: 'notifications/progress', params }).catch(() => {});
    };
  }
  return call;
}

async function readResource(resources: McpResources, params: JsonObject): Promise<JsonObject> {
  const uri = stringParam(params, 'uri');
  const content = await resources.read(uri);
  if (!content) throw new RpcError(RPC.resourceNotFound, `Resource '${uri}' not found`, { uri });
  return { contents: [content] };
}

function cursorOf(params: JsonObject): string | undefined {
  return params.cursor === undefined || params.cursor === null ? undefined : stringParam(params, 'cursor');
}

function stringParam(params: JsonObject, key: string): string {
  const value = params[key];
  if (typeof value !== 'string') throw new RpcError(RPC.invalidParams, `'params.${key}' must be a string.`);
  return value;
}

/** Leaves out the provider's error text, which a ranking's caller may not see. A failed run carries its own error. */
function toClientError({ log, secrets }: RequestContext, thrown: unknown): ErrorBody {
  const error = toServiceError(thrown);
  if (error.type === 'internal') log.error({ err: error.cause ?? error }, 'An MCP request failed');
  return { ...errorBody(error), message: secrets.redact(error.message) };
}
