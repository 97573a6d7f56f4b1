// Starts today's service on a database that a release wrote, and compares what it does with what that release did.
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { describe, expect, test } from 'vitest';
import { startService } from '../support/service.js';
import { workspace } from '../support/workspace.js';
import { FORMATS, type LedgerEntry, readDatabaseFixture, readFixture, restoreSqlite } from './fixtures.js';
import { BANK_SERVER, startDependencies, steps, WEBHOOK_SECRET } from './dependencies.js';
import { startRestored } from './restored.js';

const postgresUrl = process.env.TEST_POSTGRES_URL;
const engine = postgresUrl ? 'postgres' : 'sqlite';

/** Each call in the fixtures has a unique amount, except for some read-only ones. */
const namesOf = (ledger: LedgerEntry[]) => ledger.map(({ tool, amount = '' }) => `${tool} ${amount}`.trim());

describe.each(FORMATS)(`a ${engine} database of format %i`, (format) => {
  const { answers, ...contents } = readDatabaseFixture(format, engine);
  const open = () => startRestored(startService, format, contents, postgresUrl);

  /** Only the read-only call that was in flight is sent again, and under its old key. */
  function expectNoRepeats(ledger: LedgerEntry[]) {
    const all = [...contents.ledger, ...ledger];
    const repeats = all.filter(({ key }, index) => all.findIndex((each) => each.key === key) < index);
    expect(namesOf(repeats)).toEqual(['balance 53']);
    const effects = namesOf(all).filter((name) => /^(charge|pay|mail) (?!70)/.test(name));
    expect(effects).toEqual([...new Set(effects)]);
  }

  test('its unfinished runs finish with no call sent twice, and its webhooks are delivered', async () => {
    const service = await open();
    const { outcomes, ledger } = await service.recovery();
    expect.soft(outcomes).toMatchObject(answers.recovery.outcomes);
    expect.soft(namesOf(ledger)).toEqual(namesOf(answers.recovery.ledger));
    expectNoRepeats(ledger);

    expect(await service.webhooks()).toMatchObject(answers.webhooks);
    for (const { id, body, headers } of service.receiver.deliveries) {
      expect(contents.webhooks.delivered).not.toContain(id);
      expect(() => new Webhook(WEBHOOK_SECRET).verify(body, headers)).not.toThrow();
    }
  });

  test('its runs, events, lists, threads, images and tokens read as they did', async () => {
    const service = await open();
    await service.recovery();
    const descriptions = new Map(Object.entries(contents.runs).map(([name, id]) => [id, name]));

    for (const [id, run] of Object.entries(answers.runs)) {
      const name = descriptions.get(id) ?? id;
      expect.soft(await service.getRun(id), name).toMatchObject(run);
      const stored = answers.events[id]!;
      const events = await service.events(id);
      // Only a run that was unfinished has events to add, and only it was saved without its calls.
      expect.soft('tool_calls' in run ? events : events.slice(0, stored.length), name).toMatchObject(stored);
      const ids = events.map((event) => event.id);
      expect.soft(ids, name).toEqual([...new Set(ids)].toSorted((a, b) => a - b));
      const middle = Math.floor((stored.length - 1) / 2);
      expect.soft(await service.events(id, stored[middle]!.id), name).toEqual(events.slice(middle + 1));
    }
    for (const { ids, next_cursor, ...request } of answers.pages) {
      const page = { runs: ids.map((id) => answers.runs[id]), next_cursor };
      const { body } = await service.send(request);
      // An approver also sees the runs that have an unresolved call, which format 1 hid from it.
      const isNew = (run: any) => !ids.includes(run.run_id) && run.attention.includes('unknown_call');
      if (['approver', 'supervisor'].includes(request.as!)) body.runs = body.runs.filter((run: any) => !isNew(run));
      expect.soft(body, `${request.path} as ${request.as}`).toMatchObject(page);
    }
    for (const { status, answer, ...request } of answers.reads) {
      const reply = await service.send(request);
      const name = `${request.path} as ${request.as}`;
      expect.soft({ status: reply.status, answer: reply.body }, name).toMatchObject({ status, answer });
    }

    const roots = Object.keys(answers.runs).filter((id) => /^run_[0-9a-f]+$/.test(id));
    const usages = await Promise.all(roots.map(async (id) => (await service.getRun(id)).metadata.usage));
    const input_tokens = usages.reduce((sum, usage) => sum + usage.input_tokens, 0);
    const { rows } = (await service.send({ as: 'admin', path: '/usage?group_by=user' })).body;
    expect(rows).toMatchObject([{ runs: roots.length, input_tokens, cost_usd: null }]);
  });

  test('its threads, waiting runs and keys still work, and the model is sent the same history', async () => {
    const service = await open();
    await service.recovery();
    for (const [name, request] of Object.entries(contents.followUps)) {
      const released = answers.followUps[name]!;
      const { outcome, history, ledger } = await service.followUp(request);
      expect.soft(outcome, name).toMatchObject(released.outcome);
      // The one addition is the note after a cancelled request.
      const notes = history?.filter((message: any) => message.content?.startsWith?.('[The request above')) ?? [];
      expect.soft(notes, name).toHaveLength(name === 'repeating an unknown call' ? 1 : 0);
      expect
        .soft(history && history.filter((message: any) => !notes.includes(message)), name)
        .toEqual(released.history);
      expect.soft(namesOf(ledger), name).toEqual(namesOf(released.ledger));
    }
    expect(service.refusals()).toEqual([]);
    expectNoRepeats(service.ledger());
  });
});

// early.sql is the first database that was saved in format 1, and early.json holds the API's replies about it.
test.skipIf(postgresUrl)('an early database of format 1 keeps its runs, keys, unknown call and token', async () => {
  const agent = { system_prompt: 'Be a teller.', model: 'openai:fake' };
  const dir = workspace({
    'agents/teller.json': { ...agent, tools: ['bank', 'planning'], approval: ['bank/charge'] },
    'agents/boss.json': { ...agent, tools: [], subagents: ['teller'] },
    'agents/mcp_servers.yaml': { servers: { bank: BANK_SERVER } },
  });
  restoreSqlite(join(dir, 'data'), { name: 'early' });
  const service = await startService({ dir, env: (await startDependencies()).env });
  const { token, runs, thread } = JSON.parse(readFixture(1, 'early.json'));
  const clerk = { authorization: `Bearer ${token}` };
  expect((await service.get('/runs', clerk)).body.runs).toMatchObject(runs);
  expect((await service.get('/threads/t', clerk)).body).toMatchObject(thread);

  const run = async (body: object, headers?: object) =>
    (await service.post('/agents/teller/run', { ...body, thread_id: 't' }, { ...clerk, ...headers })).body;
  const [waiting, keyed] = [runs[0], runs.at(-1)];
  const again = await run({ message: keyed.input, context: { a: 2, b: 1 } }, { 'idempotency-key': 'k' });
  expect(again.run_id).toBe(keyed.run_id);
  const decisions = [{ call_id: waiting.tool_calls[1].id, decision: 'approve' }];
  const approved = await service.post(`/runs/${waiting.run_id}/approvals`, { decisions }, clerk);
  expect(approved.body.tool_calls).toMatchObject([{ status: 'ok' }, { status: 'ok' }]);

  const next = async (...call: [string, object?]) => (await run({ message: steps([call]) })).tool_calls[0];
  expect((await next('planning_read_file', { path: 'a.md' })).result).toBe('kept');
  expect((await next('bank_mail')).approval.cause).toBe('unknown_outcome');
});
