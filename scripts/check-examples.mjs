// Runs each page's examples in one shell, and checks each output against the json or text block after it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { withSampleService } from './sample-service.mjs';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const run = promisify(execFile);

/** The pages whose curl examples run against the samples, with the service's variables. */
const PAGES = {
  'README.md': {},
  'docs/agents.md': {},
  'docs/users.md': { ADMIN_TOKEN: 'admin-token-for-the-examples-0123456789' },
};

// npm puts the checkout's own commands on PATH, where they would hide one that the package lacks.
const PATH = process.env.PATH.split(':')
  .filter((dir) => !dir.includes('node_modules'))
  .join(':');

/** Gives the output that a terminal would show, and leaves no service running after a failed step. */
const PRELUDE = `exec 2>&1
curl() { command curl --no-progress-meter "$@"; }
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
`;

function examplesOf(page) {
  const text = readFileSync(join(ROOT, page), 'utf8');
  const blocks = text.matchAll(/```sh\n([^`]+)```(?:\s+```(json|text)\n([^`]+)```)?/g);
  return [...blocks].map(([, commands, format, shown]) => ({ commands, format, shown }));
}

/** Reduces the reply to the keys that the page shows. "…" there matches any value. */
function cutTo(shown, actual) {
  if (shown === '…' && actual !== undefined) return shown;
  if (Array.isArray(shown) && Array.isArray(actual)) return actual.map((each, index) => cutTo(shown[index], each));
  if (!(shown instanceof Object && actual instanceof Object)) return actual;
  return Object.fromEntries(Object.keys(shown).map((key) => [key, cutTo(shown[key], actual[key])]));
}

/** Matches the whole of an output. "…" matches any text, line breaks included. */
function patternOf(shown) {
  const literal = shown.trim().replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return new RegExp(`^${literal.replaceAll('…', '.*')}$`, 's');
}

async function check(page, examples, host, options) {
  assert(examples.length > 0, `${page} has no example.`);
  const steps = examples.map(({ commands }) => `${commands.replaceAll('localhost:8000', host)}printf '\\0'\n`);
  const script = [PRELUDE, ...steps].join('');
  const result = await run('bash', ['-euo', 'pipefail', '-c', script], { ...options, timeout: 900_000 }).catch(
    (error) => error,
  );
  const outputs = result.stdout.split('\0');
  for (const [index, { commands, format, shown }] of examples.entries()) {
    const output = outputs[index].trim();
    try {
      assert(index < outputs.length - 1, 'The example failed.');
      if (format === 'json') assert.deepEqual(cutTo(JSON.parse(shown), JSON.parse(output)), JSON.parse(shown));
      else if (format === 'text') assert.match(output, patternOf(shown));
      else assert(output === '' || !commands.startsWith('curl '), 'The example needs its reply after it.');
    } catch (cause) {
      throw new Error(`${page}:\n${commands}printed:\n${output}`, { cause });
    }
  }
  console.log(`${page}: ${examples.length} passed, 0 failed`);
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

for (const [page, env] of Object.entries(PAGES)) {
  const examples = examplesOf(page).filter(({ commands }) => /^(\w+=\$\()?curl /.test(commands));
  await withSampleService(env, (url) => check(page, examples, new URL(url).host, { env: { PATH, ...env } }));
}

// The tutorial installs the packed tarball and starts the service itself. Of this environment it gets only npm's settings.
const cwd = mkdtempSync(join(tmpdir(), 'agent-runner-'));
try {
  await run('npm', ['pack', '--silent', '--pack-destination', cwd], { cwd: ROOT });
  const forNpm = Object.entries(process.env).filter(([name]) => /^(HOME$|npm_config_|NODE_EXTRA_)|_proxy$/i.test(name));
  const npm = { npm_config_audit: 'false', npm_config_update_notifier: 'false', npm_config_prefer_offline: 'true' };
  const env = { ...Object.fromEntries(forNpm), ...npm, PATH, PORT: await freePort() };
  await check('docs/tutorial.md', examplesOf('docs/tutorial.md'), `localhost:${env.PORT}`, { cwd, env });
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
