import fc from 'fast-check';

export const SEED = 20_261_225;

const AWKWARD_KEYS = ['a-b', 'a_b', 'a.b', 'a<', 'a_lt', '1st', '', '名前', 'k'.repeat(70)];
export const key = fc.constantFrom('a', 'b', '$ref', 'format', 'type', '__proto__', ...AWKWARD_KEYS);

function keyed<T>(value: fc.Arbitrary<T>) {
  return fc.array(fc.tuple(key, value), { maxLength: 4 }).map((entries) => Object.fromEntries(entries));
}

const type = fc.constantFrom('string', 'number', 'integer', 'boolean', 'null', 'array', 'object', 'file');
const constant = fc.constantFrom<unknown>('', 'x', 'y', 1, 2.5, true, null, [1], { a: 1 });

/** Schemas as servers write them, including malformed ones. */
export const { root: anySchema } = fc.letrec<{ root: any; node: any }>((tie) => {
  const keywords = {
    type: fc.oneof(type, fc.uniqueArray(type, { maxLength: 3 })),
    properties: keyed(tie('node')),
    required: fc.oneof(fc.array(key, { maxLength: 3 }), fc.boolean()),
    additionalProperties: tie('node'),
    items: fc.oneof(tie('node'), fc.array(tie('node'), { maxLength: 2 })),
    anyOf: fc.array(tie('node'), { maxLength: 3 }),
    oneOf: fc.array(tie('node'), { maxLength: 2 }),
    allOf: fc.array(tie('node'), { maxLength: 2 }),
    enum: fc.array(constant, { maxLength: 3 }),
    const: constant,
    $ref: fc.constantFrom('#', '#/$defs/shared'),
    nullable: fc.boolean(),
    format: fc.constantFrom<unknown>('uri', 'date-time', 7),
    pattern: fc.constant('\\p{L}+'),
    minLength: fc.constantFrom(1, -1, 0.5),
    exclusiveMinimum: fc.constantFrom<unknown>(0, true),
    description: fc.constantFrom<unknown>('Some words.', 7),
  };
  const entry = fc.oneof(...Object.entries(keywords).map(([name, value]) => fc.tuple(fc.constant(name), value)));
  const node = fc.array(entry, { maxLength: 4 }).map((entries) => Object.fromEntries(entries));
  return {
    node: fc.oneof({ maxDepth: 3 }, fc.record({ type }), fc.boolean(), { weight: 4, arbitrary: node }),
    root: fc
      .tuple(node, keyed(tie('node')), tie('node'))
      .map(([rest, properties, shared]) => ({ type: 'object', properties, ...rest, $defs: { shared } })),
  };
});

/** A schema with a value that matches it. */
export const { object: schemaWithValue } = fc.letrec<Record<'node' | 'object', { schema: any; value: any }>>((tie) => ({
  node: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('x', '12', '{"a_b":1}').map((value) => ({ schema: { type: 'string' }, value })),
    fc.constantFrom(3, null).map((value) => ({ schema: { type: ['integer', 'null'] }, value })),
    fc.constantFrom<unknown>('x', '12', 12, null, [{ a_b: 1 }]).map((value) => ({ schema: {}, value })),
    keyed(constant).map((value) => ({ schema: { type: 'object' }, value })),
    tie('node').map(({ schema, value }) => ({ schema: { type: 'array', items: schema }, value: [value] })),
    tie('node').map(({ schema, value }) => ({ schema: { anyOf: [schema, { type: 'boolean' }] }, value })),
    tie('node').map(({ schema, value }) => ({
      schema: { type: 'object', additionalProperties: schema },
      value: { 'x-y': value },
    })),
    tie('object'),
  ),
  object: keyed(tie('node')).map((fields) => {
    const each = (side: 'schema' | 'value') =>
      Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field[side]]));
    return { schema: { type: 'object', properties: each('schema') }, value: each('value') };
  }),
}));
