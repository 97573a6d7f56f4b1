import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, it, onTestFinished } from 'vitest';
import { agentFile, startChatService } from '../../support/chat-service.js';
import { connect, GENERATIONS } from './clients.js';

/** Its one tool answers with the `_meta` that it was sent. */
async function traceServer() {
  const http = createServer(async (request, response) => {
    const server = new Server({ name: 'trace', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: [{ name: 'show', inputSchema: { type: 'object' } }],
    }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
      content: [{ type: 'text', text: JSON.stringify(params._meta) }],
    }));
    const transport = new StreamableHTTPServerTransport();
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await new Promise<void>((resolve) => http.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    http.closeAllConnections();
    http.close();
  });
  return `http://127.0.0.1:${(http.address() as AddressInfo).port}/`;
}

it("carries the client's trace to the tool servers, from _meta or else the header", async () => {
  const service = await startChatService({
    files: {
      'agents/mcp_servers.yaml': { servers: { trace: { url: await traceServer() } } },
      'agents/traced.json': agentFile({ tools: ['trace'] }),
    },
  });
  const [inHeader, inMeta] = ['a'.repeat(32), 'b'.repeat(32)];
  const traceparent = (trace: string) => `00-${trace}-${'1'.repeat(16)}-01`;

  for (const generation of GENERATIONS) {
    const { call } = await connect(generation, `${service.url}/mcp`, { traceparent: traceparent(inHeader) });
    const seen = async (given: string) =>
      (await call('run_traced', { message: 'call trace_show {}' }, { _meta: { traceparent: given } })).content[0].text;

    expect(await seen(traceparent(inMeta))).toContain(inMeta);
    expect(await seen('malformed')).toContain(inHeader);
  }
});
