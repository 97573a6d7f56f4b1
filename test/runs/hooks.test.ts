import { createHmac, randomBytes } from 'node:crypto';
import { request } from 'node:http';
import fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { verifySignature } from '../../src/lib/signatures.js';
import type { Service } from '../support/service.js';
import { writeFiles } from '../support/workspace.js';
import { agent, charge, openBank } from './bank.js';

const SECRET = `whsec_${randomBytes(24).toString('base64')}`;
const GITHUB_SECRET = "It's a Secret to Everybody";
const ADMIN_TOKEN = 'admin-token-of-the-hook-tests';
const admin = { authorization: `Bearer ${ADMIN_TOKEN}` };
const env = { INBOX: SECRET, GITHUB: GITHUB_SECRET };
const inbox = agent({ tools: [], hook: { secret_env: 'INBOX', message: 'Triage this.' } });
const agents = {
  inbox,
  repo: agent({ tools: [], hook: { secret_env: 'GITHUB' } }),
  unset: agent({ tools: [], hook: { secret_env: 'NOT_SET' } }),
  plain: agent({ tools: [] }),
};

function standard(id: string, body: string | Buffer, { at = new Date(), sender = new Webhook(SECRET) } = {}) {
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
    'webhook-signature': sender.sign(id, at, body),
  };
}

const github = (body: string | Buffer, secret = GITHUB_SECRET) => ({
  'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
});

const deliver = (service: Service, name: string, body: string, headers: Record<string, string>) =>
  service.post(`/agents/${name}/hook`, body, headers);

test('a signed body becomes the context of a background run, in whatever form it comes', async () => {
  const bank = await openBank({ agents, env });
  const { service } = bank;
  async function shownToModel(name: string, body: string, headers: Record<string, string>) {
    const reply = await deliver(service, name, body, headers);
    expect([reply.status, Object.keys(reply.body)]).toEqual([202, ['run_id']]);
    expect(await bank.reaches(reply.body.run_id, 'completed')).toMatchObject({ trigger: 'hook', agent: name });
    return bank.requests.at(-1).messages.at(-1).content.replace(/\s/g, '');
  }

  const order = '{ "order": 12345678901234567890123,\r\n "note": "Grüße", "to": null }';
  const shown = await shownToModel('inbox', order, standard('msg_1', order));
  expect(shown).toContain('Triagethis.');
  expect(shown).toContain('{"order":12345678901234567890123,"note":"Grüße","to":null}');
  expect(await shownToModel('inbox', '[1,2]', standard('msg_2', '[1,2]'))).toContain('{"body":[1,2]}');
  expect(await shownToModel('inbox', '', standard('msg_3', ''))).toBe('Triagethis.');

  // The example in GitHub's documentation.
  const example = { 'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17' };
  expect(await shownToModel('repo', 'Hello, World!', example)).toContain('{"body":"Hello,World!"}');
  const form = new URLSearchParams({ payload: '{"title": "a&b+c", "id": 9007199254740993}' }).toString();
  const asForm = { ...github(form), 'content-type': 'application/x-www-form-urlencoded' };
  expect(await shownToModel('repo', form, asForm)).toContain('{"title":"a&b+c","id":9007199254740993}');

  // In open mode too the signature is the only way in, so a tunnel's host needs no entry in ALLOWED_HOSTS.
  const viaTunnel = (path: string, headers: object) =>
    new Promise((resolve) => {
      const options = { method: 'POST', headers: { host: 'tunnel.example', ...headers } };
      request(service.url + path, options, (response) => resolve(response.resume().statusCode)).end('{}');
    });
  expect(await viaTunnel('/agents/repo/hook', github('{}'))).toBe(202);
  expect(await viaTunnel('/agents/repo/hook', {})).toBe(401);
  expect(await viaTunnel('/agents/repo/run', github('{}'))).toBe(403);
});

