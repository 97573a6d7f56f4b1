// An MCP server over HTTP that writes each side effect, and each answer, to a ledger. Usage: ledger-server PORT LEDGER
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';

const [port, ledger] = process.argv.slice(2);
const record = (entry) => appendFileSync(ledger, `${JSON.stringify(entry)}\n`);
const inputSchema = {
  type: 'object',
  properties: { item: { type: 'string' }, amount: { type: 'integer' } },
  required: ['item', 'amount'],
};
const options = { capabilities: { tools: {} }, jsonSchemaValidator: new AjvJsonSchemaValidator() };
/** One promise for each call that has arrived and may still take effect. */
const undecided = new Set();
/** The first call for one order in this many loses its connection before it takes effect, which a kill seldom achieves. */
const DROP_EVERY = 20;
const dropped = new Set();
let requests = 0;

/** The pauses before and after the effect let a call be cut off on either side of it. Equal calls are never merged. */
async function call({ name: tool, arguments: args, _meta }, response) {
  const pause = sleep(30);
  undecided.add(pause);
  await pause;
  undecided.delete(pause);
  if (Number(args.item) % DROP_EVERY === 0 && !dropped.has(args.item)) {
    dropped.add(args.item);
    response.destroy();
  }
  if (response.destroyed) return { content: [] };
  const entry = { tool, args, call_id: _meta['agent-runner/idempotency-key'] };
  record({ type: 'effect', ...entry });
  await sleep(args.amount >= 1000 ? 3000 : 60);
  if (!response.destroyed) record({ type: 'answer', ...entry });
  return { content: [{ type: 'text', text: `DONE ${tool} ${args.item}` }] };
}

/** Answers once every call that was sent before this request has either taken effect or been dropped. */
async function settle(response) {
  // Each pause lets the event loop read what is waiting in other sockets.
  for (let turn = 0; turn < 4; turn++) await sleep(5);
  await Promise.all(undecided);
  setImmediate(() => response.end());
}

createServer(async (request, response) => {
  if (request.url === '/settle') return settle(response);
  if (request.method !== 'POST') return void response.writeHead(405).end();
  const server = new Server({ name: 'bank', version: '1.0.0' }, options);
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: ['charge', 'refund'].map((name) => ({ name, inputSchema })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => call(params, response));
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: ++requests % 2 === 0 });
  response.on('close', () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}).listen(Number(port), '127.0.0.1', () => console.log(`Listening on http://127.0.0.1:${port}`));
