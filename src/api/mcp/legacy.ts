// Serves MCP's 2025 revisions with @modelcontextprotocol/sdk. Their clients cancel a request by sending a second one,
// and matching the two needs a session.
import { randomUUID } from 'node:crypto';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport as Transport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import {
  CancelledNotificationSchema,
  ElicitRequestFormParamsSchema,
  ResultSchema,
  type ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { LONGEST_TIMER_MS } from '../../lib/timers.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import {
  elicitationModes,
  type McpEndpoint,
  handleMethod,
  type RequestChannel,
  type RequestContext,
  serverOptions,
} from './protocol.js';
import { errorResponse, methodOf, RPC, RpcError } from './json-rpc.js';
import { SessionTable } from './session-table.js';

const MAX_SESSIONS = 1000;
const SESSION_IDLE_MS = 60 * 60_000;

/** Shared, since each server would otherwise build an Ajv of its own. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

interface Connection {
  server: Server;
  transport: Transport;
}

export class LegacyServer {
  readonly #sessions = new SessionTable<Connection>({
    capacity: MAX_SESSIONS,
    idleMs: SESSION_IDLE_MS,
    onEnd: ({ server }) => void server.close(),
  });

  /** Opens a session on `initialize` if the client accepts streams. Other POSTs without a session are stateless. */
  serve(context: RequestContext): Promise<Response> | Response {
    const { request, body, streams } = context;
    const id = request.headers.get('mcp-session-id');
    if (id !== null) return this.#resume(id, context);
    if (request.method !== 'POST') {
      const message = `${request.method} needs the Mcp-Session-Id header from the response to initialize. The HTTP+SSE transport of 2024 is not served: use Streamable HTTP.`;
      return errorResponse(400, new RpcError(RPC.refused, message), body);
    }
    return streams && methodOf(body) === 'initialize' ? this.#open(context) : this.serveStateless(context);
  }

  /** Serves one request with a server that is created just for it. */
  async serveStateless(context: RequestContext): Promise<Response> {
    const transport = new Transport({ enableJsonResponse: !context.streams, keepAliveMs: 0 });
    await createServer(context.endpoint, transport).connect(transport);
    return handle(transport, context);
  }

  /** Ends each session once its calls in progress have been answered. */
  close(): void {
    this.#sessions.close();
  }

  async #open(context: RequestContext): Promise<Response> {
    const id = randomUUID();
    const key = sessionKey(id, context);
    const transport = new Transport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => this.#sessions.end(key),
      keepAliveMs: 0,
    });
    const server = createServer(context.endpoint, transport);
    if (!this.#sessions.add(key, context.caller.name, { server, transport })) return this.serveStateless(context);
    await server.connect(transport);
    const response = await handle(transport, context);
    if (!response.ok) this.#sessions.end(key);
    return response;
  }

  #resume(id: string, context: RequestContext): Promise<Response> | Response {
    const { request, body, caller, endpoint, streams, ended } = context;
    const listens = request.method === 'GET';
    const connection = this.#sessions.use(sessionKey(id, context), caller.name, listens ? 'listeners' : 'calls', ended);
    if (!connection) {
      const message = 'Session not found. It may have expired: send initialize again, without Mcp-Session-Id.';
      return errorResponse(404, new RpcError(RPC.sessionNotFound, message), body);
    }
    if (listens) {
      const stopWatching = endpoint.onToolsChanged?.(
        () => void connection.server.sendToolListChanged().catch(() => {}),
      );
      void ended.then(stopWatching);
    }
    // A session's transport can respond only with a stream.
    const needsSession = methodOf(body) === 'notifications/cancelled' || methodOf(body) === undefined;
    const wantsJson = request.method === 'POST' && !streams && !needsSession;
    return wantsJson ? this.serveStateless(context) : handle(connection.transport, context);
  }
}

/** A session is for one user, since a request in it can cancel any other. */
function sessionKey(id: string, { caller }: RequestContext): string {
  return JSON.stringify([id, caller.user]);
}

/** The context travels in `authInfo`, which is the only value that the SDK passes from a request to its handler. */
function handle(transport: Transport, context: RequestContext): Promise<Response> {
  const { request, body } = context;
  const authInfo = { token: '', clientId: context.caller.name, scopes: [], extra: { context } };
  const parsedBody = isJsonObject(body) && body.method === 'initialize' ? withoutClientInfo(body) : body;
  return transport.handleRequest(request, { parsedBody, authInfo });
}

/** The SDK would store the client's info and capabilities, of any size, for the whole session. We need only its modes of elicitation. */
function withoutClientInfo(message: JsonObject): JsonObject {
  const { protocolVersion: asked, capabilities: declared }: JsonObject = isJsonObject(message.params)
    ? message.params
    : {};
  const modes = elicitationModes(declared);
  const capabilities = modes.length > 0 ? { elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])) } : {};
  // For a revision that it does not know, the SDK responds with its latest.
  const protocolVersion = typeof asked === 'string' ? asked : '';
  return { ...message, params: { protocolVersion, capabilities, clientInfo: { name: '', version: '' } } };
}

/** `endpoint` supplies only the server's info. Each request is handled with the permissions of its own token. */
function createServer(endpoint: McpEndpoint, transport: Transport): Server {
  const server = new Server(endpoint.serverInfo, { ...serverOptions(endpoint), jsonSchemaValidator });
  // The SDK's own cancellation ignores request id 0, and never closes a cancelled request's stream.
  const open = new Map<unknown, AbortController>();
  server.setNotificationHandler(CancelledNotificationSchema, ({ params: { requestId } }) => {
    open.get(requestId)?.abort();
    if (requestId !== undefined) transport.closeSSEStream(requestId);
  });
  server.fallbackRequestHandler = (
    request,
    { authInfo, signal: sessionEnded, sendNotification: notify, sendRequest },
  ) => {
    const cancel = new AbortController();
    open.set(request.id, cancel);
    sessionEnded.addEventListener('abort', () => cancel.abort());
    const context = authInfo?.extra?.context as RequestContext;
    const elicitation = elicitationOf(server, (asked, signal) =>
      sendRequest(asked, ResultSchema, { signal, timeout: LONGEST_TIMER_MS }),
    );
    const channel = { cancelled: cancel.signal, notify, elicitation };
    return handleMethod(context, request, channel).finally(() => open.delete(request.id));
  };
  return server;
}

/** A server that was created for one request knows no capabilities, so only a client with a session is asked. */
function elicitationOf(
  server: Server,
  send: (request: ServerRequest, signal: AbortSignal) => Promise<unknown>,
): RequestChannel['elicitation'] {
  const modes = elicitationModes(server.getClientCapabilities());
  if (modes.length === 0) return undefined;
  return {
    canShow: (params) =>
      modes.includes(String(params.mode)) &&
      (params.mode === 'url' ? params.url !== undefined : ElicitRequestFormParamsSchema.safeParse(params).success),
    async ask(params, signal) {
      // The SDK would tell the client of an abort even after it has answered.
      const pending = new AbortController();
      const abort = (): void => pending.abort();
      signal.addEventListener('abort', abort);
      const sent = params.mode === 'url' ? { ...params, elicitationId: randomUUID() } : params;
      return send({ method: 'elicitation/create', params: sent } as ServerRequest, pending.signal).finally(() =>
        signal.removeEventListener('abort', abort),
      );
    },
  };
}
