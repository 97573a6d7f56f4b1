// What needs no authorization server. The flows are in sign-in.slow.test.ts.
import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN, issue } from '../api/http/fixtures.js';
import { rpc, STREAMS } from '../api/mcp/clients.js';
import { startService } from '../support/service.js';
import { agent, openBank, openStream } from './bank.js';
import { startReceiver } from './receiver.js';

/** Nothing connects to a server before its sign-in. */
const server = (per: string) => ({
  command: null,
  args: null,
  env: null,
  cwd: null,
  url: 'https://bank.invalid/mcp',
  oauth: { flow: 'authorization_code', per },
});
const SECRET_KEY = 'a key for these tests';

test("a user's run waits for a sign-in, whose link only its owner is shown, and goes on without if declined", async () => {
  const receiver = await startReceiver((response) => response.end());
  const bank = await openBank({ server: server('user'), env: { ADMIN_TOKEN, SECRET_KEY, ...receiver.env } });
  const { service } = bank;
  const app = await issue(service, { name: 'app', agents: ['*'], act_for_users: true });
  const ann = { ...app.headers, 'x-agent-user': 'ann' };
  expect((await bank.run({ message: 'hi' }, app.headers)).body.error).toMatchObject({ code: 'user_required' });

  const { status, body: run } = await bank.run({ message: 'hi' }, { ...ann, 'idempotency-key': 'k' });
  expect([status, run.status]).toEqual([202, 'awaiting_input']);
  const [request] = run.input_requests;
  expect(request).toMatchObject({ kind: 'sign_in', server: 'bank', url: expect.stringContaining(service.url) });
  expect(bank.requests).toEqual([]);

  const path = `/runs/${run.run_id}`;
  const everywhere = async (headers: Record<string, string>) => [
    (await service.get(path, headers)).body,
    (await service.get('/runs', headers)).body.runs[0],
    (await (await openStream(service, `${path}/events`, undefined, headers)).ended).at(-1).run,
  ];
  const repeat = await bank.run({ message: 'hi', background: true }, { ...ann, 'idempotency-key': 'k' });
  for (const shown of [repeat.body, ...(await everywhere(ann)), ...(await everywhere(app.headers))]) {
    expect(shown.input_requests).toEqual([request]);
  }
  await expect.poll(() => receiver.attempts.length).toBe(1);
  for (const shown of [receiver.attempts[0]!.payload.data, ...(await everywhere(admin))]) {
    expect(shown.input_requests).toEqual([{ ...request, url: undefined }]);
  }
  const key = new URL(request.url).searchParams.get('key')!;
  const stored = await Promise.all(['events', 'runs', 'sign_in_links'].map((it) => bank.sql(`select * from ${it}`)));
  expect(JSON.stringify(stored) + service.log()).not.toContain(key);
  expect((await fetch(request.url, { method: 'HEAD' })).status).toBe(405);

  await bank.sql('update sign_in_links set expires_at = expires_at - 300000');
  expect((await service.get(path, ann)).body.input_requests).toEqual([request]);
  await bank.sql('update sign_in_links set expires_at = expires_at - 300000');
  expect((await service.get(`/oauth/start?key=${key}`)).body.error).toMatchObject({
    status: 400,
    code: 'link_expired',
  });
  const [renewed] = (await service.get(path, ann)).body.input_requests;
  expect(renewed.url).toMatch(/key=/);
  expect(renewed.url).not.toBe(request.url);

  const respond = (action: string) => service.post(`${path}/input`, { responses: [{ id: request.id, action }] }, ann);
  expect((await respond('accept')).status).toBe(400);
  expect((await respond('decline')).body).toMatchObject({
    status: 'completed',
    metadata: { warnings: [expect.stringContaining('the user declined to sign in')] },
  });
  const replay = await (await openStream(service, `${path}/events`, undefined, ann)).ended;
  expect(JSON.stringify(replay)).not.toContain('/oauth/start');
  expect((await service.post('/mcp/servers/bank/login', undefined, admin)).body.error.code).toBe('per_user');
});

test('every API gives the link to the user', async () => {
  const { service } = await openBank({ server: server('user'), env: { ADMIN_TOKEN, SECRET_KEY } });
  const app = await issue(service, { name: 'app', agents: ['*'], act_for_users: true });
  const headers = { ...app.headers, 'x-agent-user': 'ann', 'a2a-version': '1.0', ...STREAMS };
  const completion = { model: 'teller', messages: [{ role: 'user', content: 'hi' }] };
  const message = (messageId: string) => ({ message: { messageId, role: 'ROLE_USER', parts: [{ text: 'hi' }] } });
  const requests: [path: string, body?: object][] = [
    ['/agents/teller/run', { message: 'hi', stream: true }],
    ['/v1/chat/completions', completion],
    ['/v1/chat/completions', { ...completion, stream: true }],
    ['/mcp', rpc('tools/call', { name: 'run_teller', arguments: { message: 'hi' } })],
    ['/agents/teller/chat', { id: 'c', messages: [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'hi' }] }] }],
    ['/agents/teller/chat/c'],
    ['/agents/teller/ag-ui', { threadId: 't', runId: 'r', messages: [{ id: 'm', role: 'user', content: 'hi' }] }],
    ['/agents/teller/a2a', rpc('SendMessage', message('a'))],
    ['/agents/teller/a2a', rpc('SendStreamingMessage', message('b'))],
    ['/agents/teller/a2a', rpc('ListTasks')],
  ];
  for (const [path, body] of requests) {
    const post = body && { method: 'POST', body: JSON.stringify(body) };
    const response = await fetch(service.url + path, {
      ...post,
      headers: { ...headers, 'content-type': 'application/json' },
    });
    const text = await response.text();
    expect(text, path).toContain(`${service.url}/oauth/start?key=`);
    expect(text, path).not.toContain('/input');
  }
});

test('an agent is not ready until the service is signed in, and the error names the command', async () => {
  const bank = await openBank({ agents: { teller: agent() }, server: server('service'), env: { SECRET_KEY } });
  const { service } = bank;
  const command = expect.stringContaining('agent-runner mcp login bank');
  expect((await service.get('/agents/teller')).body).toMatchObject({ ready: false, messages: [command] });
  expect((await bank.run({ message: 'hi' })).body.error).toMatchObject({
    status: 503,
    type: 'mcp_credential_error',
    message: command,
  });
  expect((await service.get('/mcp/status')).body.servers).toContainEqual(
    expect.objectContaining({ name: 'bank', state: 'missing_credentials', sign_in: 'required', last_error: command }),
  );
  expect((await service.post('/mcp/servers/math/login')).body.error.code).toBe('no_sign_in');
  expect((await service.post('/mcp/servers/nothing/login')).status).toBe(404);
  for (const query of ['', '?state=made-up&code=1', '?state=a&state=b', '?state=%00']) {
    expect((await service.get(`/oauth/callback${query}`)).status).toBe(400);
  }

  const off = await startService({
    files: { 'agents/mcp_servers.json': { servers: { bank: server('service') } } },
    env: { MCP_ENABLED: 'false' },
  });
  expect((await off.post('/mcp/servers/bank/login')).body.error.message).toContain('MCP_ENABLED is false');
  expect((await off.request('DELETE', '/mcp/servers/bank/login')).status).toBe(204);
});
