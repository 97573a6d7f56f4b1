import { describe, expect, it } from 'vitest';
import { ADD, agentFile, startChatService } from '../../support/chat-service.js';
import { spawnService } from '../../support/service.js';
import { connect, GENERATIONS, INITIALIZE, rpc, STREAMS } from './clients.js';

describe.each(GENERATIONS)('a %s client', (generation) => {
  it('gets progress while the run is silent, and its answer even when the service is stopping', async () => {
    const service = await startChatService({ launch: spawnService, env: { SHUTDOWN_GRACE_SECONDS: '30' } });
    const { call } = await connect(generation, `${service.url}/mcp`);
    const updates: any[] = [];

    const result = call('run_helper', { message: `${ADD} then hold` }, { onprogress: (n: any) => updates.push(n) });
    await expect.poll(service.waiting).toBe(1);
    const before = updates.length;
    await expect.poll(() => updates.length).toBeGreaterThan(before + 1);
    const stopped = service.stop();
    await expect.poll(() => service.get('/ready').then((reply) => reply.status, String)).not.toBe(200);
    service.release();

    expect((await result).content[0].text).toBe('You said hold');
    expect(updates.map((update) => update.message)).toContain('Calling math/add');
    expect(updates.map((update) => update.progress)).toEqual(updates.map((_, index) => index + 1));
    expect(await stopped).toBe(0);
  });

  it('cancels one run, while other runs and a run with its own idempotency key finish', async () => {
    const service = await startChatService();
    const { call } = await connect(generation, `${service.url}/mcp`);
    const statusOf = async (thread: string) =>
      (await service.get('/runs')).body.runs.find((run: any) => run.thread_id === thread).status;
    const leave = new AbortController();
    const keyed = { message: 'hold', thread_id: 'keyed', idempotency_key: 'k' };

    const kept = call('run_helper', { message: 'hold' });
    const left = Promise.allSettled([
      call('run_helper', keyed, { signal: leave.signal }),
      call('run_helper', { message: 'hang', thread_id: 'plain' }, { signal: leave.signal }),
    ]);
    await expect.poll(service.waiting).toBe(3);
    leave.abort();
    await left;

    await expect.poll(() => statusOf('plain')).toBe('cancelled');
    await expect.poll(service.waiting).toBe(2);
    service.release();
    expect((await kept).content[0].text).toBe('You said hold');
    expect((await call('run_helper', keyed)).structuredContent.status).toBe('completed');
    expect(service.model.requests).toHaveLength(3);
  });
});

it('cancels the run however a 2025 client disconnects, and leaves no stream open', async () => {
  const service = await startChatService();
  const opened = await service.post('/mcp', INITIALIZE, STREAMS);
  const session = { ...STREAMS, 'mcp-session-id': opened.headers.get('mcp-session-id')! };
  const cancellation = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 0 } };
  const ways: [object, (connection: AbortController) => unknown][] = [
    [{}, (connection) => connection.abort()],
    [session, () => service.post('/mcp', cancellation, session)],
    [session, (connection) => connection.abort()],
    [session, () => service.request('DELETE', '/mcp', undefined, session)],
  ];

  for (const [headers, leave] of ways) {
    const connection = new AbortController();
    const ended = fetch(`${service.url}/mcp`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ ...rpc('tools/call', { name: 'run_helper', arguments: { message: 'hang' } }), id: 0 }),
      signal: connection.signal,
    })
      .then((reply) => reply.text())
      .catch(() => '');
    await expect.poll(service.waiting).toBe(1);
    await leave(connection);

    expect(await ended).not.toContain('data:');
    await expect.poll(async () => (await service.latestRun()).status).toBe('cancelled');
    await expect.poll(service.waiting).toBe(0);
  }
  expect(service.log()).not.toContain('"level":"error"');
});

it('serves as the tool server of another instance, which can cancel but never repeats a run', async () => {
  const inner = await startChatService();
  const outer = await startChatService({
    files: {
      'agents/mcp_servers.yaml': { servers: { inner: { url: `${inner.url}/mcp` } } },
      'agents/boss.json': agentFile({ tools: ['inner/run_helper'] }),
    },
  });

  const done = await outer.post('/agents/boss/run', { message: 'call inner_run_helper {"message":"hello"}' });
  expect(done.body.tool_calls).toMatchObject([{ status: 'ok', result: expect.stringContaining('You said hello') }]);

  const { call } = await connect('2025', `${inner.url}/mcp`);
  const _meta = { 'agent-runner/idempotency-key': 'call-1' };
  const first = await call('run_helper', { message: 'once' }, { _meta });
  const again = await call('run_helper', { message: 'once' }, { _meta });
  expect(again.structuredContent).toEqual(first.structuredContent);

  const message = 'call inner_run_helper {"message":"hang"}';
  const hung = await outer.post('/agents/boss/run', { message, background: true });
  await expect.poll(inner.waiting).toBe(1);
  await outer.post(`/runs/${hung.body.run_id}/cancel`);
  await expect.poll(async () => (await inner.latestRun()).status).toBe('cancelled');
});
