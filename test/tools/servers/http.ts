import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { mockSession } from './mock-core.mjs';

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** An HTTP server on loopback, closed when the test ends. */
export async function listen(handler: Handler) {
  const server = createServer((request, response) => void handler(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as { port: number };
  const stop = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(stop);
  return {
    origin: `http://127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}/mcp`,
    stop,
    restart: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  };
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  return response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

export function openStream(response: ServerResponse, headers = {}) {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers }).flushHeaders();
  return response;
}

export const event = (message: unknown) => `data: ${JSON.stringify(message)}\n\n`;

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** Empty unless the request is a POST. */
  message: any;
  tool?: string;
}

interface HttpMockOptions {
  /** Sees each request first. If it returns a value, the mock does not handle the request. */
  intercept?: (exchange: Exchange) => unknown;
  /** Use the SSE transport of 2024 instead. */
  sse?: boolean;
  unknownSessionStatus?: number;
  [coreOption: string]: unknown;
}

/** The mock over HTTP, with sessions. */
export async function httpMock({ intercept, sse, unknownSessionStatus = 404, ...options }: HttpMockOptions = {}) {
  const sessions = new Map<string, ReturnType<typeof mockSession>>();
  const streams = new Map<string, ServerResponse>();
  const exchanges: Exchange[] = [];

  function openSession({ headers }: IncomingMessage) {
    const id = randomUUID();
    const announce = (message: unknown) => streams.get(id)?.write(event(message));
    sessions.set(id, mockSession({ ...options, announce }, { whoami: () => ({ session: id, headers }) }));
    return id;
  }

  function keepStream(id: string, response: ServerResponse) {
    streams.set(id, openStream(response));
    response.on('close', () => streams.get(id) === response && streams.delete(id));
    return response;
  }

  function serveSse({ request, response, message }: Exchange) {
    if (request.method === 'GET') {
      const id = openSession(request);
      return keepStream(id, response).write(`event: endpoint\ndata: /messages/${id}\n\n`);
    }
    const id = request.url!.split('/')[2] ?? '';
    const handle = sessions.get(id);
    if (!handle) return response.writeHead(id ? 404 : 405).end();
    response.writeHead(202).end();
    return handle(message, (reply: unknown) => streams.get(id)?.write(event(reply)));
  }

  async function serveHttp({ request, response, message, tool }: Exchange) {
    const id = message.method === 'initialize' ? openSession(request) : request.headers['mcp-session-id']?.toString();
    if (id === undefined) return mockSession(options)(message, (reply: unknown) => sendJson(response, 200, reply));
    const handle = sessions.get(id);
    if (!handle) return response.writeHead(unknownSessionStatus).end('No such session');
    if (request.method === 'GET') return keepStream(id, response);
    if (request.method === 'DELETE') return sendJson(response, 200, sessions.delete(id));
    if (message.id === undefined) return handle(message, () => {}).then(() => response.writeHead(202).end());
    if (!tool) return handle(message, (reply: unknown) => sendJson(response, 200, reply, { 'mcp-session-id': id }));
    openStream(response);
    await handle(message, (reply: unknown) => response.write(event(reply)));
    return response.end();
  }

  const server = await listen(async (request, response) => {
    const isJson = request.method === 'POST' && request.headers['content-type']?.includes('json');
    const message: any = isJson ? await json(request) : {};
    const exchange = {
      request,
      response,
      message,
      tool: message.method === 'tools/call' ? message.params.name : undefined,
    };
    exchanges.push(exchange);
    if (!(await intercept?.(exchange))) await (sse ? serveSse(exchange) : serveHttp(exchange));
  });

  /** The requests so far for a JSON-RPC method, an HTTP method or a tool. */
  const seen = (what: string) =>
    exchanges.filter(({ request, message, tool }) => [request.method, message.method, tool].includes(what));
  return { ...server, sessions, streams, exchanges, seen };
}
