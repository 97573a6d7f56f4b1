import { expect, test, vi } from 'vitest';
import { event, type Exchange, httpMock, openStream, sendJson } from '../servers/http.js';
import { ask, askJson, call, remote, SECRET, startPool, stdioMock } from '../support.js';

const failWith = (code: number, message: string) => (exchange: Exchange) =>
  sendJson(exchange.response, 200, { jsonrpc: '2.0', id: exchange.message.id, error: { code, message } });
const answer =
  (status: number, headers = {}) =>
  (exchange: Exchange) =>
    exchange.response.writeHead(status, headers).end();

test.each<[string, string, (exchange: Exchange) => unknown]>([
  ['drops the socket', 'unanswered', ({ response }) => response.destroy()],
  ['ends the stream with no reply', 'unanswered', ({ response }) => openStream(response).end()],
  [
    'breaks off in mid-reply',
    'unanswered',
    ({ response }) => (openStream(response).write('data: {"js', () => response.destroy()), true),
  ],
  [
    'answers with a web page',
    'unanswered',
    ({ response }) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>'),
  ],
  [
    'answers with half a JSON document',
    'unanswered',
    ({ response }) => response.writeHead(200, { 'content-type': 'application/json' }).end('{'),
  ],
  [
    'sends an event without end',
    'unanswered',
    ({ response }) => openStream(response).write(`data: ${'x'.repeat(34_000_000)}`) || true,
  ],
  ['redirects with 303', 'unanswered', answer(303, { location: '/mcp' })],
  ...[408, 409, 421, 500, 502, 503, 504].map((status): any => [`answers ${status}`, 'unanswered', answer(status)]),
  ["relays a proxy's time-out", 'unanswered', failWith(-32001, 'MCP error -32001: Request timed out')],
  ...[400, 401, 403, 413, 429].map((status): any => [`answers ${status}`, 'not_sent', answer(status)]),
  [
    'answers 400 about a session of its own',
    'not_sent',
    ({ response }) => response.writeHead(400).end('No browser session'),
  ],
  ['answers with a JSON-RPC error', 'result', failWith(-32603, 'shelf is locked')],
])('a server that %s gets the call once, and the outcome is %s', async (_what, kind, misbehave) => {
  const mock = await httpMock({ intercept: (exchange) => exchange.tool === 'increment' && misbehave(exchange) });
  const held = await startPool().lease(remote(mock.url, {}, { retry: 'always', call_timeout_seconds: 3600 }));
  expect(await call(held, 'increment')).toMatchObject({ kind });
  expect(await ask(held, 'echo', { text: 'next' })).toBe('next');
  expect(mock.seen('increment')).toHaveLength(1);
});

test('resumes a broken reply stream with a GET, and does not post the call again', async () => {
  const mock = await httpMock({
    intercept({ tool, request, response }): unknown {
      if (tool === 'increment') return openStream(response).end('id: e1\nretry: 10\ndata: \n\n');
      if (request.headers['last-event-id'] !== 'e1') return false;
      const { id } = mock.seen('increment')[0]!.message;
      return openStream(response).end(
        event({ jsonrpc: '2.0', id, result: { content: [{ type: 'text', text: '1' }] } }),
      );
    },
  });
  expect(await ask(await startPool().lease(remote(mock.url)), 'increment')).toBe('1');
  expect(mock.seen('increment')).toHaveLength(1);
});

test('a call to a server that is down is not sent', async () => {
  const mock = await httpMock({ intercept: ({ response }) => void response.setHeader('connection', 'close') });
  const held = await startPool().lease(remote(mock.url));
  await expect.poll(() => mock.streams.size).toBe(1);
  await mock.stop();
  expect(await call(held, 'echo')).toEqual({
    kind: 'not_sent',
    reason: expect.stringContaining('ECONNREFUSED'),
    transient: true,
  });
});

test('a process that dies during a call leaves its outcome open, and the next call gets a new process', async () => {
  const mock = stdioMock();
  const held = await startPool().lease(mock.server);
  const before = held.connectionId();
  expect(await call(held, 'crash')).toEqual({
    kind: 'unanswered',
    reason: "MCP server 'mock': 'node' exited with code 7.",
  });
  expect(held.connectionId()).not.toBe(before);
  expect(await ask(held, 'echo', { text: 'again' })).toBe('again');
  expect(mock.diary().filter((line) => line === 'effect')).toHaveLength(1);
});

test('a call whose process died while its intent was being stored goes to the next process', async () => {
  const mock = stdioMock();
  const { lease, status } = startPool();
  const held = await lease(mock.server);
  const beforeSend = vi
    .fn(async () => {})
    .mockImplementationOnce(async () => {
      process.kill(mock.started()[0]!, 'SIGKILL');
      await expect.poll(() => status().state).toBe('failed');
    });
  expect(await ask(held, 'echo', { text: 'once' }, { beforeSend })).toBe('once');
  expect(beforeSend).toHaveBeenCalledTimes(2);
});

