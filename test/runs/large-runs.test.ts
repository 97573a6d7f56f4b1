import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../src/schemas/limits.js';
import { agent, openBank, openStream } from './bank.js';

const agents = { teller: agent({ tools: [], model_options: { context_tokens: 10_000_000 } }) };

test('a list, a thread and a replay of several megabytes arrive whole and in order', async () => {
  const answer = 'é"'.repeat(270_000);
  const bank = await openBank({ agents, model: (body) => ({ text: body.messages.at(-1).content + answer }) });
  const inputs = ['a', 'b', 'c'];
  for (const message of inputs) await bank.run({ message, thread_id: 'long' });

  const list = await bank.service.get('/runs?limit=2');
  const { runs, next_cursor } = list.body;
  expect(list.headers.get('transfer-encoding')).toBe('chunked');
  expect(runs.map((run: any) => run.message === run.input + answer && run.input)).toEqual(['c', 'b']);
  expect(next_cursor).toBe(runs[1].run_id);

  const { thread_id, messages } = (await bank.service.get('/threads/long')).body;
  expect(thread_id).toBe('long');
  expect(messages.map(({ content }: any) => content.replace(answer, '+')).join()).toBe('a,a+,b,b+,c,c+');

  const readers = await Promise.all([1, 2].map(() => openStream(bank.service, `/runs/${next_cursor}/events`)));
  for (const { ended } of readers) expect((await ended).at(-1).run.message === `b${answer}`).toBe(true);
});

test("a caller's runs with a large input execute a few at a time, across a restart, and hold up no small run", async () => {
  const original = { ...LIMITS };
  Object.assign(LIMITS, { largeRuns: 1, largeInputBytes: 2000 });
  onTestFinished(() => void Object.assign(LIMITS, original));
  const model = (body: any) =>
    body.messages.at(-1).content === 'small' ? { text: 'Hi' } : new Promise<never>(() => {});
  const bank = await openBank({ agents, model, env: { SHUTDOWN_GRACE_SECONDS: '0' } });
  const large = { message: 'large', context: { page: 'x'.repeat(2000) } };

  const runs = [];
  for (let n = 0; n < 3; n++) runs.push((await bank.run({ ...large, background: true })).body);
  expect(runs.map((run) => run.status)).toEqual(['running', 'queued', 'queued']);
  const refused = await bank.run(large);
  expect([refused.status, refused.body.error.code]).toEqual([503, 'queue_full']);

  await expect.poll(() => bank.requests).toHaveLength(1);
  await bank.restart('SIGTERM');
  await expect.poll(() => bank.requests).toHaveLength(2);
  expect((await bank.run({ message: 'small' })).status).toBe(200);
  expect((await bank.service.get('/runs?status=queued')).body.runs).toHaveLength(2);
  for (const { run_id } of runs.slice(0, 2)) await bank.service.post(`/runs/${run_id}/cancel`);
  await bank.reaches(runs[2].run_id, 'running');
});
