import { expect, test } from 'vitest';
import { agent, calls, charge, openBank } from './bank.js';
import { startReceiver } from './receiver.js';

const DAY_MS = 24 * 60 * 60 * 1000;
const chat = { teller: agent({ tools: [] }) };

test('signed webhooks report a wait and the end of a background run, and are retried until they are accepted', async () => {
  let status = 500;
  const { attempts, env } = await startReceiver((response) => response.writeHead(status).end());
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank'] }) }, env });

  await bank.run({ message: 'a caller waits for this one' });
  const { body } = await bank.run({ message: charge(1) });
  await expect.poll(() => bank.service.log()).toContain('it answered 500');
  expect(attempts[0]!.payload).toMatchObject({ type: 'run.awaiting_approval', data: body });

  let refused = 0;
  await bank.restart('SIGTERM', () => ([status, refused] = [204, attempts.length]));
  await expect.poll(() => attempts[refused]).toEqual(attempts[0]);
  await bank.decide(body, { decision: 'approve' }, { background: true });
  await expect
    .poll(() => attempts[refused + 1]?.payload)
    .toMatchObject({ type: 'run.completed', data: { run_id: body.run_id } });
  expect(attempts).toHaveLength(refused + 2);
});

test('deliveries that hang or trickle hold up no other, and each reply decides what happens next', async () => {
  const nextWeek = new Date(Date.now() + 7 * DAY_MS).toUTCString();
  const { attempts, env } = await startReceiver((response, input) => {
    if (input === 'trickle') response.writeHead(200).write('.');
    else if (input === 'gone') response.writeHead(410).end();
    else if (input === 'seconds') response.writeHead(429, { 'retry-after': '3600' }).end();
    else if (input === 'date') response.writeHead(503, { 'retry-after': nextWeek }).end();
    else if (input !== 'silence') response.end();
  });
  const bank = await openBank({ agents: chat, env });
  const messages = [...Array(18).fill('silence'), 'trickle', 'gone', 'seconds', 'date', 'fine'];
  const ids: Record<string, string> = {};
  for (const message of messages) ids[message] = (await bank.run({ message, background: true })).body.run_id;
  const outbox = () => bank.sql('select run_id, attempts, due_at from notices order by due_at desc');
  await expect.poll(() => attempts).toHaveLength(messages.length);
  await expect.poll(outbox).toHaveLength(20);
  expect(bank.service.log()).not.toContain('did not answer');

  // Stopping cuts the silent attempts short, which does not count against them.
  await bank.service.stop();
  const [date, seconds, ...silent] = await outbox();
  expect([date.run_id, seconds.run_id]).toEqual([ids.date, ids.seconds]);
  expect((date.due_at - Date.now()) / DAY_MS).toSatisfy((days: number) => days > 0.99 && days < 1.2);
  expect((seconds.due_at - Date.now()) / 3_600_000).toSatisfy((hours: number) => hours > 0.99 && hours < 1.2);
  expect(silent.map((entry) => entry.attempts)).toEqual(Array(18).fill(0));
});

test('a run that has ever answered 202 sends a webhook when it ends', async () => {
  const { attempts, env } = await startReceiver((response) => response.end());
  const bank = await openBank({ agents: { teller: agent({ tools: ['math'], approval: ['math'] }) }, env });
  await bank.run({ message: 'no webhook' }, { 'idempotency-key': 'a' });
  await bank.decide((await bank.run({ message: calls(['math_add', { a: 1, b: 1 }]) })).body);

  const first = bank.run({ message: 'hang' }, { 'idempotency-key': 'b' });
  await expect.poll(() => bank.requests).toHaveLength(4);
  const repeat = await bank.run({ message: 'hang', background: true }, { 'idempotency-key': 'b' });
  await bank.service.post(`/runs/${repeat.body.run_id}/cancel`);
  await first;
  await expect.poll(() => attempts).toHaveLength(3);
  expect(new Set(attempts.map(({ payload }) => payload.type))).toEqual(
    new Set(['run.awaiting_approval', 'run.completed', 'run.cancelled']),
  );
});
