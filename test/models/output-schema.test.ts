import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anySchema, schemaWithValue, SEED } from './arbitraries.js';
import { ALL, setUp, tool } from './harness.js';

const OK = { text: '{"lead-score":1}' };
const outputSchema = {
  type: 'object',
  properties: { 'lead-score': { type: 'number', minimum: 0 } },
  required: ['lead-score'],
};

function nativeSchema(body: any) {
  const wrapped = body.response_format?.json_schema ?? body.text?.format ?? body.output_config?.format;
  return wrapped?.schema ?? body.generationConfig?.responseJsonSchema ?? body.format;
}

describe.each(ALL)('%s', (api) => {
  test('is sent the schema as a response format with unchanged keys, and in the prompt', async () => {
    const { ask, requests, lastSent } = await setUp(api, [OK]);
    await ask({ outputSchema });
    expect(nativeSchema(requests[0])).toEqual({
      ...outputSchema,
      properties: { 'lead-score': { type: 'number', description: '(minimum: 0)' } },
      additionalProperties: false,
    });
    expect(lastSent()).toContain(JSON.stringify(JSON.stringify(outputSchema)).slice(1, -1));
  });

  test('can still call tools', async () => {
    const { ask, requests, lastSent } = await setUp(api, [{ calls: [{ name: 's_t' }] }]);
    expect((await ask({ outputSchema, tools: [tool('s/t')] })).calls).toHaveLength(1);
    expect(requests).toHaveLength(1);
    expect(nativeSchema(requests[0]) !== undefined).toBe(api === 'responses' || api === 'anthropic');
    expect(lastSent()).toContain('must meet this JSON Schema');
  });

  test('refuses no schema', async () => {
    const { ask, refusals } = await setUp(api, [OK]);
    const schemas = fc.oneof(
      anySchema,
      schemaWithValue.map(({ schema }) => schema),
    );
    const accepted = fc.asyncProperty(schemas, async (schema) => {
      await ask({ outputSchema: schema });
      expect(refusals).toEqual([]);
    });
    await fc.assert(accepted, { seed: SEED, numRuns: 80 });
  });
});

test.each([
  ['a list', { type: 'array', items: { type: 'string' } }],
  ['an open object', { type: 'object', properties: { data: { type: 'object' } } }],
  ['a recursive value', { type: 'object', properties: { next: { $ref: '#' } } }],
])('asks for %s only in the prompt, since constrained decoding would distort it', async (_, schema) => {
  const { ask, requests } = await setUp('openai', [OK]);
  await ask({ outputSchema: schema });
  expect(requests[0]).not.toHaveProperty('response_format');
  expect(requests[0].messages[0].content).toContain(JSON.stringify(schema));
});

test.each(['This response_format type is unavailable now', 'Bad request'])(
  'learns once that a compatible server lacks json_schema: %s',
  async (message) => {
    const { ask, requests } = await setUp('openai', (body) =>
      body.response_format ? { fail: { status: 400, message } } : OK,
    );
    expect(await ask({ outputSchema })).toMatchObject({ ...OK, warnings: [] });
    await ask({ outputSchema });
    expect(requests.map((body) => 'response_format' in body)).toEqual([true, false, false]);
  },
);
