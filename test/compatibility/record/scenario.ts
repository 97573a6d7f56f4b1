// Makes a release write one of every kind of record, through its public interface alone. Add each new kind here.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { workspace } from '../../support/workspace.js';
import type { Contents, Request } from '../fixtures.js';
import { ADMIN_TOKEN, BANK_SERVER, startDependencies, steps } from '../dependencies.js';
import { clientOf } from '../restored.js';
import { startRelease } from './release.js';

/** As many runs as `interruptRuns` leaves executing, so that the ones after them stay queued. */
const SLOTS = 7;

const THINKERS = {
  chat: 'openai:thinker',
  anthropic: 'anthropic:claude-sonnet-4-5',
  gemini: 'gemini:gemini-3-pro-preview',
  ollama: 'ollama:thinker',
};

const agent = (more: object = {}) => ({
  system_prompt: 'Be a teller.',
  model: 'openai:fake',
  tools: ['bank', 'planning'],
  approval: ['bank/pay'],
  ...more,
});
const AGENTS = {
  teller: agent(),
  boss: agent({ tools: [], approval: [], subagents: ['teller'] }),
  director: agent({ tools: [], approval: [], subagents: ['boss'] }),
  hasty: agent({ approval_timeout_seconds: 0.1 }),
  impatient: agent({ approval_timeout_seconds: 15 }),
  tolerant: agent({ tools: ['bank', 'offline'], skip_unavailable: true }),
  limited: agent({ max_turns: 1 }),
  edited: agent({ system_prompt: 'Be the first version.' }),
  forgetful: agent({ tools: [], approval: [], model_options: { context_tokens: 600, max_tokens: 100 } }),
  accountant: agent({
    model: 'openai:json',
    output_schema: { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] },
  }),
  puzzled: agent({ output_schema: { type: 'object', required: ['total'] } }),
  ...Object.fromEntries(Object.entries(THINKERS).map(([name, model]) => [name, agent({ model })])),
};

const call = (tool: string, args: object = {}): [string, object] => [`bank_${tool}`, args];
const delegate = (name: string, message: string): [string, object] => [`subagent_${name}`, { message }];
const pay = (amount: number) => steps([call('pay', { amount })]);
const pending = (run: any): string[] =>
  run.tool_calls.filter((each: any) => each.status === 'pending').map((each: any) => each.id);

/** Leaves the database as a killed process does. Returns the working directory and what the database holds. */
export async function writeRecords(release: string, DATABASE_URL: string) {
  const writer = await openWriter(release, DATABASE_URL);
  await issueTokens(writer);
  await finishRuns(writer);
  await writeThreads(writer);
  await useKeys(writer);
  await leaveRunsWaiting(writer);
  await leaveWebhooksUndelivered(writer);
  await interruptRuns(writer);

  const { contents, dependencies, dir } = writer;
  const ids = (accepted: boolean) => [
    ...new Set(dependencies.receiver.deliveries.filter((each) => each.accepted === accepted).map(({ id }) => id)),
  ];
  contents.webhooks = { delivered: ids(true), undelivered: ids(false) };
  contents.ledger = dependencies.ledger();
  contents.files['agents/edited.json'] = agent({ system_prompt: 'Be the second version.' });
  expect(dependencies.refusals()).toEqual([]);
  return { dir, contents, chatUrl: dependencies.chatUrl };
}

async function openWriter(release: string, DATABASE_URL: string) {
  const dependencies = await startDependencies({ recording: true });
  const files = Object.fromEntries(Object.entries(AGENTS).map(([name, file]) => [`agents/${name}.json`, file]));
  const contents: Contents = {
    files: {
      ...files,
      'agents/mcp_servers.yaml': { servers: { bank: BANK_SERVER, offline: { command: '${UNSET}' } } },
    },
    tokens: { admin: ADMIN_TOKEN },
    runs: {},
    unfinished: [],
    ledger: [],
    webhooks: { delivered: [], undelivered: [] },
    followUps: {},
  };
  const dir = workspace(contents.files);
  const env = { ...dependencies.env, DATABASE_URL, MAX_CONCURRENT_RUNS: String(SLOTS), SHUTDOWN_GRACE_SECONDS: '60' };
  const service = await startRelease(release, { dir, env });
  const send = clientOf(service.url, contents.tokens);
  const get = async (id: string) => (await send({ as: 'admin', path: `/runs/${id}` })).body;
  const runRequest = (name: string, body: object, more?: Partial<Request>): Request => ({
    as: 'clerk',
    path: `/agents/${name}/run`,
    body,
    ...more,
  });
  const decisionRequest = (run: any, decisions: object[], as = 'approver'): Request => ({
    as,
    path: `/runs/${run.run_id}/approvals`,
    body: { decisions },
  });

  return {
    dir,
    contents,
    dependencies,
    service,
    send,
    get,
    runRequest,
    decisionRequest,
    approval: (run: any) =>
      decisionRequest(
        run,
        pending(run).map((call_id) => ({ call_id, decision: 'approve' })),
      ),
    /** Sends a request that starts a run, checks the run's status, and lists it under `description`. */
    start: async (description: string, status: string, request: Request) => {
      const reply = await send(request);
      const id = reply.headers.get('x-run-id')!;
      expect(id, `${description}: ${reply.text}`).toBeTruthy();
      await expect.poll(async () => (await get(id)).status, { message: description }).toBe(status);
      contents.runs[description] = id;
      return get(id);
    },
    succeed: async (request: Request, method?: string) => {
      const reply = await send(request, method);
      expect(reply.status, reply.text).toBeLessThan(300);
      return reply.body;
    },
    untilReceived: (amount: number) =>
      expect.poll(() => dependencies.ledger().map((each) => each.amount)).toContain(amount),
  };
}

