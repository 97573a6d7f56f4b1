// The Responses API and OpenAI's embeddings are sent by @langchain/openai, whose defaults differ from ours.
import { afterEach, expect, test, vi } from 'vitest';
import { parseEvents } from '../../src/runs/journal/upcast.js';
import { answered, failureOf, KEY, setUp, tool } from './harness.js';

const OK = { text: 'ok' };
const AT_GATEWAY = { isOfficial: false, options: { api: 'responses' } } as const;
const { signal } = new AbortController();

const json = (body: object, type = 'application/json') => ({ raw: { type, chunks: [JSON.stringify(body)] } });
const events = (...list: object[]) => ({
  raw: { type: 'text/event-stream', chunks: list.map((event) => `data: ${JSON.stringify(event)}\n\n`) },
});
const message = (text: string) => ({ type: 'message', content: [{ type: 'output_text', text }] });
const itemDone = (item: object) => ({ type: 'response.output_item.done', item });
const COMPLETED = { type: 'response.completed', response: { status: 'completed' } };

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("uses the Responses API at any address when model_options.api says so, with the URL's query and login", async () => {
  const { ask, received, target, url } = await setUp('responses', [OK], { ...AT_GATEWAY, apiKey: undefined });
  await ask({}, { ...target, baseUrl: `${url.replace('//', '//me:p%40ss@')}?api-version=1` } as typeof target);
  expect(received[0]).toMatchObject({
    path: '/v1/responses?api-version=1',
    headers: { authorization: `Basic ${btoa('me:p@ss')}` },
  });
});

test("does not send OpenAI's encrypted reasoning to another host", async () => {
  const tools = [tool('s/t')];
  const official = await setUp('responses', [{ thinking: 'PRIVATE-THOUGHT', calls: [{ name: 's_t' }] }]);
  const gateway = await setUp('responses', [OK], AT_GATEWAY);
  await gateway.ask({ tools, messages: answered(await official.ask({ tools })) });
  expect(gateway.lastSent()).not.toContain('PRIVATE-THOUGHT');
});

test('takes no header, address or log level from the environment, and sends no placeholder key', async () => {
  const stray = await setUp('openai', [OK]);
  for (const name of ['OPENAI_BASE_URL', 'OPENAI_API_BASE', 'LANGSMITH_GATEWAY', 'LANGCHAIN_ENDPOINT']) {
    vi.stubEnv(name, stray.url);
  }
  for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'ORGANIZATION', 'PROJECT_ID']) {
    vi.stubEnv(`OPENAI_${name}`, 'stray-value');
  }
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-stray: stray-value');
  vi.stubEnv('OPENAI_LOG', 'debug');
  vi.stubEnv('LANGCHAIN_TRACING_V2', 'true');
  vi.stubEnv('LANGCHAIN_VERBOSE', 'true');
  const printed = (['log', 'debug', 'info'] as const).map((level) => vi.spyOn(console, level));

  const chat = await setUp('responses', [OK], AT_GATEWAY);
  await chat.ask();
  const embeddings = await setUp('openai', [{}], { apiKey: undefined });
  await embeddings.models.embed(embeddings.target, ['a'], signal);

  const always = ['connection', 'content-length', 'content-type', 'host', 'user-agent'];
  expect(Object.keys(chat.received[0]!.headers).sort()).toEqual(['authorization', ...always]);
  expect(chat.received[0]!.headers.authorization).toBe(`Bearer ${KEY}`);
  expect(Object.keys(embeddings.received[0]!.headers).sort()).toEqual(always);
  expect(stray.requests).toEqual([]);
  for (const spy of printed) expect(spy).not.toHaveBeenCalled();
});

test.each([
  [
    'response.failed',
    { type: 'response.failed', response: { status: 'failed', error: { code: 'invalid_prompt', message: 'WHY' } } },
  ],
  ['an error event', { type: 'error', code: 'invalid_prompt', message: 'WHY' }],
  ['a nested error', { error: { code: 'invalid_prompt', message: 'WHY' } }],
])('reports %s in a stream, and does not retry an invalid request', async (_, event) => {
  const { ask, requests } = await setUp('responses', [events(event)], { stream: true });
  const expected = { message: expect.stringContaining('HTTP 400'), details: { providerText: 'WHY (invalid_prompt)' } };
  expect(await failureOf(ask())).toMatchObject(expected);
  expect(requests).toHaveLength(1);
});

test('keeps an error whose text mentions a time-out as the HTTP error that it is', async () => {
  const { ask } = await setUp('responses', [{ fail: { status: 400, message: 'The upload timed out' } }]);
  expect((await failureOf(ask())).details.providerText).toContain('The upload timed out');
});

test('keeps reasoning items separate, and each text with its phase', async () => {
  const reasoning = (id: string) => ({ type: 'reasoning', id, summary: [], encrypted_content: `openai:${id}` });
  const turn = events(
    itemDone(reasoning('a')),
    itemDone(reasoning('b')),
    { type: 'response.output_text.delta', delta: 'Looking.' },
    itemDone({ ...message('Looking.'), phase: 'commentary' }),
    COMPLETED,
  );
  const { ask } = await setUp('responses', [turn], { stream: true });
  expect((await ask()).message.parts).toEqual([
    { type: 'reasoning', provider_data: { provider: 'openai', data: reasoning('a') } },
    { type: 'reasoning', provider_data: { provider: 'openai', data: reasoning('b') } },
    { type: 'text', text: 'Looking.', provider_data: { provider: 'openai', data: { phase: 'commentary' } } },
  ]);
});

