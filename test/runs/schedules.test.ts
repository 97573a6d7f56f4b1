import { expect, test } from 'vitest';
import { agent, charge } from './bank.js';
import { hourly, openTimed, timer } from './timed-bank.js';

test('each tick starts a run, unless the one before it is unfinished; an edit loses and repeats none', async () => {
  const report = timer(hourly('first', { context: { team: 'sales' } }), hourly('second'));
  const payer = agent({ approval: ['bank/charge'], schedules: [hourly(charge(5))] });
  const { bank, runs, inputs, logged, advanceTo, edit } = await openTimed({ report, payer });
  expect((await bank.service.get('/agents/payer')).body.schedules).toEqual([
    { cron: '0 * * * *', timezone: 'UTC', next_at: '2024-05-06T09:00:00.000Z' },
  ]);

  await advanceTo(1);
  expect((await inputs('report')).sort()).toEqual(['first', 'second']);
  expect(JSON.stringify(bank.requests)).toContain('sales');
  const [waiting] = await runs('payer');
  expect(waiting).toMatchObject({ trigger: 'schedule', status: 'awaiting_approval' });

  // The added schedule had a tick at 09:00, which is in the past.
  const added = { cron: '0 9 * * *', message: 'added' };
  await edit('report', { ...timer(added, hourly('edited')), system_prompt: 'New.' });
  await advanceTo(2);
  await advanceTo(3);
  expect((await inputs('report')).slice(2)).toEqual(['edited', 'edited']);
  expect(logged('Ticks are skipped')).toBe(1);

  await bank.decide(waiting);
  await bank.restart('SIGTERM');
  await advanceTo(3.5);
  expect(await runs('payer')).toHaveLength(1);
  await advanceTo(4);
  expect(await runs('payer')).toHaveLength(2);
});
