import type { TSchema } from '@sinclair/typebox';
import { Ajv, type ErrorObject } from 'ajv';
import { isJsonObject } from '../schemas/json.js';
import type { Fault, Path } from './document.js';
import { suggestion } from './suggestion.js';
import { parseFlag } from './variables.js';

interface ShapeFault extends Fault {
  unknownKey: boolean;
}

/** What this module reads of a JSON Schema. */
interface Shape {
  type?: string | string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  items?: Shape;
  /** Ends the sentence "must be ...", for a `pattern`. */
  patternErrorMessage?: string;
}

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

/** Messages never quote a value, which may be a secret. */
export function shapeFaults(schema: TSchema, value: unknown): ShapeFault[] {
  const validate = ajv.compile(schema);
  return validate(value) ? [] : (validate.errors ?? []).map((error) => explain(error, value));
}

/** Reads a value as its writer meant it: null is an unset key, and scalars take the type that the schema wants. */
export function conform(schema: TSchema | Shape, value: unknown): unknown {
  const { type, properties, additionalProperties, items } = schema as Shape;
  const types = [type].flat();
  if (Array.isArray(value)) return items ? value.map((item) => conform(items, item)) : value;
  if (isJsonObject(value)) {
    const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
      const shape = properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
      if (typeof shape !== 'object' || shape.type === undefined) return [[key, item]];
      return item === null ? [] : [[key, conform(shape, item)]];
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

function explain(error: ErrorObject, root: unknown): ShapeFault {
  if (root === null) return { path: [], message: 'it is empty.', unknownKey: false };
  const path = pathOf(error.instancePath, root);
  const params = error.params as { additionalProperty?: string; missingProperty?: string };
  const shape = error.parentSchema as Shape;
  if (params.additionalProperty !== undefined) {
    const key = params.additionalProperty;
    const known = Object.keys(shape.properties ?? {}).filter((name) => name !== '$schema');
    const cure = suggestion(key, known) || ` The keys are ${known.join(', ')}.`;
    return { path: [...path, key], message: `unknown key ${nameOf([...path, key])}.${cure}`, unknownKey: true };
  }
  const message =
    params.missingProperty === undefined
      ? `${nameOf(path)} ${expectation(error, shape)}.`
      : `${nameOf([...path, params.missingProperty])} is required.`;
  return { path, message, unknownKey: false };
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

function expectation({ keyword, message, schema }: ErrorObject, shape: Shape): string {
  if (keyword === 'type')
    return `must be ${[shape.type ?? []]
      .flat()
      .flatMap((type) => TYPE_NAMES[type] ?? [])
      .join(', or ')}`;
  if (keyword === 'enum') return `must be one of ${(schema as string[]).join(', ')}`;
  if (keyword === 'pattern' && schema === '\\S') return 'must not be blank';
  if (keyword === 'maxLength') return `must be at most ${String(schema)} characters long`;
  if (keyword === 'pattern' && shape.patternErrorMessage) return `must be ${shape.patternErrorMessage}`;
  if (keyword === 'minLength' || keyword === 'minItems') return 'must not be empty';
  return message ?? 'is not valid';
}

function pathOf(pointer: string, root: unknown): Path {
  let value = root;
  return pointer
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(value) ? Number(key) : key;
      value = (value as Record<string, unknown>)[key];
      return step;
    });
}

function nameOf(path: Path): string {
  const name = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return name === '' ? 'the value' : `'${name.replace(/^\./, '')}'`;
}
