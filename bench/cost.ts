// Measures CPU per run against the peers and, with --baseline, against another build of the service.
// A process keeps the speed that V8's compiler and heap happened to settle on, so every round starts new processes.
import { type Batch, median, percentile, runBatch } from './support/load.js';
import { expectAtMost, formatRange, printTable, reportGoal } from './support/report.js';
import {
  type Options,
  PEERS,
  type Server,
  startBaseline,
  startModel,
  startPeer,
  startService,
} from './support/servers.js';

const FULL = { rounds: 5, warmUp: 1500, batch: 300 };
const QUICK = { rounds: 2, warmUp: 32, batch: 32 };
const AT_ONCE = 16;
/** The most CPU that the service may use per run, as a multiple of each other server's. */
const LIMITS = { baseline: 1.15, langchain: 0.8, mastra: 0.5 };
/** This ratio is reported, but missing it does not fail the benchmark. */
const AI_SDK_GOAL = 1;

/** One server's figures in one round. */
type Sample = Batch & { rssMb: number };

export async function cost({ baseline, quick }: Options): Promise<void> {
  const size = quick ? QUICK : FULL;
  const model = await startModel();
  const rounds: Map<string, Sample>[] = [];
  for (let round = 0; round < size.rounds; round++) {
    const servers = await Promise.all([
      startService(model),
      ...(baseline ? [startBaseline(baseline, model)] : []),
      ...PEERS.map((name) => startPeer(name, model)),
    ]);
    const first = round % servers.length;
    rounds.push(await measureRound([...servers.slice(first), ...servers.slice(0, first)], size));
    await Promise.all(servers.map((server) => server.stop()));
  }

  const names = [...rounds[0]!.keys()];
  const ratiosTo = (name: string) => rounds.map((round) => round.get('agent-runner')!.cpuMs / round.get(name)!.cpuMs);
  printTable(
    names.map((name) => {
      const samples = rounds.map((round) => round.get(name)!);
      const latencies = samples.flatMap((sample) => sample.latencies);
      return {
        server: name,
        'CPU ms a run': formatRange(samples.map((sample) => sample.cpuMs)),
        'ours / theirs': name === 'agent-runner' ? '' : formatRange(ratiosTo(name)),
        'runs a second': median(samples.map((sample) => sample.perSecond)),
        'p50 ms': median(latencies),
        'p99 ms': percentile(latencies, 0.99),
        'RSS MB': median(samples.map((sample) => sample.rssMb)),
      };
    }),
  );
  for (const [name, limit] of Object.entries(LIMITS)) {
    if (names.includes(name)) expectAtMost(`CPU against ${name}`, median(ratiosTo(name)), limit);
  }
  reportGoal('CPU against ai-sdk', median(ratiosTo('ai-sdk')), AI_SDK_GOAL);
}

/**
 * Warms up all the servers together, and then measures one at a time: in the given order and again in reverse, so that
 * a steady drift in the machine's speed affects them all equally.
 */
async function measureRound(servers: Server[], { warmUp, batch }: typeof FULL): Promise<Map<string, Sample>> {
  await Promise.all(servers.map((server) => runBatch(server, { count: warmUp, atOnce: AT_ONCE })));
  const measure = (server: Server) => runBatch(server, { count: batch, atOnce: AT_ONCE });
  const forward = new Map<Server, Batch>();
  for (const server of servers) forward.set(server, await measure(server));

  const samples: [string, Sample][] = [];
  for (const server of servers.toReversed()) {
    const [first, second] = [forward.get(server)!, await measure(server)];
    const sample = {
      cpuMs: (first.cpuMs + second.cpuMs) / 2,
      perSecond: 2 / (1 / first.perSecond + 1 / second.perSecond),
      latencies: [...first.latencies, ...second.latencies],
      rssMb: (await server.usage()).rssMb,
    };
    samples.unshift([server.name, sample]);
  }
  return new Map(samples);
}
