import { once } from 'node:events';
import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, obeyOrHang, openStream, spawnBank, statuses } from './bank.js';

const gated = { teller: agent({ approval: ['bank/charge'] }) };
const oneSlot = { MAX_CONCURRENT_RUNS: '1' };

/** A model that hangs the first time that it is given a last message in this role. */
function hangsOnceAfter(role: string) {
  let hung = false;
  return async (body: any, closed: AbortSignal) => {
    if (!hung && body.messages.at(-1).role === role) {
      hung = true;
      await once(closed, 'abort');
    }
    return obey(body);
  };
}

test('killed after acceptance: a background run resumes, and one whose caller waited is cancelled', async () => {
  const bank = await spawnBank({ env: oneSlot });
  bank.run({ message: 'hang' }).catch(() => {});
  await expect.poll(() => bank.requests.length).toBe(1);
  const { body } = await bank.run({ message: charge(1), background: true });
  expect(body.status).toBe('queued');
  const waited = (await bank.service.get('/runs?status=running')).body.runs[0];
  await bank.recover();
  expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['ok']);
  await bank.reaches(waited.run_id, 'cancelled');
  expect(bank.effects()).toHaveLength(1);
});

test('killed in the model call: the same Idempotency-Key returns the resumed run', async () => {
  const bank = await spawnBank({ model: hangsOnceAfter('user') });
  const send = () => bank.run({ message: charge(1) }, { 'idempotency-key': 'order-1' });
  send().catch(() => {});
  await expect.poll(() => bank.requests.length).toBe(1);
  await bank.recover();
  expect((await send()).body.message).toBe('Results: charge 1');
  expect((await bank.service.get('/runs')).body.runs).toHaveLength(1);
  expect(bank.effects()).toHaveLength(1);
});

test('killed after the intent is stored, before the server reads the call: it is unknown, and is not sent again', async () => {
  const bank = await spawnBank({
    model(body) {
      if (body.messages.at(-1).role === 'user') process.kill(bank.serverPid(), 'SIGSTOP');
      return obey(body);
    },
  });
  const { body } = await bank.run({ message: charge(1), background: true });
  const events = await openStream(bank.service, `/runs/${body.run_id}/events`);
  await events.until('tool.started');
  await bank.recover('SIGKILL', () => process.kill(bank.serverPid(), 'SIGKILL'));
  expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['unknown']);
  expect(bank.effects()).toEqual([]);
});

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

test('killed with one of two results stored: the stored one is kept, and the other is unknown', async () => {
  const bank = await spawnBank();
  const { body } = await bank.run({
    message: calls(['bank_charge', { amount: 1 }], ['bank_mail', { ms: FOREVER }]),
    background: true,
  });
  await expect
    .poll(async () => [...statuses(await bank.get(body.run_id)), bank.effects('mail').length])
    .toEqual(['ok', 'running', 1]);
  await bank.recover();
  const run = await bank.reaches(body.run_id, 'completed');
  expect(statuses(run)).toEqual(['ok', 'unknown']);
  expect([bank.effects().length, bank.effects('mail').length]).toEqual([1, 1]);
});

test('killed with the result stored: the run resumes from it', async () => {
  const bank = await spawnBank({ model: hangsOnceAfter('tool') });
  const { body } = await bank.run({ message: charge(1), background: true });
  await expect.poll(() => bank.requests.length).toBe(2);
  await bank.recover();
  expect((await bank.reaches(body.run_id, 'completed')).message).toContain('Results: charge 1');
  expect(bank.effects()).toHaveLength(1);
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