type Writer = Awaited<ReturnType<typeof openWriter>>;

async function issueTokens({ contents, succeed, start, runRequest, approval }: Writer) {
  const grants = {
    clerk: { agents: ['*'] },
    other: { agents: ['tell*'], tenants: ['shop'], ttl_seconds: 86_400, rate_limit_per_minute: 10_000 },
    approver: { agents: ['*'], approve: true },
    supervisor: { agents: ['boss'], approve: true },
    expired: { agents: ['*'], ttl_seconds: 1 },
    revoked: { agents: ['*'] },
  };
  const ids: Record<string, string> = {};
  for (const [name, rights] of Object.entries(grants)) {
    const issued = await succeed({ as: 'admin', path: '/tokens', body: { name, ...rights } });
    contents.tokens[name] = issued.token;
    ids[name] = issued.id;
  }
  const request = runRequest('teller', { message: pay(1) }, { as: 'revoked' });
  const orphan = await start('waiting, and its token was revoked', 'awaiting_approval', request);
  await succeed({ as: 'admin', path: `/tokens/${ids.revoked}` }, 'DELETE');
  contents.followUps['approving a run whose token was revoked'] = approval(orphan);
}

async function finishRuns({ start, runRequest, succeed }: Writer) {
  const run = (description: string, status: string, name: string, message: string, more?: object) =>
    start(description, status, runRequest(name, { message, ...more }));
  await run('answered', 'completed', 'teller', 'Hello', { context: { branch: 'Zürich' } });
  await run('streamed', 'completed', 'teller', steps([call('balance')]), { stream: true });
  const odd = steps([call('statement'), call('refund'), call('charge', { amount: 'many' }), ['no_such_tool']]);
  await run('with calls that failed or were never sent', 'completed', 'teller', odd);
  await run('with a warning', 'completed', 'tolerant', 'Hello');
  await run('with an output', 'completed', 'accountant', 'Add it up');
  await run('with answers that missed the schema', 'failed', 'puzzled', 'Add it up');
  await run('stopped by max_turns', 'completed', 'limited', steps([call('charge', { amount: 2 })]));
  await run('failed after a call', 'failed', 'teller', steps([call('charge', { amount: 3 })], 'fail'));
  await run('with an approval that expired', 'completed', 'hasty', pay(4));
  const children = steps([delegate('teller', steps([call('chart')])), delegate('teller', steps('fail'))]);
  await run(
    'with a child, a grandchild and a failed one',
    'completed',
    'director',
    steps([delegate('boss', children)]),
  );

  const dropped = await run('cancelled while it waited', 'awaiting_approval', 'teller', pay(5));
  await succeed({ as: 'clerk', path: `/runs/${dropped.run_id}/cancel` }, 'POST');
}

