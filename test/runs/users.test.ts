import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { titleOf } from '../../src/runs/journal/projection.js';
import { Erasure } from '../../src/store/erasure.js';
import { admin, ADMIN_TOKEN, expectFailure, issue } from '../api/http/fixtures.js';
import { connect, GENERATIONS } from '../api/mcp/clients.js';
import { agent, calls, charge, openBank } from './bank.js';

const as = (token: { headers: object }, user: string) => ({ ...token.headers, 'x-agent-user': user });
const GATED = { teller: agent({ approval: ['bank/charge'] }) };

async function openApplication(agents: Record<string, object> = GATED) {
  const bank = await openBank({ agents, env: { ADMIN_TOKEN } });
  const token = (name: string, more: object = {}) => issue(bank.service, { name, agents: ['*'], ...more });
  const get = async (path: string, headers: Record<string, string>) => (await bank.service.get(path, headers)).body;
  const erase = (path: string, headers: Record<string, string>) =>
    bank.service.request('DELETE', `/users/${path}`, undefined, headers);
  return { bank, token, get, erase, app: await token('app', { act_for_users: true, approve: true }) };
}

test('a user is named on every API, by those who may', async () => {
  const { bank, token, get, app } = await openApplication();
  const { service } = bank;
  const plain = await token('plain');
  const browser = await token('app', { user: 'ann', approve: true, act_for_users: true });
  const hi = { message: 'hi' };

  expect((await bank.run(hi, as(app, 'auth0|ann@x.io'))).body).toMatchObject({ caller: 'app', user: 'auth0|ann@x.io' });
  expect((await bank.run(hi, browser.headers)).body).toMatchObject({ caller: 'app', user: 'ann' });
  expect((await bank.run(hi, app.headers)).body).toMatchObject({ user: null, context: null });
  const scope = { agents: ['*'], tenants: [], external_agents: [] };
  const none = { user: null, admin: false, ...scope, approve: false, act_for_users: false };
  expect(await get('/me', plain.headers)).toEqual({ ...none, caller: 'plain' });
  expect(await get('/me', app.headers)).toEqual({ ...none, caller: 'app', approve: true, act_for_users: true });
  expect(await get('/me', as(app, 'bob'))).toEqual({ ...none, caller: 'app', user: 'bob' });
  expect(await get('/me', admin)).toMatchObject({ caller: 'admin', admin: true, act_for_users: true });
  expectFailure(await bank.run(hi, as(plain, 'ann')), 403, 'forbidden', 'act_for_users');
  expectFailure(await bank.run(hi, as(browser, 'bob')), 403, 'forbidden', 'another user');
  for (const id of ['', '-x', 'a b', '../a', 'a'.repeat(129)]) {
    expectFailure(await bank.run(hi, as(app, id)), 400, 'invalid_request', "A user's id has");
  }
  expectFailure(await service.get('/tokens', as({ headers: admin }, 'ann')), 403, 'forbidden', 'x-agent-user');
  expect((await get('/tokens?user=ann', admin)).tokens).toMatchObject([
    { user: 'ann', approve: false, act_for_users: false, expires_at: expect.any(String) },
  ]);

  const complete = (user: unknown, headers: Record<string, string>) =>
    service.post(
      '/v1/chat/completions',
      { model: 'teller', messages: [{ role: 'user', content: 'hi' }], user },
      headers,
    );
  const userOf = async (user: unknown, headers: Record<string, string>) =>
    (await get(`/runs/${(await complete(user, headers)).headers.get('x-run-id')}`, admin)).user;
  expect(await userOf('bob', app.headers)).toBe('bob');
  expect(await userOf('bob', as(app, 'cy'))).toBe('cy');
  expect(await userOf('bob', browser.headers)).toBe('ann');
  expect([await userOf('Bob Smith', admin), await userOf(7, plain.headers)]).toEqual([null, null]);
  expect((await complete('Bob Smith', app.headers)).body.error).toMatchObject({ param: 'user', code: 'invalid_user' });

  for (const generation of GENERATIONS) {
    const client = await connect(generation, `${service.url}/mcp`, as(app, generation));
    await client.call('run_teller', { message: 'hi' });
    expect((await get(`/runs?user=${generation}`, app.headers)).runs).toHaveLength(1);
  }

  const usage = await get('/usage?group_by=user', admin);
  expect(usage.rows).toContainEqual(expect.objectContaining({ key: 'ann', caller: 'app', runs: 2 }));
  expect((await get('/usage?group_by=user', browser.headers)).rows).toMatchObject([{ key: 'ann', runs: 2 }]);
  expect((await get('/usage?user=ann', app.headers)).rows).toMatchObject([{ key: 'teller', runs: 2 }]);
  expect((await get('/usage?user=bob', browser.headers)).rows).toEqual([]);

  const content = [{ type: 'file', file: { filename: 'list.txt', file_data: btoa('tea') } }];
  await service.post('/v1/chat/completions', { model: 'teller', messages: [{ role: 'user', content }] }, as(app, 'di'));
  expect((await get('/threads?user=di', app.headers)).threads).toMatchObject([{ title: 'list.txt' }]);
});

