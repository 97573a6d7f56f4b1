import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { resolveReference } from './references.js';

const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'] as const;
type TypeName = (typeof TYPES)[number];

/**
 * A JSON Schema with its references inlined and its combinators resolved. It may allow more than the schema does, since
 * it only guides a model: values are checked against the original.
 */
export interface Shape {
  /** Unset for a union, and for a value of any type. */
  type?: TypeName;
  options?: Shape[];
  description?: string;
  values?: unknown[];
  /** Keywords that narrow a value and have no part in its structure. */
  constraints: JsonObject;
  fields: Map<string, Shape>;
  required: Set<string>;
  /** The values of an object's other keys; false when it has none. */
  rest?: Shape | false;
  items?: Shape;
  /** Where a recursive schema was cut: the enclosing shape that this one repeats. */
  repeats?: { shape?: Shape };
}

/** Its message completes "The tool was left out: ...". */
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
/** References can multiply a schema as they are inlined. One that grows too large is read again, less deeply. */
const DEPTHS = [10, 5, 3, 1];
const MAX_NODES = 5000;
const MAX_ENCLOSING = 100;

interface Reading {
  root: JsonObject;
  enclosing: Map<JsonObject, { shape?: Shape }>;
  nodes: number;
}

/** Throws `UnusableSchema`. */
export function shapeOf(root: JsonObject, [depth = 0, ...lesser] = DEPTHS): Shape {
  try {
    const shape = read(root, depth, { root, enclosing: new Map(), nodes: 0 });
    // The options of a union share their fields here, but each is written out in full.
    const written: Reading = { root, enclosing: new Map(), nodes: 0 };
    for (const _ of walk(shape)) spend(written, 1);
    return shape;
  } catch (error) {
    if (error instanceof OversizedSchema && lesser.length > 0) return shapeOf(root, lesser);
    throw error;
  }
}

/** The one object that a tool's arguments form, since no provider takes a union at the root. Throws `UnusableSchema`. */
export function argumentsShape(schema: JsonObject): Shape {
  const shape = shapeOf(schema);
  const objects = optionsOf(shape).filter(({ type }) => type === 'object' || type === undefined);
  const [first, ...others] = objects;
  if (!first) throw new UnusableSchema('its input schema does not describe an object');
  if (others.length === 0) return { ...first, type: 'object', values: undefined };

  const folded: Shape = { ...anyValue(), type: 'object' };
  for (const key of new Set(objects.flatMap(({ fields }) => [...fields.keys()]))) {
    const choices = objects.flatMap(({ fields }) => fields.get(key) ?? []);
    folded.fields.set(key, union(choices));
    if (objects.every(({ required }) => required.has(key))) folded.required.add(key);
  }
  const groups = objects.map(({ required }) => [...required].filter((key) => !folded.required.has(key)));
  if (groups.every((group) => group.length > 0)) folded.constraints = { 'needs one of these sets of keys': groups };
  return { ...folded, description: shape.description };
}

export function optionsOf(shape: Shape): Shape[] {
  return shape.options ?? [shape];
}

/** The shape and every shape within it. */
export function* walk(shape: Shape): Generator<Shape> {
  yield shape;
  for (const inner of [...(shape.options ?? []), ...shape.fields.values(), shape.items, shape.rest]) {
    if (inner) yield* walk(inner);
  }
}

export function anyValue(): Shape {
  return { constraints: {}, fields: new Map(), required: new Set() };
}

