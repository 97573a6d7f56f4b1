// Sends 20 attachments of 20 MiB at once, by each API, and measures the service's memory and its other work meanwhile.
import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expectAtMost, printTable } from './support/report.js';
import {
  AGENT,
  agentsFolder,
  imageEnv,
  type Options,
  type Server,
  startModel,
  startService,
} from './support/servers.js';

const DATA = '<data>';
const pdf = { media_type: 'application/pdf', data: DATA };
const file = { type: 'file', file: { file_data: `data:application/pdf;base64,${DATA}` } };
const call = { name: 'run_bench', arguments: { message: 'Read this', attachments: [pdf] } };
const APIS: Record<string, [path: string, body: object]> = {
  REST: ['/agents/bench/run', { message: 'Read this', attachments: [pdf] }],
  '/v1': ['/v1/chat/completions', { model: 'bench', messages: [{ role: 'user', content: [file] }] }],
  MCP: ['/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params: call }],
};

export async function uploads({ quick }: Options): Promise<void> {
  const [count, mib] = quick ? [4, 2] : [20, 20];
  const model = await startModel(1000);
  // Each file has a head of its own, so that none is stored already. Both lengths are multiples of three.
  const tail = Buffer.from(randomBytes(Math.floor((mib * 2 ** 20) / 3) * 3 - 24).toString('base64'));
  const rows = [];
  for (const [api, [path, body]] of Object.entries(APIS)) {
    const service = await startService(model, agentsFolder({ 'bench.json': { ...AGENT, tools: [] } }), imageEnv());
    const [before, after] = JSON.stringify(body).split(DATA);
    const send = (rest: Buffer) => {
      const head = Buffer.concat([Buffer.from('%PDF-1.7\n'), randomBytes(15)]).toString('base64');
      return post(service, path, [Buffer.from(before + head), rest, Buffer.from(after!)]);
    };
    await send(Buffer.alloc(0));
    const idle = await service.usage({ watch: true });
    const began = performance.now();
    const sent = Promise.all(Array.from({ length: count }, () => send(tail)));
    const slowestHealth = await watchHealth(service, sent);
    const { peakMb, stallMs } = await service.usage();
    rows.push({
      API: api,
      errors: (await sent).filter((isAnswered) => !isAnswered).length,
      seconds: (performance.now() - began) / 1000,
      'idle RSS MB': idle.rssMb,
      'peak RSS MB': peakMb,
      'longest stall, CPU ms': stallMs,
      'slowest /health ms': slowestHealth,
    });
    await service.stop();
  }
  printTable(rows);
  expectAtMost('errors', Math.max(...rows.map((row) => row.errors)), 0);
  expectAtMost('peak RSS, MB', Math.max(...rows.map((row) => row['peak RSS MB'])), 1024);
  expectAtMost('longest stall, CPU ms', Math.max(...rows.map((row) => row['longest stall, CPU ms'])), 500);
}

/** Returns whether the model's answer came back. */
async function post({ http }: Server, path: string, pieces: Buffer[]): Promise<boolean> {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const headers = { 'content-type': 'application/json', 'content-length': String(length) };
  const { body } = await http.request({ method: 'POST', path, headers, body: Readable.from(pieces) });
  const text = await body.text();
  const isAnswered = text.includes('A summary of the conversation.');
  if (!isAnswered) console.error(text.slice(0, 500));
  return isAnswered;
}

async function watchHealth({ http }: Server, until: Promise<unknown>): Promise<number> {
  const done = until.then(() => true);
  let slowest = 0;
  while (!(await Promise.race([done, sleep(20)]))) {
    const began = performance.now();
    await (await http.request({ method: 'GET', path: '/health' })).body.dump();
    slowest = Math.max(slowest, performance.now() - began);
  }
  return slowest;
}
