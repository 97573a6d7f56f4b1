// Measures replicas on PostgreSQL: CPU per run, the delay of a queued run, 500 slow runs, and the time of a takeover.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, startPostgres } from '../test/support/postgres.js';
import { echoRun, median, percentile, request, runBatch, send } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { agentsFolder, cleanUp, type Server, startModel, startService } from './support/servers.js';

const SLOW_MS = 5000;

type StartReplica = (model: Server, env?: Record<string, string>) => Promise<Server>;

export async function replicas(): Promise<void> {
  const postgres = await startPostgres();
  try {
    for (const measure of [cost, startDelay, slowRuns, takeover]) {
      const DATABASE_URL = await createDatabase(postgres.url);
      await measure((model, env) => startService(model, agentsFolder(), { DATABASE_URL, ...env })).finally(cleanUp);
    }
  } finally {
    postgres.remove();
  }
}

async function cost(start: StartReplica): Promise<void> {
  const replica = await start(await startModel());
  await runBatch(replica, { count: 1000, atOnce: 16 });
  const { cpuMs, perSecond } = await runBatch(replica, { count: 2000, atOnce: 16 });
  printTable([{ "replica's CPU ms a run": cpuMs, 'runs a second': perSecond }]);
}

/**
 * Measures the time to an instant model's reply, for a run that arrives at a full replica and is queued for another.
 */
async function startDelay(start: StartReplica): Promise<void> {
  const full = await start(await startModel(600_000), { MAX_CONCURRENT_RUNS: '1', SHUTDOWN_GRACE_SECONDS: '0' });
  await inBackground(full, 'say nothing');
  await start(await startModel());
  const delays: number[] = [];
  for (let count = 0; count < 300; count++) {
    const sent = Date.now();
    const { body } = await send(full, '/agents/bench/run', { message: 'say hi', background: true, stream: true });
    const answered = /"type":"message.completed".*?"at":"([^"]+)"/.exec(await body.text());
    delays.push(Date.parse(answered![1]!) - sent);
  }
  const warm = delays.slice(100);
  printTable([
    { 'request to model reply at the other replica, p50 ms': median(warm), 'p99 ms': percentile(warm, 0.99) },
  ]);
  expectAtMost('start of a queued run, p50 ms', median(warm), 50);
}

/** Each run makes two slow model calls. All 500 can end within twice that time only if they run concurrently. */
async function slowRuns(start: StartReplica): Promise<void> {
  const replica = await start(await startModel(SLOW_MS));
  await echoRun(replica);
  const { latencies } = await runBatch(replica, { count: 500, atOnce: 500 });
  const slowest = Math.max(...latencies) / 1000;
  printTable([
    {
      'slow runs': 500,
      'p50 s': median(latencies) / 1000,
      'slowest s': slowest,
      'peak RSS MB': (await replica.usage()).peakMb,
    },
  ]);
  expectAtMost('the slowest of 500 runs of 10 s, s', slowest, (4 * SLOW_MS) / 1000);
}

async function takeover(start: StartReplica): Promise<void> {
  const victim = await start(await startModel(600_000));
  const survivor = await start(await startModel());
  await Promise.all(Array.from({ length: 200 }, () => inBackground(victim, 'say hi')));
  process.kill(victim.pid, 'SIGKILL');
  const killed = performance.now();
  while ((await request(survivor, '/runs?status=running&limit=1')).runs.length > 0) await sleep(100);
  const seconds = (performance.now() - killed) / 1000;
  assert.deepEqual((await request(survivor, '/runs?status=failed')).runs, []);
  expectAtMost('from SIGKILL until its 200 runs have ended at the other replica, s', seconds, 20);
}

async function inBackground(replica: Server, message: string): Promise<void> {
  const { statusCode, body } = await send(replica, '/agents/bench/run', { message, background: true });
  assert.equal(statusCode, 202, await body.text());
}
