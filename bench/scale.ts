// Measures each case at a typical size and at ten times that, in new processes. Neither CPU nor memory may grow faster
// than the work.
import assert from 'node:assert/strict';
import { echoRun, request, runBatch } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { AGENT, agentsFolder, bulkServer, type Server, startModel, startService } from './support/servers.js';

interface Case {
  name: string;
  size: number;
  files?(size: number): Record<string, string | object>;
  work(service: Server, size: number): Promise<unknown>;
}

const CASES: Case[] = [
  {
    name: 'agent files',
    size: 100,
    files: (size) => Object.fromEntries(times(size, (n) => [`agent-${n}.json`, { ...AGENT, description: `No. ${n}` }])),
    async work(service, size) {
      assert.equal((await request(service, '/agents')).agents.length, size + 1);
      await runBatch(service, { count: size, atOnce: 16 }, (n) => echoRun(service, {}, `agent-${n}`));
    },
  },
  {
    name: 'tools on a server',
    size: 200,
    files: bulkAgent,
    work: (service) => runBatch(service, { count: 200, atOnce: 16 }, () => fillRun(service, 100)),
  },
  {
    name: 'turns in a thread',
    size: 100,
    async work(service, size) {
      await runBatch(service, { count: size }, () => echoRun(service, { thread_id: 'long' }));
      assert.equal((await request(service, '/threads/long')).messages.length, size * 4);
    },
  },
  {
    name: 'bytes in a tool result',
    size: 500_000,
    files: () => bulkAgent(100),
    work: (service, size) => runBatch(service, { count: 40, atOnce: 4 }, () => fillRun(service, size)),
  },
  {
    name: 'tenants',
    size: 100,
    files: (size) => Object.fromEntries(times(size, (n) => [`tenants/tenant-${n}/products.csv`, catalogue(n)])),
    async work(service, size) {
      assert.equal((await request(service, '/tenants')).tenants.length, size);
      await runBatch(service, { count: size, atOnce: 16 }, async (n) => {
        const { items } = await request(service, `/mcp/agents/tenant-${n}/rank`, { brief: 'video for sports fans' });
        assert.equal(items[0].product_id, `sports_video_${n}`);
      });
    },
  },
];

export async function scale(): Promise<void> {
  const model = await startModel();
  // The fixed cost of starting a process and loading the code for a run.
  const base = await measure(model, { name: 'one run', size: 1, work: (service) => echoRun(service) }, 1);
  const results = [];
  for (const each of CASES) {
    results.push({ ...each, usual: await measure(model, each, 1), large: await measure(model, each, 10) });
  }
  printTable([base, ...results.flatMap(({ usual, large }) => [usual, large])]);
  for (const { name, usual, large } of results) {
    expectAtMost(`${name}, growth of CPU`, large['CPU s'] / usual['CPU s'], 10);
    expectAtMost(`${name}, growth of peak RSS`, large['peak RSS MB'] / usual['peak RSS MB'], 10);
  }
}

async function measure(model: Server, each: Case, factor: number) {
  const size = each.size * factor;
  const dir = agentsFolder(each.files?.(size));
  const launched = performance.now();
  const service = await startService(model, dir);
  const readyMs = performance.now() - launched;
  await each.work(service, size);
  const { cpuMs, peakMb } = await service.usage();
  const { heapMb } = await service.usage({ collect: true });
  await service.stop();
  return {
    case: each.name,
    size,
    'ready ms': readyMs,
    'CPU s': cpuMs / 1000,
    'peak RSS MB': peakMb,
    'live heap MB': heapMb,
  };
}

/** No provider accepts 2,000 tools, so the agent uses ten of them. */
function bulkAgent(tools: number) {
  return {
    'mcp_servers.json': { servers: { bulk: bulkServer(tools) } },
    'bench.json': { ...AGENT, tools: times(10, (n) => `bulk/fill_${tools - 1 - n}`) },
  };
}

async function fillRun(service: Server, bytes: number): Promise<void> {
  const { message } = await request(service, '/agents/bench/run', { message: `call 99 {"bytes":${bytes}}` });
  assert.match(message, /^10 tools\. filler text/);
}

function catalogue(tenant: number): string {
  const rows = ['sports', 'news', 'travel', 'food', 'finance'].flatMap((topic) =>
    ['video', 'banner', 'podcast', 'newsletter'].map(
      (kind) => `${topic}_${kind}_${tenant},${topic} ${kind},A ${kind} placement beside our ${topic} coverage,12.50`,
    ),
  );
  return ['product_id,name,description,cpm', ...rows].join('\n');
}

function times<T>(count: number, make: (n: number) => T): T[] {
  return Array.from({ length: count }, (_, n) => make(n));
}
