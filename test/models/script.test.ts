import { expect, test } from 'vitest';
import type { ModelRequest } from '../../src/models/chat-model.js';
import type { ModelOptions } from '../../src/schemas/model.js';
import type { Script } from '../../src/schemas/script.js';
import { answered, failureOf, newModels, tool, user, withTextAndCalls } from './harness.js';

const properties = {
  n: { type: 'number' },
  on: { type: ['boolean', 'null'] },
  label: { type: 'string' },
  rows: { type: 'array', items: { type: 'object', properties: { 'n-1': { type: 'integer' } } } },
};
const tools = [tool('math/add', { type: 'object', properties }), tool('files/read')];

function scripted(rules: Script['rules'], options: ModelOptions = {}) {
  const model = newModels().models.chat({
    id: 'script:s.json',
    name: 's.json',
    provider: 'script',
    options,
    script: { rules },
  });
  return (text: string, request: Partial<ModelRequest> = {}) =>
    model
      .complete({ system: '', messages: [user(text)], tools, signal: new AbortController().signal, ...request })
      .then(withTextAndCalls);
}

test('answers by the first rule that matches, in any case and across lines, at no cost', async () => {
  const say = scripted([
    { after: '*', reply: 'never' },
    { match: '^hello (.+)', reply: 'Hi, $1!' },
    { reply: 'You said: $0' },
  ]);
  expect(await say('HELLO a\nb')).toEqual({
    message: { role: 'assistant', parts: [{ type: 'text', text: 'Hi, a\nb!' }] },
    text: 'Hi, a\nb!',
    calls: [],
    finish: 'stop',
    model: 'script:s.json',
    usage: { input_tokens: 0, output_tokens: 0 },
    cost_usd: 0,
    warnings: [],
  });
  expect((await say('Bye')).text).toBe('You said: Bye');
});

test('says so when no rule matches, and never applies a rule for users to a result', async () => {
  const say = scripted([{ match: 'read', call: { tool: 'files/read' } }]);
  expect((await say('Hm')).text).toContain('no rule for this');
  const messages = answered(await say('read'), [{ type: 'text', text: 'read' }]);
  expect(await say('', { messages })).toMatchObject({ text: expect.stringContaining('no rule'), calls: [] });
});

test('joins the results of the tools that a rule is for', async () => {
  const call = [{ tool: 'math/add' }, { tool: 'files/read' }, { tool: 'math/add' }];
  const say = scripted([{ call }, { after: 'other/*', reply: 'never' }, { after: 'math/*', reply: 'Got $0' }]);
  const messages = answered(await say('go')).map((message, index) =>
    message.role === 'tool' ? { ...message, parts: [{ type: 'text' as const, text: `r${index}` }] } : message,
  );
  expect((await say('', { messages })).text).toBe('Got r2\nr4');
});

test("converts a whole-group argument to what the tool's schema expects", async () => {
  const args = { n: '$1', on: '$2', label: '$1', rows: [{ 'n-1': '$1' }, { 'n-1': '$1$1' }], fixed: 5 };
  const say = scripted([{ match: '(\\S+) (\\S+)', call: { tool: 'math/add', arguments: args } }]);
  expect((await say('-12 True')).calls).toEqual([
    {
      type: 'tool_call',
      id: expect.stringMatching(/^call_/),
      server: 'math',
      tool_name: 'add',
      arguments: { n: -12, on: true, label: '-12', rows: [{ 'n-1': -12 }, { 'n-1': '-12-12' }], fixed: 5 },
    },
  ]);
  expect((await say('many maybe')).calls[0]!.arguments).toMatchObject({ n: 'many', on: 'maybe' });
});

test("keeps a request's context out of a match, unless the rule asks for it", async () => {
  const say = scripted([
    { match: '^note (.+)$', reply: 'Noted: $1' },
    { match: '"plan":"(\\w+)"', reply: 'On $1' },
  ]);
  const context = '\n\n<context>{"plan":"gold"}</context>';
  expect((await say(`note milk${context}`)).text).toBe('Noted: milk');
  expect((await say(`hello${context}`)).text).toBe('On gold');
});

test('substitutes once, and leaves a $ that names no group', async () => {
  const say = scripted([{ match: '(.+) and (x)?', reply: '[$1] [$2] costs $5' }]);
  expect((await say('$2 $& and ')).text).toBe('[$2 $&] [] costs $5');
});

test('streams its reply in pieces, however long', async () => {
  const say = scripted([{ reply: '$0' }]);
  for (const text of ['one two three', 'word '.repeat(1000)]) {
    const pieces: string[] = [];
    await say(text, { onText: (piece) => pieces.push(piece) });
    expect(pieces.join('')).toBe(text);
    expect(pieces.length).toBeGreaterThan(2);
  }
});

test('marks a call to a tool that the agent lacks, and can answer its error', async () => {
  const say = scripted([{ call: { tool: 'files/burn' } }, { after: 'files/*', reply: 'Sorry.' }]);
  const reply = await say('go');
  expect(reply.calls).toMatchObject([{ server: '', problem: expect.stringContaining('files/read, math/add') }]);
  expect((await say('', { messages: answered(reply) })).text).toBe('Sorry.');
});

test('allows one call a turn when parallel calls are off', async () => {
  const say = scripted([{ call: [{ tool: 'math/add' }, { tool: 'files/read' }] }], { parallel_tool_calls: false });
  expect((await say('go')).calls.map(({ problem }) => problem !== undefined)).toEqual([false, true]);
});

test('names the rule whose pattern is broken', async () => {
  const say = scripted([
    { match: 'a', reply: 'a' },
    { match: '(', reply: 'b' },
  ]);
  expect(await failureOf(say('b'))).toMatchObject({
    type: 'agent_config_error',
    message: expect.stringContaining('Rule 2'),
  });
});
