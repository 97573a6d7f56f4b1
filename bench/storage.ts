// Measures how the database grows with a thread, whether a large database slows requests down, and how long its
// migration takes.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { echoRun, median, request, runBatch } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { type Options, type Server, startModel, startService } from './support/servers.js';

const FEW_RUNS = 100;
const MANY_RUNS = 100_000;
/** The tables, besides `runs` and `usage`, in which a finished run has rows. */
const RUN_TABLES = ['events', 'calls', 'blob_refs'];
const OLDEST = `run_${'1'.padStart(32, '0')}`;
const ROUNDS = 5;
const BATCH = { count: 100 };
/** Allows for the noise between two processes. */
const SLOWDOWN_LIMIT = 1.25;

const REQUESTS: Record<string, (service: Server) => Promise<unknown>> = {
  'start a run': (service) => echoRun(service),
  'list runs': (service) => list(service, '', 50),
  'list by agent and status': (service) => list(service, '?agent=bench&status=completed', 50),
  'list waiting runs': (service) => list(service, '?status=awaiting_approval', 0),
  "the console's inbox": (service) =>
    Promise.all(
      ['status=awaiting_approval', 'status=awaiting_input', 'attention=unknown_call'].map((filter) =>
        list(service, `?${filter}&oldest_first=true`, 0),
      ),
    ),
  'the oldest failed runs': (service) => list(service, '?status=failed&oldest_first=true&limit=10', 10),
  'recent failed runs': (service) => list(service, '?status=failed&oldest_first=true&limit=10&since=2020-01-01', 0),
  'runs that need attention': (service) => list(service, '?attention=any&limit=10', 10),
  "an agent's conversations": async (service) =>
    assert.equal((await request(service, '/threads?agent=bench&limit=8')).threads.length, 8),
  'one conversation': (service) => list(service, `?agent=bench&caller=anonymous&thread_id=${OLDEST}&limit=10`, 1),
  'a user with no runs': (service) => list(service, '?caller=anonymous&user=nobody', 0),
  'a version with no runs': (service) => list(service, '?agent=bench&agent_version=0', 0),
};

/** The console's requests that no index answers, each at its worst: it has to read every row. */
const SCANS: typeof REQUESTS = {
  'a model that no run used': (service) => list(service, '?model=openai:unused', 0),
  'a reason for attention that no run has': (service) => list(service, '?attention=stopped_early', 0),
  'usage by day': async (service) => {
    const { rows } = (await request(service, '/usage?group_by=day')) as { rows: { runs: number }[] };
    assert(rows.reduce((sum, { runs }) => sum + runs, 0) >= MANY_RUNS);
  },
};
const SCAN_LIMIT_MS = 1000;

export async function storage({ quick }: Options): Promise<void> {
  const model = await startModel();
  if (!quick) await threadSizes(model);
  await fullDatabase(model, quick ? 1 : ROUNDS);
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
  // Stopping the service merges the write-ahead log into the database file.
  await service.stop();
  return statSync(databaseOf(service)).size;
}

async function fullDatabase(model: Server, rounds: number): Promise<void> {
  const services = [await serviceWith(model, FEW_RUNS), await serviceWith(model, MANY_RUNS)];
  const rows = [];
  for (const [name, work] of Object.entries(REQUESTS)) {
    const latencies: number[][] = [[], []];
    for (let round = 0; round < rounds; round++) {
      for (const [n, service] of services.entries()) {
        latencies[n]!.push(...(await runBatch(service, BATCH, () => work(service))).latencies);
      }
    }
    const [few, many] = latencies.map(median) as [number, number];
    rows.push({ request: name, 'p50 ms, from 100 runs': few, 'from 100,000': many, ratio: many / few });
  }
  printTable(rows);
  for (const { request: name, ratio } of rows) expectAtMost(`slowdown of '${name}'`, ratio, SLOWDOWN_LIMIT);
  await scans(services[1]!);
  await backfill(model, services[1]!);
}

async function scans(service: Server): Promise<void> {
  const rows = [];
  for (const [name, work] of Object.entries(SCANS)) {
    const { latencies } = await runBatch(service, { count: 9 }, () => work(service));
    rows.push({ request: name, 'p50 ms': median(latencies) });
  }
  console.log();
  printTable(rows);
  for (const row of rows) expectAtMost(`'${row.request}' among 100,000 runs, ms`, row['p50 ms'], SCAN_LIMIT_MS);
}

/** Times a start that has to rebuild every run's projection, as the first start after a migration does. */
async function backfill(model: Server, service: Server): Promise<void> {
  await service.stop();
  const database = new Database(databaseOf(service));
  database.exec(`delete from calls; update runs set summary = null; insert into backfill select id from runs;
    pragma wal_checkpoint(truncate)`);
  database.close();
  const began = performance.now();
  const upgraded = await startService(model, service.dir);
  const seconds = (performance.now() - began) / 1000;
  await list(upgraded, '', 50);
  console.log();
  printTable([{ 'runs to backfill': MANY_RUNS, 'ready, s': seconds, 'peak RSS MB': (await upgraded.usage()).peakMb }]);
}

/** Starts a service whose database holds one real run, and copies of its rows under older ids, a fifth of them failed. */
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
    ${copyRows(database, 'runs', { id: 'copies.id', thread_id: 'copies.id', thread_key: 'json_array(caller, copies.id)', summary: 'replace(summary, runs.id, copies.id)' })}
    ${RUN_TABLES.map((table) => copyRows(database, table, { run_id: 'copies.id' })).join('\n')}
    ${copyRows(database, 'usage', { run_id: 'copies.id', at: 'usage.at - copies.rowid * 20000' })}
    update runs set status = 'failed', attention = 4,
      summary = json_set(summary, '$.status', 'failed', '$.attention', json_array('failed'))
      where id in (select id from copies where rowid % 5 = 0);
    commit;
    pragma wal_checkpoint(truncate)`);
  database.close();
  const service = await startService(model, first.dir);
  // The oldest copy must read like the real run, or listing the copies would measure less work.
  assert.equal((await request(service, `/runs/${OLDEST}`)).tool_calls.length, 1);
  await runBatch(service, { count: 500, atOnce: 16 });
  return service;
}

/** Returns SQL that repeats a table's rows for each row of `copies`. `changes` has the expressions for the columns that differ. */
function copyRows(database: Database.Database, table: string, changes: Record<string, string>): string {
  const columns = database.prepare('select name from pragma_table_info(?)').all(table) as { name: string }[];
  if (columns.length === 0) return '';
  const values = columns.map(({ name }) => changes[name] ?? `${table}.${name}`);
  return `insert into ${table} select ${values.join(', ')} from copies cross join ${table};`;
}

async function list(service: Server, query: string, expected: number): Promise<void> {
  assert.equal((await request(service, `/runs${query}`)).runs.length, expected);
}

function databaseOf(service: Server): string {
  return join(service.dir, 'data/agent-runner.db');
}
