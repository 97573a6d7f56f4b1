import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FairQueue } from '../../src/lib/fair-queue.js';

test('serves owners in turn, and each owner in order', () => {
  const queue = new FairQueue<string>();
  for (const item of ['a1', 'a2', 'a3', 'b1', 'c1', 'b2']) queue.add(item[0]!, item);
  expect(Array.from({ length: 7 }, () => queue.shift())).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3', undefined]);
});

test('passes over an owner that may not be served, and keeps its items', () => {
  const queue = new FairQueue<string>();
  for (const item of ['a1', 'b1']) queue.add(item[0]!, item);
  const notA = (owner: string) => owner !== 'a';
  expect([queue.shift(notA), queue.shift(notA), queue.shift()]).toEqual(['b1', undefined, 'a1']);
});

test('agrees with a list of lists through any additions, removals and turns', () => {
  const step = fc.tuple(fc.constantFrom('add', 'add', 'delete', 'shift'), fc.nat(11));
  fc.assert(
    fc.property(fc.array(step, { size: 'medium' }), (steps) => {
      const queue = new FairQueue<number>();
      let lines: number[][] = [];
      for (const [action, item] of steps) {
        const queued = lines.flat().includes(item);
        if (action === 'add') {
          queue.add(`${item % 3}`, item);
          if (!queued) (lines.find(([first]) => first! % 3 === item % 3) ?? lines[lines.push([]) - 1]!).push(item);
        } else if (action === 'delete') {
          expect(queue.delete(item)).toBe(queued);
          lines = lines.map((line) => line.filter((other) => other !== item));
        } else {
          const [first, ...rest] = lines.shift() ?? [];
          expect(queue.shift()).toBe(first);
          lines.push(rest);
        }
        lines = lines.filter((line) => line.length > 0);
        expect(queue.size).toBe(lines.flat().length);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
