// Sends mixed runs for 20 minutes while the MCP servers are killed at random, and checks that the service leaks
// nothing.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, request, send } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { agentsFolder, imageEnv, type Server, startModel, startService } from './support/servers.js';

const MINUTES = 20;
const CLIENTS = 4;
const PAUSE_MS = 200;
const KILL_EVERY_MS = [2000, 20_000] as const;
const TURNS_IN_A_THREAD = 10;

export async function soak(): Promise<void> {
  // With V8's default flags, resizing of the young generation alone can move RSS by more than the limit.
  const service = await startService(await startModel(20), agentsFolder(), imageEnv());
  const counts = { runs: 0, 'calls cut off': 0, errors: 0, kills: 0 };
  const end = new AbortController();

  async function client(): Promise<void> {
    for (let turn = 0, thread = randomUUID(); !end.signal.aborted; turn++) {
      if (turn % TURNS_IN_A_THREAD === 0) thread = randomUUID();
      try {
        const run = await mixedRun(service, turn, thread);
        assert.equal(run.status, 'completed', JSON.stringify(run));
        if (run.tool_calls[0].status !== 'ok') counts['calls cut off']++;
      } catch (error) {
        if (counts.errors++ === 0) console.error('The first failure:', error);
      }
      counts.runs++;
      await sleep(PAUSE_MS);
    }
  }

  async function killer(): Promise<void> {
    while (await sleep(randomInt(...KILL_EVERY_MS), true, { signal: end.signal }).catch(() => false)) {
      for (const pid of childrenOf(service)) {
        process.kill(pid, 'SIGKILL');
        counts.kills++;
      }
    }
  }

  const working = Promise.all([killer(), ...Array.from({ length: CLIENTS }, client)]);
  const samples = [];
  for (let minute = 1; minute <= MINUTES; minute++) {
    await sleep(60_000);
    samples.push({ minute, ...counts, ...(await resourcesOf(service)) });
  }
  end.abort();
  await working;

  printTable(samples);
  expectAtMost('errors', counts.errors, 0);
  expectAtMost('child processes', Math.max(...samples.map((sample) => sample.children)), 2);
  // The first five minutes fill caches and compile code.
  const [early, late] = [samples.slice(5, 10), samples.slice(-5)];
  for (const [key, limit] of [
    ['RSS MB', 15],
    ['live heap MB', 3],
    ['handles', 10],
    ['open files', 10],
  ] as const) {
    const growth = median(late.map((sample) => sample[key])) - median(early.map((sample) => sample[key]));
    expectAtMost(`growth of ${key}`, growth, limit);
  }
}

/** Cycles through a plain run, a tool call that is slow enough to be interrupted by a kill, and a streamed run. */
async function mixedRun(service: Server, turn: number, thread_id: string): Promise<any> {
  const path = '/agents/bench/run';
  const message = 'call echo {"message":"hello"}';
  if (turn % 3 === 0) return request(service, path, { message, thread_id });
  if (turn % 3 === 1) return request(service, path, { message: 'call operation {"duration":0.1,"steps":2}' });
  const events = await (await send(service, path, { message, thread_id, stream: true })).body.text();
  return JSON.parse(events.slice(events.lastIndexOf('\ndata: ') + '\ndata: '.length).split('\n')[0]!).run;
}

async function resourcesOf(service: Server) {
  const { rssMb, heapMb, handles } = await service.usage({ collect: true });
  return {
    'RSS MB': rssMb,
    'live heap MB': heapMb,
    handles,
    'open files': readdirSync(`/proc/${service.pid}/fd`).length,
    children: childrenOf(service).length,
  };
}

function childrenOf({ pid }: Server): number[] {
  const { stdout, error } = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' });
  if (error) throw error;
  return stdout.split('\n').filter(Boolean).map(Number);
}
