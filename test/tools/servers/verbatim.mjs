// A server that never parses a number. `remove` replies with the JSON of its arguments, as text and as structured data.
import { createInterface } from 'node:readline';

const SCHEMA =
  '{"type":"object","properties":{"id":{"type":"number"},"page":{"type":"integer","maximum":9223372036854775807}}}';

/** Takes a message's text, and returns the text of the reply, if it needs one. */
export function answer(line) {
  const { id, method } = JSON.parse(line);
  if (id === undefined) return undefined;
  const args = /"arguments":(\{.*?\})/.exec(line)?.[1];
  const result = {
    initialize: '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"v","version":"1"}}',
    'tools/list': `{"tools":[{"name":"remove","inputSchema":${SCHEMA}}]}`,
    'tools/call': `{"content":[{"type":"text","text":${JSON.stringify(`got ${args}`)}}],"structuredContent":${args}}`,
  }[method];
  const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"Method not found"}';
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`;
}

if (process.argv[1]?.endsWith('verbatim.mjs')) {
  createInterface({ input: process.stdin }).on('line', (line) => process.stdout.write(`${answer(line) ?? ''}\n`));
}
