// An MCP server over stdio, whose tools are slow, return a lot, or have schemas that are expensive to check.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const PNG_SIGNATURE = Buffer.from('89504e470d0a1a0a', 'hex');
const tool = (name, readOnlyHint, properties = {}) => ({
  name,
  inputSchema: { type: 'object', properties },
  annotations: { readOnlyHint },
});
// Every tool takes `ms` to wait for, `chars` of text to return, and `image_bytes` for an image unlike any other.
const tools = [
  tool('read', true),
  tool('write', false),
  tool('gated', false),
  tool('title', true, { text: { type: 'string', pattern: '^([a-zA-Z0-9]+\\s?)*$' } }),
  tool('link', true, { url: { type: 'string', format: 'url' } }),
];

const server = new Server({ name: 'awkward', version: '1.0.0' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const { ms, chars = 0, image_bytes } = params.arguments;
  if (ms) await sleep(ms);
  const content = [{ type: 'text', text: 'Done.'.padEnd(chars, ' More text.') }];
  if (image_bytes) {
    const data = Buffer.concat([PNG_SIGNATURE, randomBytes(image_bytes)]).toString('base64');
    content.push({ type: 'image', mimeType: 'image/png', data });
  }
  return { content };
});
// Each reply that waits for the pipe adds a listener.
process.stdout.setMaxListeners(0);
await server.connect(new StdioServerTransport());