async function writeThreads(writer: Writer) {
  const { contents, start, runRequest, decisionRequest, approval, succeed, untilReceived } = writer;
  const turn = (name: string, thread_id: string, message: string, more?: object) =>
    runRequest(name, { message, thread_id, ...more });
  const { followUps } = contents;

  await start('with images and a sound', 'completed', turn('teller', 'media', steps([call('chart'), call('jingle')])));
  const again = turn('teller', 'media', steps([call('chart'), call('statement')]), { context: { page: 2 } });
  await start('with the same images again', 'completed', again);
  followUps['a thread with images'] = turn('teller', 'media', 'And now?');
  const namesake = { ...turn('teller', 'media', 'Mine'), as: 'other' };
  await start("in another caller's thread of the same name", 'completed', namesake);
  followUps["another caller's thread of the same name"] = namesake;
  followUps['a thread of another agent'] = turn('boss', 'media', 'Hello');

  const both = steps([call('pay', { amount: 10 }), call('pay', { amount: 11 })]);
  const decided = await start('edited and denied', 'awaiting_approval', turn('teller', 'decided', both));
  const [edit, denial] = pending(decided);
  await succeed(
    decisionRequest(decided, [
      { call_id: edit, decision: 'approve', arguments: { amount: 12 } },
      { call_id: denial, decision: 'deny', reason: 'Too much' },
    ]),
  );
  followUps['a second decision on a call'] = approval(decided);
  followUps['a thread with an edited and a denied call'] = turn('teller', 'decided', 'And now?');

  const notes = steps([
    ['planning_write_file', { path: 'a.md', content: 'kept' }],
    ['planning_write_todos', { todos: [{ content: 'Count the cash', status: 'pending' }] }],
  ]);
  const planned = await start('with planning notes', 'completed', turn('teller', 'notes', notes));
  expect(planned.tool_calls).toMatchObject([{ status: 'ok' }, { status: 'ok' }]);
  const read = steps([['planning_read_file', { path: 'a.md' }], ['planning_read_todos'], ['planning_list_files']]);
  followUps['a thread with planning notes'] = turn('teller', 'notes', read);

  const mail = turn('teller', 'unknown', steps([call('mail', { amount: 13, hang: true })]), { background: true });
  const cut = await start('cancelled during a call, which is unknown', 'running', mail);
  await untilReceived(13);
  await succeed({ as: 'clerk', path: `/runs/${cut.run_id}/cancel` }, 'POST');
  await start('after an unknown call', 'completed', turn('teller', 'unknown', 'Did it go?'));
  followUps['repeating an unknown call'] = turn('teller', 'unknown', steps([call('mail', { amount: 14 })]));

  const crash = steps([call('balance')], [call('mail', { amount: 15, exit: true })], [call('balance')]);
  await start('whose tool server crashed', 'completed', turn('teller', 'crashed', crash));
  followUps['a thread whose tool server crashed'] = turn('teller', 'crashed', 'And now?');

  for (const index of [1, 2, 3, 4]) {
    const story = `Story ${index}: ${'and so on, '.repeat(22)}`;
    await start(`turn ${index} of a summarised thread`, 'completed', turn('forgetful', 'long', story));
  }
  followUps['a summarised thread'] = turn('forgetful', 'long', 'And now?');

  for (const name of Object.keys(THINKERS)) {
    await start(`with ${name} reasoning`, 'completed', turn(name, name, 'Please chart'));
    // A stream delivers the same blocks in pieces.
    const streamed = turn(name, name, 'Please pay', { stream: true });
    const waiting = await start(`waiting, with ${name} reasoning`, 'awaiting_approval', streamed);
    followUps[`approving a run with ${name} reasoning`] = approval(waiting);
  }
}

async function useKeys({ contents: { followUps }, start, runRequest, approval, succeed }: Writer) {
  const keyed = (key: string, body: object) => runRequest('teller', body, { headers: { 'idempotency-key': key } });
  const message = steps([call('charge', { amount: 20 })]);
  await start('with a key', 'completed', keyed('k', { message, context: { b: 1, a: 2 }, thread_id: 'keyed' }));
  followUps['a key, with the same request'] = keyed('k', { thread_id: 'keyed', context: { a: 2, b: 1 }, message });
  followUps['a key, with another request'] = keyed('k', { message: 'Something else' });

  const failing = keyed('failed', { message: steps('fail'), skip_unavailable: true });
  await start('failed, with a key', 'failed', failing);
  followUps["a failed run's key"] = failing;

  const erased = keyed('erased', { message: steps([call('charge', { amount: 21 })]), thread_id: 'erased' });
  await succeed(erased);
  await succeed({ as: 'clerk', path: '/threads/erased' }, 'DELETE');
  followUps["a deleted run's key"] = erased;

  const completion = (key: string, content: string): Request => ({
    as: 'clerk',
    path: '/v1/chat/completions',
    headers: { 'idempotency-key': key },
    body: {
      model: 'teller',
      messages: [
        { role: 'system', content: 'Speak plainly.' },
        { role: 'user', content: 'I am Ada.' },
        { role: 'assistant', content: 'Hello, Ada.' },
        { role: 'user', content },
      ],
    },
  });
  await start('from /v1, with a history', 'completed', completion('v1', 'Who am I?'));
  followUps['a key on /v1'] = completion('v1', 'Who am I?');
  const waiting = await start('from /v1, waiting', 'awaiting_approval', completion('v1-waiting', pay(22)));
  followUps['approving a run from /v1'] = approval(waiting);
}

