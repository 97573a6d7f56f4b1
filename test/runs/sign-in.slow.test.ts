import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN, issue } from '../api/http/fixtures.js';
import { connect, GENERATIONS } from '../api/mcp/clients.js';
import { cli } from '../cli/cli.js';
import { consent, signIn, startAuthorizationServer, startProtectedServer } from '../support/authorization.js';
import { type Service, startService } from '../support/service.js';
import { writeFiles } from '../support/workspace.js';
import { agent, calls, openBank, spawnBank, statuses } from './bank.js';
import { startReceiver } from './receiver.js';

const onPostgres = process.env.TEST_POSTGRES_URL !== undefined;
const ann = { 'x-agent-user': 'ann' };
const bob = { 'x-agent-user': 'bob' };
const WHOAMI = { message: calls(['bank_whoami']) };
const PAY = { message: calls(['bank_pay']) };

type Options = Parameters<typeof openBank>[0] & { oauth?: object; clients?: any[] };

async function open({ oauth, clients, ...options }: Options = {}, launch: typeof openBank = openBank) {
  const authority = await startAuthorizationServer(clients);
  const remote = await startProtectedServer(authority);
  const block = { url: remote.url, oauth: { flow: 'authorization_code', per: 'user', ...oauth } };
  const env = { ...(onPostgres && { SECRET_KEY: 'a key for these tests' }), ...options.env };
  const bank = await launch({ ...options, env, server: { command: null, args: null, env: null, cwd: null, ...block } });
  const linkOf = async (run: any) => (await bank.get(run.run_id)).input_requests[0].url as string;
  return {
    authority,
    remote,
    bank,
    env,
    linkOf,
    editServer: (change: object) =>
      writeFiles(bank.dir, { 'agents/mcp_servers.yaml': { servers: { bank: { ...block, ...change } } } }),
    /** Signs in for a waiting run, and returns the run once it has completed. */
    complete: async (run: any, account = 'ann') => {
      await signIn(await linkOf(run), account);
      return bank.reaches(run.run_id, 'completed');
    },
  };
}

async function openSignedIn(options?: Options) {
  const world = await open(options);
  await world.complete((await world.bank.run(WHOAMI, ann)).body);
  return world;
}

test("one sign-in releases all of a user's runs and nobody else's, and its link and state work once", async () => {
  const agents = { teller: agent(), boss: agent({ tools: [], subagents: ['teller'] }) };
  const { bank, remote, linkOf, complete } = await open({ agents });
  const delegation = calls(['subagent_teller', WHOAMI], ['subagent_teller', WHOAMI]);
  const { body: first } = await bank.run(WHOAMI, ann);
  const { body: second } = await bank.run({ message: delegation }, ann, 'boss');
  const { body: other } = await bank.run(WHOAMI, bob);
  expect(second.input_requests).toMatchObject([{ kind: 'sign_in' }]);

  const denial = await fetch(await consent(first.input_requests[0].url, { deny: '1' }));
  expect([denial.status, await denial.text()]).toEqual([400, expect.stringContaining('access_denied')]);
  expect((await fetch(first.input_requests[0].url, { redirect: 'manual' })).status).toBe(400);

  const callback = await consent(await linkOf(first), { account: 'ann@crm' });
  const replies = await Promise.all([fetch(callback), fetch(callback)]);
  expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 400]);
  expect((await bank.reaches(first.run_id, 'completed')).message).toBe('Results: ann@crm');
  expect((await bank.reaches(second.run_id, 'completed')).message).toMatch(/ann@crm.*ann@crm/);
  expect((await fetch(second.input_requests[0].url, { redirect: 'manual' })).status).toBe(400);

  expect((await bank.get(other.run_id)).status).toBe('awaiting_input');
  expect((await complete(other, 'bob@crm')).message).toBe('Results: bob@crm');
  expect((await bank.run(WHOAMI, ann)).body.message).toBe('Results: ann@crm');
  expect(remote.calls).toHaveLength(5);

  expect((await bank.service.request('DELETE', '/users/ann')).status).toBe(204);
  expect(JSON.stringify(await bank.sql('select owner from sign_ins'))).not.toContain('ann');
  expect((await bank.run(WHOAMI, ann)).body.status).toBe('awaiting_input');
});

