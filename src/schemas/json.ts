import { type SchemaOptions, type TNull, type TSchema, type TUnion, type TUnsafe, Type } from '@sinclair/typebox';
import { isContainer } from '../lib/json.js';

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

/** Whether objects and arrays nest at most `levels` deep in the value. */
export function nestsWithin(value: unknown, levels: number): boolean {
  if (!isContainer(value)) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}

export const NO_CONTROL_CHARACTERS = '^[^\\u0000-\\u001f\\u007f]+$';

export function AnyObject(options: SchemaOptions = {}): TUnsafe<JsonObject> {
  return Type.Unsafe<JsonObject>({ type: 'object', additionalProperties: true, ...options });
}

/** A plain `enum`, which produces shorter errors and clearer OpenAPI than a union of literals. */
export function StringEnum<const T extends readonly string[]>(
  values: T,
  options: SchemaOptions = {},
): TUnsafe<T[number]> {
  return Type.Unsafe<T[number]>({ type: 'string', enum: [...values], ...options });
}

export function Nullable<T extends TSchema>(schema: T, options: SchemaOptions = {}): TUnion<[T, TNull]> {
  return Type.Union([schema, Type.Null()], options);
}
