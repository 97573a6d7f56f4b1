import { compileSchema, type Path } from '../lib/json-schema.js';
import { isContainer, parseExactJson, stringifyJson } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import { REDACTED } from '../telemetry/secrets.js';
import type { Tool } from './tool.js';

type Checked = { ok: true; arguments: JsonObject } | { ok: false; problem: string };

/** Each blank is tried again on its own only up to this many, since each try is a whole check. */
const MAX_RETRIED = 32;
const COMPILE_MS = 150;

/**
 * Checks a model's arguments against the tool's schema, without adding or converting anything. Models write `null` or a
 * blank for "not given", so one that the schema rejects is dropped at any depth, if the field is optional.
 */
export function checkArguments({ inputSchema }: Pick<Tool, 'inputSchema'>, args: JsonObject): Checked {
  try {
    const check = compileSchema(inputSchema, COMPILE_MS);
    const original = check(args);
    if (original === undefined) return { ok: true, arguments: args };
    const rejected = new Map(check.invalidPaths(args).map((path) => [JSON.stringify(path), path]));
    let blanks = [...rejected.values()].filter((path) => isBlankField(args, path));
    if (blanks.length === 0) return { ok: false, problem: original };

    const problem = check(without(args, blanks));
    if (problem !== undefined) {
      // A required blank is better explained by the rule that it breaks than as missing.
      const nulls = blanks.filter((path) => valueAt(args, path) === null);
      return {
        ok: false,
        problem: problem.includes(' is required') ? (check(without(args, nulls)) ?? problem) : problem,
      };
    }
    // A union reports the errors of all its options, so the option that fits may accept some of these blanks.
    for (const path of blanks.length > MAX_RETRIED ? [] : blanks) {
      const others = blanks.filter((other) => other !== path);
      if (others.length > 0 && check(without(args, others)) === undefined) blanks = others;
    }
    return { ok: true, arguments: without(args, blanks) };
  } catch {
    // If the schema cannot be compiled, or recurses forever, the server does the checking.
    return { ok: true, arguments: args };
  }
}

/** Adds the defaults of the fields that a form's answer leaves out. One that hides a secret is not the real value. */
export function withDefaults({ properties }: JsonObject, content: JsonObject): JsonObject {
  const defaults = Object.entries(isJsonObject(properties) ? properties : {}).flatMap(([name, field]) => {
    const value = (isJsonObject(field) ? field.default : undefined) ?? undefined;
    return value === undefined || stringifyJson(value).includes(REDACTED) ? [] : [[name, value] as const];
  });
  return { ...Object.fromEntries(defaults), ...content };
}

function isBlankField(args: JsonObject, path: Path): boolean {
  if (typeof path.at(-1) !== 'string') return false;
  const value = valueAt(args, path);
  if (typeof value === 'string') return value.trim() === '';
  return value === null || (isContainer(value) && Object.keys(value).length === 0);
}

function valueAt(args: JsonObject, path: Path): unknown {
  return path.reduce<unknown>((value, step) => (value as JsonObject | undefined)?.[step], args);
}

function without(args: JsonObject, paths: readonly Path[]): JsonObject {
  const copy = parseExactJson(stringifyJson(args)) as JsonObject;
  for (const path of paths) {
    const parent = valueAt(copy, path.slice(0, -1));
    if (isJsonObject(parent)) delete parent[String(path.at(-1))];
  }
  return copy;
}
