import { describe, expect, test } from 'vitest';
import type { Message } from '../../src/models/messages.js';
import type { Endpoint } from '../../src/models/providers/endpoint.js';
import { knownQuirks } from '../../src/models/providers/openai-quirks.js';
import { type CompatibleServer, SERVERS } from '../support/fake-servers.js';
import { answered, failureOf, setUp, tool, user } from './harness.js';

const tools = [{ ...tool('s/t'), description: '' }];
const OK = { text: 'ok' };
const THINKS = { thinking: 'PRIVATE-THOUGHT', text: 'Looking.', calls: [{ name: 's_t' }, { name: 's_t' }] };
const json = (body: object) => ({ raw: { type: 'application/json', chunks: [JSON.stringify(body)] } });
const at = (server: CompatibleServer) => ({ server, name: server.model });

/** Another provider wrote this. It has a run that stopped after a tool's result, odd ids and an image. */
const FOREIGN_THREAD: Message[] = ['functions.t:0', 'x'.repeat(90), undefined].flatMap(
  (provider_id, turn): Message[] => {
    const id = `call_${turn}`;
    const call = { type: 'tool_call', id, provider_id, server: 's', tool_name: 't', arguments: {} } as const;
    const image = { type: 'image', mime_type: 'image/png', data: 'UE5H' } as const;
    return [
      user(`Question ${turn}`),
      { role: 'assistant', parts: [{ type: 'text', text: '\n' }, call] },
      { role: 'tool', call_id: id, parts: turn === 2 ? [image] : [], is_error: false },
      ...(turn === 1 ? [{ role: 'assistant' as const, parts: [{ type: 'text' as const, text: 'Done.' }] }] : []),
    ];
  },
);

describe.each(Object.entries<CompatibleServer>(SERVERS))('%s', (label, server) => {
  const isKnownByName = label !== 'groq' && label !== 'vllm with gemma';

  test.each([false, true])('gets its thinking and its call ids back whole (stream %s)', async (stream) => {
    const { ask, lastSent, refusals } = await setUp('openai', [THINKS, OK], { ...at(server), stream });
    const reply = await ask({ tools });
    expect(reply.text).toBe('Looking.');
    await ask({ tools, messages: answered(reply) });
    expect(lastSent().includes('"PRIVATE-THOUGHT"')).toBe(label !== 'groq');
    for (const { provider_id } of reply.calls) expect(lastSent().split(`"${provider_id}"`)).toHaveLength(3);
    expect(refusals).toHaveLength(isKnownByName ? 0 : 1);
  });

  test("continues another provider's thread", async () => {
    const { ask, refusals } = await setUp('openai', [OK], at(server));
    expect(await ask({ tools, messages: FOREIGN_THREAD })).toMatchObject({ text: 'ok', warnings: [] });
    expect(refusals).toHaveLength(label === 'vllm with gemma' ? 1 : 0);
  });

  test('has its rules learned once when an alias hides the model', async () => {
    const { ask, requests } = await setUp('openai', [OK], { server, name: 'team-default' });
    expect(await ask({ tools, messages: FOREIGN_THREAD })).toMatchObject({ text: 'ok', warnings: [] });
    const before = requests.length;
    await ask({ tools, messages: FOREIGN_THREAD });
    expect(requests).toHaveLength(before + 1);
  });
});

test("keeps one model's thinking and call ids from another model at the same gateway", async () => {
  const server = SERVERS['litellm with gemini'];
  const { ask, target, lastSent } = await setUp('openai', [THINKS, OK], at(server));
  const messages = answered(await ask({ tools }));
  await ask({ tools, messages }, { ...target, id: 'openai:gemini-3-flash', name: 'gemini-3-flash' });
  expect(lastSent()).not.toMatch(/PRIVATE-THOUGHT|__thought__/);
});

test.each([SERVERS.deepseek, SERVERS.mistral])('sends $model the thinking of its final answer too', async (server) => {
  const { ask, lastSent } = await setUp('openai', [{ thinking: 'PRIVATE-THOUGHT', text: 'Hi.' }], at(server));
  await ask({ tools, messages: [...answered(await ask({ tools })), user('And?')] });
  expect(lastSent()).toContain('PRIVATE-THOUGHT');
});

