// Measures what 1,000 agents with schedules cost at start-up and at rest, and when all of them are due at once.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, request } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { AGENT, agentsFolder, type Options, type Server, startModel, startService } from './support/servers.js';

const AGENTS = 1000;
const DAY_MS = 86_400_000;
const message = 'call echo {"message":"tick"}';

export async function schedules({ quick }: Options): Promise<void> {
  const model = await startModel();
  // No two lines are equal, and each has one tick, two days from now.
  const day = new Date(Date.now() + 2 * DAY_MS);
  const cronOf = (n: number) => `${n % 60} ${Math.floor(n / 60)} ${day.getUTCDate()} ${day.getUTCMonth() + 1} *`;
  const folder = (more: (n: number) => object) =>
    agentsFolder(
      Object.fromEntries(Array.from({ length: AGENTS }, (_, n) => [`a${n}.json`, { ...AGENT, ...more(n) }])),
    );
  const plain = folder(() => ({}));
  const timed = folder((n) => ({ schedules: [{ cron: cronOf(n), timezone: 'Europe/Berlin', message }] }));

  const without = await atRest(model, plain, quick);
  const withSchedules = await atRest(model, timed, quick);
  printTable([
    { agents: 'without schedules', ...without },
    { agents: 'with schedules', ...withSchedules },
  ]);
  expectAtMost('time until ready, as a multiple', withSchedules['ready ms'] / without['ready ms'], 2);

  const service = await startService(model, timed);
  await sleep(3000);
  const began = performance.now();
  await service.usage({ watch: true, skipMs: 4 * DAY_MS });
  const ended = async () => (await request(service, '/usage?group_by=day')).rows[0]?.runs ?? 0;
  while ((await ended()) < AGENTS) await sleep(250);
  const seconds = (performance.now() - began) / 1000;
  assert.equal(await ended(), AGENTS);
  printTable([
    { 'ticks at once': AGENTS, 'all ended after s': seconds, 'longest stall ms': (await service.usage()).stallMs },
  ]);
}

async function atRest(model: Server, dir: string, quick = false) {
  const readyMs = [];
  let service: Server | undefined;
  for (let n = 0; n < (quick ? 1 : 5); n++) {
    await service?.stop();
    const launched = performance.now();
    service = await startService(model, dir);
    await request(service, '/ready');
    readyMs.push(performance.now() - launched);
  }
  assert(service);
  const seconds = quick ? 10 : 30;
  const writtenAt = () => statSync(join(dir, 'data/agent-runner.db-wal')).mtimeMs;
  await sleep(seconds * 1000);
  const [before, lastWrite] = [await service.usage({ collect: true }), writtenAt()];
  await sleep(seconds * 1000);
  const after = await service.usage();
  assert.equal(writtenAt(), lastWrite, 'The idle service wrote to its database');
  await service.stop();
  return {
    'ready ms': median(readyMs),
    'idle CPU ms/s': (after.cpuMs - before.cpuMs) / seconds,
    'live heap MB': before.heapMb,
  };
}
