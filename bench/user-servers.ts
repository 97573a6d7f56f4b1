// Measures rounds of 1,000 new users at once, each of whom needs a process of one `scope: user` stdio server.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { runBatch } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { AGENT, agentsFolder, type Options, type Server, startModel, startService } from './support/servers.js';

const PROGRAM = fileURLToPath(new URL('support/user-server.mjs', import.meta.url));

export async function userServers({ quick }: Options): Promise<void> {
  const [users, maxProcesses] = quick ? [20, 4] : [1000, 32];
  const dir = agentsFolder({
    'bench.json': { ...AGENT, tools: ['own'] },
    'mcp_servers.json': { servers: { own: { command: process.execPath, args: [PROGRAM, '${user.id}'] } } },
  });
  const server = await startService(await startModel(), dir, { MCP_MAX_PROCESSES: String(maxProcesses) });
  const first = await round(server, 1, users);
  const second = await round(server, 2, users);
  printTable([first, second]);
  expectAtMost('users not served by their own process', first.errors + second.errors, 0);
  expectAtMost('processes at once', Math.max(first['most processes'], second['most processes']), maxProcesses);
  expectAtMost('growth of the heap in the second round, MB', second['heap MB'] - first['heap MB'], 5);
}

async function round(server: Server, number: number, users: number) {
  const finished = new AbortController();
  const watching = mostChildren(server.pid, finished.signal);
  const failures: string[] = [];
  let next = 0;
  const { latencies } = await runBatch(server, { count: users, atOnce: users }, async () => {
    const user = `user-${number}-${next++}`;
    const { body } = await server.http.request({
      path: '/agents/bench/run',
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-agent-user': user },
      body: JSON.stringify({ message: 'call whoami {}' }),
      headersTimeout: 0,
    });
    const text = await body.text();
    if (!text.includes(`1 tools. ${user} ${user}"`)) failures.push(text);
  });
  finished.abort();
  if (failures.length > 0) console.error('The first failure:', failures[0]);
  return {
    round: number,
    users,
    errors: failures.length,
    'most processes': await watching,
    'longest wait s': Math.max(...latencies) / 1000,
    'heap MB': (await server.usage({ collect: true })).heapMb,
  };
}

/** Asks the system, not the pool. `pgrep` reads processes one by one, so those that have ended meanwhile are left out. */
async function mostChildren(pid: number, signal: AbortSignal): Promise<number> {
  let most = 0;
  for (; !signal.aborted; await sleep(200)) {
    const { stdout } = await promisify(execFile)('pgrep', ['-P', String(pid)]).catch(() => ({ stdout: '' }));
    most = Math.max(most, stdout.split('\n').filter(isRunning).length);
  }
  if (most === 0) throw new Error('No process was seen. This benchmark needs pgrep.');
  return most;
}

function isRunning(pid: string): boolean {
  try {
    return pid !== '' && process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
