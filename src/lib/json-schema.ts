import type { ErrorObject, ValidateFunction } from 'ajv';
import { type JsonObject, NO_CONTROL_CHARACTERS } from '../schemas/json.js';
import { holdsExactNumber, validateExactly } from './exact-keywords.js';
import { stringifyJson } from './json.js';
import { matchingLimit } from './pattern.js';
import { validatorFor } from './schema-compiler.js';
import { truncate } from './text.js';
import { TIMED_OUT } from './time-limit.js';

/** Returns undefined for a valid value, and otherwise a short message that names the invalid fields. */
interface Check {
  (value: unknown): string | undefined;
  /** Returns the path of each part of the value that the schema rejects. */
  invalidPaths(value: unknown): Path[];
}

/** The keys and array indexes that lead to a place in a JSON value. */
export type Path = readonly (string | number)[];

const ERRORS_SHOWN = 6;
const ERROR_CHARS = 300;
const KEY_CHARS = 100;
const ERRORS_READ = 1000;
const TOO_SLOW =
  'the value could not be checked against its schema in time. Make it shorter or simpler, and see that its text fits each pattern and format';

/**
 * Compiles a user's or a server's schema, once per object. The check never changes a value or fetches a reference, and
 * all its uses share one time limit. Throws if the schema itself is invalid, or takes over `compileMs` to compile.
 */
export function compileSchema(schema: JsonObject, compileMs?: number): Check {
  const usual = validatorFor(schema, compileMs);
  const limited = matchingLimit();
  const validatorOf = (value: unknown): ValidateFunction =>
    holdsExactNumber(value) ? validatorFor(schema, compileMs, true) : usual;
  const errorsIn = (validate: ValidateFunction, value: unknown): ErrorObject[] => {
    const errors = validateExactly(validate, value) ? [] : (validate.errors ?? []);
    validate.errors = null;
    return errors;
  };
  const check = (value: unknown): string | undefined => {
    const validate = validatorOf(value);
    const problem = limited(() => summarize(errorsIn(validate, value), value));
    return problem === TIMED_OUT ? TOO_SLOW : problem;
  };
  const invalidPaths = (value: unknown): Path[] => {
    const validate = validatorOf(value);
    const paths = limited(() => errorsIn(validate, value).map((error) => pathOf(error, value)));
    return paths === TIMED_OUT ? [] : paths;
  };
  return Object.assign(check, { invalidPaths });
}

function summarize(errors: readonly ErrorObject[], value: unknown): string | undefined {
  if (errors.length === 0) return undefined;
  const first = errors.slice(0, ERRORS_READ);
  const read = withChoicesJoined(first).map((error) => explainError(error, value));
  const messages = new Set(read.map(({ field, rule }) => `${field} ${rule}`));
  const shown = [...messages].slice(0, ERRORS_SHOWN).map((message) => truncate(message, ERROR_CHARS));
  const more = messages.size - shown.length + errors.length - first.length;
  return [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join('; ');
}

/** A union of constants is an enum whose values have titles, and is reported like one. */
function withChoicesJoined(errors: readonly ErrorObject[]): ErrorObject[] {
  const joined: ErrorObject[] = [];
  for (const error of errors) {
    const { keyword, instancePath, schemaPath } = error;
    // The errors of a union's options come just before its own.
    const isUnion = keyword === 'oneOf' || keyword === 'anyOf';
    const isOption = (each: ErrorObject): boolean =>
      each.schemaPath.startsWith(`${schemaPath}/`) && each.instancePath.startsWith(instancePath);
    const options = isUnion ? joined.slice(joined.findLastIndex((each) => !isOption(each)) + 1) : [];
    if (
      options.length > 1 &&
      options.every((each) => /^\/\d+\/const$/.test(each.schemaPath.slice(schemaPath.length)))
    ) {
      const allowedValues = options.map(({ params }): unknown => params.allowedValue);
      joined.splice(-options.length, options.length, { ...error, keyword: 'enum', params: { allowedValues } });
    } else joined.push(error);
  }
  return joined;
}

interface Explanation {
  /** For a missing or unknown key, this includes the key. */
  path: Path;
  /** The path in quotes, such as `'decisions[0].call_id'`, or `the value` for the root. */
  field: string;
  /** Completes a sentence that starts with `field`. It never quotes the value, which may be a secret. */
  rule: string;
  /** Set for an unknown key: the keys that the object allows. Empty unless Ajv's `verbose` option is on. */
  knownKeys?: string[];
}

/** Puts one Ajv error into plain words. Requests, files and tool arguments are all reported through this. */
export function explainError(error: ErrorObject<string, JsonObject>, value: unknown): Explanation {
  const at = (...keys: unknown[]): Pick<Explanation, 'path' | 'field'> => {
    const path = [...pathOf(error, value), ...keys.map(String)];
    const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${truncate(step, KEY_CHARS)}`));
    return { path, field: path.length > 0 ? `'${steps.join('').replace(/^\./, '')}'` : 'the value' };
  };
  const { keyword, params, parentSchema } = error;
  if (keyword === 'required') return { ...at(params.missingProperty), rule: 'is required' };
  const unknownKey = params.additionalProperty ?? params.unevaluatedProperty;
  if (unknownKey === undefined) return { ...at(), rule: ruleOf(error) ?? error.message ?? 'is not valid' };
  const knownKeys = Object.keys((parentSchema?.properties as object | undefined) ?? {});
  return { ...at(unknownKey), rule: 'is not a known field', knownKeys };
}

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'true or false',
  array: 'an array',
  object: 'an object',
};

/** Returns undefined where Ajv's own message is clear enough. */
function ruleOf({ keyword, params, parentSchema }: ErrorObject<string, JsonObject>): string | undefined {
  const limit = Number(params.limit);
  switch (keyword) {
    case 'type':
      return `must be ${[params.type as string | string[]]
        .flat()
        .map((type) => TYPE_NAMES[type] ?? type)
        .join(', or ')}`;
    case 'enum':
      return `must be one of: ${(params.allowedValues as unknown[]).map(enumValue).join(', ')}`;
    case 'const':
      return `must be ${stringifyJson(params.allowedValue)}`;
    case 'minLength':
    case 'minItems':
      return limit === 1 ? 'must not be empty' : undefined;
    case 'maxLength':
      return `must be at most ${limit} characters long`;
    case 'maxItems':
      return `must have at most ${limit} items`;
    case 'minimum':
      return `must be at least ${limit}`;
    case 'maximum':
      return `must be at most ${limit}`;
    case 'pattern':
      if (params.pattern === '\\S') return 'must not be blank';
      if (params.pattern === NO_CONTROL_CHARACTERS) return 'must not hold control characters';
      return parentSchema?.patternErrorMessage ? `must be ${String(parentSchema.patternErrorMessage)}` : undefined;
    default:
      return undefined;
  }
}

/** Shows a plain word as it is, and anything else as JSON, so that `"1"` and `1` can be told apart. */
function enumValue(value: unknown): string {
  return typeof value === 'string' && /^(?!(true|false|null)$)[a-z][\w-]*$/i.test(value) ? value : stringifyJson(value);
}

/** Follows the error's JSON pointer through the value, which tells an array index from a numeric key. */
function pathOf({ instancePath }: ErrorObject, root: unknown): Path {
  let value = root;
  return instancePath
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(value) ? Number(key) : key;
      value = (value as JsonObject | undefined)?.[key];
      return step;
    });
}
