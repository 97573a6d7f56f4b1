import { expect, test } from 'vitest';
import { compileSchema } from '../../src/lib/json-schema.js';
import { checkArguments } from '../../src/tools/arguments.js';

const SENTENCE = 'Please refund the second order because the parcel arrived late and was damaged 😀.';
const WORDS = String.raw`^([a-zA-Z0-9]+\s?)*$`;
const TOO_SLOW = /could not be checked against its schema in time/;

test('a pattern that backtracks for ever is matched all the same, against values and keys', () => {
  const schema = { properties: { note: { pattern: WORDS } }, patternProperties: { [WORDS]: { type: 'string' } } };
  expect(compileSchema(schema)({ note: SENTENCE, [SENTENCE]: 1 })).toBe(`'note' must match pattern "${WORDS}"`);
  expect(compileSchema(schema)({ note: SENTENCE.slice(0, -4), 'two words': 1 })).toBe("'two words' must be a string");
});

test('lookahead and backreferences work', () => {
  const check = compileSchema({ pattern: String.raw`^(?=.*\d)(\w)\w*\1$` });
  expect(['a1a', 'aba', 'a1b'].map((text) => check(text) === undefined)).toEqual([true, false, false]);
});

test('one time limit covers every string and every use of a check, and the next check starts afresh', () => {
  const schema = { items: { pattern: String.raw`^(?=\w)(\w+\s?)*$` } };
  const check = compileSchema(schema);
  for (let use = 0; use < 1000; use += 1) expect(check(Array(1000).fill(SENTENCE))).toMatch(TOO_SLOW);
  expect(compileSchema(schema)(['two words'])).toBeUndefined();
});

test('a union of constants is reported like an enum, and any other union option by option', () => {
  const options = [{ const: 'S' }, { const: 'M' }];
  const check = compileSchema({
    properties: { a: { oneOf: options }, b: { anyOf: [...options, { type: 'number' }] } },
  });
  expect(check({ a: 'L' })).toBe("'a' must be one of: S, M");
  expect(check({ b: 'L' })).toContain("'b' must be a number");
});

test('a slow format is stopped', () => {
  expect(compileSchema({ format: 'url' })(`http://${'a:'.repeat(200_000)} `)).toMatch(TOO_SLOW);
});

test('references that double the work at each level are stopped', () => {
  const level = (n: number) => ({ allOf: [{ $ref: `#/$defs/${n + 1}` }, { $ref: `#/$defs/${n + 1}` }] });
  const $defs = { ...Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, level(n)])), 40: { type: 'string' } };
  expect(compileSchema({ $defs, $ref: '#/$defs/0' })('text')).toMatch(TOO_SLOW);
});

test('uniqueItems takes a large array, and ignores the order of keys but not types', () => {
  const check = (items: unknown[]) => compileSchema({ properties: { items: { uniqueItems: true } } })({ items });
  expect(check(Array.from({ length: 4000 }, (_, id) => ({ id })))).toBeUndefined();
  expect(check([1, '1', [1], { 1: 1 }, null, 'null'])).toBeUndefined();
  expect(check([{ a: 1, b: [2] }, 0, { b: [2], a: 1 }])).toBe(
    "'items' must NOT have duplicate items (items ## 0 and 2 are identical)",
  );
});

test('a schema that takes too long to compile is refused', () => {
  const properties = Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [`p${n}`, { minLength: n }]));
  expect(() => compileSchema({ properties }, 5)).toThrow('too large to compile');
});

test.each([`^${'(?:a?|b?)'.repeat(40)}c$`, `^${String.raw`\p{L}?`.repeat(40)}c$`])(
  'a pattern that the native engine would take seconds to compile is matched all the same',
  (pattern) =>
    expect(['abc', 'ab☃'].map((text) => compileSchema({ pattern })(text) === undefined)).toEqual([true, false]),
);

test("a tool's pattern that neither engine can take is left to its server", () => {
  const inputSchema = { properties: { name: { pattern: `^(?!-)${String.raw`\p{L}?`.repeat(14)}$` } } };
  expect(checkArguments({ inputSchema }, { name: 'Zoë' })).toEqual({ ok: true, arguments: { name: 'Zoë' } });
});
