import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RunTree } from '../../src/runs/journal/tree.js';
import { retryWait } from '../../src/runs/waits/outages.js';
import { connect } from '../api/mcp/clients.js';
import { writeFiles } from '../support/workspace.js';
import { agent, calls, charge, obey, openBank, openStream, statuses } from './bank.js';

const gated = (more?: object) => ({ teller: agent({ approval: ['bank/charge'], ...more }) });
const key = { 'idempotency-key': 'k' };
/** The provider asks for a longer pause than a model call waits out by itself, so each call makes one request. */
const OUTAGE = { fail: { status: 503, headers: { 'retry-after': '21' } } };

/** Returns a function that moves the service's clock. Start no run after that, because run ids never go back in time. */
function movableClock() {
  const now = Date.now.bind(Date);
  let ahead = 0;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + ahead);
  onTestFinished(() => spy.mockRestore());
  return (seconds: number) => void (ahead += seconds * 1000);
}

/** A model that is down, while `state.down` is set, for the requests that `when` matches. */
function flaky(when: (last: any) => boolean = () => true) {
  const state = { down: true };
  return { state, model: (body: any) => (state.down && when(body.messages.at(-1)) ? OUTAGE : obey(body)) };
}
const afterTool = (last: any) => last.role === 'tool';

test('a background run waits out an outage across a restart, holds no slot, and repeats no call', async () => {
  const skip = movableClock();
  const { state, model } = flaky(afterTool);
  const bank = await openBank({ model, env: { MAX_CONCURRENT_RUNS: '1' } });
  const events = await (
    await openStream(bank.service, '/agents/teller/run', { message: charge(1), background: true, stream: true })
  ).ended;
  const { type, run } = events.at(-1);
  expect([type, run.status, run.attention]).toEqual(['run.retrying', 'queued', []]);
  expect(run.retry).toMatchObject({ attempts: 1, last_error: { type: 'ai_request_error', status: 502 } });
  expect(Date.parse(run.retry.next_at) - Date.parse(events.at(-1).at)).toBeGreaterThanOrEqual(21_000);
  expect((await bank.run({ message: 'hi' })).status).toBe(200);

  await bank.restart('SIGTERM');
  expect(await bank.get(run.run_id)).toEqual(run);
  state.down = false;
  skip(23);
  const done = await bank.reaches(run.run_id, 'completed');
  expect([done.retry, done.message, bank.effects().length]).toEqual([
    undefined,
    expect.stringContaining('Results: charge 1'),
    1,
  ]);
});

test('a run fails as retryable after retry_for_seconds, at once if that is 0, and for good on a refused request', async () => {
  const skip = movableClock();
  const chat = (more: object) => agent({ tools: [], ...more });
  const bank = await openBank({
    agents: { patient: chat({ retry_for_seconds: 30 }), hasty: chat({ retry_for_seconds: 0 }) },
    model: (body) => (body.messages.at(-1).content === 'bad' ? { fail: { status: 400 } } : OUTAGE),
  });
  const start = async (name: string, message = 'hi') =>
    (await bank.run({ message, background: true }, {}, name)).body.run_id;
  expect(await bank.reaches(await start('hasty'), 'failed')).toMatchObject({ retryable: true, attention: ['failed'] });
  expect(await bank.reaches(await start('patient', 'bad'), 'failed')).toMatchObject({ retryable: false });
  const id = await start('patient');
  await bank.reaches(id, 'queued');
  skip(31);
  expect(await bank.reaches(id, 'failed')).toMatchObject({ retryable: true, error: { type: 'ai_request_error' } });
});

test('the pause grows from 1 s to 60 s with jitter, honours Retry-After, and never passes the deadline', () => {
  const error = { type: 'ai_request_error', status: 502, message: '' } as const;
  const seconds = (attempts: number, retryAfter?: number, limit = 3600) =>
    retryWait({ retry: attempts ? { attempts, since: Date.now() } : undefined } as any, error, retryAfter, limit)
      ?.seconds;
  fc.assert(
    fc.property(fc.nat(2000), fc.nat(600), (attempts, retryAfter) => {
      const least = Math.min(2 ** attempts, 30);
      expect(seconds(attempts)).toBeGreaterThanOrEqual(least);
      expect(seconds(attempts)).toBeLessThanOrEqual(2 * least);
      expect(seconds(attempts, retryAfter)).toBeGreaterThanOrEqual(retryAfter);
      expect(seconds(attempts, 0, 0.5)).toBeLessThanOrEqual(0.5);
    }),
    { seed: 1, numRuns: 50 },
  );
  expect(new Set([seconds(3, 20), seconds(3, 20), seconds(3, 20)]).size).toBe(3);
  expect(seconds(0, 4000)).toBeUndefined();
});

