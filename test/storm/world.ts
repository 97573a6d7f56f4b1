// What the actors of one shard share: the service, the ledger, the orders and the counts.
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { type Task, taskIn } from './model.js';
import type { openLedger, Program } from './processes.js';

export interface Order {
  task: Task;
  /** It has an idempotency key, or runs in the background. */
  outlivesCaller?: boolean;
  background?: boolean;
  hasKey?: boolean;
  cancelled?: boolean;
  /** Its client may still send it again, so deciders leave it alone. */
  reserved?: boolean;
  /** It was sent again with no key, so it may have several runs. */
  resent?: boolean;
}

export interface Reply {
  /** Undefined if the connection broke before the reply was complete. */
  status?: number;
  runId?: string;
  body?: any;
}

/** A seeded generator. The seed fixes each actor's choices, but not the timing between processes. */
export function seeded(seed: string) {
  let state = Buffer.from(seed).reduce((hash, byte) => Math.imul(hash ^ byte, 16_777_619), 2_166_136_261);
  function next() {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  }
  return {
    chance: (share: number) => next() < share,
    below: (limit: number) => Math.floor(next() * limit),
    pick: <T>(list: readonly T[]) => list[Math.floor(next() * list.length)]!,
  };
}

export type Random = ReturnType<typeof seeded>;

/** The totals of all shards. */
export class Tally {
  readonly counts = new Map<string, number>();
  readonly violations = new Map<string, unknown[]>();

  count(what: string, by = 1) {
    this.counts.set(what, (this.counts.get(what) ?? 0) + by);
  }

  violation(what: string, evidence: unknown) {
    this.violations.set(what, [...(this.violations.get(what) ?? []), evidence]);
  }
}

export class World {
  readonly orders: Order[] = [];
  /** The id of every run that a client was told of. */
  readonly accepted = new Set<string>();
  /** The arguments with which each call was approved. */
  readonly approvals = new Map<string, object[]>();
  readonly editedCalls = new Set<string>();
  /** For each call that asked a question: the ids of its requests, and the answers that were sent and that were accepted. */
  readonly questions = new Map<string, { ids: Set<string>; sent: string[]; accepted: string[] }>();
  /** Whether the service has the routes for retries, resolutions and input. An older build is tested without them. */
  hasRecoveryRoutes = true;
  isClosed = false;
  #turn = 0;

  constructor(
    readonly replicas: Program[],
    readonly ledger: ReturnType<typeof openLedger>,
    readonly tally: Tally,
  ) {}

  orderOf(run: any) {
    return this.orders[taskIn(run.input).order]!;
  }

  /** Sends a request to a replica that is up, and waits for one if there is none. With a body it is a POST. */
  async send(path: string, body?: object, { key, leaveAfterMs }: { key?: string; leaveAfterMs?: number } = {}) {
    const reply: Reply = {};
    let live;
    while ((live = this.replicas.filter((replica) => replica.url)).length === 0) {
      if (this.isClosed) throw new Error('The storm has ended.');
      await sleep(20);
    }
    try {
      const response = await request(live[this.#turn++ % live.length]!.url + path, {
        method: body ? 'POST' : 'GET',
        headers: { ...(body && { 'content-type': 'application/json' }), ...(key && { 'idempotency-key': key }) },
        body: body && JSON.stringify(body),
        signal: leaveAfterMs === undefined ? undefined : AbortSignal.timeout(leaveAfterMs),
      });
      reply.runId = response.headers['x-run-id'] as string | undefined;
      const text = await response.body.text();
      if (response.headers['content-type']?.includes('json')) reply.body = JSON.parse(text);
      reply.status = response.statusCode;
    } catch {
      // The replica was killed, or the client left.
    }
    reply.runId ??= reply.body?.result?.structuredContent?.run_id;
    if (reply.runId) this.accepted.add(reply.runId);
    if (reply.body?.error?.type === 'internal') this.tally.violation('Internal errors', { path, ...reply });
    return reply;
  }

  /** Reads until a replica answers. */
  async get(path: string) {
    for (;;) {
      const { status, body } = await this.send(path);
      if (status && status !== 503) return body;
      await sleep(20);
    }
  }

  async list(query = '') {
    const runs: any[] = [];
    for (let cursor: string | null = ''; cursor !== null;) {
      const page = await this.get(`/runs?limit=100&${query}${cursor && `&cursor=${cursor}`}`);
      runs.push(...page.runs);
      cursor = page.next_cursor;
    }
    return runs;
  }
}
