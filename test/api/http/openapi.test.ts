import { createHmac } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { isJsonObject } from '../../../src/schemas/json.js';
import { startService } from '../../support/service.js';
import { ROOT, workspace } from '../../support/workspace.js';
import { admin, ADMIN_TOKEN, framesOf } from './fixtures.js';
import { document, operations } from './operations.js';

const HOOK_SECRET = 'secret-of-the-example-hook';

const ajv = new Ajv({ strict: false, validateFormats: false });
function expectToMeet(schema: object, value: unknown, what: string) {
  const validate = ajv.compile({ ...schema, components: document.components });
  expect.soft(validate(value) || validate.errors, what).toBe(true);
}

/** Fields that differ from one run or build to the next. Only their type is compared. */
const VARYING = /^(?:id|(?:run|thread|context)_id|token|(?:agent_)?version|commit_hash|created|duration_ms|\w+_at)$/;

/** Cuts a real reply down to what its example shows: a list in an example may leave items out, but not all of them. */
function abridge(real: any, example: any, key = ''): unknown {
  if (VARYING.test(key) && typeof real === typeof example) return example;
  if (Array.isArray(real) && Array.isArray(example) && example.length > 0) {
    return example.map((item, index) =>
      real.some((each) => isDeepStrictEqual(abridge(each, item), item)) ? item : abridge(real[index], item),
    );
  }
  if (!isJsonObject(real) || !isJsonObject(example)) return real;
  // The document's generator drops every `$schema`, even from an example.
  const fields = Object.entries(real).filter(([name]) => name !== '$schema');
  return Object.fromEntries(fields.map(([name, value]) => [name, abridge(value, example[name], name)]));
}

test('the committed document is valid OpenAPI 3.1, and each example meets its schema', async () => {
  const validator = new Validator();
  expect(await validator.validate(JSON.parse(readFileSync(join(ROOT, 'openapi/openapi.json'), 'utf8')))).toEqual({
    valid: true,
  });
  expect(validator.version).toBe('3.1');
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);

  for (const { operationId, tags, requestBody, responses } of operations) {
    expect(document.tags, operationId).toContainEqual(expect.objectContaining({ name: tags[0] }));
    if (requestBody) expect(requestBody.content['application/json'], operationId).toHaveProperty('example');
    for (const { content } of [requestBody ?? {}, ...Object.values<any>(responses)]) {
      const { schema, example } = content?.['application/json'] ?? {};
      if (example !== undefined) expectToMeet(schema, example, operationId);
    }
  }
});

test('the service serves the committed document, and its examples work on the samples and match their replies', async () => {
  // The packaged samples are read-only, and one example saves an agent.
  const hooked = { system_prompt: 'Hi.', model: 'script:scripts/notes.json', hook: { secret_env: 'HOOK_SECRET' } };
  const dir = workspace({ 'agents/hooked.json': hooked });
  cpSync(join(ROOT, 'agents'), join(dir, 'agents'), { recursive: true });
  const service = await startService({ dir, env: { ADMIN_TOKEN, HOOK_SECRET } });
  function deliver(body: object) {
    const signature = createHmac('sha256', HOOK_SECRET).update(JSON.stringify(body)).digest('hex');
    return service.post('/agents/hooked/hook', body, { 'x-hub-signature-256': `sha256=${signature}` });
  }
  expect((await service.get('/openapi.json')).body, 'The document is stale: npm run openapi').toEqual(document);

  // An example cannot have the id of an existing run or token. Those that only read get the ids of the example's run.
  const ids: Record<string, string> = {};
  for (const { method, path, example, operationId, responses } of operations) {
    if ((path.includes('{id}') && !ids[operationId]) || operationId.startsWith('endMcpSession')) continue;
    // No sample has a sign-in.
    if (path.endsWith('/login')) continue;
    const reply = await (operationId === 'receiveHook'
      ? deliver(example.body)
      : service.request(
          method,
          ids[operationId] ? path.replace('{id}', ids[operationId]) : example.path,
          example.body,
          admin,
        ));
    if (operationId === 'runAgent') Object.assign(ids, { getRun: reply.body.run_id, getThread: reply.body.thread_id });
    expect.soft(reply.status, `${operationId}: ${reply.text}`).toBeLessThan(300);
    if (!reply.body) continue;
    const { schema, example: shown } = responses[reply.status].content['application/json'];
    expectToMeet(schema, reply.body, operationId);
    const body = JSON.parse(reply.text.replaceAll(service.url, 'http://localhost:8000'));
    if (shown) expect.soft(abridge(body, shown), `The example of ${operationId}`).toEqual(shown);
  }

  const stream = await service.post('/agents/notes/run', { message: 'list my notes', stream: true }, admin);
  expect(framesOf(stream.text).at(-1)?.data.run).toMatchObject({ status: 'completed', tool_calls: [{ status: 'ok' }] });
  for (const { data } of framesOf(stream.text)) expectToMeet(document.components.schemas.RunEvent, data, data.type);

  const page = await service.get('/docs');
  const assets = [...page.text.matchAll(/(?:src|href)="([^"]+)"/g)].map(
    ([, at]) => new URL(at!, `${service.url}/docs`),
  );
  expect(assets.map(String)).toContainEqual(expect.stringContaining('swagger-ui-bundle.js'));
  for (const asset of assets) {
    expect(asset.origin).toBe(service.url);
    expect((await service.get(asset.pathname)).status).toBe(200);
  }
});