test('an approved call keeps its approval through a step-up and a revocation, and is sent once', async () => {
  const { bank, authority, remote, complete } = await openSignedIn({
    agents: { teller: agent({ approval: ['bank/pay'] }) },
  });
  const { body: stepUp } = await bank.decide((await bank.run(PAY, ann)).body);
  expect(stepUp).toMatchObject({
    status: 'awaiting_input',
    input_requests: [{ message: expect.stringContaining("'pay'") }],
  });
  expect((await bank.run(WHOAMI, ann)).body.status).toBe('completed');
  expect(statuses(await complete(stepUp))).toEqual(['ok']);

  const { body: held } = await bank.run(PAY, ann);
  remote.before = (method) => method === 'tools/call' && authority.revokeGrants();
  const { body: revoked } = await bank.decide(held);
  remote.before = () => {};
  expect(revoked).toMatchObject({ status: 'awaiting_input', attention: [] });
  expect(authority.grants.slice(2)).toEqual(['invalid_grant']);
  await signIn(revoked.input_requests[0].url, 'ann');
  await expect.poll(async () => (await bank.get(held.run_id)).input_requests[0]?.message).toContain("'pay'");
  expect(statuses(await complete(held))).toEqual(['ok']);
  expect(remote.calls.filter((call) => call.startsWith('pay'))).toHaveLength(2);
});

test('a declined step-up fails only its call, and a server that accepts no sign-in is given up', async () => {
  const { bank, remote, linkOf } = await openSignedIn();
  const { body: run } = await bank.run(PAY, ann);
  const responses = [{ id: run.input_requests[0].id, action: 'decline' }];
  expect((await bank.service.post(`/runs/${run.run_id}/input`, { responses })).body.message).toMatch(
    /not sent.*declined/,
  );

  remote.refusesAll = true;
  let { body: refused } = await bank.run({ message: 'hi' }, bob);
  for (let round = 0; round < 3; round++) {
    const { run_id, input_requests } = refused;
    await signIn(await linkOf(refused), 'bob');
    await expect
      .poll(async () => {
        refused = await bank.get(run_id);
        return (
          refused.status === 'completed' || (refused.input_requests[0] ?? input_requests[0]).id !== input_requests[0].id
        );
      })
      .toBe(true);
  }
  expect(refused.metadata.warnings).toEqual([expect.stringContaining('it refused 3 sign-ins in a row')]);
});

test('an outage of the authorization server uses up neither a link, nor a sign-in, nor an approval', async () => {
  const { bank, authority } = await open({ agents: { teller: agent({ approval: ['bank/whoami'] }) } });
  const { body: run } = await bank.run(WHOAMI, ann);
  const [{ url }] = run.input_requests;
  authority.down = true;
  expect((await fetch(url, { redirect: 'manual' })).status).toBe(503);
  authority.down = false;
  await signIn(url, 'ann');
  const held = await bank.reaches(run.run_id, 'awaiting_approval');

  authority.expireAccessTokens();
  authority.down = true;
  expect((await bank.decide(held)).body).toMatchObject({ status: 'queued', input_requests: [] });
  authority.down = false;
  expect(statuses(await bank.reaches(run.run_id, 'completed'))).toEqual(['ok']);
  expect(authority.grants).toEqual(['authorization_code', 'refresh_token']);
});

test("two callers' users of one name have a sign-in each, and an approver is shown no link", async () => {
  const agents = { teller: agent({ approval: ['bank/echo'] }) };
  const { bank } = await open({ agents, env: { ADMIN_TOKEN } });
  const { service } = bank;
  const annOf = async (name: string) => ({
    ...(await issue(service, { name, agents: ['*'], act_for_users: true })).headers,
    ...ann,
  });
  const [shop, mail] = [await annOf('shop'), await annOf('mail')];
  const read = async (run: any, headers: Record<string, string>) =>
    (await service.get(`/runs/${run.run_id}`, headers)).body;
  const [first, second] = [(await bank.run(WHOAMI, shop)).body, (await bank.run(WHOAMI, mail)).body];
  await signIn(first.input_requests[0].url, 'ann@shop');
  await expect.poll(async () => (await read(first, shop)).message).toBe('Results: ann@shop');
  expect((await read(second, mail)).input_requests).toEqual(second.input_requests);
  await signIn(second.input_requests[0].url, 'ann@mail');
  await expect.poll(async () => (await read(second, mail)).message).toBe('Results: ann@mail');
  expect((await service.request('DELETE', '/users/ann', undefined, mail)).status).toBe(204);
  expect((await bank.run(WHOAMI, shop)).body.message).toBe('Results: ann@shop');

  const { headers: approver } = await issue(service, { name: 'boss', agents: ['*'], approve: true });
  const { body: held } = await bank.run({ message: calls(['bank_echo'], ['bank_pay']) }, shop);
  const decisions = [{ call_id: held.tool_calls[0].id, decision: 'approve' }];
  const { body: decided } = await service.post(`/runs/${held.run_id}/approvals`, { decisions }, approver);
  const [request] = (await read(held, shop)).input_requests;
  expect(request.url).toContain('/oauth/start');
  for (const shown of [decided, await read(held, approver), (await service.get('/runs', approver)).body.runs[0]]) {
    expect(shown.input_requests).toEqual([{ ...request, url: undefined }]);
  }
});

