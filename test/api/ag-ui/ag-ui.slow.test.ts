import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { agent, charge, obey, openBank, spawnBank } from '../../runs/bank.js';
import { book } from '../../runs/forms.js';
import { askingServer, form, link, SCHEMA } from '../../tools/servers/asking.js';
import { agUi } from './client.js';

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
