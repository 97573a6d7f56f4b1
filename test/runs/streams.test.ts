import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { agent, charge, FOREVER, obey, openBank, openStream, statuses } from './bank.js';

const RUN = '/agents/teller/run';
const types = (events: any[]) => events.map((event) => event.type);
const stored = (events: any[]) => events.filter((event) => event.id);

test('a stream sends the events in order, and replays from any id', async () => {
  const bank = await openBank();
  const events = await (await openStream(bank.service, RUN, { message: charge(5, { ms: 50 }), stream: true })).ended;
  expect(types(events)).toEqual([
    'run.started',
    'message.completed',
    'tool.started',
    'tool.progress',
    'tool.completed',
    ...Array(3).fill('message.delta'),
    'message.completed',
    'run.completed',
  ]);
  const { run, id } = events.at(-1);
  expect(run).toEqual(await bank.get(run.run_id));
  expect(events.flatMap((event) => (event.type === 'message.delta' ? event.text : [])).join('')).toBe(run.message);

  const replay = async (after: number) =>
    (await openStream(bank.service, `/runs/${run.run_id}/events`, undefined, { 'last-event-id': String(after) })).ended;
  expect(await replay(0)).toEqual(stored(events));
  expect(await replay(events[2].id)).toEqual(stored(events).slice(3));
  expect((await bank.service.get(`/runs/${run.run_id}/events`, { 'last-event-id': String(id) })).status).toBe(204);
});

test('a token reaches the reader before the model has finished, and a later failure ends the stream with run.failed', async () => {
  let breakOff = () => {};
  async function* pieces() {
    yield 'Hel';
    await new Promise<void>((resolve) => (breakOff = resolve));
    throw new Error('dropped');
  }
  const bank = await openBank({ agents: { teller: agent({ tools: [] }) }, model: () => ({ pieces: pieces() }) });
  const stream = await openStream(bank.service, RUN, { message: 'hi', stream: true });
  expect((await stream.until('message.delta')).text).toBe('Hel');
  breakOff();
  const events = await stream.ended;
  expect(types(events)).toEqual(['run.started', 'message.delta', 'run.failed']);
  expect(events[2].run.error.type).toBe('ai_request_error');
});

test("a background run survives a break in the provider's stream", async () => {
  async function* broken() {
    yield 'Hel';
    await sleep(100);
    throw new Error('dropped');
  }
  let attempts = 0;
  const bank = await openBank({
    agents: { teller: agent({ tools: [] }) },
    model: () => ({ pieces: attempts++ ? ['Hello'] : broken() }),
  });
  const { body } = await bank.run({ message: 'hi', background: true });
  expect((await bank.reaches(body.run_id, 'completed')).message).toBe('Hello');
});

test('a stream ends at a wait, and the next one continues from there', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank'] }) } });
  const before = await (await openStream(bank.service, RUN, { message: charge(5), stream: true })).ended;
  expect(types(before).slice(-2)).toEqual(['approval.requested', 'run.awaiting_approval']);
  const { run, id } = before.at(-1);
  const path = `/runs/${run.run_id}`;
  expect(await (await openStream(bank.service, `${path}/events`)).ended).toEqual(before);

  const watcher = await openStream(bank.service, `${path}/events`, undefined, { 'last-event-id': String(id) });
  const decisions = [{ call_id: run.tool_calls[0].id, decision: 'approve', arguments: { amount: 6 } }];
  const after = stored(await (await openStream(bank.service, `${path}/approvals`, { decisions, stream: true })).ended);
  expect(after[0]).toMatchObject({ type: 'approval.decided', by: 'anonymous', arguments: { amount: 6 } });
  expect(stored(await watcher.ended)).toEqual(after);
  expect(await (await openStream(bank.service, `${path}/events`)).ended).toEqual([...before, ...after]);
});

