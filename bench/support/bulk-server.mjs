// An MCP server over stdio with as many tools as its argument says. Each answers with `bytes` bytes of text.
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: { bytes: { type: 'integer' } }, required: ['bytes'] };
const tools = Array.from({ length: Number(process.argv[2]) }, (_, n) => ({
  name: `fill_${n}`,
  description: `Answers with as much text as it is asked for. This is tool number ${n}.`,
  inputSchema,
}));
const methods = {
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'bulk', version: '1.0.0' },
  }),
  'tools/list': () => ({ tools }),
  'tools/call': (params) => ({ content: [{ type: 'text', text: ''.padEnd(params.arguments.bytes, 'filler text\n') }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = methods[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
