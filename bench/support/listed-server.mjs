// An MCP server over stdio that offers the tools of a real one. Its arguments are a JSON file that holds the result of
// `tools/list`, and the length of the text that every call returns.
import { readFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const [file, chars] = process.argv.slice(2);
const { tools } = JSON.parse(readFileSync(file, 'utf8'));
const server = new Server({ name: 'listed', version: '1.0.0' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
server.setRequestHandler(CallToolRequestSchema, () => ({
  content: [{ type: 'text', text: ''.padEnd(Number(chars), 'a result ') }],
}));
await server.connect(new StdioServerTransport());
