// Measures the time that a server adds before the first token, and the CPU that it spends on deltas.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { median, percentile, runBatch, send } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { type Server, startModel, startPeer, startService } from './support/servers.js';

const WARM_UP = { count: 2000, atOnce: 16 };
const FIRST_TOKEN_SAMPLES = 500;
const LONG_STREAMS = { count: 32, atOnce: 16 };
const ROUNDS = 3;

interface Api {
  name: string;
  /** Returns the path, body and headers of a request that starts a new conversation. */
  request(text: string, id: string): [string, object, Record<string, string>?];
  /** Matches the events that carry part of the answer. */
  delta: RegExp;
}

const MODEL: Api = {
  name: 'Chat Completions',
  request: (content) => ['/v1/chat/completions', { messages: [{ role: 'user', content }], stream: true }],
  delta: /"delta":\{"content"/,
};

/** The peer serves the same route, with the AI SDK's events. */
const REST: Api = {
  name: 'REST',
  request: (message) => ['/agents/bench/run', { message, stream: true }],
  delta: /"type":"(?:message\.delta|text-delta)"/,
};

const PROTOCOLS: Api[] = [
  {
    name: 'useChat',
    request: (text, id) => [
      '/agents/bench/chat',
      { id, messages: [{ id, role: 'user', parts: [{ type: 'text', text }] }] },
    ],
    delta: /"type":"text-delta"/,
  },
  {
    name: 'AG-UI',
    request: (content, id) => [
      '/agents/bench/ag-ui',
      { threadId: id, runId: id, messages: [{ id, role: 'user', content }] },
    ],
    delta: /"type":"TEXT_MESSAGE_CONTENT"/,
  },
  {
    name: 'A2A',
    request(text, id) {
      const message = { messageId: id, contextId: id, role: 'ROLE_USER', parts: [{ text }] };
      const body = { jsonrpc: '2.0', id, method: 'SendStreamingMessage', params: { message } };
      return ['/agents/bench/a2a', body, { 'a2a-version': '1.0' }];
    },
    delta: /"artifactUpdate".*"text":"token "/,
  },
];

export async function streaming(): Promise<void> {
  const model = await startModel();
  const [service, peer] = await Promise.all([startService(model), startPeer('ai-sdk', model)]);
  const targets = [...[REST, ...PROTOCOLS].map((api) => ({ server: service, api })), { server: peer, api: REST }];
  for (const { server, api } of targets) await runBatch(server, WARM_UP, () => stream(server, api, 5));

  const results = targets.map((target) => ({ ...target, addedMs: [] as number[], cpuMs: [] as number[] }));
  for (let sample = 0; sample < FIRST_TOKEN_SAMPLES; sample++) {
    const direct = await stream(model, MODEL, 1);
    for (const { server, api, addedMs } of results) addedMs.push((await stream(server, api, 1)) - direct);
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { server, api, cpuMs } of results) {
      cpuMs.push((await runBatch(server, LONG_STREAMS, () => stream(server, api, 1000))).cpuMs);
    }
  }
  printTable(
    results.map(({ server, api, addedMs, cpuMs }) => ({
      server: server === service ? `${server.name}, ${api.name}` : server.name,
      'added before the first token, p50 ms': median(addedMs),
      'p99 ms': percentile(addedMs, 0.99),
      'CPU ms for 1,000 deltas': median(cpuMs),
    })),
  );
  for (const { server, api, addedMs } of results) {
    if (server === service) expectAtMost(`ms added before the first token on ${api.name}`, median(addedMs), 10);
  }
}

/** Reads a whole answer, and returns the time to its first delta. */
async function stream(server: Server, api: Api, deltas: number): Promise<number> {
  const request = api.request(`stream ${deltas}`, randomUUID());
  const sent = performance.now();
  const { body } = await send(server, ...request);
  const arrivals: number[] = [];
  const parser = createParser({ onEvent: ({ data }) => api.delta.test(data) && arrivals.push(performance.now()) });
  for await (const chunk of body) parser.feed(String(chunk));
  assert.equal(arrivals.length, deltas, `${server.name} (${api.name}) sent ${arrivals.length} of ${deltas} deltas`);
  return arrivals[0]! - sent;
}
