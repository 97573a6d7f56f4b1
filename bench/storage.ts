// How the database grows with a thread, and whether a full one slows requests down.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { echoRun, median, request, runBatch } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { type Server, startModel, startService } from './support/servers.js';

const FEW_RUNS = 100;
const MANY_RUNS = 100_000;
const ROUNDS = 5;
const BATCH = { count: 100 };
/** "No slower", with room for the noise between two processes. */
const SLOWDOWN_LIMIT = 1.25;

const REQUESTS: Record<string, (service: Server) => Promise<unknown>> = {
  'start a run': (service) => echoRun(service),
  'list runs': (service) => list(service, '', 50),
  'list by agent and status': (service) => list(service, '?agent=bench&status=completed', 50),
  'list waiting runs': (service) => list(service, '?status=awaiting_approval', 0),
};

export async function storage(): Promise<void> {
  const model = await startModel();
  await threadSizes(model);
  await fullDatabase(model);
}

async function threadSizes(model: Server): Promise<void> {
  const [empty, short, long] = [await bytesFor(model, 0), await bytesFor(model, 100), await bytesFor(model, 1000)];
  printTable([
    { turns: 0, 'database kB': empty / 1000 },
    { turns: 100, 'database kB': short / 1000 },
    { turns: 1000, 'database kB': long / 1000 },
  ]);
  expectAtMost('kB for 100 turns', short / 1000, 1000);
  expectAtMost('growth from 100 to 1,000 turns', (long - empty) / (short - empty), 11);
  console.log();
}

async function bytesFor(model: Server, turns: number): Promise<number> {
  const service = await startService(model);
  await runBatch(service, { count: turns }, () => echoRun(service, { thread_id: 'long' }));
  // Stopping folds the write-ahead log into the file.
  await service.stop();
  return statSync(databaseOf(service)).size;
}

async function fullDatabase(model: Server): Promise<void> {
  const services = [await serviceWith(model, FEW_RUNS), await serviceWith(model, MANY_RUNS)];
  const rows = [];
  for (const [name, work] of Object.entries(REQUESTS)) {
    const latencies: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [n, service] of services.entries()) {
        latencies[n]!.push(...(await runBatch(service, BATCH, () => work(service))).latencies);
      }
    }
    const [few, many] = latencies.map(median) as [number, number];
    rows.push({ request: name, 'p50 ms, from 100 runs': few, 'from 100,000': many, ratio: many / few });
  }
  printTable(rows);
  for (const { request: name, ratio } of rows) expectAtMost(`slowdown of '${name}'`, ratio, SLOWDOWN_LIMIT);
}

/** One real run, and copies of its rows under older ids. */
async function serviceWith(model: Server, runs: number): Promise<Server> {
  const first = await startService(model);
  await echoRun(first);
  await first.stop();
  const database = new Database(databaseOf(first));
  database.exec(`
    begin;
    create temp table copies as
      with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${runs - 1})
      select printf('run_%032x', n) as id from numbers;
    insert into events select copies.id, seq, data from copies cross join events;
    insert into runs (id, caller, agent, thread_key, turn, status, last_seq, updated_at)
      select copies.id, caller, agent, json_array(caller, copies.id), turn, status, last_seq, updated_at
      from copies cross join runs;
    commit;
    pragma wal_checkpoint(truncate)`);
  database.close();
  const service = await startService(model, first.dir);
  await runBatch(service, { count: 500, atOnce: 16 });
  return service;
}

async function list(service: Server, query: string, expected: number): Promise<void> {
  assert.equal((await request(service, `/runs${query}`)).runs.length, expected);
}

function databaseOf(service: Server): string {
  return join(service.dir, 'data/agent-runner.db');
}