test('threads are listed by their last update, with the start of their first message', async () => {
  const { bank, token, get, app } = await openApplication({ ...GATED, other: agent() });
  const ann = as(app, 'ann');
  const waiting = (await bank.run({ message: charge(1), thread_id: 'bill' }, ann)).body;
  await bank.run({ message: ' Where\0is\nmy order? ', thread_id: 'main' }, ann);
  await bank.run({ message: 'Thanks', thread_id: 'main' }, ann);
  await bank.run({ message: 'Hello', thread_id: 'main' }, as(app, 'bob'), 'other');
  await bank.run({ message: 'Ours', thread_id: 'main' }, app.headers);
  const list = async (query: string, headers: Record<string, string>) =>
    (await get(`/threads?${query}`, headers)).threads.map((each: any) => `${each.user} ${each.thread_id}`);

  expect((await get('/threads?limit=1', ann)).threads).toEqual([
    {
      thread_id: 'main',
      agent: 'teller',
      user: 'ann',
      title: 'Where is my order?',
      status: 'completed',
      updated_at: expect.any(String),
    },
  ]);
  expect(await list('', app.headers)).toEqual(['null main', 'bob main', 'ann main', 'ann bill']);
  expect(await list('agent=other', app.headers)).toEqual(['bob main']);
  expect(await list('', (await token('app', { agents: ['other'] })).headers)).toEqual(['bob main']);
  expect(await list('user=ann', admin)).toEqual([]);
  expect(await list('user=bob&caller=app', admin)).toEqual(['bob main']);
  expect((await get('/threads/main?user=bob', app.headers)).messages[0].content).toBe('Hello');
  expect((await get('/runs?thread_id=main', admin)).runs).toHaveLength(4);
  expectFailure(await bank.service.get('/threads?cursor=x', ann), 400, 'invalid_request', 'cursor');

  const approver = await token('boss', { approve: true });
  const statusOf = async (path: string) => (await bank.service.get(path, approver.headers)).status;
  expect(await statusOf('/threads/bill?caller=app&user=ann')).toBe(200);
  expect(await statusOf('/threads/main?caller=app&user=ann')).toBe(404);
  const decisions = [{ call_id: waiting.tool_calls[0].id, decision: 'deny' }];
  const decide = (headers: Record<string, string>) =>
    bank.service.post(`/runs/${waiting.run_id}/approvals`, { decisions }, headers);
  expect([(await decide(ann)).status, (await decide(approver.headers)).status]).toEqual([403, 200]);
  expect(await statusOf('/threads/bill?caller=app&user=ann')).toBe(404);
  expect(await list('', ann)).toEqual(['ann bill', 'ann main']);

  await bank.sql('update runs set updated_at = 1');
  const pages = [];
  for (let cursor = ''; cursor !== 'cursor=null';) {
    const page = await get(`/threads?limit=3&${cursor}`, app.headers);
    pages.push(page.threads.map((each: any) => each.title));
    cursor = `cursor=${page.next_cursor}`;
  }
  expect(pages).toEqual([['Ours', 'Hello', 'Where is my order?'], [charge(1)]]);
});

test('a title is one short line of well-formed text', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 200 }), fc.constantFrom('', '\ud83d', '\0\r\n'), (text, odd) => {
      expect(titleOf(odd + text + odd)).toMatch(/^[^\p{Cc}\p{Cs}]{0,80}$/u);
    }),
    { seed: 1 },
  );
});

test("a child run inherits the user and the context, and a user's run goes on after a restart", async () => {
  const { bank, token, get } = await openApplication({ boss: agent({ tools: [], subagents: ['teller'] }), ...GATED });
  const browser = await token('app', { user: 'ann', ttl_seconds: 60 });
  const request = { message: calls(['subagent_teller', { message: charge(1) }]), context: { plan: 'gold' } };
  const waiting = (await bank.run(request, browser.headers)).body;
  expect(bank.requests.at(-1).messages.at(-1).content).toContain('"plan":"gold"');

  // The expired token is deleted at the next start, which must not count as a revocation.
  await bank.sql("update tokens set expires_at = 1 where user_id = 'ann'");
  await bank.restart('SIGTERM');
  await expect.poll(async () => (await get('/tokens?user=ann', admin)).tokens).toEqual([]);
  const decisions = [{ call_id: waiting.tool_calls.at(-1).id, decision: 'approve' }];
  await bank.service.post(`/runs/${waiting.run_id}/approvals`, { decisions }, admin);
  const inherited = { status: 'completed', user: 'ann', context: { plan: 'gold' } };
  expect(await get(`/runs/${waiting.run_id}`, admin)).toMatchObject(inherited);
  expect(await get(`/runs/${waiting.run_id}_1`, admin)).toMatchObject(inherited);
});

