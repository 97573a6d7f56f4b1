import { Type } from '@sinclair/typebox';
import { notFound, ServiceError } from '../../../errors.js';
import type { Runs } from '../../../runs/service.js';
import { ServerStatus } from '../../../schemas/agent.js';
import type { ToolPool } from '../../../tools/pool/pool.js';
import { errors, json } from '../openapi/responses.js';
import { type App, disconnectSignal } from '../route.js';

export function operationRoutes(app: App, runs: Runs, pool: ToolPool, metrics: () => Promise<string>): void {
  const probe = { access: 'public', quiet: true } as const;

  for (const [url, operationId] of Object.entries({ '/health': 'getHealth', '/status': 'getStatus' })) {
    app.get(url, { schema: { operationId, ...liveness }, config: probe }, () => ({ status: 'ok' }));
  }

  app.get('/ready', { schema: getReadiness, config: probe }, async () => {
    const reason = await runs.unready();
    if (reason !== undefined) throw new ServiceError('overloaded', reason);
    return { status: 'ready' };
  });

  app.get('/metrics', { schema: getMetrics, config: { access: 'admin', quiet: true } }, (_request, reply) => {
    reply.type('text/plain; version=0.0.4; charset=utf-8');
    return metrics();
  });

  app.get('/mcp/status', { schema: getServerStatus, config: { access: 'admin', quiet: true } }, () => ({
    servers: pool.status(),
  }));

  app.post(
    '/mcp/servers/:name/check',
    { schema: checkServer, config: { access: 'admin' } },
    async ({ params }, reply) => {
      const status = await pool.check(params.name, disconnectSignal(reply));
      if (!status) throw notFound('MCP server', params.name);
      return status;
    },
  );
}

const tags = ['Operations'];
const Status = Type.Object({ status: Type.String() });

const liveness = {
  tags,
  summary: 'Check that the process is alive',
  response: { 200: json('Alive.', Status, { status: 'ok' }) },
};

const getReadiness = {
  operationId: 'getReadiness',
  tags,
  summary: 'Check whether runs can be accepted',
  response: {
    200: json('Ready.', Status, { status: 'ready' }),
    ...errors({
      503: '`overloaded`: the database cannot serve a run, or the service is stopping. The message has the cause.',
    }),
  },
};

const getMetrics = {
  operationId: 'getMetrics',
  tags,
  summary: 'Get metrics for Prometheus',
  response: { 200: { description: "Prometheus's text format.", content: { 'text/plain': { schema: Type.String() } } } },
};

const checkServer = {
  operationId: 'checkServer',
  tags,
  summary: 'Connect to a tool server afresh, and get its state',
  params: Type.Object({ name: Type.String({ description: "The server's name.", examples: ['notes'] }) }),
  response: {
    200: json('The server. If the connection failed, `state` is `failed` and `last_error` says why.', ServerStatus),
    ...errors({ 404: '`invalid_request`: there is no such server.' }),
  },
};

const getServerStatus = {
  operationId: 'getServerStatus',
  tags,
  summary: 'Get the state of each tool server',
  response: {
    200: json('Every configured server.', Type.Object({ servers: Type.Array(ServerStatus) }), {
      servers: [
        {
          name: 'notes',
          state: 'connected',
          transport: 'stdio',
          scope: 'shared',
          connections: 1,
          calls_in_flight: 0,
          tool_count: 14,
          tools: ['list_directory', 'write_file'],
          protocol_version: '2025-11-25',
          breaker: 'closed',
          last_error: null,
        },
      ],
    }),
  },
};
