// An MCP server over stdio, whose argument is its number of tools. Each tool returns `bytes` bytes of text, and
// optionally `images` images of `image_bytes` random bytes each, so that no two images are alike.
import { randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline';

const PNG_SIGNATURE = Buffer.from('89504e470d0a1a0a', 'hex');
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
  'tools/call': ({ arguments: { bytes, images = 0, image_bytes } }) => ({
    content: [
      { type: 'text', text: ''.padEnd(bytes, 'filler text\n') },
      ...Array.from({ length: images }, () => image(image_bytes)),
    ],
  }),
};

function image(bytes) {
  const data = Buffer.concat([PNG_SIGNATURE, randomBytes(bytes - PNG_SIGNATURE.length)]).toString('base64');
  return { type: 'image', mimeType: 'image/png', data };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = methods[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