test('a delivery that is not signed as it must be is refused, stores nothing, and shows no agent', async () => {
  const bank = await openBank({ agents, env: { ...env, ADMIN_TOKEN } });
  const { service } = bank;
  const body = '{"a":1}';
  const stranger = new Webhook(randomBytes(24).toString('base64'));
  const refusals = await Promise.all([
    deliver(service, 'inbox', body, {}),
    deliver(service, 'inbox', body, admin),
    deliver(service, 'inbox', '{"a": 1}', standard('msg_1', body)),
    deliver(service, 'inbox', body, { ...standard('msg_1', body), 'webhook-id': 'msg_2' }),
    deliver(service, 'inbox', body, standard('msg_1', body, { sender: stranger })),
    deliver(service, 'inbox', '{not json', { 'x-hub-signature-256': 'sha256=é' }),
    deliver(service, 'repo', body, github(body, 'another secret')),
    deliver(service, 'unset', body, github(body, '')),
    deliver(service, 'plain', body, github(body)),
    deliver(service, 'nobody', body, github(body)),
  ]);
  expect(new Set(refusals.map(({ status, text }) => `${status} ${text}`)).size).toBe(1);
  expect(refusals[0]).toMatchObject({ status: 401, body: { error: { type: 'unauthorized' } } });
  for (const minutes of [-6, 6]) {
    const stale = standard('msg_1', body, { at: new Date(Date.now() + minutes * 60_000) });
    const { error } = (await deliver(service, 'inbox', body, stale)).body;
    expect(error).toMatchObject({ status: 401, code: 'stale_timestamp' });
  }
  const unusable = ['{"a":', '['.repeat(65) + ']'.repeat(65), 'x'.repeat(2 ** 20 + 1)];
  const replies = await Promise.all(unusable.map((each) => deliver(service, 'repo', each, github(each))));
  expect(replies.map(({ status }) => status)).toEqual([400, 400, 413]);
  for (const table of ['runs', 'deliveries', 'definitions'])
    expect(await bank.sql(`select * from ${table}`)).toEqual([]);

  expect((await service.get('/agents/unset', admin)).body).toMatchObject({
    ready: true,
    hook: true,
    messages: [expect.stringContaining('hook: Missing NOT_SET environment variable')],
  });
  expect((await bank.run({ message: 'hi' }, admin, 'unset')).body.status).toBe('completed');

  // Its sender is told that a file is broken, and may deliver again.
  writeFiles(bank.dir, { 'agents/inbox.json': '{' });
  await expect.poll(async () => (await service.get('/agents/inbox', admin)).body.ready).toBe(false);
  expect((await deliver(service, 'inbox', body, {})).text).toBe(refusals[0].text);
  expect((await deliver(service, 'inbox', body, standard('msg_1', body))).body.error.type).toBe('agent_config_error');
  writeFiles(bank.dir, { 'agents/inbox.json': inbox });
  await expect.poll(async () => (await deliver(service, 'inbox', body, standard('msg_1', body))).status).toBe(202);

  const stored = JSON.stringify([await bank.sql('select * from definitions'), await bank.sql('select * from events')]);
  expect(stored + service.log()).not.toContain(SECRET.slice(6));
});

test('a repeated delivery gives the same run: at once, on every replica, after an edit and after its deletion', async () => {
  const bank = await openBank({ agents, env, replicas: process.env.TEST_POSTGRES_URL ? 2 : 1 });
  const body = '{"action":"opened"}';
  async function runsOf(name: string, headers: (copy: number) => Record<string, string>) {
    const copies = Array.from({ length: 8 }, (_, i) =>
      deliver(bank.replicas[i % bank.replicas.length]!, name, body, headers(i)),
    );
    return [...new Set((await Promise.all(copies)).map((reply) => `${reply.status} ${reply.body.run_id}`))];
  }
  const deliverBoth = async () => [
    ...(await runsOf('inbox', (i) => standard('msg_1', body, { at: new Date(Date.now() - i * 1000) }))),
    ...(await runsOf('repo', (i) => ({ ...github(body), 'x-github-delivery': `delivery-${i}` }))),
  ];
  const first = await deliverBoth();
  expect(first).toEqual([expect.stringMatching(/^202 run_/), expect.stringMatching(/^202 run_/)]);
  for (const each of first) await bank.reaches(each.slice(4), 'completed');
  expect(bank.requests).toHaveLength(2);

  await bank.restart('SIGTERM', () => {
    writeFiles(bank.dir, { 'agents/inbox.json': { ...inbox, hook: { secret_env: 'INBOX', message: 'New.' } } });
  });
  bank.replicas[0] = bank.service;
  await bank.sql('delete from runs');
  expect(await deliverBoth()).toEqual(first);
  expect(await bank.sql('select id from runs')).toEqual([]);
  // Standard Webhooks goes by the id, so an equal body under another one is a new delivery.
  expect(first).not.toContain((await runsOf('inbox', () => standard('msg_2', body)))[0]);
});

