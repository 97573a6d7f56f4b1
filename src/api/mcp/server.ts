// Serves MCP requests. Revision 2026-07-28 ("modern" in the SDK) is handled here, and the 2025 revisions in legacy.ts.
// This file loads both SDKs, so import it on first use.
import {
  CLIENT_CAPABILITIES_META_KEY,
  createMcpHandler,
  type HandlerResultTypeMap,
  isLegacyRequest,
  isSpecType,
  type McpHttpHandler,
  Server,
} from '@modelcontextprotocol/server';
import { ServiceError } from '../../errors.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { elicitationModes, handleMethod, type RequestContext, serverOptions } from './protocol.js';
import { errorResponse, methodOf, RPC, RpcError } from './json-rpc.js';
import { LegacyServer } from './legacy.js';

const SUBSCRIPTIONS_PER_CALLER = 1000;

const TOOL_METHODS = ['tools/list', 'tools/call'] as const;
const ALL_METHODS = [...TOOL_METHODS, 'resources/list', 'resources/templates/list', 'resources/read'] as const;

export class McpServer {
  readonly #legacy = new LegacyServer();
  /** The open `subscriptions/listen` requests of each caller. */
  readonly #subscriptions = new Map<string, Set<McpHttpHandler>>();

  /** With `sessions: false`, no session is opened or resumed for a 2025 client. */
  async serve(context: RequestContext, { sessions }: { sessions: boolean }): Promise<Response> {
    const { request, body } = context;
    if (request.method === 'POST') {
      // MCP dropped batches in June 2025, and a batch would pass many calls through a rate limit as a single request.
      if (!isJsonObject(body)) {
        const message = 'The body must be one JSON-RPC message. Send a batch as separate requests.';
        return errorResponse(400, new RpcError(RPC.invalidRequest, message), body);
      }
      if (!(await isLegacyRequest(request, body))) return this.#serveModern(context);
    }
    return sessions ? this.#legacy.serve(context) : this.#legacy.serveStateless(context);
  }

  /** Ends the sessions and subscriptions. Calls in progress still get their responses. */
  async close(): Promise<void> {
    this.#legacy.close();
    const handlers = [...this.#subscriptions.values()].flatMap((open) => [...open]);
    await Promise.all(handlers.map((handler) => handler.close()));
  }

  /** This revision has no sessions. A client cancels a request by closing it. */
  #serveModern(context: RequestContext): Promise<Response> {
    const method = methodOf(context.body);
    // Each request gets its own handler, so that permissions and notifications are never shared between callers.
    const handler = createMcpHandler(() => createServer(context), {
      legacy: 'reject',
      // A tool call may be silent for a long time, and only a stream can send heartbeats.
      responseMode: context.streams && method === 'tools/call' ? 'sse' : 'auto',
      keepAliveMs: 0,
      onerror: (error) => context.log.debug({ err: error }, 'An MCP request was refused'),
    });
    if (method === 'subscriptions/listen') this.#subscribe(context, handler);
    return handler.fetch(context.request, { parsedBody: context.body });
  }

  #subscribe({ caller: { name: owner }, endpoint, ended }: RequestContext, handler: McpHttpHandler): void {
    const open = this.#subscriptions.get(owner) ?? new Set();
    if (open.size >= SUBSCRIPTIONS_PER_CALLER) {
      const message = `You have ${SUBSCRIPTIONS_PER_CALLER} open subscriptions, which is the limit. Close one first.`;
      throw new ServiceError('rate_limited', message);
    }
    this.#subscriptions.set(owner, open.add(handler));
    const stopWatching = endpoint.onToolsChanged?.(() => handler.notify.toolsChanged());
    void ended.then(() => {
      stopWatching?.();
      open.delete(handler);
      if (open.size === 0) this.#subscriptions.delete(owner);
    });
  }
}

function createServer(context: RequestContext): Server {
  const { endpoint } = context;
  const server = new Server(endpoint.serverInfo, serverOptions(endpoint));
  for (const method of endpoint.resources ? ALL_METHODS : TOOL_METHODS) {
    server.setRequestHandler(method, async (request, { mcpReq }) => {
      const modes = elicitationModes((mcpReq.envelope as JsonObject | undefined)?.[CLIENT_CAPABILITIES_META_KEY]);
      const canShow = (params: JsonObject): boolean =>
        modes.includes(String(params.mode)) &&
        (params.mode === 'url' ? params.url !== undefined : isSpecType.ElicitRequestFormParams(params));
      const state = mcpReq.requestState<string>();
      const responses = mcpReq.inputResponses;
      const result = await handleMethod(context, request, {
        cancelled: mcpReq.signal,
        notify: mcpReq.notify,
        elicitation: modes.length > 0 ? { canShow } : undefined,
        // Answers without a state must not start a second run.
        retry:
          state !== undefined || Object.keys(responses ?? {}).length > 0
            ? { state: state ?? '', responses }
            : undefined,
      });
      return result as HandlerResultTypeMap[typeof method];
    });
  }
  return server;
}
