import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test } from 'vitest';
import type { Message } from '../../src/models/messages.js';
import { type InputUsage, prefixCache, shareOfListPrice } from '../support/anthropic-cache.js';
import { fakeAnthropic } from '../support/fake-anthropic.js';
import { eventStream } from '../support/fake-provider.js';
import { answered, failureOf, setUp, tool, user } from './harness.js';

const OK = { text: 'ok' };
const CALL = { thinking: 'hm', calls: [{ name: 's_t' }] };
const tools = [tool('s/t')];
const json = (body: object) => ({ raw: { type: 'application/json', chunks: [JSON.stringify(body)] } });
const refusal = (message: string) => ({ fail: { status: 400, message } });

describe('the prompt cache', () => {
  const manyTools = Array.from({ length: 2 }, (_, n) => ({ ...tool(`s/t${n}`), description: 'Words. '.repeat(1500) }));

  async function loop(callsPerTurn: number, options = {}) {
    const calls = Array.from({ length: callsPerTurn }, () => ({ name: 's_t0' }));
    const { ask, requests, refusals } = await setUp('anthropic', [{ calls }], { options });
    const messages: Message[] = [user('Go')];
    for (let turn = 0; turn < 10; turn++)
      messages.push(...answered(await ask({ tools: manyTools, messages })).slice(1));
    await ask({ tools: manyTools, messages: [user('Another thread')] });
    await ask({ tools: manyTools, system: 'Another prompt.' });
    expect(refusals).toEqual([]);
    return requests.map(prefixCache());
  }
  const total = (bill: InputUsage) =>
    bill.input_tokens + bill.cache_creation_input_tokens + bill.cache_read_input_tokens;

  test('makes a ten-turn loop cost under a quarter of list price, and serves other threads and prompts', async () => {
    const bills = await loop(1);
    expect(shareOfListPrice(bills.slice(0, 10))).toBeLessThan(0.25);
    for (const bill of bills.slice(10)) expect(bill.cache_read_input_tokens / total(bill)).toBeGreaterThan(0.99);
  });

  test('reads all of the previous request, even when a turn adds more blocks than the cache looks back', async () => {
    const bills = (await loop(11)).slice(0, 10);
    expect(bills.slice(1).map((bill) => bill.cache_read_input_tokens)).toEqual(bills.slice(0, -1).map(total));
  });

  test('is not used when prompt_cache is false', async () => {
    const { ask, lastSent } = await setUp('anthropic', [OK], { options: { prompt_cache: false } });
    await ask({ tools });
    expect(lastSent()).not.toContain('cache_control');
  });

  test('does not pay to store messages that will not be sent again', async () => {
    const { ask, requests } = await setUp('anthropic', [OK]);
    await ask({ isOneOff: true });
    expect(JSON.stringify(requests[0].messages)).not.toContain('cache_control');
  });

  test('is given up after one refusal by a server that has none', async () => {
    const isMarked = (body: object) => JSON.stringify(body).includes('cache_control');
    const { ask, requests } = await setUp('anthropic', (body) =>
      isMarked(body) ? refusal('system.0.cache_control: Extra inputs are not permitted') : OK,
    );
    await ask({ tools });
    await ask({ tools });
    expect(requests.map(isMarked)).toEqual([true, false, false]);
  });
});

test('counts cached and thinking tokens as parts of the totals', async () => {
  const usage = {
    input_tokens: 3,
    cache_read_input_tokens: 100,
    cache_creation_input_tokens: 20,
    output_tokens: 50,
    output_tokens_details: { thinking_tokens: 40 },
  };
  const reply = { id: 'msg_1', model: 'm', content: [{ type: 'text', text: 'ok' }], stop_reason: 'end_turn', usage };
  const { ask } = await setUp('anthropic', [json(reply)]);
  expect(await ask()).toMatchObject({
    response: { id: 'msg_1', model: 'm' },
    usage: {
      input_tokens: 123,
      cached_input_tokens: 100,
      cache_write_tokens: 20,
      output_tokens: 50,
      reasoning_tokens: 40,
    },
  });
});