test('a caller who waits gets the error, and the same key or a retry continues the run without repeating its call', async () => {
  const { state, model } = flaky(afterTool);
  const bank = await openBank({ model });
  const keyed = await bank.run({ message: charge(1) }, key);
  const plain = await bank.run({ message: charge(2) });
  expect([keyed.status, plain.status]).toEqual([502, 502]);
  const [keyedId, plainId] = [keyed.body.error.run_id, plain.body.error.run_id];
  expect(await bank.get(keyedId)).toMatchObject({ status: 'failed', retryable: true });
  expect((await bank.retry(plainId)).status).toBe(502);

  state.down = false;
  const repeats = await Promise.all([1, 2, 3].map(() => bank.run({ message: charge(1) }, key)));
  expect(repeats.map(({ body }) => [body.run_id, body.status])).toEqual(Array(3).fill([keyedId, 'completed']));
  const events = await (await openStream(bank.service, `/runs/${plainId}/retry`, { stream: true })).ended;
  expect(events.at(-1).run).toMatchObject({ run_id: plainId, message: 'Results: charge 2', attention: [] });
  expect(bank.effects().map(({ amount }) => amount)).toEqual([1, 2]);
  const replay = await (await openStream(bank.service, `/runs/${plainId}/events`)).ended;
  expect(replay.filter((event) => event.run).map((event) => event.type)).toEqual(['run.completed']);
});

test('a retry is refused unless the run failed, is the last of its thread, and was not sent again', async () => {
  const { state, model } = flaky();
  const bank = await openBank({ model, agents: { teller: agent({ tools: [] }) } });
  const fail = async (body: object, headers?: Record<string, string>) =>
    (await bank.run(body, headers)).body.error.run_id;
  const movedOn = await fail({ message: 'charge every customer', thread_id: 't' });
  const resent = await fail({ message: 'b', context: { x: 1, y: 2 } }, key);
  state.down = false;
  const later = (await bank.run({ message: 'what time is it?', thread_id: 't' })).body;
  await bank.run({ context: { y: 2, x: 1 }, message: 'b', background: true });

  const refusal = async (id: string) => (await bank.retry(id)).body.error;
  expect(await refusal(movedOn)).toMatchObject({ status: 409, code: 'thread_moved_on' });
  expect(await refusal(resent)).toMatchObject({ status: 409, code: 'superseded' });
  expect(await refusal(later.run_id)).toMatchObject({ status: 409, code: 'not_retryable' });
  expect((await bank.run({ message: 'b', context: { x: 1, y: 2 } }, key)).body.error).toMatchObject({
    status: 502,
    run_id: resent,
  });
  expect(bank.requests.at(2).messages.slice(1)).toMatchObject([
    { role: 'user', content: 'charge every customer' },
    { role: 'assistant', content: expect.stringContaining('The request above failed') },
    { role: 'user', content: 'what time is it?' },
  ]);
});

test('a run that failed because MCP_ENABLED was false cannot be retried', async () => {
  const env: Record<string, string> = {};
  const bank = await openBank({ agents: gated(), env });
  const waiting = (await bank.run({ message: charge(1) })).body;
  await bank.restart('SIGTERM', () => (env.MCP_ENABLED = 'false'));
  expect((await bank.decide(waiting)).body.error.type).toBe('mcp_configuration_error');
  await bank.restart('SIGTERM', () => delete env.MCP_ENABLED);
  expect((await bank.retry(waiting.run_id)).body.error).toMatchObject({ status: 409, code: 'not_retryable' });
  expect(bank.effects()).toEqual([]);
});

test('a retry gives a run that timed out a new time limit, and asks again for an answer that missed its schema', async () => {
  const answers = ['hang', 'no', 'still no', '{"ok": true}'];
  const bank = await openBank({
    agents: { teller: agent({ tools: [], timeout_seconds: 0.4, output_schema: { type: 'object' } }) },
    model: () => {
      const text = answers.shift();
      return text === 'hang' ? new Promise(() => {}) : { text };
    },
  });
  const { error } = (await bank.run({ message: 'hi' })).body;
  expect(error.type).toBe('timeout');
  expect((await bank.retry(error.run_id)).body.error.code).toBe('invalid_output');
  expect((await bank.retry(error.run_id)).body.output).toEqual({ ok: true });
});

