import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { spawnService } from '../support/service.js';
import { workspace, writeFiles } from '../support/workspace.js';
import { agent, spawnBank } from './bank.js';
import { hourly, openTimed, timer } from './timed-bank.js';

const HALF_HOUR = 30 * 60_000;

/** In UTC, when each run starts. Berlin's clocks change at 01:00 on both days. */
const RUNS = {
  daily: [
    // 02:30 does not exist, so this is 03:00.
    '03-30T01:00',
    // The latest tick of a summer's downtime.
    '10-25T23:00',
    // The first 02:30 of two.
    '10-26T00:30',
  ],
  hourly: ['03-29T23:30', '03-30T00:30', '03-30T01:30', '10-25T23:00', '10-25T23:30', '10-26T00:30', '10-26T01:30'],
};

test('each tick starts one run on all replicas together, under kills and across both changes of the clocks', async () => {
  const CLOCK_FILE = join(workspace(), 'offset');
  function setClock(time: number) {
    writeFileSync(`${CLOCK_FILE}.new`, String(time - Date.now()));
    renameSync(`${CLOCK_FILE}.new`, CLOCK_FILE);
  }
  const nights = [Date.parse('2031-03-29T23:00Z'), Date.parse('2031-10-25T23:00Z')];
  setClock(nights[0]!);
  const timezone = 'Europe/Berlin';
  const schedules = [
    { cron: '30 2 * * *', timezone, message: 'daily' },
    { cron: '30 * * * *', timezone, message: 'hourly' },
  ];
  const NODE_OPTIONS = `--import=${new URL('../support/clock.mjs', import.meta.url).href}`;
  const env = { CLOCK_FILE, NODE_OPTIONS, RUN_RETENTION_DAYS: '0' };
  const bank = await spawnBank({
    agents: { timer: agent({ tools: [], schedules }) },
    env,
    replicas: process.env.TEST_POSTGRES_URL ? 2 : 1,
  });
  const { replicas, dir } = bank;
  const spawn = () =>
    spawnService({ dir, env: { ...env, OPENAI_BASE_URL: bank.modelUrl, DATABASE_URL: bank.databaseUrl } });
  const minuteOf = (time: number | string) => new Date(time).toISOString().slice(5, 16);
  async function started() {
    const { runs } = (await replicas[0]!.get('/runs')).body;
    return runs.map((run: any) => `${minuteOf(run.created_at)} ${run.input} ${run.status}`).sort();
  }
  const dueBy = (time: number) =>
    Object.entries(RUNS)
      .flatMap(([name, times]) => times.filter((at) => at <= minuteOf(time)).map((at) => `${at} ${name} completed`))
      .sort();
  await expect.poll(() => bank.sql('select id from schedules')).toHaveLength(2);

  let kills = 0;
  for (const night of nights) {
    for (let time = night; time <= night + 6 * HALF_HOUR; time += HALF_HOUR) {
      setClock(time);
      if (dueBy(time).length > dueBy(time - 1).length) {
        // The kills spread over the time in which a replica notices a tick, stores its run and executes it.
        await sleep((kills * 45) % 330);
        const index = kills++ % replicas.length;
        await replicas[index]!.stop('SIGKILL');
        replicas[index] = await spawn();
      }
      await sleep(300);
      await expect.poll(started, { timeout: 45_000 }).toEqual(dueBy(time));
    }
  }
  expect(kills).toBe(8);
});

test('after downtime only the latest tick runs, and after a restore none does', async () => {
  const env = { MCP_ENABLED: 'true' };
  const { bank, runs, setClock, advanceTo, logged } = await openTimed({ report: timer(hourly('go')) }, env);
  await bank.restart('SIGTERM', () => setClock(50.5));
  await expect.poll(() => runs('witness')).toMatchObject([{ status: 'completed' }]);
  await advanceTo(50.6);
  expect(await runs('report')).toHaveLength(1);
  expect(logged('"tick":"2024-05-08T10:00:00.000Z"')).toBe(1);

  env.MCP_ENABLED = 'false';
  await bank.restart('SIGTERM', () => setClock(60.5));
  await expect.poll(() => bank.sql('select id from schedules where removed_at is null')).toEqual([]);
  expect((await bank.service.get('/agents/report')).body.schedules[0].next_at).toBeNull();
  expect(logged('schedules start no runs')).toBe(1);

  env.MCP_ENABLED = 'true';
  await bank.restart('SIGTERM');
  await expect.poll(() => bank.sql('select id from schedules where removed_at is null')).toHaveLength(2);
  await advanceTo(60.6);
  expect(await runs('report')).toHaveLength(1);
});

test('a tick that cannot start is logged once and runs when it can, but not for an agent that was removed', async () => {
  const report = timer(hourly('go'));
  const keyless = { ...report, model: 'anthropic:claude-haiku-5-5' };
  const { bank, runs, logged, advanceTo, edit } = await openTimed({ broken: report, keyless, removed: report });
  writeFiles(bank.dir, { 'agents/broken.json': '{' });
  await edit('removed', null);
  await advanceTo(0.6);
  await advanceTo(1);
  await advanceTo(2.5);
  expect(logged('A scheduled run could not start')).toBe(2);
  expect(bank.service.log()).toMatch(/"agents":\["keyless"\].*Missing ANTHROPIC_API_KEY/);

  writeFiles(bank.dir, { 'agents/broken.json': report, 'agents/keyless.json': report });
  await edit('removed', report);
  await advanceTo(2.6);
  const counts = await Promise.all(['broken', 'keyless', 'removed'].map(async (name) => (await runs(name)).length));
  expect(counts).toEqual([1, 1, 0]);
});

test('ticks that the database cannot take share one line of the log, and run once it can', async () => {
  const { bank, runs, logged, setClock } = await openTimed({ one: timer(hourly('go')), two: timer(hourly('go')) });
  await bank.sql('alter table schedules rename to away');
  setClock(1);
  await expect.poll(() => logged('A scheduled run could not start')).toBe(1);
  // Long enough for a retry to fail too.
  await sleep(1500);
  await bank.sql('alter table away rename to schedules');
  await expect.poll(async () => [...(await runs('one')), ...(await runs('two'))]).toHaveLength(2);
  expect(logged('A scheduled run could not start')).toBe(1);
  expect(logged('"agent_count":3')).toBe(1);
});
