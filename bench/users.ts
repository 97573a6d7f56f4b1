// Checks that listing one user's threads and starting their run take as long among 100,000 users as among 100.
import assert from 'node:assert/strict';
import { queryDatabase } from '../test/support/database.js';
import { createDatabase, startPostgres } from '../test/support/postgres.js';
import { median, request, runBatch } from './support/load.js';
import { expectAtMost, formatRange, printTable } from './support/report.js';
import {
  AGENT,
  agentsFolder,
  cleanUp,
  type Options,
  type Server,
  startModel,
  startService,
} from './support/servers.js';

const RUNS_EACH = 10;
const FEW = 100;
const ROUNDS = 7;
const LIMIT = 1.25;

export async function users({ postgres, quick }: Options): Promise<void> {
  const cluster = postgres ? await startPostgres() : undefined;
  try {
    const model = await startModel();
    const counts = [FEW, quick ? 2000 : 100_000];
    const services = [];
    for (const count of counts) services.push(await serviceWithUsers(model, count, cluster?.url));
    const rows = [];
    for (const [what, work] of Object.entries({ "list a user's threads": listThreads, 'start a run': startRun })) {
      const times: number[][] = [[], []];
      // The first round is a warm-up.
      for (let round = 0; round <= ROUNDS; round++) {
        for (const [index, service] of services.entries()) {
          // Where there are enough users, each round has others, so that their rows are not in a cache.
          const step = counts[index]! / FEW;
          const userOf = (n: number) => `u${n * step + (round % step)}`;
          const { latencies } = await runBatch(service, { count: FEW }, (n) => work(service, userOf(n), round));
          if (round > 0) times[index]!.push(median(latencies));
        }
      }
      const ratios = times[1]!.map((ms, round) => ms / times[0]![round]!);
      const columns = counts.map((count, index) => [`ms with ${count} users`, formatRange(times[index]!)]);
      rows.push({ what, ...Object.fromEntries(columns), ratio: formatRange(ratios) });
      expectAtMost(`time to ${what}, many users against few`, median(ratios), LIMIT);
    }
    printTable(rows);
  } finally {
    await cleanUp();
    cluster?.remove();
  }
}

async function listThreads(service: Server, user: string): Promise<void> {
  assert.equal((await request(service, '/threads', undefined, { 'x-agent-user': user })).threads.length, RUNS_EACH);
}

/** Waits for the end of a run with one model call. */
async function startRun(service: Server, user: string, round: number): Promise<void> {
  const body = { message: 'Hello', thread_id: `new-${round}` };
  assert.equal((await request(service, '/agents/bench/run', body, { 'x-agent-user': user })).user, user);
}

/** Makes one real run, and copies its rows for each run of each user. A user's runs lie far apart, as they would. */
async function serviceWithUsers(model: Server, count: number, clusterUrl: string | undefined): Promise<Server> {
  const dir = agentsFolder({ 'bench.json': { ...AGENT, tools: [] } });
  const url = clusterUrl && (await createDatabase(clusterUrl));
  const start = () => startService(model, dir, url ? { DATABASE_URL: url } : {});
  const first = await start();
  const { run_id } = await request(first, '/agents/bench/run', { message: 'Hello' });
  await first.stop();

  const user = `'u' || (n % ${count})`;
  const thread = `'t' || (n / ${count})`;
  const id = `'run_0' || (1000000000000 + n) || '000000000000000000'`;
  const copies = (table: string, key: string) =>
    `from numbers cross join (select * from ${table} where ${key} = '${run_id}') as sample`;
  const numbers = `with recursive numbers (n) as (select cast(0 as bigint) union all select n + 1 from numbers where n < ${count * RUNS_EACH - 1})`;
  await queryDatabase(
    { dir, url },
    `${url ? '' : 'pragma cache_size = -1000000; pragma synchronous = off;'}
    ${numbers} insert into runs (id, caller, user_id, agent, thread_key, thread_id, turn, title, status, last_seq,
      updated_at, summary, digest, agent_version)
    select ${id}, caller, ${user}, agent, '["' || caller || '\\n' || ${user} || '","' || ${thread} || '"]', ${thread}, turn,
      title, status, last_seq, updated_at - 10000000 + n, summary, digest || n, agent_version ${copies('runs', 'id')};
    ${numbers} insert into events (run_id, seq, format, data) select ${id}, seq, format, data ${copies('events', 'run_id')};
    ${numbers} insert into usage (run_id, agent, model, caller, user_id, at, input_tokens, output_tokens)
    select ${id}, agent, model, caller, ${user}, at - 10000000 + n, input_tokens, output_tokens ${copies('usage', 'run_id')};
    ${url ? '' : 'pragma wal_checkpoint(truncate)'}`,
  );
  // Autovacuum would have done this long before the table grew so large.
  if (url) await queryDatabase({ dir, url }, 'vacuum analyze');
  return start();
}
