import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openBank, statuses } from './bank.js';

const ADMIN_TOKEN = 'the-admin-token';
const admin = { authorization: `Bearer ${ADMIN_TOKEN}` };
/** The server makes the charge and never answers, so the call times out as `unknown`. */
const lost = (amount: number) => ({ amount, ms: FOREVER });
const server = { call_timeout_seconds: 0.15 };
const lose = (amount: number) => calls(['bank_charge', lost(amount)]);
const amounts = (bank: { effects(): any[] }) => bank.effects().map(({ amount }) => amount);

test('approving one call and denying another leaves an unknown call unresolved, and only an equal approval resolves it', async () => {
  const bank = await openBank({ server });
  const inThread = async (message: string) => (await bank.run({ message, thread_id: 't' })).body;
  const first = await inThread(lose(1));
  const unknown_call = { run_id: first.run_id, call_id: first.tool_calls[0].id };
  expect(first.attention).toEqual(['unknown_call']);

  const both = await inThread(calls(['bank_charge', lost(1)], ['bank_charge', { amount: 2 }]));
  expect(both.tool_calls.map((call: any) => call.approval)).toMatchObject(
    Array(2).fill({ cause: 'unknown_outcome', unknown_call }),
  );
  const decisions = both.tool_calls.map(({ id }: any, i: number) => ({
    call_id: id,
    decision: i ? 'approve' : 'deny',
  }));
  expect(statuses((await bank.service.post(`/runs/${both.run_id}/approvals`, { decisions })).body)).toEqual([
    'denied',
    'ok',
  ]);
  expect((await inThread(calls(['bank_mail']))).status).toBe('completed');

  const again = await inThread(charge(3));
  expect([again.status, (await bank.get(first.run_id)).attention]).toEqual(['awaiting_approval', ['unknown_call']]);
  await bank.decide(again, { decision: 'approve', arguments: lost(1) });
  await expect
    .poll(() => bank.get(first.run_id))
    .toMatchObject({
      attention: [],
      tool_calls: [{ status: 'unknown', resolution: { outcome: 'repeat_approved', by: 'anonymous' } }],
    });
  expect(amounts(bank)).toEqual([1, 2, 1]);
});

test("an unknown call holds its caller's equal calls in any thread and on any API, even once its thread is deleted", async () => {
  const bank = await openBank({ server, env: { ADMIN_TOKEN } });
  const { token } = (await bank.service.post('/tokens', { name: 'other', agents: ['*'] }, admin)).body;
  const first = (await bank.run({ message: lose(1), thread_id: 't' }, admin)).body;
  await bank.service.request('DELETE', '/threads/t', undefined, admin);
  expect(await bank.sql('select thread_key, tool from holds')).toMatchObject([{ thread_key: null, tool: null }]);
  await bank.restart('SIGTERM');

  const reordered = calls(['bank_charge', { ms: FOREVER, size: null, after: ' ', image: [], amount: 1 }]);
  expect((await bank.run({ message: reordered }, admin)).body.tool_calls[0].approval).toMatchObject({
    cause: 'unknown_outcome',
    unknown_call: { run_id: first.run_id },
  });
  const chat = { model: 'teller', messages: [{ role: 'user', content: lose(1) }] };
  expect((await bank.service.post('/v1/chat/completions', chat, admin)).text).toContain('awaiting approval');
  expect((await bank.run({ message: charge(2), thread_id: 't' }, admin)).body.status).toBe('completed');
  expect((await bank.run({ message: lose(1) }, { authorization: `Bearer ${token}` })).body.status).toBe('completed');
  expect(amounts(bank)).toEqual([1, 2, 1]);

  await bank.sql('update holds set expires_at = 1');
  expect((await bank.run({ message: lose(1) }, admin)).body.status).toBe('completed');
});

test("an unknown call that an approver had edited also holds a repeat of the model's own arguments", async () => {
  const bank = await openBank({ server, agents: { careful: agent({ approval: ['bank'] }), free: agent() } });
  await bank.decide((await bank.run({ message: charge(100) })).body, { decision: 'approve', arguments: lost(67) });
  const { body } = await bank.run({ message: charge(100) }, {}, 'free');
  expect(body.tool_calls[0].approval.cause).toBe('unknown_outcome');
});

test('equal calls of runs that are both at work do not hold each other, but one whose worker is gone does', async () => {
  const bank = await openBank();
  const start = async () => (await bank.run({ message: lose(1), background: true })).body.run_id;
  await Promise.all([start(), start()]);
  await expect.poll(() => amounts(bank)).toEqual([1, 1]);
  await bank.sql('update holds set replica = 0');
  const held = await bank.reaches(await start(), 'awaiting_approval');
  expect(held.tool_calls[0].approval.cause).toBe('unknown_outcome');
  for (const { run_id } of (await bank.service.get('/runs')).body.runs)
    await bank.service.post(`/runs/${run_id}/cancel`);
});

