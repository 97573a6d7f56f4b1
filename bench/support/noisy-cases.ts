// What the noisy caller of the `neighbours` benchmark does. fake-model.mjs explains the messages.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type Caller, times, until } from './caller.js';
import { AGENT } from './servers.js';

export interface NoisyCase {
  env?: Record<string, string>;
  /** Stores what the case needs, before the measurement starts. */
  prepare?: (noisy: Caller) => Promise<unknown>;
  /** Restarts the service after `prepare`, with these variables added. */
  restartWith?: Record<string, string>;
  /** The restart itself sets the case off, so there is no time to warm up. */
  beginsAtStart?: boolean;
  /** Returns a description of the outcome, and throws unless it is the documented one. */
  act: (noisy: Caller) => Promise<string>;
  /** `onlyAfterwards` is for a case in which the other caller's successes would hide the fault. */
  neighbour?: { agent?: string; onlyAfterwards?: boolean };
}

const MB = 1_000_000;
const SENTENCE = 'The quick brown fox jumps over the lazy dog and then runs far away into the woods.';
const SERVER = { command: process.execPath, args: [fileURLToPath(new URL('awkward-server.mjs', import.meta.url))] };
const TOOLS = { ...AGENT, tools: ['awkward'], approval: ['awkward/gated'] };
const LONG_TEXT = 'read {"chars":100000}';
const LONG_RUN = Array(5).fill(`calls 2 ${LONG_TEXT}`).join('\n');
const background = { background: true };

export const AGENT_FILES = {
  'mcp_servers.json': { servers: { awkward: SERVER, own: { ...SERVER, scope: 'run' } } },
  'bench.json': { ...AGENT, tools: [] },
  'tools.json': TOOLS,
  'impatient.json': { ...TOOLS, model: 'openai:gpt-4o', model_options: { timeout_seconds: 1 } },
  'process.json': { ...AGENT, tools: ['own'] },
  'parent.json': { ...AGENT, tools: ['own'], subagents: ['process', 'bench'] },
  'scripted.json': { ...AGENT, tools: [], model: 'script:scripts/words.json' },
  'scripts/words.json': { rules: [{ match: '^([a-zA-Z0-9]+\\s?)*$', reply: 'Words.' }, { reply: 'No match.' }] },
};

const screenshot = (megabytes: number) => `read {"image_bytes":${megabytes * MB}}`;
const count = (calls: any[], status: string) => calls.filter((call) => call.status === status).length;
const megabytes = (bytes: number) => `${(bytes / MB).toFixed(1)} MB`;

function refusedArguments(message: string): NoisyCase {
  return {
    async act(noisy) {
      const [call] = (await noisy.complete(message)).tool_calls;
      assert.deepEqual([call.status, call.duration_ms], ['error', null]);
      return 'the call is not sent, and the model is told';
    },
  };
}

function badPrompts(message: string, stream: boolean): NoisyCase {
  return {
    neighbour: { onlyAfterwards: true },
    async act(noisy) {
      const send = async () => (await noisy.send('/agents/tools/run', { message, stream })).body.text();
      for (const reply of await times(8, 8, send)) {
        assert.match(reply, /ai_request_error|"refusal"/);
        assert.doesNotMatch(reply, /model_breaker_open/);
      }
      return '8 runs end with their own cause';
    },
  };
}

/** Returns the service's CPU time for deciding a run's calls one by one, and the size of the run's replay. */
async function decideOneByOne(noisy: Caller, calls: number): Promise<{ cpuMs: number; replayBytes: number }> {
  const before = await noisy.service.usage();
  const { run_id, tool_calls } = await noisy.run(`calls ${calls} gated {}`);
  for (const { id } of tool_calls) {
    const decisions = [{ call_id: id, decision: 'approve' }];
    await (await noisy.send(`/runs/${run_id}/approvals`, { decisions })).body.dump({ limit: 100 * MB });
  }
  const cpuMs = (await noisy.service.usage()).cpuMs - before.cpuMs;
  assert.equal(count((await noisy.json(`/runs/${run_id}`)).tool_calls, 'ok'), calls);
  return { cpuMs, replayBytes: await noisy.bytes(`/runs/${run_id}/events`) };
}

/** Every twentieth delivery gets `misbehave`. All 200 must arrive before the first of those has timed out. */
function webhooks(misbehave: (response: ServerResponse) => void): NoisyCase {
  const received = new Set<unknown>();
  const receiver = createServer((request, response) => {
    received.add(request.resume().headers['webhook-id']);
    if (received.size % 20 === 1) misbehave(response);
    else response.end();
  }).unref();
  const restartWith: Record<string, string> = { WEBHOOK_SECRET: 'a-secret-for-the-benchmark' };
  return {
    restartWith,
    async prepare() {
      received.clear();
      if (!receiver.listening) await once(receiver.listen(0, '127.0.0.1'), 'listening');
      restartWith.WEBHOOK_URL = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
    },
    async act(noisy) {
      await times(200, 8, () => noisy.run('say hello', background));
      await noisy.allCompleted();
      const ended = performance.now();
      await until(() => received.size === 200, 5000);
      return `200 delivered, the last ${Math.round(performance.now() - ended)} ms after the runs`;
    },
  };
}

