import { ExactNumber, stringifyJson } from '../../lib/json.js';
import type { JsonObject } from '../../schemas/json.js';
import { anyValue, optionsOf, type SchemaShape, shapeOf, UnusableSchema, walk } from './shape.js';

/** The subset of JSON Schema that a provider accepts. Any other constraint is written into the description. */
export interface SchemaProfile {
  keywords: ReadonlySet<string>;
  /**
   * Gemini's subset of OpenAPI: `nullable` for null, only strings in an `enum`, nothing beside an `anyOf`, and no value
   * without a type or object without properties. An object or list in such a position is sent as JSON text.
   */
  openApi?: boolean;
  /** Constrained decoding requires `additionalProperties: false` on each object. */
  closed?: boolean;
}

const BOUNDS = ['minimum', 'maximum', 'minItems', 'maxItems', 'minLength', 'maxLength'];

// No profile keeps `pattern`: each provider compiles it with its own regex syntax, and fails the request on an error.
export const JSON_SCHEMA: SchemaProfile = {
  keywords: new Set([...BOUNDS, 'exclusiveMinimum', 'exclusiveMaximum', 'format', 'default']),
};
export const OPEN_API: SchemaProfile = { keywords: new Set(BOUNDS), openApi: true };
/** Ollama decodes a tool into a fixed structure, which silently loses every constraint. */
export const STRUCTURE_ONLY: SchemaProfile = { keywords: new Set() };
const CLOSED: SchemaProfile = { keywords: new Set(), closed: true };

type AliasOf = (key: string) => string;

/** Writes the shape of a tool's arguments, or of an answer, as a schema that fits the profile. */
export function lowerSchema(shape: SchemaShape, profile: SchemaProfile, aliasOf: AliasOf = (key) => key): JsonObject {
  return writeTyped(shape, profile, aliasOf);
}

/** Whether the profile can describe an object or list of this shape only as a string of JSON. */
export function isSentAsText(shape: SchemaShape, profile: SchemaProfile): boolean {
  if (!profile.openApi || shape.options) return false;
  return shape.type === undefined || (shape.type === 'object' && shape.fields.size === 0);
}

function write(shape: SchemaShape, profile: SchemaProfile, aliasOf: AliasOf): JsonObject {
  if (shape.options) return writeUnion(shape, profile, aliasOf);
  if (profile.openApi && shape.type === 'null') {
    return { type: 'string', nullable: true, ...describe(shape.description, '(always null)') };
  }
  if (!isSentAsText(shape, profile)) return writeTyped(shape, profile, aliasOf);
  if (shape.type) return { type: 'string', ...describe(shape.description, '(an object, written as JSON text)') };
  const text = describe(shape.description, '(write an object or a list as JSON text)');
  return { anyOf: [{ type: 'string', nullable: true, ...text }, { type: 'number' }, { type: 'boolean' }] };
}

function writeUnion(shape: SchemaShape, profile: SchemaProfile, aliasOf: AliasOf): JsonObject {
  const options = optionsOf(shape);
  if (!profile.openApi) {
    return { anyOf: options.map((option) => write(option, profile, aliasOf)), ...describe(shape.description) };
  }
  const present = options.filter(({ type }) => type !== 'null');
  const nullable = present.length < options.length && { nullable: true };
  const anyOf = present
    .map((option) => write({ ...option, ...describe(shape.description, option.description) }, profile, aliasOf))
    .flatMap((schema) => (schema.anyOf ?? [schema]) as JsonObject[])
    .map((schema) => ({ ...schema, ...nullable }));
  return anyOf.length === 1 && anyOf[0] ? anyOf[0] : { anyOf };
}

function writeTyped(shape: SchemaShape, profile: SchemaProfile, aliasOf: AliasOf): JsonObject {
  const schema: JsonObject = shape.type ? { type: shape.type } : {};
  const notes: string[] = [];
  for (const [keyword, value] of Object.entries(shape.constraints)) {
    if (profile.keywords.has(keyword) && isWellFormed(keyword, value)) schema[keyword] = value;
    else notes.push(`${keyword}: ${typeof value === 'string' ? value : stringifyJson(value)}`);
  }
  if (shape.values) {
    const fits = !profile.openApi || shape.values.every((value) => typeof value === 'string' && value !== '');
    if (fits) schema.enum = shape.values;
    else notes.push(`one of: ${stringifyJson(shape.values)}`);
  }
  if (shape.type === 'array') schema.items = write(shape.items ?? anyValue(), profile, aliasOf);
  if (shape.type === 'object') {
    const fields = [...shape.fields].map(([key, field]) => [aliasOf(key), write(field, profile, aliasOf)]);
    schema.properties = Object.fromEntries(fields);
    if (shape.required.size > 0) schema.required = [...shape.required].map(aliasOf);
    if (profile.closed) schema.additionalProperties = false;
    else if (shape.rest !== undefined && !profile.openApi) {
      schema.additionalProperties = shape.rest && write(shape.rest, profile, aliasOf);
    }
  }
  return { ...schema, ...describe(shape.description, notes.length > 0 ? `(${notes.join('; ')})` : undefined) };
}

/** Providers check a schema against the current draft, in which `exclusiveMinimum`, for example, is not a boolean. */
function isWellFormed(keyword: string, value: unknown): boolean {
  if (keyword === 'default') return true;
  if (keyword === 'format') return typeof value === 'string';
  if (value instanceof ExactNumber) return Number.isFinite(Number(value.text)) && !/(?:Items|Length)$/.test(keyword);
  if (typeof value !== 'number') return false;
  return /(?:Items|Length)$/.test(keyword) ? Number.isSafeInteger(value) && value >= 0 : true;
}

function describe(...sentences: (string | undefined)[]): { description?: string } {
  const description = [...new Set(sentences)].filter(Boolean).join(' ');
  return description ? { description } : {};
}

/** An output schema that every provider's constrained decoding accepts. */
export interface NativeFormat {
  schema: JsonObject;
  /** The number of optional keys. OpenAI's strict mode allows none, and Anthropic only a few. */
  optionalKeys: number;
}

interface AnswerFormat {
  /** Always added to the prompt, because only it holds the whole schema, and a server may ignore the native format. */
  instruction: string;
  native?: NativeFormat;
}

const formats = new WeakMap<JsonObject, AnswerFormat>();

/** Returns the ways to ask a model for JSON that matches an output schema. */
export function answerFormat(schema: JsonObject): AnswerFormat {
  let format = formats.get(schema);
  if (!format) {
    const instruction = `Give your final answer as JSON alone, with no other text. It must meet this JSON Schema:\n${stringifyJson(schema)}`;
    format = { instruction, native: nativeFormat(schema) };
    formats.set(schema, format);
  }
  return format;
}

function nativeFormat(schema: JsonObject): NativeFormat | undefined {
  try {
    const root = shapeOf(schema);
    const shapes = [...walk(root)];
    if (root.type !== 'object' || !shapes.every(isFullyDescribed)) return undefined;
    const optionalKeys = shapes.reduce((sum, { fields, required }) => sum + fields.size - required.size, 0);
    return { schema: lowerSchema(root, CLOSED), optionalKeys };
  } catch (error) {
    if (error instanceof UnusableSchema) return undefined;
    throw error;
  }
}

/** Constrained decoding would force a value whose structure is not described to be empty. */
function isFullyDescribed({ type, options, fields, rest, items, values, repeats }: SchemaShape): boolean {
  if (repeats) return false;
  if (type === 'object') return fields.size > 0 && !rest && !values;
  if (type === 'array') return items !== undefined && !values;
  return type !== undefined || options !== undefined;
}
