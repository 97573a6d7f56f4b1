// A server whose tools make the requests that their arguments list, and return the replies as JSON.
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { event, listen, openStream, sendJson } from './http.js';

export const SCHEMA = {
  type: 'object',
  properties: { name: { type: 'string' }, seats: { type: 'integer', minimum: 1, default: 2 } },
  required: ['name', 'seats'],
};

export const form = (message: string, requestedSchema: unknown = SCHEMA) => ({
  method: 'elicitation/create',
  params: { message, requestedSchema },
});

export const link = (url = 'https://pay.example/1') => ({
  method: 'elicitation/create',
  params: { mode: 'url', message: 'Pay here.', url },
});

const inputSchema = { type: 'object' };
const tools = [
  { name: 'book', inputSchema },
  { name: 'look', inputSchema, annotations: { readOnlyHint: true } },
];
const text = (value: unknown) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

/**
 * `rounds` lists the requests of each round, by key. With `hang`, the call never ends after the last round. A 2025 server
 * asks on its session's stream with `untied`, and fails its first call with the error in `requires`.
 */
export async function askingServer(revision: '2025' | '2026') {
  const received: any[] = [];
  const streams = new Map<unknown, ServerResponse>();
  const pending = new Map<string, (reply: unknown) => void>();
  const calls = () => received.filter(({ method }) => method === 'tools/call').map(({ params }) => params);

  function ask(stream: ServerResponse | undefined, request: object) {
    const id = randomUUID();
    stream?.write(event({ jsonrpc: '2.0', id, ...request }));
    return new Promise((resolve) => pending.set(id, resolve));
  }

  /** Gives up on the requests that have no reply, and lets their calls go on. The session's stream says so. */
  function withdraw() {
    for (const [requestId, settle] of pending) {
      const notice = event({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });
      for (const stream of streams.values()) stream.write(notice);
      settle('withdrawn');
    }
  }

  function nextRound({ arguments: { rounds, state, hang }, requestState = '[]', inputResponses }: any) {
    const replies = [...JSON.parse(requestState), ...(inputResponses ? [inputResponses] : [])];
    const inputRequests = rounds[replies.length];
    // A result with no type counts as complete.
    if (!inputRequests) return hang ? undefined : { ...text(replies), resultType: undefined };
    return { resultType: 'input_required', inputRequests, requestState: state ?? JSON.stringify(replies) };
  }

  async function askInCall({ id, params }: any, response: ServerResponse, session: unknown) {
    const { rounds = [], untied, hang, requires } = params.arguments;
    if (requires && calls().filter((call) => call.arguments.requires).length % 2 === 1) {
      const error = { code: -32042, message: 'Open it first.', data: { elicitations: [requires.params] } };
      return sendJson(response, 200, { jsonrpc: '2.0', id, error });
    }
    openStream(response);
    const stream = untied ? streams.get(session) : response;
    const replies = [];
    for (const round of rounds) {
      const asked = Object.entries<object>(round).map(async ([key, request]) => [key, await ask(stream, request)]);
      replies.push(Object.fromEntries(await Promise.all(asked)));
    }
    return hang || response.end(event({ jsonrpc: '2.0', id, result: text(replies) }));
  }

  const server = await listen(async (request, response) => {
    const session = request.headers['mcp-session-id'];
    if (request.method === 'GET') return streams.set(session, openStream(response));
    if (request.method !== 'POST') return response.end();
    const message: any = await json(request);
    const { id, method, params } = message;
    received.push(message);
    const reply = (result?: object, headers = {}) =>
      result && sendJson(response, 200, { jsonrpc: '2.0', id, result: { resultType: 'complete', ...result } }, headers);
    const cache = { ttlMs: 0, cacheScope: 'private' };
    const capabilities = { tools: {} };
    if (!method) pending.get(id)?.(message.result ?? message.error.message);
    if (!method || id === undefined) return response.writeHead(202).end();
    if (method === 'tools/list') return reply({ tools, ...cache });
    if (method === 'tools/call')
      return revision === '2026' ? reply(nextRound(params)) : askInCall(message, response, session);
    if (revision === '2026') return reply({ supportedVersions: ['2026-07-28'], capabilities, ...cache });
    if (method !== 'initialize')
      return sendJson(response, 200, { jsonrpc: '2.0', id, error: { code: -32601, message: '?' } });
    const info = { protocolVersion: '2025-11-25', capabilities, serverInfo: { name: 'asking', version: '1' } };
    return reply(info, { 'mcp-session-id': randomUUID() });
  });

  /** The keys that replace the bank's own in its server block. */
  const block = { command: undefined, args: undefined, env: undefined, url: server.url, elicitation: true };
  return { ...server, block, received, calls, streams, ask, withdraw };
}
