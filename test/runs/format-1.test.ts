// Journals of format 1 keep that release's rules. These are the cases that its recorded databases do not hold.
import { expect, test } from 'vitest';
import { requestDigest } from '../../src/runs/digests.js';
import { newRunId, threadKeyOf } from '../../src/runs/ids.js';
import { charge, openBank, statuses } from './bank.js';

const usage = { input_tokens: 1, output_tokens: 1 };
const asks = (id: string, amount: number) => {
  const call = { id, server: 'bank', tool_name: 'charge', arguments: { amount } };
  return { type: 'message.completed', message: { role: 'assistant', text: '', calls: [call] }, finish: 'stop', usage };
};
const ends = (call_id: string, status: string, text: string) => ({
  type: 'tool.completed',
  call_id,
  status,
  parts: [{ type: 'text', text }],
});
const sends = (call_id: string, status: string) => [
  { type: 'tool.started', call_id, repeatable: false },
  ends(call_id, status, status),
];
const approves = (call_id: string) => [
  { type: 'approval.requested', call_id, cause: 'unknown_outcome', expires_at: Date.now() + 60_000, schema: {} },
  { type: 'run.waiting' },
  { type: 'approval.decided', call_id, decision: 'approve', by: 'ann' },
  { type: 'run.released', background: false, stream: false },
];
const ANSWERS = [
  { type: 'message.completed', message: { role: 'assistant', text: 'Done.', calls: [] }, finish: 'stop', usage },
  { type: 'run.ended', status: 'completed', stop_reason: 'answer' },
];

test('an upgrade reopens no unknown call, keeps each thread held that was, and lets a failed run be retried', async () => {
  const bank = await openBank();
  await bank.run({ message: 'hi' });
  const start = JSON.parse((await bank.sql('select data from events where seq = 1'))[0].data);
  await bank.service.stop();

  async function store(thread_id: string, turn: number, doubts: string[], events: any[]) {
    const id = newRunId();
    const all = [{ ...start, accepted: { ...start.accepted, thread_id, turn, doubts } }, ...events];
    const rows = all.map((event, i) => `('${id}', ${i + 1}, 1, '${JSON.stringify({ at: Date.now(), ...event })}')`);
    await bank.sql(`insert into runs (id, caller, agent, thread_key, turn, status, last_seq, updated_at) values
        ('${id}', 'anonymous', 'teller', '${threadKeyOf({ name: 'anonymous' }, thread_id)}', ${turn}, '${events.at(-1).status}', ${all.length}, ${Date.now()});
      insert into events (run_id, seq, format, data) values ${rows.join()};
      insert into backfill values ('${id}')`);
    return id;
  }
  const doubts = ['bank/charge'];
  const cleared = await store('cleared', 1, [], [asks('a', 1), ...sends('a', 'unknown'), ...ANSWERS]);
  await store('cleared', 2, doubts, [asks('b', 2), ...approves('b'), ...sends('b', 'ok'), ...ANSWERS]);
  const open = await store('open', 1, [], [asks('c', 3), ...sends('c', 'unknown'), ...ANSWERS]);
  await store('first turn deleted', 2, doubts, ANSWERS);
  const error = { type: 'mcp_connection_error', status: 503, message: 'Down.' };
  const spent = ends('d', 'error', 'This call was not sent: the run failed (Down.).');
  const failed = await store(
    'failed',
    1,
    [],
    [asks('d', 4), ...approves('d'), spent, { type: 'run.ended', status: 'failed', error }],
  );
  const digest = requestDigest('teller', 'failed', { message: 'hi' });
  await bank.sql(`insert into idempotency_keys values ('anonymous', 'k', '${digest}', '${failed}', null)`);
  await bank.restart('SIGTERM');

  const run = async (amount: number, thread_id?: string) =>
    (await bank.run({ message: charge(amount), thread_id })).body;
  expect((await bank.service.get('/runs?attention=unknown_call')).body.runs).toMatchObject([{ run_id: open }]);
  expect((await bank.get(cleared)).tool_calls[0].resolution).toMatchObject({ outcome: 'repeat_approved', by: 'ann' });
  expect((await run(1, 'cleared')).status).toBe('completed');
  expect((await run(3)).tool_calls[0].approval.unknown_call).toEqual({ run_id: open, call_id: 'c' });
  expect((await run(5, 'open')).status).toBe('awaiting_approval');
  expect(statuses((await bank.decide(await run(6, 'first turn deleted'))).body)).toEqual(['ok']);
  expect((await run(7, 'first turn deleted')).status).toBe('completed');

  expect((await bank.run({ message: 'hi', thread_id: 'failed' }, { 'idempotency-key': 'k' })).body.error).toMatchObject(
    error,
  );
  expect(statuses((await bank.retry(failed)).body)).toEqual(['ok']);
  expect(bank.effects().map(({ amount }) => amount)).toEqual([1, 6, 7, 4]);
});
