import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { askingServer, form, link } from '../tools/servers/asking.js';
import { ROOT, writeFiles } from '../support/workspace.js';
import { agent, calls, obey, openBank, spawnBank, statuses } from './bank.js';
import { book, fill, filled, repliesIn, respond } from './forms.js';
import { startReceiver } from './receiver.js';

test("a 2026 server's rounds survive a kill after each question and each answer, and none is sent twice", async () => {
  const server = await askingServer('2026');
  const bank = await spawnBank({ server: server.block });
  const first = (await bank.run({ message: book([{ a: form('A?'), b: form('B?') }, { c: form('C?') }]) })).body;
  await bank.restart();
  expect((await bank.get(first.run_id)).input_requests).toEqual(first.input_requests);
  await respond(bank.service, first, [fill(first.input_requests[0], 'Ann')]);
  await bank.restart();

  // The last answer is stored while the server is down, so the kill comes before the call is sent again.
  await server.stop();
  await respond(bank.service, first, [fill(first.input_requests[1], 'Bob')]);
  await bank.restart('SIGKILL', () => void server.restart());
  const second = await bank.reaches(first.run_id, 'awaiting_input');
  const done = (await respond(bank.service, second, [fill(second.input_requests[0], 'Cy')])).body;
  expect(repliesIn(done)).toEqual([{ a: filled('Ann'), b: filled('Bob') }, { c: filled('Cy') }]);
  expect(server.calls()).toHaveLength(3);

  const hanging = (await bank.run({ message: book([{ a: form('A?') }], { hang: true }) })).body;
  await respond(bank.service, hanging, [fill(hanging.input_requests[0], 'Ann')], { background: true });
  await expect.poll(() => server.calls().length).toBe(5);
  await bank.recover();
  expect(statuses(await bank.reaches(hanging.run_id, 'completed'))).toEqual(['unknown']);
  expect(server.calls()).toHaveLength(5);
});

