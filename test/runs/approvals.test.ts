import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/workspace.js';
import { agent, calls, charge, obey, openBank, statuses } from './bank.js';

const gated = (more: object = {}) => agent({ approval: ['bank/charge'], ...more });

test('a gated call waits, then runs once if it is approved or edited, and never if it is denied', async () => {
  const bank = await openBank({ agents: { teller: gated() } });
  const waiting = await bank.run({ message: charge(5) });
  expect(waiting.status).toBe(202);
  expect(waiting.body).toMatchObject({
    status: 'awaiting_approval',
    tool_calls: [{ status: 'pending', approval: { cause: 'gated' } }],
  });
  expect(bank.effects()).toEqual([]);

  const replies = await Promise.all([1, 2, 3].map(() => bank.decide(waiting.body)));
  expect(replies.map((reply): string => reply.body.error?.code ?? reply.body.message).sort()).toEqual([
    'Results: charge 5',
    'already_decided',
    'already_decided',
  ]);

  const second = (await bank.run({ message: charge(500) })).body;
  const invalid = await bank.decide(second, { decision: 'approve', arguments: { amount: 'some' } });
  expect(invalid.body.error).toMatchObject({
    status: 400,
    code: 'invalid_arguments',
    message: expect.stringContaining('amount'),
  });
  const edited = await bank.decide(second, { decision: 'approve', arguments: { amount: 50 } });
  expect(edited.body.tool_calls[0]).toMatchObject({
    arguments: { amount: 50 },
    status: 'ok',
    approval: { decision: 'approve', by: 'anonymous' },
  });
  expect(edited.body.message).toContain('changed the arguments');

  const denied = await bank.decide((await bank.run({ message: charge(7) })).body, {
    decision: 'deny',
    reason: 'Too much',
  });
  expect(denied.body).toMatchObject({
    status: 'completed',
    message: expect.stringContaining('Too much'),
    tool_calls: [{ status: 'denied' }],
  });
  expect(bank.effects().map((effect) => effect.amount)).toEqual([5, 50]);
});

test('nothing in a turn is sent until all its calls are decided, and a bad request decides none', async () => {
  const bank = await openBank({ agents: { teller: gated() } });
  const { body } = await bank.run({
    message: calls(['bank_mail'], ['bank_charge', { amount: 1 }], ['bank_charge', { amount: 2 }]),
  });
  const [mail, first, second] = body.tool_calls.map((call: any) => call.id);
  const approve = (...ids: string[]) =>
    bank.service.post(`/runs/${body.run_id}/approvals`, {
      decisions: ids.map((call_id) => ({ call_id, decision: 'approve' })),
    });

  expect((await approve(first, 'nonsense')).body.error).toMatchObject({ status: 400, code: 'unknown_call' });
  expect((await approve(mail)).body.error).toMatchObject({ status: 409, code: 'not_pending' });
  expect(await approve(first)).toMatchObject({ status: 202, body: { status: 'awaiting_approval' } });
  expect([...bank.effects('mail'), ...bank.effects()]).toEqual([]);
  expect(statuses((await approve(second)).body)).toEqual(['ok', 'ok', 'ok']);
  expect([bank.effects('mail').length, bank.effects().length]).toEqual([1, 2]);
});

test('a mistyped approval pattern stops the agent instead of letting the call through', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/chrage'] }) } });
  const { body } = await bank.run({ message: charge(5) });
  expect(body.error).toMatchObject({
    type: 'agent_config_error',
    message: expect.stringMatching(/bank\/chrage.*charge/),
  });
  expect(bank.requests).toEqual([]);
  const checked = await bank.service.post('/agents/teller/validate?connect=true');
  expect(checked.body).toMatchObject({ valid: false, messages: [expect.stringContaining('bank/chrage')] });
});

test('an undecided call is denied when its approval expires, and the wait does not count in duration_ms', async () => {
  const bank = await openBank({ agents: { teller: gated({ approval_timeout_seconds: 1 }), warm: agent() } });
  await bank.run({ message: 'connect' }, {}, 'warm');
  const { body } = await bank.run({ message: charge(5) });
  const run = await bank.reaches(body.run_id, 'completed');
  expect(run.tool_calls[0]).toMatchObject({ status: 'denied', approval: { decision: 'deny', by: null } });
  expect(run.metadata.duration_ms).toBeLessThanOrEqual(Date.now() - Date.parse(run.created_at) - 1000);
  expect((await bank.decide(body)).status).toBe(409);
  expect(bank.effects()).toEqual([]);
});

