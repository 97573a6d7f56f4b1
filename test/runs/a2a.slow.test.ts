import { expect, test } from 'vitest';
import { a2a, answerIn, endOf, stateOf } from '../api/a2a/client.js';
import { startService } from '../support/service.js';
import { askingServer, form, link, SCHEMA } from '../tools/servers/asking.js';
import { agent, calls, charge, obey, obeyOrHang, openBank, spawnBank } from './bank.js';
import { book } from './forms.js';

const teller = agent({ tools: ['bank', 'ask_user'], approval: ['bank/charge'] });
const question = calls(['ask_user_ask', { question: 'Which?' }]);

test('tasks that wait or work survive a kill, and the call is made once', async () => {
  let hangs = true;
  const bank = await spawnBank({
    agents: { teller },
    model: (body, closed) => (hangs ? obeyOrHang(body, closed) : obey(body)),
  });
  const before = await a2a(bank.service);
  const [held, asked] = [await before.send(charge(5)), await before.send(question)];
  const cut = before.stream('hang', { messageId: 'cut' }).catch(() => {});
  await expect.poll(() => bank.requests.length).toBe(3);
  await bank.recover('SIGKILL', () => (hangs = false));
  await cut;

  const peer = await a2a(bank.service);
  expect(await peer.get(held.id)).toEqual(held);
  await bank.decide(await bank.get(held.id));
  expect((await peer.get(held.id, { historyLength: 1 })).history).toMatchObject([
    { parts: [{ data: { tool_call: { result: 'charge 5' } } }] },
  ]);
  expect(await peer.send('red', { contextId: asked.contextId })).toMatchObject({ id: asked.id, artifacts: [{}] });
  expect((await peer.send('hang', { messageId: 'cut' })).artifacts[0].parts).toEqual([{ text: 'You said: hang' }]);
  expect([(await peer.list()).totalSize, bank.effects().length]).toEqual([3, 1]);
});

test('tasks are listed by their last change, with filters and pages', async () => {
  const peer = await a2a((await openBank({ agents: { teller } })).service);
  const asked = await peer.send(question);
  const held = await peer.send(charge(5));
  const done = await peer.send('hi', { contextId: 'named' });
  expect((await peer.list({ status: 'TASK_STATE_INPUT_REQUIRED' })).ids).toEqual([held.id, asked.id]);
  expect((await peer.list({ status: 'TASK_STATE_REJECTED' })).ids).toEqual([]);
  const [listed] = (await peer.list({ contextId: 'named', includeArtifacts: true })).tasks;
  expect(listed).toMatchObject({ id: done.id, artifacts: done.artifacts });
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(listed.status.timestamp));
  await peer.send('red', { taskId: asked.id });

  const page = await peer.list({ pageSize: 2 });
  expect([page.ids, page.totalSize, page.tasks[0].artifacts]).toEqual([[asked.id, done.id], 3, undefined]);
  expect(await peer.list({ pageToken: page.nextPageToken })).toMatchObject({ ids: [held.id], nextPageToken: '' });
  expect((await peer.list({ statusTimestampAfter: page.tasks[0].status.timestamp })).ids).toEqual([asked.id]);
});

test.each(['2025', '2026'] as const)("a %s server's form is filled with a data part, or declined", async (revision) => {
  const peer = await a2a((await openBank({ server: (await askingServer(revision)).block })).service);
  const { id: taskId, status } = await peer.send(book([{ who: form('Who?') }, { pay: link() }]));
  expect(status.message.parts).toMatchObject([{ text: 'Who?' }, { data: { input_request: { schema: SCHEMA } } }]);
  expect(stateOf(endOf(await peer.subscribe(taskId)))).toBe('INPUT_REQUIRED');
  await expect(peer.send('Ann', { taskId })).rejects.toThrow('data part');
  await expect(peer.send([{ data: { seats: 1 } }], { taskId })).rejects.toThrow("'name'");
  const next = await peer.send([{ data: { name: 'Ann', seats: 1 } }], { taskId });
  expect(next.status.message.parts[0].text).toContain(link().params.url);
  expect(answerIn(await peer.stream('no', { taskId, metadata: { action: 'decline' } }))).toMatch(/Ann.*decline/);
});

test('a task that nobody streams outlasts a dropped answer, and one in the background an outage', async () => {
  let attempts = 0;
  let isDown = false;
  const bank = await openBank({
    model(body) {
      if (isDown) return { fail: { status: 503 } };
      return body.stream && attempts++ === 0 ? { text: 'It was', unfinished: true } : obey(body);
    },
  });
  const peer = await a2a(bank.service);
  expect((await peer.send('hi')).artifacts[0].parts).toEqual([{ text: 'You said: hi' }]);

  isDown = true;
  const { id } = await peer.send('later', {}, { returnImmediately: true });
  const watching = peer.subscribe(id);
  await expect.poll(() => JSON.stringify(watching.events), { timeout: 60_000 }).toContain('waiting out an outage');
  [isDown, attempts] = [false, 0];
  expect([stateOf(endOf(await watching)), answerIn(watching.events)]).toEqual(['COMPLETED', 'You said: later']);
});

test("the card's address is under SERVICE_BASE_URL, with its path", async () => {
  const service = await startService({ env: { SERVICE_BASE_URL: 'http://127.0.0.1:22599/runner/' } });
  const { body } = await service.get('/agents/notes/.well-known/agent-card.json');
  expect(body.supportedInterfaces[0].url).toBe('http://127.0.0.1:22599/runner/agents/notes/a2a');
  expect(body).not.toHaveProperty('securitySchemes');
});