test('an unknown call and a key count only for their own user', async () => {
  const { bank, app } = await openApplication({ teller: agent() });
  const request = { message: charge(1, { after: 'exit' }) };
  const [ann, bob] = ['ann', 'bob'].map((user) => ({ ...as(app, user), 'idempotency-key': 'k' }));
  expect((await bank.run(request, ann)).body.attention).toEqual(['unknown_call']);
  expect((await bank.run(request, bob)).body).toMatchObject({ user: 'bob', attention: ['unknown_call'] });
  expect((await bank.run(request, as(app, 'ann'))).status).toBe(202);
  expect(bank.effects()).toHaveLength(2);
});

test('after a user is erased, no table or file holds their id, text or bytes, and the usage is as it was', async () => {
  const teller = agent({ tools: ['bank', 'planning', 'memory'] });
  const { bank, token, get, erase, app } = await openApplication({ teller });
  const other = await token('other', { act_for_users: true });
  const browser = await token('app', { user: 'zelda' });
  const zelda = as(app, 'zelda');
  const note = 'private-words';
  const attachments = [{ name: note, media_type: 'text/plain', data: btoa(note) }];
  const messages = [
    calls(['planning_write_file', { path: note, content: note }], ['memory_remember', { text: note }]),
    charge(1, { after: 'exit', image: note }),
    charge(2, { image: note }),
  ];
  for (const message of messages) {
    await bank.run({ message, thread_id: note, context: { note } }, { ...zelda, 'idempotency-key': message });
  }
  await bank.run({ message: note, attachments }, zelda);
  await bank.run({ message: 'hang', background: true }, browser.headers);
  const kept = (await bank.run({ message: 'hi', thread_id: 't' }, as(app, 'bob'))).body;
  const statuses = (await get('/runs', zelda)).runs.map((run: any) => run.status);
  expect(statuses).toEqual(['running', 'completed', 'awaiting_approval', 'completed', 'completed']);
  expect(await bank.sql('select id from memories union all select hash from blobs')).toHaveLength(2);

  expectFailure(await erase('zelda', (await token('app')).headers), 403, 'forbidden', 'act_for_users');
  expect((await erase('zelda', as(app, 'bob'))).status).toBe(404);
  expect((await erase('zelda?caller=app', other.headers)).status).toBe(404);
  expect([(await erase('zelda', other.headers)).status, (await erase('zelda', admin)).status]).toEqual([204, 204]);
  expect((await get('/runs', zelda)).runs).toHaveLength(5);

  expect((await erase('zelda', browser.headers)).status).toBe(204);
  expect((await erase('zelda?caller=app', admin)).status).toBe(204);
  expect((await bank.service.get('/threads', browser.headers)).status).toBe(401);
  expect((await get('/runs', admin)).runs).toEqual([kept]);
  expect((await get('/usage?group_by=user', admin)).rows).toMatchObject([
    { key: null, runs: 5 },
    { key: 'bob', runs: 1 },
  ]);
  const tables = await bank.sql(
    bank.databaseUrl
      ? "select tablename as name from pg_tables where schemaname = 'agent_runner'"
      : "select name from sqlite_master where type = 'table'",
  );
  expect(tables.length).toBeGreaterThan(10);
  for (const { name } of tables) {
    expect.soft(JSON.stringify(await bank.sql(`select * from ${name}`)), name).not.toMatch(/zelda|private-words/);
  }
  expect(await bank.sql('select hash from blobs')).toEqual([]);
  if (bank.databaseUrl) return;
  const data = join(bank.dir, 'data');
  for (const file of readdirSync(data).filter((name) => name.includes('.db'))) {
    expect.soft(/zelda|private-words/.test(readFileSync(join(data, file), 'latin1')), file).toBe(false);
  }
});

test("an erasure leaves nothing of the user's requests that overlap it, or of an earlier one that was cut off", async () => {
  const { bank, token, erase, app } = await openApplication({ teller: agent({ tools: ['memory'] }) });
  const { headers } = await token('app', { user: 'ann' });
  const remember = (text: string) => bank.run({ message: calls(['memory_remember', { text }]) }, headers);
  await remember('first');
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(Erasure.prototype, 'purge').mockRejectedValueOnce(new Error('cut off'));
  expect((await erase('ann', app.headers)).status).toBe(500);

  // The service asks for this body, and by the time that it has answered another request it has checked the token.
  const upload = httpRequest(`${bank.service.url}/agents/teller/run`, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', expect: '100-continue' },
  });
  await once(upload, 'continue');
  await bank.service.get('/threads', headers);
  vi.spyOn(Erasure.prototype, 'user').mockImplementationOnce(async function (this: Erasure, owner) {
    expect((await remember('second')).status).toBe(200);
    await this.user(owner);
  });
  expect((await erase('ann', app.headers)).status).toBe(204);

  const [response] = await once(upload.end(JSON.stringify({ message: 'late' })), 'response');
  expect(response.resume().statusCode).toBe(401);
  for (const table of ['runs', 'events', 'calls', 'memories']) {
    expect(await bank.sql(`select * from ${table}`), table).toEqual([]);
  }
});
