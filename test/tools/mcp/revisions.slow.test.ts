import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { httpMock, listen } from '../servers/http.js';
import { modernServer } from '../servers/modern.mjs';
import { ask, call, names, remote, startPool, stdioMock } from '../support.js';

async function modernHttp() {
  const state = { calls: [] as string[], extraTools: [] as string[] };
  const headers: Record<string, unknown>[] = [];
  const handler = createMcpHandler(() => modernServer(state), { legacy: 'reject' });
  onTestFinished(() => handler.close());
  const server = await listen(async (request, response) => {
    const controller = new AbortController();
    response.on('close', () => controller.abort());
    headers.push(request.headers);
    const init = { method: request.method, headers: request.headers, signal: controller.signal, duplex: 'half' };
    const body = request.method === 'POST' ? request : undefined;
    const reply = await handler.fetch(new Request(server.url, { ...init, body } as any));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).flushHeaders();
    await pipeline(Readable.from(reply.body ?? []), response).catch(() => {});
  });
  return { ...server, state, headers, handler };
}

test('uses 2026-07-28 over stdio, on the same process that it probed', async () => {
  const mock = stdioMock({ program: 'modern.mjs', legacy: 'reject' });
  const { lease, status } = startPool();
  expect(await ask(await lease(mock.server), 'echo', { text: 'hi' })).toBe('hi');
  expect(status().protocol_version).toBe('2026-07-28');
  expect(mock.running()).toHaveLength(1);
});

test.each([-32601, -32602])('falls back to initialize when the probe gets error %i, and remembers', async (probe) => {
  const mock = stdioMock({ probe });
  const { lease, status } = startPool();
  await lease(mock.server);
  await lease(mock.server, { caller: 'bob' });
  expect(status().protocol_version).toBe('2025-11-25');
  expect(mock.started()).toHaveLength(2);
  expect(mock.diary().filter((line) => line === 'server/discover')).toHaveLength(1);
});

test('connects to servers that ignore the probe, crash on it, fail it, or start too slowly to answer it', async () => {
  const silent = stdioMock({ ignore: ['server/discover'] }, { name: 'silent' });
  const fragile = stdioMock({ dieOn: 'server/discover' }, { name: 'fragile' });
  const slow = stdioMock({ program: 'modern.mjs', legacy: 'reject', firstDelayMs: 5200 }, { name: 'slow' });
  const silentHttp = await httpMock({ ignore: ['server/discover'] });
  const failing = await Promise.all(
    [400, 500].map((status) =>
      httpMock({
        intercept: ({ message, response }) =>
          message.method === 'server/discover' && response.writeHead(status).end('No'),
      }),
    ),
  );
  const { lease } = startPool();
  const servers = [
    silent.server,
    fragile.server,
    slow.server,
    ...[silentHttp, ...failing].map(({ url }) => remote(url)),
  ];
  const answers = await Promise.all(servers.map(async (server) => ask(await lease(server), 'echo', { text: 'hi' })));
  expect(answers).toEqual(servers.map(() => 'hi'));
  expect(silent.started()).toHaveLength(1);
  expect(fragile.running()).toHaveLength(1);
});

test('follows the changing list of a 2026 server, also after it restarts', async () => {
  const server = await modernHttp();
  const { lease, status } = startPool();
  const held = await lease(remote(server.url));
  expect(status()).toMatchObject({ protocol_version: '2026-07-28', transport: 'http' });
  server.state.extraTools.push('fresh');
  await expect.poll(() => (server.handler.notify.toolsChanged(), names(held))).toContain('fresh');
  await server.stop();
  server.state.extraTools.push('unannounced');
  await server.restart();
  await expect.poll(() => names(held)).toContain('unannounced');
});

test('cancels a call to a 2026 server, and keeps using the connection', async () => {
  const server = await modernHttp();
  const held = await startPool().lease(remote(server.url));
  const cancel = new AbortController();
  const hanging = call(held, 'hang', {}, { signal: cancel.signal });
  await expect.poll(() => server.state.calls).toEqual(['hang']);
  cancel.abort();
  expect(await hanging).toMatchObject({ kind: 'unanswered' });
  await expect.poll(() => server.state.calls).toEqual(['hang', 'aborted']);
  expect(await ask(held, 'echo')).toBe('ok');
});

test('copies marked arguments into headers, and leaves out a tool whose mark is invalid', async () => {
  const server = await modernHttp();
  const held = await startPool().lease(remote(server.url));
  expect(names(held)).not.toContain('misrouted');
  await ask(held, 'routed', { region: 'eu-west' });
  await ask(held, 'routed', { region: 'Zürich\r\nX-Evil: 1' });
  expect(server.headers.flatMap((each) => each['mcp-param-region'] ?? [])).toEqual([
    'eu-west',
    `=?base64?${Buffer.from('Zürich\r\nX-Evil: 1').toString('base64')}?=`,
  ]);
});

test('sends a second round only for a repeatable tool', async () => {
  const server = await modernHttp();
  const held = await startPool().lease(remote(server.url));
  expect(await call(held, 'rounds')).toEqual({ kind: 'unanswered', reason: expect.stringContaining('retry setting') });
  expect(await ask(held, 'read_rounds')).toBe('second round');
  expect(server.state.calls).toEqual(['rounds', 'read_rounds', 'read_rounds']);
});
