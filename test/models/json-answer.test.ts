import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJsonAnswer } from '../../src/models/json-answer.js';
import { SEED } from './arbitraries.js';

const anything = () => undefined;
const ANSWER = '[{"id":"a","score":0.8}]';

test.each([
  ['as it is', ANSWER],
  ['in a fence', `\`\`\`json\n${ANSWER}\n\`\`\``],
  ['in a fence on one line', `\`\`\`${ANSWER}\`\`\``],
  ['in a fence that never closes, with CRLF', `Sure:\r\n\`\`\`\r\n${ANSWER}\r\n`],
  ['after a sentence', `Here is the ranking: ${ANSWER}`],
  ['among footnotes and stray brackets', `As [1] and {this say :-[ it is ${ANSWER} (see [2]).`],
  ['after a think block', `<think>maybe [{"id":"a much longer one"},1,2,3]</think>\n${ANSWER}`],
  ['after the end of a think block', `maybe [{"id":"a much longer one"},1,2,3]</think>${ANSWER}`],
])('finds the answer %s', (_, text) => {
  expect(parseJsonAnswer(text, anything)).toEqual({ ok: true, value: JSON.parse(ANSWER) });
});

test('leaves backticks and think tags inside a string alone', () => {
  const value = { code: '```json\n[1]\n```', tag: '<think>x</think>' };
  for (const text of [JSON.stringify(value), `\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\``]) {
    expect(parseJsonAnswer(text, anything)).toEqual({ ok: true, value });
  }
});

test.each([
  ['prose', 'Nothing fits.'],
  ['an answer that was cut off', '{"items":[{"id":"a"},{"id":"b'],
  ['a think block that never ends', `<think>perhaps ${ANSWER}`],
])('finds no answer in %s', (_, text) => {
  expect(parseJsonAnswer(text, anything)).toEqual({ ok: false, problem: expect.stringContaining('no complete JSON') });
});

test('takes the value that passes the check, or says what is wrong with the most likely one', () => {
  const check = (value: any) => (value.ok === true ? undefined : `bad: ${JSON.stringify(value)}`);
  expect(parseJsonAnswer('Given {"type":"object"}: {"ok":true}', check)).toEqual({ ok: true, value: { ok: true } });
  expect(parseJsonAnswer('See [1]: {"ok":0}', check)).toEqual({ ok: false, problem: 'bad: {"ok":0}' });
  expect(parseJsonAnswer('{"inner":{"ok":true}}', check).ok).toBe(false);
});

test.each(['[', '{"', '[1]', '[ ', '{    ', '```\n', '<think>', ' '])('handles a megabyte of %j', (unit) => {
  expect(parseJsonAnswer(`x${unit.repeat(1_000_000 / unit.length)}`, () => 'no').ok).toBe(false);
});

test('finds any object in any wrapping', () => {
  const wrappings = ['@', 'Answer: @. Done.', '```json\n@\n```', '<think>[1] {"a":2}</think>@'];
  const found = fc.property(
    fc.dictionary(fc.string(), fc.jsonValue()),
    fc.constantFrom(...wrappings),
    fc.constantFrom(0, 2),
    (value, wrapping, indent) => {
      const text = JSON.stringify(value, null, indent);
      expect(
        parseJsonAnswer(
          wrapping.replace('@', () => text),
          anything,
        ),
      ).toEqual({ ok: true, value: JSON.parse(text) });
    },
  );
  fc.assert(found, { seed: SEED, numRuns: 300 });
});
