// Runs every client scenario of the suite through the pool or the whole service, at both revisions, except those that do not apply.
// Needs `npm run build` in the root, `npm ci` here, and Node 22 or newer.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const SUITE = 'node_modules/@modelcontextprotocol/conformance/dist/index.js';

function suite(...args) {
  const options = { cwd: import.meta.dirname, encoding: 'utf8' };
  return spawnSync(process.execPath, ['--import', './bind-loopback.mjs', SUITE, ...args], options);
}

const listed = [...suite('list', '--client').stdout.matchAll(/^ +- (\S+) \[(.*)\]$/gm)];
const notApplicable = parse(readFileSync(new URL('client-not-applicable.yaml', import.meta.url), 'utf8'));
const skipped = new Set(notApplicable.flatMap(({ scenarios }) => scenarios));
const unknown = [...skipped].filter((name) => !listed.some(([, scenario]) => scenario === name));
if (unknown.length > 0) throw new Error(`The suite has no scenario ${unknown.join(', ')}.`);

const failed = new Set();
let passed = 0;
for (const [, scenario, tags] of listed) {
  if (skipped.has(scenario)) continue;
  const named = REVISIONS.filter((revision) => tags.includes(revision));
  for (const revision of named.length > 0 ? named : REVISIONS) {
    const run = suite(
      'client',
      '--command',
      scenario.startsWith('auth/') && !scenario.includes('client-credentials')
        ? 'node sign-in-client.mjs'
        : 'node client.mjs',
      '--scenario',
      scenario,
      '--spec-version',
      revision,
      '--force',
      '--timeout',
      '120000',
    );
    const output = run.stdout + run.stderr;
    // The suite also exits with 0 when it skips a scenario.
    const isPass = run.status === 0 && output.includes('OVERALL: PASSED');
    console.log(`${isPass ? 'pass' : 'FAIL'}  ${revision}  ${scenario}  ${/^Passed: .*/m.exec(output)?.[0] ?? ''}`);
    if (isPass) passed += 1;
    else {
      console.log(output);
      failed.add(scenario);
      process.exitCode = 1;
    }
  }
}
console.log(
  `${listed.length - skipped.size - failed.size} of ${listed.length} scenarios passed, in ${passed} runs. For the ${skipped.size} that are left out, see client-not-applicable.yaml.`,
);
