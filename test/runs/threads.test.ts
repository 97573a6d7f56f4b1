import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openBank } from './bank.js';

const chat = (more: object = {}) => agent({ tools: [], ...more });

test('a thread carries its history, belongs to one agent, and takes one run at a time', async () => {
  const bank = await openBank({ agents: { teller: chat(), other: chat() } });
  const { request, get, post } = bank.service;
  const thread_id = 'order 7/ü';
  const path = `/threads/${encodeURIComponent(thread_id)}`;
  const first = (await bank.run({ message: 'one', thread_id })).body;
  await bank.run({ message: 'two', thread_id });
  expect(bank.requests[1].messages.map((message: any) => message.content)).toEqual([
    'Be a teller.',
    'one',
    'You said: one',
    'two',
  ]);
  expect((await get(path)).body.messages.map((message: any) => message.content)).toEqual([
    'one',
    'You said: one',
    'two',
    'You said: two',
  ]);
  expect((await bank.run({ message: 'hi', thread_id }, {}, 'other')).body.error).toMatchObject({
    status: 409,
    code: 'thread_agent_mismatch',
  });

  const racing = await Promise.all([1, 2, 3, 4].map(() => bank.run({ message: 'hang', thread_id, background: true })));
  expect(racing.map((reply): string => reply.body.error?.code ?? 'accepted').sort()).toEqual([
    'accepted',
    'thread_busy',
    'thread_busy',
    'thread_busy',
  ]);
  expect((await request('DELETE', path)).status).toBe(409);
  await post(`/runs/${racing.find((reply) => reply.status === 202)!.body.run_id}/cancel`);
  expect((await request('DELETE', path)).status).toBeLessThan(300);
  expect([(await get(path)).status, (await get(`/runs/${first.run_id}`)).status]).toEqual([404, 404]);
  expect((await get('/runs')).body.runs).toEqual([]);
});

test('after a cancellation during a call, every call has one result and the thread can continue', async () => {
  const bank = await openBank();
  const { body } = await bank.run({
    message: calls(['bank_mail'], ['bank_charge', { amount: 1, ms: FOREVER }]),
    thread_id: 't',
    background: true,
  });
  await expect
    .poll(async () => [(await bank.get(body.run_id)).tool_calls[0]?.status, bank.effects().length])
    .toEqual(['ok', 1]);
  await bank.service.post(`/runs/${body.run_id}/cancel`);
  expect((await bank.run({ message: 'and now?', thread_id: 't' })).body.status).toBe('completed');
  const results = bank.requests.at(-1).messages.filter((message: any) => message.role === 'tool');
  expect(results.map((message: any) => message.content)).toEqual([
    'mail done',
    expect.stringContaining('may have run'),
  ]);
  expect((await bank.run({ message: charge(2), thread_id: 't' })).body.status).toBe('awaiting_approval');
  expect((await bank.run({ message: charge(3), thread_id: 'another' })).body.status).toBe('completed');
});

test('a long thread is summarised by whole turns to fit, and stays whole in the store', async () => {
  const isSummary = (body: any) => body.messages[0].content.startsWith('Summarise');
  let summaries = 0;
  const bank = await openBank({
    agents: { teller: agent({ model_options: { context_tokens: 3000 } }) },
    model: (body) => (isSummary(body) ? { text: `summary ${++summaries}` } : obey(body)),
  });
  for (let turn = 1; turn <= 30; turn++) {
    expect((await bank.run({ message: charge(turn, { size: 200 }), thread_id: 't' })).body.metadata).toMatchObject({
      turns: 2,
      warnings: [],
    });
  }
  expect(summaries).toBeGreaterThan(1);
  expect(summaries).toBeLessThan(10);
  expect(bank.requests.filter(isSummary)[1].messages[1].content).toContain('summary 1');
  for (const request of bank.requests) expect(JSON.stringify(request).length / 4).toBeLessThan(3000);
  const { messages } = bank.requests.at(-1);
  expect(messages.slice(0, 3).map((message: any) => message.role)).toEqual(['system', 'user', 'assistant']);
  expect(messages[1].content).toMatch(new RegExp(`summary ${summaries}\\s+\\[\\["bank_charge`));
  expect((await bank.service.get('/threads/t')).body.messages).toHaveLength(120);

  const huge = (await bank.run({ message: charge(31, { size: 50_000 }), thread_id: 't' })).body;
  expect(huge.tool_calls[0].result).toHaveLength(50_000);
  expect(JSON.stringify(bank.requests.at(-1)).length / 4).toBeLessThan(3000);
});

test('a failed summary adds a warning and does not fail the run', async () => {
  const bank = await openBank({
    agents: { teller: chat({ model_options: { context_tokens: 400 } }) },
    model: (body) => (body.messages[0].content.startsWith('Summarise') ? { fail: { status: 400 } } : obey(body)),
  });
  await bank.run({ message: 'a'.repeat(400), thread_id: 't' });
  const { body } = await bank.run({ message: 'b'.repeat(400), thread_id: 't' });
  expect(body).toMatchObject({
    status: 'completed',
    metadata: { warnings: [expect.stringContaining('could not be summarised')] },
  });
  expect(bank.requests.at(-1).messages).toHaveLength(2);
});

test('the planning tools keep a list and files for each thread, until it is deleted', async () => {
  const bank = await openBank({ agents: { teller: agent({ tools: ['planning'] }) } });
  const todos = [{ content: 'Count', status: 'pending' }];
  await bank.run({
    message: calls(['planning_write_todos', { todos }], ['planning_write_file', { path: 'a.md', content: 'x\u0000y' }]),
    thread_id: 't',
  });
  const read = async (thread_id: string) => {
    const { body } = await bank.run({
      message: calls(['planning_read_todos'], ['planning_list_files'], ['planning_read_file', { path: 'a.md' }]),
      thread_id,
    });
    return body.tool_calls.map((call: any) => call.result);
  };
  await bank.restart('SIGTERM');
  expect(await read('t')).toEqual(['[pending] Count', 'a.md', 'x\u0000y']);
  const empty = await read('other');
  expect(empty[2]).toContain('no scratch file');
  await bank.service.request('DELETE', '/threads/t');
  expect(await read('t')).toEqual(empty);
});
