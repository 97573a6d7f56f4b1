// npm run bench [-- name ...]. docs/performance.md describes each benchmark.
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { cost } from './cost.js';
import { crowd } from './crowd.js';
import { replicas } from './replicas.js';
import { scale } from './scale.js';
import { soak } from './soak.js';
import { startUp } from './start-up.js';
import { storage } from './storage.js';
import { streaming } from './streaming.js';
import { cleanUp } from './support/servers.js';

const USUAL = { cost, crowd, streaming, 'start-up': startUp, scale, storage };
const BENCHMARKS = new Map(Object.entries({ ...USUAL, soak, replicas }));

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
const unknown = names.find((name) => !BENCHMARKS.has(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark '${unknown}'. Choose among: ${[...BENCHMARKS.keys()].join(', ')}.`);
  process.exit(2);
}

process.once('SIGINT', () => void cleanUp().finally(() => process.exit(130)));
const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
console.log(`Node ${process.version}, ${process.platform}, ${availableParallelism()} x ${cpus()[0]?.model}, ${memory}`);
for (const name of names) {
  console.log(`\n## ${name} (load average ${loadavg()[0]?.toFixed(1)} at the start)\n`);
  await BENCHMARKS.get(name)!().finally(cleanUp);
}
