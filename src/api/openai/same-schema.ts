import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';

const ANNOTATIONS = new Set('$schema $id $comment $defs definitions title description default examples'.split(' '));
/** What strict mode adds to every object, and Zod to every integer and record. */
const ADDITIONS = new Map<string, unknown>([
  ['additionalProperties', false],
  ['minimum', Number.MIN_SAFE_INTEGER],
  ['maximum', Number.MAX_SAFE_INTEGER],
  ['propertyNames', { type: 'string' }],
]);
const SUBSCHEMAS = new Set(['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf', 'not']);

/**
 * Whether a client's schema is the agent's, apart from what OpenAI's SDKs change when they generate one from a Zod or
 * Pydantic type. Their strict mode writes an optional key as a required one that may be null.
 */
export function isSameSchema(clientRoot: unknown, agentRoot: JsonObject): boolean {
  // A pair that is met again is part of a recursive schema, and any difference is found at its first visit.
  const visited = new Map<unknown, Set<unknown>>();

  function isSame(client: unknown, agent: unknown, depth: number, ignoresNull = false): boolean {
    if (Array.isArray(client) && Array.isArray(agent)) {
      return client.length === agent.length && client.every((item, index) => isSame(item, agent[index], depth + 1));
    }
    if (!isJsonObject(client) || !isJsonObject(agent)) return client === agent;
    if (depth > LIMITS.jsonDepth) return false;
    const partners = visited.get(client) ?? new Set();
    if (partners.has(agent)) return true;
    visited.set(client, partners.add(agent));

    const [a, b] = [plainForm(client, clientRoot), plainForm(agent, agentRoot)];
    if (a.nullable !== b.nullable && !(ignoresNull && a.nullable)) return false;
    return keysOf(a, b).every((key) => {
      if (key === 'properties') return hasSameProperties(a, b, depth + 1);
      if (SUBSCHEMAS.has(key)) return isSame(a[key], b[key], depth + 1);
      return key === 'nullable' || key === 'required' || isDeepStrictEqual(a[key], b[key]);
    });
  }

  function hasSameProperties(client: JsonObject, agent: JsonObject, depth: number): boolean {
    const [a, b] = [client.properties ?? {}, agent.properties ?? {}];
    if (!isJsonObject(a) || !isJsonObject(b)) return false;
    return keysOf(a, b).every((key) => {
      const isOptional = !listOf(agent.required).includes(key);
      if (!isSame(a[key], b[key], depth, isOptional)) return false;
      return !isOptional || !listOf(client.required).includes(key) || plainForm(a[key], clientRoot).nullable === true;
    });
  }

  return isSame(clientRoot, agentRoot, 0);
}

/** Returns one level of a schema in one spelling: no reference or annotation, sorted lists, and null as `nullable`. */
function plainForm(schema: unknown, root: unknown, hops = 0): JsonObject {
  if (!isJsonObject(schema) || hops > LIMITS.jsonDepth) return { unreadable: schema };
  const kept = Object.entries(schema).filter(
    ([key, value]) => !ANNOTATIONS.has(key) && !isDeepStrictEqual(ADDITIONS.get(key), value),
  );
  const { $ref, ...plain } = Object.fromEntries(kept);
  if (typeof $ref === 'string') return plainForm({ ...objectAt(root, $ref), ...plain }, root, hops + 1);

  const { anyOf, allOf, ...rest } = plain;
  const options = listOf(anyOf ?? allOf);
  const [only, ...others] = options.filter((option) => !isJsonObject(option) || option.type !== 'null');
  if (isJsonObject(only) && others.length === 0) {
    return plainForm({ ...only, ...rest, ...(options.length > 1 && { nullable: true }) }, root, hops + 1);
  }

  const { type, const: constant, enum: listed, ...form } = plain;
  const values = constant === undefined ? listed && listOf(listed) : [constant];
  // A list of values makes the type redundant.
  const [key, members] = values ? ['enum', listOf(values)] : ['type', listOf(type)];
  const isNull = (member: unknown): boolean => member === (values ? null : 'null');
  const sorted = members
    .filter((member) => !isNull(member))
    .map((member) => JSON.stringify(member))
    .sort();
  return { ...form, [key]: sorted, nullable: form.nullable === true || members.some(isNull) };
}

function objectAt(root: unknown, pointer: string): JsonObject {
  let value = root;
  for (const key of pointer.split('/').slice(1)) value = isJsonObject(value) ? value[key] : undefined;
  return pointer.startsWith('#') && isJsonObject(value) ? value : { unresolved: pointer };
}

function keysOf(a: JsonObject, b: JsonObject): string[] {
  return Object.keys({ ...a, ...b });
}

function listOf(value: unknown): unknown[] {
  return value === undefined ? [] : [value].flat();
}
