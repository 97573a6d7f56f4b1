// The well-behaved caller, in a process of its own so that the noisy caller's work does not delay it. It asks for
// /health and makes ordinary runs until it gets a message. Then it makes one more run, and sends what it saw.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';

const { url, token, agent, onlyAfterwards } = JSON.parse(process.argv[2]);
const seen = { healthMs: 0, runMs: 0, runs: 0, failure: undefined };
let isStopping = false;

async function timed(figure, path, options) {
  const began = performance.now();
  try {
    const { statusCode, body } = await request(url + path, { ...options, signal: AbortSignal.timeout(20_000) });
    const reply = await body.json();
    if (statusCode !== 200) seen.failure ??= `${statusCode} ${reply.error?.code ?? reply.error?.type}`;
    else if (figure === 'runMs' && !reply.message.endsWith('Done.')) seen.failure ??= reply.message.slice(0, 60);
  } catch (error) {
    seen.failure ??= `${path}: ${error.name}`;
  }
  seen[figure] = Math.max(seen[figure], performance.now() - began);
}

function run() {
  seen.runs++;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return timed('runMs', `/agents/${agent}/run`, { method: 'POST', headers, body: '{"message": "call read {}"}' });
}

async function repeat(everyMs, work) {
  // oxlint-disable-next-line no-unmodified-loop-condition
  while (!isStopping) await Promise.all([work(), sleep(everyMs)]);
}

// The first request also loads the HTTP client.
await timed('healthMs', '/health');
seen.healthMs = 0;
const loops = [repeat(20, () => timed('healthMs', '/health')), onlyAfterwards || repeat(250, run)];
process.send('ready');
await once(process, 'message');
isStopping = true;
await Promise.all(loops);
if (!seen.failure) await run();
process.send(seen, () => process.exit());
