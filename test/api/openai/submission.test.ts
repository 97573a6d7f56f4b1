import { expect, it } from 'vitest';
import { toSubmission } from '../../../src/api/openai/submission.js';

const agent: any = { name: 'helper' };
const hello = { role: 'user', content: 'Hello' };
const convert = (request: object, to = agent) =>
  toSubmission({ model: 'helper', messages: [hello], ...request } as any, to);
const tools = [{ type: 'function', function: { name: 'lookup' } }];

it('gathers instructions from anywhere, joins parts, and drops blank turns', () => {
  const parts = ['One', 'Two'].map((text) => ({ type: 'text', text }));
  const messages = [
    { role: 'system', content: 'Be kind.' },
    hello,
    { role: 'assistant', content: null, tool_calls: [] },
    { role: 'assistant', content: [{ type: 'refusal', refusal: 'No.' }] },
    { role: 'user', content: parts },
    { role: 'developer', content: 'Be quick.' },
  ];

  expect(convert({ messages })).toEqual({
    agent: 'helper',
    message: 'One\nTwo',
    history: [
      { role: 'user', parts: [{ type: 'text', text: 'Hello' }] },
      { role: 'assistant', parts: [{ type: 'text', text: 'No.' }] },
    ],
    instructions: 'Be kind.\n\nBe quick.',
  });
});

it.each([
  { temperature: 1, top_p: 1, seed: 4, presence_penalty: 0, max_completion_tokens: 9, stop: ['\n'], store: false },
  { n: null, tools: null, tool_choice: 'auto', logprobs: false, response_format: { type: 'text' } },
  { tools, tool_choice: 'none', modalities: ['text'] },
])('accepts harmless parameters: %j', (request) => {
  expect(convert(request)).toEqual({ agent: 'helper', message: 'Hello' });
});

it.each([
  ['tools', { tools }],
  ['functions', { functions: [{ name: 'lookup' }] }],
  ['tool_choice', { tool_choice: 'required' }],
  ['web_search_options', { web_search_options: {} }],
  ['n', { n: 2 }],
  ['logprobs', { logprobs: true }],
  ['modalities', { modalities: ['text', 'audio'] }],
  ['response_format', { response_format: { type: 'json_object' } }],
  ['messages[0].content[0]', { messages: [{ role: 'user', content: [{ type: 'image_url' }] }] }],
  ['messages[0]', { messages: [{ role: 'tool', content: '5' }, hello] }],
  ['messages', { messages: [hello, { role: 'assistant', content: 'Well,' }] }],
  ['messages', { messages: [{ role: 'system', content: 'Alone' }] }],
  ['messages', { messages: [{ role: 'user', content: ' ' }] }],
  ['messages', { messages: [{ role: 'user', content: 'x'.repeat(100_001) }] }],
])('rejects an unsupported value in %s', (param, request) => {
  expect(() => convert(request)).toThrow(expect.objectContaining({ status: 400, param }));
});

it("accepts a JSON schema only when it is the agent's own", () => {
  const typed = { ...agent, output_schema: { type: 'object' } };
  const format = (schema: object) => ({ response_format: { type: 'json_schema', json_schema: { schema } } });

  expect(convert(format({ type: 'object' }), typed).message).toBe('Hello');
  expect(() => convert(format({ type: 'array' }), typed)).toThrow('its own output_schema');
});
