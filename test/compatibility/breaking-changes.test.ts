import { expect, test } from 'vitest';
import { openApiChanges } from './breaking-changes.js';
import { readFixture } from './fixtures.js';

const released = JSON.parse(readFixture(1, 'openapi.json'));

type Edit = (schemas: any, paths: any) => unknown;

function changesAfter(edit: Edit) {
  const edited = structuredClone(released);
  edit(edited.components.schemas, edited.paths);
  return openApiChanges(released, edited);
}

test.each<[string, Edit]>([
  ['GET /runs is gone', (_, paths) => delete paths['/runs']],
  ['DELETE /threads/{id} is gone', (_, paths) => delete paths['/threads/{id}'].delete],
  ['has another operationId', (_, paths) => (paths['/runs'].get.operationId = 'runs')],
  ['GET /health has another security', (_, paths) => (paths['/health'].get.security = [{ bearer: [] }])],
  ['query:status is gone', (_, paths) => paths['/runs'].get.parameters.shift()],
  ['query:status became required', (_, paths) => (paths['/runs'].get.parameters[0].required = true)],
  ['query:limit has another maximum', (_, paths) => (paths['/runs'].get.parameters[3].schema.maximum = 99)],
  ['query:limit has another default', (_, paths) => (paths['/runs'].get.parameters[3].schema.default = 20)],
  ['run 202 is gone', (_, paths) => delete paths['/agents/{name}/run'].post.responses[202]],
  ['x-ranker is gone', (_, paths) => delete paths['/mcp/agents/{tenant}/rank'].post.responses[200].headers],
  ['text/event-stream is gone', (_, paths) => delete paths['/runs/{id}/events'].get.responses[200].content],
  ['.context is gone', ({ RunRequest }) => delete RunRequest.properties.context],
  ['.thread_id became required', ({ RunRequest }) => RunRequest.required.push('thread_id')],
  ['.message has another minLength', ({ RunRequest }) => (RunRequest.properties.message.minLength = 2)],
  ['.message has another pattern', ({ RunRequest }) => (RunRequest.properties.message.pattern = '^a')],
  ['.* can no longer be anything', ({ RankRequest }) => (RankRequest.additionalProperties = false)],
  ['.decision can no longer be deny', ({ Decision }) => Decision.properties.decision.enum.pop()],
  ['.call_id can no longer be any string', ({ Decision }) => (Decision.properties.call_id.enum = ['a'])],
  ['.tool_calls[].result is gone', ({ ToolCall }) => delete ToolCall.properties.result],
  ['.run_id became optional', ({ Run }) => Run.required.shift()],
  ['.message can also be null', ({ Run }) => (Run.properties.message.type = ['string', 'null'])],
  ['.input can no longer be string', ({ Run }) => (Run.properties.input = { type: 'array' })],
  ['.input_tokens can also be number', ({ Usage }) => (Usage.properties.input_tokens.type = 'number')],
  ['.status can no longer be queued', ({ Run }) => Run.properties.status.enum.shift()],
  ['(content).call_ids is gone', ({ MessageCompletedEvent }) => delete MessageCompletedEvent.properties.call_ids],
])('the comparison reports: %s', (change, edit) => {
  expect(changesAfter(edit)).toContainEqual(expect.stringContaining(change));
});

test('the comparison allows additions, looser inputs and new wording', () => {
  const changes = changesAfter(({ Decision, Run, RunRequest }, paths) => {
    paths['/usage'] = paths['/runs'];
    paths['/runs'].get.summary = 'Lists runs';
    paths['/runs'].get.parameters.push({ in: 'query', name: 'user', schema: { type: 'string' } });
    RunRequest.required = [];
    RunRequest.properties.user = { type: 'string' };
    RunRequest.properties.message = { anyOf: [{ type: 'string' }, { type: 'array' }] };
    Object.assign(Decision.properties.call_id, { type: ['string', 'object'], required: ['id'] });
    Run.properties.cost = { type: 'number' };
    Run.required.push('cost');
    Run.properties.status.enum.push('awaiting_input');
  });
  expect(changes).toEqual([]);
});
