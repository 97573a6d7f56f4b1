// Python and Go clients write null for a field that is not set, so in a body an optional field's null means just that.
import { isJsonObject } from '../../schemas/json.js';

/** What this module reads of a JSON Schema. */
export interface Shape {
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, Shape>;
  required?: string[];
  items?: Shape;
}

/** Removes those nulls in place. It follows the schema, so free-form data such as `context` keeps its own. */
export function dropNulls({ properties = {}, required, items }: Shape, value: unknown): void {
  if (items && Array.isArray(value)) for (const item of value) dropNulls(items, item);
  if (!isJsonObject(value)) return;
  for (const [key, shape] of Object.entries(properties)) {
    if (value[key] === null && !required?.includes(key)) delete value[key];
    else dropNulls(shape, value[key]);
  }
}

/** Widens a copy of a body's schema in place, for the OpenAPI document. */
export function admitNulls({ properties = {}, required, items }: Shape): void {
  if (items) admitNulls(items);
  for (const [key, shape] of Object.entries(properties)) {
    admitNulls(shape);
    if (required?.includes(key) || typeof shape.type !== 'string') continue;
    shape.type = [shape.type, 'null'];
    shape.enum?.push(null);
  }
}
