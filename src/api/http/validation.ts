import { Ajv, type ErrorObject, type SchemaObject, type ValidateFunction } from 'ajv';
import type { FastifySchemaCompiler, FastifyServerOptions } from 'fastify';
import { ServiceError } from '../../errors.js';
import { CallerChosenId } from '../../schemas/run.js';
import { dropNulls, type BodySchema } from './json-body.js';

const NOUNS: Record<string, string> = {
  body: 'Field',
  querystring: 'Query parameter',
  params: 'Path parameter',
  headers: 'Header',
};

const PATTERN_RULES = new Map<unknown, string>([
  ['\\S', 'must not be blank'],
  [CallerChosenId.pattern, 'must not hold control characters'],
]);

const common = { strict: false, verbose: true, meta: false, validateSchema: false, validateFormats: false };
const instances: { body?: Ajv; text?: Ajv } = {};

/**
 * Given these, Fastify never loads its own compilers, which shortens start-up. Response schemas only document, so no
 * serializer is compiled from them. (Fastify's type for a validator factory is that of its own, with Ajv's extras.)
 */
export const COMPILERS = {
  buildValidator: (): unknown => compileValidator,
  buildSerializer: () => () => (data: unknown) => JSON.stringify(data),
} as NonNullable<FastifyServerOptions['schemaController']>['compilersFactory'];

/** Compiles each schema on its first request. A body's values are never converted. */
const compileValidator: FastifySchemaCompiler<SchemaObject> = ({ schema, httpPart = 'body' }) => {
  let validate: ValidateFunction | undefined;
  return (data: unknown) => {
    validate ??= ajvFor(httpPart).compile(schema);
    if (validate(data)) return true;
    if (httpPart === 'body') dropNulls(schema as BodySchema, data);
    const fault = validate(data) ? undefined : validate.errors?.[0];
    return fault ? { error: new ServiceError('invalid_request', describe(fault, httpPart)) } : true;
  };
};

function ajvFor(part: string): Ajv {
  // 1e999 parses to Infinity, which only `strictNumbers` refuses. Coerced from text, it skips `maximum` with it.
  if (part === 'body') return (instances.body ??= new Ajv({ ...common, strictNumbers: true }));
  return (instances.text ??= new Ajv({ ...common, coerceTypes: true, useDefaults: true }));
}

function describe(fault: ErrorObject, part: string): string {
  const params: Record<string, unknown> = fault.params;
  const path = fault.instancePath.split('/').slice(1);
  const field = (...rest: unknown[]): string => `${NOUNS[part]} '${spell([...path, ...rest.map(String)])}'`;
  const known = Object.keys((fault.parentSchema?.properties as object | undefined) ?? {}).join(', ');

  if (fault.keyword === 'required') return `${field(params.missingProperty)} is required.`;
  if (fault.keyword === 'additionalProperties') {
    return `${field(String(params.additionalProperty).slice(0, 100))} is not known. Use only: ${known}.`;
  }
  if (path.length > 0) return `${field()} ${ruleOf(fault)}.`;
  const required = (fault.parentSchema?.required as string[] | undefined)?.join(', ');
  return `The body must be a JSON object${required ? ` with: ${required}` : ''}.`;
}

function ruleOf({ keyword, schema, message = 'is not valid', parentSchema }: ErrorObject): string {
  const rule = String(schema);
  switch (keyword) {
    case 'type':
      return rule === 'boolean' ? 'must be true or false' : `must be ${/^[aeiou]/.test(rule) ? 'an' : 'a'} ${rule}`;
    case 'enum':
      return `must be one of: ${(schema as unknown[]).join(', ')}`;
    case 'minLength':
    case 'minItems':
      return schema === 1 ? 'must not be empty' : message;
    case 'maxLength':
      return `must be at most ${rule} characters long. Shorten it`;
    case 'maxItems':
      return `must have at most ${rule} items`;
    case 'minimum':
      return `must be at least ${rule}`;
    case 'maximum':
      return `must be at most ${rule}`;
    case 'pattern':
      return PATTERN_RULES.get(schema) ?? `${message}. ${String(parentSchema?.description ?? '')}`.replace(/\. ?$/, '');
    default:
      return message;
  }
}

/** As it would be written in code: `decisions[0].call_id`. */
function spell(path: string[]): string {
  return path.map((step, index) => (index === 0 ? step : /^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join('');
}