test('keeps streamed blocks of thinking apart, and drops one that was cut off before its signature', async () => {
  const text = (piece: string, signature?: string) => ({
    type: 'reasoning.text',
    format: 'anthropic-claude-v1',
    text: piece,
    signature,
  });
  const encrypted = { type: 'reasoning.encrypted', data: 'opaque' };
  const blocks = [
    text('a'),
    text('b', ''),
    text('', 'one'),
    text('c'),
    text('', 'two'),
    encrypted,
    encrypted,
    text('d'),
  ];
  const deltas = [
    ...blocks.map((block) => ({ reasoning_details: [block] })),
    { tool_calls: [{ function: { name: 's_t' } }] },
  ];
  const chunks = deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`);
  const { ask, requests } = await setUp('openai', [{ raw: { type: 'text/event-stream', chunks } }, OK], {
    stream: true,
  });
  await ask({ tools, messages: answered(await ask({ tools })) });
  expect(requests[1].messages[2].reasoning_details).toEqual([
    text('ab', 'one'),
    text('c', 'two'),
    encrypted,
    encrypted,
  ]);
});

describe('Claude behind a gateway', () => {
  const unmarked = (value: unknown) =>
    JSON.stringify(value, (key, inner) => (key === 'cache_control' ? undefined : inner));
  const marked = ({ messages }: any) =>
    messages.map((message: object) => JSON.stringify(message).includes('cache_control'));

  test('has its prompt marked for caching, and each request starts with the one before', async () => {
    const { ask, requests, refusals } = await setUp('openai', [{ calls: [{ name: 's_t' }] }], at(SERVERS.openrouter));
    const messages: Message[] = [user('Hello')];
    for (let turn = 0; turn < 3; turn++) messages.push(...answered(await ask({ tools, messages })).slice(1));
    expect(marked(requests[2])).toEqual([true, false, false, true, false, true]);
    expect(unmarked(requests[2].messages.slice(0, 4))).toBe(unmarked(requests[1].messages));
    expect(unmarked(requests[1].messages.slice(0, 2))).toBe(unmarked(requests[0].messages));
    expect(refusals).toEqual([]);
  });

  test.each([
    ['prompt_cache is false', { ...at(SERVERS.openrouter), options: { prompt_cache: false } }],
    ['the model is not Claude', { name: 'openai/gpt-5.5' }],
  ])('is not marked when %s', async (_, setup) => {
    const { ask, lastSent } = await setUp('openai', [OK], setup);
    await ask();
    expect(lastSent()).not.toContain('cache_control');
  });

  test('runs unmarked when the gateway refuses the marks', async () => {
    const refusal = { fail: { status: 400, message: "Unknown parameter: 'messages[0].content[0].cache_control'" } };
    const { ask } = await setUp('openai', (body) => (marked(body).includes(true) ? refusal : OK), { name: 'claude' });
    expect((await ask()).text).toBe('ok');
  });
});

test.each([
  ['openai', {}, 'low', { reasoning_effort: 'low' }],
  ['openai', at(SERVERS.deepseek), 'none', { thinking: { type: 'disabled' } }],
  ['openai', at(SERVERS.deepseek), 'max', { thinking: { type: 'enabled' }, reasoning_effort: 'max' }],
  ['responses', {}, 'xhigh', { reasoning: { effort: 'xhigh' } }],
  ['ollama', {}, 'none', { think: false }],
  ['ollama', {}, 'medium', { think: 'medium' }],
] as const)('sends %s (%#) the reasoning effort in its own form', async (api, setup, reasoning_effort, expected) => {
  const { ask, requests } = await setUp(api, [OK], { ...setup, options: { reasoning_effort } });
  await ask();
  const { reasoning_effort: effort, reasoning, thinking, think } = requests[0];
  expect({ reasoning_effort: effort, reasoning, thinking, think }).toEqual(expected);
});

test.each([
  ['openai', { seed: 7, temperature: 1 }, { seed: 7, temperature: 1, top_p: 0.5 }],
  ['responses', { include: ['x'] }, { include: ['reasoning.encrypted_content', 'x'] }],
  ['ollama', { options: { seed: 7 } }, { options: { seed: 7, top_p: 0.5 } }],
] as const)("merges extra_body into %s's request", async (api, extra_body, expected) => {
  const { ask, requests } = await setUp(api, [OK], { options: { temperature: 0, top_p: 0.5, extra_body } });
  await ask({ tools });
  expect(requests[0]).toMatchObject({ ...expected, tools: [{}] });
});

test.each([
  ['https://openrouter.ai/api/v1', 'deepseek/deepseek-v4-pro', { reasoning: { effort: 'none' } }],
  ['https://australiaeast.example/v1', 'my-deployment', { reasoning_effort: 'none' }],
])('writes the effort for the server at %s', (baseUrl, name, expected) => {
  const request: any = { messages: [], reasoning_effort: 'none' };
  for (const quirk of knownQuirks({ baseUrl, name } as Endpoint)) quirk.apply(request);
  expect(request).toEqual({ messages: [], ...expected });
});

test('learns once that a model of the Responses API has no encrypted reasoning', async () => {
  const refusal = { fail: { status: 400, message: 'Encrypted content is not supported with this model.' } };
  const setup = { name: 'gpt-4.1', stream: true, options: { api: 'responses' } } as const;
  const { ask, requests } = await setUp('responses', (body) => (body.include ? refusal : OK), setup);
  await ask();
  await ask();
  expect(requests.map((body) => 'include' in body)).toEqual([true, false, false]);
});

test('does not leave out an effort that the server refuses', async () => {
  const message = '`reasoning_effort` is not supported with this model';
  const { ask, requests } = await setUp('openai', [{ fail: { status: 400, message } }], {
    options: { reasoning_effort: 'low' },
  });
  expect((await failureOf(ask())).details.providerText).toBe(message);
  expect(requests).toHaveLength(1);
});

test.each([
  [
    'OpenAI',
    {
      prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
      completion_tokens_details: { reasoning_tokens: 8 },
    },
    [100, 20, 60, 30, 8],
  ],
  ['DeepSeek', { prompt_cache_hit_tokens: 60, prompt_cache_miss_tokens: 40, total_tokens: 120 }, [100, 20, 60]],
  ['Moonshot', { cached_tokens: 60 }, [100, 20, 60]],
  ['LiteLLM', { cache_read_input_tokens: 60, cache_creation_input_tokens: 30, total_tokens: 120 }, [100, 20, 60, 30]],
  ['a gateway that counts the cache apart', { cache_read_input_tokens: 900, total_tokens: 1020 }, [1000, 20, 900]],
  [
    'xAI',
    { completion_tokens_details: { reasoning_tokens: 8 }, total_tokens: 128 },
    [100, 28, undefined, undefined, 8],
  ],
  ['Gemini', { total_tokens: 170 }, [100, 70, undefined, undefined, 50]],
  ['a server with null details', { prompt_tokens_details: null, completion_tokens_details: null }, [100, 20]],
])('counts the tokens of %s', async (_, counts, expected) => {
  const usage = { prompt_tokens: 100, completion_tokens: 20, ...counts };
  const { ask } = await setUp('openai', [json({ choices: [{ message: { content: 'ok' } }], usage })]);
  const [input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, reasoning_tokens] = expected;
  expect((await ask()).usage).toEqual({
    input_tokens,
    output_tokens,
    cached_input_tokens,
    cache_write_tokens,
    reasoning_tokens,
  });
});

test.each([
  ['deepseek-v3', 'reasoning_content', "Extra inputs are not permitted, field: 'messages[2].reasoning_content'"],
  ['kimi-k2', 'reasoning_content', 'json: unknown field "reasoning_content"'],
  ['kimi-k2', 'reasoning_content', "Additional properties are not allowed ('reasoning_content' was unexpected)"],
  ['gemini-3-pro', 'extra_content', "Unknown parameter: 'messages[2].tool_calls[0].extra_content'."],
  ['claude-sonnet-4', '"type":"text"', 'messages[0].content must be a string'],
])('leaves out what the name %s suggests when a strict server refuses %s', async (name, field, message) => {
  const respond = (body: object) => (JSON.stringify(body).includes(field) ? { fail: { status: 400, message } } : OK);
  const { ask, requests } = await setUp('openai', respond, { name });
  for (let turn = 0; turn < 2; turn++) await ask({ tools, messages: FOREIGN_THREAD.slice(0, 3) });
  expect(requests).toHaveLength(3);
});

test.each([false, true])(
  "takes another vendor's thinking out of the Messages API's text (stream %s)",
  async (stream) => {
    const turn = { text: '<think>Hm.</think>It costs 55.' };
    const { ask, pieces } = await setUp('anthropic', [turn], { name: 'qwen3', stream });
    expect([(await ask()).text, pieces.join('')]).toEqual(['It costs 55.', stream ? 'It costs 55.' : '']);
  },
);
