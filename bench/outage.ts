// Measures 200 background runs across a provider outage of 60 s, with the service killed and restarted halfway.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { echoRun, request, send } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { type Options, type Server, startModel, startService } from './support/servers.js';

const FULL = { count: 200, outageMs: 60_000 };
const QUICK = { count: 20, outageMs: 4000 };
/** Three times the longest backoff. */
const PATIENCE_MS = 180_000;

export async function outage({ quick }: Options): Promise<void> {
  const { count, outageMs } = quick ? QUICK : FULL;
  const provider = await startProvider(await startModel());
  try {
    let service = await startService(provider);
    await echoRun(service);

    provider.isDown = true;
    const began = performance.now();
    const messages = new Map<string, string>();
    for (let i = 0; i < count; i++) messages.set(await startRun(service, `run-${i}.`), `Echo: run-${i}.`);
    await sleepUntil(began + outageMs / 2);
    process.kill(service.pid, 'SIGKILL');
    await service.stop();
    service = await startService(provider, service.dir);
    await sleepUntil(began + outageMs);

    provider.isDown = false;
    const returned = performance.now();
    while (performance.now() - returned < PATIENCE_MS && (await hasUnfinishedRuns(service))) await sleep(250);
    const seconds = (performance.now() - returned) / 1000;
    let completed = 0;
    for (const [id, expected] of messages) {
      const run = await request(service, `/runs/${id}`);
      if (run.status === 'completed' && run.message.includes(expected) && run.tool_calls.length === 1) completed++;
    }

    const after = provider.arrivals.filter((at) => at >= returned);
    const peak = Math.max(0, ...after.map((from) => after.filter((at) => at >= from && at < from + 1000).length));
    printTable([
      {
        runs: count,
        completed,
        's from the return to the last': seconds,
        'requests in the outage': provider.arrivals.filter((at) => at >= began && at < returned).length,
        'requests after it': after.length,
        'most in any second after it': peak,
      },
    ]);
    expectAtMost('runs that did not complete', count - completed, 0);
    // Runs that all came back at once would make two requests each within a second or two.
    if (!quick) expectAtMost('requests in any second after the return', peak, count / 2);
  } finally {
    provider.close();
  }
}

function sleepUntil(time: number): Promise<void> {
  return sleep(Math.max(0, time - performance.now()));
}

async function startRun(service: Server, text: string): Promise<string> {
  const message = `call echo ${JSON.stringify({ message: text })}`;
  const response = await send(service, '/agents/bench/run', { message, background: true });
  assert.equal(response.statusCode, 202);
  return ((await response.body.json()) as { run_id: string }).run_id;
}

/** A run can move from one list to the other between two reads, so the first is read again. */
async function hasUnfinishedRuns(service: Server): Promise<boolean> {
  for (const status of ['queued', 'running', 'queued']) {
    if ((await request(service, `/runs?status=${status}&limit=1`)).runs.length > 0) return true;
  }
  return false;
}

/** Stands in front of the model, notes when each request arrives, and answers 503 while `isDown`. */
async function startProvider(model: Server) {
  const server = createServer((incoming, response) => {
    provider.arrivals.push(performance.now());
    if (provider.isDown) {
      response.writeHead(503, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ error: { message: 'The service is unavailable.', type: 'server_error' } }));
      return;
    }
    const outgoing = forward(model.url + incoming.url, { method: 'POST', headers: incoming.headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(outgoing).on('error', () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const provider = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    isDown: false,
    arrivals: [] as number[],
    close: () => server.close().closeAllConnections(),
  };
  return provider;
}
