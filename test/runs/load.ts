import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Service } from '../support/service.js';
import { agent, charge, obey, type openBank } from './bank.js';

type Bank = Awaited<ReturnType<typeof openBank>>;

export const LOAD_AGENTS = { teller: agent(), careful: agent({ approval: ['bank/charge'] }) };

/** A slightly slow model that asks for a charge again when it is told that the charge may have run. */
export async function eagerModel(body: any) {
  await sleep(20);
  const isRetry = body.messages.at(-1).content.includes('may have run');
  return obey(isRetry ? { messages: [body.messages[1]] } : body);
}

/**
 * Starts clients that keep ordering charges, each for a unique amount. An order is a plain request, a background run, a
 * request with an idempotency key that is resent until it is answered, or such a request whose call the client approves.
 * No client approves the repeat of an unknown call.
 */
export function startLoad(pick: () => Service, clients = 8) {
  const accepted = new Set<string>();
  let amount = 0;
  let stopping = false;

  async function post(path: string, body: object, headers?: Record<string, string>) {
    const reply = await pick()
      .post(path, body, headers)
      .catch(() => undefined);
    const runId = reply?.headers.get('x-run-id');
    if (runId) accepted.add(runId);
    if (!reply || reply.status === 503) await sleep(100);
    // Any other 503 is a run that has failed, and its key would always return that same error.
    return reply?.body?.error?.type === 'overloaded' ? undefined : reply?.body;
  }

  async function order(number: number) {
    const message = charge(number, { ms: 40 });
    const kind = number % 4;
    if (kind === 0) return post('/agents/teller/run', { message });
    if (kind === 1) return post('/agents/teller/run', { message, background: true });
    let run;
    while (!run)
      run = await post(
        `/agents/${kind === 2 ? 'teller' : 'careful'}/run`,
        { message },
        { 'idempotency-key': `order-${number}` },
      );
    const gate = run.tool_calls?.find((call: any) => call.status === 'pending' && call.approval.cause === 'gated');
    for (let decided = !gate; !decided;) {
      decided = !!(await post(`/runs/${run.run_id}/approvals`, {
        decisions: [{ call_id: gate.id, decision: 'approve' }],
      }));
    }
  }

  const loops = Array.from({ length: clients }, async () => {
    while (!stopping) await order(++amount);
  });
  return {
    async stop() {
      stopping = true;
      await Promise.all(loops);
      return accepted;
    },
  };
}

/** Checks that no run was lost and no effect repeated, and returns the counts. */
export async function audit(bank: Bank, service: Service, accepted: Set<string>) {
  for (const status of ['queued', 'running']) {
    await expect
      .poll(async () => (await service.get(`/runs?status=${status}`)).body.runs, { timeout: 90_000, interval: 250 })
      .toEqual([]);
  }
  const runs: any[] = [];
  for (let cursor: string | null = ''; cursor !== null;) {
    const { body }: any = await service.get(`/runs?limit=100${cursor && `&cursor=${cursor}`}`);
    runs.push(...body.runs);
    cursor = body.next_cursor;
  }
  const stored = new Set(runs.map((run) => run.run_id));
  expect([...accepted].filter((id) => !stored.has(id))).toEqual([]);
  expect(runs.filter((run) => ['queued', 'running'].includes(run.status))).toEqual([]);

  const effects = bank.effects();
  const amounts = effects.map((effect) => effect.amount).sort((a, b) => a - b);
  expect(amounts.filter((amount, index) => amount === amounts[index - 1])).toEqual([]);
  const calls = runs.flatMap((run) => run.tool_calls);
  const keys = new Set(effects.map((effect) => effect.key));
  const mayHaveRun = new Set(calls.filter((call) => ['ok', 'unknown'].includes(call.status)).map((call) => call.id));
  expect(calls.filter((call) => call.status === 'ok' && !keys.has(call.id))).toEqual([]);
  expect(effects.filter((effect) => !mayHaveRun.has(effect.key))).toEqual([]);

  const byStatus: Record<string, number> = {};
  for (const { status, error } of runs) {
    const key = error ? `failed: ${error.code ?? error.type}` : status;
    byStatus[key] = (byStatus[key] ?? 0) + 1;
  }
  const unknown = calls.filter((call) => call.status === 'unknown');
  return {
    runs: runs.length,
    ...byStatus,
    effects: effects.length,
    unknown: unknown.length,
    unknown_that_ran: unknown.filter((call) => keys.has(call.id)).length,
  };
}
