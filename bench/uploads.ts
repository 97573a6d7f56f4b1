// Sends 20 attachments of 20 MiB at once, by each API, and measures the service's memory and its other work meanwhile.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expectAtMost, printTable } from './support/report.js';
import { AGENT, agentsFolder, imageEnv, type Options, type Server, startService } from './support/servers.js';

const ADMIN_TOKEN = 'admin-token-for-the-benchmark';
const ANSWER = { choices: [{ message: { role: 'assistant', content: 'I have read it.' }, finish_reason: 'stop' }] };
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
  let mayAnswer = Promise.resolve();
  const model = createServer((request, response) => {
    request.resume().on('end', () => void mayAnswer.then(() => response.end(JSON.stringify(ANSWER))));
  });
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
  // Each file has a head of its own, so that none is stored already. Both lengths are multiples of three.
  const tail = Buffer.from(randomBytes(Math.floor((mib * 2 ** 20) / 3) * 3 - 24).toString('base64'));
  const rows = [];
  for (const [api, callers] of [...Object.keys(APIS).map((name) => [name, 1] as const), ['REST', count] as const]) {
    const [path, body] = APIS[api]!;
    const env = { ...imageEnv(), ADMIN_TOKEN };
    const service = await startService({ url }, agentsFolder({ 'bench.json': { ...AGENT, tools: [] } }), env);
    const tokens = await Promise.all(Array.from({ length: callers }, (_, index) => issueToken(service, index)));
    const [before, after] = JSON.stringify(body).split(DATA);
    const send = (rest: Buffer, index = 0) => {
      const head = Buffer.concat([Buffer.from('%PDF-1.7\n'), randomBytes(15)]).toString('base64');
      return post(service, tokens[index % callers]!, path, [Buffer.from(before + head), rest, Buffer.from(after!)]);
    };
    await send(Buffer.alloc(0));
    const idle = await service.usage({ watch: true });
    const began = performance.now();
    const sent = Promise.all(Array.from({ length: count }, (_, index) => send(tail, index)));
    // The model answers only once every run is stored, so that as many requests as are allowed wait for it at once.
    mayAnswer = untilStored(service, count + 1);
    const slowestHealth = await watchHealth(service, sent);
    const { peakMb, stallMs } = await service.usage();
    rows.push({
      API: api,
      callers,
      errors: (await sent).filter((isAnswered) => !isAnswered).length,
      seconds: (performance.now() - began) / 1000,
      'idle RSS MB': idle.rssMb,
      'peak RSS MB': peakMb,
      'longest stall, CPU ms': stallMs,
      'slowest /health ms': slowestHealth,
    });
    await service.stop();
  }
  model.close();
  printTable(rows);
  expectAtMost('errors', Math.max(...rows.map((row) => row.errors)), 0);
  expectAtMost('peak RSS, MB', Math.max(...rows.map((row) => row['peak RSS MB'])), 1280);
  expectAtMost('longest stall, CPU ms', Math.max(...rows.map((row) => row['longest stall, CPU ms'])), 500);
}

function headersFor(token: string) {
  return { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
}

async function issueToken({ http }: Server, index: number): Promise<string> {
  const body = JSON.stringify({ name: `caller-${index}`, agents: ['*'] });
  const reply = await http.request({ method: 'POST', path: '/tokens', headers: headersFor(ADMIN_TOKEN), body });
  return ((await reply.body.json()) as { token: string }).token;
}

/** Returns whether the model's answer came back. */
async function post({ http }: Server, token: string, path: string, pieces: Buffer[]): Promise<boolean> {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const headers = { ...headersFor(token), 'content-length': String(length) };
  const { body } = await http.request({ method: 'POST', path, headers, body: Readable.from(pieces) });
  const text = await body.text();
  const isAnswered = text.includes('I have read it.');
  if (!isAnswered) console.error(text.slice(0, 500));
  return isAnswered;
}

/** Gives up after a minute, by when an upload that is not stored has been refused. */
async function untilStored({ http }: Server, count: number): Promise<void> {
  for (const until = Date.now() + 60_000; Date.now() < until; await sleep(500)) {
    const { body } = await http.request({ method: 'GET', path: '/runs', headers: headersFor(ADMIN_TOKEN) });
    if (((await body.json()) as { runs: unknown[] }).runs.length >= count) return;
  }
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
