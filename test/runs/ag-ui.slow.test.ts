import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { agent, calls, charge, obey, openBank, spawnBank } from './bank.js';
import { book } from './forms.js';
import { askingServer, form, link, SCHEMA } from '../tools/servers/asking.js';
import { agUi } from '../api/ag-ui/client.js';

test('a conversation goes on after a disconnect in mid-answer and after a kill, and the call is made once', async () => {
  const gate = new EventEmitter();
  async function* slowly() {
    const opened = once(gate, 'open');
    yield 'Once ';
    await opened;
    yield 'upon a time.';
  }
  const bank = await spawnBank({
    agents: { teller: agent({ approval: ['bank/charge'] }) },
    model: (body) => (body.messages.at(-1).content === 'story' ? { thinking: 'Hm.', pieces: slowly() } : obey(body)),
  });
  const chat = agUi(bank);
  const story = ['user: story', 'reasoning: Hm.', 'assistant: Once upon a time.'];
  async function interruptStory() {
    const told = chat.say('story').catch(() => {});
    await expect.poll(() => chat.lines().at(-1)).toBe('assistant: Once ');
    return { told };
  }

  const first = await interruptStory();
  chat.agent.abortRun();
  await first.told;
  const reconnected = chat.run();
  await expect.poll(chat.types).toContain('MESSAGES_SNAPSHOT');
  gate.emit('open');
  await reconnected;
  expect([chat.lines(), bank.requests.length]).toEqual([story, 1]);

  await chat.say(charge(5));
  await bank.restart();
  const reloaded = agUi(bank);
  await reloaded.run();
  expect(reloaded.agent.pendingInterrupts).toEqual(chat.agent.pendingInterrupts);
  await Promise.all([chat.resume({ approved: true }), reloaded.resume({ approved: true })]);
  expect(chat.lines().slice(-2)).toEqual(['tool: charge 5', 'assistant: Results: charge 5']);
  expect(reloaded.lines()).toEqual(chat.lines());

  const second = await interruptStory();
  await bank.recover();
  await second.told;
  const recovered = chat.run();
  await expect.poll(() => gate.listenerCount('open')).toBe(2);
  gate.emit('open');
  await recovered;
  expect(chat.lines().slice(-3)).toEqual(story);
  expect(bank.effects()).toHaveLength(1);
});

test.each(['2025', '2026'] as const)("a %s server's form and link are interrupts", async (revision) => {
  const bank = await openBank({ server: (await askingServer(revision)).block });
  const chat = agUi(bank);
  const { outcome } = await chat.say(book([{ who: form('Who?') }, { pay: link() }]));
  expect(outcome.interrupts).toMatchObject([{ reason: 'input_required', responseSchema: SCHEMA }]);
  expect(await chat.resume({ seats: 1 })).toMatchObject({ type: 'RUN_ERROR', code: 'invalid_content' });
  expect((await chat.resume({ name: 'Ann', seats: 1 })).outcome.interrupts).toMatchObject([
    { reason: 'confirmation', metadata: { url: link().params.url } },
  ]);
  expect((await chat.resume(true)).outcome).toEqual({ type: 'success' });
  expect(chat.lines().slice(1)).toEqual([
    'assistant: bank/book',
    expect.stringMatching(/^tool: .*Ann.*pay.*accept/),
    expect.stringMatching(/^assistant: Results/),
  ]);
});

test('an answer that its schema rejects is taken back, and the accepted one is the result', async () => {
  const answers = ['{"total":"none"}', '{"total":3}'];
  const output_schema = { type: 'object', properties: { total: { type: 'number' } }, required: ['total'] };
  const bank = await openBank({
    agents: { teller: agent({ tools: [], output_schema }) },
    model: () => ({ text: answers.shift() }),
  });
  const chat = agUi(bank);
  expect((await chat.say('sum')).result).toEqual({ total: 3 });
  expect(chat.lines()).toEqual(['user: sum', 'assistant: {"total":3}']);
});

test("a subagent's call is an interrupt, and an outage after its approval is announced and waited out", async () => {
  let isDown = true;
  const bank = await openBank({
    agents: { teller: agent({ tools: [], subagents: ['clerk'] }), clerk: agent({ approval: ['bank/charge'] }) },
    model: (body) => (isDown && body.messages.at(-1).role === 'tool' ? { fail: { status: 503 } } : obey(body)),
  });
  const chat = agUi(bank);
  const { outcome, metadata } = await chat.say(calls(['subagent_clerk', { message: charge(5) }]));
  expect(outcome.interrupts).toMatchObject([{ message: 'Allow the call to bank/charge?' }]);
  expect((await chat.resume({ approved: true })).metadata).toMatchObject({ status: 'queued' });
  expect(chat.lines().at(-1)).toContain('waiting out an outage');

  isDown = false;
  await bank.reaches(metadata.run_id, 'completed');
  expect((await chat.run()).metadata).toMatchObject({ status: 'completed', stop_reason: 'answer' });
  expect([chat.lines().at(-1), bank.effects().length]).toEqual(['assistant: Results: Results: charge 5', 1]);
  expect(chat.lines().join()).not.toContain('outage');
});

test('a message that was refused, or whose run is gone, is not sent by a later request', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/mail'] }) } });
  const chat = agUi(bank);
  await chat.say(calls(['bank_mail']));
  const approval = chat.resumeWith({ approved: true });
  chat.agent.pendingInterrupts = [];
  expect((await chat.say(charge(1))).code).toBe('thread_busy');
  await chat.run(approval);
  expect(chat.lines().filter((line) => line.startsWith('user'))).toHaveLength(1);

  await chat.say(charge(2));
  await bank.service.request('DELETE', '/threads/chat');
  await bank.sql('delete from idempotency_keys');
  await chat.run();
  expect([bank.effects().map(({ amount }) => amount), (await bank.service.get('/runs')).body.runs]).toEqual([[2], []]);
});

test('a client that still holds an answered interrupt, after its run failed, can send a new message', async () => {
  const bank = await openBank({
    agents: { teller: agent({ approval: ['bank/charge'] }) },
    model: (body) => (body.messages.at(-1).role === 'tool' ? { fail: { status: 400 } } : obey(body)),
  });
  const chat = agUi(bank);
  await chat.say(charge(5));
  expect((await chat.resume({ approved: true })).type).toBe('RUN_ERROR');
  await chat.say('hello', chat.resumeWith({ approved: true }));
  expect([chat.lines().slice(-2), bank.effects().length]).toEqual([['user: hello', 'assistant: You said: hello'], 1]);
});
