import { expect, test } from 'vitest';
import { agent, calls, spawnBank, statuses } from './bank.js';

test('a remember that a crash cuts off is repeated, and leaves one memory and no unknown call', async () => {
  const bank = await spawnBank({ agents: { aide: agent({ tools: ['memory'] }) } });
  // No kill can be timed between the memory's commit and the result's, so the database refuses the result until then.
  const isResult = "data like '%tool.completed%'";
  const [refuse, allow] = bank.databaseUrl
    ? [`alter table events add constraint cut check (not ${isResult})`, 'alter table events drop constraint cut']
    : [
        `create trigger cut before insert on events when new.${isResult} begin select raise(abort, 'cut'); end`,
        'drop trigger cut',
      ];
  await bank.sql(refuse);
  const message = calls(['memory_remember', { text: 'Likes tea' }]);
  const { run_id } = (await bank.run({ message, background: true }, { 'x-agent-user': 'ann' })).body;
  await expect.poll(() => bank.sql('select id from memories')).toHaveLength(1);
  await bank.service.stop('SIGKILL');
  await bank.sql(allow);
  await bank.recover();

  const run = await bank.reaches(run_id, 'completed');
  expect([statuses(run), run.attention]).toEqual([['ok'], []]);
  expect(await bank.sql('select content from memories')).toEqual([{ content: '"Likes tea"' }]);
});
