// 1,000 runs at a time, with model calls of 1 s. Each server has the machine to itself.
import { echoRun, median, percentile, runBatch } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { PEERS, type Server, startModel, startPeer, startService } from './support/servers.js';

const BATCH = { count: 3000, atOnce: 1000 };

export async function crowd(): Promise<void> {
  const model = await startModel(1000);
  const ours = await measure(await startService(model));
  const rows = [ours];
  for (const name of PEERS) rows.push(await measure(await startPeer(name, model)));
  printTable(rows);
  expectAtMost('errors', ours.errors, 0);
  expectAtMost('peak RSS, MB', ours['peak RSS MB'], 450);
}

async function measure(server: Server) {
  await echoRun(server);
  const failures: unknown[] = [];
  const { latencies, perSecond } = await runBatch(server, BATCH, () =>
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
