import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDocument } from '../../src/config/files/document.js';
import { compileSchema } from '../../src/lib/json-schema.js';
import { ExactNumber, numberFromText, parseExactJson, stringifyJson } from '../../src/lib/json.js';
import { jsonNumber, valueOf } from '../support/numbers.js';

const ID = '1844674407370955161';

test('any number keeps its value, and the strings around it stay strings', () => {
  const text = fc.oneof(
    fc.string(),
    jsonNumber,
    jsonNumber.map((number) => `\\":${number},"\\`),
  );
  fc.assert(
    fc.property(jsonNumber, text, (number, string) => {
      const quoted = JSON.stringify(string);
      const written = stringifyJson(parseExactJson(`[ ${quoted},{${quoted}:\n${number}},${quoted}]`));
      const [before, after] = [`[${quoted},{${quoted}:`, `},${quoted}]`];
      const digits = written.slice(before.length, -after.length);
      expect(written).toBe(before + digits + after);
      expect(valueOf(digits)).toBe(valueOf(number));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a number that a double holds is a plain number', () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (double) => {
      expect(parseExactJson(JSON.stringify([double]))).toEqual(JSON.parse(JSON.stringify([double])));
    }),
    { seed: 1 },
  );
  expect(parseExactJson('[1.2345678901234568e-05, 2.5000000000000000000]')).toEqual([0.000012345678901234568, 2.5]);
});

test.each([
  ID,
  '[1000000000000000000000,1e400,-1E-400,0.1000000000000000000001]',
  `{"__proto__":{"id":${ID}},"text":"${ID}","a":{"text":"1"},"b":{"rawJSON":"1"}}`,
])('writes %s back as it was', (json) => {
  expect(stringifyJson(parseExactJson(json))).toBe(json);
});

test('keeps numbers exact only inside the data, when it is told where that is', () => {
  const parsed = parseExactJson(`{"limit":0.10000000000000001,"data":{"ids":[${ID}]}}`, (key) => key === 'data');
  expect(parsed).toStrictEqual({ limit: 0.1, data: { ids: [new ExactNumber(ID)] } });
});

test("a file's long numbers are exact in data, text in a command line, and doubles in a setting", () => {
  const file = `{"metadata":{"id":${ID}},"env":{"GUILD":${ID}},"timeout":0.10000000000000001}`;
  const value = { metadata: { id: new ExactNumber(ID) }, env: { GUILD: ID }, timeout: 0.1 };
  expect(parseDocument('a.json', file)).toMatchObject({ value: { value } });
});

test('reads a typed number exactly', () => {
  expect(stringifyJson([` +00${ID}`, '-.5', '5.', '000', '0x10'].map(numberFromText))).toBe(`[${ID},-0.5,5,0,16]`);
});

test.each([
  ['{"type":"integer"}', ID, undefined],
  ['{"type":"integer"}', '1e400', undefined],
  ['{"type":"integer"}', '9007199254740993.5', 'must be an integer'],
  ['{"type":"string"}', ID, 'must be a string'],
  ['{"type":"object"}', ID, 'must be an object'],
  ['{"maximum":9223372036854775807}', '9223372036854775807', undefined],
  ['{"maximum":9223372036854775807}', '9223372036854775808', 'must be at most 9223372036854775807'],
  ['{"exclusiveMaximum":9223372036854775808}', '9223372036854775807', undefined],
  ['{"exclusiveMinimum":0}', '1e-400', undefined],
  ['{"minimum":-1}', '-1.00000000000000000001', 'must be at least -1'],
  [`{"enum":[${ID},"a"]}`, ID, undefined],
  [`{"enum":[${ID},"a"]}`, '1844674407370955162', `must be one of: ${ID}, a`],
  [`{"const":${ID}}`, `"${ID}"`, `must be ${ID}`],
  ['{"multipleOf":2}', ID, 'must be multiple of 2'],
  ['{"multipleOf":0.01}', `${ID}.25`, undefined],
  ['{"uniqueItems":true}', `[${ID},1844674407370955162]`, undefined],
  ['{"uniqueItems":true}', `[${ID},${ID}.0]`, 'must NOT have duplicate items'],
  ['{"type":"string","maxLength":9223372036854775807}', '"a"', undefined],
])('the schema %s checks %s by its exact value', (schema, value, rule) => {
  const check = compileSchema(parseExactJson(`{"properties":{"a/b":${schema}}}`) as any);
  expect(check(parseExactJson(`{"a/b":${value}}`))).toBe(rule && `'a/b' ${rule}`);
});
