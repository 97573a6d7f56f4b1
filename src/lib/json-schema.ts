import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { JsonObject } from '../schemas/json.js';

/** Gives undefined for a valid value, and otherwise a short message that names the fields at fault. */
type Check = (value: unknown) => string | undefined;

interface Compiled {
  validate: ValidateFunction;
  check: Check;
}

const FAULTS_SHOWN = 6;
const FAULT_CHARS = 300;

const OPTIONS: Options = {
  strict: false,
  logger: false,
  allErrors: true,
  ownProperties: true,
  // Without it, 19.99 is no multiple of 0.01.
  multipleOfPrecision: 6,
  // Loading a meta-schema costs many times what a tool's schema does, and compiling refuses a misused keyword anyway.
  meta: false,
  validateSchema: false,
  code: { regExp: Object.assign(toRegExp, { code: 'toRegExp' }) },
};

const cache = new WeakMap<JsonObject, Compiled | Error>();

/**
 * Compiles a user's or a server's schema, once per object. The check never changes a value, and no reference is ever
 * fetched. Throws when the schema itself is unusable.
 */
export function compileSchema(schema: JsonObject): Check {
  return compiled(schema).check;
}

/** Where the schema finds fault with the value: for each place, the keys that lead to it. */
export function faultyPaths(schema: JsonObject, value: unknown): string[][] {
  const { validate } = compiled(schema);
  return validate(value) ? [] : (validate.errors ?? []).map(pathOf);
}

function compiled(schema: JsonObject): Compiled {
  let entry = cache.get(schema);
  if (!entry) {
    try {
      const validate = compile(schema);
      entry = { validate, check: (value) => (validate(value) ? undefined : describe(validate.errors ?? [])) };
    } catch (error) {
      entry = error instanceof Error ? error : new Error(String(error));
    }
    cache.set(schema, entry);
  }
  if (entry instanceof Error) throw entry;
  return entry;
}

function compile(schema: JsonObject): ValidateFunction {
  const dialect = typeof schema.$schema === 'string' ? schema.$schema : '';
  if (dialect.includes('draft-0')) return compileWith(new Ajv(OPTIONS), schema);
  if (dialect.includes('2019-09')) return compileWith(new Ajv2019(OPTIONS), schema);
  try {
    return compileWith(new Ajv2020(OPTIONS), schema);
  } catch (error) {
    // MCP makes 2020-12 the default, yet older servers write draft-07 tuples without saying so.
    if (dialect) throw error;
    return compileWith(new Ajv(OPTIONS), schema);
  }
}

/** An Ajv instance keeps all that it compiles. With one per schema, no `$id` clashes and nothing outlives its schema. */
function compileWith(ajv: Ajv | Ajv2019 | Ajv2020, schema: JsonObject): ValidateFunction {
  formats.default(ajv, { keywords: false });
  // Ajv refuses draft-04's `id`, and `$async` would turn the verdict into a promise.
  ajv.removeKeyword('id');
  return ajv.compile({ ...schema, $async: false });
}

/** Patterns written for other languages often hold escapes, such as `\-`, that JavaScript's Unicode mode refuses. */
function toRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

function describe(errors: readonly ErrorObject[]): string {
  const faults = [...new Set(errors.map(describeFault))];
  const shown = faults
    .slice(0, FAULTS_SHOWN)
    .map((fault) => (fault.length > FAULT_CHARS ? `${fault.slice(0, FAULT_CHARS).replace(/\p{Cs}$/u, '')}…` : fault));
  if (faults.length > shown.length) shown.push(`and ${faults.length - shown.length} more`);
  return shown.join('; ');
}

function pathOf(error: ErrorObject): string[] {
  const steps = error.instancePath.split('/').slice(1);
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function describeFault(error: ErrorObject<string, JsonObject>): string {
  const { keyword, params, message } = error;
  const field = (...steps: unknown[]): string => {
    const whole = [...pathOf(error), ...steps];
    return whole.length > 0 ? `'${whole.join('.')}'` : 'the value';
  };
  switch (keyword) {
    case 'required':
      return `${field(params.missingProperty)} is required`;
    case 'additionalProperties':
    case 'unevaluatedProperties':
      return `${field(params.additionalProperty ?? params.unevaluatedProperty)} is not a known field`;
    case 'enum':
      return `${field()} must be one of ${JSON.stringify(params.allowedValues)}`;
    case 'const':
      return `${field()} must be ${JSON.stringify(params.allowedValue)}`;
    default:
      return `${field()} ${message ?? 'is not valid'}`;
  }
}