test('reports what a stream had cost when it was cancelled', async () => {
  const controller = new AbortController();
  const discarded: object[] = [];
  const { ask } = await setUp('anthropic', [{ text: 'Half of it' }]);
  const onText = () => controller.abort('cancelled');
  await failureOf(ask({ signal: controller.signal, onText, onDiscarded: (spend) => discarded.push(spend) }));
  expect(discarded).toMatchObject([{ usage: { input_tokens: 10 } }]);
});

test.each([
  ['max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens for model-20241022', 8192],
  ['Invalid max_tokens value, the valid range of max_tokens is [1, 8000]', 8000],
  ['max_tokens is too large', 4096],
  ["'max_tokens' is too large: 16384. This model's maximum context length is 8192 tokens", 4096],
])('lowers its own default max_tokens once when it is refused: %s', async (message, limit) => {
  const respond = (body: any) => (body.max_tokens > limit ? refusal(message) : OK);
  const { ask, requests, target } = await setUp('anthropic', respond, { name: 'my-deployment' });
  await ask();
  await ask();
  await failureOf(ask({}, { ...target, options: { max_tokens: 9000 } }));
  expect(requests.map((body) => body.max_tokens)).toEqual([16_384, limit, limit, 9000]);
});

describe('reasoning_effort', () => {
  test.each([
    ['claude-opus-5-6', 'high', { type: 'adaptive' }, 'high'],
    ['global.anthropic.claude-sonnet-4-6', 'max', { type: 'adaptive' }, 'max'],
    ['claude-haiku-4-5', 'medium', { type: 'enabled', budget_tokens: 8192 }, undefined],
    ['claude-opus-4-1@20250805', 'max', { type: 'enabled', budget_tokens: 24_000 }, undefined],
    ['claude-3-5-haiku-latest', 'high', undefined, undefined],
    ['claude-haiku-4-5', 'none', { type: 'disabled' }, undefined],
    ['claude-haiku-5-5', 'none', { type: 'disabled' }, undefined],
    ['claude-opus-5', 'none', { type: 'disabled' }, undefined],
    ['claude-sonnet-5-5', 'none', { type: 'between_tools' }, undefined],
    ['claude-sonnet-5-6', 'none', { type: 'adaptive' }, 'low'],
    ['claude-fable-5', 'none', { type: 'adaptive' }, 'low'],
  ])('is sent to %s in the form that it takes: %s', async (name, reasoning_effort, thinking, effort) => {
    const { ask, requests } = await setUp('anthropic', [OK], { name, options: { reasoning_effort } });
    await ask();
    expect([requests[0].thinking, requests[0].output_config?.effort]).toEqual([thinking, effort]);
  });

  test.each([
    [{ reasoning_effort: 'low', temperature: 0 }, 'temperature'],
    [{ reasoning_effort: 'low', max_tokens: 1000 }, 'max_tokens'],
    [{ reasoning_effort: 'hihg' }, 'medium, high'],
  ])('names what conflicts with it: %j', async (options, advice) => {
    const { ask } = await setUp('anthropic', [OK], { options });
    expect(await failureOf(ask())).toMatchObject({
      type: 'agent_config_error',
      message: expect.stringContaining(advice),
    });
  });
});

test('drops thinking that a changed prompt has made stale once, and keeps what follows', async () => {
  let thoughts = 0;
  const respond = () => ({ ...CALL, thinking: `thought ${++thoughts}` });
  const { ask, requests, refusals } = await setUp('anthropic', respond, { name: 'claude-sonnet-5-6' });
  const messages: Message[] = [user('Go')];
  for (const system of ['Old.', 'Old.', 'Old.', 'New.', 'New.', 'New.']) {
    messages.push(...answered(await ask({ system, tools, messages })).slice(1));
  }
  expect(refusals).toEqual([expect.stringContaining('bound to a different conversation')]);
  const sent = requests
    .at(-1)
    .messages.flatMap(({ content }: any) => content.flatMap((block: any) => block.thinking ?? []));
  expect(sent).toEqual(['thought 4', 'thought 5']);
});

