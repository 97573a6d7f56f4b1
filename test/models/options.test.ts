import { afterEach, describe, expect, test, vi } from 'vitest';
import { ALL, failureOf, KEY, setUp, tool, user } from './harness.js';

const OK = [{ text: 'ok' }];

/** A request without its conversation. */
function settings({
  messages: _m,
  input: _i,
  contents: _c,
  system: _s,
  instructions: _n,
  systemInstruction: _y,
  ...rest
}: any) {
  return rest;
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['openai', { model: 'local-model', stream: false, top_p: 0.8 }],
  [
    'responses',
    { model: 'gpt-5.5', stream: false, top_p: 0.8, store: false, include: ['reasoning.encrypted_content'] },
  ],
  ['anthropic', { model: 'claude-haiku-4-5', stream: false, top_p: 0.8, max_tokens: 64_000 }],
  ['gemini', { generationConfig: { topP: 0.8 } }],
  ['ollama', { model: 'qwen3:8b', stream: false, options: { top_p: 0.8, num_ctx: 16_384 } }],
] as const)('sends %s no sampling setting but the one that is configured', async (api, expected) => {
  const { ask, requests } = await setUp(api, OK, { options: { top_p: 0.8 } });
  await ask();
  expect(settings(requests[0])).toEqual(expected);
});

test.each([
  ['openai', { temperature: 0, max_tokens: 50 }],
  ['responses', { temperature: 0, max_output_tokens: 50 }],
  ['anthropic', { temperature: 0, max_tokens: 50 }],
  ['gemini', { generationConfig: { temperature: 0, maxOutputTokens: 50 } }],
  ['ollama', { options: { temperature: 0, num_predict: 50 } }],
] as const)('sends %s the options under its own names', async (api, expected) => {
  const { ask, requests } = await setUp(api, OK, { options: { temperature: 0, max_tokens: 50 } });
  await ask();
  expect(requests[0]).toMatchObject(expected);
});

test('names the option that a model is known to refuse, without calling it', async () => {
  const { ask, requests } = await setUp('anthropic', OK, { name: 'claude-opus-5', options: { temperature: 0.2 } });
  expect(await failureOf(ask())).toMatchObject({
    type: 'agent_config_error',
    message: expect.stringContaining('temperature'),
  });
  expect(requests).toEqual([]);
});

test('leaves out default sampling values for a model that accepts no others', async () => {
  const options = { temperature: 1, top_p: 1 };
  const { ask, requests } = await setUp('anthropic', OK, { name: 'claude-sonnet-5-6', options });
  await ask();
  expect(settings(requests[0])).toEqual({ model: 'claude-sonnet-5-6', stream: false, max_tokens: 64_000 });
});