test('an MCP client that opens the link gets its answer in the same call, and the command prints the link', async () => {
  const { bank } = await open();
  for (const generation of GENERATIONS) {
    const elicit = ({ url }: { url: string }) => signIn(url, generation).then(() => ({ action: 'accept' }));
    const { call } = await connect(generation, `${bank.service.url}/mcp`, { 'x-agent-user': generation }, elicit);
    expect((await call('run_teller', WHOAMI)).content[0].text).toBe(`Results: ${generation}`);
  }
  const { code, stdout } = await cli(bank.dir, ['run', 'teller', 'hi', '--user', 'ann']);
  expect([code, stdout]).toEqual([3, expect.stringContaining(`${bank.service.url}/oauth/start?key=`)]);
});

test('a callback that is late or from another issuer stores nothing, and a dropped registration is replaced', async () => {
  const { bank, authority, linkOf, complete } = await open();
  const { body: run } = await bank.run(WHOAMI, ann);
  const late = await consent(await linkOf(run), { account: 'ann' });
  await bank.sql('update sign_in_links set expires_at = expires_at - 600000');
  expect(await (await fetch(late)).json()).toMatchObject({ error: { code: 'link_expired' } });
  for (const form of [{ account: 'ann' }, { deny: '1' }] as Record<string, string>[]) {
    const callback = await consent(await linkOf(run), form);
    callback.searchParams.set('iss', `${authority.url}/other`);
    const reply = await fetch(callback);
    expect([reply.status, await reply.text()]).toEqual([400, expect.not.stringContaining('access_denied')]);
  }
  expect(authority.grants).toEqual([]);

  authority.dropRegistrations();
  await expect(signIn(await linkOf(run), 'ann')).rejects.toThrow('invalid_client');
  expect((await complete(run)).message).toBe('Results: ann');
});

test('no link is given for an authorization server that lacks HTTPS or PKCE', async () => {
  const { bank, authority } = await open({ oauth: { per: 'service' } });
  const metadata = (await (await fetch(`${authority.url}/.well-known/openid-configuration`)).json()) as object;
  const faults: [change: object, cause: string][] = [
    [{ token_endpoint: 'http://login.invalid/token' }, 'must use HTTPS'],
    [{ authorization_endpoint: 'http://login.invalid/auth' }, 'must use HTTPS'],
    [{ code_challenge_methods_supported: undefined }, 'PKCE'],
    [{ code_challenge_methods_supported: ['plain'] }, 'S256'],
  ];
  for (const [change, cause] of faults) {
    authority.before = ({ url }, response) =>
      url!.includes('.well-known') && response.end(JSON.stringify({ ...metadata, ...change }));
    expect((await bank.service.post('/mcp/servers/bank/login')).body.error.message).toContain(cause);
  }
});

test("a refused refresh asks anew however it is worded, and a gateway's error loses no sign-in", async () => {
  const { bank, authority, complete } = await openSignedIn();
  const runAgainst = async (status: number, body: string) => {
    authority.expireAccessTokens();
    authority.before = (_request, response) => response.writeHead(status).end(body);
    const reply = await bank.run(WHOAMI, ann);
    authority.before = () => {};
    return reply.body;
  };
  for (const [status, body] of [
    [404, '{"error": "not_found"}'],
    [403, '{"error": "forbidden"}'],
    [400, '{"error": "temporarily_unavailable"}'],
    [400, '<h1>Bad Request</h1>'],
    [200, '<h1>Back soon</h1>'],
  ] as const) {
    expect((await runAgainst(status, body)).message, body).toMatch(/not sent.*unavailable for now/);
  }
  expect((await bank.run(WHOAMI, ann)).body.message).toBe('Results: ann');
  for (const [status, body] of [
    [401, '{"detail": "Invalid refresh token"}'],
    [400, '{"error": "Token revoked"}'],
    [403, '{"error": "invalid_grant"}'],
    [200, '{"error": "bad_refresh_token"}'],
  ] as const) {
    const run = await runAgainst(status, body);
    expect(run.status, body).toBe('awaiting_input');
    await complete(run);
  }
});

