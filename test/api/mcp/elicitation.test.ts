import { expect, test } from 'vitest';
import { agent, calls, openBank } from '../../runs/bank.js';
import { book, filled, repliesIn } from '../../runs/forms.js';
import { ADMIN_TOKEN, bearer } from '../../support/chat-service.js';
import { askingServer, form, link } from '../../tools/servers/asking.js';
import { connect, GENERATIONS } from './clients.js';

const agents = { teller: agent({ tools: ['bank', 'ask_user'] }), other: agent() };
const question = calls(['ask_user_ask', { question: 'Which order?', choices: ['7', '8'] }]);

test.each(GENERATIONS)('a %s client answers what it can show, and otherwise gets the run', async (generation) => {
  // Each generation of client meets the other generation of server.
  const server = await askingServer(generation === '2025' ? '2026' : '2025');
  const bank = await openBank({ agents, server: server.block });
  const url = `${bank.service.url}/mcp`;
  const shown: any[] = [];
  let reply: (params: any) => unknown = ({ mode, message }) =>
    mode === 'url' ? { action: 'decline' } : { action: 'accept', content: { name: message } };
  const elicit = (params: any) => shown.push(params) && reply(params);
  const { call } = await connect(generation, url, {}, elicit);
  const run = (message: string) => call('run_teller', { message });

  const booked = await run(book([{ a: form('Ann'), pay: link() }, { b: form('Bob') }]));
  expect(repliesIn(booked.structuredContent)).toEqual([
    { a: filled('Ann'), pay: { action: 'decline' } },
    { b: filled('Bob') },
  ]);
  expect(shown.map(({ message, url }) => url ?? message)).toEqual(['Ann', 'https://pay.example/1', 'Bob']);

  reply = () => ({ action: 'accept', content: { answer: 'Neither' } });
  expect((await run(question)).content).toEqual([{ type: 'text', text: 'Results: Neither' }]);
  expect(shown.at(-1).message).toContain('7 | 8');

  const stillWaits = ({ content, structuredContent }: any) =>
    structuredContent.status === 'awaiting_input' && content.at(-1).text.includes(structuredContent.run_id);
  reply = () => ({ action: 'accept', content: { answer: 7 } });
  const wrong = await run(question);
  expect([wrong.isError, wrong.content[0].text]).toEqual([true, expect.stringContaining("'answer' must be a string")]);
  expect(wrong).toSatisfy(stillWaits);
  reply = () => ({ action: 'cancel' });
  expect(await run(question)).toSatisfy(stillWaits);

  shown.length = 0;
  const nested = form('Where?', { type: 'object', properties: { address: { type: 'object' } } });
  expect(await run(book([{ nested }]))).toSatisfy(stillWaits);
  const formsOnly = await connect(generation, url, {}, elicit, {});
  expect(await formsOnly.call('run_teller', { message: book([{ pay: link() }]) })).toSatisfy(stillWaits);
  expect(await (await connect(generation, url)).call('run_teller', { message: question })).toSatisfy(stillWaits);
  expect(shown).toEqual([]);
});

test('a 2025 client that is being asked gets the result of an answer over REST, and holds up no shutdown', async () => {
  const bank = await openBank({ agents: { teller: agent({ tools: ['ask_user'] }) } });
  let asked = 0;
  const { call } = await connect('2025', `${bank.service.url}/mcp`, {}, () => new Promise(() => asked++));
  const first = call('run_teller', { message: question });
  await expect.poll(() => asked).toBe(1);
  const [{ run_id, input_requests }] = (await bank.service.get('/runs')).body.runs;
  const responses = [{ id: input_requests[0].id, action: 'accept', content: { answer: '8' } }];
  await bank.service.post(`/runs/${run_id}/input`, { responses });
  expect((await first).content[0].text).toBe('Results: 8');

  const second = call('run_teller', { message: question });
  await expect.poll(() => asked).toBe(2);
  await bank.service.stop();
  expect((await second).content[0].text).toContain('The service is stopping');
});

test("a repeated or forged requestState runs nothing twice, and reaches no other caller's run", async () => {
  const server = await askingServer('2026');
  const bank = await openBank({ agents, server: server.block, env: { ADMIN_TOKEN } });
  const admin = bearer(ADMIN_TOKEN);
  const app = bearer(
    (await bank.service.post('/tokens', { name: 'app', agents: ['*'], act_for_users: true }, admin)).body.token,
  );
  const sender = async (headers: object) => {
    const { client } = await connect('2026', `${bank.service.url}/mcp`, headers, () => ({ action: 'cancel' }));
    const params = { name: 'run_teller', arguments: { message: book([{ who: form('Who?') }]) } };
    return (more: object = {}) => client.callTool({ ...params, ...more }, { allowInputRequired: true });
  };
  const ann = await sender({ ...app, 'x-agent-user': 'ann' });
  const { requestState, inputRequests } = await ann();
  const answer = (name: string) => ({ [Object.keys(inputRequests)[0]!]: { action: 'accept', content: { name } } });

  const forged = { requestState, inputResponses: answer('Eve') };
  for (const headers of [{ ...app, 'x-agent-user': 'bob' }, app, admin]) {
    await expect((await sender(headers))(forged)).rejects.toThrow('requestState');
  }
  for (const change of [{ name: 'run_other' }, { requestState: 'made up' }, { requestState: undefined }]) {
    await expect(ann({ ...forged, ...change })).rejects.toThrow('requestState');
  }
  expect((await ann({ requestState })).inputRequests).toEqual(inputRequests);

  const twice = await Promise.all([1, 2].map(() => ann({ requestState, inputResponses: answer('Ann') })));
  for (const { structuredContent } of [...twice, await ann(forged)]) {
    expect(repliesIn(structuredContent)).toEqual([{ who: filled('Ann') }]);
  }
  expect(server.calls()).toHaveLength(2);
  expect((await bank.service.get('/runs', admin)).body.runs).toHaveLength(1);
});
