import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Gauges, Metrics } from '../../src/telemetry/metrics.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { calls } from '../runs/bank.js';
import { startService } from '../support/service.js';
import { ROOT } from '../support/workspace.js';
import { approveAll, team } from './fixtures.js';

/** The service's own samples, by name and labels. */
function samples(text: string) {
  const lines = [...text.replaceAll('"', '').matchAll(/^agent_runner_(.+) (\S+)$/gm)];
  return Object.fromEntries(lines.map(([, series, value]) => [series, Number(value)]));
}

const idle: Gauges = {
  build: { version: '1', commit: 'abc' },
  slots: 1,
  servers: () => [],
  breakers: () => ({ model: [], sales: [] }),
  waiting: async () => ({ queued: 0, awaiting_approval: 0 }),
};

test('counts what the service did, and uses no label that a caller or a model made up', async () => {
  const { dir, env } = await team();
  const service = await startService({ dir, env: { ...env, MAX_CONCURRENT_RUNS: '1' } });
  const scrape = async () => (await service.get('/metrics')).text;
  const run = async (message: string, more = {}, headers = {}) =>
    (await service.post('/agents/lead/run', { message, ...more }, headers)).body;
  const rank = (slug: string, brief = 'PRIVATE sports') => service.post(`/mcp/agents/${slug}/rank`, { brief });

  const traceparent = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';
  const delegation = { message: calls(['math_add', { a: 1, b: 2 }]) };
  const message = calls(['memory_meta'], ['subagent_helper', delegation], ['PRIVATE_tool']);
  const done = await run(message, { thread_id: 'PRIVATE' }, { traceparent });
  // With tracing off, the tool gets the caller's own context.
  expect(JSON.parse(done.tool_calls[0].result).traceparent).toBe(traceparent);
  await run('PRIVATE fail');
  const gated = calls(['memory_remember', { text: 'PRIVATE' }]);
  const decided = await run(gated);
  await service.post(`/runs/${decided.run_id}/approvals`, approveAll(decided));
  await run(gated);
  await run(calls(['memory_hang']), { background: true });
  await run('queued', { background: true });
  await service.post('/agents/PRIVATE/run', { message: 'hi' });
  await rank('PRIVATE');
  await rank('shop');
  for (let n = 0; n < 5; n++) await rank('shaky', `sports ${n}`);
  const params = { name: 'get_products', arguments: { buying_mode: 'brief', brief: 'PRIVATE sports' } };
  await service.post('/mcp/agents/shop', { jsonrpc: '2.0', id: 1, method: 'tools/call', params });

  await expect
    .poll(async () => samples(await scrape()))
    .toMatchObject({
      'runs_started_total{agent=lead}': 6,
      'runs_started_total{agent=helper}': 1,
      'runs_ended_total{agent=lead,status=completed,reason=answer}': 2,
      'runs_ended_total{agent=lead,status=failed,reason=ai_request_error}': 1,
      'run_duration_seconds_count{agent=lead}': 3,
      runs_active: 1,
      run_slots: 1,
      'runs_waiting{status=queued}': 1,
      'runs_waiting{status=awaiting_approval}': 1,
      database_up: 1,
      'agent_tokens_total{agent=lead,type=input}': 60,
      'agent_tokens_total{agent=helper,type=output}': 10,
      'model_tokens_total{model=openai:fake,type=input}': 80,
      'model_calls_total{model=openai:fake,operation=chat,outcome=ok}': 8,
      'model_calls_total{model=openai:fake,operation=chat,outcome=ai_request_error}': 1,
      'decisions_total{agent=lead,decision=approve}': 1,
      'tool_calls_total{server=math,tool=add,status=ok}': 1,
      'tool_calls_total{server=(unknown),tool=(unknown),status=error}': 1,
      'tool_call_duration_seconds_count{server=memory}': 2,
      'mcp_connections{server=memory}': 1,
      'mcp_calls_in_flight{server=memory}': 1,
      'sales_requests_total{tenant=shop,task=rank,outcome=ok}': 1,
      'sales_requests_total{tenant=shop,task=get_products,outcome=ok}': 1,
      'sales_requests_total{tenant=shaky,task=rank,outcome=fallback}': 5,
      'breaker_open{kind=model,name=openai:down}': 1,
    });
  const text = await scrape();
  expect(text).toMatch(/^process_resident_memory_bytes \d+$/m);
  expect(text).not.toContain('PRIVATE');
});

test('configured names are capped and redacted, and an invalid value is dropped', async () => {
  const secrets = new Secrets();
  secrets.add('PRIVATE');
  const metrics = new Metrics(secrets);
  metrics.runStarted('a-PRIVATE');
  for (let n = 0; n < 999; n++) metrics.runStarted(`agent-${n}`);
  metrics.agentBilled('agent-0', { usage: { input_tokens: -1, output_tokens: 0 } });
  const found = samples(await metrics.scrape(idle));
  expect(Object.keys(found).filter((series) => series.startsWith('runs_started'))).toHaveLength(201);
  expect(found).toMatchObject({
    'runs_started_total{agent=a-[redacted]}': 1,
    'runs_started_total{agent=(other)}': 800,
  });
});

test('answers while the database fails or hangs, and reports no stale queue', async () => {
  const metrics = new Metrics(new Secrets());
  expect(samples(await metrics.scrape(idle))).toHaveProperty(['runs_waiting{status=queued}'], 0);
  for (const waiting of [() => Promise.reject(new Error('down')), () => new Promise<never>(() => {})]) {
    const found = samples(await metrics.scrape({ ...idle, waiting }));
    expect(found.database_up).toBe(0);
    expect(found).not.toHaveProperty(['runs_waiting{status=queued}']);
  }
});

test('the manual lists every metric', async () => {
  const manual = readFileSync(join(ROOT, 'docs/telemetry.md'), 'utf8');
  const names = [...(await new Metrics(new Secrets()).scrape(idle)).matchAll(/^# TYPE agent_runner_(\w+)/gm)];
  expect(names.length).toBeGreaterThan(0);
  expect(names.map(([, name]) => name).filter((name) => !manual.includes(`| \`${name}\` |`))).toEqual([]);
});
