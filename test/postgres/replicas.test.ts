import { expect, onTestFinished, test } from 'vitest';
import { agent, charge, FOREVER, obey, openStream, spawnBank, statuses } from '../runs/bank.js';
import { audit, eagerModel, LOAD_AGENTS, startLoad } from '../runs/load.js';
import { createDatabase, startPostgres } from '../support/postgres.js';
import type { Service } from '../support/service.js';

type Bank = Awaited<ReturnType<typeof spawnBank>>;

async function underLoad(env?: Record<string, string>) {
  const bank = await spawnBank({ agents: LOAD_AGENTS, model: eagerModel, replicas: 2, env });
  const live = [...bank.replicas];
  let turn = 0;
  const load = startLoad(() => live[turn++ % live.length]!);
  await moreEffects(bank);
  return { bank, live, load };
}

async function moreEffects(bank: Bank) {
  const before = bank.effects().length;
  await expect.poll(() => bank.effects().length, { timeout: 90_000 }).toBeGreaterThan(before + 30);
}

/** A background run whose call is in flight at this replica. */
async function inTool(bank: Bank, replica: Service, amount: number, ms = FOREVER) {
  const { body } = await replica.post('/agents/teller/run', { message: charge(amount, { ms }), background: true });
  await expect.poll(() => bank.effects().map((effect) => effect.amount)).toContain(amount);
  return body.run_id;
}

test('a run started on one replica is streamed from, approved on and cancelled from the other', async () => {
  let begin = () => {};
  const begun = new Promise<void>((resolve) => (begin = resolve));
  const long = '😀\u0000'.repeat(3000);
  async function* pieces() {
    await begun;
    yield* ['One ', long];
  }
  const bank = await spawnBank({
    agents: { careful: agent({ approval: ['bank'] }), teller: agent() },
    replicas: 2,
    model: (body) => ({ ...obey(body), ...(body.messages.at(-1).content === charge(1) && { pieces: pieces() }) }),
  });
  const [a, b] = bank.replicas as [Service, Service];
  const { body } = await a.post('/agents/careful/run', { message: charge(1), background: true });
  const stream = await openStream(b, `/runs/${body.run_id}/events`);
  await stream.until('run.started');
  await expect.poll(() => bank.requests).toHaveLength(1);
  begin();
  const events = await stream.ended;
  expect(events.map((event) => (event.type === 'message.delta' ? event.text : '')).join('')).toBe(`One ${long}`);
  const decisions = [{ call_id: events.at(-1).run.tool_calls[0].id, decision: 'approve' }];
  const replies = await Promise.all(
    [b, a].map((replica) => replica.post(`/runs/${body.run_id}/approvals`, { decisions })),
  );
  expect(replies.map((reply) => reply.status).sort((x, y) => x - y)).toEqual([200, 409]);
  expect(bank.effects()).toHaveLength(1);

  const runId = await inTool(bank, a, 2);
  expect((await b.post(`/runs/${runId}/cancel`)).body).toMatchObject({
    status: 'cancelled',
    tool_calls: [{ status: 'unknown' }],
  });
  await expect.poll(() => bank.effects('cancelled')).toHaveLength(1);
});

test('keys, threads, the queue and revoked tokens are shared by all replicas', async () => {
  const bank = await spawnBank({ replicas: 2, env: { ADMIN_TOKEN: 'admin-secret', MAX_CONCURRENT_RUNS: '1' } });
  const [a, b] = bank.replicas as [Service, Service];
  const admin = { authorization: 'Bearer admin-secret' };
  const run = (replica: Service, body: object, headers = {}) =>
    replica.post('/agents/teller/run', body, { ...admin, ...headers });
  const twins = await Promise.all(
    [a, b, a, b].map((replica) => run(replica, { message: charge(1) }, { 'idempotency-key': 'k' })),
  );
  const answered = twins.filter((reply) => reply.status !== 503);
  expect(new Set(answered.map((reply) => `${reply.body.run_id} ${reply.body.status}`)).size).toBe(1);
  expect(bank.effects()).toHaveLength(1);

  await run(a, { message: 'hang', thread_id: 't', background: true });
  expect((await run(b, { message: 'hi', thread_id: 't' })).body.error.code).toBe('thread_busy');
  // The first replica's one slot is taken, so the second does the work.
  expect((await run(a, { message: 'hi' }, { 'idempotency-key': 'other' })).body.message).toBe('You said: hi');

  const { id, token } = (await a.post('/tokens', { name: 'clerk' }, admin)).body;
  expect((await b.get('/agents', { authorization: `Bearer ${token}` })).status).toBe(200);
  await a.request('DELETE', `/tokens/${id}`, undefined, admin);
  expect((await b.get('/agents', { authorization: `Bearer ${token}` })).status).toBe(401);
});

test("a killed replica's runs continue on the other, with none lost and no effect repeated", async () => {
  const { bank, live, load } = await underLoad();
  const runId = await inTool(bank, live[1]!, -1);
  await live.pop()!.stop('SIGKILL');
  expect(statuses(await bank.reaches(runId, 'awaiting_approval'))).toEqual(['unknown', 'pending']);
  await audit(bank, bank.service, await load.stop());
});

test('a replica that wakes after its runs were taken over cannot write to them', async () => {
  const { bank, live, load } = await underLoad();
  const runId = await inTool(bank, live[1]!, -1, 5000);
  const paused = live.pop()!;
  paused.child.kill('SIGSTOP');
  onTestFinished(() => void paused.child.kill('SIGCONT'));
  const takenOver = await bank.reaches(runId, 'awaiting_approval');
  paused.child.kill('SIGCONT');
  live.push(paused);
  await moreEffects(bank);
  await audit(bank, paused, await load.stop());
  expect(await bank.get(runId)).toEqual(takenOver);
});

test('while the database is down the replicas report it and refuse runs, and then they recover', async () => {
  const server = await startPostgres();
  onTestFinished(() => server.remove());
  const { bank, live, load } = await underLoad({ DATABASE_URL: await createDatabase(server.url) });
  server.stop();
  for (const replica of live) {
    expect((await replica.get('/ready')).body.error).toMatchObject({
      status: 503,
      message: expect.stringContaining('database'),
    });
    expect((await replica.post('/agents/teller/run', { message: 'hi' })).body.error).toMatchObject({
      status: 503,
      code: 'storage_unavailable',
    });
    expect((await replica.get('/health')).status).toBe(200);
  }
  server.start();
  await moreEffects(bank);
  await audit(bank, bank.service, await load.stop());
  for (const replica of live) expect((await replica.get('/ready')).status).toBe(200);
});
