// A kill at each of the points that crashes.test.ts leaves out.
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openStream, spawnBank, statuses } from './bank.js';

const ask = (name: string, message: string): [string, object] => [`subagent_${name}`, { message }];
const boss = (more: object = {}) => agent({ tools: [], subagents: ['teller'], ...more });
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

test('a child that is in a tool during a crash is resumed, not started again', async () => {
  const bank = await spawnBank({ agents: { boss: boss(), teller: agent() } });
  const { body } = await bank.run({ message: calls(ask('teller', charge(1, { ms: FOREVER }))), background: true });
  await expect.poll(() => bank.effects()).toHaveLength(1);
  await bank.recover();
  const run = await bank.reaches(body.run_id, 'completed');
  expect([statuses(run), run.message]).toEqual([['ok', 'unknown'], expect.stringContaining('may have run')]);
  expect(bank.effects()).toHaveLength(1);
});
