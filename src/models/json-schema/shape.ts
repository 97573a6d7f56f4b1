import { unescape } from 'node:querystring';
import { standIn } from '../../lib/exact-keywords.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'] as const;
type TypeName = (typeof TYPES)[number];

/**
 * A JSON Schema with its references inlined and its combinators resolved. It may allow more than the schema does, since
 * it only guides a model: values are checked against the original.
 */
export interface SchemaShape {
  /** Unset for a union, and for a value of any type. */
  type?: TypeName;
  options?: SchemaShape[];
  description?: string;
  values?: unknown[];
  /** Keywords that restrict a value without affecting its structure. */
  constraints: JsonObject;
  fields: Map<string, SchemaShape>;
  required: Set<string>;
  /** The shape of an object's undeclared keys, or false if it allows none. */
  rest?: SchemaShape | false;
  items?: SchemaShape;
  /** Set where a recursive schema was cut off. It points to the enclosing shape that this one repeats. */
  repeats?: { shape?: SchemaShape };
}

/** The message completes the sentence "The tool was left out: ...". */
export class UnusableSchema extends Error {}
class OversizedSchema extends UnusableSchema {}

const CONSTRAINTS = [
  'format',
  'pattern',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'uniqueItems',
  'default',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minProperties',
  'maxProperties',
];
/** Inlining references can multiply a schema's size. A schema that grows too large is read again at the next depth. */
const DEPTHS = [10, 5, 3, 1];
const MAX_NODES = 5000;
const MAX_ENCLOSING = 100;

interface ReadState {
  root: JsonObject;
  enclosing: Map<JsonObject, { shape?: SchemaShape }>;
  nodes: number;
}

/** Reduces a JSON Schema to a shape. Throws `UnusableSchema`. */
export function shapeOf(root: JsonObject, [depth = 0, ...smallerDepths] = DEPTHS): SchemaShape {
  try {
    const shape = read(root, depth, { root, enclosing: new Map(), nodes: 0 });
    // The options of a union share their fields here, but each is written out in full, so count again.
    const written: ReadState = { root, enclosing: new Map(), nodes: 0 };
    for (const _ of walk(shape)) countNodes(written, 1);
    return shape;
  } catch (error) {
    if (error instanceof OversizedSchema && smallerDepths.length > 0) return shapeOf(root, smallerDepths);
    throw error;
  }
}

/** Returns a tool's arguments as one object, since no provider accepts a union at the root. Throws `UnusableSchema`. */
export function argumentsShape(schema: JsonObject): SchemaShape {
  const shape = shapeOf(schema);
  const objects = optionsOf(shape).filter(({ type }) => type === 'object' || type === undefined);
  const [first, ...others] = objects;
  if (!first) throw new UnusableSchema('its input schema does not describe an object');
  if (others.length === 0) return { ...first, type: 'object', values: undefined };

  const merged: SchemaShape = { ...anyValue(), type: 'object' };
  for (const key of new Set(objects.flatMap(({ fields }) => [...fields.keys()]))) {
    const choices = objects.flatMap(({ fields }) => fields.get(key) ?? []);
    merged.fields.set(key, union(choices));
    if (objects.every(({ required }) => required.has(key))) merged.required.add(key);
  }
  const groups = objects.map(({ required }) => [...required].filter((key) => !merged.required.has(key)));
  if (groups.every((group) => group.length > 0)) merged.constraints = { 'needs one of these sets of keys': groups };
  return { ...merged, description: shape.description };
}

export function optionsOf(shape: SchemaShape): SchemaShape[] {
  return shape.options ?? [shape];
}

/** Yields the shape and every shape within it. */
export function* walk(shape: SchemaShape): Generator<SchemaShape> {
  yield shape;
  for (const inner of [...(shape.options ?? []), ...shape.fields.values(), shape.items, shape.rest]) {
    if (inner) yield* walk(inner);
  }
}

export function anyValue(): SchemaShape {
  return { constraints: {}, fields: new Map(), required: new Set() };
}

