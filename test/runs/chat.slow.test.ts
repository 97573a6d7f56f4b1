import { once } from 'node:events';
import { validateUIMessages } from 'ai';
import { expect, test } from 'vitest';
import { openChat, respond, shown } from '../api/ai-sdk/client.js';
import { agent, calls, charge, FOREVER, obey, openBank, spawnBank } from './bank.js';

const api = ({ service }: { service: { url: string } }) => `${service.url}/agents/teller/chat`;

test('a chat goes on after a kill in mid-answer, and its message and its answer still count once', async () => {
  let attempts = 0;
  async function* cutOff(closed: AbortSignal) {
    yield 'It was';
    await once(closed, 'abort');
  }
  const bank = await spawnBank({
    agents: { teller: agent({ tools: ['bank', 'ask_user'] }) },
    model(body, closed) {
      if (body.messages.at(-1).role !== 'tool') return obey(body);
      return attempts++ === 0 ? { pieces: cutOff(closed) } : { text: 'Charged.' };
    },
  });
  const first = openChat(api(bank), 'main');
  await first.sendMessage({ text: calls(['bank_charge', { amount: 1 }], ['ask_user_ask', { question: 'Which?' }]) });
  const answering = first.sendMessage({ text: 'Blue' });
  await expect.poll(() => shown(first.lastMessage)).toContain('It was');
  await bank.recover('SIGKILL');
  await answering;
  expect(first.status).toBe('error');

  for (const length of [1, 3]) {
    const again = openChat(api(bank), 'main', {}, first.messages.slice(0, length));
    await again.sendMessage();
    expect([again.lastMessage!.id, shown(again.lastMessage).at(-1)]).toEqual([first.lastMessage!.id, 'Charged.']);
  }
  expect([(await bank.service.get('/runs')).body.runs.length, bank.effects().length]).toEqual([1, 1]);
});

test('a rejected answer is withdrawn, and an outage after an approval is announced', async () => {
  const answers = ['Nope', '{"ok":true}'];
  const bank = await openBank({
    agents: { teller: agent({ approval: ['bank'], output_schema: { type: 'object' } }) },
    model(body) {
      const { role, content } = body.messages.at(-1);
      if (role === 'tool') return { fail: { status: 503, headers: { 'retry-after': '600' } } };
      return content.startsWith('[') ? obey(body) : { text: answers.shift() };
    },
  });
  const chat = openChat(api(bank), 'main');
  await chat.sendMessage({ text: 'In JSON' });
  expect([shown(chat.lastMessage), chat.lastMessage!.metadata.output]).toEqual([['{"ok":true}'], { ok: true }]);
  expect(shown((await bank.service.get('/agents/teller/chat/main')).body.messages[1])).toEqual(['{"ok":true}']);

  await chat.sendMessage({ text: calls(['bank_mail']) });
  await chat.addToolApprovalResponse({ id: (chat.lastMessage!.parts.at(-1) as any).approval.id, approved: true });
  await expect
    .poll(() => shown(chat.lastMessage), { timeout: 60_000 })
    .toEqual(['bank/mail output-available', expect.stringContaining('waiting out an outage')]);
});

test('an edit is refused by whichever way it comes, and a failed run is retried once', async () => {
  let isDown = true;
  const bank = await openBank({
    model: (body) => (isDown && body.messages.at(-1).role === 'tool' ? { fail: { status: 400 } } : obey(body)),
  });
  const post = (id: string, message: object, trigger?: string) =>
    bank.service.post('/agents/teller/chat', { id, messages: [message], trigger });
  const edited = (message: object) => ({ ...message, parts: [{ type: 'text', text: charge(9) }] });
  const chat = openChat(api(bank), 'main');
  await chat.sendMessage({ text: charge(1) });
  expect(chat.status).toBe('error');
  isDown = false;
  const sent = chat.messages[0]!;
  await bank.run({ message: 'By REST', thread_id: 'rest' });
  const [loaded] = (await bank.service.get('/agents/teller/chat/rest')).body.messages;

  for (const trigger of ['submit-message', 'regenerate-message']) {
    expect((await post('main', edited(sent), trigger)).body.error.code).toBe('message_changed');
    expect((await post('rest', edited(loaded), trigger)).body.error.code).toBe('message_changed');
    expect((await post('main', loaded, trigger)).body.error.message).toContain('belongs to another thread');
  }
  const replies = await Promise.all([1, 2].map(() => post('main', sent, 'regenerate-message')));
  // The slower request is refused if the run has completed by then.
  for (const { text } of replies) expect(text).toMatch(/"status":"completed"|not_regenerable/);
  expect(bank.effects()).toMatchObject([{ amount: 1 }]);
});

