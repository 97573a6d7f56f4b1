import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fastify } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { sendEventStream } from '../../../src/api/http/sse.js';
import { fakeOpenAI } from '../../support/fake-openai.js';
import { startService } from '../../support/service.js';
import { agent, expectFailure, framesOf, obedient, openStream } from './fixtures.js';

const origin = 'https://app.example';

test('a stream arrives piece by piece with its headers, sends heartbeats while idle, and ends once when the model fails', async () => {
  const breaking = new AbortController();
  async function* pieces() {
    yield 'first\n\nline';
    if (!breaking.signal.aborted) await once(breaking.signal, 'abort');
    throw new Error('dropped');
  }
  const model = await fakeOpenAI(() => (breaking.signal.aborted ? { fail: { status: 400 } } : { pieces: pieces() }));
  const service = await startService({
    env: { OPENAI_BASE_URL: model.url, CORS_ORIGINS: origin },
    files: { 'agents/a.json': agent() },
  });
  const stream = await openStream(`${service.url}/agents/a/run`, { origin }, { message: 'hi', stream: true });

  await expect.poll(() => stream.frames().at(-1)?.data.text).toBe('first\n\nline');
  expect(Object.fromEntries(stream.response.headers)).toMatchObject({
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
    'access-control-allow-origin': origin,
    'access-control-expose-headers': expect.stringContaining('x-run-id'),
    'x-request-id': expect.any(String),
    'x-run-id': stream.frames()[0]!.data.run_id,
  });
  await expect.poll(stream.text).toMatch(/\n:\n\n$/);

  breaking.abort();
  expect(await stream.ended).toBe('ended');
  expect(stream.frames().map(({ event }) => event)).toEqual(['run.started', 'message.delta', 'run.failed']);

  const refused = await service.post('/agents/nobody/run', { message: 'hi', stream: true }, { origin });
  expectFailure(refused, 404, 'invalid_request', 'nobody');
  expect(refused.headers.get('access-control-allow-origin')).toBe(origin);
});

test('disconnecting cancels only a run that depends on its caller, and events resume from Last-Event-ID', async () => {
  const model = await fakeOpenAI(obedient);
  const service = await startService({ env: { OPENAI_BASE_URL: model.url }, files: { 'agents/a.json': agent() } });
  const url = `${service.url}/agents/a/run`;
  const statusOf = async (thread: string) =>
    (await service.get('/runs')).body.runs.find((run: any) => run.thread_id === thread)?.status;

  const kept = await openStream(url, {}, { message: 'hang', thread_id: 'kept', stream: true, background: true });
  const streamed = await openStream(url, {}, { message: 'hang', thread_id: 'streamed', stream: true });
  const waiting = new AbortController();
  const plain = fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ message: 'hang', thread_id: 'plain' }),
    signal: waiting.signal,
  });
  await expect.poll(() => model.requests.length).toBe(3);
  await expect.poll(() => kept.frames()[0]?.event).toBe('run.started');
  kept.leave();
  streamed.leave();
  waiting.abort();
  await expect(plain).rejects.toThrow('aborted');
  await expect.poll(() => statusOf('streamed')).toBe('cancelled');
  await expect.poll(() => statusOf('plain')).toBe('cancelled');
  expect(await statusOf('kept')).toBe('running');

  const { id, data } = kept.frames()[0]!;
  const events = `/runs/${data.run_id}/events`;
  const resumed = await openStream(service.url + events, { 'last-event-id': id! });
  await service.post(`/runs/${data.run_id}/cancel`);
  expect(await resumed.ended).toBe('ended');
  expect(resumed.frames().map(({ event }) => event)).toEqual(['run.cancelled']);
  expect(framesOf((await service.get(events)).text)).toEqual([...kept.frames(), ...resumed.frames()]);
  expect((await service.get(events, { 'last-event-id': resumed.frames()[0]!.id! })).status).toBe(204);
  expectFailure(await service.get(events, { 'last-event-id': 'abc' }), 400, 'invalid_request', 'last-event-id');
});

test('a client that stops reading pauses the source, and one that disconnects closes it', async () => {
  let pulled = 0;
  let released = false;
  async function* endless() {
    try {
      for (; ; pulled++) yield 'x'.repeat(65_536);
    } finally {
      released = true;
    }
  }
  const app = fastify().get('/', (_request, reply) => sendEventStream(reply, endless(), (text) => `data: ${text}\n\n`));
  onTestFinished(() => app.close());
  const request = get(await app.listen({ host: '127.0.0.1', port: 0 }));
  const [response] = await once(request, 'response');

  const isStill = async () => pulled === (await sleep(100).then(() => pulled));
  await expect.poll(isStill).toBe(true);
  const buffered = pulled;
  expect(buffered).toBeLessThan(1000);
  response.resume();
  await expect.poll(() => pulled).toBeGreaterThan(buffered);
  request.destroy();
  await expect.poll(() => released).toBe(true);
});
