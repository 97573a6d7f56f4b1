// The HTTP routes of the MCP endpoints. The SDKs use the Fetch API, so this converts to `Request` and from `Response`.
import { setImmediate } from 'node:timers/promises';
import { Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest, FastifySchema } from 'fastify';
import { unmarkNumbers } from '../../lib/json.js';
import { atMost } from '../../lib/timers.js';
import { isJsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { empty, json } from '../http/openapi/responses.js';
import { type AccessRule, type App, disconnectSignal, traceparentOf } from '../http/route.js';
import { sendEventStream } from '../http/sse.js';
import { releaseUpload, withAttachments } from '../http/uploads.js';
import { type McpServices, serviceEndpoint, tenantEndpoint } from './endpoints.js';
import { acceptsEventStream, RpcMessage, RpcReply } from './json-rpc.js';
import type { McpEndpoint, RequestContext } from './protocol.js';
import type { McpServer } from './server.js';

/** The longest that a stream's headers are held back so that they can include `x-run-id`. */
const HEADER_WAIT_MS = 500;

export function mcpRoutes(app: App, services: McpServices, secrets: Secrets, log: Logger): void {
  const { settings } = services;
  let loading: Promise<McpServer> | undefined;
  app.addHook('preClose', async () => (await loading)?.close());

  /** A `stateless` endpoint keeps no session and answers tool calls in JSON. */
  async function serve(
    request: FastifyRequest,
    reply: FastifyReply,
    endpoint: McpEndpoint,
    stateless: boolean,
  ): Promise<void> {
    const { body, caller } = request;
    const signal = disconnectSignal(reply);
    if (signal.aborted) return;
    let onRunKnown = (): void => {};
    const runKnown = new Promise<void>((resolve) => (onRunKnown = resolve));
    const context: RequestContext = {
      endpoint,
      caller,
      request: toFetchRequest(request, signal),
      body,
      streams: !stateless && acceptsEventStream(request.headers.accept),
      signal,
      ended: new Promise((resolve) => reply.raw.once('close', resolve)),
      traceparent: traceparentOf(request, metaTraceparent(body)),
      onRun(runId) {
        releaseUpload(request);
        reply.header('x-run-id', runId);
        onRunKnown();
      },
      log,
      secrets,
    };
    const server = await (loading ??= loadServer());
    await sendResponse(reply, await server.serve(context, { sessions: !stateless }), runKnown, signal);
  }

  const serveService = (request: FastifyRequest, reply: FastifyReply): Promise<void> =>
    serve(request, reply, serviceEndpoint(services, request.caller), false);

  // Anyone may reach a public tenant, so nothing is kept between its requests.
  const serveTenant = (request: FastifyRequest<{ Params: { tenant: string } }>, reply: FastifyReply): Promise<void> => {
    const baseUrl = settings.serviceBaseUrl ?? `http://localhost:${request.socket.localPort}`;
    return serve(request, reply, tenantEndpoint(services, request.caller, request.params.tenant, baseUrl), true);
  };

  const info = {
    service: settings.serviceName,
    adcp_version: settings.adcpVersion,
    commit_hash: settings.commitHash,
    capabilities: ['ranking'],
  };
  // `GET /mcp` returns `info` to anyone, but it is also where an MCP client opens its event stream.
  const opensStream = ({ method, headers }: FastifyRequest): boolean =>
    method === 'GET' && acceptsEventStream(headers.accept);
  const config = { access: (request: FastifyRequest): AccessRule => (opensStream(request) ? 'token' : 'public') };

  // These schemas are only documentation. The SDKs validate each message, and respond with JSON-RPC errors.
  const unchecked = { validatorCompiler: () => () => true };
  const upload = withAttachments(
    ...['data', 'resource.blob', 'resource.text'].map((key) => `params.arguments.attachments.${key}`),
  );
  for (const slash of ['', '/']) {
    // `/mcp/` is in the OpenAPI document for its GET, and a path there must list all its methods.
    const described = (schema: FastifySchema): FastifySchema =>
      slash ? { ...schema, operationId: `${schema.operationId}WithSlash` } : schema;
    app.post(`/mcp${slash}`, { schema: described(callMcp), ...unchecked, ...upload }, serveService);
    app.delete(`/mcp${slash}`, { schema: described(endSession), ...unchecked }, serveService);
    app.get(`/mcp${slash}`, { schema: described(getServiceInfo), config }, async (request, reply) => {
      await (opensStream(request) ? serveService(request, reply) : reply.send(info));
    });
    const tenant = { schema: slash ? {} : callAdcp, config: { access: 'tenant' as const }, ...unchecked };
    app.post(`/mcp/agents/:tenant${slash}`, tenant, serveTenant);
  }
}

/** Has no body. `Accept` always names both JSON and event streams, since the SDKs reject anything else. */
function toFetchRequest({ method, headers }: FastifyRequest, signal: AbortSignal): Request {
  const passed = new Headers({ accept: 'application/json, text/event-stream', 'content-type': 'application/json' });
  for (const [name, value] of Object.entries(headers)) {
    if (name.startsWith('mcp-')) passed.set(name, String(value));
  }
  return new Request('http://localhost/', { method, headers: passed, signal });
}

async function sendResponse(
  reply: FastifyReply,
  response: Response,
  runKnown: Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const session = response.headers.get('mcp-session-id');
  if (session) reply.header('mcp-session-id', session);
  const type = response.headers.get('content-type');
  if (!response.body) return reply.code(response.status).send();
  if (type !== 'text/event-stream') {
    const text = unmarkNumbers(await response.text());
    return reply.code(response.status).type('application/json').send(text);
  }

  const reader = response.body.pipeThrough(new TextDecoderStream(), { signal }).getReader();
  // A read fails only when the client has disconnected.
  const read = (): Promise<string | undefined> =>
    reader.read().then(
      ({ value }) => value,
      () => undefined,
    );
  const first = read();
  if (reply.request.method === 'POST') await atMost(HEADER_WAIT_MS, Promise.race([first, runKnown]));
  async function* frames(): AsyncGenerator<string> {
    for (let frame = await first; frame !== undefined; frame = await read()) yield frame;
  }
  await sendEventStream(reply, frames(), unmarkNumbers);
}

function metaTraceparent(body: unknown): unknown {
  const meta = isJsonObject(body) && isJsonObject(body.params) ? body.params._meta : undefined;
  return isJsonObject(meta) ? meta.traceparent : undefined;
}

const tags = ['MCP'];
const session = Type.String({ description: 'From the response to `initialize`. 2025 revisions only.' });
const body = { ...RpcMessage, examples: [{ jsonrpc: '2.0', id: 1, method: 'tools/list' }] };
const answered = json("The method's result or error.", RpcReply);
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
    404: json(
      'The session is unknown or belongs to another caller, or (in 2026-07-28) the method is not served.',
      RpcReply,
    ),
  },
};

