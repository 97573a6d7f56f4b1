import { text } from 'node:stream/consumers';
import type { Static, TSchema } from '@sinclair/typebox';
import { schemaIssues } from '../config/files/schemas.js';
import { ServiceError } from '../errors.js';

/** The words of an unquoted sentence, or all of stdin for a lone `-`. */
export async function textOf(words: readonly string[]): Promise<string> {
  return words.length === 1 && words[0] === '-' ? (await text(process.stdin)).trimEnd() : words.join(' ');
}

/** Holds a request to its route's schema, so that the same limits apply with no server in between. */
export function checked<T extends TSchema>(schema: T, request: Static<T>): Static<T> {
  const [fault] = schemaIssues(schema, request);
  if (fault) throw new ServiceError('invalid_request', fault.message);
  return request;
}
