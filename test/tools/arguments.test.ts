import { expect, test } from 'vitest';
import { compileSchema } from '../../src/lib/json-schema.js';
import { checkArguments } from '../../src/tools/arguments.js';

const check = (inputSchema: Record<string, unknown>, args: Record<string, unknown>) =>
  checkArguments({ inputSchema }, args);

const SEARCH = {
  type: 'object',
  properties: {
    q: { type: 'string' },
    max: { type: 'integer', default: 10 },
    since: { type: ['string', 'null'], format: 'date' },
    order: { enum: ['new', 'old'] },
    filters: { type: 'array', items: { $ref: '#/$defs/Filter' } },
  },
  $defs: { Filter: { type: 'object', properties: { 'a/b': { type: 'string' } } } },
  required: ['q'],
  additionalProperties: false,
};

test.each([
  [{ q: 'x' }, { q: 'x' }],
  [
    { q: 'x', max: null, since: null },
    { q: 'x', since: null },
  ],
  [
    { q: 'x', filters: [{ 'a/b': null }] },
    { q: 'x', filters: [{}] },
  ],
])('adds nothing to %j, and drops only the nulls that the schema rejects', (args, sent) => {
  const given = structuredClone(args);
  expect(check(SEARCH, args)).toEqual({ ok: true, arguments: sent });
  expect(args).toEqual(given);
});

test.each([
  [{ max: 'many' }, "'q' is required; 'max' must be an integer"],
  [{ q: null }, "'q' is required"],
  [{ q: 'x', max: '5' }, "'max' must be an integer"],
  [{ q: 'x', since: 'May' }, `'since' must match format "date"`],
  [{ q: 'x', order: 'best' }, "'order' must be one of: new, old"],
  [{ q: 'x', limit: 1 }, "'limit' is not a known field"],
  [{ q: 'x', filters: [null] }, "'filters[0]' must be an object"],
])('names the invalid field in %j', (args, problem) => expect(check(SEARCH, args)).toEqual({ ok: false, problem }));

test.each([{ $ref: '#/$defs/Gone' }, { $ref: 'https://schemas.example/a.json' }, { type: 'text' }, { required: 'q' }])(
  'leaves the checking to the server when the schema is %j',
  (schema) => {
    expect(() => compileSchema(schema)).toThrow(/./);
    expect(check(schema, { q: 1 })).toEqual({ ok: true, arguments: { q: 1 } });
  },
);

test.each([
  [{ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] }, ['a'], [1]],
  [{ items: [{ type: 'string' }] }, ['a'], [1]],
  [{ prefixItems: [{ type: 'string' }] }, ['a'], [1]],
  [
    { $schema: 'https://json-schema.org/draft/2019-09/schema', dependentRequired: { a: ['b'] } },
    { a: 1, b: 1 },
    { a: 1 },
  ],
  [{ id: 'old', 'x-vendor': 1, $async: true, type: 'string', format: 'phone-number' }, 'a', 1],
  [{ pattern: '^\\d\\-\\_$' }, '1-_', '1'],
  [{ multipleOf: 0.01 }, 19.99, 19.995],
  [{ required: ['constructor'] }, { constructor: 1 }, {}],
  [{ type: 'object', properties: { next: { $ref: '#' } } }, { next: { next: {} } }, { next: { next: 1 } }],
  [{ $id: 'urn:example:same', type: 'string' }, 'a', 1],
  [{ $id: 'urn:example:same', type: 'number' }, 1, 'a'],
])('reads the schema %j', (schema, valid, invalid) => {
  expect(compileSchema(schema)(valid)).toBeUndefined();
  expect(compileSchema(schema)(invalid)).toBeTypeOf('string');
});

test('keeps the message short when there are many errors', () => {
  const problem = compileSchema({ items: { type: 'string' } })(Array.from({ length: 1000 }, () => 1));
  expect(problem).toMatch(/^('\[\d\]' must be a string; ){6}and 994 more$/);
});

test('drops an optional blank that the schema refuses, and keeps one that it accepts', () => {
  const blanks = { max: '', since: ' ', order: [], filters: [{ 'a/b': '' }] };
  expect(check(SEARCH, { q: '', ...blanks })).toEqual({ ok: true, arguments: { q: '', filters: [{ 'a/b': '' }] } });
});

test('says what is wrong with a required blank', () => {
  const schema = { properties: { q: { minLength: 1 }, max: { type: 'integer' } }, required: ['q'] };
  expect(check(schema, { q: '' })).toEqual({ ok: false, problem: "'q' must not be empty" });
});

test('keeps a blank that only another option of a union refuses', () => {
  const option = (type: string) => ({ properties: { value: { type }, limit: { type: 'integer' } } });
  const checked = check({ anyOf: [option('number'), option('string')] }, { limit: '', value: '' });
  expect(checked).toEqual({ ok: true, arguments: { value: '' } });
});
