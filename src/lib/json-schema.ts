import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { type JsonObject, NO_CONTROL_CHARACTERS } from '../schemas/json.js';
import { truncate } from './text.js';

/** Returns undefined for a valid value, and otherwise a short message that names the invalid fields. */
type Check = (value: unknown) => string | undefined;

/** The keys and array indexes that lead to a place in a JSON value. */
export type Path = readonly (string | number)[];

const ERRORS_SHOWN = 6;
const ERROR_CHARS = 300;
const KEY_CHARS = 100;

const OPTIONS: Options = {
  strict: false,
  logger: false,
  allErrors: true,
  ownProperties: true,
  // Without this, 19.99 is not a multiple of 0.01.
  multipleOfPrecision: 6,
  // A meta-schema takes far longer to load than a tool's schema, and compiling rejects a misused keyword anyway.
  meta: false,
  validateSchema: false,
  code: { regExp: Object.assign(toRegExp, { code: 'toRegExp' }) },
};

const cache = new WeakMap<JsonObject, ValidateFunction | Error>();

/**
 * Compiles a user's or a server's schema, once per object. The check never changes a value or fetches a reference.
 * Throws if the schema itself is invalid.
 */
export function compileSchema(schema: JsonObject): Check {
  const validate = validatorFor(schema);
  return (value) => (validate(value) ? undefined : summarize(validate.errors ?? [], value));
}

/** Returns the path of each part of the value that the schema rejects. */
export function invalidPaths(schema: JsonObject, value: unknown): Path[] {
  const validate = validatorFor(schema);
  return validate(value) ? [] : (validate.errors ?? []).map((error) => pathOf(error, value));
}

function validatorFor(schema: JsonObject): ValidateFunction {
  let entry = cache.get(schema);
  if (!entry) {
    try {
      entry = compile(schema);
    } catch (error) {
      entry = error instanceof Error ? error : new Error(String(error));
    }
    cache.set(schema, entry);
  }
  if (entry instanceof Error) throw entry;
  return entry;
}

function compile(schema: JsonObject): ValidateFunction {
  const draft = typeof schema.$schema === 'string' ? schema.$schema : '';
  if (draft.includes('draft-0')) return compileWith(new Ajv(OPTIONS), schema);
  if (draft.includes('2019-09')) return compileWith(new Ajv2019(OPTIONS), schema);
  try {
    return compileWith(new Ajv2020(OPTIONS), schema);
  } catch (error) {
    // MCP's default is 2020-12, but older servers write draft-07 tuples without declaring the draft.
    if (draft) throw error;
    return compileWith(new Ajv(OPTIONS), schema);
  }
}

/** An Ajv instance keeps everything it compiles. One instance per schema avoids `$id` clashes and memory leaks. */
function compileWith(ajv: Ajv | Ajv2019 | Ajv2020, schema: JsonObject): ValidateFunction {
  formats.default(ajv, { keywords: false });
  // Ajv rejects draft-04's `id`, and `$async` would make the validator return a promise.
  ajv.removeKeyword('id');
  return ajv.compile({ ...schema, $async: false });
}

/** Patterns written for other languages often have escapes, such as `\-`, that JavaScript's Unicode mode rejects. */
function toRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

function summarize(errors: readonly ErrorObject[], value: unknown): string {
  const messages = new Set(
    errors.map((error) => explainError(error, value)).map(({ field, rule }) => `${field} ${rule}`),
  );
  const shown = [...messages].slice(0, ERRORS_SHOWN).map((message) => truncate(message, ERROR_CHARS));
  if (messages.size > shown.length) shown.push(`and ${messages.size - shown.length} more`);
  return shown.join('; ');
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
      return `must be ${JSON.stringify(params.allowedValue)}`;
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
  return typeof value === 'string' && /^(?!(true|false|null)$)[a-z][\w-]*$/i.test(value)
    ? value
    : JSON.stringify(value);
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