test("a hook's run has an owner of its own, may delegate, and waits for an approver", async () => {
  const message = JSON.stringify([['subagent_teller', { message: charge(5) }]]);
  const bank = await openBank({
    agents: {
      desk: agent({ tools: [], subagents: ['teller'], hook: { secret_env: 'GITHUB', message } }),
      teller: agent({ approval: ['bank/charge'] }),
    },
    env: { ...env, ADMIN_TOKEN },
  });
  const { service } = bank;
  const { run_id } = (await deliver(service, 'desk', '{}', { ...github('{}'), 'x-agent-user': 'ann' })).body;
  const read = async (headers = admin) => service.get(`/runs/${run_id}`, headers);
  await expect.poll(async () => (await read()).body.status).toBe('awaiting_approval');
  const run = (await read()).body;
  expect(run.user ?? null).toBeNull();

  const issue = (name: string, more = {}) => service.post('/tokens', { name, agents: ['*'], ...more }, admin);
  const bearer = async (name: string, more = {}) => ({
    authorization: `Bearer ${(await issue(name, more)).body.token}`,
  });
  const listed = async (query: string, headers = admin) =>
    (await service.get(`/runs?${query}`, headers)).body.runs.map((each: any) => each.run_id);
  const byCaller = `caller=${encodeURIComponent(run.caller)}`;
  expect((await issue(run.caller)).status).toBe(400);
  for (const name of ['trigger', 'trigger desk', 'trigger\\tdesk', 'desk']) {
    const other = await bearer(name);
    expect((await read(other)).status).toBe(404);
    expect((await service.get(`/threads/${run.thread_id}?${byCaller}`, other)).status).not.toBe(200);
    expect(await listed(byCaller, other)).toEqual([]);
    expect((await service.get('/usage', other)).body.rows).toEqual([]);
  }
  expect(await listed(byCaller)).toEqual([run_id]);
  expect((await service.get(`/threads/${run.thread_id}?${byCaller}`, admin)).body.agent).toBe('desk');
  expect(await listed(`thread_id=${run.thread_id}`)).toEqual([run_id]);
  expect((await service.get('/usage?group_by=caller', admin)).body.rows).toMatchObject([{ key: run.caller }]);

  const approver = await bearer('approver', { approve: true });
  expect(await listed('', approver)).toEqual([run_id]);
  const decisions = [
    { call_id: run.tool_calls.find((call: any) => call.status === 'pending').id, decision: 'approve' },
  ];
  expect((await service.post(`/runs/${run_id}/approvals`, { decisions }, approver)).body.status).toBe('completed');
  expect(bank.effects()).toHaveLength(1);
});

test("any bytes that the standard's package signs verify, and no other bytes or scheme do", () => {
  const key = fc.uint8Array({ minLength: 24, maxLength: 64 }).map((bytes) => Buffer.from(bytes).toString('base64'));
  const body = fc.uint8Array().map((bytes) => Buffer.from(bytes));
  const property = fc.property(
    key,
    fc.constantFrom('whsec_', '', 'raw '),
    fc.uuid(),
    body,
    (text, prefix, id, bytes) => {
      const secret = prefix + text;
      const sender = new Webhook(secret, prefix === 'raw ' ? { format: 'raw' } : {});
      const headers = standard(id, bytes, { sender });
      const signature = headers['webhook-signature'];
      const rotating = { ...headers, 'webhook-signature': `v1,b2xk v1a,b3RoZXI= ${signature}` };
      expect(verifySignature(secret, rotating, bytes)?.id).toContain(id);
      expect(verifySignature(secret, headers, Buffer.concat([bytes, Buffer.from(' ')]))).toBeUndefined();

      const content = Buffer.concat([Buffer.from(`${id}.${headers['webhook-timestamp']}.`), bytes]);
      const asGitHub = { 'x-hub-signature-256': `sha256=${Buffer.from(signature.slice(3), 'base64').toString('hex')}` };
      expect(verifySignature(secret, asGitHub, content)).toBeUndefined();
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});