describe('openai', () => {
  test('uses Chat Completions at OpenAI itself when model_options.api says so', async () => {
    const { ask, received } = await setUp('openai', OK, {
      isOfficial: true,
      name: 'gpt-5.5',
      options: { api: 'chat' },
    });
    await ask();
    expect(received[0]!.path).toBe('/v1/chat/completions');
  });

  test('names model_options.api when a server asks for the Responses API', async () => {
    const { ask } = await setUp('openai', [{ fail: { status: 400, message: 'Please use /v1/responses instead.' } }]);
    expect((await failureOf(ask())).message).toContain('model_options.api');
  });

  test.each([
    ['o4-mini', 'max_completion_tokens'],
    ['gpt-5.5', 'max_completion_tokens'],
    ['gpt-5-chat-latest', 'max_tokens'],
  ])('sends %s at a gateway its limit as %s', async (name, parameter) => {
    const { ask, requests } = await setUp('openai', OK, { name, options: { max_tokens: 9 } });
    await ask();
    expect(settings(requests[0])).toEqual({ model: name, stream: false, [parameter]: 9 });
  });

  test('needs no key at another address, and uses Chat Completions there whatever the model', async () => {
    const { ask, received } = await setUp('openai', OK, { apiKey: undefined, name: 'gpt-5.3-codex' });
    await ask();
    expect(received[0]!.path).toBe('/v1/chat/completions');
    expect(received[0]!.headers).not.toHaveProperty('authorization');
  });

  test('uses Chat Completions and max_completion_tokens for an older model at OpenAI itself', async () => {
    const { ask, requests } = await setUp('openai', OK, {
      isOfficial: true,
      name: 'gpt-4.1',
      options: { max_tokens: 9 },
    });
    await ask();
    expect(settings(requests[0])).toEqual({ model: 'gpt-4.1', stream: false, max_completion_tokens: 9 });
  });

  test.each([
    ['max_tokens', "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."],
    ['stream_options', 'Extra inputs are not permitted: stream_options'],
  ])('learns once that a server refuses %s', async (parameter, message) => {
    const respond = (body: any) => (parameter in body ? { fail: { status: 400, message } } : OK[0]!);
    const { ask, requests } = await setUp('openai', respond, { stream: true, options: { max_tokens: 9 } });
    await ask();
    await ask();
    expect(requests.map((body) => parameter in body)).toEqual([true, false, false]);
    expect(requests[2].max_tokens ?? requests[2].max_completion_tokens).toBe(9);
  });

  test("keeps a base URL's query, and sends its login as basic authentication", async () => {
    const { ask, received, target, url } = await setUp('openai', OK, { apiKey: undefined });
    await ask({}, { ...target, baseUrl: `${url.replace('//', '//me:p%40ss@')}/?api-version=1` } as typeof target);
    expect(received[0]).toMatchObject({
      path: '/v1/chat/completions?api-version=1',
      headers: { authorization: `Basic ${btoa('me:p@ss')}` },
    });
  });
});

test.each([
  ['anthropic', '/v1/'],
  ['gemini', '/v1beta'],
  ['ollama', '/v1'],
] as const)('accepts a base URL for %s that ends in %s', async (api, end) => {
  const { ask, target, url } = await setUp(api, OK);
  expect((await ask({}, { ...target, baseUrl: url + end } as typeof target)).text).toBe('ok');
});

test.each(ALL)('%s takes no key, address or tracing from the environment', async (api) => {
  const stray = await setUp('openai', OK);
  for (const name of [
    'OPENAI_BASE_URL',
    'ANTHROPIC_BASE_URL',
    'OLLAMA_BASE_URL',
    'LANGSMITH_ENDPOINT',
    'LANGSMITH_GATEWAY',
  ]) {
    vi.stubEnv(name, stray.url);
  }
  for (const name of [
    'OPENAI_API_KEY',
    'OPENAI_ORGANIZATION',
    'ANTHROPIC_API_KEY',
    'GOOGLE_API_KEY',
    'GOOGLE_CLOUD_CREDENTIALS',
  ]) {
    vi.stubEnv(name, 'stray-value');
  }
  vi.stubEnv('LANGSMITH_TRACING', 'true');
  vi.stubEnv('LANGCHAIN_CALLBACKS_BACKGROUND', 'false');
  const { ask, received } = await setUp(api, OK);
  await ask();
  expect(JSON.stringify(received)).toContain(KEY);
  expect(JSON.stringify(received)).not.toContain('stray-value');
  expect(stray.requests).toEqual([]);
});

describe('ollama', () => {
  const prompt = { messages: [user('word '.repeat(7200))], tools: [tool('s/t')] };

  test('asks for a window that holds 9,000 tokens when none is configured', async () => {
    const { ask, requests, models, target } = await setUp('ollama', OK);
    expect((await ask(prompt)).warnings).toEqual([]);
    expect(requests[0].options.num_ctx).toBe(models.chat(target).contextTokens);
  });

  test('warns when the prompt overflows the window, although Ollama counts only what it kept', async () => {
    const { ask, requests } = await setUp('ollama', OK, { options: { num_ctx: 4096 } });
    expect((await ask(prompt)).warnings).toEqual([expect.stringMatching(/4096 tokens.*num_ctx/)]);
    expect(requests[0].options.num_ctx).toBe(4096);
  });

  test('warns when its own count reaches the window', async () => {
    const full = { text: 'ok', usage: { prompt_tokens: 4096, completion_tokens: 1 } };
    const { ask } = await setUp('ollama', [full], { options: { num_ctx: 4096 } });
    expect((await ask()).warnings).toHaveLength(1);
  });
});
