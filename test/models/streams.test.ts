import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Turn } from '../support/fake-provider.js';
import { SEED } from './arbitraries.js';
import { ALL, answered, type Api, setUp, tool } from './harness.js';

const tools = [tool('s/t'), tool('s/u')];
const CUT_OFF = expect.stringContaining('cut off');
const sse = (...events: object[]) => ({
  raw: { type: 'text/event-stream', chunks: events.map((event) => `data: ${JSON.stringify(event)}\n\n`) },
});
const cuts = fc.array(fc.nat(), { maxLength: 12 });

function split<T extends { length: number; slice(start: number, end?: number): T }>(whole: T, at: number[]): T[] {
  const ends = [...new Set([...at.map((cut) => cut % (whole.length + 1)), whole.length])].sort((a, b) => a - b);
  return ends.map((end, index) => whole.slice(ends[index - 1] ?? 0, end)).filter((piece) => piece.length > 0);
}

/** Ids are made anew for each reply. */
const withoutIds = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (key, inner) => (key.endsWith('id') ? undefined : inner)));

test.each(ALL)("any split of %s's stream, by text and by bytes, gives the same message", async (api) => {
  let turn: Turn = {};
  const { ask, url, received } = await setUp(api, () => turn);
  const text = fc
    .array(fc.constantFrom('é', '名', ' ', '\n\n', 'data: ', '<', '"', '\\', 'word'))
    .map((words) => `A${words.join('')}`);
  const isSame = fc.asyncProperty(text, cuts, cuts, async (said, textCuts, byteCuts) => {
    turn = { text: `${said}😀`, thinking: 'hm', calls: [{ name: 's_t', args: { q: said } }, { name: 's_u' }] };
    const onText = () => {};
    const whole = await ask({ tools, onText });
    expect(whole).toMatchObject({ text: turn.text, calls: [{ arguments: { q: said } }, { arguments: {} }] });

    turn = { ...turn, pieces: [...split(said, textCuts), '😀'] };
    const { path, headers, body } = received.at(-1)!;
    const { 'content-length': _, connection: _c, ...sent } = headers as Record<string, string>;
    const response = await fetch(new URL(path, url), { method: 'POST', headers: sent, body: JSON.stringify(body) });
    const chunks = split(new Uint8Array(await response.arrayBuffer()), byteCuts);
    turn = { raw: { type: response.headers.get('content-type')!, chunks } };
    const pieces: string[] = [];
    const inPieces = await ask({ tools, onText: (piece) => pieces.push(piece) });
    expect(withoutIds([inPieces.message, inPieces.usage])).toEqual(withoutIds([whole.message, whole.usage]));
    expect(pieces.join('')).toBe(whole.text);
  });
  await fc.assert(isSame, { seed: SEED, numRuns: 8 });
});

describe.each(['openai', 'responses', 'ollama'] as const)('thinking in the text from %s', (api) => {
  test.each([
    ['local', '<think>55 < 60</think>It costs 55.', 'It costs 55.'],
    ['local', '\n<think>\n</think>\n\n<thinking>b</thinking> It costs 55.', 'It costs 55.'],
    ['magistral', '[THINK]a[/THINK]It costs 55.', 'It costs 55.'],
    ['gpt-oss-20b', '<reasoning>a</reasoning>It costs 55.', 'It costs 55.'],
    ['deepseek-r1', 'The price.\n</think>\n\nIt costs 55.', 'It costs 55.'],
    ['deepseek-r1', 'It costs 55.', undefined],
    ['local', 'Write <think>a</think> first.', undefined],
    ['local', 'End it with `</think>`.', undefined],
    ['local', '{"tag":"a</think>b"}', undefined],
    ['local', ' <thin ice>', undefined],
  ])('of %s is no part of the answer, plain or streamed: %j', async (name, text, answer = text) => {
    const letters = { pieces: text.split('') };
    const { ask } = await setUp(api, [{ text }, letters], { name, options: api === 'responses' ? { api } : {} });
    expect((await ask()).text).toBe(answer);
    const pieces: string[] = [];
    expect((await ask({ onText: (piece) => pieces.push(piece) })).text).toBe(answer);
    expect(pieces.join('')).toBe(answer);
  });

  test('is no answer when the tokens run out in it', async () => {
    const { ask, pieces } = await setUp(api, [{ text: '<think>The price is', finish: 'length' }], { stream: true });
    expect(await ask()).toMatchObject({ text: '', finish: 'length' });
    expect(pieces).toEqual([]);
  });
});

const thought = {
  candidates: [
    { content: { parts: [{ text: 'Let me see.', thought: true }, { text: 'Yes.' }] }, finishReason: 'STOP' },
  ],
};
const summary = [
  { type: 'response.reasoning_summary_text.delta', delta: 'Let me see.' },
  { type: 'response.output_text.delta', delta: 'Yes.' },
  { type: 'response.completed', response: { status: 'completed' } },
];

test.each<[Api, Turn]>([
  ['openai', { thinking: 'Let me see.', text: 'Yes.' }],
  ['openai', { pieces: '<think>Let me see.</think>Yes.'.split('') }],
  ['anthropic', { thinking: 'Let me see.', text: 'Yes.' }],
  ['ollama', { thinking: 'Let me see.', text: 'Yes.' }],
  ['gemini', sse(thought)],
  ['responses', sse(...summary)],
])('passes on the reasoning that %s shows, apart from the answer (%#)', async (api, turn) => {
  const { ask, pieces } = await setUp(api, [turn], { stream: true });
  let reasoning = 'An earlier attempt';
  await ask({ onReasoning: (piece, first) => (reasoning = first ? piece : reasoning + piece) });
  expect([reasoning, pieces.join('')]).toEqual(['Let me see.', 'Yes.']);
});