function read(schema: unknown, depth: number, reading: Reading): Shape {
  if (!isJsonObject(schema)) return anyValue();
  spend(reading, 1);
  const repeats = reading.enclosing.get(schema);
  if (repeats) {
    const description = 'Nested: it has the same structure as the value that contains it.';
    return { ...anyValue(), type: typesOf(schema)[0], description, repeats };
  }

  const self: { shape?: Shape } = {};
  reading.enclosing.set(schema, self);
  let shape = readOwnKeywords(schema, depth, reading);
  const parts = [...listOf(schema.allOf)];
  if (typeof schema.$ref === 'string') {
    const target = resolveReference(reading.root, schema.$ref);
    if (target === undefined) throw new UnusableSchema('its schema has a $ref to something that it does not contain');
    parts.push(target);
  }
  for (const part of parts) shape = intersect(shape, read(part, depth, reading), reading);
  for (const choices of [listOf(schema.anyOf), listOf(schema.oneOf)]) {
    const options = choices.map((choice) => read(choice, depth, reading));
    if (options.length > 0) shape = intersect(shape, union(options), reading);
  }
  reading.enclosing.delete(schema);
  self.shape = shape;
  return shape;
}

function spend(reading: Reading, nodes: number): void {
  reading.nodes += nodes;
  if (reading.nodes > MAX_NODES || reading.enclosing.size > MAX_ENCLOSING) {
    throw new OversizedSchema('its schema is too large once its references are inlined');
  }
}

function readOwnKeywords(schema: JsonObject, depth: number, reading: Reading): Shape {
  const values = valuesOf(schema);
  const constraints = Object.fromEntries(CONSTRAINTS.flatMap((key) => (key in schema ? [[key, schema[key]]] : [])));
  const inner = (child: unknown): Shape => read(child, depth - 1, reading);

  const options = typesOf(schema).map((type): Shape => {
    const shape: Shape = { ...anyValue(), type };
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

function readFields(schema: JsonObject, shape: Shape, inner: (child: unknown) => Shape): void {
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

/** The declared types, or else those that the other keywords imply. */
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
  if (type === 'integer') return Number.isInteger(value);
  return type === 'null' ? value === null : typeof value === type;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Flat, and with one option for each scalar type: a union of constants becomes one list of values. */
function union(shapes: Shape[]): Shape {
  if (shapes.length === 1 && shapes[0]) return shapes[0];
  const options: Shape[] = [];
  for (const shape of new Set(shapes.flatMap(optionsOf))) {
    const isScalar = shape.type !== 'object' && shape.type !== 'array' && !shape.repeats;
    const at = isScalar ? options.findIndex(({ type, repeats }) => type === shape.type && !repeats) : -1;
    const twin = options[at];
    if (!twin) {
      options.push(shape);
      continue;
    }
    const values = twin.values && shape.values && [...new Set([...twin.values, ...shape.values])];
    const shared = Object.entries(twin.constraints).filter(([key, value]) => shape.constraints[key] === value);
    const description = [...new Set([twin.description, shape.description])].filter(Boolean).join(' Or: ');
    options[at] = { ...twin, values, constraints: Object.fromEntries(shared), description: description || undefined };
  }
  return options.length === 1 && options[0] ? options[0] : { ...anyValue(), options };
}

/** What meets both. Where they contradict each other, the first holds. */
function intersect(a: Shape, b: Shape, reading: Reading): Shape {
  const description = a.description ?? b.description;
  if (a.options || b.options) {
    spend(reading, optionsOf(a).length * optionsOf(b).length);
    const both = optionsOf(a).flatMap((left) =>
      optionsOf(b)
        .filter((right) => overlap(left, right))
        // The description goes on the union, not on each option.
        .map((right) => intersect({ ...left, description: undefined }, right, reading)),
    );
    const merged = both.length > 0 ? union(both) : a;
    return { ...merged, description: description ?? merged.description };
  }
  if (!overlap(a, b)) return a;

  const fields = new Map(a.fields);
  spend(reading, a.fields.size);
  for (const [key, field] of b.fields) {
    const own = fields.get(key);
    fields.set(key, own ? intersect(own, field, reading) : field);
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
    items: a.items && b.items ? intersect(a.items, b.items, reading) : (a.items ?? b.items),
    repeats: a.repeats ?? b.repeats,
  };
}

function overlap({ type: a }: Shape, { type: b }: Shape): boolean {
  return !a || !b || a === b || [a, b].every((type) => type === 'number' || type === 'integer');
}
