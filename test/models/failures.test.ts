import { afterEach, describe, expect, test, vi } from 'vitest';
import { errorBody } from '../../src/errors.js';
import type { Turn } from '../support/fake-provider.js';
import { ALL, failureOf, KEY, setUp } from './harness.js';

const OK = { text: 'ok' };
const fail = (status: number, message?: string, headers?: Record<string, string>) => ({
  fail: { status, message, headers },
});
const never = () => new Promise<Turn>(() => {});
const times = <T>(count: number, act: () => Promise<T>) => Promise.all(Array.from({ length: count }, act));

afterEach(() => vi.useRealTimers());

describe('retries', () => {
  test.each([408, 409, 429, 500, 529])('tries again after a %d', async (status) => {
    const { ask } = await setUp('openai', [fail(status), OK]);
    expect((await ask()).text).toBe('ok');
  });

  test.each([
    [400, 'bad', 'model_options'],
    [400, "This model's maximum context length is 8192 tokens", 'context_tokens'],
    [404, 'no such model', "model's name"],
    [307, '', 'OPENAI_BASE_URL'],
    [422, 'bad', 'refused'],
    [429, 'insufficient_quota', 'no credit'],
  ])('does not try again after a %d (%s), and names the cure', async (status, text, cure) => {
    const { ask, requests } = await setUp('openai', [fail(status, text, { location: '/elsewhere' })]);
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error', message: expect.stringContaining(cure) });
    expect(requests).toHaveLength(1);
  });

  test('gives up after three attempts', async () => {
    const { ask, requests } = await setUp('anthropic', [fail(503)]);
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error', status: 502 });
    expect(requests).toHaveLength(3);
  });

  test('refrains for as long as Retry-After asks', async () => {
    let limitedUntil: number | undefined;
    const { ask, requests } = await setUp('openai', () => {
      limitedUntil ??= Date.now() + 950;
      return Date.now() < limitedUntil ? fail(429, 'slow down', { 'retry-after': '1' }) : OK;
    });
    await ask();
    expect(requests).toHaveLength(2);
  });

  test.each([
    ['too long', '120', {}],
    ['longer than the time limit', '15', { timeout_seconds: 14 }],
  ])('passes on a wait that is %s', async (_, seconds, options) => {
    const { ask, requests } = await setUp('openai', [fail(429, 'slow down', { 'retry-after': seconds })], { options });
    expect((await failureOf(ask())).details.retryAfterSeconds).toBe(Number(seconds));
    expect(requests).toHaveLength(1);
  });

  test('tries a dropped stream again only until it has given a piece', async () => {
    function* dropAfter(...pieces: string[]) {
      yield* pieces;
      throw new Error('drop');
    }
    const turns = [{ pieces: dropAfter() }, { pieces: dropAfter('Half ') }, OK];
    const { ask, pieces, requests } = await setUp('openai', turns, { stream: true });
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error' });
    expect(pieces).toEqual(['Half ']);
    expect(requests).toHaveLength(2);
  });

  test('tries again after an error that comes inside a stream', async () => {
    const frame = 'event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}\n\n';
    const { ask, log } = await setUp('anthropic', [{ raw: { type: 'text/event-stream', chunks: [frame] } }, OK], {
      stream: true,
    });
    expect((await ask()).text).toBe('ok');
    expect(log()).toContain('Overloaded');
  });
});

describe('errors', () => {
  test.each(ALL)("keeps %s's words out of the message, and the key out of everything", async (api) => {
    const { ask, log } = await setUp(api, [fail(400, `PROVIDER-WORDS ${'.'.repeat(575)}${KEY}`)]);
    const error = await failureOf(ask());
    expect(errorBody(error, 'outside').message).not.toMatch(/PROVIDER-WORDS|127\.0\.0\.1/);
    expect(errorBody(error).message).toContain('PROVIDER-WORDS');
    expect(log()).toContain('PROVIDER-WORDS');
    expect(errorBody(error).message + log()).not.toContain(KEY.slice(0, 7));
  });

  test.each([
    ['openai', fail(401), {}, 'OPENAI_API_KEY'],
    ['anthropic', fail(403), { api_key_env: 'TEAM_KEY' }, 'TEAM_KEY'],
    ['gemini', fail(400, 'API key not valid. Please pass a valid API key.'), {}, 'GEMINI_API_KEY'],
    ['ollama', fail(404, 'model not found'), {}, 'ollama pull qwen3:8b'],
  ] as const)('says how to cure what %s rejects', async (api, turn, options, cure) => {
    const { ask } = await setUp(api, [turn], { options });
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error', message: expect.stringContaining(cure) });
  });

  test('names the variable, and not the address, of a server that hangs up', async () => {
    const { ask } = await setUp('ollama', () => Promise.reject(new Error('drop')));
    const { message } = errorBody(await failureOf(ask()));
    expect(message).toMatch(/connection.*failed.*OLLAMA_BASE_URL/);
    expect(message).not.toContain('127.0.0.1');
  });

  test('ends a call at its time limit', async () => {
    const { ask } = await setUp('openai', never, { options: { timeout_seconds: 0.1 } });
    const expected = { type: 'timeout', status: 408, message: expect.stringContaining('timeout_seconds') };
    expect(await failureOf(ask())).toMatchObject(expected);
  });

  test("hangs up when the caller cancels, and rejects with the caller's reason", async () => {
    const controller = new AbortController();
    let hungUp: AbortSignal | undefined;
    const { ask } = await setUp('openai', (_, closed) => {
      hungUp = closed;
      controller.abort('cancelled');
      return never();
    });
    expect(await failureOf(ask({ signal: controller.signal }))).toBe('cancelled');
    await expect.poll(() => hungUp?.aborted).toBe(true);
  });
});

describe('the breaker', () => {
  test('pauses one model and key after five failed calls, and resumes when the provider is back', async () => {
    let turn: Turn = fail(503);
    const { ask, models, target, requests } = await setUp('openai', () => turn);
    await times(5, () => failureOf(ask()));
    turn = OK;
    expect(models.openBreakers()).toEqual([target.id]);
    const otherOptions = { ...target, options: { temperature: 1 } };
    expect((await failureOf(ask({}, otherOptions))).details).toMatchObject({ code: 'model_breaker_open' });
    expect(requests).toHaveLength(15);

    await ask({}, { ...target, apiKey: 'another-key' } as typeof target);
    await ask({}, { ...target, id: 'openai:other', name: 'other' });

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 16_000 });
    await times(3, () => ask());
    expect(models.openBreakers()).toEqual([]);
  });

  test.each([
    ['bad requests', () => fail(400), {}],
    ['rate limits', () => fail(429, 'slow down', { 'retry-after': '60' }), {}],
    ['empty replies', () => ({ text: '' }), {}],
    ["one agent's short time limit", never, { timeout_seconds: 0.05 }],
  ])('is not tripped by %s', async (_, respond, options) => {
    const { ask, models } = await setUp('openai', respond, { options });
    await times(8, () => failureOf(ask()));
    expect(models.openBreakers()).toEqual([]);
  });

  test('is not tripped by cancellations', async () => {
    const { ask, models, requests } = await setUp('openai', never);
    const controller = new AbortController();
    const calls = times(8, () => failureOf(ask({ signal: controller.signal })));
    await expect.poll(() => requests.length).toBe(8);
    controller.abort();
    await calls;
    expect(models.openBreakers()).toEqual([]);
  });
});