test("a call is confirmed after a subagent's question, and one that an approver decides is shown on resuming", async () => {
  const model = new EventTarget();
  async function* slowly() {
    yield 'Not ';
    await once(model, 'go');
    yield 'mailed.';
  }
  const bank = await openBank({
    agents: {
      teller: agent({ approval: ['bank'], subagents: ['clerk'] }),
      clerk: agent({ tools: ['bank', 'ask_user'] }),
    },
    model: (body) => (body.messages.at(-1).content.includes('No mail') ? { pieces: slowly() } : obey(body)),
  });
  const chat = openChat(api(bank), 'main');
  const question = calls(['ask_user_ask', { question: 'Which?' }]);
  await chat.sendMessage({
    text: calls(['subagent_clerk', { message: question }], ['subagent_clerk', { message: charge(1) }]),
  });
  expect(shown(chat.lastMessage)).toEqual(expect.arrayContaining(['Which?', 'bank/charge approval-requested']));
  await chat.sendMessage({ text: 'Blue' });
  await respond(chat, true);
  expect(shown(chat.lastMessage).at(-1)).toBe('Results: Results: Blue | Results: charge 1');

  await chat.sendMessage({ text: calls(['bank_mail']) });
  const run = await bank.get(chat.lastMessage!.metadata.run_id);
  await bank.decide(run, { decision: 'deny', reason: 'No mail' }, { background: true });
  const resuming = chat.resumeStream();
  await expect.poll(() => shown(chat.lastMessage)).toEqual(['bank/mail output-denied', 'Not ']);
  model.dispatchEvent(new Event('go'));
  await resuming;
  await validateUIMessages({ messages: chat.messages });
  expect([chat.status, chat.messages.length, bank.effects('mail')]).toEqual(['ready', 6, []]);
});

test('a history that is long, or holds refused messages, does not stop a chat', async () => {
  const bank = await openBank();
  const long = 'é\n'.repeat(2 ** 19);
  const call = { type: 'dynamic-tool', toolName: 'bank/mail', toolCallId: 'c', input: { to: [{ body: long }] } };
  const refused = {
    ...call,
    state: 'approval-responded',
    approval: { id: 'c', approved: false, reason: long.slice(-20_000) },
  };
  const history: any[] = [
    { id: 'x'.repeat(300), role: 'user', parts: [{ type: 'text', text: long }] },
    { id: 'a', role: 'assistant', metadata: { output: { long } }, parts: [{ ...call, errorText: long }, refused] },
  ];
  const causes = ["messages[0].id' must have 1 to 255 characters", 'reason'];
  for (const [index, cause] of causes.entries()) {
    const chat = openChat(api(bank), 'main', {}, history.slice(0, index + 1));
    await chat.sendMessage();
    expect(chat.error?.message).toContain(cause);
  }
  const chat = openChat(api(bank), 'main', {}, history);
  await chat.sendMessage({ text: 'Hi' });
  expect(shown(chat.lastMessage)).toEqual(['You said: Hi']);

  const picture = { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,'.padEnd(2 ** 25, 'A') };
  chat.messages = [{ id: 'old', role: 'user', parts: [picture as any] }];
  await chat.sendMessage({ text: 'Again' });
  expect(chat.error?.message).toContain('prepareSendMessagesRequest');
});

test('a call that a kill cuts off is shown as unknown, and a repeat is put to an approver with the reason', async () => {
  const bank = await spawnBank({
    model: ({ messages }) => (messages.length > 4 ? { text: 'Not sure.' } : obey({ messages: messages.slice(0, 2) })),
  });
  const first = openChat(api(bank), 'main');
  const sending = first.sendMessage({ text: charge(1, { ms: FOREVER }) });
  await expect
    .poll(() => [bank.effects().length, ...shown(first.lastMessage)])
    .toEqual([1, 'bank/charge input-available']);
  await bank.recover('SIGKILL');
  await sending;

  const chat = openChat(api(bank), 'main', {}, first.messages);
  await chat.resumeStream();
  expect(chat.messages.slice(1).map(shown)).toEqual([['bank/charge output-error', 'bank/charge approval-requested']]);
  expect(chat.lastMessage!.parts.at(-1)).toMatchObject({
    approval: { requestReason: expect.stringContaining('may or may not have run') },
  });
  await respond(chat, false);
  expect([shown(chat.lastMessage).at(-1), bank.effects().length]).toEqual(['Not sure.', 1]);
});