const endSession = {
  operationId: 'endMcpSession',
  tags,
  summary: 'End an MCP session',
  headers: Type.Object({ 'mcp-session-id': session }),
  response: {
    200: empty('The session has ended.'),
    404: json('The session is unknown, or belongs to another caller.', RpcReply),
  },
};

const callAdcp = {
  operationId: 'callAdcp',
  tags,
  summary: "Send an MCP message to a tenant's AdCP seller",
  description:
    'Its tools are `get_adcp_capabilities`, `get_products` and `list_creative_formats`. It needs no session.',
  params: Type.Object({ tenant: Type.String({ description: "The tenant's slug.", examples: ['publisher-a'] }) }),
  body,
  response: { 200: answered, 202: accepted, 404: json('The tenant or the method does not exist.', RpcReply) },
};

const ServiceInfo = Type.Object({
  service: Type.String(),
  adcp_version: Type.String(),
  commit_hash: Type.String({ description: "The service's own commit, or `unknown`." }),
  capabilities: Type.Array(Type.String()),
});

const getServiceInfo = {
  operationId: 'getServiceInfo',
  tags: ['Sales'],
  summary: 'Get information about this service',
  description: 'A request that accepts `text/event-stream` goes to the MCP server instead, and needs a token.',
  response: {
    200: json('The service.', ServiceInfo, {
      service: 'AdCP Demo Orchestrator',
      adcp_version: 'adcp-demo-0.1',
      commit_hash: 'unknown',
      capabilities: ['ranking'],
    }),
  },
};

/** Loads the SDKs one at a time, because loading them in one step would block other requests for 200 ms. */
async function loadServer(): Promise<McpServer> {
  await import('@modelcontextprotocol/sdk/types.js');
  await setImmediate();
  await import('@modelcontextprotocol/sdk/server/index.js');
  await setImmediate();
  await import('@modelcontextprotocol/server');
  await setImmediate();
  return new (await import('./server.js')).McpServer();
}
