// The 2025 revisions, through @modelcontextprotocol/sdk. Their clients cancel with a second request, which finds the
// first only within a session.
import { randomUUID } from 'node:crypto';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport as Transport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { CancelledNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Exchange } from './exchange.js';
import { methodOf, refusal, RPC, RpcError } from './json-rpc.js';
import { answer, serverOptions } from './methods.js';
import type { Offer } from './offer.js';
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

  /** Gives a session to each handshake whose client takes streams. A request that names no session needs none. */
  serve(exchange: Exchange): Promise<Response> | Response {
    const { request, body, streams } = exchange;
    const id = request.headers.get('mcp-session-id');
    if (id !== null) return this.#resume(id, exchange);
    if (request.method !== 'POST') {
      const message = `${request.method} needs the Mcp-Session-Id header that initialize answers with. The HTTP+SSE transport of 2024 is not served: use Streamable HTTP.`;
      return refusal(400, new RpcError(RPC.refused, message), body);
    }
    return streams && methodOf(body) === 'initialize' ? this.#open(exchange) : this.serveAlone(exchange);
  }

  /** Answers one request with a server of its own. */
  async serveAlone(exchange: Exchange): Promise<Response> {
    const transport = new Transport({ enableJsonResponse: !exchange.streams, keepAliveMs: 0 });
    await createServer(exchange.offer, transport).connect(transport);
    return handle(transport, exchange);
  }

  /** Ends the sessions, each once its calls in progress have their answers. */
  close(): void {
    this.#sessions.close();
  }

  async #open(exchange: Exchange): Promise<Response> {
    const id = randomUUID();
    const transport = new Transport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => this.#sessions.end(id),
      keepAliveMs: 0,
    });
    const server = createServer(exchange.offer, transport);
    if (!this.#sessions.add(id, exchange.caller.name, { server, transport })) return this.serveAlone(exchange);
    await server.connect(transport);
    const response = await handle(transport, exchange);
    if (!response.ok) this.#sessions.end(id);
    return response;
  }

  #resume(id: string, exchange: Exchange): Promise<Response> | Response {
    const { request, body, caller, offer, streams, ended } = exchange;
    const listens = request.method === 'GET';
    const connection = this.#sessions.use(id, caller.name, listens ? 'listeners' : 'calls', ended);
    if (!connection) {
      const message = 'Session not found. It may have expired: send initialize again, without Mcp-Session-Id.';
      return refusal(404, new RpcError(RPC.sessionNotFound, message), body);
    }
    if (listens) {
      const stopWatching = offer.onToolsChanged?.(() => void connection.server.sendToolListChanged().catch(() => {}));
      void ended.then(stopWatching);
    }
    // A session's transport answers only in streams.
    const wantsJson = request.method === 'POST' && !streams && methodOf(body) !== 'notifications/cancelled';
    return wantsJson ? this.serveAlone(exchange) : handle(connection.transport, exchange);
  }
}

/** `authInfo` is the one thing that the SDK carries from an HTTP request to its handler. */
function handle(transport: Transport, exchange: Exchange): Promise<Response> {
  const { request, body } = exchange;
  const authInfo = { token: '', clientId: exchange.caller.name, scopes: [], extra: { exchange } };
  const parsedBody = isJsonObject(body) && body.method === 'initialize' ? bareHandshake(body) : body;
  return transport.handleRequest(request, { parsedBody, authInfo });
}

/** The SDK keeps what a client says of itself, at any size, for as long as the session lasts. We ask clients nothing. */
function bareHandshake(message: JsonObject): JsonObject {
  const asked = isJsonObject(message.params) ? message.params.protocolVersion : undefined;
  // For a revision that it does not know, the SDK offers its latest.
  const protocolVersion = typeof asked === 'string' ? asked : '';
  return { ...message, params: { protocolVersion, capabilities: {}, clientInfo: { name: '', version: '' } } };
}

/** `offer` only introduces the server. Each request is answered with the rights of its own token. */
function createServer(offer: Offer, transport: Transport): Server {
  const server = new Server(offer.serverInfo, { ...serverOptions(offer), jsonSchemaValidator });
  // The SDK's own cancellation overlooks request 0, and leaves a cancelled request's stream open for good.
  const open = new Map<unknown, AbortController>();
  server.setNotificationHandler(CancelledNotificationSchema, ({ params: { requestId } }) => {
    open.get(requestId)?.abort();
    if (requestId !== undefined) transport.closeSSEStream(requestId);
  });
  server.fallbackRequestHandler = (request, { authInfo, signal: sessionEnded, sendNotification: notify }) => {
    const cancel = new AbortController();
    open.set(request.id, cancel);
    sessionEnded.addEventListener('abort', () => cancel.abort());
    const exchange = authInfo?.extra?.exchange as Exchange;
    return answer(exchange, request, { cancelled: cancel.signal, notify }).finally(() => open.delete(request.id));
  };
  return server;
}
