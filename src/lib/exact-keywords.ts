// Lets Ajv check numbers that a double cannot hold. Ajv reads a double of the same type in place of each, and the keywords
// that depend on a number's value are replaced by ones that look up the original.
import type { Ajv, AnySchemaObject, ErrorObject, SchemaValidateFunction } from 'ajv';
import type { JsonObject } from '../schemas/json.js';
import { compareNumbers, ExactNumber, isContainer, mapLeaves, stringifyJson, toDecimal } from './json.js';
import { spend } from './time-limit.js';

type Numeric = number | ExactNumber;
type Problem = Pick<ErrorObject, 'keyword' | 'params' | 'message'>;

/** A remainder is computed only up to this many digits. Past that, the receiver of the value does the checking. */
const MAX_DIGITS = 1000;
/** What one comparison counts towards the time limit of a check. */
const STEPS = 2000;
const COUNT_KEYWORD = /^(?:min|max)(?:Length|Items|Properties|Contains)$/;

/** The value that is being checked, with its exact numbers. */
let original: unknown;

export function holdsExactNumber(value: unknown): boolean {
  return isContainer(value) ? Object.values(value).some(holdsExactNumber) : value instanceof ExactNumber;
}

/** Runs a validator. If the value holds an exact number, it must have been compiled with `useExactKeywords`. */
export function validateExactly(validate: (value: unknown) => boolean, value: unknown): boolean {
  original = value;
  try {
    return validate(mapLeaves(value, standIn));
  } finally {
    original = undefined;
  }
}

/** Replaces the keywords in this Ajv, and returns the schema that it should compile. */
export function useExactKeywords(ajv: Pick<Ajv, 'addKeyword' | 'removeKeyword'>, schema: JsonObject): JsonObject {
  function replace<S, V>(
    keyword: string,
    type: string | undefined,
    check: (rule: S, value: V) => Problem | false,
  ): void {
    const validate: SchemaValidateFunction = (rule: S, data: unknown, _schema?: AnySchemaObject, at?) => {
      spend(STEPS);
      // Under `propertyNames`, the data is a key and the path is that of its object.
      const problem = check(rule, (typeof data === 'string' ? data : valueAt(at?.instancePath ?? '')) as V);
      validate.errors = problem ? [problem] : [];
      return !problem;
    };
    ajv.removeKeyword(keyword).addKeyword({ keyword, validate, ...(type && { type: type as 'number' }) });
  }
  function limit(keyword: string, words: string, holds: (value: string, bound: string) => boolean): void {
    replace(keyword, 'number', (bound: unknown, value: Numeric) => {
      if (!isNumeric(bound) || holds(String(value), String(bound))) return false;
      return { keyword: 'limit', params: {}, message: `must be ${words} ${String(bound)}` };
    });
  }
  limit('minimum', 'at least', (value, bound) => compareNumbers(value, bound) >= 0);
  limit('maximum', 'at most', (value, bound) => compareNumbers(value, bound) <= 0);
  limit('exclusiveMinimum', '>', (value, bound) => compareNumbers(value, bound) > 0);
  limit('exclusiveMaximum', '<', (value, bound) => compareNumbers(value, bound) < 0);
  limit('multipleOf', 'multiple of', isMultiple);
  replace('const', undefined, (allowedValue: unknown, value: unknown) => {
    return identity(value) !== identity(allowedValue) && { keyword: 'const', params: { allowedValue } };
  });
  replace('enum', undefined, (allowedValues: unknown[], value: unknown) => {
    return !allowedValues.map(identity).includes(identity(value)) && { keyword: 'enum', params: { allowedValues } };
  });
  replace('uniqueItems', 'array', (unique: unknown, items: unknown[]) => {
    if (unique !== true || new Set(items.map(identity)).size === items.length) return false;
    return { keyword: 'uniqueItems', params: {}, message: 'must NOT have duplicate items' };
  });
  return mapLeaves(schema, (leaf, key) => (COUNT_KEYWORD.test(key) ? standIn(leaf) : leaf));
}

/** Returns a finite double for an `ExactNumber`, which is an integer exactly if the number is. */
export function standIn(value: unknown): unknown {
  if (!(value instanceof ExactNumber)) return value;
  const { sign, digits, point } = toDecimal(value.text);
  return point < digits.length ? 0.5 : sign * Math.min(Math.abs(Number(value.text)), Number.MAX_VALUE);
}

function isNumeric(value: unknown): value is Numeric {
  return typeof value === 'number' || value instanceof ExactNumber;
}

function valueAt(pointer: string): unknown {
  const keys = pointer.split('/').slice(1);
  return keys.reduce((value, key) => (value as JsonObject)[key.replaceAll('~1', '/').replaceAll('~0', '~')], original);
}

/** Equal JSON values have the same identity, whatever the order of their keys and the spelling of their numbers. */
function identity(value: unknown): string {
  spend(STEPS + (typeof value === 'string' ? 2 * value.length : 0));
  if (isNumeric(value)) return Object.values(toDecimal(String(value))).join(' ');
  if (Array.isArray(value)) return `[${value.map(identity).join()}]`;
  if (!isContainer(value)) return stringifyJson(value);
  const entries = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${identity(inner)}`);
  return `{${entries.sort().join()}}`;
}

function isMultiple(value: string, unit: string): boolean {
  const [a, b] = [toDecimal(value), toDecimal(unit)];
  if (a.sign === 0 || b.sign === 0) return true;
  const shift = a.point - a.digits.length - (b.point - b.digits.length);
  if (shift < 0) return false;
  if (a.digits.length + b.digits.length + shift > MAX_DIGITS) return true;
  return (BigInt(a.digits) * 10n ** BigInt(shift)) % BigInt(b.digits) === 0n;
}
