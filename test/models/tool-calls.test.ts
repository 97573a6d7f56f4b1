import { describe, expect, test } from 'vitest';
import { ALL, answered, declared, failureOf, MODES, setUp, tool } from './harness.js';

const tools = [tool('shop/order'), tool('shop/ping', { type: 'object' })];
const OK = { text: 'ok' };
const CUT_OFF = expect.stringContaining('cut off');

const events = (...deltas: object[]) => ({
  raw: {
    type: 'text/event-stream',
    chunks: [...deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`), 'data: [DONE]\n\n'],
  },
});

describe.each(MODES)('$api, stream $stream', ({ api, stream }) => {
  test("gives each call the server's own names and a new id, then sends the results", async () => {
    const calls = [
      { name: 'shop_order', args: { q: 'bolt' }, id: 'same' },
      { name: 'shop_order', args: { q: 'nut' }, id: 'same' },
    ];
    const { ask, lastSent, refusals } = await setUp(api, [{ text: 'On it.', calls }, OK], { stream });
    const reply = await ask({ tools });
    const common = {
      type: 'tool_call',
      id: expect.stringMatching(/^call_\w{32}$/),
      provider_id: 'same',
      server: 'shop',
      tool_name: 'order',
    };
    expect(reply.message).toEqual({
      role: 'assistant',
      parts: [
        { type: 'text', text: 'On it.' },
        { ...common, arguments: { q: 'bolt' } },
        { ...common, arguments: { q: 'nut' } },
      ],
    });
    expect(reply.calls[0]!.id).not.toBe(reply.calls[1]!.id);

    await ask({ tools, messages: answered(reply, [{ type: 'text', text: 'in stock' }]) });
    expect(lastSent().match(/in stock/g)).toHaveLength(2);
    expect(refusals).toEqual([]);
  });

  test('reads blank arguments as none, and keeps a valid call beside malformed and unknown ones', async () => {
    const calls = [
      { name: 'shop_order', args: '{city: Oslo}' },
      { name: 'tele port!', args: {} },
      { name: 'shop_order', args: '[1]' },
      { name: 'shop_ping', args: '' },
    ];
    const { ask, refusals } = await setUp(api, [{ calls }, OK], { stream });
    const reply = await ask({ tools });
    expect(reply.calls).toMatchObject([
      { tool_name: 'order', arguments: {}, problem: expect.stringMatching(/valid JSON object.*\{city: Oslo\}/) },
      { server: '', tool_name: 'tele port!', problem: expect.stringMatching(/no tool named.*shop_order, shop_ping/) },
      { problem: expect.stringContaining('valid JSON object') },
      { tool_name: 'ping', arguments: {} },
    ]);
    expect(reply.calls[3]).not.toHaveProperty('problem');
    await ask({ tools, messages: answered(reply) });
    expect(refusals).toEqual([]);
  });

  test.each([['{"item":"bolt","qty":12'], [''], [{ item: 'bolt' }]])(
    'blocks the call in which the tokens ran out: %j',
    async (args) => {
      const calls = [{ name: 'shop_ping' }, { name: 'shop_order', args }];
      const { ask } = await setUp(api, [{ calls, finish: 'length' }], { stream });
      const reply = await ask({ tools });
      expect(reply.calls.map(({ problem }) => problem)).toEqual([undefined, CUT_OFF]);
      expect(reply.calls[1]!.arguments).not.toHaveProperty('qty');
      expect(reply.finish).toBe('stop');
    },
  );
});

describe.each(ALL)('%s', (api) => {
  test('blocks a call whose stream stops early', async () => {
    const calls = [{ name: 'shop_order', args: '{"item":"bolt","qty":12' }];
    const { ask } = await setUp(api, [{ calls, unfinished: true }], { stream: true });
    expect((await ask({ tools })).calls).toMatchObject([{ arguments: {}, problem: CUT_OFF }]);
  });

  test('allows one call a turn when parallel calls are off, even if the model makes two', async () => {
    const calls = [{ name: 'shop_order' }, { name: 'shop_ping' }];
    const { ask, requests, refusals } = await setUp(api, [{ calls }, OK], { options: { parallel_tool_calls: false } });
    const reply = await ask({ tools });
    expect(reply.calls.map(({ problem }) => problem)).toEqual([undefined, expect.stringContaining('only one')]);
    const asksNatively =
      requests[0].parallel_tool_calls === false || !!requests[0].tool_choice?.disable_parallel_tool_use;
    expect(asksNatively).toBe(api !== 'gemini' && api !== 'ollama');
    await ask({ tools: [] });
    expect(refusals).toEqual([]);
  });

  test('routes invalid, long and colliding names to their own tools', async () => {
    const paths = ['1p/文書/get', 'a__b/doc.get', 'a__b/doc_get', `a__b/${'x'.repeat(70)}`, 'c/doc_get', 'c_doc/get'];
    const callAll = (body: any) => ({ calls: declared(body).map(({ name }) => ({ name })) });
    const { ask, requests } = await setUp(api, callAll);
    const reply = await ask({ tools: paths.map((path) => tool(path)) });
    expect(reply.calls.map(({ server, tool_name }) => `${server}/${tool_name}`)).toEqual(paths);
    expect(declared(requests[0])[2]!.name).toBe('a__b_doc_get');
  });
});

test('tells calls apart when a server numbers none of them', async () => {
  const call = (id: string, q: string) => ({ id, function: { name: 'shop_order', arguments: `{"q":"${q}"}` } });
  const { ask } = await setUp('openai', [events({ tool_calls: [call('a', 'x')] }, { tool_calls: [call('b', 'y')] })], {
    stream: true,
  });
  const reply = await ask({ tools });
  expect(reply.calls.map((made) => [made.arguments.q, made.problem])).toEqual([
    ['x', undefined],
    ['y', undefined],
  ]);
});

test.each(['{"qty":12', ''])('treats %j as cut off when a stream is done and names no reason', async (text) => {
  const turn = events({ tool_calls: [{ index: 0, function: { name: 'shop_order', arguments: text } }] });
  const { ask } = await setUp('openai', [turn], { stream: true });
  expect((await ask({ tools })).calls).toMatchObject([{ problem: CUT_OFF }]);
});

test('refuses arguments that are nested too deeply to store', async () => {
  const args = `{"q":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  const { ask } = await setUp('openai', [{ calls: [{ name: 'shop_order', args }] }]);
  expect((await ask({ tools })).calls).toMatchObject([{ arguments: {}, problem: expect.stringContaining('64') }]);
});

test('reports both counts when there are more tools than the provider takes, and drops none', async () => {
  const many = Array.from({ length: 130 }, (_, index) => tool(`big/t${index}`));
  const { ask, models, target, requests } = await setUp('openai', [OK]);
  const expected = { type: 'agent_config_error', message: expect.stringMatching(/130 tools.*128/) };
  expect(() => models.chat(target).checkTools(many)).toThrow(expect.objectContaining(expected));
  expect(await failureOf(ask({ tools: many }))).toMatchObject(expected);
  await ask({ tools: many.slice(0, 128) });
  expect(requests.map((body) => body.tools.length)).toEqual([128]);

  const roomy = await setUp('anthropic', [OK]);
  await roomy.ask({ tools: many });
  expect(roomy.requests[0].tools).toHaveLength(130);
});

describe.each([
  ['ollama', 400, 'registry.ollama.ai/library/gemma:2b does not support tools'],
  ['gemini', 400, 'Function calling is not enabled for models/gemma-3-27b-it'],
  ['openai', 404, 'No endpoints found that support tool use.'],
  ['openai', 500, 'tools param requires --jinja flag'],
] as const)('a model that takes no tools (%s, %d)', (api, status, message) => {
  const respond = (body: any) => (body.tools ? { fail: { status, message } } : OK);

  test('is an error that says what to do', async () => {
    const { ask, requests } = await setUp(api, respond);
    const expected = { type: 'agent_config_error', message: expect.stringMatching(/takes no tools.*skip_unavailable/) };
    expect(await failureOf(ask({ tools }))).toMatchObject(expected);
    expect(requests).toHaveLength(1);
  });

  test('runs without them, with a warning, when they are optional', async () => {
    const { ask } = await setUp(api, respond);
    const expected = { text: 'ok', warnings: [expect.stringContaining('takes no tools')] };
    expect(await ask({ tools, toolsOptional: true })).toMatchObject(expected);
  });
});
