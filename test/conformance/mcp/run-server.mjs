// Runs the suite's server scenarios against the built service, for both revisions, except those in server-gaps.yaml.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { matchesGlob } from '../../../dist/lib/glob.js';

const REVISIONS = ['2025-11-25', '2026-07-28'];

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const gaps = here('server-gaps.yaml');
const notRun = parse(readFileSync(gaps, 'utf8')).not_run.flatMap((group) => group.scenarios);
const dir = mkdtempSync(join(tmpdir(), 'conformance-'));
const suite = (...args) => spawnSync(here('node_modules/.bin/conformance'), args, { cwd: dir, encoding: 'utf8' });

const scenarios = [...suite('list', '--server').stdout.matchAll(/- (\S+) \[(.+)\]/g)]
  .filter(([, name]) => !notRun.some((pattern) => matchesGlob(pattern, name)))
  .flatMap(([, name, revisions]) => REVISIONS.filter((one) => revisions.includes(one)).map((one) => [name, one]));
if (scenarios.length === 0) throw new Error('The suite listed no scenario.');

// With no agents folder, it serves the packaged samples.
const service = spawn(process.execPath, [here('../../../dist/main.js'), 'serve'], {
  cwd: dir,
  env: { PATH: process.env.PATH, HOME: dir, PORT: '0' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const exited = once(service, 'exit');
try {
  const url = await addressOf(service);
  // The scenarios on resources need one to read.
  const seeded = await fetch(`${url}/agents/notes/run`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ message: 'hello' }),
  });
  if (!seeded.ok) throw new Error(`The sample agent did not run: ${await seeded.text()}`);

  for (const [name, revision] of scenarios) {
    const choice = ['--scenario', name, '--spec-version', revision, '--expected-failures', gaps];
    const { status, stdout, stderr } = suite('server', '--url', `${url}/mcp`, ...choice);
    console.log(status === 0 ? 'ok  ' : 'FAIL', revision, name, /Passed: .*/.exec(stdout)?.[0] ?? '');
    if (status === 0) continue;
    console.log(stdout, stderr);
    process.exitCode = 1;
  }
} finally {
  service.kill();
  await exited;
  rmSync(dir, { recursive: true });
}

async function addressOf({ stdout }) {
  for await (const line of createInterface(stdout)) {
    const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error('The service did not start.');
}
