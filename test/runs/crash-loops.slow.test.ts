import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { calls, obey, spawnBank } from './bank.js';

test('a run that keeps killing the service ends as failed, and the runs beside it are not blamed', async () => {
  const bank = await spawnBank({
    // The bystanders get no answer until the culprit has crashed the service four times.
    async model(body, closed) {
      if (body.messages.at(-1).content !== 'bystander') return obey(body);
      await sleep(bank.effects('balance').length < 4 ? 600_000 : 1500, undefined, { signal: closed });
      return { text: 'Done.' };
    },
  });
  const start = async (message: string): Promise<string> => (await bank.run({ message, background: true })).body.run_id;
  const bystanders = [await start('bystander'), await start('bystander')];
  const culprit = await start(calls(['bank_balance', { after: 'kill_parent' }]));
  for (let crashes = 1; crashes <= 5; crashes++) {
    await expect.poll(() => bank.service.child.signalCode, { timeout: 45_000 }).toBe('SIGKILL');
    await (crashes < 5 ? bank.restart() : bank.recover());
  }
  expect((await bank.reaches(culprit, 'failed')).error.code).toBe('too_many_crashes');
  expect(bank.effects('balance')).toHaveLength(5);
  for (const id of bystanders) await bank.reaches(id, 'completed');
});
