// Measures the tool pool against a minimal server in another process: CPU per call, retained heap, and CPU to list tools.
//
//   node --expose-gc --import tsx bench/tool-pool.ts
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { readToolEnvironment } from '../src/config/env/environment.js';
import { defineServer } from '../src/config/servers/entry.js';
import { OPEN_CALLER } from '../src/auth/caller.js';
import { createLogger } from '../src/telemetry/logger.js';
import { Secrets } from '../src/telemetry/secrets.js';
import { createToolPool } from '../src/tools/pool/pool.js';

const CALLS = 10_000;
const AT_ONCE = 20;
const self = fileURLToPath(import.meta.url);
const [role, toolCount] = process.argv.slice(2);

if (role === 'stdio') {
  for await (const line of createInterface({ input: process.stdin })) console.log(answer(JSON.parse(line)) ?? '');
} else if (role === 'http') serveHttp();
else await measure();

function answer({ id, method }: any) {
  if (id === undefined) return undefined;
  const inputSchema = { type: 'object', properties: { text: { type: 'string' } } };
  const results: Record<string, () => object> = {
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'b', version: '1' },
    }),
    'tools/list': () => ({
      tools: Array.from({ length: Number(toolCount) }, (_, n) => ({ name: `t${n}`, inputSchema })),
    }),
    'tools/call': () => ({ content: [{ type: 'text', text: 'done' }] }),
  };
  const result = results[method]?.();
  return JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No' } }) });
}

function serveHttp() {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = answer(await json(request));
    if (!reply) return response.writeHead(202).end();
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${reply}\n\n`);
  });
  server.listen(0, '127.0.0.1', () => process.send!(server.address()));
  process.on('disconnect', () => process.exit());
}

async function measure() {
  const secrets = new Secrets();
  const environment = readToolEnvironment({ env: {}, secrets });
  const log = createLogger('warn', secrets);
  const pool = createToolPool({ local: [], maxProcesses: 8, discoverySeconds: 3600, version: '1.0.0', secrets, log });
  const { signal } = new AbortController();
  const stdio = (tools: number) => ({
    command: process.execPath,
    args: ['--import', 'tsx', self, 'stdio', `${tools}`],
  });
  const acquire = (block: object) => {
    const entry = defineServer(
      'bench',
      block,
      { baseDir: process.cwd(), describe: (f) => f.message, warn() {} },
      environment,
    );
    if (entry.state !== 'ready') throw new Error(`The server is ${entry.state}.`);
    return pool.acquire(entry.definition, { caller: OPEN_CALLER, threadKey: 't', runId: 'r' }, signal);
  };
  const remote = fork(self, ['http', '1']);
  const [{ port }] = await once(remote, 'message');

  for (const [name, block] of Object.entries({ stdio: stdio(1), http: { url: `http://127.0.0.1:${port}/` } })) {
    const lease = await acquire(block);
    const caller = async () => {
      for (let n = 0; n < CALLS / AT_ONCE; n += 1) {
        const outcome = await lease.call(lease.tools()[0]!, { text: 'hi' }, { signal, idempotencyKey: 'k' });
        if (outcome.kind !== 'result') throw new Error(outcome.reason);
      }
    };
    const round = () => Promise.all(Array.from({ length: AT_ONCE }, caller));
    await round();
    const heap = await heapUsed();
    const ms = await cpuMs(round);
    console.log(
      `${name}: ${(ms / CALLS).toFixed(3)} CPU ms a call, ${Math.round(((await heapUsed()) - heap) / CALLS)} bytes kept`,
    );
  }
  for (const tools of [2000, 20_000]) {
    console.log(`${tools} tools: ${Math.round(await cpuMs(() => acquire(stdio(tools))))} CPU ms to connect and list`);
  }
  remote.disconnect();
  await pool.close();
}

async function cpuMs(work: () => Promise<unknown>) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function heapUsed() {
  // Finalizers run between collections, and free more for the next.
  for (let pass = 0; pass < 4; pass += 1) {
    gc!();
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return process.memoryUsage().heapUsed;
}
