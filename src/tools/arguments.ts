import { compileSchema, invalidPaths } from '../lib/json-schema.js';
import { parseExactJson, stringifyJson } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { Tool } from './tool.js';

type Checked = { ok: true; arguments: JsonObject } | { ok: false; problem: string };

/**
 * Checks a model's arguments against the tool's schema, without adding or converting anything. Models write `null` for
 * "not given", so a null that the schema rejects is dropped at any depth. A required field is then reported as missing.
 */
export function checkArguments(tool: Tool, args: JsonObject): Checked {
  try {
    const check = compileSchema(tool.inputSchema);
    if (check(args) === undefined) return { ok: true, arguments: args };
    const cleaned = withoutInvalidNulls(tool.inputSchema, args);
    const problem = check(cleaned);
    return problem === undefined ? { ok: true, arguments: cleaned } : { ok: false, problem };
  } catch {
    // If the schema cannot be compiled, or recurses forever, the server does the checking.
    return { ok: true, arguments: args };
  }
}

function withoutInvalidNulls(schema: JsonObject, args: JsonObject): JsonObject {
  const copy = parseExactJson(stringifyJson(args)) as JsonObject;
  for (const path of invalidPaths(schema, args)) {
    const key = path.at(-1);
    const parent = path.slice(0, -1).reduce<unknown>((value, step) => (value as JsonObject | undefined)?.[step], copy);
    if (key !== undefined && isJsonObject(parent) && parent[key] === null) delete parent[key];
  }
  return copy;
}
