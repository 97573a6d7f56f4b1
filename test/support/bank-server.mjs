// An MCP server whose side effects can be counted: each is a line in the file that LEDGER names.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const ledger = process.env.LEDGER;
// A test takes the server down by creating this file.
if (existsSync(`${ledger}.down`)) process.exit(1);
const record = (entry) => appendFileSync(ledger, `${JSON.stringify(entry)}\n`);
const inputSchema = {
  type: 'object',
  properties: {
    amount: { type: 'integer' },
    ms: { type: 'integer', description: 'Waits this long after the effect.' },
    size: { type: 'integer', description: 'Pads the result to this length.' },
    image: { type: 'string', description: 'Adds an image with these bytes, in base64, to the result.' },
    after: { enum: ['exit', 'kill_parent'] },
  },
  additionalProperties: false,
};

const server = new Server({ name: 'bank', version: '1.0.0' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [
    { name: 'charge', inputSchema: { ...inputSchema, required: ['amount'] } },
    { name: 'mail', inputSchema },
    { name: 'balance', inputSchema, annotations: { readOnlyHint: true } },
  ],
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
  const { amount, ms = 0, size = 0, image, after } = params.arguments ?? {};
  const { progressToken, 'agent-runner/idempotency-key': key } = params._meta ?? {};
  record({ tool: params.name, amount, key });
  if (after === 'kill_parent') process.kill(process.ppid, 'SIGKILL');
  if (after) process.exit(1);
  if (ms > 0) {
    if (progressToken !== undefined) {
      await sendNotification({ method: 'notifications/progress', params: { progressToken, progress: 1, total: 2 } });
    }
    await sleep(ms, undefined, { signal }).catch(() => record({ tool: 'cancelled' }));
  }
  const text = `${params.name} ${JSON.stringify(amount) ?? 'done'}`.padEnd(size, '.');
  return {
    content: [{ type: 'text', text }, ...(image ? [{ type: 'image', mimeType: 'image/png', data: image }] : [])],
  };
});
server.oninitialized = () => writeFileSync(`${ledger}.pid`, String(process.pid));
process.stdin.on('end', () => process.exit(0));
await server.connect(new StdioServerTransport());
