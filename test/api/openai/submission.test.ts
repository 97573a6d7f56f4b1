import { zodResponseFormat } from 'openai/helpers/zod';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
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
  { tools },
  { tools, tool_choice: 'auto', parallel_tool_calls: true },
  { tools, tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'auto', tools } } },
  { functions: [{ name: 'lookup' }], function_call: 'auto' },
])('accepts harmless parameters: %j', (request) => {
  expect(convert(request)).toEqual({ agent: 'helper', message: 'Hello' });
});

it.each([
  ['tools', { tools, tool_choice: tools[0] }],
  ['tools', { tools, tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'required', tools } } }],
  ['functions', { functions: [{ name: 'lookup' }], function_call: { name: 'lookup' } }],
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

describe("a client's own spelling of the agent's schema", () => {
  const line = { type: 'object', properties: { sku: { type: 'string', description: 'The id.' } }, required: ['sku'] };
  const output_schema = {
    type: 'object',
    properties: {
      title: { type: 'string' },
      count: { type: 'integer' },
      state: { enum: ['open', 'shut'] },
      note: { type: ['string', 'null'] },
      lines: { type: 'array', items: line },
    },
    required: ['lines', 'state', 'count', 'title'],
  };
  const fields = {
    title: z.string().describe('A title.'),
    count: z.number().int(),
    state: z.enum(['shut', 'open']),
    note: z.string().nullable(),
    lines: z.array(z.object({ sku: z.string() })),
  };
  const send = (response_format: object) => convert({ response_format }, { ...agent, output_schema });

  it("is accepted from the SDK's zod helper", () => {
    expect(send(zodResponseFormat(z.object(fields), 'order')).message).toBe('Hello');
  });

  it('is accepted with titles and references, as Pydantic writes it', () => {
    const properties = {
      ...output_schema.properties,
      note: { anyOf: [{ type: 'string' }, { type: 'null' }], title: 'Note' },
      lines: { type: 'array', title: 'Lines', items: { $ref: '#/$defs/Line' } },
    };
    const $defs = { Line: { ...line, title: 'Line', additionalProperties: false } };
    const schema = { type: 'object', title: 'Order', $defs, properties, required: Object.keys(properties) };
    expect(send({ type: 'json_schema', json_schema: { schema } }).message).toBe('Hello');
  });

  it.each([
    { title: z.number() },
    { title: z.string().max(5) },
    { state: z.enum(['open']) },
    { note: z.string() },
    { lines: z.array(z.object({ id: z.string() })) },
    { extra: z.string() },
  ])('is refused when it asks for other answers (%#)', (change) => {
    expect(() => send(zodResponseFormat(z.object({ ...fields, ...change }), 'order'))).toThrow('its own output_schema');
  });

  it('is compared in finite time when it refers to itself', () => {
    const tree = { type: 'object', properties: { left: { $ref: '#' }, right: { $ref: '#' } } };
    const format = (schema: object) => ({ response_format: { type: 'json_schema', json_schema: { schema } } });
    const typed = { ...agent, output_schema: tree };
    expect(convert(format({ ...tree, $schema: 'x' }), typed).message).toBe('Hello');
    expect(() => convert(format({ $ref: '#' }), typed)).toThrow('its own output_schema');
  });
});
