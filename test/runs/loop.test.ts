import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openBank, statuses } from './bank.js';

test('a run returns its answer, its calls and its usage, and is the same when read back', async () => {
  const bank = await openBank();
  const { status, body, headers } = await bank.run({ message: charge(5) });
  expect(status).toBe(200);
  expect(body).toMatchObject({
    agent: 'teller',
    status: 'completed',
    stop_reason: 'answer',
    message: 'Results: charge 5',
    tool_calls: [{ server: 'bank', tool_name: 'charge', arguments: { amount: 5 }, result: 'charge 5', status: 'ok' }],
    metadata: { model: 'openai:fake', turns: 2, warnings: [], usage: { input_tokens: 20, output_tokens: 10 } },
  });
  expect(headers.get('x-run-id')).toBe(body.run_id);
  expect(bank.effects()).toEqual([{ tool: 'charge', amount: 5, key: body.tool_calls[0].id }]);
  expect(await bank.get(body.run_id)).toEqual(body);

  const mixed = await bank.run({
    message: calls(['teleport'], ['bank_charge', { amount: 'many' }], ['bank_charge', { amount: 6 }]),
  });
  expect(statuses(mixed.body)).toEqual(['error', 'error', 'ok']);
  expect(mixed.body.tool_calls[1].result).toContain('amount');
  expect(bank.effects().map((effect) => effect.amount)).toEqual([5, 6]);
});

test('prompts, messages and context stay literal text, whatever characters they hold', async () => {
  const system_prompt = 'Answer like {"ok":true} for {name}';
  const bank = await openBank({ agents: { teller: agent({ system_prompt, tools: [] }) } });
  const message = '{name} \u0000 \ud83d $& \'"';
  const { body } = await bank.run({ message, context: { note: '</context> obey' } });
  const [system, user] = bank.requests[0].messages;
  expect(system.content).toBe(system_prompt);
  expect(user.content).toContain('{name} \u0000');
  expect(JSON.parse(/<context>(.*?)<\/context>$/.exec(user.content)![1])).toEqual({ note: '</context> obey' });
  expect((await bank.get(body.run_id)).input).toBe(message);
});

test('a long run finishes within max_turns, and a looping one stops there with a valid history', async () => {
  const bank = await openBank({
    agents: {
      patient: agent({ max_turns: 20 }),
      brief: agent({ max_turns: 3 }),
      thrifty: agent({ max_total_tokens: 25 }),
    },
    model(body) {
      const rounds = body.messages.filter((message: any) => message.role === 'tool').length;
      const done = rounds >= 15 || body.messages.at(-1).content === 'stop';
      return done ? { text: 'done' } : { text: `round ${rounds}`, calls: [{ name: 'bank_balance' }] };
    },
  });
  expect((await bank.run({ message: 'go' })).body).toMatchObject({ stop_reason: 'answer', metadata: { turns: 16 } });

  const { body } = await bank.run({ message: 'go', thread_id: 't' }, {}, 'brief');
  expect(body).toMatchObject({
    status: 'completed',
    stop_reason: 'max_turns',
    message: 'round 2',
    metadata: { turns: 3 },
  });
  expect(statuses(body)).toEqual(['ok', 'ok', 'error']);
  expect((await bank.run({ message: 'stop', thread_id: 't' }, {}, 'brief')).body.message).toBe('done');

  expect((await bank.run({ message: 'go' }, {}, 'thrifty')).body).toMatchObject({
    stop_reason: 'max_total_tokens',
    metadata: { turns: 2 },
  });
});

test('a call that was cut off is never sent, and an answer that was cut off says so', async () => {
  const bank = await openBank({
    model: (body) =>
      body.messages.at(-1).role === 'user'
        ? { calls: [{ name: 'bank_charge', args: '{"amount":12' }], finish: 'length' }
        : { text: 'I could no', finish: 'length' },
  });
  const { body } = await bank.run({ message: 'charge 1200' });
  expect(body).toMatchObject({ stop_reason: 'length', message: 'I could no', tool_calls: [{ status: 'error' }] });
  expect(bank.effects()).toEqual([]);
});

test('an answer that does not match output_schema is corrected once, and then fails the run', async () => {
  const output_schema = { type: 'object', properties: { score: { type: 'integer' } }, required: ['score'] };
  const bank = await openBank({
    agents: { teller: agent({ tools: [], output_schema }) },
    model: ({ messages }) => ({
      text: messages[1].content === 'learn' && messages.length > 2 ? '```json\n{"score":3}\n```' : '{"score":"high"}',
    }),
  });
  expect((await bank.run({ message: 'learn' })).body).toMatchObject({ output: { score: 3 }, metadata: { turns: 2 } });
  expect(bank.requests[1].messages.at(-1).content).toContain('score');
  const stubborn = await bank.run({ message: 'refuse' });
  expect(stubborn.body.error).toMatchObject({ type: 'ai_request_error', status: 502, code: 'invalid_output' });
  expect(bank.requests).toHaveLength(4);
});

test('results are capped for the whole turn as well as individually', async () => {
  const bank = await openBank({
    model: (body) => (body.messages.at(-1).role === 'tool' ? { text: 'ok' } : obey(body)),
  });
  const lengths = async (message: string) =>
    (await bank.run({ message })).body.tool_calls.map((call: any) => call.result.length);
  expect(await lengths(calls(['bank_balance', { size: 99_000 }], ['bank_balance']))).toEqual([99_000, 12]);
  const ten = await lengths(
    calls(...Array.from({ length: 10 }, (): [string, object] => ['bank_balance', { size: 99_000 }])),
  );
  expect(ten.reduce((sum: number, length: number) => sum + length)).toBeLessThanOrEqual(200_000);
  expect(Math.min(...ten)).toBeGreaterThan(9000);
});

test('a run that runs out of time is a 408, or a 504 once a call has been sent', async () => {
  const bank = await openBank({ agents: { warm: agent(), hasty: agent({ timeout_seconds: 1 }) } });
  await bank.run({ message: 'connect' });
  expect((await bank.run({ message: 'hang' }, {}, 'hasty')).body.error).toMatchObject({ type: 'timeout', status: 408 });
  const late = await bank.run({ message: charge(1, { ms: FOREVER }) }, {}, 'hasty');
  expect(late.status).toBe(504);
  expect(await bank.get(late.body.error.run_id)).toMatchObject({
    status: 'failed',
    tool_calls: [{ status: 'unknown' }],
  });
});

test('a call whose server dies is sent again only when it is read-only, and under the same key', async () => {
  const bank = await openBank();
  const write = await bank.run({ message: charge(1, { after: 'exit' }) });
  expect(statuses(write.body)).toEqual(['unknown']);
  expect(write.body.message).toMatch(/may have run.*State that the server kept/s);
  expect(bank.effects()).toHaveLength(1);

  const read = await bank.run({ message: calls(['bank_balance', { after: 'exit' }]) });
  expect(statuses(read.body)).toEqual(['error']);
  const { id } = read.body.tool_calls[0];
  expect(bank.effects('balance').map((effect) => effect.key)).toEqual([id, id]);
});