test('takes thinking that has only its closing tag out of the reply of any model', async () => {
  const { ask } = await setUp('openai', [{ text: 'The price.</think>It costs 55.' }]);
  expect((await ask()).message.parts).toEqual([{ type: 'text', text: 'It costs 55.' }]);
});

test('sends tagged thinking back with the calls that it led to', async () => {
  const text = '<think>Look it up.</think>\n\nOne moment.';
  const { ask, requests } = await setUp('openai', [{ text, calls: [{ name: 's_t' }] }], { stream: true });
  await ask({ tools, messages: answered(await ask({ tools })) });
  expect(requests[1].messages[2].content).toBe(text);
});

describe('a streamed call', () => {
  const delta = (args: unknown, name?: string, id?: string, index: number | null = 0) => ({
    index,
    id,
    function: { name, arguments: args },
  });
  const head = (args: unknown = '') => delta(args, 's_t', 'a');
  const [X, Y] = ['{"q":"x"}', '{"q":"y"}'];

  async function callsOf(deltas: object[], finish_reason = 'tool_calls') {
    const events = [...deltas.map((call) => ({ delta: { tool_calls: [call] } })), { delta: {}, finish_reason }];
    const { ask } = await setUp('openai', [sse(...events.map((choice) => ({ choices: [choice] })))], { stream: true });
    return (await ask({ tools })).calls.map(
      ({ tool_name, arguments: args, problem }) => problem ?? `${tool_name}:${String(args.q)}`,
    );
  }

  test.each([
    ['an empty object first', [head('{}'), delta('{"q"'), delta(':"x"}')]],
    ['an empty object last', [head(X), delta('{}')]],
    ['objects in place of text', [head({}), delta({ q: 'x' })]],
    ['all of them again at the end', [head('{"q"'), delta(':"x"}'), head('{"q": "x"}')]],
    ['all of them so far in each delta', [head('{'), delta('{"q"'), delta(X)]],
    ['the name and a new id in each delta', [head('{"q"'), delta(':"x"}', 's_t', 'b')]],
    ['a blank name and id in later deltas', [head('{"q"'), delta(':"x"}', '', '')]],
    ['an index only in the first delta', [head('{"q"'), delta(':"x"}', undefined, undefined, null)]],
    ['a new index in each delta', [head('{"q"'), delta(':"x"}', undefined, undefined, 1)]],
    ['the name in pieces', [delta('', 's_', 'a'), delta('', 't'), delta(X)]],
    ['the name last', [delta(X), head()]],
    ['arguments that are encoded twice', [head(JSON.stringify(X))]],
  ])('is assembled with %s', async (_, deltas) => {
    expect(await callsOf(deltas)).toEqual(['t:x']);
  });

  test.each([
    ['one index and no ids', [delta(X, 's_t'), delta(Y, 's_t')]],
    ['deltas that alternate', [head('{"q"'), delta('{"q"', 's_t', 'b', 1), delta(':"x"}'), delta(':"y"}', '', '', 1)]],
    [
      'one index, and deltas that alternate by id',
      [head(), delta('', 's_t', 'b'), delta(X, '', 'a'), delta(Y, '', 'b')],
    ],
  ])('is told from the next with %s', async (_, deltas) => {
    expect(await callsOf(deltas)).toEqual(['t:x', 't:y']);
  });

  test('is not sent when it has two different sets of arguments', async () => {
    expect(await callsOf([head(X), delta(Y)])).toEqual([expect.stringContaining('one valid JSON object')]);
  });

  test('is not sent when its arguments stop short after an empty object', async () => {
    expect(await callsOf([head('{}'), delta('{"q":"x')])).toEqual([expect.stringContaining('one valid JSON object')]);
    expect(await callsOf([head('{}')], 'length')).toEqual([CUT_OFF]);
    expect(await callsOf([head(X)], 'max_tokens')).toEqual([CUT_OFF]);
  });
});

test("keeps the reason for a stream's end when Azure's filter results follow it", async () => {
  const filtered = { choices: [{ finish_reason: null, content_filter_results: {} }] };
  const cut = { choices: [{ delta: { content: 'Once' }, finish_reason: 'length' }] };
  const { ask } = await setUp('openai', [sse({ id: '', choices: [] }, cut, filtered)], { stream: true });
  expect((await ask()).finish).toBe('length');
});

describe("a gateway's Responses stream", () => {
  const item = { type: 'function_call', call_id: 'a', name: 's_t', arguments: '{"q":"x"}' };
  const added = { type: 'response.output_item.added', output_index: 0, item: { ...item, arguments: '' } };
  const delta = { type: 'response.function_call_arguments.delta', output_index: 0, delta: item.arguments };
  const completed = (...output: object[]) => ({
    type: 'response.completed',
    response: { status: 'completed', output },
  });

  test.each([
    ['only in the last event', [completed(item)]],
    ['never finished as an item', [added, delta, completed(item)]],
    ['finished without its arguments', [added, delta, { ...added, type: 'response.output_item.done' }, completed()]],
  ])('gives a call that is %s', async (_, events) => {
    const { ask } = await setUp('responses', [sse(...events)], { stream: true });
    const { calls } = await ask({ tools });
    expect(calls.map((call) => call.problem ?? call.arguments)).toEqual([{ q: 'x' }]);
  });
});
