import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asShown, editText, toGroup, toMember, toObject } from '../../src/console/calls/draft.js';

test('arguments that are opened for editing and left alone are sent as they were', () => {
  const keys = fc.oneof(fc.string(), fc.constant('__proto__'));
  fc.assert(
    fc.property(fc.dictionary(keys, fc.jsonValue()), (args) => {
      expect(JSON.stringify(toObject(toGroup(args)))).toBe(JSON.stringify(args));
    }),
    { seed: 1 },
  );
});

test('an edit keeps the line ends around it, and a new line gets the first one', () => {
  const lines = fc.array(fc.constantFrom('a', 'b', '😀', '\n', '\r\n')).map((pieces) => pieces.join(''));
  const edit = (text: string, shown: string) => editText(toMember('', text).draft as any, shown).typed;
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      expect(edit(before + after, `${asShown(before)}x${asShown(after)}`)).toBe(`${before}x${after}`);
      expect(asShown(edit(before, asShown(after)))).toBe(asShown(after));
    }),
    { seed: 1 },
  );
  expect(edit('one\r\ntwo', 'three\nfour\nfive')).toBe('three\r\nfour\r\nfive');
});
