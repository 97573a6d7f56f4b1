import { describe, expect, test } from 'vitest';
import { hasPrice } from '../../src/models/prices.js';
import { ALL, failureOf, MODES, setUp, user } from './harness.js';

const json = (body: object) => ({ raw: { type: 'application/json', chunks: [JSON.stringify(body)] } });

describe.each(MODES)('$api, stream $stream', ({ api, stream }) => {
  test('returns the text and the usage', async () => {
    const turn = { text: 'Two plus two.', usage: { prompt_tokens: 31, completion_tokens: 7 } };
    const { ask, pieces, target } = await setUp(api, [turn], { stream });
    expect(await ask()).toEqual({
      message: { role: 'assistant', parts: [{ type: 'text', text: 'Two plus two.' }] },
      text: 'Two plus two.',
      calls: [],
      finish: 'stop',
      model: target.id,
      usage: { input_tokens: 31, output_tokens: 7 },
      cost_usd: hasPrice(target) ? expect.any(Number) : null,
      warnings: [],
      response: expect.any(Object),
    });
    expect(pieces).toEqual(stream ? ['Two ', 'plus ', 'two.'] : []);
  });

  test('says when the reply ran out of tokens, even if thinking took them all', async () => {
    const { ask } = await setUp(api, [{ text: 'Once upon', finish: 'length' }, { finish: 'length' }], { stream });
    expect(await ask()).toMatchObject({ finish: 'length', text: 'Once upon' });
    expect(await ask()).toMatchObject({ finish: 'length', text: '' });
  });
});

// Ollama has no way to mark a refusal.
test.each(MODES.filter(({ api }) => api !== 'ollama'))(
  'reports a refusal by $api, and makes none of its calls (stream $stream)',
  async ({ api, stream }) => {
    const { ask, requests } = await setUp(api, [{ finish: 'content_filter', calls: [{ name: 's_t' }] }], { stream });
    expect(await ask()).toMatchObject({ finish: 'refusal', calls: [] });
    expect(requests).toHaveLength(1);
  },
);

describe.each(ALL)('%s', (api) => {
  test('passes each piece on before the next is written', async () => {
    async function* write() {
      yield 'first ';
      await expect.poll(() => pieces).toEqual(['first ']);
      yield 'second';
    }
    const { ask, pieces } = await setUp(api, [{ pieces: write() }], { stream: true });
    expect((await ask()).text).toBe('first second');
  });

  test('asks again after an empty reply, and counts what both cost', async () => {
    const { ask } = await setUp(api, [{ text: ' \n' }, { text: 'Here.' }]);
    const discarded: object[] = [];
    const usage = { input_tokens: 10, output_tokens: 5 };
    expect(await ask({ onDiscarded: (spend) => discarded.push(spend) })).toMatchObject({ text: 'Here.', usage });
    expect(discarded).toMatchObject([{ usage }]);
  });

  test('does not treat a stream that stops early as an answer', async () => {
    const { ask, requests } = await setUp(api, [{ text: 'The total is 1', unfinished: true }], { stream: true });
    expect(await failureOf(ask())).toMatchObject({ type: 'ai_request_error' });
    expect(requests).toHaveLength(1);
  });

  test('sends braces and dollar signs as they are', async () => {
    const { ask, lastSent } = await setUp(api, [{ text: 'ok' }]);
    await ask({ system: 'Answer like {"ok":true}', messages: [user('{name} $& ${x}')] });
    expect(lastSent()).toContain(JSON.stringify('Answer like {"ok":true}'));
    expect(lastSent()).toContain('"{name} $& ${x}"');
  });
});

test('joins text blocks, and leaves thinking out', async () => {
  const content = [
    { type: 'thinking', thinking: 'hm' },
    { type: 'text', text: 'A' },
    { type: 'text', text: 'B' },
  ];
  const parts = [{ text: 'hm', thought: true }, { text: 'A' }, { text: 'B' }];
  for (const [api, body] of [
    ['anthropic', { content, stop_reason: 'end_turn' }],
    ['openai', { choices: [{ message: { content }, finish_reason: 'stop' }] }],
    ['gemini', { candidates: [{ content: { parts }, finishReason: 'STOP' }] }],
  ] as const) {
    const { ask } = await setUp(api, [json(body)]);
    expect((await ask()).text).toBe('AB');
  }
});

test('names the reason when Gemini keeps writing a malformed call', async () => {
  const { ask, requests } = await setUp('gemini', [{ finish: 'MALFORMED_FUNCTION_CALL' }]);
  const error = await failureOf(ask());
  expect(error).toMatchObject({ type: 'ai_request_error', message: expect.stringContaining('empty or malformed') });
  expect(error.details.providerText).toContain('MALFORMED_FUNCTION_CALL');
  expect(requests).toHaveLength(3);
});

test('reads a blocked prompt and a refusal message as refusals', async () => {
  const blocked = await setUp('gemini', [json({ promptFeedback: { blockReason: 'SAFETY' } })]);
  expect((await blocked.ask()).finish).toBe('refusal');
  const message = { content: null, refusal: 'I cannot help with that.' };
  const worded = await setUp('openai', [json({ choices: [{ message, finish_reason: 'stop' }] })]);
  expect(await worded.ask()).toMatchObject({ finish: 'refusal', text: 'I cannot help with that.' });
});

test('asks again after a page of HTML, or JSON of another structure', async () => {
  const page = { raw: { type: 'text/html', chunks: ['<html>Sign in</html>'] } };
  const { ask } = await setUp('openai', [page, json({ choices: [{ message: { tool_calls: 7 } }] }), { text: 'ok' }]);
  expect((await ask()).text).toBe('ok');
});

test('accepts a whole reply from a server that cannot stream', async () => {
  const { ask, pieces } = await setUp('openai', [json({ choices: [{ message: { content: 'All.' } }] })], {
    stream: true,
  });
  expect(await ask()).toMatchObject({ finish: 'stop', usage: { input_tokens: 0, output_tokens: 0 } });
  expect(pieces).toEqual(['All.']);
});

test.each([
  ['openai', 'text/event-stream', ': hi\r\n\r\ndata: {"choices":[{"delta":{"content":"é😀"},"finish_reason":"stop"}]}'],
  ['ollama', 'application/x-ndjson', '{"message":{"content":"é"}}\n{"message":{"content":"😀"},"done":true}'],
] as const)('reads a stream from %s that is split at every byte', async (api, type, text) => {
  const chunks = [...Buffer.from(text)].map((byte) => Uint8Array.of(byte));
  const { ask } = await setUp(api, [{ raw: { type, chunks } }], { stream: true });
  expect((await ask()).text).toBe('é😀');
});
