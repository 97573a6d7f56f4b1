import { expect, test } from 'vitest';
import { agent, openBank } from './bank.js';

test('a long thread sends the model each turn once, and no turn after the thread is deleted', async () => {
  // On PostgreSQL, a replica other than the one that has read the thread deletes it.
  const replicas = process.env.TEST_POSTGRES_URL ? 2 : 1;
  const bank = await openBank({ agents: { teller: agent({ tools: [] }) }, replicas });
  const converse = async (name: string, turns: number) => {
    const messages = Array.from({ length: turns }, (_, n) => `${name} ${n}`);
    for (const message of messages) await bank.run({ message, thread_id: 'long' });
    const shown = bank.requests.at(-1).messages.slice(1);
    const expected = messages.flatMap((message) => [message, `You said: ${message}`]).slice(0, -1);
    expect(shown.map((message: any) => message.content)).toEqual(expected);
  };

  await converse('old', 25);
  expect((await bank.replicas.at(-1)!.request('DELETE', '/threads/long')).status).toBeLessThan(300);
  await converse('new', 3);
});
