import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openBank, openStream, spawnBank, statuses } from './bank.js';

const ask = (name: string, message: string): [string, object] => [`subagent_${name}`, { message }];
const boss = (more: object = {}) => agent({ tools: [], subagents: ['teller'], ...more });

test("a child run is journalled, uses its parent's slot, and counts in its usage", async () => {
  const bank = await openBank({ agents: { boss: boss(), teller: agent() }, env: { MAX_CONCURRENT_RUNS: '1' } });
  const { body } = await bank.run({ message: calls(ask('teller', charge(5))) });
  expect(body).toMatchObject({
    message: 'Results: Results: charge 5',
    metadata: { turns: 2, usage: { input_tokens: 40 } },
  });
  const [{ child_run_id }] = body.tool_calls;
  const child = await bank.get(child_run_id);
  expect(child).toMatchObject({
    agent: 'teller',
    status: 'completed',
    parent_run_id: body.run_id,
    tool_calls: [{ tool_name: 'charge' }],
  });
  const events = await (await openStream(bank.service, `/runs/${child_run_id}/events`)).ended;
  expect([events[0].type, events.at(-1).run]).toEqual(['run.started', child]);
});

test("children inherit their ancestors' approval patterns, and their calls are decided on the root, even after a crash", async () => {
  const bank = await spawnBank({
    agents: {
      chief: agent({ subagents: ['boss', 'teller'], approval: ['bank/charge'] }),
      boss: boss(),
      teller: agent(),
    },
  });
  const { body } = await bank.run({
    message: calls(ask('boss', calls(ask('teller', charge(5)))), ask('teller', calls(['bank_mail', { ms: 200 }]))),
  });
  expect(statuses(body)).toEqual(['running', 'ok', 'pending']);
  const { id, run_id } = body.tool_calls[2];
  const onChild = await bank.service.post(`/runs/${run_id}/approvals`, {
    decisions: [{ call_id: id, decision: 'approve' }],
  });
  expect(onChild.body.error).toMatchObject({ code: 'child_run', run_id: body.run_id });
  expect(bank.effects()).toEqual([]);

  await bank.recover();
  expect(statuses((await bank.decide(body)).body)).toEqual(['ok', 'ok', 'ok']);
  expect([bank.effects().length, bank.effects('mail').length]).toEqual([1, 1]);
});

test("cancelling a root reaches its child's call, after which that tool needs approval in the whole thread", async () => {
  const bank = await openBank({ agents: { boss: boss(), teller: agent() } });
  const { body } = await bank.run({
    message: calls(ask('teller', charge(1, { ms: FOREVER }))),
    thread_id: 't',
    background: true,
  });
  await expect.poll(() => bank.effects()).toHaveLength(1);
  const cancelled = (await bank.service.post(`/runs/${body.run_id}/cancel`)).body;
  expect(statuses(cancelled)).toEqual(['error', 'unknown']);
  expect((await bank.get(cancelled.tool_calls[0].child_run_id)).status).toBe('cancelled');
  await expect.poll(() => bank.effects('cancelled')).toHaveLength(1);

  const again = (await bank.run({ message: calls(ask('teller', charge(1))), thread_id: 't' })).body;
  expect(again.tool_calls[1]).toMatchObject({ status: 'pending', approval: { cause: 'unknown_outcome' } });
});

test("a child's failure tells its parent what it had done, and a parent's budget stops its child", async () => {
  const bank = await openBank({
    agents: { boss: boss(), thrifty: boss({ max_total_tokens: 30 }), teller: agent() },
    model: (body) => (body.messages.at(-1).content === 'charge 5' ? { fail: { status: 400 } } : obey(body)),
  });
  const { body } = await bank.run({ message: calls(ask('teller', charge(5))) });
  expect(body).toMatchObject({ status: 'completed', message: expect.stringMatching(/failed.*It called charge.*ok/s) });

  const spent = (await bank.run({ message: calls(ask('teller', charge(6))) }, {}, 'thrifty')).body;
  expect([spent.stop_reason, (await bank.get(spent.tool_calls[0].child_run_id)).stop_reason]).toEqual([
    'max_total_tokens',
    'max_total_tokens',
  ]);
  expect(bank.effects()).toHaveLength(1);
});

test('a run that goes over budget while a child is held for approval ends, and asks for no approval', async () => {
  const bank = await openBank({
    agents: { boss: boss({ max_total_tokens: 50 }), teller: agent({ approval: ['bank/charge'] }) },
  });
  const { body } = await bank.run({
    message: calls(ask('teller', charge(5)), ask('teller', calls(['bank_mail', { ms: 300 }]))),
  });
  expect(body).toMatchObject({ status: 'completed', stop_reason: 'max_total_tokens' });
  expect(statuses(body)).toEqual(['error', 'ok']);
  expect(bank.effects()).toEqual([]);
});

test('cycles are refused, and delegation is limited to five levels', async () => {
  const chain = Array.from({ length: 7 }, (_, n) => [`a${n}`, boss({ subagents: n < 6 ? [`a${n + 1}`] : [] })]);
  const bank = await openBank({
    agents: { ...Object.fromEntries(chain), ping: boss({ subagents: ['pong'] }), pong: boss({ subagents: ['ping'] }) },
    model: (body) =>
      body.messages.at(-1).role === 'user'
        ? { calls: [{ name: body.tools[0].function.name, args: { message: 'go' } }] }
        : obey(body),
  });
  expect((await bank.run({ message: 'go' })).body.message).toMatch(/^(Results: ){6}.*5 agents deep/);
  expect((await bank.run({ message: 'go' }, {}, 'ping')).body.error).toMatchObject({
    type: 'agent_config_error',
    message: expect.stringContaining('pong'),
  });
});
