// Measures the time that a server adds before the first token, and the CPU that it spends on deltas.
import assert from 'node:assert/strict';
import { createParser } from 'eventsource-parser';
import { median, percentile, runBatch, send } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { type Server, startModel, startPeer, startService } from './support/servers.js';

const WARM_UP = { count: 2000, atOnce: 16 };
const FIRST_TOKEN_SAMPLES = 500;
const LONG_STREAMS = { count: 32, atOnce: 16 };
const ROUNDS = 3;
/** Matches the events that carry part of the answer: the service's, the AI SDK's and the model's own. */
const DELTA = /"type":"(?:message\.delta|text-delta)"|"delta":\{"content"/;

export async function streaming(): Promise<void> {
  const model = await startModel();
  const servers = await Promise.all([startService(model), startPeer('ai-sdk', model)]);
  for (const server of servers) await runBatch(server, WARM_UP, () => stream(server, 5));

  const results = servers.map((server) => ({ server, addedMs: [] as number[], cpuMs: [] as number[] }));
  for (let sample = 0; sample < FIRST_TOKEN_SAMPLES; sample++) {
    const direct = await stream(model, 1);
    for (const { server, addedMs } of results) addedMs.push((await stream(server, 1)) - direct);
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { server, cpuMs } of results) {
      cpuMs.push((await runBatch(server, LONG_STREAMS, () => stream(server, 1000))).cpuMs);
    }
  }
  printTable(
    results.map(({ server, addedMs, cpuMs }) => ({
      server: server.name,
      'added before the first token, p50 ms': median(addedMs),
      'p99 ms': percentile(addedMs, 0.99),
      'CPU ms for 1,000 deltas': median(cpuMs),
    })),
  );
  expectAtMost('ms added before the first token', median(results[0]!.addedMs), 10);
}

/** Reads a whole answer, and returns the time to its first delta. */
async function stream(server: Server, deltas: number): Promise<number> {
  const message = `stream ${deltas}`;
  const sent = performance.now();
  const { body } = await (server.name === 'model'
    ? send(server, '/v1/chat/completions', { messages: [{ role: 'user', content: message }], stream: true })
    : send(server, '/agents/bench/run', { message, stream: true }));
  const arrivals: number[] = [];
  const parser = createParser({ onEvent: ({ data }) => DELTA.test(data) && arrivals.push(performance.now()) });
  for await (const chunk of body) parser.feed(String(chunk));
  assert.equal(arrivals.length, deltas, `${server.name} sent ${arrivals.length} of ${deltas} deltas`);
  return arrivals[0]! - sent;
}
