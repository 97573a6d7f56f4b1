import { describe, expect, test } from 'vitest';
import { errorBody } from '../../src/errors.js';
import type { Turn } from '../support/fake-provider.js';
import { ALL, failureOf, KEY, setUp } from './harness.js';

const OK = { text: 'ok' };
const fail = (status: number, message?: string, headers?: Record<string, string>) => ({
  fail: { status, message, headers },
});
const never = () => new Promise<Turn>(() => {});

describe.each(['openai', 'responses'] as const)('retries of %s', (api) => {
  test.each([408, 409, 429, 500, 529])('tries again after a %d', async (status) => {
    const { ask } = await setUp(api, [fail(status), OK]);
    expect((await ask()).text).toBe('ok');
  });

  test.each([
    [400, 'bad', 'model_options'],
    [400, "This model's maximum context length is 8192 tokens", 'context_tokens'],
    [404, 'no such model', "model's name"],
    [307, '', 'OPENAI_BASE_URL'],
    [422, 'bad', 'refused'],
    [429, 'insufficient_quota', 'no credit'],
  ])('does not try again after a %d (%s), and says what to do', async (status, text, advice) => {
    const { ask, requests } = await setUp(api, [fail(status, text, { location: '/elsewhere' })]);
    expect(await failureOf(ask())).toMatchObject({
      type: 'ai_request_error',
      message: expect.stringContaining(advice),
    });
    expect(requests).toHaveLength(1);
  });

  test('gives up after three attempts', async () => {
    const { ask, requests } = await setUp(api, [fail(503)]);
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error', status: 502 });
    expect(requests).toHaveLength(3);
  });

  test('waits for as long as Retry-After asks', async () => {
    let limitedUntil: number | undefined;
    const { ask, requests } = await setUp(api, () => {
      limitedUntil ??= Date.now() + 950;
      return Date.now() < limitedUntil ? fail(429, 'slow down', { 'retry-after': '1' }) : OK;
    });
    await ask();
    expect(requests).toHaveLength(2);
  });

  test.each([
    ['too long', '120', {}],
    ['longer than the time limit', '15', { timeout_seconds: 14 }],
  ])('tells the caller of a wait that is %s', async (_, seconds, options) => {
    const { ask, requests } = await setUp(api, [fail(429, 'slow down', { 'retry-after': seconds })], { options });
    expect((await failureOf(ask())).details.retryAfterSeconds).toBe(Number(seconds));
    expect(requests).toHaveLength(1);
  });

  test('retries a dropped stream only if no text has been streamed', async () => {
    function* dropAfter(...pieces: string[]) {
      yield* pieces;
      throw new Error('drop');
    }
    const turns = [{ pieces: dropAfter() }, { pieces: dropAfter('Half ') }, OK];
    const { ask, pieces, requests } = await setUp(api, turns, { stream: true });
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error' });
    expect(pieces).toEqual(['Half ']);
    expect(requests).toHaveLength(2);
  });
});

describe('retries of anthropic', () => {
  test('gives up after three attempts', async () => {
    const { ask, requests } = await setUp('anthropic', [fail(503)]);
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error', status: 502 });
    expect(requests).toHaveLength(3);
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
  test.each(ALL)("keeps %s's error text out of the message, and the key out of everything", async (api) => {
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
  ] as const)('says what to do when %s rejects a request', async (api, turn, options, advice) => {
    const { ask } = await setUp(api, [turn], { options });
    expect(await failureOf(ask())).toMatchObject({
      type: 'ai_request_error',
      message: expect.stringContaining(advice),
    });
  });

  test('names the variable, and not the address, of a server that hangs up', async () => {
    const { ask } = await setUp('ollama', () => Promise.reject(new Error('drop')));
    const { message } = errorBody(await failureOf(ask()));
    expect(message).toMatch(/connection.*failed.*OLLAMA_BASE_URL/);
    expect(message).not.toContain('127.0.0.1');
  });
});

describe.each(['openai', 'responses'] as const)('ending a call to %s', (api) => {
  test('ends a call at its time limit', async () => {
    const { ask } = await setUp(api, never, { options: { timeout_seconds: 0.1 } });
    const expected = { type: 'timeout', status: 408, message: expect.stringContaining('timeout_seconds') };
    expect(await failureOf(ask())).toMatchObject(expected);
  });

  test("hangs up when the caller cancels, and rejects with the caller's reason", async () => {
    const controller = new AbortController();
    let hungUp: AbortSignal | undefined;
    const { ask } = await setUp(api, (_, closed) => {
      hungUp = closed;
      controller.abort('cancelled');
      return never();
    });
    expect(await failureOf(ask({ signal: controller.signal }))).toBe('cancelled');
    await expect.poll(() => hungUp?.aborted).toBe(true);
  });

  test('does not treat a stream that is cancelled halfway as an answer', async () => {
    const controller = new AbortController();
    async function* pieces() {
      yield 'Half ';
      await never();
    }
    const { ask } = await setUp(api, [{ pieces: pieces() }]);
    const call = ask({ signal: controller.signal, onText: () => controller.abort('cancelled') });
    expect(await failureOf(call)).toBe('cancelled');
  });

  test("aborts its own calls on close, and leaves another service's calls alone", async () => {
    let release!: (turn: Turn) => void;
    const closed = await setUp(api, never);
    const aborted = failureOf(closed.ask());
    await expect.poll(() => closed.requests).toHaveLength(1);
    const open = await setUp(api, () => new Promise<Turn>((resolve) => (release = resolve)));
    const continued = open.ask();
    await expect.poll(() => open.requests).toHaveLength(1);
    await closed.models.close();
    expect(await aborted).toMatchObject({ type: 'ai_request_error' });
    release(OK);
    expect((await continued).text).toBe('ok');
  });

  test('stops reading a reply that is larger than 64 MB', async () => {
    const chunks = Array<Buffer>(65).fill(Buffer.alloc(2 ** 20, ' '));
    const { ask, log } = await setUp(api, [{ raw: { type: 'application/json', chunks } }, OK]);
    expect((await ask()).text).toBe('ok');
    expect(log()).toContain('exceeded max size');
  });
});