test('a reader that stalls misses deltas, but does not block the run or miss a stored event', async () => {
  const piece = 'x'.repeat(1000);
  let begin = () => {};
  const begun = new Promise<void>((resolve) => (begin = resolve));
  async function* pieces() {
    await begun;
    for (let count = 0; count < 12_000; count++) yield piece;
  }
  const bank = await openBank({ agents: { teller: agent({ tools: [] }) }, model: () => ({ pieces: pieces() }) });
  const { body } = await bank.run({ message: 'hi', background: true });
  const [response] = await once(get(`${bank.service.url}/runs/${body.run_id}/events`), 'response');
  begin();
  await expect.poll(async () => (await bank.service.get('/runs?status=running')).body.runs).toEqual([]);
  const names = [...(await text(response)).matchAll(/^event: (.*)$/gm)].map((match) => match[1]);
  expect(names.slice(-2)).toEqual(['message.completed', 'run.completed']);
  expect(names.length).toBeGreaterThan(100);
  expect(names.length).toBeLessThan(12_000);
});

test('a disconnect cancels the MCP call or the model request, and does not affect other runs', async () => {
  let hungUp = false;
  const bank = await openBank({
    async model(body, closed) {
      if (body.messages.at(-1).content === 'hang') hungUp = !!(await once(closed, 'abort'));
      return obey(body);
    },
  });
  const other = bank.run({ message: charge(2, { ms: 1000 }) });
  const inTool = await openStream(bank.service, RUN, { message: charge(1, { ms: FOREVER }), stream: true });
  const { run_id } = await inTool.until('tool.progress');
  inTool.leave();
  expect(statuses(await bank.reaches(run_id, 'cancelled'))).toEqual(['unknown']);
  await expect.poll(() => bank.effects('cancelled')).toHaveLength(1);
  expect((await other).body.message).toBe('Results: charge 2');

  const leaving = new AbortController();
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: '{"message":"hang"}',
    signal: leaving.signal,
  };
  fetch(bank.service.url + RUN, request).catch(() => {});
  await expect.poll(() => bank.requests.at(-1).messages.at(-1).content).toBe('hang');
  leaving.abort();
  await expect.poll(() => hungUp).toBe(true);
  await expect.poll(async () => (await bank.service.get('/runs?status=cancelled')).body.runs).toHaveLength(2);
});

test('a run that has a key, or has waited, outlives its caller', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/mail'] }) } });
  const keyed = await openStream(
    bank.service,
    RUN,
    { message: charge(1, { ms: 300 }), stream: true },
    { 'idempotency-key': 'k' },
  );
  const { run_id } = await keyed.until('tool.started');
  keyed.leave();
  expect(statuses(await bank.reaches(run_id, 'completed'))).toEqual(['ok']);

  const { body } = await bank.run({ message: '[["bank_mail",{"ms":300}]]' });
  const decisions = [{ call_id: body.tool_calls[0].id, decision: 'approve' }];
  const resumed = await openStream(bank.service, `/runs/${body.run_id}/approvals`, { decisions, stream: true });
  await resumed.until('tool.started');
  resumed.leave();
  expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['ok']);
});

test('cancelling ends a running or waiting run and its streams, and leaves a finished run unchanged', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank'] }) } });
  const cancel = async (id: string) => (await bank.service.post(`/runs/${id}/cancel`)).body;
  const working = await openStream(bank.service, RUN, { message: 'hang', stream: true });
  const cancelled = await cancel((await working.until('run.started')).run_id);
  expect(cancelled.status).toBe('cancelled');
  expect((await working.ended).at(-1)).toMatchObject({ type: 'run.cancelled', run: cancelled });
  expect(await cancel(cancelled.run_id)).toEqual(cancelled);

  const { body } = await bank.run({ message: charge(1) });
  expect(await cancel(body.run_id)).toMatchObject({ status: 'cancelled', tool_calls: [{ status: 'error' }] });
  expect((await bank.decide(body)).body.error).toMatchObject({ status: 409, code: 'not_pending' });
  expect(bank.effects()).toEqual([]);
});