test('no token goes to another url or another authorization server', async () => {
  const { bank, authority, remote, complete, editServer } = await openSignedIn();
  const next = await startAuthorizationServer();
  remote.authority = next;
  authority.down = true;
  await complete((await bank.run(WHOAMI, ann)).body);
  expect(next.grants).toEqual(['authorization_code']);

  const elsewhere = await startProtectedServer(next);
  await bank.recover('SIGTERM', () => editServer({ url: elsewhere.url }));
  const { body: run } = await bank.run(WHOAMI, ann);
  expect([run.status, elsewhere.received]).toEqual(['awaiting_input', []]);
  await complete(run);
  expect(elsewhere.received.filter((token) => remote.received.includes(token))).toEqual([]);
});

test('the service signs in with a command, and no token is stored, logged or shown, even if a tool echoes it', async () => {
  const receiver = await startReceiver((response) => response.end());
  const client = { client_id: 'runner', client_secret: 'a secret of the client' };
  const clients = [
    {
      ...client,
      application_type: 'native',
      grant_types: ['authorization_code', 'refresh_token'],
      redirect_uris: ['http://127.0.0.1/oauth/callback'],
    },
  ];
  const { bank, authority, env } = await open({
    clients,
    oauth: { per: 'service', ...client },
    env: { ...receiver.env, LOG_LEVEL: 'trace' },
  });
  const { service, dir } = bank;
  const isReady = async (at: Service) => (await at.get('/agents/teller')).body.ready;
  const { body: early } = await bank.run({ message: calls(['bank_echo']), background: true });
  const link = new URL((await cli(dir, ['mcp', 'login', 'bank'])).stdout.trim());
  const callback = await consent(link.href, { account: 'office' });
  expect((await fetch(callback)).status).toBe(200);
  expect(await isReady(service)).toBe(true);
  const first = await bank.reaches(early.run_id, 'completed');
  authority.expireAccessTokens();
  const { body: second } = await bank.run({ message: calls(['bank_echo']) }, ann);
  expect([first.message, second.message]).toEqual(['Results: Got [redacted]', 'Results: Got [redacted]']);
  await expect.poll(() => receiver.attempts.length).toBe(1);

  const data = join(dir, 'data');
  const tables = await Promise.all(
    ['events', 'calls', 'runs', 'sign_ins'].map((it) => bank.sql(`select * from ${it}`)),
  );
  const seen = [
    ...readdirSync(data, { withFileTypes: true }).flatMap((it) =>
      it.isFile() ? readFileSync(join(data, it.name), 'latin1') : [],
    ),
    JSON.stringify([first, second, tables, receiver.attempts, bank.requests, await service.get('/mcp/status')]),
    service.log(),
  ].join();
  expect(authority.tokens).toHaveLength(4);
  const inQueries = [link.searchParams.get('key')!, ...['state', 'code'].map((it) => callback.searchParams.get(it)!)];
  expect([...authority.tokens, client.client_secret, ...inQueries].filter((token) => seen.includes(token))).toEqual([]);

  await service.stop();
  const start = (more: object) =>
    startService({ dir, env: { OPENAI_BASE_URL: bank.modelUrl, DATABASE_URL: bank.databaseUrl, ...env, ...more } });
  const wrong = await start({ SECRET_KEY: 'another key altogether' });
  expect((await wrong.get('/agents/teller')).body.messages).toEqual([expect.stringContaining('another SECRET_KEY')]);
  await wrong.stop();

  const keyFile = join(data, 'secret.key');
  if (onPostgres) {
    expect(existsSync(keyFile)).toBe(false);
    const keyless = await start({ SECRET_KEY: '' });
    expect((await keyless.post('/mcp/servers/bank/login')).body.error.message).toContain('needs SECRET_KEY');
  } else expect(statSync(keyFile).mode & 0o777).toBe(0o600);
  const right = await start(onPostgres ? {} : { SECRET_KEY: readFileSync(keyFile, 'utf8') });
  expect((await right.post('/agents/teller/run', WHOAMI)).body.message).toBe('Results: office');

  expect((await right.request('DELETE', '/mcp/servers/bank/login')).status).toBe(204);
  expect(await isReady(right)).toBe(false);
  expect((await right.post('/agents/teller/run', WHOAMI)).body.error.type).toBe('mcp_credential_error');

  const check = await cli(dir, ['check', '--connect'], { OPENAI_BASE_URL: bank.modelUrl });
  expect([check.code, check.stdout]).toEqual([0, expect.stringMatching(/bank: not checked[^]*mcp login bank/)]);
});

