import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import { keyAliases } from './aliases.js';
import { anyValue, argumentsShape, isOfType, optionsOf, type Shape, walk } from './shape.js';
import { type Flavour, travelsAsText, wireSchema } from './wire-schema.js';

/** A tool's input schema as one provider takes it, with the translation of arguments in both directions. */
export class Parameters {
  readonly shape: Shape;
  readonly schema: JsonObject;
  readonly #flavour: Flavour;
  /** One table for the whole tool, so that an alias means one key in every option of a union. */
  readonly #aliases: ReadonlyMap<string, string>;
  readonly #keys: ReadonlyMap<string, string>;

  /** Throws `UnusableSchema`. */
  constructor(inputSchema: JsonObject, flavour: Flavour) {
    this.shape = argumentsShape(inputSchema);
    this.#flavour = flavour;
    this.#aliases = keyAliases([...new Set([...walk(this.shape)].flatMap(({ fields }) => [...fields.keys()]))]);
    this.#keys = new Map([...this.#aliases].map(([key, alias]) => [alias, key]));
    this.schema = wireSchema(this.shape, flavour, (key) => this.#aliases.get(key) ?? key);
  }

  /** The model's arguments as the server knows them. */
  fromModel(args: JsonObject): JsonObject {
    return this.#isVerbatim() ? args : this.#restoreFields(args, [this.shape], true);
  }

  /** A past call's arguments as the model wrote them. */
  toModel(args: JsonObject): JsonObject {
    return this.#isVerbatim() ? args : this.#disguiseFields(args, [this.shape], true);
  }

  #isVerbatim(): boolean {
    return this.#aliases.size === 0 && !this.#flavour.openApi;
  }

  /** `outsideText` is false within a value that travels as JSON text, where nothing is encoded a second time. */
  #restore(value: unknown, shapes: Shape[], outsideText: boolean): unknown {
    if (outsideText && typeof value === 'string' && this.#flavour.openApi) {
      // A string such as "12345" is never decoded: it may well be meant as one.
      const decoded = /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
      return this.#isText(decoded, shapes) ? this.#restore(decoded, shapes, false) : value;
    }
    if (shapes.length === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.#restore(item, itemShapes(shapes), outsideText));
    return isJsonObject(value) ? this.#restoreFields(value, shapes, outsideText) : value;
  }

  #restoreFields(object: JsonObject, shapes: Shape[], outsideText: boolean): JsonObject {
    const entries = Object.entries(object).map(([alias, value]): [string, unknown] => {
      const original = this.#keys.get(alias);
      const key = original !== undefined && declares(shapes, original) ? original : alias;
      return [key, this.#restore(value, fieldShapes(shapes, key), outsideText && declares(shapes, key))];
    });
    return Object.fromEntries(entries);
  }

  #disguise(value: unknown, shapes: Shape[], outsideText: boolean): unknown {
    if (outsideText && this.#isText(value, shapes)) return JSON.stringify(this.#disguise(value, shapes, false));
    if (shapes.length === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.#disguise(item, itemShapes(shapes), outsideText));
    return isJsonObject(value) ? this.#disguiseFields(value, shapes, outsideText) : value;
  }

  #disguiseFields(object: JsonObject, shapes: Shape[], outsideText: boolean): JsonObject {
    const entries = Object.entries(object).map(([key, value]): [string, unknown] => {
      const isDeclared = declares(shapes, key);
      const alias = isDeclared ? (this.#aliases.get(key) ?? key) : key;
      return [alias, this.#disguise(value, fieldShapes(shapes, key), outsideText && isDeclared)];
    });
    return Object.fromEntries(entries);
  }

  /** Where the schema also allows a plain string, a string is never taken for JSON text. */
  #isText(value: unknown, shapes: Shape[]): boolean {
    if (typeof value !== 'object' || value === null) return false;
    const options = shapes.flatMap(optionsOf);
    if (options.some(({ type }) => type === 'string')) return false;
    const fitting = options.filter(({ type }) => type === undefined || isOfType(value, type));
    return fitting.some((shape) => travelsAsText(shape, this.#flavour));
  }
}

/** The shapes that a value under this key may have. */
export function fieldShapes(shapes: Shape[], key: string): Shape[] {
  return unfold(shapes).flatMap(({ fields, rest }) => fields.get(key) ?? (rest || []));
}

export function itemShapes(shapes: Shape[]): Shape[] {
  return unfold(shapes).flatMap(({ type, items }) => items ?? (type === 'array' ? anyValue() : []));
}

function declares(shapes: Shape[], key: string): boolean {
  return unfold(shapes).some(({ fields }) => fields.has(key));
}

/** Each option of a union, and what each cut recursion repeats. */
function unfold(shapes: Shape[]): Shape[] {
  const found = new Set(shapes);
  for (const { options = [], repeats } of found) {
    for (const option of options) found.add(option);
    if (repeats?.shape) found.add(repeats.shape);
  }
  return [...found];
}