async function leaveRunsWaiting(writer: Writer) {
  const { contents, start, runRequest, decisionRequest, approval, succeed, get } = writer;
  const { followUps } = contents;
  const wait = (description: string, name: string, message: string, more?: object) =>
    start(description, 'awaiting_approval', runRequest(name, { message, ...more }));

  const plain = await wait('waiting', 'teller', pay(30), { thread_id: 'busy' });
  followUps['a thread whose run waits'] = runRequest('teller', { message: 'Hello', thread_id: 'busy' });
  const edit = (amount: unknown) =>
    decisionRequest(plain, [{ call_id: pending(plain)[0], decision: 'approve', arguments: { amount } }]);
  followUps['an edit that misses the stored schema'] = edit('many');
  followUps['approving a run with an edit'] = edit(31);

  const calls = [32, 33, 34].map((amount) => call('pay', { amount }));
  const half = await wait('half decided', 'teller', steps([...calls, call('charge', { amount: 35 })]));
  const [first, second] = pending(half);
  await succeed(
    decisionRequest(half, [
      { call_id: first, decision: 'approve', arguments: { amount: 36 } },
      { call_id: second, decision: 'deny' },
    ]),
  );
  followUps['approving the rest of a half-decided run'] = approval(await get(half.run_id));

  const parent = await wait("waiting for a child's approval", 'boss', steps([delegate('teller', pay(37))]));
  followUps["approving a child's call"] = { ...approval(parent), as: 'supervisor' };
  const old = await wait('waiting, and its agent was edited', 'edited', pay(38));
  followUps['approving a run whose agent was edited'] = approval(old);
}

async function leaveWebhooksUndelivered({ dependencies, start, runRequest, approval, succeed }: Writer) {
  const { receiver } = dependencies;
  await sleep(2000);
  receiver.accepting = false;
  const before = receiver.deliveries.length;
  const background = (message: string) => runRequest('teller', { message, background: true });
  await start('completed, with an undelivered webhook', 'completed', background(steps([call('chart')])));
  await start('failed, with an undelivered webhook', 'failed', background(steps('fail')));
  // Its webhook shows the run as it was when it waited.
  await succeed(
    approval(await start('approved, with an undelivered webhook', 'awaiting_approval', background(pay(40)))),
  );
  await expect.poll(() => new Set(receiver.deliveries.slice(before).map(({ id }) => id)).size).toBe(4);
}

async function interruptRuns(writer: Writer) {
  const { contents, dependencies, service, send, start, runRequest, approval, succeed, get, untilReceived } = writer;
  const begin = (description: string, status: string, name: string, message: string) => {
    contents.unfinished.push(description);
    return start(description, status, runRequest(name, { message, background: true }));
  };
  const charge = (amount: number, hang?: boolean) => [call('charge', { amount, hang })];

  const approved = await begin('approved, and not yet sent', 'awaiting_approval', 'teller', pay(50));
  await begin('killed during a model call', 'running', 'teller', steps(charge(51), 'hang'));
  await begin('killed during a call that may not be repeated', 'running', 'teller', steps(charge(52, true)));
  const balance = steps([call('balance', { amount: 53, hang: true })]);
  await begin('killed during a call that may be repeated', 'running', 'teller', balance);
  const inCall = steps([delegate('teller', steps(charge(54), charge(55, true)))]);
  await begin("killed during a child's call", 'running', 'boss', inCall);
  const inModel = steps([delegate('teller', steps(charge(56), 'hang', charge(57)))]);
  await begin("killed during a child's model call", 'running', 'boss', inModel);

  send(runRequest('teller', { message: steps(charge(58), 'hang', charge(59)) })).catch(() => {});
  for (const amount of [51, 52, 53, 55, 56, 58]) await untilReceived(amount);
  const [foreground] = (await succeed({ as: 'clerk', path: '/runs?limit=1' })).runs;
  contents.runs['killed while its caller waited'] = foreground.run_id;
  contents.unfinished.push('killed while its caller waited');

  const overdue = await begin('waiting past its deadline', 'awaiting_approval', 'impatient', pay(60));
  await begin('suspended by SIGTERM', 'running', 'teller', steps(charge(61), 'hold'));
  await expect.poll(dependencies.blockedModelCalls).toBe(4);
  await begin('queued', 'queued', 'teller', steps(charge(62)));
  const { body, ...decision } = approval(approved);
  await succeed({ ...decision, body: { ...body, background: true } });
  expect((await get(approved.run_id)).status).toBe('queued');
  await expect.poll(() => dependencies.receiver.deliveries.some(({ id }) => id.includes(overdue.run_id))).toBe(true);

  // The held run gets its reply during the grace period and is suspended. The others are still executing at the kill.
  void service.stop('SIGTERM');
  await sleep(1000);
  dependencies.releaseHeldModelCalls();
  await sleep(2000);
  await service.stop('SIGKILL');
  expect(Date.now()).toBeLessThan(Date.parse(overdue.tool_calls[0].approval.expires_at));
}
