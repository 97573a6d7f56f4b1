import { expect, test } from 'vitest';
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

test('a collector that refuses spans is logged, and malformed headers are refused without being quoted', async () => {
  const receiver = await otlpReceiver();
  receiver.status = 401;
  const warnings: unknown[] = [];
  const log: any = { warn: (fields: object) => warnings.push(fields) };
  const options = {
    endpoint: `${receiver.url}/v1/traces`,
    serviceName: 's',
    version: '1',
    secrets: new Secrets(),
    log,
  };
  expect(() => openTracing({ ...options, headers: 'Bearer PRIVATE' })).toThrow(/^OTEL_EXPORTER_OTLP_HEADERS [^P]*$/);

  const tracing = openTracing({ ...options, headers: undefined });
  const facts = { runId: `run_${TRACE}`, threadId: 't', agent: 'a', model: 'openai:fake' };
  tracing.run(facts, { traceparent: undefined, resumed: false }).end('completed');
  await tracing.close();
  await expect.poll(() => warnings).toEqual([{ reason: 'Unauthorized', code: 401 }]);
  expect(receiver.requests).toMatchObject([{ url: '/v1/traces' }]);
});
