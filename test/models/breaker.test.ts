import { afterEach, expect, test, vi } from 'vitest';
import type { Turn } from '../support/fake-provider.js';
import { failureOf, setUp } from './harness.js';

const OK = { text: 'ok' };
/** A wait this long is not retried, which keeps the tests short. */
const fail = (status: number, message?: string) => ({ fail: { status, message, headers: { 'retry-after': '60' } } });
const never = () => new Promise<Turn>(() => {});
const times = <T>(count: number, act: () => Promise<T>) => Promise.all(Array.from({ length: count }, act));
const skipPause = () => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 16_000 });

function failsInStream(error: object) {
  const frames = [{ choices: [{ delta: { content: 'Half' } }] }, { error }];
  return { raw: { type: 'text/event-stream', chunks: frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`) } };
}

afterEach(() => vi.useRealTimers());

test.each([500, 503])('pauses one model and key after five calls have failed with a %d', async (status) => {
  let turn: Turn = fail(status, 'Internal server error');
  const { ask, models, target, requests } = await setUp('openai', () => turn);
  await times(5, () => failureOf(ask()));
  turn = OK;
  expect(models.openBreakers()).toEqual([target.id]);
  const { details } = await failureOf(ask({}, { ...target, options: { temperature: 1 } }));
  expect(details).toMatchObject({ code: 'model_breaker_open', transient: true, retryAfterSeconds: 15 });
  expect(requests).toHaveLength(5);

  await ask({}, { ...target, apiKey: 'another-key' } as typeof target);
  await ask({}, { ...target, id: 'openai:other', name: 'other' });
});

test('lets one request through after each pause, and every call once that one is answered', async () => {
  let turn: Turn = fail(503);
  const { ask, models, requests } = await setUp('openai', () => turn);
  const crowd = () => times(10, () => ask().catch(({ details }) => details));
  await times(5, () => failureOf(ask()));

  turn = { fail: { status: 503 } };
  skipPause();
  await crowd();
  expect(requests).toHaveLength(6);
  expect((await failureOf(ask())).details).toMatchObject({ code: 'model_breaker_open', retryAfterSeconds: 15 });

  turn = OK;
  vi.setSystemTime(Date.now() + 16_000);
  const [trial, ...refused] = await crowd();
  expect(trial.text).toBe('ok');
  expect(refused).toEqual(Array(9).fill({ code: 'model_breaker_open', transient: true, retryAfterSeconds: 1 }));
  await times(3, () => ask());
  expect(models.openBreakers()).toEqual([]);
});

test('lets another trial through when the first is cancelled', async () => {
  const controller = new AbortController();
  const { ask, requests } = await setUp('openai', () => {
    if (requests.length === 6) controller.abort();
    return requests.length <= 6 ? fail(503) : OK;
  });
  await times(5, () => failureOf(ask()));
  skipPause();
  await failureOf(ask({ signal: controller.signal }));
  expect((await ask()).text).toBe('ok');
});

test('is opened by calls that hang, but not for an agent that would wait longer', async () => {
  let respond: () => Turn | Promise<Turn> = never;
  const { ask, target } = await setUp('openai', () => respond(), { options: { timeout_seconds: 0.05 } });
  const hung = await times(8, () => failureOf(ask()));
  expect(hung[0]).toMatchObject({ type: 'timeout', details: { transient: true } });
  expect((await failureOf(ask())).details.code).toBe('model_breaker_open');
  respond = () => OK;
  expect((await ask({}, { ...target, options: {} })).text).toBe('ok');
});

test.each([
  ['bad requests', fail(400)],
  ['rate limits', fail(429, 'slow down')],
  ['empty replies', { text: ' ' }],
  ["a model's malformed calls", fail(500, "error parsing tool call: raw='{', err=unexpected end of JSON input")],
  ['threads that a chat template refuses', fail(500, 'Jinja Exception: No user query found in messages.')],
  ['prompts that overflow', fail(500, 'Context size has been exceeded.')],
  ['a content policy in mid-stream', failsInStream({ code: 'cyber_policy', message: 'Flagged.' })],
  ['an unknown code in mid-stream', failsInStream({ code: 'odd_prompt', message: 'No.' })],
])('is not opened by %s', async (_, turn) => {
  const { ask, models } = await setUp('openai', [turn], { stream: true });
  await times(6, () => ask().catch(() => {}));
  expect(models.openBreakers()).toEqual([]);
});

test('is not opened by cancellations', async () => {
  const { ask, models, requests } = await setUp('openai', never);
  const controller = new AbortController();
  const calls = times(8, () => failureOf(ask({ signal: controller.signal })));
  await expect.poll(() => requests.length).toBe(8);
  controller.abort();
  await calls;
  expect(models.openBreakers()).toEqual([]);
});
