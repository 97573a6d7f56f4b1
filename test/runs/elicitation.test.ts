import { expect, test } from 'vitest';
import { askingServer, form, link, SCHEMA } from '../tools/servers/asking.js';
import { agent, calls, openBank, openStream, statuses } from './bank.js';
import { book, fill, filled, repliesIn, respond } from './forms.js';

test.each(['2025', '2026'] as const)('a %s server asks in rounds, also from a subagent', async (revision) => {
  const server = await askingServer(revision);
  const agents = { teller: agent(), boss: agent({ tools: [], subagents: ['teller'] }) };
  const bank = await openBank({ agents, server: server.block });
  const { service } = bank;
  const asked = await bank.run({ message: book([{ who: form('Who?'), pay: link() }, { again: form('Sure?') }]) });
  expect([asked.status, asked.body.status]).toEqual([202, 'awaiting_input']);
  const { run_id, tool_calls } = asked.body;
  await expect.poll(async () => (await bank.get(run_id)).input_requests.length).toBe(2);
  const [who, pay] = (await bank.get(run_id)).input_requests;
  expect(who).toMatchObject({
    kind: 'form',
    message: 'Who?',
    schema: SCHEMA,
    server: 'bank',
    call_id: tool_calls[0].id,
  });
  expect(pay).toMatchObject({ kind: 'url', url: 'https://pay.example/1' });
  expect(Math.round((Date.parse(who.expires_at) - Date.now()) / 600_000)).toBe(revision === '2025' ? 1 : 144);
  expect((await service.get('/runs?status=awaiting_input')).body.runs).toHaveLength(1);

  for (const more of [{ seats: 0 }, { extra: { nested: true } }]) {
    const wrong = await respond(service, asked.body, [{ ...fill(who, ''), content: { name: 'Ann', ...more } }]);
    expect([wrong.status, wrong.body.error.code]).toEqual([400, 'invalid_content']);
  }
  const racing = await Promise.all([1, 2].map(() => respond(service, asked.body, [fill(who, 'Ann')])));
  expect(racing.map(({ status }) => status).sort((a, b) => a - b)).toEqual([202, 409]);
  const second = (await respond(service, asked.body, [{ id: pay.id, action: 'accept' }])).body;
  expect(second.input_requests).toMatchObject([{ message: 'Sure?' }]);
  const responses = [{ id: second.input_requests[0].id, action: 'decline' }];
  const events = await (await openStream(service, `/runs/${run_id}/input`, { responses, stream: true })).ended;
  expect(events.at(-1).type).toBe('run.completed');
  expect(repliesIn(events.at(-1).run)).toEqual([
    { who: filled('Ann'), pay: { action: 'accept' } },
    { again: { action: 'decline' } },
  ]);
  expect(server.calls()).toHaveLength(revision === '2025' ? 1 : 3);

  const delegate = (name: string): [string, object] => ['subagent_teller', { message: book([{ who: form(name) }]) }];
  const boss = (await bank.run({ message: calls(delegate('Bob'), delegate('Cy')) }, {}, 'boss')).body;
  await expect.poll(async () => (await bank.get(boss.run_id)).input_requests.length).toBe(2);
  const both = (await bank.get(boss.run_id)).input_requests.map((request: any) => fill(request, request.message));
  const done = (await respond(service, boss, both)).body;
  expect(done.tool_calls.map((call: any) => call.result)).toEqual(
    ['Bob', 'Cy'].map((name) => `Results: ${JSON.stringify([{ who: filled(name) }])}`),
  );
});

test('a call that requires a URL is sent again only if the person accepts', async () => {
  const server = await askingServer('2025');
  const bank = await openBank({ server: server.block });
  const settle = async (action: string) => {
    const { body } = await bank.run({ message: book([], { requires: link() }) });
    expect(body.input_requests).toMatchObject([{ kind: 'url', message: 'Pay here.' }]);
    return (await respond(bank.service, body, [{ id: body.input_requests[0].id, action }])).body.tool_calls[0];
  };
  expect(await settle('accept')).toMatchObject({ status: 'ok' });
  expect(await settle('decline')).toMatchObject({ status: 'error', result: expect.stringContaining('user declined') });
  expect(server.calls()).toHaveLength(3);
  expect(server.calls()[1]).not.toHaveProperty('inputResponses');
});

test('open calls that wait take at most half the slots, and a cancelled or withdrawn question frees its own', async () => {
  const server = await askingServer('2025');
  const bank = await openBank({ server: server.block, env: { MAX_CONCURRENT_RUNS: '2' } });
  const message = book([{ who: form('Who?') }]);
  const first = (await bank.run({ message })).body;
  expect(repliesIn((await bank.run({ message })).body)[0].who).toContain('half of MAX_CONCURRENT_RUNS');

  const cancelled = (await bank.service.post(`/runs/${first.run_id}/cancel`)).body;
  expect([cancelled.status, statuses(cancelled), cancelled.input_requests]).toEqual(['cancelled', ['unknown'], []]);
  expect((await respond(bank.service, first, [fill(first.input_requests[0], 'Ann')])).body.error.code).toBe(
    'not_pending',
  );

  const next = (await bank.run({ message: book([{ who: form('Who else?') }]) })).body;
  expect(next.status).toBe('awaiting_input');
  await server.stop();
  expect(await bank.reaches(next.run_id, 'completed')).toMatchObject({
    input_requests: [],
    attention: ['unknown_call'],
  });
  expect((await respond(bank.service, next, [fill(next.input_requests[0], 'Ann')])).body.error).toMatchObject({
    code: 'request_expired',
    message: expect.stringContaining('its call ended'),
  });
});
