import { expect, test } from 'vitest';
import { ADMIN_TOKEN, bearer } from '../support/chat-service.js';
import { agent, calls, openBank, openStream, statuses } from './bank.js';

const ask = (question: string, choices?: string[]): [string, object] => ['ask_user_ask', { question, choices }];
const accept = ({ id }: any, answer: unknown) => ({ id, action: 'accept', content: { answer } });
const asker = (more: object = {}) => agent({ tools: ['ask_user', 'math'], ...more });

test('a question waits for its owner, refuses wrong and repeated answers, and keeps the first', async () => {
  const bank = await openBank({ agents: { asker: asker() }, env: { ADMIN_TOKEN } });
  const token = async (body: object) =>
    bearer((await bank.service.post('/tokens', { agents: ['*'], ...body }, bearer(ADMIN_TOKEN))).body.token);
  const app = await token({ name: 'app', act_for_users: true });
  const ann = { ...app, 'x-agent-user': 'ann' };
  const asked = await bank.run({ message: calls(ask('Which order?', ['7', '8']), ask('Why?')) }, ann);
  const { run_id, input_requests, tool_calls } = asked.body;
  const [which, why] = input_requests;
  const send = (responses: object[], headers: Record<string, string> = ann) =>
    bank.service.post(`/runs/${run_id}/input`, { responses }, headers);
  const refusal = async (...args: Parameters<typeof send>) => {
    const { status, body } = await send(...args);
    return [status, body.error.code];
  };
  expect([asked.status, asked.body.status]).toEqual([202, 'awaiting_input']);
  expect(which).toMatchObject({
    kind: 'question',
    message: 'Which order?',
    choices: ['7', '8'],
    call_id: tool_calls[0].id,
  });

  expect((await send([accept(which, '7')], { ...app, 'x-agent-user': 'bob' })).status).toBe(404);
  expect((await send([accept(which, '7')], await token({ name: 'boss', approve: true }))).status).toBe(404);
  expect((await send([accept(which, 7)])).body.error.message).toContain("'answer' must be a string");
  expect(await refusal([{ id: which.id, action: 'accept' }])).toEqual([400, 'invalid_content']);
  expect(await refusal([{ ...accept(which, '7'), action: 'decline' }])).toEqual([400, 'invalid_content']);
  expect(await refusal([accept(which, '7'), accept({ id: 'other' }, '7')])).toEqual([400, 'unknown_request']);
  expect(await refusal([accept(which, '7'), accept(which, '8')])).toEqual([409, 'already_answered']);

  const racing = await Promise.all([send([accept(which, 'The older')]), send([accept(which, 'The older')])]);
  expect(racing.map(({ status }) => status).sort((a, b) => a - b)).toEqual([202, 409]);
  expect(racing.find(({ status }) => status === 202)!.body.input_requests).toEqual([why]);

  const done = await send([{ id: why.id, action: 'decline' }]);
  expect(done.body).toMatchObject({
    status: 'completed',
    message: 'Results: The older | [The user declined to answer.]',
    input_requests: [],
  });
  expect(await refusal([accept(why, 'late')])).toEqual([409, 'already_answered']);
  expect(bank.requests).toHaveLength(2);
});

test("a child's question is answered on the root run, beside a sibling's approval", async () => {
  const agents = {
    boss: agent({ tools: [], subagents: ['asker', 'adder'] }),
    asker: asker(),
    adder: asker({ approval: ['math'] }),
  };
  const bank = await openBank({ agents });
  const message = calls(
    ['subagent_asker', { message: calls(ask('Which?')) }],
    ['subagent_adder', { message: calls(['math_add', { a: 1, b: 2 }]) }],
  );
  const both = (await bank.run({ message })).body;
  const responses = [accept(both.input_requests[0], 'Blue')];
  expect(both.status).toBe('awaiting_approval');
  const onChild = await bank.service.post(`/runs/${both.tool_calls[0].child_run_id}/input`, { responses });
  expect([onChild.status, onChild.body.error.code]).toEqual([409, 'child_run']);
  expect((await bank.decide(both)).body.status).toBe('awaiting_input');

  const events = await (await openStream(bank.service, `/runs/${both.run_id}/events`)).ended;
  expect(events.at(-1)).toMatchObject({ type: 'run.awaiting_input', run: { input_requests: both.input_requests } });
  const stream = await openStream(bank.service, `/runs/${both.run_id}/input`, { responses, stream: true });
  const { run } = (await stream.ended).at(-1);
  expect(run.message).toBe('Results: Results: Blue | Results: 3');
  expect(statuses(run)).toEqual(['ok', 'ok', 'ok']);
});
