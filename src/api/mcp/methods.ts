// The MCP methods that we answer, written once for both protocol generations.
import { errorBody, toServiceError } from '../../errors.js';
import type { ErrorBody } from '../../schemas/error.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Exchange } from './exchange.js';
import { RPC, RpcError, toRpcError } from './json-rpc.js';
import type { CallContext, Offer, OfferedResources, ToolReply } from './offer.js';

type ProgressNotice = {
  method: 'notifications/progress';
  params: { progressToken: string | number; progress: number; message: string };
};

/** What an SDK gives the handler of one request. */
interface Channel {
  cancelled: AbortSignal;
  notify(notice: ProgressNotice): Promise<void>;
}

export function serverOptions(offer: Offer): { capabilities: JsonObject; instructions: string } {
  return {
    capabilities: {
      tools: { listChanged: offer.onToolsChanged !== undefined },
      ...(offer.resources && { resources: {} }),
    },
    instructions: offer.instructions,
  };
}

/** Throws `RpcError` and nothing else, because the SDKs pass a thrown message on to the client. */
export async function answer(
  exchange: Exchange,
  { method, params = {} }: { method: string; params?: JsonObject },
  channel: Channel,
): Promise<JsonObject> {
  const { offer } = exchange;
  try {
    if (method === 'tools/list') return { tools: offer.tools().map((tool) => ({ ...tool, call: undefined })) };
    if (method === 'tools/call') return await callTool(exchange, params, channel);
    if (offer.resources) {
      if (method === 'resources/list') return await offer.resources.list(cursorOf(params));
      if (method === 'resources/templates/list') return { resourceTemplates: offer.resources.templates };
      if (method === 'resources/read') return await readResource(offer.resources, params);
    }
    throw new RpcError(RPC.methodNotFound, 'Method not found');
  } catch (thrown) {
    if (thrown instanceof RpcError) throw thrown;
    const error = reported(exchange, thrown);
    throw toRpcError(error, error.type === 'invalid_request' ? RPC.invalidParams : RPC.internalError);
  }
}

async function callTool(exchange: Exchange, params: JsonObject, channel: Channel): Promise<ToolReply> {
  const name = stringParam(params, 'name');
  const args = params.arguments ?? {};
  if (!isJsonObject(args)) throw new RpcError(RPC.invalidParams, "'params.arguments' must be an object.");
  const tool = exchange.offer.tools().find((candidate) => candidate.name === name);
  if (!tool) throw new RpcError(RPC.invalidParams, `Tool '${name}' not found. tools/list gives those you may use.`);

  const context = callContext(exchange, isJsonObject(params._meta) ? params._meta : {}, channel);
  try {
    return await tool.call(args, context);
  } catch (thrown) {
    if (context.signal.aborted) throw new RpcError(RPC.refused, 'The request was cancelled.');
    // A result rather than a protocol error, so that the calling model reads it and can correct itself.
    const error = reported(exchange, thrown);
    return { isError: true, content: [{ type: 'text', text: error.message }], structuredContent: { error } };
  }
}

function callContext({ gone, streams, traceparent, onRun }: Exchange, meta: JsonObject, channel: Channel): CallContext {
  const context: CallContext = {
    signal: AbortSignal.any([gone, channel.cancelled]),
    meta,
    traceparent,
    onRun,
  };
  const { progressToken } = meta;
  if (streams && (typeof progressToken === 'string' || typeof progressToken === 'number')) {
    let progress = 0;
    context.progress = (message) => {
      const params = { progressToken, progress: ++progress, message };
      // It fails only when the client has left, which `signal` reports.
      channel.notify({ method: 'notifications/progress', params }).catch(() => {});
    };
  }
  return context;
}

async function readResource(resources: OfferedResources, params: JsonObject): Promise<JsonObject> {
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

/** Leaves out a provider's words, which a ranking's caller may not see. A failed run brings its own. */
function reported({ log, secrets }: Exchange, thrown: unknown): ErrorBody {
  const error = toServiceError(thrown);
  if (error.type === 'internal') log.error({ err: error.cause ?? error }, 'An MCP request failed');
  return { ...errorBody(error), message: secrets.redact(error.message) };
}
