import { expect, test } from 'vitest';
import { agent, calls, spawnBank, statuses } from './bank.js';

test('a remember that a crash cuts off is repeated, and leaves one memory and no unknown call', async () => {
  const bank = await spawnBank({ agents: { aide: agent({ tools: ['memory'] }) } });
  const message = calls(['memory_remember', { text: 'Likes tea' }]);
  const { run_id } = (await bank.run({ message, background: true }, { 'x-agent-user': 'ann' })).body;
  await bank.reaches(run_id, 'completed');
  await bank.service.stop('SIGKILL');

  // No kill can be timed between the memory's commit and the result's, so the journal is cut back to that moment.
  const events = await bank.sql('select seq, data from events order by seq');
  const { seq } = events.find(({ data }: any) => JSON.parse(data).type === 'tool.started') as any;
  await bank.sql(`delete from events where seq > ${seq}`);
  await bank.sql(`update runs set status = 'running', last_seq = ${seq}`);
  const asked = bank.requests.length;
  await bank.recover();

  await expect.poll(() => bank.requests.length).toBe(asked + 1);
  const run = await bank.reaches(run_id, 'completed');
  expect([statuses(run), run.attention]).toEqual([['ok'], []]);
  expect(await bank.sql('select content from memories')).toEqual([{ content: '"Likes tea"' }]);
});
