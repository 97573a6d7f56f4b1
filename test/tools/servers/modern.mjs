// A server built on the 2.x SDK, which speaks revision 2026-07-28. Run as a program, it serves stdio.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const text = (value) => ({ content: [{ type: 'text', text: value }] });
const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });
const routed = (header) => ({
  inputSchema: { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': header } } },
});

/** `state` outlives the server object, which is created for each HTTP request. */
export function modernServer(state = { calls: [], extraTools: [] }) {
  const server = new Server({ name: 'modern', version: '1' }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler('tools/list', () => ({
    tools: [
      tool('echo'),
      tool('hang'),
      tool('rounds'),
      tool('read_rounds', { annotations: { readOnlyHint: true } }),
      tool('routed', routed('Region')),
      tool('misrouted', routed('not a header')),
      ...state.extraTools.map((name) => tool(name)),
    ],
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    state.calls.push(params.name);
    if (params.name === 'hang') {
      await new Promise((resolve) => mcpReq.signal.addEventListener('abort', resolve));
      state.calls.push('aborted');
    }
    if (!params.name.endsWith('rounds')) return text(params.arguments.text ?? 'ok');
    return mcpReq.requestState() ? text('second round') : { resultType: 'input_required', requestState: 'halfway' };
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { diary, firstDelayMs = 0, legacy } = JSON.parse(process.argv[2]);
  // As when `npx` has to download the server first.
  const delayMs = existsSync(diary) ? 0 : firstDelayMs;
  appendFileSync(diary, `start ${process.pid}\n`);
  await sleep(delayMs);
  serveStdio(() => modernServer(), { legacy });
}
