import { expect, test } from 'vitest';
import { ByteBudget, inBatches, ownTurn } from '../../src/lib/large-data.js';

const { signal } = new AbortController();
const isPending = async (work: Promise<unknown>) => (await Promise.race([work, ownTurn()])) === undefined;

test('other work runs between any two own turns', async () => {
  const order: string[] = [];
  async function turn() {
    await ownTurn();
    order.push('own');
    setImmediate(() => order.push('other'));
  }
  await Promise.all([turn(), turn(), turn()]);
  expect(order.slice(0, 5)).toEqual(['own', 'other', 'own', 'other', 'own']);
});

test('batches hold every item in order, and end once they reach a megabyte', async () => {
  const batches = [];
  const items = [1, 600, 600, 5000, 0, 1].map((kB) => ({ bytes: kB * 1024 }));
  for await (const batch of inBatches(items)) batches.push(batch.map(({ bytes }) => bytes / 1024));
  expect(batches).toEqual([[1, 600, 600], [5000], [0, 1]]);
});

test('a spent budget holds back an owner who has some of it, and no other', async () => {
  const budget = new ByteBudget(10);
  const releaseFirst = await budget.take('noisy', 10, signal);
  const [second, third] = [budget.take('noisy', 10, signal), budget.take('noisy', 10, signal)];
  (await budget.take('quiet', 50, signal))();
  expect(await isPending(second)).toBe(true);

  releaseFirst();
  expect([await isPending(second), await isPending(third)]).toEqual([false, true]);
});

test('a cancelled wait takes nothing from the budget', async () => {
  const budget = new ByteBudget(10);
  const release = await budget.take('noisy', 10, signal);
  const controller = new AbortController();
  const cancelled = budget.take('noisy', 10, controller.signal);
  controller.abort(new Error('Cancelled'));
  await expect(cancelled).rejects.toThrow('Cancelled');
  release();
  expect(await isPending(budget.take('noisy', 10, signal))).toBe(false);
});

test('a budget at its ceiling holds back every owner', async () => {
  const budget = new ByteBudget(10, 20);
  const [release] = await Promise.all([budget.take('ann', 10, signal), budget.take('bob', 10, signal)]);
  const third = budget.take('eve', 1, signal);
  expect(await isPending(third)).toBe(true);
  release();
  expect(await isPending(third)).toBe(false);
});