test("a child's outage makes a background root wait, and reaches the parent's model if the caller waits", async () => {
  const skip = movableClock();
  const { state, model } = flaky((last) => last.role === 'tool' && last.content.startsWith('charge'));
  const bank = await openBank({
    model,
    agents: { boss: agent({ tools: [], subagents: ['teller'] }), teller: agent() },
  });
  const delegate = (amount: number) => calls(['subagent_teller', { message: charge(amount) }]);
  expect((await bank.run({ message: delegate(1) })).body).toMatchObject({
    status: 'completed',
    attention: ['tool_error'],
  });
  const { run_id } = (await bank.run({ message: delegate(2), background: true })).body;
  await bank.reaches(run_id, 'queued');
  state.down = false;
  skip(23);
  expect((await bank.reaches(run_id, 'completed')).message).toBe('Results: Results: charge 2');
  expect(bank.effects()).toHaveLength(2);
});

test.each([false, true])(
  'an approved call is sent once when its server is back (skip_unavailable: %s)',
  async (skip_unavailable) => {
    const skip = movableClock();
    const bank = await openBank({ agents: gated({ skip_unavailable }), server: { scope: 'run' } });
    const waiting = (await bank.run({ message: charge(1) })).body;
    writeFiles(bank.dir, { 'ledger.down': '' });
    const { status, body } = await bank.decide(waiting);
    expect([status, body.status, body.retry.attempts]).toEqual([202, 'queued', 1]);
    expect(body.tool_calls[0].approval.decision).toBe('approve');
    rmSync(join(bank.dir, 'ledger.down'));
    skip(10);
    expect(statuses(await bank.reaches(waiting.run_id, 'completed'))).toEqual(['ok']);
    expect(bank.effects()).toHaveLength(1);
  },
);

test('a retry sends an approved call of a child, and asks again if the approval has lapsed', async () => {
  const skip = movableClock();
  const boss = agent({ tools: [], subagents: ['teller'], retry_for_seconds: 0.001 });
  const bank = await openBank({ agents: { boss, ...gated({ approval_timeout_seconds: 100 }) } });
  const start = async (amount: number) =>
    (await bank.run({ message: calls(['subagent_teller', { message: charge(amount) }]) })).body;
  const runs = [await start(1), await start(2)];
  const bankState = async () => (await bank.service.get('/agents/teller')).body.ready;
  writeFiles(bank.dir, { 'agents/mcp_servers.yaml': 'servers: {' });
  await expect.poll(bankState).toBe(false);
  for (const run of runs)
    await bank.decide(run, { decision: 'approve', arguments: { amount: 10 + runs.indexOf(run) } });
  for (const run of runs) expect((await bank.reaches(run.run_id, 'failed')).retryable).toBe(true);
  writeFiles(bank.dir, { 'agents/mcp_servers.yaml': { servers: { bank: bank.block } } });
  await expect.poll(bankState).toBe(true);

  expect((await bank.retry(runs[0].run_id)).body.message).toContain('charge 10');
  skip(101);
  const again = (await bank.retry(runs[1].run_id)).body;
  expect(again.tool_calls[1]).toMatchObject({ status: 'pending', arguments: { amount: 11 } });
  expect((await bank.decide(again)).body.status).toBe('completed');
  expect(bank.effects().map(({ amount }) => amount)).toEqual([10, 11]);
});

test("no call is sent while its agent's file is broken or absent, and a gate in the fixed file applies", async () => {
  const skip = movableClock();
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const bank = await openBank({
    agents: { teller: agent(), gone: agent() },
    model: (body) => released.then(() => obey(body)),
  });
  const waits = bank.run({ message: charge(1) });
  const background = (await bank.run({ message: charge(2), background: true })).body.run_id;
  const orphan = (await bank.run({ message: charge(3), background: true }, {}, 'gone')).body.run_id;
  await expect.poll(() => bank.requests).toHaveLength(3);
  rmSync(join(bank.dir, 'agents/gone.json'));
  writeFiles(bank.dir, { 'agents/teller.json': JSON.stringify(gated().teller).slice(0, -1) });
  await expect.poll(async () => (await bank.service.get('/agents/teller')).body.ready).toBe(false);
  release();
  expect((await bank.reaches(background, 'queued')).retry.last_error.type).toBe('agent_config_error');
  await bank.reaches(orphan, 'queued');

  writeFiles(bank.dir, { 'agents/teller.json': gated().teller });
  expect((await waits).body.status).toBe('awaiting_approval');
  skip(31);
  await bank.reaches(background, 'awaiting_approval');
  expect(await bank.reaches(orphan, 'failed')).toMatchObject({ retryable: false, error: { code: 'agent_removed' } });
  expect(bank.effects()).toEqual([]);
});

