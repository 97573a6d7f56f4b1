// A 2025 MCP server written without an SDK, so that it can misbehave in ways that an SDK would prevent.
import { setTimeout as sleep } from 'node:timers/promises';

const NAMES = ['echo', 'reply', 'fail', 'remember', 'recall', 'whoami', 'slow', 'hang', 'big', 'grow', 'seen'];
const text = (value) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});

/**
 * Creates one session. Returns its handler, which takes a message and a function that sends the replies.
 * `tools` replaces the list, `pageSize` pages it, and `stuckCursor` makes the last page point at itself.
 */
export function mockSession(
  { tools = NAMES.map((name) => ({ name, inputSchema: { type: 'object' } })), ...options },
  own = {},
) {
  const { pageSize = Infinity, stuckCursor, probe = -32601, announce, ignore = [] } = options;
  const seen = [];
  let memory = 'nothing';
  let listBroken = false;

  const calls = {
    echo: (args) => text(args.text),
    reply: (args) => args.result,
    fail: (args) => Promise.reject(args),
    remember: (args) => text((memory = args.value)),
    recall: () => text(memory),
    seen: () => text(seen),
    hang: () => new Promise(() => {}),
    big: (args) => text(`start${'😀'.repeat(args.bytes / 4)}end`),
    async slow({ ms, steps = 1, message }, { _meta }, send) {
      for (let progress = 1; progress <= steps; progress += 1) {
        await sleep(ms);
        const params = { progressToken: _meta.progressToken, progress, total: steps, message };
        if (steps > 1) send({ jsonrpc: '2.0', method: 'notifications/progress', params });
      }
      return text('done');
    },
    grow({ name, silently, breakList }, _params, send) {
      tools = [...tools, { name, inputSchema: { type: 'object' } }];
      listBroken = breakList;
      if (!silently) (announce ?? send)({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
      return text('grown');
    },
  };

  const methods = {
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'mock', version: '1' },
      instructions: options.instructions,
    }),
    'server/discover': () => Promise.reject({ code: probe, message: 'What is that?' }),
    ping: () => ({}),
    'tools/list'({ cursor = '0' } = {}) {
      if (listBroken) throw { code: -32603, message: 'The list is broken' };
      const end = Number(cursor) + pageSize;
      const nextCursor = end < tools.length ? String(end) : stuckCursor ? cursor : undefined;
      return { tools: tools.slice(Number(cursor), end), nextCursor };
    },
    async 'tools/call'(params, send) {
      if (own[params.name]) return text(await own[params.name](params.arguments));
      return calls[params.name](params.arguments, params, send);
    },
  };

  return async (message, send) => {
    const { id, method, params } = message;
    seen.push(message);
    if (id === undefined || ignore.includes(method)) return;
    try {
      if (!methods[method]) throw { code: -32601, message: 'Method not found' };
      send({ jsonrpc: '2.0', id, result: await methods[method](params, send) });
    } catch (error) {
      send({ jsonrpc: '2.0', id, error: { code: error.code ?? -32603, message: error.message } });
    }
  };
}
