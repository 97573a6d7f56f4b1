import { expect, test } from 'vitest';
import { openStream } from '../runs/bank.js';
import { fakeAnthropic } from '../support/fake-anthropic.js';
import { fakeOpenAI, type Turn } from '../support/fake-openai.js';
import { startService } from '../support/service.js';
import { otlpReceiver } from '../telemetry/otlp-receiver.js';
import { newModels, setUp, tool, user } from './harness.js';

/** A long `Retry-After` ends a call after its first attempt. */
const busy = (status: number, seconds = 60): Turn => ({ fail: { status, headers: { 'retry-after': `${seconds}` } } });

function* cutOff() {
  yield 'Half ';
  throw new Error('The socket is dropped.');
}

/** Each model answers as its name says. */
const TURNS: Record<string, () => Turn> = {
  up: () => ({ text: 'Here.' }),
  down: () => busy(503),
  limited: () => busy(429, 30),
  locked: () => ({ fail: { status: 401 } }),
  absent: () => ({ fail: { status: 404 } }),
  retired: () => ({ fail: { status: 400, message: 'The model `retired` does not exist.' } }),
  strict: () => ({ fail: { status: 400 } }),
  refuses: () => ({ finish: 'content_filter' }),
  cut: () => ({ pieces: cutOff() }),
};

async function chain(names: string[], options: object[] = []) {
  const fake = await fakeOpenAI(({ model }) => TURNS[model]!());
  const [first, ...fallbacks]: any[] = names.map((name, index) => {
    return { id: `openai:${name}`, provider: 'openai', name, baseUrl: fake.url, options: options[index] ?? {} };
  });
  const model = newModels().models.chat({ ...first, fallbacks });
  const { signal } = new AbortController();
  return {
    fake,
    model,
    asked: () => fake.requests.map((request) => request.model),
    ask: (more = {}) => model.complete({ system: 'Be brief.', messages: [user('Hello')], tools: [], signal, ...more }),
  };
}

test('fallbacks are tried in order, whatever fails but the request, and each failure is a warning', async () => {
  const { ask, asked } = await chain(['locked', 'absent', 'strict', 'down', 'up', 'limited']);
  const { model, warnings } = await ask();
  expect([model, asked()]).toEqual(['openai:up', ['locked', 'absent', 'strict', 'down', 'up']]);
  expect(warnings.map((warning) => /^The fallback 'openai:up' answered.*HTTP (\d+)/.exec(warning)?.[1])).toEqual([
    '401',
    '404',
    '400',
    '503',
  ]);
});

test('an unknown model is no fault of the request, even with status 400', async () => {
  expect((await (await chain(['retired', 'up'])).ask()).model).toBe('openai:up');
});

test.each(['strict', 'refuses'])('no fallback is tried after the model %s', async (name) => {
  const { ask, asked } = await chain([name, 'up']);
  await ask().catch(() => {});
  expect(asked()).toEqual([name]);
});

test('when all fail, the error is transient if any may come back, with the shortest wait', async () => {
  await expect((await chain(['locked', 'down', 'limited'])).ask()).rejects.toMatchObject({
    message: expect.stringMatching(/HTTP 503.*HTTP 401.*HTTP 429/),
    details: { transient: true, retryAfterSeconds: 30 },
  });
  await expect((await chain(['locked', 'strict'])).ask()).rejects.toMatchObject({
    message: expect.stringMatching(/HTTP 401.*HTTP 400/),
    details: { transient: false },
  });
});

test('a model whose breaker is open is not asked, and its fallback still is', async () => {
  const { ask, asked } = await chain(['down', 'up']);
  for (let turn = 0; turn < 12; turn++) expect((await ask()).model).toBe('openai:up');
  expect(asked().slice(-3)).toEqual(['up', 'up', 'up']);
});

test('a second answer is never appended to text that the caller already has', async () => {
  const pieces: string[] = [];
  const { ask, asked } = await chain(['cut', 'up']);
  await expect(ask({ onText: (piece: string) => pieces.push(piece) })).rejects.toMatchObject({
    details: { transient: true },
  });
  expect([pieces, asked()]).toEqual([['Half '], ['cut']]);
});

test('text that may start over does so with a fallback', async () => {
  const { ask } = await chain(['cut', 'up'], [{ timeout_seconds: 0.2 }]);
  expect((await ask({ onText() {}, mayRestart: true })).model).toBe('openai:up');
});

test.each([
  ['temperature', 0, "Unsupported value: 'temperature' does not support 0 with this model."],
  ['reasoning_effort', 'low', 'Unrecognized request argument supplied: reasoning_effort'],
  ['max_tokens', 32_000, 'max_tokens is too large: 32000. This model supports at most 16384 completion tokens.'],
])('a fallback that refuses %s runs without it', async (option, value, message) => {
  const { ask, target, requests } = await setUp('openai', (body) => {
    if (body.model !== 'second') return busy(503);
    return option in body ? { fail: { status: 400, message } } : TURNS.up!();
  });
  const fallback = { ...target, id: 'openai:second', name: 'second', options: { top_p: 0.5, [option]: value } };
  const { warnings } = await ask({}, { ...target, fallbacks: [fallback] });
  expect([warnings.at(-1), requests.at(-1).top_p]).toEqual([expect.stringContaining(option), 0.5]);
});

