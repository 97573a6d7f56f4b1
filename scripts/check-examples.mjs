// Runs each page's curl examples against the samples, in one shell. The JSON block after an example must be part of its
// reply. Only an example that sets a variable may have none.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { withSampleService } from './sample-service.mjs';

const PAGES = { 'README.md': {}, 'docs/users.md': { ADMIN_TOKEN: 'admin-token-for-the-examples-0123456789' } };

/** Reduces the reply to the keys that the page shows. "…" there matches any value. */
function cutTo(shown, actual) {
  if (shown === '…' && actual !== undefined) return shown;
  if (Array.isArray(shown) && Array.isArray(actual)) return actual.map((each, index) => cutTo(shown[index], each));
  if (!(shown instanceof Object && actual instanceof Object)) return actual;
  return Object.fromEntries(Object.keys(shown).map((key) => [key, cutTo(shown[key], actual[key])]));
}

for (const [page, env] of Object.entries(PAGES)) {
  const text = readFileSync(new URL(`../${page}`, import.meta.url), 'utf8');
  const examples = [...text.matchAll(/```sh\n((?:\w+=\$\()?curl [^`]+)```(?:\s+```json\n([^`]+)```)?/g)];
  assert(examples.length > 0, `${page} has no example.`);
  await withSampleService(env, async (url) => {
    const script = examples.map(([, commands]) => `${commands.replaceAll('localhost:8000', url)}printf '\\0'\n`);
    const options = { env: { PATH: process.env.PATH, ...env } };
    const { stdout } = await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script.join('')], options);
    for (const [index, output] of stdout.split('\0').slice(0, -1).entries()) {
      const [, commands, reply] = examples[index];
      if (reply === undefined) assert.equal(output, '', `${commands}needs its reply after it.`);
      else assert.deepEqual(cutTo(JSON.parse(reply), JSON.parse(output)), JSON.parse(reply));
    }
  });
  console.log(`${page}: ${examples.length} passed, 0 failed`);
}