export const CASES: Record<string, NoisyCase> = {
  pattern: refusedArguments(`call title {"text":"${SENTENCE}"}`),
  'script-match': {
    async act(noisy) {
      assert.equal((await noisy.complete(SENTENCE, {}, 'scripted')).message, 'No match.');
      return 'the next rule answers';
    },
  },
  'format-url': refusedArguments(`call link {"url":"http://${':'.repeat(40_000)}"}`),
  'model-500': badPrompts('fail', false),
  'model-policy': badPrompts('flag', true),
  'model-hangs': {
    async act(noisy) {
      const runs = await times(8, 1, () => noisy.run('hang', {}, 'impatient'));
      const hung = runs.findIndex(({ error }) => error.code === 'model_breaker_open');
      assert(hung > 0, 'The breaker never opened');
      return `the breaker opens after ${hung} runs`;
    },
  },
  'slow-calls': {
    async act(noisy) {
      assert.equal(count((await noisy.complete('calls 300 read {"ms":2000}')).tool_calls, 'ok'), 300);
      return '300 calls are ok';
    },
  },
  'full-queue': {
    env: { MAX_CONCURRENT_RUNS: '50' },
    async act(noisy) {
      let refused = 0;
      await times(16, 16, () =>
        until(async () => {
          const { error } = await noisy.run('wait 3000', background);
          if (error) assert.equal(error.code, 'queue_full');
          return error !== undefined && ++refused >= 600;
        }),
      );
      return `${refused} requests get queue_full`;
    },
  },
  'every-process': {
    env: { MCP_MAX_PROCESSES: '4' },
    neighbour: { agent: 'process' },
    async act(noisy) {
      await times(16, 16, () => noisy.run('call read {"ms":2000}', background, 'process'));
      await noisy.allCompleted();
      return '16 runs complete';
    },
  },
  'parents-delegate': {
    env: { MCP_MAX_PROCESSES: '4' },
    async act(noisy) {
      const message = 'call read {"ms":2000}\ncall process {"message":"call read {}"}';
      for (const { tool_calls } of await times(4, 4, () => noisy.complete(message, {}, 'parent'))) {
        assert.equal(count(tool_calls, 'ok'), 2, tool_calls[1].result);
      }
      return '4 children answer';
    },
  },
  'image-lists': {
    prepare: (noisy) => times(50, 2, () => noisy.complete(`calls 2 ${screenshot(2.5)}`)),
    async act(noisy) {
      await times(100, 4, async () => assert.equal((await noisy.json('/runs')).runs.length, 50));
      return '100 lists of 50 runs';
    },
  },
  'idle-readers': {
    async act(noisy) {
      const path = `/runs/${(await noisy.run(`calls 2 ${screenshot(2.5)}\nhang`, background)).run_id}`;
      await until(async () => count((await noisy.json(path)).tool_calls, 'ok') === 2);
      const readers = await times(350, 350, () => noisy.send(`${path}/events`));
      await sleep(2000);
      await noisy.json(`${path}/cancel`, {});
      for (const { body } of readers) assert.match(await body.text(), /run\.cancelled/);
      return '350 readers get the last event';
    },
  },
  screenshots: {
    async act(noisy) {
      await times(60, 1, () => noisy.complete(`call ${screenshot(1)}`, { thread_id: 'screen' }));
      const { message } = await noisy.complete('count', { thread_id: 'screen' });
      assert(Number.parseInt(message) <= 20, message);
      return `after 60 turns the model gets ${message}`;
    },
  },
  'many-images': {
    async act(noisy) {
      const { message } = await noisy.complete(`calls 100 ${screenshot(3)}`);
      assert(Number.parseInt(message) <= 20, message);
      return `the model gets ${message}`;
    },
  },
  decisions: {
    async act(noisy) {
      const [few, many] = [await decideOneByOne(noisy, 100), await decideOneByOne(noisy, 1000)];
      const ratio = many.cpuMs / few.cpuMs;
      const text = `${ratio.toFixed(1)} times the CPU of 100, and a replay of ${megabytes(many.replayBytes)}`;
      assert(ratio <= 15 && many.replayBytes <= 15 * few.replayBytes, text);
      return text;
    },
  },
  'many-calls': {
    async act(noisy) {
      for (const stream of [false, true]) {
        const { body } = await noisy.send('/agents/tools/run', { message: 'calls 10000 read {}', stream });
        assert((await body.text()).includes('too_many_calls'), 'The calls were made');
      }
      return 'fails with too_many_calls, streamed or not';
    },
  },
  subagents: {
    async act(noisy) {
      const message = Array(5).fill('calls 500 bench {"message":"say hello"}').join('\n');
      const { tool_calls } = await noisy.complete(message, {}, 'parent');
      assert.deepEqual([count(tool_calls, 'ok'), count(tool_calls, 'error')], [500, 2000]);
      return '500 run, and 2,000 are refused';
    },
  },
  'webhook-hangs': webhooks(() => {}),
  'webhook-trickles': webhooks((response) => {
    const timer = setInterval(() => response.write('.'), 500);
    response.on('close', () => clearInterval(timer)).flushHeaders();
  }),
  retention: {
    prepare: (noisy) => times(300, 2, () => noisy.complete(`call ${screenshot(3)}`)),
    restartWith: { RUN_RETENTION_DAYS: '0.000001' },
    beginsAtStart: true,
    async act(noisy) {
      await until(async () => (await noisy.json('/runs?limit=1')).runs.length === 0);
      return '300 runs are deleted';
    },
  },
  expiries: {
    prepare: (noisy) => times(1500, 16, () => noisy.run('call gated {}')),
    async act(noisy) {
      await noisy.service.usage({ skipMs: 25 * 60 * 60 * 1000 });
      await until(async () => (await noisy.json('/runs?status=completed&limit=1')).runs.length > 0);
      await noisy.complete('say hello');
      await noisy.allCompleted();
      return '1,500 runs complete, and a new one is accepted';
    },
  },
  'long-thread': {
    prepare: (noisy) => times(200, 1, () => noisy.complete(`calls 2 ${LONG_TEXT}`, { thread_id: 'long' })),
    async act(noisy) {
      const [bytes] = await times(3, 3, () => noisy.bytes('/threads/long'));
      return `3 readers get ${megabytes(bytes!)}`;
    },
  },
  'text-lists': {
    prepare: (noisy) => times(50, 2, () => noisy.complete(LONG_RUN)),
    async act(noisy) {
      const [bytes] = await times(3, 3, () => noisy.bytes('/runs'));
      return `3 lists of ${megabytes(bytes!)}`;
    },
  },
  'text-readers': {
    async act(noisy) {
      const path = `/runs/${(await noisy.run(`${LONG_RUN}\nhang`, background)).run_id}`;
      await until(async () => count((await noisy.json(path)).tool_calls, 'ok') === 10);
      const readers = await times(350, 350, () => noisy.send(`${path}/events`));
      await noisy.json(`${path}/cancel`, {});
      for (const { body } of readers) assert.match(await body.text(), /run\.cancelled/);
      return '350 readers who had stopped reading get the last event';
    },
  },
  'large-contexts': {
    async act(noisy) {
      const context = { page: 'A line of the page. '.repeat(50_000) };
      const runs = await times(200, 200, () => noisy.run('wait 3000', { context }));
      for (const { error } of runs) assert(!error || error.type === 'overloaded', error?.message);
      const completed = count(runs, 'completed');
      assert(completed >= 64, `Only ${completed} runs completed`);
      return `${completed} of 200 runs of 1 MB complete, and any other gets 503`;
    },
  },
  'image-crowd': {
    async act(noisy) {
      await times(40, 40, () => noisy.complete(`calls 3 ${screenshot(3)}\nwait 3000`));
      return '40 runs of 9 MB complete';
    },
  },
  'long-answer': {
    async act(noisy) {
      const bytes = await noisy.bytes('/agents/tools/run', { message: 'flood 200000', stream: true });
      assert.equal((await noisy.json('/runs')).runs[0].message.length, 200_000 * 'token '.length);
      return `200,000 deltas in ${megabytes(bytes)}`;
    },
  },
  'large-arguments': {
    async act(noisy) {
      const { tool_calls } = await noisy.complete('calls 10 write {"text":"x*1000000"}');
      assert.equal(count(tool_calls, 'ok'), 10);
      return '10 calls of 1 MB are ok';
    },
  },
  'many-streams': {
    async act(noisy) {
      await times(900, 900, () => noisy.bytes('/agents/tools/run', { message: 'stream 50', stream: true }));
      await noisy.allCompleted();
      return '900 streams at once complete';
    },
  },
  'many-tokens': {
    async act(noisy) {
      await times(1000, 50, async (index) => (await noisy.issue(`caller-${index}`)).complete('say hello', {}, 'bench'));
      return '1,000 callers are served';
    },
  },
};