test('asks a model that ends its turn in silence after a result to go on, and keeps that in the history', async () => {
  const respond = (body: any) => (body.messages.at(-1).content.at(-1).type === 'text' ? CALL : {});
  const { ask, requests, refusals } = await setUp('anthropic', respond, { name: 'claude-sonnet-5-6' });
  const messages: Message[] = [user('Go')];
  for (let turn = 0; turn < 3; turn++) messages.push(...answered(await ask({ tools, messages })).slice(1));
  expect(requests).toHaveLength(5);
  expect(refusals).toEqual([]);
});

test('sends a paused reply back, and joins its parts and their usage', async () => {
  const search = { type: 'server_tool_use', id: 'srv_1', name: 'web_search' };
  async function* events() {
    yield { type: 'message_start', message: { usage: { input_tokens: 7, output_tokens: 1 } } };
    yield { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Looking. ' } };
    yield { type: 'content_block_start', index: 1, content_block: { ...search, input: {} } };
    yield { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json: '{"query":"q"}' } };
    yield { type: 'content_block_stop', index: 1 };
    yield { type: 'message_delta', delta: { stop_reason: 'pause_turn' }, usage: { output_tokens: 2 } };
  }
  const chunks: string[] = [];
  for await (const chunk of eventStream(events()).stream) chunks.push(chunk);
  const paused = { raw: { type: 'text/event-stream', chunks } };
  const { ask, requests } = await setUp('anthropic', [paused, { text: 'Found.' }], { stream: true });
  expect(await ask()).toMatchObject({ text: 'Looking. Found.', usage: { input_tokens: 17, output_tokens: 7 } });
  expect(requests[1].messages[1].content[1]).toEqual({ ...search, input: { query: 'q' } });
});

test('treats a window with no room for a reply as an overflow', async () => {
  const { ask } = await setUp('anthropic', [{ finish: 'model_context_window_exceeded' }]);
  expect((await failureOf(ask())).details.code).toBe('context_overflow');
});

test("Anthropic's SDK reads the fake's replies, streams and errors", async () => {
  const turn = { thinking: 'hm', text: 'One two', calls: [{ name: 't', args: { q: 'x' }, id: 'a' }] };
  const fake = await fakeAnthropic((body) => (body.max_tokens === 1 ? { fail: { status: 429 } } : turn), {
    bills: true,
  });
  const { messages } = new Anthropic({ baseURL: fake.url, apiKey: 'key', maxRetries: 0 });
  const request: Anthropic.MessageCreateParamsNonStreaming = {
    model: 'claude-haiku-4-5',
    max_tokens: 100,
    messages: [
      { role: 'user', content: [{ type: 'text', text: 'a'.repeat(8000), cache_control: { type: 'ephemeral' } }] },
    ],
  };
  const [whole, streamed] = [await messages.create(request), await messages.stream(request).finalMessage()];
  expect(whole.content).toEqual([
    { type: 'thinking', thinking: 'hm', signature: 'anthropic:hm' },
    { type: 'text', text: 'One two' },
    { type: 'tool_use', id: 'a', name: 't', input: { q: 'x' } },
  ]);
  expect(streamed).toMatchObject({ content: whole.content, stop_reason: 'tool_use', usage: { output_tokens: 5 } });
  expect(whole.usage.cache_creation_input_tokens).toBeGreaterThan(2000);
  expect(streamed.usage.cache_read_input_tokens).toBe(whole.usage.cache_creation_input_tokens);
  await expect(messages.create({ ...request, max_tokens: 1 })).rejects.toMatchObject({
    status: 429,
    type: 'rate_limit_error',
  });
  await expect(messages.create({ ...request, thinking: { type: 'adaptive' } })).rejects.toThrow(
    Anthropic.BadRequestError,
  );
});
