import type { FastifyInstance, FastifyRequest } from 'fastify';
import { messageOf, ServiceError } from '../../errors.js';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';

const JSON_TYPE = /^application\/([\w.-]+\+)?json$/;
/** Drops a BOM, and refuses bytes that would otherwise silently become U+FFFD. */
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Makes JSON the only kind of body. An empty body is no body, whatever its type claims. */
export function acceptOnlyJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (request, bytes, done) => {
    let body: unknown;
    try {
      body = bytes.length === 0 ? undefined : parseBody(request, bytes);
    } catch (error) {
      return done(error as Error);
    }
    done(null, body);
  });
}

export function notJson(): ServiceError {
  const message = "The body must be JSON. Send it with 'Content-Type: application/json'.";
  return new ServiceError('invalid_request', message, { status: 415 });
}

function parseBody({ mediaType, headers }: FastifyRequest, bytes: Buffer): unknown {
  if (!JSON_TYPE.test(mediaType ?? '')) throw notJson();
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    const message = 'Compressed bodies are not supported. Send the JSON without Content-Encoding.';
    throw new ServiceError('invalid_request', message, { status: 415 });
  }
  if (nestsDeeperThan(LIMITS.jsonDepth, bytes)) {
    throw new ServiceError('invalid_request', `The body nests more than ${LIMITS.jsonDepth} levels deep. Flatten it.`);
  }
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch (error) {
    const message = `The body is not valid JSON (${messageOf(error)}). Correct it, and send it as UTF-8.`;
    throw new ServiceError('invalid_request', message, { code: 'malformed_json' });
  }
}

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Counts brackets outside strings, so that no deep value is ever built. In UTF-8 these bytes mean nothing else. */
export function nestsDeeperThan(limit: number, json: Uint8Array): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if ((byte === OPEN_ARRAY || byte === OPEN_OBJECT) && ++depth > limit) return true;
  }
  return false;
}

// Python and Go clients write null for a field that is not set, so in a body an optional field's null means just that.

/** What this module reads of a JSON Schema. */
export interface BodySchema {
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, BodySchema>;
  required?: string[];
  items?: BodySchema;
}

/** Removes those nulls in place. It follows the schema, so free-form data such as `context` keeps its own. */
export function dropNulls({ properties = {}, required, items }: BodySchema, value: unknown): void {
  if (items && Array.isArray(value)) for (const item of value) dropNulls(items, item);
  if (!isJsonObject(value)) return;
  for (const [key, shape] of Object.entries(properties)) {
    if (value[key] === null && !required?.includes(key)) delete value[key];
    else dropNulls(shape, value[key]);
  }
}

/** Widens a copy of a body's schema in place, for the OpenAPI document. */
export function admitNulls({ properties = {}, required, items }: BodySchema): void {
  if (items) admitNulls(items);
  for (const [key, shape] of Object.entries(properties)) {
    admitNulls(shape);
    if (required?.includes(key) || typeof shape.type !== 'string') continue;
    shape.type = [shape.type, 'null'];
    shape.enum?.push(null);
  }
}
