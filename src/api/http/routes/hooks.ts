// Receives signed webhooks, each of which starts a run.
import { type TOptional, type TString, Type } from '@sinclair/typebox';
import { ServiceError } from '../../../errors.js';
import { parseExactJson } from '../../../lib/json.js';
import { LARGE_BYTES, ownTurn } from '../../../lib/large-data.js';
import type { Hooks } from '../../../runs/scheduler/hooks.js';
import { AnyObject, isJsonObject, type JsonObject } from '../../../schemas/json.js';
import { malformedJson, requireShallow } from '../json-body.js';
import { errors, json, RUN } from '../openapi/responses.js';
import { type App, traceparentOf } from '../route.js';
import { agentParams } from './agents.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function hookRoutes(app: App, hooks: Hooks): void {
  // In this scope the body stays bytes, because those are what is signed.
  void app.register(async (scope: App) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, done) => done(null, bytes));
    scope.post(
      '/agents/:name/hook',
      // The schemas only document the request: whatever is wrong with its headers, the answer is 401.
      { schema: receiveHook, validatorCompiler: () => () => true, config: { access: 'public', anyHost: true } },
      async (request, reply) => {
        const { params, headers, mediaType = '' } = request;
        const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
        if (body.length >= LARGE_BYTES) await ownTurn();
        const run_id = await hooks.receive(params.name, {
          headers,
          body,
          readContext: () => contextOf(body, mediaType.endsWith('json')),
          traceparent: traceparentOf(request),
        });
        return reply.code(202).header('x-run-id', run_id).send({ run_id });
      },
    );
  });
}

/** A JSON object is the context itself. Any other JSON value, or text, is put under `body`. */
function contextOf(bytes: Buffer, isDeclaredJson: boolean): JsonObject | undefined {
  if (bytes.length === 0) return undefined;
  const text = decode(bytes);
  // GitHub's form-encoded deliveries have their JSON in this one field.
  const source = /^payload=[^&]*$/.test(text) ? (new URLSearchParams(text).get('payload') ?? '') : text;
  const isStructured = /^\s*[{[]/.test(source);
  if (isStructured) requireShallow(source === text ? bytes : Buffer.from(source));
  try {
    const value = parseExactJson(source);
    return isJsonObject(value) ? value : { body: value };
  } catch (error) {
    if (isDeclaredJson && isStructured) throw malformedJson(error);
    return { body: text };
  }
}

function decode(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new ServiceError('invalid_request', 'The body is not UTF-8. Send JSON or text in UTF-8, uncompressed.');
  }
}

const header = (description: string): TOptional<TString> => Type.Optional(Type.String({ description }));

const receiveHook = {
  operationId: 'receiveHook',
  tags: ['Agents'],
  summary: 'Start a run from a signed webhook',
  description:
    "For an agent with `hook`. It needs no token, but either the three `webhook-` headers or GitHub's signature. A repeated delivery gives the same run.",
  params: agentParams,
  headers: Type.Object({
    'webhook-id': header('Standard Webhooks: identifies the delivery.'),
    'webhook-timestamp': header('Standard Webhooks: seconds since the epoch, within 5 minutes of now.'),
    'webhook-signature': header('Standard Webhooks: `v1,` and the signature.'),
    'x-hub-signature-256': header('GitHub: `sha256=` and the signature.'),
  }),
  body: AnyObject({
    description: "The run's `context`. Other JSON values, text, and GitHub's form encoding are accepted too.",
    examples: [{ action: 'opened' }],
  }),
  response: {
    202: json('The run is stored.', Type.Object({ run_id: Type.String() }), { run_id: RUN.run_id }),
    ...errors({
      401: '`unauthorized`: the signature is missing, wrong or stale, or there is no such agent or hook.',
      415: '`invalid_request`: `Content-Type` is malformed.',
      503: 'The queue is full, or the service, its database or a tool server is unavailable. Deliver it again.',
    }),
  },
};
