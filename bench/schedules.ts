// Checks that 1,000 schedules write nothing while none is due, and measures what happens when all are due at once.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { echoRun, request } from './support/load.js';
import { printTable } from './support/report.js';
import { agentsFolder, type Options, startModel, startService } from './support/servers.js';

const DAY_MS = 86_400_000;
const REST_MS = 10_000;

export async function schedules({ quick }: Options): Promise<void> {
  const count = quick ? 100 : 1000;
  // No two lines are equal, and each has one tick, two days from now.
  const day = new Date(Date.now() + 2 * DAY_MS);
  const files = Array.from({ length: count }, (_, n) => {
    const cron = `${n % 60} ${Math.floor(n / 60)} ${day.getUTCDate()} ${day.getUTCMonth() + 1} *`;
    const schedule = { cron, timezone: 'Europe/Berlin', message: 'Report.' };
    return [
      `agent-${n}.json`,
      { system_prompt: 'Hi.', model: 'script:scripts/ok.json', schedules: [schedule] },
    ] as const;
  });
  const dir = agentsFolder({ ...Object.fromEntries(files), 'scripts/ok.json': { rules: [{ reply: 'Done.' }] } });
  const service = await startService(await startModel(), dir);
  await echoRun(service);

  const writtenAt = () => statSync(join(dir, 'data/agent-runner.db-wal')).mtimeMs;
  await sleep(REST_MS);
  const lastWrite = writtenAt();
  await sleep(REST_MS);
  assert.equal(writtenAt(), lastWrite, 'The idle service wrote to its database');

  const began = performance.now();
  await service.usage({ watch: true, skipMs: 4 * DAY_MS });
  const ended = async () => (await request(service, '/usage')).rows.length - 1;
  while ((await ended()) < count) await sleep(250);
  const seconds = (performance.now() - began) / 1000;
  const { stallMs } = await service.usage();
  assert.deepEqual((await request(service, '/runs?attention=any')).runs, []);
  printTable([{ 'ticks at once': count, 'all ended after s': seconds, 'longest stall ms': stallMs }]);
}