test('returns a reply to an output schema as it is, even if it is not JSON', async () => {
  const outputSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
  const { ask, requests } = await setUp('responses', [{ text: 'Here: {"n":1}' }]);
  expect((await ask({ outputSchema })).text).toBe('Here: {"n":1}');
  expect(requests).toHaveLength(1);
});

test.each([false, true])('accepts a whole reply of any content type (stream %s)', async (stream) => {
  const turn = json({ status: 'completed', output: [message('All.')] }, 'text/plain');
  const { ask } = await setUp('responses', [turn], { stream });
  expect((await ask()).text).toBe('All.');
});

test('reads a last event that has no line breaks', async () => {
  const turn = events({ type: 'response.output_text.delta', delta: 'All.' });
  turn.raw.chunks.push(`data: ${JSON.stringify(COMPLETED)}`);
  const { ask } = await setUp('responses', [turn], { stream: true });
  expect(await ask()).toMatchObject({ text: 'All.', finish: 'stop' });
});

test('ignores a malformed OPENAI_CUSTOM_HEADERS, and leaves it set', async () => {
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'not a name: value');
  for (const stream of [false, true]) {
    const { ask } = await setUp('responses', [OK], { stream });
    expect((await ask()).text).toBe('ok');
  }
  const { models, target } = await setUp('openai', [{}]);
  expect(await models.embed(target, ['a'], signal)).toHaveLength(1);
  expect(process.env.OPENAI_CUSTOM_HEADERS).toBe('not a name: value');
});

test.each(['event: ping\n\n', 'data:\n\n', 'data: {"type":"keepalive","response":null}\n\n'])(
  'skips the keep-alive event %j',
  async (keepAlive) => {
    const turn = events({ type: 'response.output_text.delta', delta: 'All.' }, COMPLETED);
    turn.raw.chunks.splice(1, 0, keepAlive);
    const { ask } = await setUp('responses', [turn], { stream: true });
    expect(await ask()).toMatchObject({ text: 'All.', finish: 'stop' });
  },
);

test('accepts a stream in reply to a request for a whole response', async () => {
  const completed = { ...COMPLETED, response: { status: 'completed', output: [message('All.')] } };
  const { ask } = await setUp('responses', [events({ type: 'response.output_text.delta', delta: 'All.' }, completed)]);
  expect(await ask()).toMatchObject({ text: 'All.', finish: 'stop' });
});

test('replays the reasoning items and phases of a message stored in format 1, in order', async () => {
  const reasoning = (id: string) => ({ type: 'reasoning', id, summary: [], encrypted_content: `openai:${id}` });
  const stored = {
    role: 'assistant',
    text: 'Looking.',
    calls: [{ id: 'ours', provider_id: 'call_1', server: 's', tool_name: 't', arguments: { q: 'x' } }],
    native: {
      provider: 'openai',
      data: [{ own: reasoning('a') }, { text: 8, own: { phase: 'commentary' } }, { own: reasoning('b') }, { call: 0 }],
    },
  };
  const data = JSON.stringify({ type: 'message.completed', at: 1, message: stored });
  const [event] = parseEvents([{ format: 1, data }] as any);

  const { ask, requests } = await setUp('responses', [OK]);
  await ask({ tools: [tool('s/t')], messages: answered(event as any) });
  expect(requests).toHaveLength(1);
  expect(requests[0].input).toEqual([
    { role: 'user', content: 'Hello' },
    reasoning('a'),
    { role: 'assistant', content: 'Looking.', phase: 'commentary' },
    reasoning('b'),
    { type: 'function_call', call_id: 'call_1', name: 's_t', arguments: '{"q":"x"}' },
    { type: 'function_call_output', call_id: 'call_1', output: 'done' },
  ]);
});

test('embeds a text with its line breaks, as floats', async () => {
  const { models, target, requests } = await setUp('openai', [{}]);
  await models.embed(target, ['a\nb'], signal);
  expect(requests).toEqual([{ model: 'local-model', input: ['a\nb'], encoding_format: 'float' }]);
});

test('makes three attempts at embeddings, and hangs up when the caller cancels', async () => {
  const failing = await setUp('openai', [{ fail: { status: 503 } }]);
  expect(await failureOf(failing.models.embed(failing.target, ['a'], signal))).toMatchObject({
    type: 'ai_request_error',
  });
  expect(failing.requests).toHaveLength(3);

  const controller = new AbortController();
  let hungUp: AbortSignal | undefined;
  const { models, target } = await setUp('openai', (_, closed) => {
    hungUp = closed;
    controller.abort('cancelled');
    return new Promise(() => {});
  });
  expect(await failureOf(models.embed(target, ['a'], controller.signal))).toBe('cancelled');
  await expect.poll(() => hungUp?.aborted).toBe(true);
});