test('a resolution frees the thread and reaches the model, and after `ran` an equal call is still held', async () => {
  const bank = await openBank({ server });
  const run = async (message: string, thread_id?: string) => (await bank.run({ message, thread_id })).body;
  const [ran, didNot] = [await run(lose(1), 'a'), await run(lose(2), 'b')];
  const held = await run(charge(3), 'b');

  const { status, body } = await bank.resolve(ran, 'ran', { note: 'Seen in the ledger.' });
  expect([status, body.attention]).toEqual([200, []]);
  expect(body.tool_calls[0]).toMatchObject({
    status: 'unknown',
    resolution: { outcome: 'ran', note: 'Seen in the ledger.' },
  });
  expect(await bank.get(ran.run_id)).toEqual(body);
  expect((await run(charge(4), 'a')).status).toBe('completed');
  expect(JSON.stringify(bank.requests.at(-1).messages)).toContain(
    'ran, and must not be repeated. Their note: Seen in the ledger.',
  );
  expect((await run(lose(1))).status).toBe('awaiting_approval');

  await bank.resolve(didNot, 'did_not_run');
  expect((await bank.get(held.run_id)).status).toBe('awaiting_approval');
  expect((await run(lose(2))).status).toBe('completed');

  const refusal = async (id: string, call_id: string) =>
    (await bank.service.post(`/runs/${id}/resolutions`, { resolutions: [{ call_id, outcome: 'did_not_run' }] })).body
      .error;
  expect(await refusal(ran.run_id, ran.tool_calls[0].id)).toMatchObject({ status: 409, code: 'already_resolved' });
  expect(await refusal(held.run_id, held.tool_calls[0].id)).toMatchObject({ status: 409, code: 'not_unknown' });
  expect(await refusal(ran.run_id, 'nonsense')).toMatchObject({ status: 400, code: 'unknown_call' });
});

test('a call is resolved while its run is at work, without disturbing the run', async () => {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const bank = await openBank({
    server,
    replicas: process.env.TEST_POSTGRES_URL ? 2 : 1,
    model: (body) =>
      body.messages.at(-1).content.includes('may have run')
        ? released.then(() => ({ calls: [{ name: 'bank_charge', args: { amount: 2 } }] }))
        : obey(body),
  });
  const { run_id } = (await bank.run({ message: lose(1), background: true })).body;
  bank.service = bank.replicas.at(-1)!;
  await expect.poll(async () => (await bank.get(run_id)).attention).toEqual(['unknown_call']);
  expect((await bank.resolve(await bank.get(run_id), 'ran')).body).toMatchObject({ status: 'running', attention: [] });
  await expect.poll(async () => (await bank.get(run_id)).attention).toEqual([]);
  release();
  expect(statuses(await bank.reaches(run_id, 'completed'))).toEqual(['unknown', 'ok']);
  expect(bank.requests).toHaveLength(3);
});

test('an approver sees a run for as long as it has an unresolved call, and only an approver resolves it', async () => {
  const bank = await openBank({ server, env: { ADMIN_TOKEN } });
  const issue = async (name: string, approve: boolean) => ({
    authorization: `Bearer ${(await bank.service.post('/tokens', { name, approve, agents: ['*'] }, admin)).body.token}`,
  });
  const [clerk, approver, other] = [await issue('clerk', false), await issue('ann', true), await issue('other', false)];
  const run = (await bank.run({ message: lose(1), thread_id: 't' }, clerk)).body;
  await bank.run({ message: 'hi', thread_id: 't' }, other);
  const listed = async (query: string, as: Record<string, string>) =>
    (await bank.service.get(`/runs?${query}`, as)).body.runs.map((each: any) => each.caller);
  expect([await listed('', approver), await listed('thread_id=t', approver)]).toEqual([['clerk'], ['clerk']]);
  expect([await listed('thread_id=t', admin), await listed('caller=clerk', other)]).toEqual([['other', 'clerk'], []]);

  const attempts = [clerk, other, approver];
  for (const [i, status] of [403, 404, 200].entries())
    expect((await bank.resolve(run, 'ran', {}, attempts[i])).status).toBe(status);
  expect(await listed('', approver)).toEqual([]);
});

test('attention, and the other filters, find the runs that need a look', async () => {
  const bank = await openBank({
    server,
    agents: { teller: agent(), brief: agent({ max_turns: 1 }) },
    model: (body) => (body.messages.at(-1).content === 'fail' ? { fail: { status: 400 } } : obey(body)),
  });
  await bank.run({ message: 'fine' });
  await bank.run({ message: 'fail' });
  const middle = (await bank.run({ message: lose(1) })).body;
  await bank.run({ message: calls(['bank_nothing']), thread_id: 't' });
  const last = (await bank.run({ message: charge(2) }, {}, 'brief')).body;
  const found = async (query: string) =>
    (await bank.service.get(`/runs?${query}`)).body.runs.map((run: any) => run.attention.join());

  const all = ['stopped_early', 'tool_error', 'unknown_call', 'failed'];
  expect(await found('attention=any')).toEqual(all);
  for (const reason of all) expect(await found(`attention=${reason}`)).toEqual([reason]);
  expect(await found(`since=${middle.created_at}&until=${last.created_at}`)).toEqual(['tool_error', 'unknown_call']);
  expect(await found(`agent_version=${last.metadata.agent_version}`)).toEqual(['stopped_early']);
  expect([await found('model=openai:fake&attention=any'), await found('model=openai:other')]).toEqual([all, []]);
  expect(await found('thread_id=t&caller=anonymous&since=2020-01-01')).toEqual(['tool_error']);
  expect([await found('caller=nobody'), await found('user=ann'), await found('until=2020-01-01')]).toEqual([
    [],
    [],
    [],
  ]);
  for (const query of ['attention=some', 'since=yesterday'])
    expect((await bank.service.get(`/runs?${query}`)).status).toBe(400);
});
