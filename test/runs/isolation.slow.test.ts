// Sends every documented operation at one user's data as other users, before and after that user is erased. If each
// reply is the same both times, nothing about the user can be read or inferred.
import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN, issue } from '../api/http/fixtures.js';
import { operations } from '../api/http/operations.js';
import { INITIALIZE, rpc, STREAMS } from '../api/mcp/clients.js';
import { agent, calls, charge, obeyOrHang, openBank } from './bank.js';

const SECRET = 'private-words';
const SHARED_NAME = 'main';

type Headers = Record<string, string>;

test("no route or API shows a user's data to another user, or lets them change it", async () => {
  const bank = await openBank({
    agents: { teller: agent({ tools: ['bank', 'memory'] }) },
    env: { ADMIN_TOKEN },
    model: (body, closed) =>
      body.messages.at(-1).content.startsWith('fail') ? { fail: { status: 400 } } : obeyOrHang(body, closed),
  });
  const { service } = bank;
  const token = async (name: string, more: object) => (await issue(service, { name, agents: ['*'], ...more })).headers;
  const app = await token('app', { act_for_users: true, approve: true });
  const ann = { ...app, 'x-agent-user': 'ann' };

  const context = { SECRET };
  const attachments = [{ media_type: 'text/plain', data: btoa(SECRET) }];
  const start = async (message: string, more: object = {}, headers: Headers = {}) =>
    (await bank.run({ message, context, ...more }, { ...ann, ...headers })).headers.get('x-run-id')!;
  const remember = { message: calls(['memory_remember', { text: SECRET }]), thread_id: 'gone' };
  expect((await bank.run(remember, ann)).body.message).toContain('Saved');
  await service.request('DELETE', '/threads/gone', undefined, ann);
  const runIds = [
    await start(SECRET, { thread_id: SHARED_NAME, attachments }, { 'idempotency-key': SHARED_NAME }),
    await start('fail'),
    await start(charge(1, { after: 'exit' })),
    await start(charge(1, { after: 'exit' }), { thread_id: 'waiting' }),
  ];
  const annsRuns = async () => (await service.get('/runs', ann)).body.runs;
  const before = await annsRuns();
  expect(before.map((run: any) => run.attention[0] ?? run.status)).toEqual([
    'awaiting_approval',
    'unknown_call',
    'failed',
    'completed',
  ]);
  const [pending, unknown] = before.map((run: any) => run.tool_calls[0]?.id);
  const session = (await service.post('/mcp', INITIALIZE, { ...ann, ...STREAMS })).headers.get('mcp-session-id')!;
  const tools = (await service.post('/mcp', rpc('tools/list'), ann)).body.result.tools;

  /** What to put in each path parameter, by the segment before it. A route with a new kind must be added here. */
  const targets: Record<string, string[]> = {
    runs: runIds,
    threads: [SHARED_NAME, 'waiting'],
    chat: [SHARED_NAME, 'waiting'],
    attachments: [before.at(-1).attachments[0].id],
    users: ['ann'],
    agents: ['teller'],
    models: ['teller'],
    tokens: ['0'],
    tenants: ['none'],
    servers: ['bank'],
  };
  const fields: Record<string, unknown> = {
    thread_id: SHARED_NAME,
    id: SHARED_NAME,
    threadId: SHARED_NAME,
    model: 'teller',
    agent: 'teller',
    message: 'hi',
    run_id: runIds[3],
    decisions: [{ call_id: pending, decision: 'approve' }],
    resolutions: [{ call_id: unknown, outcome: 'ran' }],
  };
  const aimed = (names: string[]) => Object.fromEntries(names.map((name) => [name, fields[name]]).filter(([, v]) => v));

  function pathsOf(template: string): string[] {
    const [, head, kind, tail] = /^(.*?\/(\w+)\/)\{\w+\}(.*)$/.exec(template) ?? [];
    if (!kind) return [template];
    expect(targets, template).toHaveProperty(kind);
    return targets[kind]!.flatMap((target) => pathsOf(head + target + tail));
  }

  const requests: [method: string, path: string, body?: object, headers?: Headers][] = [];
  for (const { method, path: template, example, security, parameters = [] } of operations) {
    // These take no token, and so have no user.
    if (security.length === 0 && !template.includes('{')) continue;
    const body = example.body && { ...example.body, ...aimed(Object.keys(example.body)) };
    const hasQuery = parameters.some((parameter: any) => parameter.in === 'query');
    const queries = hasQuery ? ['', '?user=ann&caller=app&limit=1&group_by=user', `?thread_id=${SHARED_NAME}`] : [''];
    for (const path of pathsOf(template)) {
      for (const query of queries) requests.push([method, path + query, body, { 'idempotency-key': SHARED_NAME }]);
    }
  }
  for (const { name, inputSchema } of tools) {
    requests.push(['POST', '/mcp', rpc('tools/call', { name, arguments: aimed(Object.keys(inputSchema.properties)) })]);
  }
  requests.push(['POST', '/mcp', rpc('resources/list')]);
  const approval = { type: 'dynamic-tool', state: 'approval-responded', approval: { id: pending, approved: true } };
  for (const message of [
    { id: runIds[3], role: 'assistant', parts: [approval] },
    { id: `${runIds[1]}-user`, role: 'user', parts: [] },
  ]) {
    requests.push([
      'POST',
      '/agents/teller/chat',
      { id: 'waiting', messages: [message], trigger: 'regenerate-message' },
    ]);
  }
  for (const more of [
    {},
    { resume: [{ interruptId: pending, status: 'resolved', payload: { approved: true } }] },
    { messages: [{ id: `${runIds[3]}-user`, role: 'user', content: 'hi' }] },
  ]) {
    requests.push(['POST', '/agents/teller/ag-ui', { threadId: 'waiting', runId: 'a', messages: [], ...more }]);
  }
  const sent = { messageId: 'a', role: 'ROLE_USER', parts: [{ text: 'hi' }], taskId: runIds[3] };
  for (const method of ['SendMessage', 'GetTask', 'ListTasks', 'CancelTask', 'SubscribeToTask']) {
    const params = { id: runIds[3], contextId: 'waiting', message: sent };
    requests.push(['POST', '/agents/teller/a2a', rpc(method, params), { 'a2a-version': '1.0' }]);
  }
  requests.push(['POST', '/mcp', rpc('resources/read', { uri: `agent-runner://runs/${runIds[0]}` })]);
  requests.push(['POST', '/agents/teller/run', { message: calls(['memory_recall', { query: 'private' }]) }]);
  requests.push(['POST', '/agents/teller/run', { message: 'hi', thread_id: 'waiting' }]);

  const intruders: [caller: string, user: string, headers: () => Promise<Headers>][] = [
    ['app', 'bob', async () => ({ ...app, 'x-agent-user': 'bob' })],
    ['app', 'Ann', () => token('app', { user: 'Ann' })],
    ['shop', 'ann', async () => ({ ...(await token('shop', { act_for_users: true })), 'x-agent-user': 'ann' })],
    ['admin', 'ann', async () => ({ ...admin, 'x-agent-user': 'ann' })],
  ];
  const erase = (caller: string, user: string) =>
    service.request('DELETE', `/users/${user}?caller=${caller}`, undefined, admin);

  async function observe([caller, user, signIn]: (typeof intruders)[number]): Promise<string[]> {
    const own = await signIn();
    const replies = [];
    for (const [method, path, body, headers] of requests) {
      const { status, text } = await service.request(method, path, body, { ...own, ...headers });
      expect.soft(text, `${method} ${path}`).not.toContain(SECRET);
      // The intruder's own ids and times differ from one pass to the next.
      replies.push(`${method} ${path} ${status} ${text.replace(/(run|thread|call)_[\da-f]+|[\da-f-]{36}|\d+/g, '_')}`);
    }
    const inSession = await service.post('/mcp', rpc('ping'), { ...own, ...STREAMS, 'mcp-session-id': session });
    expect(inSession.status).toBe(404);
    await erase(caller, user);
    return replies;
  }

  const sentByAnn = bank.requests.length;
  const withAnn = await Promise.all(intruders.map(observe));
  expect(await annsRuns()).toEqual(before);
  expect(bank.requests.length).toBeGreaterThan(sentByAnn);
  expect(JSON.stringify(bank.requests.slice(sentByAnn))).not.toContain(SECRET);
  expect((await erase('app', 'ann')).status).toBe(204);
  const withoutAnn = (await Promise.all(intruders.map(observe))).flat();
  for (const [index, reply] of withAnn.flat().entries()) expect.soft(withoutAnn[index]).toBe(reply);
});
