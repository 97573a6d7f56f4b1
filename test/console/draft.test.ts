import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toGroup, toObject } from '../../src/console/calls/draft.js';

test('arguments that are opened for editing and left alone are sent as they were', () => {
  const keys = fc.oneof(fc.string(), fc.constant('__proto__'));
  fc.assert(
    fc.property(fc.dictionary(keys, fc.jsonValue()), (args) => {
      expect(JSON.stringify(toObject(toGroup(args)))).toBe(JSON.stringify(args));
    }),
    { seed: 1 },
  );
});
