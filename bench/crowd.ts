// Measures 1,000 concurrent runs with model calls of 1 s. The servers run one after another.
import { echoRun, median, percentile, runBatch } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import {
  agentsFolder,
  imageEnv,
  type Options,
  PEERS,
  type Server,
  startModel,
  startPeer,
  startService,
} from './support/servers.js';

const FULL = { count: 3000, atOnce: 1000 };
const QUICK = { count: 50, atOnce: 50 };

export async function crowd({ quick }: Options): Promise<void> {
  const batch = quick ? QUICK : FULL;
  const env = imageEnv();
  console.log(`The image's heap flags: ${env.NODE_OPTIONS}\n`);
  const model = await startModel(1000);
  const withFlags = await measure(await startService(model, agentsFolder(), env), batch);
  const withoutFlags = await measure(await startService(model), batch);
  const rows = [{ ...withFlags, server: "agent-runner, image's heap flags" }, withoutFlags];
  for (const name of PEERS) rows.push(await measure(await startPeer(name, model), batch));
  printTable(rows);
  expectAtMost('errors', withFlags.errors + withoutFlags.errors, 0);
  expectAtMost("peak RSS with the image's heap flags, MB", withFlags['peak RSS MB'], 450);
}

async function measure(server: Server, batch: typeof FULL) {
  await echoRun(server);
  const failures: unknown[] = [];
  const { latencies, perSecond } = await runBatch(server, batch, () =>
    echoRun(server).catch((error) => failures.push(error)),
  );
  if (failures.length > 0) console.error(`The first failure of ${server.name}:`, failures[0]);
  const { peakMb } = await server.usage();
  await server.stop();
  return {
    server: server.name,
    errors: failures.length,
    'peak RSS MB': peakMb,
    'runs a second': perSecond,
    'p50 s': median(latencies) / 1000,
    'p99 s': percentile(latencies, 0.99) / 1000,
  };
}
