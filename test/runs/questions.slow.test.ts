// Questions and confirmations across kills, time and outages.
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/workspace.js';
import { agent, calls, charge, obey, openBank, spawnBank, statuses } from './bank.js';
import { startReceiver } from './receiver.js';

const ASK: [string, object] = ['ask_user_ask', { question: 'Which order?' }];
const asker = (more: object = {}) => ({ asker: agent({ tools: ['ask_user', 'bank'], ...more }) });

function answer(bank: Awaited<ReturnType<typeof openBank>>, run: any, delivery: object = {}) {
  const responses = [{ id: run.input_requests[0].id, action: 'accept', content: { answer: 'Seven' } }];
  return bank.service.post(`/runs/${run.run_id}/input`, { responses, ...delivery });
}

test('killed once asked, once answered and once the answer is a result: nothing is asked twice, sent twice or lost', async () => {
  const receiver = await startReceiver((response) => response.end());
  let hangs = true;
  const bank = await spawnBank({
    agents: asker(),
    env: { MAX_CONCURRENT_RUNS: '1', ...receiver.env },
    async model(body, closed) {
      const last = body.messages.at(-1);
      if (last.content === 'hang' || (hangs && last.role === 'tool')) await once(closed, 'abort');
      return obey(body);
    },
  });
  const asked = (await bank.run({ message: calls(['bank_charge', { amount: 1 }], ASK) })).body;
  await bank.restart();
  expect((await bank.get(asked.run_id)).input_requests).toEqual(asked.input_requests);

  // Another run takes the only slot, so the answer is stored and no work has followed it.
  bank.run({ message: 'hang' }).catch(() => {});
  await expect.poll(() => bank.requests.length).toBe(2);
  expect((await answer(bank, asked, { background: true })).body.status).toBe('queued');
  await bank.restart();
  await expect.poll(() => bank.requests.length, { timeout: 45_000 }).toBe(3);
  await bank.recover('SIGKILL', () => (hangs = false));

  const { tool_calls } = await bank.reaches(asked.run_id, 'completed');
  expect(tool_calls.map((call: any) => call.result)).toEqual(['charge 1', 'Seven']);
  expect((await answer(bank, asked)).body.error.code).toBe('already_answered');
  expect(bank.effects()).toHaveLength(1);
  const delivered = () =>
    [...new Map(receiver.attempts.map(({ id, payload }) => [id, String(payload.type)])).values()].sort();
  await expect.poll(delivered, { timeout: 45_000 }).toEqual(['run.awaiting_input', 'run.completed']);
});

test("killed around a user's confirmation: it is asked once, sent once, and never replaces an approver", async () => {
  const approval = [
    { tool: 'bank/charge', by: 'user' },
    { tool: 'bank/charge', when: 'args.amount > 100' },
  ];
  const bank = await spawnBank({ agents: { teller: agent({ approval }) }, env: { MAX_CONCURRENT_RUNS: '1' } });
  const ann = { 'x-agent-user': 'ann' };
  const small = (await bank.run({ message: charge(1) }, ann)).body;
  const edited = (await bank.run({ message: charge(2) }, ann)).body;
  await bank.restart();
  expect((await bank.get(small.run_id)).tool_calls).toEqual(small.tool_calls);

  // Another run takes the only slot, so the confirmations are stored and no work has followed them.
  bank.run({ message: 'hang' }).catch(() => {});
  await expect.poll(() => bank.requests.length).toBe(3);
  const confirm = (run: any, more: object = {}) => {
    const decisions = [{ call_id: run.tool_calls[0].id, decision: 'approve', ...more }];
    return bank.service.post(`/runs/${run.run_id}/approvals`, { decisions, background: true }, ann);
  };
  expect((await confirm(small)).body.status).toBe('queued');
  expect((await confirm(edited, { arguments: { amount: 5000 } })).body.status).toBe('queued');
  await bank.recover();

  expect(statuses(await bank.reaches(small.run_id, 'completed'))).toEqual(['ok']);
  expect((await confirm(small)).body.error.code).toBe('already_decided');
  expect((await bank.reaches(edited.run_id, 'awaiting_approval')).tool_calls[0].approval.decider).toBe('approver');
  expect((await confirm(edited)).status).toBe(403);
  expect(bank.effects().map(({ amount }) => amount)).toEqual([1]);
});

test('a question that nobody answers expires, the model is told, and a late answer is refused', async () => {
  const bank = await openBank({ agents: asker({ approval_timeout_seconds: 1 }) });
  const asked = (await bank.run({ message: calls(ASK) })).body;
  expect((await bank.reaches(asked.run_id, 'completed')).message).toContain('Nobody answered');
  const late = await answer(bank, asked);
  expect([late.status, late.body.error.code]).toEqual([409, 'request_expired']);
});

test('cancelling closes the question, and an outage after the answer does not lose it', async () => {
  let isDown = false;
  const bank = await openBank({
    agents: asker(),
    model: (body) => (isDown ? { fail: { status: 503 } } : obey(body)),
  });
  const dropped = (await bank.run({ message: calls(ASK) })).body;
  const cancelled = (await bank.service.post(`/runs/${dropped.run_id}/cancel`)).body;
  expect([cancelled.input_requests, statuses(cancelled)]).toEqual([[], ['error']]);
  expect((await answer(bank, dropped)).body.error.code).toBe('not_pending');

  const asked = (await bank.run({ message: calls(ASK) })).body;
  isDown = true;
  expect(await answer(bank, asked)).toMatchObject({ status: 202, body: { status: 'queued', retry: { attempts: 1 } } });
  isDown = false;
  expect((await bank.reaches(asked.run_id, 'completed')).message).toBe('Results: Seven');
});

test('a run that waits for both sends a webhook for each', async () => {
  const receiver = await startReceiver((response) => response.end());
  const agents = {
    boss: agent({ tools: [], subagents: ['asker', 'teller'] }),
    teller: agent({ approval: ['bank'] }),
    ...asker(),
  };
  const bank = await openBank({ agents, env: receiver.env });
  const message = calls(
    ['subagent_asker', { message: calls(ASK) }],
    ['subagent_teller', { message: calls(['bank_charge', { amount: 1 }]) }],
  );
  await answer(bank, (await bank.decide((await bank.run({ message })).body)).body);
  await expect
    .poll(() => receiver.attempts.map(({ payload }) => String(payload.type)).sort())
    .toEqual(['run.awaiting_approval', 'run.awaiting_input', 'run.completed']);
});

test("a server of one's own named ask_user is used instead", async () => {
  const bank = await openBank({ agents: { own: agent({ tools: ['ask_user'] }) } });
  await bank.recover('SIGTERM', () =>
    writeFiles(bank.dir, { 'agents/mcp_servers.yaml': { servers: { ask_user: bank.block } } }),
  );
  const run = (await bank.run({ message: calls(['ask_user_charge', { amount: 1 }]) })).body;
  expect(run.message).toBe('Results: charge 1');
});
