import { expect, test } from 'vitest';
import { cli } from '../cli/cli.js';
import { ADMIN_TOKEN, bearer } from '../support/chat-service.js';
import { workspace } from '../support/workspace.js';
import { agent, calls, openBank } from './bank.js';

const admin = bearer(ADMIN_TOKEN);
/** The fake reports 10 tokens in and 5 out, so each call costs this many dollars. */
const priced = (dollars: number, more = {}) =>
  agent({ tools: ['math'], model_options: { price: { input: dollars * 1e5, output: 0 } }, ...more });
const row = (key: string | null, runs: number, modelCalls: number, cost_usd: number | null) => {
  return { key, runs, input_tokens: 10 * modelCalls, output_tokens: 5 * modelCalls, cost_usd };
};

test('usage is totalled by each key, for those who may see it, and outlives its runs', async () => {
  const agents = {
    lead: priced(0.1, { subagents: ['helper'] }),
    helper: priced(0.02, { model: 'openai:cheap' }),
    unpriced: agent({ tools: [], model: 'openai:unlisted' }),
  };
  const { service, run } = await openBank({ agents, env: { ADMIN_TOKEN } });
  const ann = bearer((await service.post('/tokens', { name: 'ann', agents: ['*'] }, admin)).body.token);
  const delegated = await run(
    { message: calls(['subagent_helper', { message: 'a' }], ['subagent_helper', { message: 'b' }]) },
    ann,
  );
  expect(delegated.body.metadata.cost_usd).toBe(0.24);
  await run({ message: 'hi' }, admin);
  const last = (await run({ message: 'hi' }, admin, 'unpriced')).body;
  expect(last.metadata.cost_usd).toBeNull();
  expect((await service.request('DELETE', `/threads/${delegated.body.thread_id}`, undefined, ann)).status).toBe(204);

  const rows = async (query: string, as = admin) => (await service.get(`/usage?${query}`, as)).body.rows;
  expect(await rows('')).toEqual([row('helper', 1, 2, 0.04), row('lead', 2, 3, 0.3), row('unpriced', 1, 1, null)]);
  expect(await rows('group_by=caller')).toEqual([row('admin', 2, 2, null), row('ann', 1, 4, 0.24)]);
  expect(await rows('group_by=user')).toEqual([row(null, 3, 6, null)]);
  expect(await rows('group_by=model', ann)).toEqual([row('openai:cheap', 1, 2, 0.04), row('openai:fake', 1, 2, 0.2)]);
  expect(await rows(`group_by=day&since=${last.created_at}`)).toEqual([row(last.created_at.slice(0, 10), 1, 1, null)]);
  expect(await rows(`group_by=user&until=${last.created_at}`)).toEqual([row(null, 2, 5, 0.34)]);
  expect(await rows('since=2999-01-01T00:00:00+02:00')).toEqual([]);
  for (const query of ['since=yesterday', 'until=2027-02-30', 'group_by=tenant']) {
    const { status, body } = await service.get(`/usage?${query}`, admin);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(query.split('=')[0]!)]);
  }

  const printed = await cli(workspace(), ['usage', '--group-by', 'caller', '--url', service.url], { ADMIN_TOKEN });
  expect(printed.stdout).toMatch(
    /^CALLER +RUNS +INPUT +OUTPUT +COST\nadmin +2 +20 +10 +unknown\nann +1 +40 +20 +\$0.24\n$/,
  );
  const metrics = (await service.get('/metrics', admin)).text;
  expect(metrics).toContain('agent_runner_agent_cost_usd_total{agent="helper"} 0.04');
  expect(metrics).not.toContain('cost_usd_total{model="openai:unlisted"}');
});

test('a table that is summed in slices counts each run once', async () => {
  const bank = await openBank();
  await bank.service.stop();
  await bank.sql(`with recursive n (i) as (select 0 union all select i + 1 from n where i < 11999)
    insert into usage (run_id, agent, model, caller, at, input_tokens, output_tokens, cost_usd)
    select 'run' || (i / 3), 'a', 'model' || (i % 3), 'c', 1000 + i / 6, 10, 5, 0.001 from n`);
  await bank.restart('SIGTERM');
  expect((await bank.service.get('/usage?group_by=day')).body.rows).toEqual([row('1970-01-01', 4000, 12_000, 12)]);
});

test("max_cost_usd stops a run by its children's cost too, and needs the price of every model", async () => {
  const agents = {
    lead: priced(0.1, { subagents: ['helper'], max_cost_usd: 0.5 }),
    helper: priced(0.4),
    careless: priced(0.1, { subagents: ['middle'], max_cost_usd: 1, skip_unavailable: true }),
    middle: priced(0.1, { fallback_models: ['openai:unlisted'] }),
  };
  const { service, run, dir, requests } = await openBank({ agents });
  expect((await run({ message: calls(['subagent_helper', { message: 'a' }]) })).body).toMatchObject({
    status: 'completed',
    stop_reason: 'max_cost',
    metadata: { cost_usd: 0.5 },
  });

  const cause = expect.stringMatching(/'openai:unlisted' is not known. Set its model_options.price in middle.json/);
  expect((await service.get('/agents/careless')).body).toMatchObject({ ready: false, messages: [cause] });
  expect((await service.post('/agents/careless/validate')).body).toMatchObject({ valid: false, messages: [cause] });
  expect((await run({ message: 'hi' }, {}, 'careless')).body.error).toMatchObject({ code: 'unknown_price' });
  expect(requests).toHaveLength(2);
  const checked = await cli(dir, ['check', '--json']);
  expect(checked).toMatchObject({ code: 1, json: { problems: [cause] } });
});

test('cached and reasoning tokens reach the run, /v1, the metrics and the command line', async () => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 50,
    prompt_tokens_details: { cached_tokens: 600 },
    completion_tokens_details: { reasoning_tokens: 40 },
  };
  const model_options = { price: { input: 2, output: 10, cached_input: 0.5 } };
  const agents = { teller: agent({ tools: [], model_options }) };
  const { service } = await openBank({ agents, model: () => ({ text: 'Hi.', usage }) });
  const chat = await service.post('/v1/chat/completions', {
    model: 'teller',
    messages: [{ role: 'user', content: 'hi' }],
  });
  expect(chat.body.usage).toMatchObject(usage);
  expect((await cli(workspace(), ['run', 'teller', 'hi', '--url', service.url])).stderr).toBe(
    'Tokens: 1000 in (600 cached), 50 out (40 reasoning). Cost: $0.0016.\n',
  );
  const metrics = (await service.get('/metrics')).text;
  expect(metrics).toContain('model_token_details_total{model="openai:fake",type="cached_input"} 1200');
  expect(metrics).toContain('agent_token_details_total{agent="teller",type="reasoning"} 80');
});
