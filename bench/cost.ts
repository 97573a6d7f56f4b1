// CPU per run beside the peers. The servers take turns, so that a noisy minute touches them all.
import { type Batch, median, percentile, runBatch } from './support/load.js';
import { expectAtMost, format, printTable } from './support/report.js';
import { PEERS, type Server, startModel, startPeer, startService } from './support/servers.js';

const WARM_UP = { count: 2000, atOnce: 16 };
const BATCH = { count: 1000, atOnce: 16 };
const ROUNDS = 5;
/** The most CPU that the service may use, as a share of each peer's. */
const LIMITS = { 'ai-sdk': 1, langchain: 0.8, mastra: 0.5 };

export async function cost(): Promise<void> {
  const model = await startModel();
  const servers = await Promise.all([startService(model), ...PEERS.map((name) => startPeer(name, model))]);
  for (const server of servers) await runBatch(server, WARM_UP);

  const results = servers.map((server) => ({ server, batches: [] as Batch[], rssMb: [] as number[] }));
  for (let round = 0; round < ROUNDS; round++) {
    const first = round % results.length;
    for (const { server, batches, rssMb } of [...results.slice(first), ...results.slice(0, first)]) {
      batches.push(await runBatch(server, BATCH));
      rssMb.push((await server.usage()).rssMb);
    }
  }

  const batchesOf = (name: Server['name']) => results.find(({ server }) => server.name === name)!.batches;
  const ratiosTo = (name: Server['name']) =>
    batchesOf(name).map((theirs, round) => batchesOf('agent-runner')[round]!.cpuMs / theirs.cpuMs);
  printTable(
    results.map(({ server: { name }, batches, rssMb }) => {
      const latencies = batches.flatMap((batch) => batch.latencies);
      const ratios = ratiosTo(name);
      const range = `${format(Math.min(...ratios))} to ${format(Math.max(...ratios))}`;
      return {
        server: name,
        'CPU ms a run': median(batches.map((batch) => batch.cpuMs)),
        'ours / theirs': name === 'agent-runner' ? '' : `${format(median(ratios))} (${range})`,
        'runs a second': median(batches.map((batch) => batch.perSecond)),
        'p50 ms': median(latencies),
        'p99 ms': percentile(latencies, 0.99),
        'RSS MB': median(rssMb),
      };
    }),
  );
  for (const [name, limit] of Object.entries(LIMITS))
    expectAtMost(`CPU against ${name}`, median(ratiosTo(name)), limit);
}
