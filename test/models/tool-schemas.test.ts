import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toolAliases } from '../../src/models/aliases.js';
import { ToolParameters } from '../../src/models/json-schema/tool-parameters.js';
import { JSON_SCHEMA, OPEN_API } from '../../src/models/json-schema/profiles.js';
import { anySchema, key, schemaWithValue, SEED } from './arbitraries.js';
import { ALL, answered, type Api, declared, setUp, tool } from './harness.js';

const OK = { text: 'ok' };
const object = (properties: object, rest = {}) => ({ type: 'object', properties, ...rest });

async function sentSchema(api: Api, schema: object) {
  const { ask, requests } = await setUp(api, [OK]);
  await ask({ tools: [tool('s/t', schema)] });
  return declared(requests[0])[0]!.schema;
}

test('lowers a schema for Gemini, moves other constraints into descriptions, and leaves the original unchanged', async () => {
  const schema = object(
    {
      u: { $ref: '#/$defs/U' },
      n: { type: 'integer', exclusiveMinimum: 0 },
      k: { enum: [1, 2] },
      v: { anyOf: [{ type: 'string' }, { type: 'null' }] },
      format: { type: 'string' },
      mode: { oneOf: [{ const: 'a' }, { const: 'b' }], description: 'How.' },
    },
    { $defs: { U: { type: 'string', format: 'uri' } }, additionalProperties: false },
  );
  const original = structuredClone(schema);
  expect(await sentSchema('gemini', schema)).toEqual(
    object({
      u: { type: 'string', description: '(format: uri)' },
      n: { type: 'integer', description: '(exclusiveMinimum: 0)' },
      k: { type: 'number', description: '(one of: [1,2])' },
      v: { type: 'string', nullable: true },
      format: { type: 'string' },
      mode: { type: 'string', enum: ['a', 'b'], description: 'How.' },
    }),
  );
  expect(schema).toEqual(original);
});

test('keeps an ordinary schema as it is for OpenAI and Anthropic', async () => {
  const schema = object(
    {
      q: { type: 'string', description: 'Words.', minLength: 1, format: 'email' },
      tags: { type: 'array', items: { type: 'string', enum: ['a', 'b'] }, maxItems: 3 },
      max: { type: 'integer', default: 10, exclusiveMinimum: 0 },
    },
    { required: ['q'], additionalProperties: false },
  );
  expect(await sentSchema('openai', schema)).toEqual(schema);
  expect(await sentSchema('anthropic', schema)).toEqual(schema);
});

test('fills in missing properties and items, and merges a union at the root into one object', async () => {
  expect(await sentSchema('openai', { type: 'object' })).toEqual(object({}));
  expect(await sentSchema('openai', object({ xs: { type: 'array' } }))).toEqual(
    object({ xs: { type: 'array', items: {} } }),
  );
  const either = object({ a: {}, b: {} }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] });
  expect(await sentSchema('anthropic', either)).toEqual(
    object({ a: {}, b: {} }, { description: '(needs one of these sets of keys: [["a"],["b"]])' }),
  );
  const variant = (kind: string) =>
    object({ kind: { const: kind }, [kind]: { type: 'number' } }, { required: ['kind'] });
  expect(await sentSchema('anthropic', { anyOf: [variant('x'), variant('y')] })).toEqual(
    object(
      { kind: { type: 'string', enum: ['x', 'y'] }, x: { type: 'number' }, y: { type: 'number' } },
      { required: ['kind'] },
    ),
  );
});

test('follows references by escaped pointer, $id and $anchor, and merges allOf', async () => {
  const $defs = {
    'a/b c': { type: 'string' },
    id: { $id: 'Id', type: 'integer' },
    on: { $anchor: 'on', type: 'boolean' },
  };
  const allOf = [object({ a: { $ref: '#/$defs/a~1b%20c' } }), object({ b: { $ref: 'Id' }, c: { $ref: '#on' } })];
  expect(await sentSchema('openai', { $defs, allOf })).toEqual(
    object({ a: { type: 'string' }, b: { type: 'integer' }, c: { type: 'boolean' } }),
  );
});

test('keeps a schema small whose references double it forty times', async () => {
  const level = (next: object) => object({ a: next, b: next, c: next, d: next });
  const $defs = Array.from({ length: 40 }, (_, n) => (n < 39 ? level({ $ref: `#/$defs/${n + 1}` }) : {}));
  const schema = await sentSchema('openai', { $defs, $ref: '#/$defs/0' });
  expect(Object.keys(schema.properties.d.properties)).toEqual(['a', 'b', 'c', 'd']);
  expect(JSON.stringify(schema).length).toBeLessThan(100_000);
});

test('keeps a schema small whose unions multiply it at every level', async () => {
  const oneOf = Array.from({ length: 10 }, (_, n) => ({ required: [`k${n}`] }));
  const nest = (depth: number): object => (depth === 0 ? {} : object({ inner: nest(depth - 1) }, { oneOf }));
  const schema = await sentSchema('openai', nest(10));
  expect(schema.properties).toHaveProperty('inner');
  expect(JSON.stringify(schema).length).toBeLessThan(100_000);
});

