import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/workspace.js';
import { agent, charge, openBank } from './bank.js';

const chat = { teller: agent({ tools: [] }) };
const key = (value: string) => ({ 'idempotency-key': value });

test('requests with the same Idempotency-Key start one run, even when they are concurrent or differ in delivery', async () => {
  const bank = await openBank();
  const body = { message: charge(1), thread_id: 't', context: undefined };
  const replies = await Promise.all(Array.from({ length: 8 }, () => bank.run(body, key('k'))));
  replies.push(await bank.run({ thread_id: 't', background: true, message: charge(1) }, key('k')));
  expect(replies.map((reply) => reply.status)).toEqual(Array(9).fill(200));
  expect(new Set(replies.map((reply) => reply.body.run_id)).size).toBe(1);
  expect(bank.effects()).toHaveLength(1);

  const conflict = { status: 409, code: 'idempotency_conflict' };
  expect((await bank.run({ ...body, message: charge(2) }, key('k'))).body.error).toMatchObject(conflict);
  await bank.service.request('DELETE', '/threads/t');
  expect((await bank.run(body, key('k'))).body.error).toMatchObject(conflict);
  expect(bank.effects()).toHaveLength(1);
});

test('a refused request does not use up its Idempotency-Key, and the order of keys in its body does not matter', async () => {
  const bank = await openBank({ agents: { teller: agent({ tools: ['nowhere'] }) } });
  const send = (context: object) => bank.run({ message: 'hi', context }, key('k'));
  expect((await send({ other: 1 })).body.error.type).toBe('mcp_configuration_error');
  writeFiles(bank.dir, { 'agents/teller.json': chat.teller });
  await expect.poll(async () => (await send({ a: 1, b: 2 })).status).toBe(200);
  expect((await send({ b: 2, a: 1 })).status).toBe(200);
  expect(bank.requests).toHaveLength(1);
});

test('the queue holds MAX_CONCURRENT_RUNS runs and refuses the next, and a freed slot goes to the oldest', async () => {
  const bank = await openBank({ agents: chat, env: { MAX_CONCURRENT_RUNS: '2' } });
  const submit = () => bank.run({ message: 'hang', background: true });
  const replies = [
    await submit(),
    await submit(),
    await submit(),
    ...(await Promise.all([submit(), submit(), submit()])),
  ];
  const having = (status: string) =>
    replies.filter((reply) => reply.body.status === status).map((reply) => reply.body.run_id);
  const [running, queued] = [having('running'), having('queued')];
  expect([running.length, queued.length]).toEqual([2, 2]);
  const refused = replies.find((reply) => reply.status === 503)!;
  expect([refused.body.error.type, refused.headers.get('retry-after')]).toEqual(['overloaded', '1']);

  await bank.service.post(`/runs/${running[0]}/cancel`);
  await bank.reaches(queued[0], 'running');
  expect((await bank.service.post(`/runs/${queued[1]}/cancel`)).body.status).toBe('cancelled');
  const waiting = bank.run({ message: 'hello' });
  await bank.service.post(`/runs/${running[1]}/cancel`);
  expect((await waiting).body.message).toBe('You said: hello');
});

test('runs are listed newest or oldest first, by page, agent and status', async () => {
  const bank = await openBank({ agents: { ...chat, other: chat.teller } });
  const ids: string[] = [];
  for (const name of ['teller', 'other', 'teller', 'other', 'teller'])
    ids.unshift((await bank.run({ message: 'hi' }, {}, name)).body.run_id);
  const hanging = (await bank.run({ message: 'hang', background: true }, {}, 'other')).body.run_id;
  const list = async (query: string) => (await bank.service.get(`/runs?${query}`)).body;
  const idsOf = (page: any) => page.runs.map((run: any) => run.run_id);

  const first = await list('status=completed&limit=3');
  const second = await list(`status=completed&limit=3&cursor=${first.next_cursor}`);
  expect([...idsOf(first), ...idsOf(second), second.next_cursor]).toEqual([...ids, null]);
  const oldest = await list('status=completed&limit=3&oldest_first=true');
  const later = await list(`status=completed&limit=3&oldest_first=true&cursor=${oldest.next_cursor}`);
  expect([...idsOf(oldest), ...idsOf(later), later.next_cursor]).toEqual([...ids.toReversed(), null]);
  expect(idsOf(await list(`oldest_first=true&until=2000-01-01&cursor=${oldest.next_cursor}`))).toEqual([]);
  expect(idsOf(await list('agent=other'))).toEqual([hanging, ids[1], ids[3]]);
  expect(idsOf(await list('agent=other&status=running'))).toEqual([hanging]);
  expect((await list('cursor=nonsense')).error.status).toBe(400);
});

test('retention deletes ended runs, and keeps waiting runs and idempotency keys', async () => {
  const bank = await openBank({
    agents: { teller: agent({ approval: ['bank'] }) },
    env: { RUN_RETENTION_DAYS: '0.000001' },
  });
  const ended = (await bank.run({ message: 'hi' }, key('k'))).body;
  const waiting = (await bank.run({ message: charge(1) })).body;
  // Old runs are deleted at start-up, so these must be older than the retention period of 86 ms by then.
  await sleep(100);
  await bank.restart('SIGTERM');
  await expect.poll(async () => (await bank.get(ended.run_id)).error?.status).toBe(404);
  expect(await bank.get(waiting.run_id)).toEqual(waiting);
  expect((await bank.run({ message: 'hi' }, key('k'))).status).toBe(409);
});

test('a key that an earlier release stored with a rounded number still names its request', async () => {
  const bank = await openBank({ agents: chat });
  const send = (id: string) =>
    fetch(`${bank.service.url}/agents/teller/run`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...key('k') },
      body: `{"message": "hi", "context": {"id": ${id}}}`,
    });
  expect((await send('1844674407370955300')).status).toBe(200);
  expect((await send('1844674407370955161')).status).toBe(409);
  await bank.sql('update events set format = 1 where seq = 1');
  expect((await send('1844674407370955161')).status).toBe(200);
  expect(bank.requests).toHaveLength(1);
});
