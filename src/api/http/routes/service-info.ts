import { Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Settings } from '../../../config/env/environment.js';
import { acceptsEventStream } from '../../mcp/exchange.js';
import { json } from '../openapi/responses.js';
import type { AccessRule, App } from '../route.js';

const ServiceInfo = Type.Object({
  service: Type.String(),
  adcp_version: Type.String(),
  commit_hash: Type.String({ description: "The service's own commit, or `unknown`." }),
  capabilities: Type.Array(Type.String()),
});

const described = {
  tags: ['Sales'],
  summary: 'Say what this service is',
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

/** `GET /mcp` is also where an MCP client opens its event stream: `mcpStream` gets those requests, authenticated. */
export function serviceInfoRoutes(
  app: App,
  settings: Settings,
  mcpStream: (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>,
): void {
  const info = {
    service: settings.serviceName,
    adcp_version: settings.adcpVersion,
    commit_hash: settings.commitHash,
    capabilities: ['ranking'],
  };
  const isForMcp = ({ method, headers }: FastifyRequest): boolean =>
    method === 'GET' && acceptsEventStream(headers.accept);
  const config = { access: (request: FastifyRequest): AccessRule => (isForMcp(request) ? 'token' : 'public') };

  for (const [url, operationId] of Object.entries({ '/mcp': 'getServiceInfo', '/mcp/': 'getServiceInfoWithSlash' })) {
    app.get(url, { schema: { operationId, ...described }, config }, async (request, reply) => {
      await (isForMcp(request) ? mcpStream(request, reply) : reply.send(info));
    });
  }
}
