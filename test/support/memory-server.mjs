// An MCP server that keeps state for each connection, and reports its arguments and environment.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

let kept = 'nothing';
const tools = {
  remember: ({ arguments: { text } }) => (kept = text),
  recall: () => kept,
  hang: () => new Promise(() => {}),
  meta: ({ _meta }) => JSON.stringify(_meta),
  confess: () => JSON.stringify({ argv: process.argv.slice(2), env: process.env }),
};

console.error('started with', process.argv.slice(2));
const server = new Server({ name: 'memory', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: Object.keys(tools).map((name) => ({
    name,
    inputSchema: { type: 'object', properties: { text: { type: 'string' } } },
  })),
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => ({
  content: [{ type: 'text', text: await tools[params.name](params) }],
}));
await server.connect(new StdioServerTransport());