describe.each(ALL)('%s', (api) => {
  test('restores renamed keys at every depth, and renames them again in the history', async () => {
    const range = object({ 'Sent<': { type: 'string' }, 'Sent>': { type: 'string' }, Sent: { type: 'string' } });
    const tools = [tool('s/t', object({ 'filter.by': { type: 'array', items: range }, data: { type: 'object' } }))];
    const args = { filter_by: [{ Sent_lt: 'a', Sent_gt: 'b', Sent: 'c' }], data: { Sent_lt: 'kept' } };
    const { ask, lastSent } = await setUp(api, [{ calls: [{ name: 's_t', args }] }, OK]);
    const reply = await ask({ tools });
    expect(reply.calls[0]!.arguments).toEqual({
      'filter.by': [{ 'Sent<': 'a', 'Sent>': 'b', Sent: 'c' }],
      data: { Sent_lt: 'kept' },
    });
    await ask({ tools, messages: answered(reply) });
    expect(lastSent()).not.toMatch(/Sent<|filter\.by/);
  });

  test('cuts a recursive schema, and still maps keys back below the cut', async () => {
    const tools = [tool('s/t', object({ 'a-b': { type: 'number' }, next: { $ref: '#' } }))];
    const { ask } = await setUp(api, [{ calls: [{ name: 's_t', args: { next: { next: { a_b: 1 } } } }] }]);
    expect((await ask({ tools })).calls[0]!.arguments).toEqual({ next: { next: { 'a-b': 1 } } });
  });

  test('leaves out only the tools that cannot be described, with a warning for each', async () => {
    const { ask, models, target, requests, url } = await setUp(api, [OK]);
    const tools = [
      tool('s/good'),
      tool('s/dangling', object({ r: { $ref: '#/$defs/Gone' } })),
      tool('s/remote', object({ r: { $ref: `${url}/schema.json` } })),
      tool('s/scalar', { type: 'string' }),
    ];
    expect(models.chat(target).checkTools(tools)).toEqual([
      expect.stringMatching(/'s\/dangling' was left out.*\$ref/),
      expect.stringMatching(/'s\/remote' was left out.*\$ref/),
      expect.stringMatching(/'s\/scalar' was left out.*object/),
    ]);
    await ask({ tools });
    expect(requests.map((body) => declared(body).map(({ name }) => name))).toEqual([['s_good']]);
  });

  test('accepts the lowered form of any schema', async () => {
    const { ask, refusals } = await setUp(api, [OK]);
    const accepted = fc.asyncProperty(fc.array(anySchema, { minLength: 1, maxLength: 12 }), async (schemas) => {
      await ask({ tools: schemas.map((schema, index) => tool(`s/t${index}`, schema)) }).catch((error) => {
        throw new Error(refusals.at(-1), { cause: error });
      });
    });
    await fc.assert(accepted, { seed: SEED, numRuns: 50 });
    expect(refusals).toEqual([]);
  });
});

test('sends Gemini an open object as JSON text, and decodes it for the server', async () => {
  const tools = [tool('s/t', object({ data: { type: 'object' }, note: { type: 'string' } }))];
  const { ask, requests } = await setUp('gemini', [
    { calls: [{ name: 's_t', args: { data: '{"n":1}', note: '{"n":1}' } }] },
  ]);
  expect((await ask({ tools })).calls[0]!.arguments).toEqual({ data: { n: 1 }, note: '{"n":1}' });
  expect(declared(requests[0])[0]!.schema.properties.data.description).toContain('JSON text');
});

test("never turns Gemini's digits into a number where any value is allowed", async () => {
  const args = { id: '12345678901234567890', count: 3, list: '[1]' };
  const { ask } = await setUp('gemini', [{ calls: [{ name: 's_t', args }] }]);
  const reply = await ask({ tools: [tool('s/t', object({ id: {}, count: {}, list: {} }))] });
  expect(reply.calls[0]!.arguments).toEqual({ ...args, list: [1] });
});

test('arguments come back unchanged from the form that a model is shown', () => {
  const roundTrip = fc.property(
    schemaWithValue,
    fc.constantFrom(JSON_SCHEMA, OPEN_API),
    ({ schema, value }, profile) => {
      const parameters = new ToolParameters(schema, profile);
      expect(JSON.stringify(parameters.fromModel(parameters.toModel(value)))).toBe(JSON.stringify(value));
    },
  );
  fc.assert(roundTrip, { seed: SEED, numRuns: 1000 });
});

test('the schema that a model is shown allows all that the original does', () => {
  const ajv = new Ajv2020({ strict: false, validateSchema: false, ownProperties: true });
  const allows = fc.property(schemaWithValue, fc.constantFrom(JSON_SCHEMA, OPEN_API), ({ schema, value }, profile) => {
    const parameters = new ToolParameters(schema, profile);
    expect(ajv.validate(parameters.schema, parameters.toModel(value)) || ajv.errorsText()).toBe(true);
  });
  fc.assert(allows, { seed: SEED, numRuns: 200 });
});

test('aliases are valid, unique, and the same in any order', () => {
  const name = fc.oneof(key, fc.string({ unit: 'grapheme', maxLength: 80 }));
  const names = fc.uniqueArray(fc.record({ server: fc.constantFrom('a', 'a_a', 'a.a', '9'), name }), {
    selector: (entry) => JSON.stringify(entry),
    maxLength: 30,
  });
  const sound = fc.property(names, (tools) => {
    const aliases = toolAliases(tools);
    for (const alias of aliases) expect(alias).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
    expect(new Set(aliases).size).toBe(tools.length);
    expect(toolAliases(tools.toReversed())).toEqual(aliases.toReversed());
  });
  fc.assert(sound, { seed: SEED });
});
