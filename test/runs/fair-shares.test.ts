import { expect, test } from 'vitest';
import { LIMITS } from '../../src/schemas/limits.js';
import { agent, calls, charge, obey, obeyOrHang, openBank, openStream, statuses } from './bank.js';

const ADMIN_TOKEN = 'the-admin-token';
const admin = { authorization: `Bearer ${ADMIN_TOKEN}` };
const chat = { teller: agent({ tools: [] }) };
type Bank = Awaited<ReturnType<typeof openBank>>;

async function issue(bank: Bank, name: string, more: object = {}) {
  const { id, token } = (await bank.service.post('/tokens', { name, agents: ['*'], ...more }, admin)).body;
  return { id, as: { authorization: `Bearer ${token}` } };
}

const count = async (bank: Bank, query: string) => (await bank.service.get(`/runs?${query}`, admin)).body.runs.length;

test('a full queue refuses only the callers who have runs in it, and callers are served in turn', async () => {
  const bank = await openBank({ agents: chat, env: { ADMIN_TOKEN, MAX_CONCURRENT_RUNS: '3' } });
  const [noisy, quiet] = [await issue(bank, 'noisy'), await issue(bank, 'quiet')];
  const send = (message: string, { as }: typeof noisy) => bank.run({ message, background: true }, as);
  const first = await send('hang', noisy);
  for (const message of ['hang', 'hang', 'n1', 'n2', 'n3']) await send(message, noisy);
  expect((await send('n4', noisy)).body.error.code).toBe('queue_full');
  expect((await send('q1', quiet)).status).toBe(202);
  expect((await send('q2', quiet)).body.error.code).toBe('queue_full');

  await bank.service.post(`/runs/${first.body.run_id}/cancel`, undefined, admin);
  await expect.poll(() => count(bank, 'status=completed')).toBe(4);
  const asked = bank.requests.map((body) => body.messages.at(-1).content);
  expect(asked.filter((message) => message !== 'hang')).toEqual(['n1', 'q1', 'n2', 'n3']);
});

test("a token's max_concurrent_runs queues its further runs, across a restart, and leaves the slots to others", async () => {
  const bank = await openBank({ agents: chat, env: { ADMIN_TOKEN, SHUTDOWN_GRACE_SECONDS: '0' } });
  const { as } = await issue(bank, 'capped', { max_concurrent_runs: 2 });
  const replies = await Promise.all([1, 2, 3, 4].map(() => bank.run({ message: 'hang', background: true }, as)));
  expect(replies.map(({ body }) => body.status).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'queued',
    'queued',
    'running',
    'running',
  ]);
  await expect.poll(() => bank.requests).toHaveLength(2);
  await bank.restart('SIGTERM');
  await expect.poll(() => bank.requests).toHaveLength(4);
  expect((await bank.run({ message: 'hi' }, admin)).status).toBe(200);
  expect([await count(bank, 'status=running'), await count(bank, 'status=queued')]).toEqual([2, 2]);

  const [running] = (await bank.service.get('/runs?status=running', admin)).body.runs;
  await bank.service.post(`/runs/${running.run_id}/cancel`, undefined, admin);
  await expect.poll(() => count(bank, 'status=queued')).toBe(1);
});

test("approvals that expire together do not lock out, or hold up, their caller's new runs", async () => {
  const bank = await openBank({
    agents: { teller: agent({ tools: ['math'], approval: ['math'], approval_timeout_seconds: 0.3 }) },
    env: { MAX_CONCURRENT_RUNS: '1', SHUTDOWN_GRACE_SECONDS: '0' },
    model: (body, closed) =>
      body.messages.at(-1).role === 'tool' ? obeyOrHang({ messages: [{ content: 'hang' }] }, closed) : obey(body),
  });
  for (let i = 0; i < 4; i++) await bank.run({ message: calls(['math_add', { a: 1, b: i }]) });
  await expect.poll(() => count(bank, 'status=awaiting_approval')).toBe(0);
  const fresh = await bank.run({ message: 'hi', background: true });
  expect(fresh.status).toBe(202);
  for (let turn = 0; turn < 2 && (await bank.get(fresh.body.run_id)).status === 'queued'; turn++) {
    await expect.poll(() => count(bank, 'status=running')).toBe(1);
    const [running] = (await bank.service.get('/runs?status=running')).body.runs;
    await bank.service.post(`/runs/${running.run_id}/cancel`);
  }
  await bank.reaches(fresh.body.run_id, 'completed');
  expect(await count(bank, 'status=queued')).toBeGreaterThan(0);
});