test('sends nothing when the intent cannot be stored, or the run is cancelled first', async () => {
  const mock = await httpMock();
  const { lease, status } = startPool();
  const held = await lease(remote(mock.url));
  await expect(call(held, 'echo', {}, { beforeSend: () => Promise.reject(new Error('disk full')) })).rejects.toThrow(
    'disk full',
  );
  const cancel = new AbortController();
  const options = { signal: cancel.signal, beforeSend: vi.fn(async () => cancel.abort()) };
  expect(await call(held, 'echo', {}, options)).toMatchObject({ kind: 'not_sent' });
  expect(await call(held, 'echo', {}, options)).toMatchObject({ kind: 'not_sent' });
  expect(options.beforeSend).toHaveBeenCalledOnce();
  expect(mock.seen('echo')).toEqual([]);
  expect(status().calls_in_flight).toBe(0);
});

test('a call carries its key and trace, and its arguments as given', async () => {
  const mock = await httpMock();
  const args = JSON.parse('{"text":"x","DateSent<":"2026","__proto__":{"a":1}}');
  await ask(await startPool().lease(remote(mock.url)), 'echo', args, {
    idempotencyKey: 'k1',
    traceparent: '00-a-b-01',
  });
  const { params } = mock.seen('echo')[0]!.message;
  expect(params._meta).toMatchObject({ 'agent-runner/idempotency-key': 'k1', traceparent: '00-a-b-01' });
  expect(JSON.stringify(params.arguments)).toBe(JSON.stringify(args));
});

test('a timeout leaves the outcome open, tells the server, frees the socket and keeps the connection', async () => {
  const mock = await httpMock();
  const { lease, status } = startPool();
  const held = await lease(remote(mock.url, {}, { call_timeout_seconds: 0.5 }));
  const before = held.connectionId();
  expect(await call(held, 'hang')).toEqual({
    kind: 'unanswered',
    reason: expect.stringContaining('call_timeout_seconds'),
  });
  await expect.poll(() => mock.seen('notifications/cancelled')).toHaveLength(1);
  await expect.poll(() => mock.seen('hang').every(({ response }) => response.destroyed)).toBe(true);
  expect([status().state, held.connectionId()]).toEqual(['connected', before]);
});

test('progress extends the timeout and is redacted, and the run can still cancel the call', async () => {
  const mock = await httpMock();
  const held = await startPool().lease(remote(mock.url, {}, { call_timeout_seconds: 1.5 }));
  const onProgress = vi.fn();
  const [finite, endless] = await Promise.all([
    ask(held, 'slow', { ms: 100, steps: 18, message: `using ${SECRET}` }, { onProgress }),
    call(held, 'slow', { ms: 100, steps: 300 }, { signal: AbortSignal.timeout(1800) }),
  ]);
  expect(finite).toBe('done');
  expect(onProgress).toHaveBeenCalledWith({ progress: 17, total: 18, message: 'using [redacted]' });
  expect(endless).toEqual({ kind: 'unanswered', reason: 'The call was cancelled.' });
});

test("a call may outlast the SDK's default timeout of one minute", async () => {
  const mock = await httpMock();
  const held = await startPool().lease(remote(mock.url, {}, { call_timeout_seconds: 120 }));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  try {
    const settled = vi.fn();
    const hanging = call(held, 'hang').finally(settled);
    await vi.advanceTimersByTimeAsync(119_000);
    expect(settled).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(2000);
    expect(await hanging).toMatchObject({ kind: 'unanswered' });
  } finally {
    vi.useRealTimers();
  }
});

test("cancelling one run's call reaches the server, and another run's call finishes", async () => {
  const mock = stdioMock();
  const { lease } = startPool();
  const [leaving, staying] = await Promise.all([lease(mock.server, { run: 'a' }), lease(mock.server, { run: 'b' })]);
  const cancel = new AbortController();
  const cancelled = call(leaving, 'hang', {}, { signal: cancel.signal });
  await expect.poll(mock.diary).toContain('tools/call');
  const finished = ask(staying, 'slow', { ms: 100 });
  cancel.abort();
  expect([await cancelled, await finished]).toMatchObject([{ kind: 'unanswered' }, 'done']);
  const seen: any[] = await askJson(staying, 'seen');
  const { id } = seen.find((message) => message.params?.name === 'hang');
  expect(seen).toContainEqual(
    expect.objectContaining({ method: 'notifications/cancelled', params: expect.objectContaining({ requestId: id }) }),
  );
});
