import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import type { Server } from './servers.js';

/** A client of the service that holds one token. */
export class Caller {
  constructor(
    public service: Server,
    readonly token: string,
    private readonly admin?: Caller,
  ) {}

  /** Returns a new caller, who may use every agent and decide calls. */
  async issue(name: string): Promise<Caller> {
    const admin = this.admin ?? this;
    const { token } = await admin.json('/tokens', { name, agents: ['*'], approve: true });
    return new Caller(this.service, token, admin);
  }

  send(path: string, body?: object, headers: Record<string, string> = {}): Promise<Dispatcher.ResponseData> {
    return this.service.http.request({
      method: body ? 'POST' : 'GET',
      path,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json', ...headers },
      body: body && JSON.stringify(body),
    });
  }

  /** Returns the parsed response, whatever its status. */
  async json(path: string, body?: object): Promise<any> {
    return (await this.send(path, body)).body.json();
  }

  /** Returns the length of a response, without keeping it. */
  async bytes(path: string, body?: object): Promise<number> {
    const response = await this.send(path, body);
    assert.equal(response.statusCode, 200);
    let total = 0;
    for await (const chunk of response.body) total += chunk.length;
    return total;
  }

  run(message: string, fields: object = {}, agent = 'tools'): Promise<any> {
    return this.json(`/agents/${agent}/run`, { message, ...fields });
  }

  /** Like `run`, but throws unless the run completes. */
  async complete(message: string, fields: object = {}, agent = 'tools'): Promise<any> {
    const run = await this.run(message, fields, agent);
    assert.equal(run.status, 'completed', run.error?.message);
    return run;
  }

  /** Waits until every run has ended, and throws if one has failed. */
  async allCompleted(): Promise<void> {
    const first = async (status: string) => (await this.json(`/runs?status=${status}&limit=1`)).runs[0];
    const unfinished = ['awaiting_approval', 'queued', 'running'];
    await until(async () => {
      for (const status of unfinished) if (await first(status)) return false;
      return true;
    });
    const failed = await first('failed');
    assert(!failed, failed?.error.message);
  }
}

export async function until(condition: () => Promise<boolean> | boolean, limitMs = 100_000): Promise<void> {
  for (const end = performance.now() + limitMs; !(await condition()); await sleep(100)) {
    assert(performance.now() < end, `It was not done after ${limitMs / 1000} s`);
  }
}

/** Does the work `count` times, `atOnce` at a time, and returns the results. */
export async function times<T>(count: number, atOnce: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  let next = 0;
  async function worker() {
    for (let index; (index = next++) < count;) results[index] = await work(index);
  }
  await Promise.all(Array.from({ length: atOnce }, worker));
  return results;
}
