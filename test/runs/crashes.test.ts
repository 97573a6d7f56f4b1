import { expect, test } from 'vitest';
import { agent, charge, FOREVER, obey, obeyOrHang, spawnBank, statuses } from './bank.js';

const gated = { teller: agent({ approval: ['bank/charge'] }) };
const oneSlot = { MAX_CONCURRENT_RUNS: '1' };

test('killed in the tool: a model that tries again must wait for a decision, and so must later runs of the thread', async () => {
  const bank = await spawnBank({
    model: (body) =>
      body.messages.at(-1).content.includes('may have run')
        ? { calls: [{ name: 'bank_charge', args: { amount: 2 } }] }
        : obey(body),
  });
  const { body } = await bank.run({ message: charge(1, { ms: FOREVER }), thread_id: 't', background: true });
  await expect.poll(() => bank.effects()).toHaveLength(1);
  await bank.recover();
  const waiting = await bank.reaches(body.run_id, 'awaiting_approval');
  expect(waiting.tool_calls).toMatchObject([
    { status: 'unknown' },
    { status: 'pending', approval: { cause: 'unknown_outcome' } },
  ]);
  await bank.decide(waiting, { decision: 'deny' });

  const later = (await bank.run({ message: charge(3), thread_id: 't' })).body;
  expect(later.status).toBe('awaiting_approval');
  await bank.decide(later);
  const resolutions = [{ call_id: waiting.tool_calls[0].id, outcome: 'ran' }];
  await bank.service.post(`/runs/${body.run_id}/resolutions`, { resolutions });
  expect((await bank.run({ message: charge(4), thread_id: 't' })).body.status).toBe('completed');
  expect(bank.effects().map((effect) => effect.amount)).toEqual([1, 3, 4]);
});

test('killed while awaiting a decision, and again once decided: the call runs once', async () => {
  const bank = await spawnBank({ agents: gated, env: oneSlot, model: obeyOrHang });
  const { body } = await bank.run({ message: charge(1) });
  await bank.restart();
  expect(await bank.get(body.run_id)).toEqual(body);

  bank.run({ message: 'hang' }).catch(() => {});
  await expect.poll(() => bank.requests.length).toBe(2);
  expect((await bank.decide(body, { decision: 'approve' }, { background: true })).body.status).toBe('queued');
  await bank.recover();
  expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['ok']);
  expect(bank.effects()).toHaveLength(1);
});
