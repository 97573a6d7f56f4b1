// The load generator.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import type { Server } from './servers.js';

/** How many of server-everything's tools a client with no capabilities can call. One more needs tasks. */
const EVERYTHING_TOOLS = 12;

export interface Batch {
  /** The server's CPU time for each unit of work. */
  cpuMs: number;
  perSecond: number;
  latencies: number[];
}

export function send(server: Server, path: string, body?: object, headers: Record<string, string> = {}) {
  return server.http.request(
    body
      ? {
          method: 'POST',
          path,
          headers: { 'content-type': 'application/json', ...headers },
          body: JSON.stringify(body),
        }
      : { method: 'GET', path, headers },
  );
}

/** Returns the parsed response, and throws unless its status is 200. */
export async function request(
  server: Server,
  path: string,
  body?: object,
  headers?: Record<string, string>,
): Promise<any> {
  const response = await send(server, path, body, headers);
  const text = await response.body.text();
  if (response.statusCode !== 200)
    throw new Error(`${server.name} answered ${path} with ${response.statusCode}: ${text}`);
  return JSON.parse(text);
}

/**
 * Runs an agent through two model calls and one tool call. The answer shows that all tools were bound and the call was
 * made.
 */
export async function echoRun(server: Server, fields: object = {}, agent = 'bench'): Promise<void> {
  const nonce = randomUUID();
  const body = { message: `call echo {"message":"${nonce}"}`, ...fields };
  const { message } = await request(server, `/agents/${agent}/run`, body);
  const isRight = Number.parseInt(message) >= EVERYTHING_TOOLS && message.includes(`Echo: ${nonce}`);
  assert(isRight, `${server.name} gave a wrong answer: ${message}`);
}

/** Does the work `count` times, `atOnce` at a time. */
export async function runBatch(
  server: Server,
  { count, atOnce = 1 }: { count: number; atOnce?: number },
  work: (index: number) => Promise<unknown> = () => echoRun(server),
): Promise<Batch> {
  const latencies: number[] = [];
  let started = 0;
  async function client() {
    while (started < count) {
      const sent = performance.now();
      await work(started++);
      latencies.push(performance.now() - sent);
    }
  }
  const before = await server.usage();
  const began = performance.now();
  await Promise.all(Array.from({ length: atOnce }, client));
  const seconds = (performance.now() - began) / 1000;
  const after = await server.usage();
  return { cpuMs: (after.cpuMs - before.cpuMs) / count, perSecond: count / seconds, latencies };
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))]!;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}
