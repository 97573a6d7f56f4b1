// Mounts mcp-server/ on Fastify.
import { setTimeout as sleep } from 'node:timers/promises';
import { Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest, FastifySchema } from 'fastify';
import type { McpDoor } from './door.js';
import type { McpRequest } from './exchange.js';
import { RpcMessage, RpcReply } from './json-rpc.js';
import { isJsonObject } from '../../schemas/json.js';
import { empty, json } from '../http/openapi/responses.js';
import { type App, type AppParts, goneSignal, traceparentOf } from '../http/route.js';
import { sendEventStream } from '../http/sse.js';

/** The longest that a stream's headers wait for a run's id. */
const HEADER_WAIT_MS = 500;

/** Returns the handler for a `GET /mcp` that asks for an event stream, since that route has another job too. */
export function mcpRoutes(app: App, parts: AppParts): (request: FastifyRequest, reply: FastifyReply) => Promise<void> {
  let loaded: Promise<McpDoor> | undefined;
  const door = (): Promise<McpDoor> => (loaded ??= import('./door.js').then(({ McpDoor }) => new McpDoor(parts)));
  app.addHook('preClose', async () => (await loaded)?.close());

  const serve = (request: FastifyRequest, reply: FastifyReply): Promise<void> =>
    relay(request, reply, async (incoming) => (await door()).serve(incoming));
  const serveTenant = (request: FastifyRequest<{ Params: { tenant: string } }>, reply: FastifyReply): Promise<void> => {
    const baseUrl = parts.settings.serviceBaseUrl ?? `http://localhost:${request.socket.localPort}`;
    return relay(request, reply, async (incoming) =>
      (await door()).serveTenant(request.params.tenant, baseUrl, incoming),
    );
  };

  // The schemas only document. The SDKs check each message, and answer in JSON-RPC's terms.
  const unchecked = { validatorCompiler: () => () => true };
  for (const slash of ['', '/']) {
    // `/mcp/` is in the document for its GET, and a path there must list all its methods.
    const described = (schema: FastifySchema): FastifySchema =>
      slash ? { ...schema, operationId: `${schema.operationId}WithSlash` } : schema;
    app.post(`/mcp${slash}`, { schema: described(callMcp), ...unchecked }, serve);
    app.delete(`/mcp${slash}`, { schema: described(endSession), ...unchecked }, serve);
    const tenant = { schema: slash ? {} : callAdcp, config: { access: 'tenant' as const }, ...unchecked };
    app.post(`/mcp/agents/:tenant${slash}`, tenant, serveTenant);
  }
  return serve;
}

async function relay(
  request: FastifyRequest,
  reply: FastifyReply,
  serve: (incoming: McpRequest) => Promise<Response>,
): Promise<void> {
  const { method, headers, body, caller } = request;
  const gone = goneSignal(reply);
  if (gone.aborted) return;
  let runKnown = (): void => {};
  const run = new Promise<void>((resolve) => (runKnown = resolve));
  const response = await serve({
    method,
    headers,
    body,
    caller,
    gone,
    ended: new Promise((resolve) => reply.raw.once('close', resolve)),
    traceparent: traceparentOf(request, metaTraceparent(body)),
    onRun(runId) {
      reply.header('x-run-id', runId);
      runKnown();
    },
  });

  const session = response.headers.get('mcp-session-id');
  if (session) reply.header('mcp-session-id', session);
  const type = response.headers.get('content-type');
  if (!response.body) return reply.code(response.status).send();
  if (type !== 'text/event-stream')
    return reply
      .code(response.status)
      .type('application/json')
      .send(await response.text());

  const reader = response.body.pipeThrough(new TextDecoderStream(), { signal: gone }).getReader();
  // The pipe breaks only when the client leaves.
  const read = (): Promise<string | undefined> =>
    reader.read().then(
      ({ value }) => value,
      () => undefined,
    );
  const first = read();
  if (method === 'POST') await Promise.race([first, run, sleep(HEADER_WAIT_MS, undefined, { ref: false })]);
  async function* frames(): AsyncGenerator<string> {
    for (let frame = await first; frame !== undefined; frame = await read()) yield frame;
  }
  await sendEventStream(reply, frames(), (frame) => frame);
}

function metaTraceparent(body: unknown): unknown {
  const meta = isJsonObject(body) && isJsonObject(body.params) ? body.params._meta : undefined;
  return isJsonObject(meta) ? meta.traceparent : undefined;
}

const tags = ['MCP'];
const session = Type.String({ description: 'From the reply to `initialize`. 2025 revisions only.' });
const body = { ...RpcMessage, examples: [{ jsonrpc: '2.0', id: 1, method: 'tools/list' }] };
const answered = json('The result, or an error of the method.', RpcReply, {
  jsonrpc: '2.0',
  id: 1,
  result: { tools: [] },
});
const accepted = empty('A notification was accepted.');

const callMcp = {
  operationId: 'callMcp',
  tags,
  summary: 'Send a message to the MCP server',
  description: 'Streamable HTTP, for the 2025 revisions and 2026-07-28. `/mcp/` is the same.',
  headers: Type.Object({ 'mcp-session-id': Type.Optional(session) }),
  body,
  response: {
    200: {
      ...answered,
      content: {
        ...answered.content,
        'text/event-stream': { schema: Type.Object({ event: Type.Optional(Type.String()), data: Type.String() }) },
      },
    },
    202: accepted,
    404: json("The session is unknown or another caller's, or 2026-07-28 has no such method here.", RpcReply),
  },
};

const endSession = {
  operationId: 'endMcpSession',
  tags,
  summary: 'End an MCP session',
  headers: Type.Object({ 'mcp-session-id': session }),
  response: { 200: empty('Ended.'), 404: json("The session is unknown, or another caller's.", RpcReply) },
};

const callAdcp = {
  operationId: 'callAdcp',
  tags,
  summary: "Send an MCP message to a tenant's AdCP seller",
  description:
    'Its tools are `get_adcp_capabilities`, `get_products` and `list_creative_formats`. It needs no session.',
  params: Type.Object({ tenant: Type.String({ description: "The tenant's slug.", examples: ['publisher-a'] }) }),
  body,
  response: { 200: answered, 202: accepted, 404: json('There is no such tenant, or no such method.', RpcReply) },
};
