// Tests the promise from outside, by counting effects in a ledger while everything that can go wrong does.
//
//   KILLS           how many times the service is killed, over all shards (40)
//   SEED            fixes the choices of clients, deciders and disturbances (1)
//   DATABASE        sqlite, or postgres for two replicas (sqlite)
//   SHARDS          how many independent storms share the kills and run at once (2). Give each 20 kills or more
//   STORM_MAIN      the main.js of another build to test
//   STORM_PORT      the first of the tool servers' ports, one for each shard (21800)
//   STORM_EVIDENCE  a file that receives every violation in full
import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { bundledMain } from '../support/bundles.js';
import { createDatabase, startPostgres } from '../support/postgres.js';
import { bundledLedgerServer, cacheWriter } from './processes.js';
import { DISTURBANCES, runShard } from './shard.js';
import { Tally } from './world.js';

const { SEED = '1', DATABASE = 'sqlite', STORM_MAIN, STORM_EVIDENCE } = process.env;
const KILLS = Number(process.env.KILLS ?? 40);
const SHARDS = Number(process.env.SHARDS ?? 2);
// Below the range that the system hands out, so that no other program takes a port while its tool server is down.
const PORT = Number(process.env.STORM_PORT ?? 21_800);

/** A process that lives for a second never repays optimised code, and starts faster with a larger young heap. */
const SHORT_LIFE_FLAGS = ['--no-opt', '--no-maglev', '--min-semi-space-size=32'];

/** A storm in which one of these never happened has not tested it. */
const REQUIRED = [
  'Kills',
  ...DISTURBANCES,
  'Model requests that met an outage',
  'Runs',
  'Runs completed',
  'Child runs',
  'Requests accepted on REST',
  'Requests accepted on /v1',
  'Requests accepted on MCP',
  'Requests accepted in a named thread',
  'Replies lost',
  'Callers that disconnected',
  'Cancellations',
  'Requests repeated under their key',
  'Requests sent again with no key',
  'Requests sent again with no key, after their call had run',
  'Failed runs continued by `retry`',
  'Effects',
  'Unknown calls that had run',
  'Unknown calls that had not run',
  'Calls held for an unknown outcome',
  'Calls held for an unknown outcome in another thread',
  'Calls that the model added to a repeat',
  'Approvals',
  'Approvals with an edit',
  'Denials',
  'Questions answered',
  'Second answers refused',
  'Unknown calls resolved as `ran`',
  'Unknown calls resolved as `did_not_run`',
  'Unknown calls resolved as `repeat_approved`',
];
/** These need a coincidence, so only a long storm is sure to have them. */
const REQUIRED_WHEN_LONG = ['Failed runs continued by their key', 'Retries refused as `superseded`'];
/** These are printed even when they are zero. Any other violation is printed if it occurs. */
const PROMISES = [
  'Accepted runs lost',
  'Runs failed for good',
  'Effects repeated',
  'Calls sent without their approval',
  'Questions asked twice',
  'Answers lost',
];

test(
  `${KILLS} kills among outages lose no run, repeat no effect and bypass no approval (${DATABASE}, seed ${SEED})`,
  { timeout: 600_000 + KILLS * 15_000 },
  async () => {
    expect(['sqlite', 'postgres']).toContain(DATABASE);
    const postgres = DATABASE === 'postgres' ? await startPostgres() : undefined;
    onTestFinished(() => postgres?.remove());
    const service = [...SHORT_LIFE_FLAGS, '--require', cacheWriter(), STORM_MAIN ?? (await bundledMain())];
    const ledgerServer = await bundledLedgerServer();
    const tally = new Tally();
    const reporter = setInterval(() => console.log(`${tally.counts.get('Kills') ?? 0} of ${KILLS} kills`), 30_000);
    onTestFinished(() => clearInterval(reporter));
    await Promise.all(
      Array.from({ length: SHARDS }, async (_, shard) => {
        const kills = Math.floor((KILLS + shard) / SHARDS);
        const databaseUrl = postgres && (await createDatabase(postgres.url));
        await runShard(
          { seed: `${SEED} ${shard}`, kills, service, ledgerServer, port: PORT + shard, databaseUrl },
          tally,
        );
      }),
    );

    const { counts, violations } = tally;
    const rows = [
      ...[...new Set([...REQUIRED, ...[...counts.keys()].sort()])].map(
        (what) => [what, counts.get(what) ?? 0] as const,
      ),
      ...[...new Set([...PROMISES, ...violations.keys()])].map(
        (what) => [`**${what}**`, violations.get(what)?.length ?? 0] as const,
      ),
    ];
    const lines = rows.map(([what, count]) => `| ${what} | ${count.toLocaleString('en-US')} |`);
    console.log([`| What | ${DATABASE}, seed ${SEED} |`, '|---|---|', ...lines].join('\n'));
    if (STORM_EVIDENCE) writeFileSync(STORM_EVIDENCE, JSON.stringify(Object.fromEntries(violations), null, 1));

    const examples = [...violations].map(([what, [first]]) => `${what}: ${JSON.stringify(first).slice(0, 3000)}`);
    expect.soft(examples).toEqual([]);
    const required = [...REQUIRED, ...(KILLS >= 200 ? REQUIRED_WHEN_LONG : [])];
    expect(required.filter((what) => !counts.get(what))).toEqual([]);
  },
);
