// An MCP server that writes each call as a line in the file that LEDGER names. The fixtures hold its tool names and
// results, so add tools here and change none.
import { appendFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const GIF = 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7';
const WAV = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';
const text = (value) => ({ type: 'text', text: value });

const RESULTS = {
  chart: [
    text('Sales:'),
    { type: 'image', data: PNG, mimeType: 'image/png' },
    text('Costs:'),
    { type: 'image', data: GIF, mimeType: 'image/gif' },
  ],
  jingle: [{ type: 'audio', data: WAV, mimeType: 'audio/wav' }],
  statement: [text("NUL \0, a quote ', a backslash \\, a new line\nand Zoë 💶")],
  refund: [text('Refunds are closed.')],
};
const READ_ONLY = ['balance', 'chart', 'jingle', 'statement'];
const inputSchema = {
  type: 'object',
  properties: { amount: { type: 'integer' }, hang: { type: 'boolean' }, exit: { type: 'boolean' } },
  additionalProperties: false,
};

const server = new Server({ name: 'bank', version: '1.0.0' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: ['charge', 'pay', 'mail', 'refund', ...READ_ONLY].map((name) => ({
    name,
    inputSchema,
    annotations: { readOnlyHint: READ_ONLY.includes(name) },
  })),
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args = {}, _meta } }) => {
  const entry = { tool: name, amount: args.amount, key: _meta?.['agent-runner/idempotency-key'] };
  appendFileSync(process.env.LEDGER, `${JSON.stringify(entry)}\n`);
  if (args.exit) process.exit(1);
  // A call hangs only while a fixture is recorded, so that it can finish when it is sent again.
  if (args.hang && process.env.RECORDING) await new Promise(() => {});
  return {
    content: RESULTS[name] ?? [text(`${name} ${JSON.stringify(args.amount) ?? 'done'}`)],
    isError: name === 'refund',
  };
});
process.stdin.on('end', () => process.exit(0));
await server.connect(new StdioServerTransport());
