// Usage: npm run bench -- [name ...] [case ...] [--baseline DIR] [--postgres] [--quick] [--tools FILE]. See docs/performance.md.
import { existsSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { cost } from './cost.js';
import { crowd } from './crowd.js';
import { idle } from './idle.js';
import { lists } from './lists.js';
import { outage } from './outage.js';
import { neighbours } from './neighbours.js';
import { promptCache } from './prompt-cache.js';
import { replicas } from './replicas.js';
import { scale } from './scale.js';
import { schedules } from './schedules.js';
import { soak } from './soak.js';
import { startUp } from './start-up.js';
import { storage } from './storage.js';
import { streaming } from './streaming.js';
import { userServers } from './user-servers.js';
import { users } from './users.js';
import { CASES } from './support/noisy-cases.js';
import { cleanUp, type Options } from './support/servers.js';
import { uploads } from './uploads.js';
import { waiting } from './waiting.js';

const DEFAULTS = { cost, crowd, lists, streaming, 'start-up': startUp, scale, idle, storage };
const BENCHMARKS = new Map<string, (options: Options) => Promise<void>>(
  Object.entries({
    ...DEFAULTS,
    neighbours,
    uploads,
    users,
    soak,
    replicas,
    outage,
    waiting,
    schedules,
    'prompt-cache': promptCache,
    'user-servers': userServers,
  }),
);

function fail(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  options: {
    baseline: { type: 'string' },
    postgres: { type: 'boolean' },
    quick: { type: 'boolean' },
    tools: { type: 'string' },
  },
  allowPositionals: true,
});
const cases = positionals.includes('neighbours') ? positionals.filter((name) => Object.hasOwn(CASES, name)) : [];
const names = positionals.length > 0 ? positionals.filter((name) => !cases.includes(name)) : Object.keys(DEFAULTS);
const unknown = names.find((name) => !BENCHMARKS.has(name));
if (unknown !== undefined)
  fail(`There is no benchmark '${unknown}'. Choose among: ${[...BENCHMARKS.keys()].join(', ')}.`);
// npm runs scripts in the package's folder, and keeps the caller's folder in INIT_CWD.
const baseline = values.baseline && resolve(process.env.INIT_CWD ?? '.', values.baseline);
if (baseline && !existsSync(join(baseline, 'dist/main.js'))) {
  fail(`${baseline} has no dist/main.js. Run "npm ci" and "npm run build" there first.`);
}

process.once('SIGINT', () => void cleanUp().finally(() => process.exit(130)));
const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
console.log(`Node ${process.version}, ${process.platform}, ${availableParallelism()} x ${cpus()[0]?.model}, ${memory}`);
if (values.quick) console.log('--quick only checks that the benchmarks run. Do not record these figures.');
for (const name of names) {
  console.log(`\n## ${name} (load average ${loadavg()[0]?.toFixed(1)} at the start)\n`);
  const began = performance.now();
  await BENCHMARKS.get(name)!({ ...values, baseline, cases }).finally(cleanUp);
  console.log(`\n${name} took ${Math.round((performance.now() - began) / 1000)} s.`);
}
