import { compileSchema, faultyPaths } from '../lib/json-schema.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { Tool } from './tool.js';

type Checked = { ok: true; arguments: JsonObject } | { ok: false; problem: string };

/**
 * Checks a model's arguments against the tool's own schema. Nothing is added or converted. Models write `null` for "not
 * given", so a null that the schema refuses is dropped, at any depth; a required field is then reported as missing.
 */
export function checkArguments(tool: Tool, args: JsonObject): Checked {
  try {
    const check = compileSchema(tool.inputSchema);
    if (check(args) === undefined) return { ok: true, arguments: args };
    const cleaned = withoutRefusedNulls(tool.inputSchema, args);
    const problem = check(cleaned);
    return problem === undefined ? { ok: true, arguments: cleaned } : { ok: false, problem };
  } catch {
    // A schema that cannot be compiled, or that refers to itself without end, leaves the verdict to its server.
    return { ok: true, arguments: args };
  }
}

function withoutRefusedNulls(schema: JsonObject, args: JsonObject): JsonObject {
  const copy = structuredClone(args);
  for (const path of faultyPaths(schema, args)) {
    const key = path.pop();
    const parent = path.reduce<unknown>((value, step) => (value as JsonObject | undefined)?.[step], copy);
    if (key !== undefined && isJsonObject(parent) && parent[key] === null) delete parent[key];
  }
  return copy;
}
