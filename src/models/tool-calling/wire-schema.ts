import type { JsonObject } from '../../schemas/json.js';
import { anyValue, optionsOf, type Shape } from './shape.js';

/** What a provider takes of JSON Schema. Any other constraint is put in words, in the description. */
export interface Flavour {
  keywords: ReadonlySet<string>;
  /**
   * Gemini's subset of OpenAPI: `nullable` for null, only strings in an `enum`, nothing beside an `anyOf`, and no value
   * without a type or object without properties. An object or list that fills one of those travels as JSON text.
   */
  openApi?: boolean;
  /** Constrained decoding wants `additionalProperties: false` on each object. */
  closed?: boolean;
}

const BOUNDS = ['minimum', 'maximum', 'minItems', 'maxItems', 'minLength', 'maxLength'];

// No flavour keeps `pattern`: each provider compiles it in a regex dialect of its own, and refuses the request if it fails.
export const JSON_SCHEMA: Flavour = {
  keywords: new Set([...BOUNDS, 'exclusiveMinimum', 'exclusiveMaximum', 'format', 'default']),
};
export const OPEN_API: Flavour = { keywords: new Set(BOUNDS), openApi: true };
/** Ollama decodes a tool into a fixed structure, which silently loses every constraint. */
export const STRUCTURE_ONLY: Flavour = { keywords: new Set() };
export const CLOSED: Flavour = { keywords: new Set(), closed: true };

type AliasOf = (key: string) => string;

/** The schema of a whole object: a tool's arguments, or an answer. */
export function wireSchema(shape: Shape, flavour: Flavour, aliasOf: AliasOf = (key) => key): JsonObject {
  return writeTyped(shape, flavour, aliasOf);
}

/** Whether a flavour has no way to describe an object or list of this shape but as a string of JSON. */
export function travelsAsText(shape: Shape, flavour: Flavour): boolean {
  if (!flavour.openApi || shape.options) return false;
  return shape.type === undefined || (shape.type === 'object' && shape.fields.size === 0);
}

function write(shape: Shape, flavour: Flavour, aliasOf: AliasOf): JsonObject {
  if (shape.options) return writeUnion(shape, flavour, aliasOf);
  if (flavour.openApi && shape.type === 'null') {
    return { type: 'string', nullable: true, ...describe(shape.description, '(always null)') };
  }
  if (!travelsAsText(shape, flavour)) return writeTyped(shape, flavour, aliasOf);
  if (shape.type) return { type: 'string', ...describe(shape.description, '(an object, written as JSON text)') };
  const text = describe(shape.description, '(write an object or a list as JSON text)');
  return { anyOf: [{ type: 'string', nullable: true, ...text }, { type: 'number' }, { type: 'boolean' }] };
}

function writeUnion(shape: Shape, flavour: Flavour, aliasOf: AliasOf): JsonObject {
  const options = optionsOf(shape);
  if (!flavour.openApi) {
    return { anyOf: options.map((option) => write(option, flavour, aliasOf)), ...describe(shape.description) };
  }
  const present = options.filter(({ type }) => type !== 'null');
  const nullable = present.length < options.length && { nullable: true };
  const anyOf = present
    .map((option) => write({ ...option, ...describe(shape.description, option.description) }, flavour, aliasOf))
    .flatMap((schema) => (schema.anyOf ?? [schema]) as JsonObject[])
    .map((schema) => ({ ...schema, ...nullable }));
  return anyOf.length === 1 && anyOf[0] ? anyOf[0] : { anyOf };
}

function writeTyped(shape: Shape, flavour: Flavour, aliasOf: AliasOf): JsonObject {
  const schema: JsonObject = shape.type ? { type: shape.type } : {};
  const notes: string[] = [];
  for (const [keyword, value] of Object.entries(shape.constraints)) {
    if (flavour.keywords.has(keyword) && isWellFormed(keyword, value)) schema[keyword] = value;
    else notes.push(`${keyword}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  }
  if (shape.values) {
    const fits = !flavour.openApi || shape.values.every((value) => typeof value === 'string' && value !== '');
    if (fits) schema.enum = shape.values;
    else notes.push(`one of: ${JSON.stringify(shape.values)}`);
  }
  if (shape.type === 'array') schema.items = write(shape.items ?? anyValue(), flavour, aliasOf);
  if (shape.type === 'object') {
    const fields = [...shape.fields].map(([key, field]) => [aliasOf(key), write(field, flavour, aliasOf)]);
    schema.properties = Object.fromEntries(fields);
    if (shape.required.size > 0) schema.required = [...shape.required].map(aliasOf);
    if (flavour.closed) schema.additionalProperties = false;
    else if (shape.rest !== undefined && !flavour.openApi) {
      schema.additionalProperties = shape.rest && write(shape.rest, flavour, aliasOf);
    }
  }
  return { ...schema, ...describe(shape.description, notes.length > 0 ? `(${notes.join('; ')})` : undefined) };
}

/** Providers check a schema against the current draft, in which, for one, `exclusiveMinimum` is no boolean. */
function isWellFormed(keyword: string, value: unknown): boolean {
  if (keyword === 'default') return true;
  if (keyword === 'format') return typeof value === 'string';
  if (typeof value !== 'number') return false;
  return /(?:Items|Length)$/.test(keyword) ? Number.isSafeInteger(value) && value >= 0 : true;
}

function describe(...sentences: (string | undefined)[]): { description?: string } {
  const description = [...new Set(sentences)].filter(Boolean).join(' ');
  return description ? { description } : {};
}