test('a kill after the request, during the sign-in or after it asks nothing twice and loses no run', async () => {
  const { bank, remote, authority } = await open({}, spawnBank);
  /** Each start has a new port. */
  const here = (url: string | URL) => bank.service.url + new URL(url).pathname + new URL(url).search;
  const runs = [(await bank.run(WHOAMI, ann)).body, (await bank.run(WHOAMI, ann)).body];
  const [request] = runs[0].input_requests;

  await bank.restart();
  expect((await bank.get(runs[0].run_id)).input_requests).toEqual([{ ...request, url: here(request.url) }]);
  const callback = await consent(here(request.url), { account: 'ann' });

  // From here on the tokens can be stored, but no run can be released.
  await bank.restart();
  await bank.sql(
    onPostgres
      ? "alter table runs add constraint stuck check (status = 'awaiting_input')"
      : "create trigger stuck before update on runs begin select raise(abort, 'stuck'); end",
  );
  expect((await fetch(here(callback))).status).toBe(200);
  await bank.service.stop('SIGKILL');
  expect(await bank.sql("select id from runs where status = 'awaiting_input'")).toHaveLength(2);
  await bank.sql(onPostgres ? 'alter table runs drop constraint stuck' : 'drop trigger stuck');

  await bank.recover();
  for (const { run_id } of runs) expect((await bank.reaches(run_id, 'completed')).message).toBe('Results: ann');
  expect([remote.calls.length, authority.grants]).toEqual([2, ['authorization_code']]);
  expect(await bank.sql(`select seq from events where data like '%"wait.started"%'`)).toHaveLength(2);
});

test('requests that meet an expired token at once, on any replica, send its refresh token once', async () => {
  const { bank, authority, remote } = await openSignedIn({ replicas: onPostgres ? 2 : 1 });
  const runEverywhere = async () => {
    const services = [...bank.replicas, ...bank.replicas];
    const replies = await Promise.all(services.map((each) => each.post('/agents/teller/run', WHOAMI, ann)));
    expect(replies.map(({ body }) => body.message)).toEqual(services.map(() => 'Results: ann'));
  };
  await runEverywhere();
  for (let round = 1; round <= 3; round++) {
    authority.expireAccessTokens();
    const before = remote.received.length;
    // No refresh is answered until every run has been refused.
    authority.before = async () => {
      while (remote.received.length < before + 2 * bank.replicas.length) await setTimeout(10);
    };
    await runEverywhere();
    expect(authority.grants).toEqual(['authorization_code', ...Array(round).fill('refresh_token')]);
  }

  // This is what a process leaves behind if it is killed as it begins a refresh.
  authority.expireAccessTokens();
  await bank.sql(`update sign_ins set refreshing_until = ${Date.now() + 500}`);
  await runEverywhere();
  expect(authority.grants.slice(4)).toEqual(['refresh_token']);
});

test.runIf(onPostgres)('a sign-in moves from SQLite to PostgreSQL with the text of the key file', async () => {
  const { bank, authority, env } = await openSignedIn({ env: { DATABASE_URL: '', SECRET_KEY: '' } });
  await bank.service.stop();
  const DATABASE_URL = bank.databaseUrl;
  expect((await cli(bank.dir, ['copy-to-postgres'], { DATABASE_URL })).code).toBe(0);
  const SECRET_KEY = readFileSync(join(bank.dir, 'data/secret.key'), 'utf8');
  const moved = await startService({
    dir: bank.dir,
    env: { ...env, OPENAI_BASE_URL: bank.modelUrl, DATABASE_URL, SECRET_KEY },
  });
  authority.expireAccessTokens();
  expect((await moved.post('/agents/teller/run', WHOAMI, ann)).body.message).toBe('Results: ann');
});
