// Checks a value from a user's file against its schema.
import type { TSchema } from '@sinclair/typebox';
import { Ajv } from 'ajv';
import { explainError } from '../../lib/json-schema.js';
import { suggestion } from '../../lib/text.js';
import { isJsonObject } from '../../schemas/json.js';
import { parseFlag } from '../env/variables.js';
import type { Issue } from './document.js';

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  code: { optimize: false },
});

/** Checks a value against a schema. The messages never quote a value, which may be a secret. */
export function schemaIssues(schema: TSchema, value: unknown): (Issue & { unknownKey?: true })[] {
  const validate = ajv.compile(schema);
  if (validate(value)) return [];
  if (value === null) return [{ path: [], message: 'it is empty.' }];
  return (validate.errors ?? []).map((error) => {
    const { path, field, rule, knownKeys } = explainError(error, value);
    if (!knownKeys) return { path, message: `${field} ${rule}.` };
    const known = knownKeys.filter((key) => key !== '$schema');
    const advice = suggestion(String(path.at(-1)), known) || ` The keys are ${known.join(', ')}.`;
    return { path, message: `unknown key ${field}.${advice}`, unknownKey: true };
  });
}

/** The keywords that `coerce` reads. */
interface TypeKeywords {
  type?: string | string[];
  properties?: Record<string, TypeKeywords>;
  additionalProperties?: TypeKeywords | boolean;
  items?: TypeKeywords;
}

/** Drops keys whose value is null, and converts scalars to the type that the schema expects. */
export function coerce(schema: TSchema | TypeKeywords, value: unknown): unknown {
  const { type, properties, additionalProperties, items } = schema as TypeKeywords;
  const types = [type].flat();
  if (Array.isArray(value)) return items ? value.map((item) => coerce(items, item)) : value;
  if (isJsonObject(value)) {
    const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
      const itemSchema = properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
      if (typeof itemSchema !== 'object' || itemSchema.type === undefined) return [[key, item]];
      return item === null ? [] : [[key, coerce(itemSchema, item)]];
    });
    return Object.fromEntries(entries);
  }
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return value;
  const text = String(value);
  if (types.includes('string')) return types.includes('number') ? text : value;
  if (types.includes('boolean')) return parseFlag(text) ?? value;
  if (types.includes('number') || types.includes('integer'))
    return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? Number(text) : value;
  return value;
}