test('a rotated token keeps its waiting runs, and a revoked one fails them before a decision is recorded', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank'] }) }, env: { ADMIN_TOKEN } });
  const { id, as } = await issue(bank, 'clerk');
  const [kept, failed] = [
    (await bank.run({ message: charge(1) }, as)).body,
    (await bank.run({ message: charge(2) }, as)).body,
  ];
  const approve = (run: any) =>
    bank.service.post(
      `/runs/${run.run_id}/approvals`,
      { decisions: [{ call_id: run.tool_calls[0].id, decision: 'approve' }] },
      admin,
    );

  const rotated = await bank.service.post(`/tokens/${id}/rotate`, undefined, admin);
  expect([rotated.status, rotated.body.id]).toEqual([201, id]);
  expect((await bank.service.get('/runs', as)).status).toBe(401);
  expect((await bank.service.get('/runs', { authorization: `Bearer ${rotated.body.token}` })).body.runs).toHaveLength(
    2,
  );
  expect((await approve(kept)).body.status).toBe('completed');

  await bank.service.request('DELETE', `/tokens/${id}`, undefined, admin);
  expect((await approve(failed)).body.error).toMatchObject({ status: 403, code: 'caller_revoked' });
  const { status, tool_calls } = (await bank.service.get(`/runs/${failed.run_id}`, admin)).body;
  expect([status, tool_calls[0].approval.decision]).toEqual(['failed', undefined]);
  expect((await bank.service.post(`/tokens/${id}/rotate`, undefined, admin)).status).toBe(404);
  expect(bank.effects()).toHaveLength(1);
});

test('a turn with too many calls fails before any is sent', async () => {
  const many = Array.from({ length: LIMITS.callsPerTurn + 1 }, () => ({ name: 'math_add', args: { a: 1, b: 1 } }));
  const bank = await openBank({ agents: { teller: agent({ tools: ['math'] }) }, model: () => ({ calls: many }) });
  const { error } = (await bank.run({ message: 'go' })).body;
  expect(error).toMatchObject({ code: 'too_many_calls', message: expect.stringContaining('1,000') });
  expect((await bank.get(error.run_id)).tool_calls).toEqual([]);
});

test('calls that are decided one by one, even at once, are all stored, and the replay does not grow with their square', async () => {
  const bank = await openBank({ agents: { teller: agent({ tools: ['math'], approval: ['math'] }) } });
  const sums = Array.from({ length: 70 }, (_, a): [string, object] => ['math_add', { a, b: 1 }]);
  const run = (await bank.run({ message: calls(...sums) })).body;
  const replies = await Promise.all(run.tool_calls.map((call: any) => bank.decide({ ...run, tool_calls: [call] })));
  expect(replies.filter((reply) => reply.status === 202)).toHaveLength(69);
  expect(statuses(await bank.get(run.run_id))).toEqual(Array(70).fill('ok'));
  const replay = await (await openStream(bank.service, `/runs/${run.run_id}/events`)).ended;
  expect(replay.filter((event) => event.type === 'approval.decided')).toHaveLength(70);
  expect(replay.filter((event) => event.type === 'run.awaiting_approval').length).toBeLessThan(30);
});

test("a server's calls take effect in the model's order, and only the read-only ones overlap", async () => {
  const bank = await openBank();
  const message = calls(
    ['bank_charge', { amount: 1, ms: 50 }],
    ['bank_mail'],
    ['bank_balance', { ms: 50 }],
    ['bank_balance', { ms: 50 }],
    ['bank_charge', { amount: 2 }],
  );
  const events = await (await openStream(bank.service, '/agents/teller/run', { message, stream: true })).ended;
  const steps = events
    .filter((event) => event.call)
    .map(({ type, call }) => (type === 'tool.started' ? '+' : '-') + call.tool_name);
  expect(steps.join(' ')).toBe('+charge -charge +mail -mail +balance +balance -balance -balance +charge -charge');
});
