import { Ajv, type ErrorObject, type SchemaObject, type ValidateFunction } from 'ajv';
import type { FastifySchemaCompiler, FastifyServerOptions } from 'fastify';
import { ServiceError } from '../../errors.js';
import { explainError } from '../../lib/json-schema.js';
import { stringifyJson } from '../../lib/json.js';
import { dropNulls, type BodySchema } from './json-body.js';

const NOUNS: Record<string, string> = {
  body: 'Field',
  querystring: 'Query parameter',
  params: 'Path parameter',
  headers: 'Header',
};

const common = { strict: false, verbose: true, meta: false, validateSchema: false, validateFormats: false };
const instances: { body?: Ajv; text?: Ajv } = {};

/**
 * With these, Fastify never loads its own compilers, which shortens start-up. Response schemas are only documentation,
 * so no serializer is compiled from them. The cast is needed because Fastify's type describes its own Ajv compiler.
 */
export const COMPILERS = {
  buildValidator: (): unknown => compileValidator,
  buildSerializer: () => () => (data: unknown) => stringifyJson(data),
} as NonNullable<FastifyServerOptions['schemaController']>['compilersFactory'];

/** Compiles each schema on its first request. A body's values are never converted. */
const compileValidator: FastifySchemaCompiler<SchemaObject> = ({ schema, httpPart = 'body' }) => {
  let validate: ValidateFunction | undefined;
  return (data: unknown) => {
    validate ??= ajvFor(httpPart).compile(schema);
    if (validate(data)) return true;
    if (httpPart === 'body') dropNulls(schema as BodySchema, data);
    const first = validate(data) ? undefined : validate.errors?.[0];
    return first ? { error: new ServiceError('invalid_request', describe(first, data, httpPart)) } : true;
  };
};

function ajvFor(part: string): Ajv {
  // 1e999 parses to Infinity, which only `strictNumbers` rejects. That option is off for values coerced from text,
  // because there it lets Infinity skip `maximum`.
  if (part === 'body') return (instances.body ??= new Ajv({ ...common, strictNumbers: true }));
  return (instances.text ??= new Ajv({ ...common, coerceTypes: true, useDefaults: true }));
}

function describe(error: ErrorObject, data: unknown, part: string): string {
  const { path, field, rule, knownKeys } = explainError(error, data);
  const { required, description } = (error.parentSchema ?? {}) as { required?: string[]; description?: string };
  if (path.length === 0) return `The body must be a JSON object${required ? ` with: ${required.join(', ')}` : ''}.`;
  if (knownKeys) return `${NOUNS[part]} ${field} is not known. Use only: ${knownKeys.join(', ')}.`;
  // A bare regular expression is hard to read, so the field's description follows it.
  const hint = description && error.keyword === 'pattern' && rule === error.message ? ` ${description}` : '';
  return `${NOUNS[part]} ${field} ${rule}.${hint}`;
}