function read(schema: unknown, depth: number, state: ReadState): SchemaShape {
  if (!isJsonObject(schema)) return anyValue();
  countNodes(state, 1);
  const repeats = state.enclosing.get(schema);
  if (repeats) {
    const description = 'Nested: it has the same structure as the value that contains it.';
    return { ...anyValue(), type: typesOf(schema)[0], description, repeats };
  }

  const self: { shape?: SchemaShape } = {};
  state.enclosing.set(schema, self);
  let shape = readOwnKeywords(schema, depth, state);
  const parts = [...listOf(schema.allOf)];
  if (typeof schema.$ref === 'string') {
    const target = resolveReference(state.root, schema.$ref);
    if (target === undefined) throw new UnusableSchema('its schema has a $ref to something that it does not contain');
    parts.push(target);
  }
  for (const part of parts) shape = intersect(shape, read(part, depth, state), state);
  for (const choices of [listOf(schema.anyOf), listOf(schema.oneOf)]) {
    const options = choices.map((choice) => read(choice, depth, state));
    if (options.length > 0) shape = intersect(shape, union(options), state);
  }
  state.enclosing.delete(schema);
  self.shape = shape;
  return shape;
}

function countNodes(state: ReadState, nodes: number): void {
  state.nodes += nodes;
  if (state.nodes > MAX_NODES || state.enclosing.size > MAX_ENCLOSING) {
    throw new OversizedSchema('its schema is too large once its references are inlined');
  }
}

function readOwnKeywords(schema: JsonObject, depth: number, state: ReadState): SchemaShape {
  const values = valuesOf(schema);
  const constraints = Object.fromEntries(CONSTRAINTS.flatMap((key) => (key in schema ? [[key, schema[key]]] : [])));
  const inner = (child: unknown): SchemaShape => read(child, depth - 1, state);

  const options = typesOf(schema).map((type): SchemaShape => {
    const shape: SchemaShape = { ...anyValue(), type };
    if (type === 'null') return shape;
    shape.constraints = constraints;
    shape.values = values?.filter((value) => isOfType(value, type));
    if (depth > 0 && type === 'object') readFields(schema, shape, inner);
    if (depth > 0 && type === 'array') {
      const positions = [...listOf(schema.prefixItems), ...[schema.items].flat()].filter(isJsonObject);
      if (positions.length > 0) shape.items = union(positions.map(inner));
    }
    return shape;
  });
  const possible = options.filter((option) => option.values?.length !== 0);
  if (schema.nullable === true && possible.length > 0) possible.push({ ...anyValue(), type: 'null' });
  const shape = possible.length > 0 ? union(possible) : { ...anyValue(), constraints };
  const description = [schema.description, schema.title].find((text) => typeof text === 'string');
  return { ...shape, description };
}

function readFields(schema: JsonObject, shape: SchemaShape, inner: (child: unknown) => SchemaShape): void {
  for (const [key, field] of Object.entries(isJsonObject(schema.properties) ? schema.properties : {})) {
    if (field !== false) shape.fields.set(key, inner(field));
  }
  shape.required = new Set(listOf(schema.required).filter((key) => typeof key === 'string'));
  // Gemini refuses a required key that is not a property.
  for (const key of shape.required) if (!shape.fields.has(key)) shape.fields.set(key, anyValue());

  const { additionalProperties, patternProperties } = schema;
  const others = [additionalProperties, ...Object.values(isJsonObject(patternProperties) ? patternProperties : {})];
  const allowed = others.filter((other) => other === true || isJsonObject(other));
  if (allowed.length > 0) shape.rest = union(allowed.map(inner));
  else if (additionalProperties === false) shape.rest = false;
}

/** Returns the declared types, or else those that the other keywords imply. */
function typesOf(schema: JsonObject): TypeName[] {
  const declared = TYPES.filter((type) => [schema.type].flat().includes(type));
  if (declared.length > 0) return declared;
  const values = valuesOf(schema);
  if (values) return TYPES.filter((type) => type !== 'integer' && values.some((value) => isOfType(value, type)));
  if (schema.properties || Array.isArray(schema.required) || schema.additionalProperties) return ['object'];
  return schema.items || schema.prefixItems ? ['array'] : [];
}

function valuesOf(schema: JsonObject): unknown[] | undefined {
  if ('const' in schema) return [schema.const];
  return listOf(schema.enum).length > 0 ? [...new Set(listOf(schema.enum))] : undefined;
}