test('an approval pattern applies to a run in progress, whether it was added or removed during the run', async () => {
  let release = () => {};
  const bank = await openBank({
    async model(body) {
      if (body.messages.length === 2) await new Promise<void>((resolve) => (release = resolve));
      return obey(body);
    },
  });
  for (const approval of [['bank/charge'], []]) {
    const asked = bank.requests.length;
    const reply = bank.run({ message: charge(5) });
    await expect.poll(() => bank.requests.length).toBe(asked + 1);
    writeFiles(bank.dir, { 'agents/teller.json': agent({ approval }) });
    await expect.poll(async () => (await bank.service.get('/agents/teller')).body.approval).toEqual(approval);
    release();
    expect((await reply).body.status).toBe('awaiting_approval');
  }
  expect(bank.effects()).toEqual([]);
});

test('a resumed run keeps its prompt, and sends nothing once its server has moved or its agent is deleted', async () => {
  const bank = await openBank({ agents: { teller: gated() } });
  const wait = async () => (await bank.run({ message: charge(5) })).body;
  const [kept, moved, orphaned] = [await wait(), await wait(), await wait()];
  const summary = async () => (await bank.service.get('/agents/teller')).body;

  writeFiles(bank.dir, { 'agents/teller.json': '{ broken' });
  await expect.poll(async () => (await summary()).ready).toBe(false);
  expect((await bank.decide(kept)).body.error.type).toBe('agent_config_error');
  writeFiles(bank.dir, { 'agents/teller.json': gated({ system_prompt: 'Be someone else.' }) });
  await expect.poll(async () => (await summary()).ready).toBe(true);
  expect((await bank.decide(kept)).body.status).toBe('completed');
  expect(bank.requests.at(-1).messages[0].content).toBe('Be a teller.');

  const elsewhere = { ...bank.block, args: [...bank.block.args, 'production'] };
  await bank.restart('SIGTERM', () =>
    writeFiles(bank.dir, { 'agents/mcp_servers.yaml': { servers: { bank: elsewhere } } }),
  );
  expect((await bank.decide(moved)).body.error).toMatchObject({ code: 'server_changed', run_id: moved.run_id });

  rmSync(join(bank.dir, 'agents/teller.json'));
  await expect.poll(async () => (await summary()).error?.status).toBe(404);
  expect((await bank.decide(orphaned)).body.error.code).toBe('agent_removed');
  expect(bank.effects()).toHaveLength(1);
});

test("an approver reads and decides others' waiting runs, and a revoked caller's run sends nothing", async () => {
  const bank = await openBank({ agents: { teller: gated() }, env: { ADMIN_TOKEN: 'admin-secret' } });
  const { post, get, request } = bank.service;
  const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
  const admin = bearer('admin-secret');
  const mint = async (name: string, more = {}) =>
    (await post('/tokens', { name, agents: ['tell*'], ...more }, admin)).body;
  const clerk = await mint('clerk');
  const [boss, stranger] = [
    bearer((await mint('boss', { approve: true })).token),
    bearer((await mint('other', { agents: ['x'], approve: true })).token),
  ];
  const start = async (message: string) => (await bank.run({ message }, bearer(clerk.token))).body;
  const [plain, first, second] = [await start('hello'), await start(charge(1)), await start(charge(2))];
  const approve = (run: any, as: Record<string, string>) =>
    post(`/runs/${run.run_id}/approvals`, { decisions: [{ call_id: run.tool_calls[0].id, decision: 'approve' }] }, as);

  expect((await approve(first, bearer(clerk.token))).status).toBe(403);
  expect((await approve(first, stranger)).status).toBe(404);
  expect((await post(`/runs/${first.run_id}/cancel`, undefined, boss)).status).toBe(403);
  expect((await approve(first, boss)).body.status).toBe('completed');
  expect((await get('/runs', boss)).body.runs.map((run: any) => run.run_id)).toEqual([second.run_id, first.run_id]);
  expect((await get(`/runs/${plain.run_id}`, boss)).status).toBe(404);
  expect((await get('/runs', stranger)).body.runs).toEqual([]);

  await request('DELETE', `/tokens/${clerk.id}`, undefined, admin);
  expect((await approve(second, boss)).body.error.code).toBe('caller_revoked');
  expect(bank.effects().map((effect) => effect.amount)).toEqual([1]);
});

test('a waiting run holds no process, and the model is told that the server may have lost its state', async () => {
  const bank = await openBank({
    agents: { teller: gated() },
    server: { scope: 'run' },
    model: (body) =>
      [{ calls: [{ name: 'bank_balance' }] }, { calls: [{ name: 'bank_charge', args: { amount: 1 } }] }][
        body.messages.length / 2 - 1
      ] ?? obey(body),
  });
  const { body } = await bank.run({ message: 'go' });
  const pid = bank.serverPid();
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect((await bank.decide(body)).body.message).toMatch(/charge 1.*State that the server kept/s);
});

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
