import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { agent, openBank } from './bank.js';
import { startReceiver } from './receiver.js';

const agents = { teller: agent({ tools: [] }) };

test('an attempt ends at its deadline, however slowly the receiver sends its headers or its body', async () => {
  const closed: string[] = [];
  const { attempts, env } = await startReceiver((response, input) => {
    const socket = response.socket!;
    socket.write(input === 'body' ? 'HTTP/1.1 200 OK\r\ncontent-length: 1000\r\n\r\n' : 'HTTP/1.1 200 OK\r\nx-slow: ');
    const trickle = setInterval(() => socket.write('.'), 500);
    socket.on('close', () => (clearInterval(trickle), closed.push(input)));
  });
  const bank = await openBank({ agents, env });
  for (const message of ['body', 'headers']) await bank.run({ message, background: true });
  await expect.poll(() => attempts, { timeout: 25_000 }).toHaveLength(3);
  expect(attempts[2]!.payload.data.input).toBe('headers');
  expect(closed.sort()).toEqual(['body', 'headers']);
  expect(bank.service.log()).toContain('did not answer within 10 s');
});

test('a receiver that keeps answering 410 gets no more webhooks until a restart, and those are kept', async () => {
  let status = 410;
  const { attempts, env } = await startReceiver((response) => response.writeHead(status).end());
  const bank = await openBank({ agents, env });
  for (let n = 0; n < 5; n++) await bank.run({ message: 'refused', background: true });
  await expect.poll(() => bank.service.log()).toContain('not used again until a restart');
  await bank.run({ message: 'kept', background: true });
  await sleep(2000);
  expect(attempts).toHaveLength(5);
  await bank.restart('SIGTERM', () => (status = 200));
  await expect.poll(() => attempts.slice(5).map(({ payload }) => payload.data.input)).toEqual(['kept']);
});

test('retention keeps a run until its webhook is delivered', async () => {
  let status = 500;
  const { attempts, env } = await startReceiver((response) => response.writeHead(status).end());
  const bank = await openBank({ agents, env: { ...env, RUN_RETENTION_DAYS: '0.0000001' } });
  const { run_id } = (await bank.run({ message: 'undelivered', background: true })).body;
  await bank.run({ message: 'no webhook' });
  await expect.poll(() => attempts).not.toEqual([]);
  await bank.restart('SIGTERM');
  await expect.poll(() => bank.sql('select id from runs')).toMatchObject([{ id: run_id }]);
  status = 200;
  await expect.poll(() => bank.sql('select * from notices')).toEqual([]);
  await bank.restart('SIGTERM');
  await expect.poll(() => bank.sql('select id from runs')).toEqual([]);
});

test('large runs whose deliveries hang share a memory budget, and small ones pass them', async () => {
  const { attempts, env } = await startReceiver((response, input) => input === 'small' && response.end());
  const text = 'x'.repeat(3_000_000);
  const model = (body: any) => ({ text: body.messages.at(-1).content === 'small' ? 'Hi.' : text });
  const open = (await startReceiver((response) => response.writeHead(503, { 'retry-after': 3600 }).end())).env;
  const bank = await openBank({ agents, model, env: open });
  for (const message of [...Array(26).fill('large'), 'small']) {
    await bank.reaches((await bank.run({ message, background: true })).body.run_id, 'completed');
  }
  await bank.service.stop();
  await bank.sql(`update notices set due_at = (select count(*) from runs where id < run_id)`);
  await bank.restart('SIGTERM', () => Object.assign(open, env));
  const inputs = () => attempts.map(({ payload }) => payload.data.input);
  await expect.poll(inputs).toContain('small');
  await sleep(2000);
  expect(inputs().filter((input) => input === 'large').length).toSatisfy((n: number) => n > 1 && n <= 22);
});

test.runIf(process.env.TEST_POSTGRES_URL)('two replicas never send the same webhook', async () => {
  const { attempts, env } = await startReceiver((response) => setTimeout(() => response.end(), 600));
  const bank = await openBank({ agents, env, replicas: 2 });
  await Promise.all(Array.from({ length: 60 }, () => bank.run({ message: 'hi', background: true })));
  await expect.poll(() => attempts.length).toBeGreaterThanOrEqual(60);
  await expect.poll(() => bank.sql('select * from notices')).toEqual([]);
  expect([attempts.length, new Set(attempts.map(({ id }) => id)).size]).toEqual([60, 60]);
});
