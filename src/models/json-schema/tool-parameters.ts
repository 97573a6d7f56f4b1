import { isContainer, stringifyJson } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import { keyAliases } from '../aliases.js';
import { anyValue, argumentsShape, isOfType, optionsOf, type SchemaShape, walk } from './shape.js';
import { type SchemaProfile, isSentAsText, lowerSchema } from './profiles.js';

/** A tool's input schema lowered for one schema profile. It also translates arguments in both directions. */
export class ToolParameters {
  readonly shape: SchemaShape;
  readonly schema: JsonObject;
  readonly #profile: SchemaProfile;
  /** One table for the whole tool, so that an alias means one key in every option of a union. */
  readonly #aliases: ReadonlyMap<string, string>;
  readonly #keys: ReadonlyMap<string, string>;

  /** Throws `UnusableSchema`. */
  constructor(inputSchema: JsonObject, profile: SchemaProfile) {
    this.shape = argumentsShape(inputSchema);
    this.#profile = profile;
    this.#aliases = keyAliases([...new Set([...walk(this.shape)].flatMap(({ fields }) => [...fields.keys()]))]);
    this.#keys = new Map([...this.#aliases].map(([key, alias]) => [alias, key]));
    this.schema = lowerSchema(this.shape, profile, (key) => this.#aliases.get(key) ?? key);
  }

  /** Translates the model's arguments into the form that the server expects. */
  fromModel(args: JsonObject): JsonObject {
    return this.#isVerbatim() ? args : this.#decodeFields(args, [this.shape], true);
  }

  /** Translates an earlier call's arguments back into the form in which the model wrote them. */
  toModel(args: JsonObject): JsonObject {
    return this.#isVerbatim() ? args : this.#encodeFields(args, [this.shape], true);
  }

  #isVerbatim(): boolean {
    return this.#aliases.size === 0 && !this.#profile.openApi;
  }

  /** `outsideText` is false within a value that is sent as JSON text, where nothing is encoded a second time. */
  #decode(value: unknown, shapes: SchemaShape[], outsideText: boolean): unknown {
    if (outsideText && typeof value === 'string' && this.#profile.openApi) {
      // A string such as "12345" is never decoded, because it may well be meant as a string.
      const parsed = /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
      return this.#isText(parsed, shapes) ? this.#decode(parsed, shapes, false) : value;
    }
    if (shapes.length === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.#decode(item, itemShapes(shapes), outsideText));
    return isJsonObject(value) ? this.#decodeFields(value, shapes, outsideText) : value;
  }

  #decodeFields(object: JsonObject, shapes: SchemaShape[], outsideText: boolean): JsonObject {
    const entries = Object.entries(object).map(([alias, value]): [string, unknown] => {
      const original = this.#keys.get(alias);
      const key = original !== undefined && declares(shapes, original) ? original : alias;
      return [key, this.#decode(value, fieldShapes(shapes, key), outsideText && declares(shapes, key))];
    });
    return Object.fromEntries(entries);
  }

  #encode(value: unknown, shapes: SchemaShape[], outsideText: boolean): unknown {
    if (outsideText && this.#isText(value, shapes)) return stringifyJson(this.#encode(value, shapes, false));
    if (shapes.length === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.#encode(item, itemShapes(shapes), outsideText));
    return isJsonObject(value) ? this.#encodeFields(value, shapes, outsideText) : value;
  }

  #encodeFields(object: JsonObject, shapes: SchemaShape[], outsideText: boolean): JsonObject {
    const entries = Object.entries(object).map(([key, value]): [string, unknown] => {
      const isDeclared = declares(shapes, key);
      const alias = isDeclared ? (this.#aliases.get(key) ?? key) : key;
      return [alias, this.#encode(value, fieldShapes(shapes, key), outsideText && isDeclared)];
    });
    return Object.fromEntries(entries);
  }

  /** Where the schema also allows a plain string, a string is never treated as JSON text. */
  #isText(value: unknown, shapes: SchemaShape[]): boolean {
    if (!isContainer(value)) return false;
    const options = shapes.flatMap(optionsOf);
    if (options.some(({ type }) => type === 'string')) return false;
    const fitting = options.filter(({ type }) => type === undefined || isOfType(value, type));
    return fitting.some((shape) => isSentAsText(shape, this.#profile));
  }
}

/** Returns the shapes that a value under this key may have. */
export function fieldShapes(shapes: SchemaShape[], key: string): SchemaShape[] {
  return unfold(shapes).flatMap(({ fields, rest }) => fields.get(key) ?? (rest || []));
}

export function itemShapes(shapes: SchemaShape[]): SchemaShape[] {
  return unfold(shapes).flatMap(({ type, items }) => items ?? (type === 'array' ? anyValue() : []));
}

function declares(shapes: SchemaShape[], key: string): boolean {
  return unfold(shapes).some(({ fields }) => fields.has(key));
}

/** Adds the options of each union, and the shape that each cut-off recursion repeats. */
function unfold(shapes: SchemaShape[]): SchemaShape[] {
  const found = new Set(shapes);
  for (const { options = [], repeats } of found) {
    for (const option of options) found.add(option);
    if (repeats?.shape) found.add(repeats.shape);
  }
  return [...found];
}
