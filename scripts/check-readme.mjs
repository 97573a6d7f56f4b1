// Runs each curl example in the README against the samples. The JSON block after it must be part of its reply.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { withSampleService } from './sample-service.mjs';

const readme = readFileSync(new URL('../README.md', import.meta.url), 'utf8');
const examples = [...readme.matchAll(/```sh\n(curl [^`]+)```\s+```json\n([^`]+)```/g)];
assert.equal(examples.length, readme.match(/^curl /gm).length, 'Each curl example needs its reply after it.');

/** Reduces the reply to the keys that the README shows. "…" there matches any value. */
function cutTo(shown, actual) {
  if (shown === '…' && actual !== undefined) return shown;
  if (Array.isArray(shown) && Array.isArray(actual)) return actual.map((each, index) => cutTo(shown[index], each));
  if (!(shown instanceof Object && actual instanceof Object)) return actual;
  return Object.fromEntries(Object.keys(shown).map((key) => [key, cutTo(shown[key], actual[key])]));
}

await withSampleService({}, async (url) => {
  for (const [, command, reply] of examples) {
    const { stdout } = await promisify(execFile)('bash', ['-c', command.replace('localhost:8000', url)]);
    const shown = JSON.parse(reply);
    assert.deepEqual(cutTo(shown, JSON.parse(stdout)), shown);
  }
});
console.log(`${examples.length} passed, 0 failed`);