test('a call that is held after it has asked keeps the arguments that its answers were given for', async () => {
  const server = await askingServer('2026');
  const bank = await openBank({ server: server.block });
  const rounds = [{ who: form('Who?') }];
  const asked = await Promise.all([1, 2].map(async () => (await bank.run({ message: book(rounds) })).body));
  await bank.recover('SIGTERM', () => writeFiles(bank.dir, { 'agents/teller.json': agent({ approval: ['bank'] }) }));
  const [first, second] = await Promise.all(
    asked.map(async (run) => (await respond(bank.service, run, [fill(run.input_requests[0], 'Ann')])).body),
  );
  const edited = await bank.decide(first, { decision: 'approve', arguments: { rounds, seats: 9 } });
  expect([edited.status, edited.body.error.code]).toEqual([400, 'invalid_arguments']);
  const approved = await bank.decide(first, { decision: 'approve', arguments: { rounds } });
  expect(repliesIn(approved.body)).toEqual([{ who: filled('Ann') }]);
  expect((await bank.decide(second, { decision: 'deny' })).body.message).toContain('did not finish');
  expect(server.calls()).toHaveLength(3);
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'after %s an open call is unknown and its question is gone, while a required URL still waits',
  async (signal) => {
    const server = await askingServer('2025');
    const bank = await spawnBank({ server: server.block, env: { SHUTDOWN_GRACE_SECONDS: '600' } });
    const stored = (await bank.run({ message: book([], { requires: link() }) })).body;
    const asked = (await bank.run({ message: book([{ who: form('Who?') }]) })).body;
    await bank.recover(signal);
    const done = await bank.reaches(asked.run_id, 'completed');
    expect([statuses(done), done.input_requests]).toEqual([['unknown'], []]);
    expect((await respond(bank.service, asked, [fill(asked.input_requests[0], 'Ann')])).status).toBe(409);
    const opened = await respond(bank.service, stored, [{ id: stored.input_requests[0].id, action: 'accept' }]);
    expect(statuses(opened.body)).toEqual(['ok']);
    expect(server.calls()).toHaveLength(3);
  },
);

test('an answer to an open call is not sent again after a kill', async () => {
  const server = await askingServer('2025');
  const bank = await spawnBank({ server: server.block });
  const asked = (await bank.run({ message: book([{ who: form('Who?') }], { hang: true }) })).body;
  const answered = await respond(bank.service, asked, [fill(asked.input_requests[0], 'Ann')], { background: true });
  expect([answered.status, answered.body.status]).toEqual([202, 'running']);
  await bank.recover();
  expect(statuses(await bank.reaches(asked.run_id, 'completed'))).toEqual(['unknown']);
  expect(server.calls()).toHaveLength(1);
});

test('a request that its server withdraws is closed, and the call goes on', async () => {
  const server = await askingServer('2025');
  const bank = await openBank({ server: server.block });
  const asked = (await bank.run({ message: book([{ who: form('Who?') }], { hang: true }) })).body;
  await expect.poll(() => server.streams.size).toBe(1);
  server.withdraw();
  expect((await bank.reaches(asked.run_id, 'running')).input_requests).toEqual([]);
  const late = await respond(bank.service, asked, [fill(asked.input_requests[0], 'Ann')]);
  expect(late.body.error).toMatchObject({ code: 'request_expired', message: expect.stringContaining('withdrew') });
  await bank.service.post(`/runs/${asked.run_id}/cancel`);
});

test('no time limit runs while an open call waits, both run again afterwards, and the wait sends a webhook', async () => {
  const server = await askingServer('2025');
  const receiver = await startReceiver((response) => response.end());
  const bank = await openBank({
    agents: { teller: agent({ timeout_seconds: 8 }), boss: agent({ subagents: ['teller'], timeout_seconds: 8 }) },
    server: { ...server.block, call_timeout_seconds: 2 },
    env: receiver.env,
  });
  const message = calls(['subagent_teller', { message: book([{ who: form('Who?') }], { hang: true }) }]);
  const asked = (await bank.run({ message }, {}, 'boss')).body;
  await expect.poll(() => receiver.attempts.map(({ payload }) => payload.type)).toEqual(['run.awaiting_input']);
  await sleep(8500);
  const done = (await respond(bank.service, asked, [fill(asked.input_requests[0], 'Ann')])).body;
  expect(done).toMatchObject({ status: 'completed', message: expect.stringContaining('it timed out') });
  expect(done.metadata.duration_ms).toBeLessThan(8500);
});

test.each(['2025', '2026'] as const)('a %s server is told `cancel` when nobody answers', async (revision) => {
  const server = await askingServer(revision);
  const bank = await openBank({ agents: { teller: agent({ approval_timeout_seconds: 1 }) }, server: server.block });
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const asked = (await bank.run({ message: book([{ who: form('Who?') }]) })).body;
  // The ten minutes of an open call are not waited out.
  for (const [expire, ms] of timers.mock.calls) if (ms === 600_000) expire();
  expect(repliesIn(await bank.reaches(asked.run_id, 'completed'))).toEqual([{ who: { action: 'cancel' } }]);
  const late = await respond(bank.service, asked, [fill(asked.input_requests[0], 'Ann')]);
  expect([late.status, late.body.error.code]).toEqual([409, 'request_expired']);
});

test("the reference server's forms and URLs work over stdio, for two runs at once", async () => {
  const args = [`${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`];
  const bank = await openBank({ server: { args, elicitation: true } });
  const start = async (tool: string, given = {}) => (await bank.run({ message: calls([`bank_${tool}`, given]) })).body;
  const [ann, bob] = await Promise.all([start('trigger-elicitation-request'), start('trigger-elicitation-request')]);
  for (const [run, name] of [
    [bob, 'Bob'],
    [ann, 'Ann'],
  ]) {
    const done = (await respond(bank.service, run, [fill(run.input_requests[0], name)])).body;
    expect(done.message).toContain(`Name: ${name}`);
  }
  for (const errorPath of [false, true]) {
    const run = await start('trigger-url-elicitation', { url: 'https://pay.example/1', errorPath });
    expect(run.input_requests).toMatchObject([{ kind: 'url', url: expect.stringMatching(/^https:/) }]);
    let next = run;
    while (next.status === 'awaiting_input') {
      next = (await respond(bank.service, run, [{ id: next.input_requests[0].id, action: 'accept' }])).body;
    }
    expect(statuses(next)).toEqual(['ok']);
  }
});

test("one instance's question reaches the owner of another's run", async () => {
  const inner = await openBank({ agents: { asker: agent({ tools: ['ask_user'] }) } });
  const { block } = await askingServer('2026');
  const outer = await openBank({ server: { ...block, url: `${inner.service.url}/mcp` } });
  const message = calls(['ask_user_ask', { question: 'Which order?' }]);
  const asked = (await outer.run({ message: calls(['bank_run_asker', { message }]) })).body;
  expect(asked.input_requests).toMatchObject([{ kind: 'form', message: 'Which order?' }]);
  const responses = [{ id: asked.input_requests[0].id, action: 'accept', content: { answer: 'Seven' } }];
  expect((await respond(outer.service, asked, responses)).body.message).toContain('Results: Seven');
  expect((await inner.service.get('/runs')).body.runs).toHaveLength(1);
});

test("cancelling a run also cancels another instance's run that it has answered", async () => {
  const inner = await openBank({
    agents: { asker: agent({ tools: ['ask_user'] }) },
    async model(body, closed) {
      if (body.messages.at(-1).role === 'tool') await once(closed, 'abort');
      return obey(body);
    },
  });
  const { block } = await askingServer('2026');
  const outer = await openBank({ server: { ...block, url: `${inner.service.url}/mcp` } });
  const message = calls(['ask_user_ask', { question: 'Which order?' }]);
  const asked = (await outer.run({ message: calls(['bank_run_asker', { message }]) })).body;
  const responses = [{ id: asked.input_requests[0].id, action: 'accept', content: { answer: 'Seven' } }];
  await respond(outer.service, asked, responses, { background: true });
  await expect.poll(() => inner.requests.length).toBe(2);
  await outer.service.post(`/runs/${asked.run_id}/cancel`);
  await expect.poll(async () => (await inner.service.get('/runs')).body.runs[0].status).toBe('cancelled');
});
