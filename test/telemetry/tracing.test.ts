import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readOtel } from '../../src/config/env/otel.js';
import { Variables } from '../../src/config/env/variables.js';
import { openTracing } from '../../src/telemetry/tracing.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { calls } from '../runs/bank.js';
import { startService } from '../support/service.js';
import { writeFiles } from '../support/workspace.js';
import { approveAll, team } from './fixtures.js';
import { otlpReceiver } from './otlp-receiver.js';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const CALLER = '00f067aa0ba902b7';

test("spans nest under the caller's, reach the tool server, survive a restart and hold no text", async () => {
  const receiver = await otlpReceiver();
  const { dir, env } = await team();
  writeFiles(dir, {
    '.env': `OTEL_EXPORTER_OTLP_ENDPOINT=${receiver.url}/otel/\nOTEL_SERVICE_NAME=shop\nOTEL_EXPORTER_OTLP_HEADERS=authorization=Basic%20YQ==, x-team=blue`,
  });
  const first = await startService({ dir, env });
  const run = async (message: string, traceparent = '') =>
    (await first.post('/agents/lead/run', { message }, { traceparent })).body;
  const delegation = { message: calls(['math_add', { a: 1, b: 2 }]) };
  const traced = await run(
    calls(['memory_meta', { text: 'PRIVATE' }], ['subagent_helper', delegation], ['PRIVATE_tool']),
    `00-${TRACE}-${CALLER}-01`,
  );
  expect(traced.tool_calls.map((call: any) => call.status).sort()).toEqual(expect.arrayContaining(['error', 'ok']));
  await run('not sampled', `00-${'a'.repeat(32)}-${CALLER}-00`);
  const failed = (await run('PRIVATE fail')).error;
  const waiting = await run(calls(['memory_remember', { text: 'PRIVATE' }]));
  await first.stop();
  const second = await startService({ dir, env });
  expect((await second.post(`/runs/${waiting.run_id}/approvals`, approveAll(waiting))).status).toBe(200);
  await second.stop();

  const spans = receiver.spans();
  const pathOf = (id: string): string => {
    const span = spans.find((each) => each.id === id);
    return span ? `${span.parent ? `${pathOf(span.parent)} > ` : ''}${span.name}` : id;
  };
  const inTrace = (trace: string) => spans.filter((span) => span.trace === trace);
  const paths = (trace: string) =>
    inTrace(trace)
      .map((span) => pathOf(span.id))
      .sort();
  const lead = 'invoke_agent lead';
  const helper = ' > execute_tool helper > invoke_agent helper';
  expect(paths(TRACE)).toEqual(
    [
      '',
      ' > chat fake',
      ' > chat fake',
      ' > execute_tool helper',
      helper,
      `${helper} > chat fake`,
      `${helper} > chat fake`,
      `${helper} > execute_tool add`,
      ' > execute_tool meta',
    ].map((path) => `${CALLER} > ${lead}${path}`),
  );
  const tool = inTrace(TRACE).find((span) => span.name === 'execute_tool meta')!;
  expect(JSON.parse(traced.tool_calls[0].result).traceparent).toBe(`00-${TRACE}-${tool.id}-01`);
  expect(tool.attributes).toEqual({
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'meta',
    'gen_ai.tool.call.id': traced.tool_calls[0].id,
    'agent_runner.tool.server': 'memory',
    'agent_runner.tool.status': 'ok',
  });
  const { attributes } = inTrace(TRACE).find((span) => span.name === lead)!;
  expect(attributes['gen_ai.agent.version']).toBe(traced.metadata.agent_version);
  expect(inTrace(TRACE).find((span) => span.name === 'chat fake')).toMatchObject({
    failed: false,
    resource: { 'service.name': 'shop' },
    attributes: {
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': 'fake',
      'gen_ai.conversation.id': traced.thread_id,
      'gen_ai.usage.input_tokens': 10,
      'gen_ai.usage.output_tokens': 5,
    },
  });

  // Without a trace from the caller, the trace id comes from the run's id.
  expect(paths(waiting.run_id.slice(4))).toEqual([
    lead,
    `${lead} > chat fake`,
    `${lead} > ${lead}`,
    `${lead} > ${lead} > chat fake`,
    `${lead} > ${lead} > execute_tool remember`,
  ]);
  const statuses = inTrace(waiting.run_id.slice(4)).flatMap((span) => span.attributes['agent_runner.run.status'] ?? []);
  expect(statuses).toEqual(['awaiting_approval', 'completed']);
  const failure = { failed: true, attributes: { 'error.type': 'ai_request_error' } };
  expect(inTrace(failed.run_id.slice(4))).toMatchObject([failure, failure]);

  expect(spans).toHaveLength(9 + 5 + 2);
  expect(Buffer.concat(receiver.bodies).includes('PRIVATE')).toBe(false);
  expect(receiver.requests[0]).toMatchObject({
    url: '/otel/v1/traces',
    headers: { authorization: 'Basic YQ==', 'x-team': 'blue', 'content-type': 'application/x-protobuf' },
  });
});

