import { once } from 'node:events';
import { expect, test } from 'vitest';
import { openChat, shown } from '../api/ai-sdk/client.js';
import { agent, calls, obey, openBank, spawnBank } from './bank.js';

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