export function isOfType(value: unknown, type: TypeName): boolean {
  if (type === 'object') return isJsonObject(value);
  if (type === 'array') return Array.isArray(value);
  if (type === 'integer') return Number.isInteger(standIn(value));
  return type === 'null' ? value === null : typeof standIn(value) === type;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Returns a flat union with one option for each scalar type, so a union of constants becomes one list of values. */
function union(shapes: SchemaShape[]): SchemaShape {
  if (shapes.length === 1 && shapes[0]) return shapes[0];
  const options: SchemaShape[] = [];
  for (const shape of new Set(shapes.flatMap(optionsOf))) {
    const isScalar = shape.type !== 'object' && shape.type !== 'array' && !shape.repeats;
    const at = isScalar ? options.findIndex(({ type, repeats }) => type === shape.type && !repeats) : -1;
    const sameType = options[at];
    if (!sameType) {
      options.push(shape);
      continue;
    }
    const values = sameType.values && shape.values && [...new Set([...sameType.values, ...shape.values])];
    const shared = Object.entries(sameType.constraints).filter(([key, value]) => shape.constraints[key] === value);
    const description = [...new Set([sameType.description, shape.description])].filter(Boolean).join(' Or: ');
    options[at] = {
      ...sameType,
      values,
      constraints: Object.fromEntries(shared),
      description: description || undefined,
    };
  }
  return options.length === 1 && options[0] ? options[0] : { ...anyValue(), options };
}

/** Returns the shape of values that match both. Where the two contradict each other, the first wins. */
function intersect(a: SchemaShape, b: SchemaShape, state: ReadState): SchemaShape {
  const description = a.description ?? b.description;
  if (a.options || b.options) {
    countNodes(state, optionsOf(a).length * optionsOf(b).length);
    const both = optionsOf(a).flatMap((left) =>
      optionsOf(b)
        .filter((right) => overlap(left, right))
        // The description goes on the union, not on each option.
        .map((right) => intersect({ ...left, description: undefined }, right, state)),
    );
    const merged = both.length > 0 ? union(both) : a;
    return { ...merged, description: description ?? merged.description };
  }
  if (!overlap(a, b)) return a;

  const fields = new Map(a.fields);
  countNodes(state, a.fields.size);
  for (const [key, field] of b.fields) {
    const own = fields.get(key);
    fields.set(key, own ? intersect(own, field, state) : field);
  }
  const common = a.values?.filter((value) => b.values?.includes(value) ?? true);
  return {
    type: b.type === 'integer' ? b.type : (a.type ?? b.type),
    description,
    values: common?.length ? common : (a.values ?? b.values),
    constraints: { ...b.constraints, ...a.constraints },
    fields,
    required: new Set([...a.required, ...b.required]),
    rest: a.rest ?? b.rest,
    items: a.items && b.items ? intersect(a.items, b.items, state) : (a.items ?? b.items),
    repeats: a.repeats ?? b.repeats,
  };
}

function overlap({ type: a }: SchemaShape, { type: b }: SchemaShape): boolean {
  return !a || !b || a === b || [a, b].every((type) => type === 'number' || type === 'integer');
}

/** Resolves a `$ref` within its own document, by pointer, `$id` or `$anchor`. Nothing is ever fetched. */
function resolveReference(root: JsonObject, reference: string): unknown {
  const [id = '', fragment = ''] = reference.split('#');
  const base = id === '' ? root : find(root, (schema) => schema.$id === id);
  if (fragment !== '' && !fragment.startsWith('/')) {
    return find(base, (schema) => schema.$anchor === fragment || schema.$id === `#${fragment}`);
  }
  let target: unknown = base;
  for (const step of fragment.split('/').slice(1)) {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = Reflect.get(target, key);
  }
  return target;
}

function find(root: unknown, matches: (schema: JsonObject) => boolean): JsonObject | undefined {
  const queue = [root];
  for (const node of queue) {
    if (isJsonObject(node) && matches(node)) return node;
    if (typeof node === 'object' && node !== null) for (const child of Object.values(node)) queue.push(child);
  }
  return undefined;
}
