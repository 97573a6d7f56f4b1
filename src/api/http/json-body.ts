// Parses request bodies, which are always JSON.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { messageOf, ServiceError } from '../../errors.js';
import { parseExactJson } from '../../lib/json.js';
import { LARGE_BYTES, ownTurn } from '../../lib/large-data.js';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { parseUpload } from './uploads.js';

const JSON_TYPE = /^application\/([\w.-]+\+)?json$/;
/** Drops a BOM, and rejects invalid bytes instead of silently replacing them with U+FFFD. */
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Replaces Fastify's body parsers. An empty body counts as absent, whatever its Content-Type. */
export function acceptOnlyJson(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, async (request: FastifyRequest, bytes: Buffer) => {
    if (bytes.length >= LARGE_BYTES) await ownTurn();
    return bytes.length === 0 ? undefined : parseUpload(request, bytes, (json) => parseBody(request, json));
  });
}

export function notJson(): ServiceError {
  const message = "The body must be JSON. Send it with 'Content-Type: application/json'.";
  return new ServiceError('invalid_request', message, { status: 415 });
}

function parseBody({ mediaType, headers, routeOptions }: FastifyRequest, bytes: Buffer): unknown {
  if (!JSON_TYPE.test(mediaType ?? '')) throw notJson();
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    const message = 'Compressed bodies are not supported. Send the JSON without Content-Encoding.';
    throw new ServiceError('invalid_request', message, { status: 415 });
  }
  requireShallow(bytes);
  try {
    return parseExactJson(utf8.decode(bytes), routeOptions.config.exactNumbers ? undefined : isData);
  } catch (error) {
    throw malformedJson(error);
  }
}

export function requireShallow(json: Uint8Array): void {
  if (!nestsDeeperThan(LIMITS.jsonDepth, json)) return;
  throw new ServiceError('invalid_request', `The body nests more than ${LIMITS.jsonDepth} levels deep. Flatten it.`);
}

export function malformedJson(cause: unknown): ServiceError {
  const message = `The body is not valid JSON (${messageOf(cause)}). Correct it, and send it as UTF-8.`;
  return new ServiceError('invalid_request', message, { code: 'malformed_json' });
}

/** The free-form parts of a request. The `arguments` of an MCP request are our own fields. */
function isData(key: string, parentKey: string): boolean {
  return key === 'context' || key === 'schema' || (key === 'arguments' && parentKey !== 'params');
}

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Counts brackets outside strings, so a deep value is never built. In UTF-8 no other character has these bytes. */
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

/** The JSON Schema keywords that `dropNulls` and `allowNulls` read. */
export interface BodySchema {
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, BodySchema>;
  required?: string[];
  items?: BodySchema;
}

/**
 * Deletes optional fields that are null, in place, because Python and Go clients send null for an unset field. It
 * follows the schema, so free-form data such as `context` keeps its nulls.
 */
export function dropNulls({ properties = {}, required, items }: BodySchema, value: unknown): void {
  if (items && Array.isArray(value)) for (const item of value) dropNulls(items, item);
  if (!isJsonObject(value)) return;
  for (const [key, field] of Object.entries(properties)) {
    if (value[key] === null && !required?.includes(key)) delete value[key];
    else dropNulls(field, value[key]);
  }
}

/** Makes a schema's optional fields nullable, in place, so that the OpenAPI document matches `dropNulls`. */
export function allowNulls({ properties = {}, required, items }: BodySchema): void {
  if (items) allowNulls(items);
  for (const [key, field] of Object.entries(properties)) {
    allowNulls(field);
    if (required?.includes(key) || typeof field.type !== 'string') continue;
    field.type = [field.type, 'null'];
    field.enum?.push(null);
  }
}
