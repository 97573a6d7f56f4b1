// Revision 2026-07-28, through @modelcontextprotocol/server. It has no sessions: closing a request cancels it.
import { createMcpHandler, type HandlerResultTypeMap, type McpHttpHandler, Server } from '@modelcontextprotocol/server';
import { ServiceError } from '../../errors.js';
import type { Exchange } from './exchange.js';
import { methodOf } from './json-rpc.js';
import { answer, serverOptions } from './methods.js';

const SUBSCRIPTIONS_PER_CALLER = 1000;

const TOOL_METHODS = ['tools/list', 'tools/call'] as const;
const ALL_METHODS = [...TOOL_METHODS, 'resources/list', 'resources/templates/list', 'resources/read'] as const;

export class ModernServer {
  /** The open `subscriptions/listen` requests of each caller. */
  readonly #subscriptions = new Map<string, Set<McpHttpHandler>>();

  serve(exchange: Exchange): Promise<Response> {
    const method = methodOf(exchange.body);
    // A handler for each request, so that its rights and its change notices are that caller's alone.
    const handler = createMcpHandler(() => createServer(exchange), {
      legacy: 'reject',
      // A call may be long and silent, and only a stream can be kept alive.
      responseMode: exchange.streams && method === 'tools/call' ? 'sse' : 'auto',
      keepAliveMs: 0,
      onerror: (error) => exchange.log.debug({ err: error }, 'An MCP request was refused'),
    });
    if (method === 'subscriptions/listen') this.#subscribe(exchange, handler);
    return handler.fetch(exchange.request, { parsedBody: exchange.body });
  }

  /** Ends the subscriptions. Calls in progress go on. */
  async close(): Promise<void> {
    const handlers = [...this.#subscriptions.values()].flatMap((open) => [...open]);
    await Promise.all(handlers.map((handler) => handler.close()));
  }

  #subscribe({ caller: { name: owner }, offer, ended }: Exchange, handler: McpHttpHandler): void {
    const open = this.#subscriptions.get(owner) ?? new Set();
    if (open.size >= SUBSCRIPTIONS_PER_CALLER) {
      const message = `You have ${SUBSCRIPTIONS_PER_CALLER} open subscriptions, which is the limit. Close one first.`;
      throw new ServiceError('rate_limited', message);
    }
    this.#subscriptions.set(owner, open.add(handler));
    const stopWatching = offer.onToolsChanged?.(() => handler.notify.toolsChanged());
    void ended.then(() => {
      stopWatching?.();
      open.delete(handler);
      if (open.size === 0) this.#subscriptions.delete(owner);
    });
  }
}

function createServer(exchange: Exchange): Server {
  const { offer } = exchange;
  const server = new Server(offer.serverInfo, serverOptions(offer));
  for (const method of offer.resources ? ALL_METHODS : TOOL_METHODS) {
    server.setRequestHandler(method, async (request, { mcpReq }) => {
      const result = await answer(exchange, request, { cancelled: mcpReq.signal, notify: mcpReq.notify });
      return result as HandlerResultTypeMap[typeof method];
    });
  }
  return server;
}