test('/v1 and MCP name a run that is waiting out an outage', async () => {
  const bank = await openBank({ model: () => OUTAGE, agents: { teller: agent({ tools: [] }) } });
  const { run_id } = (await bank.run({ message: 'hi', background: true }, key)).body;
  await bank.reaches(run_id, 'queued');
  expect((await bank.run({ message: 'hi' }, key)).status).toBe(202);
  const text = expect.stringMatching(new RegExp(`${run_id} is waiting out an outage`));
  const completion = await bank.service.post(
    '/v1/chat/completions',
    { model: 'teller', messages: [{ role: 'user', content: 'hi' }] },
    key,
  );
  const mcp = await connect('2025', `${bank.service.url}/mcp`);
  const result = await mcp.call('run_teller', { message: 'hi', idempotency_key: 'k' });
  expect([completion.body.choices[0].message.content, result.content]).toEqual([text, [{ type: 'text', text }]]);
});

test('a stream that a shutdown cuts ends with a frame that says how to go on', async () => {
  const bank = await openBank({ agents: gated() });
  const { run_id } = (await bank.run({ message: charge(1) })).body;
  const last = (await (await openStream(bank.service, `/runs/${run_id}/events`)).ended).at(-1).id;
  const stream = await openStream(bank.service, `/runs/${run_id}/events`, undefined, { 'last-event-id': String(last) });
  await bank.service.stop();
  const message = expect.stringContaining(`Last-Event-ID to GET /runs/${run_id}/events`);
  expect(await stream.ended).toMatchObject([{ type: 'run.interrupted', code: 'shutting_down', message }]);
});

test('a run fails as agent_removed once a subagent that it started with has been removed for 30 s', async () => {
  const skip = movableClock();
  const chat = (...subagents: string[]) => agent({ tools: [], subagents });
  const bank = await openBank({
    agents: { boss: chat('teller'), teller: chat() },
    model: () => OUTAGE,
  });
  const { run_id } = (await bank.run({ message: 'hi', background: true })).body;
  await bank.reaches(run_id, 'queued');
  writeFiles(bank.dir, { 'agents/boss.json': chat() });
  rmSync(join(bank.dir, 'agents/teller.json'));
  await expect.poll(async () => (await bank.service.get('/agents/teller')).status).toBe(404);
  skip(31);
  await expect.poll(async () => (await bank.get(run_id)).error?.code).toBe('agent_removed');
});

test("an approved delegation keeps its approval while the child's server cannot be read", async () => {
  const skip = movableClock();
  const boss = agent({ tools: [], subagents: ['teller'], approval: ['subagent'], skip_unavailable: true });
  const bank = await openBank({ agents: { boss, teller: agent() } });
  const waiting = (await bank.run({ message: calls(['subagent_teller', { message: charge(1) }]) })).body;
  const isReady = async () => (await bank.service.get('/agents/teller')).body.ready;
  writeFiles(bank.dir, { 'agents/mcp_servers.yaml': 'servers: {' });
  await expect.poll(isReady).toBe(false);
  expect((await bank.decide(waiting)).body.status).toBe('queued');
  writeFiles(bank.dir, { 'agents/mcp_servers.yaml': { servers: { bank: bank.block } } });
  await expect.poll(isReady).toBe(true);
  skip(10);
  expect((await bank.reaches(waiting.run_id, 'completed')).message).toBe('Results: Results: charge 1');
});

test('a decision waits for a servers file that may be half-written, and a call that was held stays held after a retry', async () => {
  const skip = movableClock();
  const bank = await openBank();
  const lost = (await bank.run({ message: charge(1, { after: 'exit' }) })).body;
  const hold = async (context: object) => (await bank.run({ message: charge(1, { after: 'exit' }), context })).body;
  const [denied, failed] = [await hold({ n: 1 }), await hold({ n: 2 })];
  const save = async (args: string[], description: string) => {
    writeFiles(bank.dir, {
      'agents/mcp_servers.yaml': { servers: { bank: { ...bank.block, args } } },
      'agents/teller.json': agent({ description }),
    });
    await expect.poll(async () => (await bank.service.get('/agents/teller')).body.description).toBe(description);
  };
  await save([], 'half');
  const denial = bank.decide(denied, { decision: 'deny' });
  await save(bank.block.args, 'whole');
  expect.soft((await denial).body.status).toBe('completed');

  await save([], 'moved');
  skip(6);
  expect((await bank.decide(failed)).body.error.code).toBe('server_changed');
  await save(bank.block.args, 'back');
  await bank.resolve(lost, 'did_not_run');
  expect(statuses((await bank.retry(failed.run_id)).body)).toEqual(['pending']);
});

test("an attempt that the model broke off does not count against the run's time limit", () => {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const tree = RunTree.of([
    { type: 'run.started', at: 0, accepted: {} },
    { type: 'run.claimed', at: 0 },
    { type: 'model.discarded', at: 90_000, usage },
    { type: 'wait.started', at: 90_000, kind: 'retry' },
    { type: 'run.waiting', at: 90_000 },
  ] as any);
  expect(tree.root.workedMs).toBe(0);
});