const FACTS = { runId: `run_${TRACE}`, threadId: 't', agent: 'a', model: 'openai:fake' };

function settingsOf(env: Record<string, string>) {
  const warnings: string[] = [];
  return { settings: readOtel(new Variables([env]), warnings), warnings };
}

/** Exports the spans of a run that is resumed once, and returns what was logged. */
async function exportRun(env: Record<string, string>, traceparent?: string) {
  const logged: unknown[] = [];
  const log: any = { warn: (fields: object) => logged.push(fields) };
  const tracing = openTracing({ ...settingsOf(env).settings!, version: '1', secrets: new Secrets(), log });
  for (const resumed of [false, true]) tracing.run(FACTS, { traceparent, resumed }).end('completed', null);
  await tracing.close();
  return logged;
}

test('a collector that refuses spans is logged, and malformed headers are refused without being quoted', async () => {
  const receiver = await otlpReceiver();
  receiver.status = 401;
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `${receiver.url}/v1/traces` };
  expect(() => settingsOf({ ...env, OTEL_EXPORTER_OTLP_HEADERS: 'Bearer PRIVATE' })).toThrow(
    /^OTEL_EXPORTER_OTLP_HEADERS [^P]*$/,
  );
  const logged = await exportRun(env);
  await expect.poll(() => logged).toEqual([{ reason: 'Unauthorized', code: 401 }]);
  expect(receiver.requests).toMatchObject([{ url: '/v1/traces' }]);
});

test('the variables for traces override those for all signals, and their endpoint is used as it is', async () => {
  const receiver = await otlpReceiver();
  await exportRun({
    OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1',
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${receiver.url}/spans`,
    OTEL_EXPORTER_OTLP_HEADERS: 'a=all,b=all',
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'b=traces',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_TRACES_COMPRESSION: 'GZIP',
    OTEL_RESOURCE_ATTRIBUTES: 'service.name=shop,deployment.environment.name=a%2Cb',
  });
  expect(receiver.requests).toMatchObject([{ url: '/spans', headers: { a: 'all', b: 'traces' } }]);
  const [{ resource }] = JSON.parse(gunzipSync(receiver.bodies[0]!).toString()).resourceSpans;
  const attributes = Object.fromEntries(resource.attributes.map(({ key, value }: any) => [key, value.stringValue]));
  expect(attributes).toMatchObject({ 'service.name': 'shop', 'deployment.environment.name': 'a,b' });
});

test.each([
  [{ OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0' }, undefined, 0],
  [{ OTEL_TRACES_SAMPLER: 'parentbased_always_off' }, '01', 2],
  [{ OTEL_TRACES_SAMPLER: 'always_off' }, '01', 0],
  [{ OTEL_TRACES_SAMPLER: 'always_on' }, '00', 2],
])('the sampler %j, with the flags %s from the caller, keeps %i spans', async (env, flags, count) => {
  const receiver = await otlpReceiver();
  await exportRun({ OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, ...env }, flags && `00-${TRACE}-${CALLER}-${flags}`);
  expect(receiver.spans()).toHaveLength(count);
});

test('the standard switches turn tracing off, and a value that cannot be used is only a warning', () => {
  const on = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:1' };
  expect(settingsOf({ ...on, OTEL_SDK_DISABLED: 'TRUE' }).settings).toBeUndefined();
  expect(settingsOf({ ...on, OTEL_TRACES_EXPORTER: 'none' }).settings).toBeUndefined();
  const unusable = {
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'collector:4317',
    OTEL_TRACES_SAMPLER: 'xray',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
    OTEL_BSP_SCHEDULE_DELAY: '5s',
  };
  const { settings, warnings } = settingsOf({ ...on, ...unusable });
  expect(settings).toMatchObject({ url: 'http://127.0.0.1:1/v1/traces', isJson: false, sampling: { ratio: 1 } });
  expect(warnings.map((warning) => warning.split(' is ignored')[0])).toEqual(Object.keys(unusable));
});