test('a Claude fallback runs without the sampling options that it is known to refuse', async () => {
  const { ask, target, requests } = await setUp('anthropic', ({ model }) =>
    /5-6/.test(model) ? TURNS.up!() : busy(529),
  );
  const name = 'claude-sonnet-5-6';
  const fallback = { ...target, id: `anthropic:${name}`, name, options: { temperature: 0, top_p: 0.5 } };
  expect((await ask({}, { ...target, fallbacks: [fallback] })).model).toBe(fallback.id);
  expect(requests).toHaveLength(2);
});

test('a fallback that cannot take the tools is a warning, and is skipped', async () => {
  const tools = Array.from({ length: 129 }, (_, index) => tool(`s/t${index}`));
  const [claude, gpt] = [await fakeAnthropic(() => busy(529)), await fakeOpenAI(TURNS.up!)];
  const target = (provider: string, baseUrl: string): any => {
    return { id: `${provider}:m`, provider, name: 'm', baseUrl, apiKey: 'key', options: {} };
  };
  const model = newModels().models.chat({ ...target('anthropic', claude.url), fallbacks: [target('openai', gpt.url)] });
  expect(model.checkTools(tools)).toEqual([expect.stringMatching(/^A fallback cannot be used.*at most 128/)]);
  const request = { system: '', messages: [user('Hello')], tools, signal: new AbortController().signal };
  await expect(model.complete(request)).rejects.toMatchObject({ details: { transient: true } });
  expect(gpt.requests).toEqual([]);
});

test("a run goes on with another provider for one turn, with that fallback's own options, price and span", async () => {
  let turns = 0;
  const gateway = await fakeOpenAI(() => (turns++ === 0 ? busy(503) : { text: 'It is 3.' }));
  const claude = await fakeAnthropic(() => ({ calls: [{ name: 'math_add', args: { a: 1, b: 2 } }] }));
  const receiver = await otlpReceiver();
  const service = await startService({
    env: {
      ANTHROPIC_BASE_URL: claude.url,
      ANTHROPIC_API_KEY: 'key-of-anthropic',
      GATEWAY: 'key-of-gateway',
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: receiver.url,
    },
    files: {
      'agents/sum.json': {
        system_prompt: 'Add.',
        tools: ['math'],
        model: 'openai:m',
        model_options: {
          base_url: gateway.url,
          api_key_env: 'GATEWAY',
          headers: { 'X-Route': '${GATEWAY}' },
          api: 'chat',
          max_tokens: 77,
          price: { input: 1000, output: 0 },
        },
        fallback_models: ['gemini:m', { model: 'anthropic:claude-haiku-4-5', model_options: { temperature: 0.5 } }],
      },
    },
  });
  expect((await service.get('/agents/sum')).body).toMatchObject({
    ready: true,
    messages: [expect.stringContaining('fallback gemini:m: Missing GEMINI_API_KEY')],
  });

  const events = await (await openStream(service, '/agents/sum/run', { message: '1 + 2?', stream: true })).ended;
  const answered = events.filter(({ type }) => type === 'message.completed').map(({ model }) => model);
  expect(answered).toEqual(['anthropic:claude-haiku-4-5', 'openai:m']);
  expect(events.at(-1).run).toMatchObject({
    message: 'It is 3.',
    metadata: {
      model: 'openai:m',
      cost_usd: 0.010035,
      warnings: expect.arrayContaining([expect.stringContaining('503')]),
    },
  });
  expect(gateway.received[0]!.headers['x-route']).toBe('key-of-gateway');
  expect(claude.requests).toMatchObject([{ max_tokens: 77, temperature: 0.5 }]);
  expect(JSON.stringify(claude.received)).not.toContain('key-of-gateway');

  await service.stop();
  const at = (url: string) => ({ 'server.address': '127.0.0.1', 'server.port': Number(new URL(url).port) });
  expect(receiver.spans().filter(({ name }) => name.startsWith('chat'))).toMatchObject([
    { name: 'chat m', failed: true, attributes: at(gateway.url) },
    {
      name: 'chat claude-haiku-4-5',
      attributes: {
        ...at(claude.url),
        'gen_ai.provider.name': 'anthropic',
        'gen_ai.response.model': expect.any(String),
      },
    },
    { name: 'chat m', attributes: { 'agent_runner.cost_usd': 0.01, 'gen_ai.usage.cache_read.input_tokens': 0 } },
  ]);
});

test('a thread is trimmed for a fallback with a smaller window, and a script can be the last resort', async () => {
  let state = 'up';
  const fake = await fakeOpenAI(({ model }) => (state === 'up' || model === state ? TURNS.up!() : busy(503)));
  const small = { model: 'openai:small', model_options: { context_tokens: 1000 } };
  const service = await startService({
    env: { OPENAI_BASE_URL: fake.url },
    files: {
      'agents/a.json': { system_prompt: 'Talk.', model: 'openai:big', fallback_models: [small, 'script:sorry.json'] },
      'agents/sorry.json': { rules: [{ reply: 'Try later.' }] },
    },
  });
  const say = async (message: string) => (await service.post('/agents/a/run', { message, thread_id: 't' })).body;
  await say('word '.repeat(2000));
  state = 'small';
  expect((await say('And now?')).message).toBe('Here.');
  expect(fake.requests.at(-1).model).toBe('small');
  for (const request of fake.requests.filter(({ model }) => model === 'small')) {
    expect(JSON.stringify(request.messages).length).toBeLessThan(3000);
  }
  state = 'down';
  expect((await say('Still?')).message).toBe('Try later.');
});
