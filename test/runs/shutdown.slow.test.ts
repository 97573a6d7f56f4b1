import { expect, test } from 'vitest';
import { calls, charge, FOREVER, openBank, spawnBank, statuses } from './bank.js';

test('SIGTERM refuses new runs, lets a call in flight finish, and leaves the rest to resume', async () => {
  const bank = await spawnBank({ env: { SHUTDOWN_GRACE_SECONDS: '30' } });
  const { body } = await bank.run({ message: charge(1, { ms: 1500 }), background: true });
  const waiting = bank.run({ message: calls(['bank_mail', { ms: 1500 }]) });
  await expect.poll(() => bank.effects().length + bank.effects('mail').length).toBe(2);
  const stopped = bank.service.stop();
  await expect.poll(async () => (await bank.service.get('/ready')).status).toBe(503);
  expect((await bank.run({ message: 'hello' })).body.error).toMatchObject({
    type: 'overloaded',
    code: 'shutting_down',
  });
  expect((await waiting).body.message).toBe('Results: mail done');
  expect(await stopped).toBe(0);
  expect(bank.requests).toHaveLength(3);

  await bank.recover();
  expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['ok']);
  expect(bank.effects()).toHaveLength(1);
});

test('a call that is still in flight after the grace period is unknown when its run resumes', async () => {
  const bank = await openBank({ env: { SHUTDOWN_GRACE_SECONDS: '0' } });
  const { body } = await bank.run({ message: charge(1, { ms: FOREVER }), background: true });
  const waiting = bank.run({ message: 'hang' });
  await expect.poll(() => [bank.effects().length, bank.requests.length]).toEqual([1, 2]);
  await bank.restart('SIGTERM');
  expect((await waiting).body.error).toMatchObject({ status: 503, code: 'shutting_down' });
  expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['unknown']);
  expect(bank.effects()).toHaveLength(1);
});

test('a caller whose run waited for a slot is told not to retry once a tool has run', async () => {
  const bank = await openBank({ env: { MAX_CONCURRENT_RUNS: '1' } });
  const { body: first } = await bank.run({ message: 'hang', background: true });
  const messages = [{ role: 'user', content: charge(1, { ms: FOREVER }) }];
  const waiting = bank.service.post('/v1/chat/completions', { model: 'teller', messages });
  await expect.poll(async () => (await bank.service.get('/runs?status=queued')).body.runs).toHaveLength(1);
  await bank.service.post(`/runs/${first.run_id}/cancel`);
  await expect.poll(() => bank.effects()).toHaveLength(1);
  await bank.service.stop();
  const { status, headers } = await waiting;
  expect([status, headers.get('x-should-retry')]).toEqual([503, 'false']);
});
