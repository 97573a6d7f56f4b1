import fc from 'fast-check';
import { expect, test } from 'vitest';
import { latestTick, nextTick } from '../../../src/config/files/cron.js';
import { stringifyJson } from '../../../src/lib/json.js';
import { open, problemOf, valueOf } from '../open.js';

const withSchedule = (schedule: object) =>
  JSON.stringify({ system_prompt: 'Hi.', schedules: [{ message: 'Go.', ...schedule }] }, null, 2);

test.each([
  [{ cron: '0 9 * *' }, "6:7: the cron line '0 9 * *' needs five fields"],
  [{ cron: '0 0 9 * * * 2030' }, 'needs five fields'],
  [{ cron: '2030-01-01T09:00:00' }, 'needs five fields'],
  [{ cron: '0 24 * * *' }, "is not valid in its hour field, '24'"],
  [{ cron: '0 9 * * Monday' }, 'a name has three letters'],
  [{ cron: '@reboot' }, 'is not supported'],
  [{ cron: '0 0 30 2 *' }, 'never comes'],
  [{ cron: '* * 2 * 3 0L', timezone: 'Europe/Berlin' }, 'never comes'],
  [{ cron: '0 9 * * *', timezone: 'Berlin' }, "7:7: 'Berlin' is not a time zone"],
])('%j is a fault of its own file only', async (schedule, problem) => {
  const { snapshot } = await open({
    'bad.json': withSchedule(schedule),
    'good.json': withSchedule({ cron: '@daily' }),
  });
  expect(problemOf(snapshot.agents.get('bad'))).toContain(problem);
  expect(snapshot.problems).toEqual([expect.stringMatching(/^bad\.json:\d+:\d+: /)]);
});

test("a schedule's spacing does not matter, and the numbers of its context stay exact", async () => {
  const file = withSchedule({ cron: ' 0\t9  * *\u00a0MON ', context: { id: 1, none: null } });
  const { snapshot } = await open({ 'a.json': file.replace('"id": 1', '"id": 12345678901234567890') });
  expect(stringifyJson(valueOf(snapshot.agents.get('a')).schedules)).toBe(
    '[{"message":"Go.","cron":"0 9 * * MON","context":{"id":12345678901234567890,"none":null}}]',
  );
});

test('the latest tick is the same whether it is found forwards or backwards, around any change of the clocks', () => {
  const change = fc.constantFrom(
    ['Europe/Berlin', '2031-03-30T01:00Z'],
    ['Europe/Berlin', '2031-10-26T01:00Z'],
    ['America/New_York', '2031-03-09T07:00Z'],
    ['America/New_York', '2031-11-02T06:00Z'],
    ['America/Santiago', '2031-04-06T03:00Z'],
    ['America/Santiago', '2031-09-07T04:00Z'],
    ['Australia/Lord_Howe', '2031-04-05T15:00Z'],
    ['Australia/Lord_Howe', '2031-10-04T15:30Z'],
  );
  const minute = fc.constantFrom('0', '30', '15,45', '*/20', '5/25');
  const hour = fc.constantFrom('0', '1', '2', '3', '23', '1-3', '2,14', '*', '*/2');
  const property = fc.property(
    change,
    minute,
    hour,
    fc.integer({ min: -36, max: 36 }),
    ([timezone, at], m, h, step) => {
      const timing = { cron: `${m} ${h} * * *`, timezone };
      const time = Date.parse(at) + step * 300_000;
      const [latest, next] = [latestTick(timing, time), nextTick(timing, time)];
      expect(latest).toBeLessThanOrEqual(time);
      expect([nextTick(timing, latest - 1), nextTick(timing, latest)]).toEqual([latest, next]);
      expect([latestTick(timing, next - 1), latestTick(timing, next)]).toEqual([latest, next]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});
