// Lists the ways in which a schema or an OpenAPI document breaks a client of an earlier one. Additions are allowed, and
// descriptions and examples are ignored.
import { isDeepStrictEqual } from 'node:util';

/** The service reads an `input`, so it may accept more. A client reads an `output`, so it may gain fields and values. */
type Direction = 'input' | 'output';

const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
const METHODS = ['get', 'put', 'post', 'delete', 'patch'];

const entries = (object: object = {}) => Object.entries<any>(object);

/** `roots` are the documents in which the two schemas' `$ref`s resolve. */
export function schemaChanges(old: any, now: any, direction: Direction, at: string, roots = [old, now]): string[] {
  if (old === undefined) return [];
  if (now === undefined) return [`${at} is gone`];
  const [olds, nows] = [variantsOf(old, roots[0]), variantsOf(now, roots[1])];
  const changes = olds.flatMap((variant) => {
    const candidates = nows.filter((each) => hasTypeOf(each, variant) || (direction === 'input' && !each.type));
    const sameValue = candidates.filter((each) => each.const === variant.const);
    const closest = sameValue.length > 0 ? sameValue : candidates;
    const results = closest.map((each) => variantChanges(variant, each, direction, at, roots));
    return (
      results.toSorted((a, b) => a.length - b.length)[0] ?? [`${at} can no longer be ${variant.type ?? 'anything'}`]
    );
  });
  if (direction === 'input') return changes;
  const added = nows.filter((variant) => !olds.some((each) => !each.type || hasTypeOf(each, variant)));
  return [...changes, ...added.map((variant) => `${at} can also be ${variant.type ?? 'anything'}`)];
}

const hasTypeOf = (wide: any, narrow: any) =>
  wide.type === narrow.type || (wide.type === 'number' && narrow.type === 'integer');

/** A schema's alternatives, each with at most one type and one value. */
function variantsOf(schema: any, root: any): any[] {
  if (typeof schema === 'boolean') return schema ? [{}] : [];
  const { $ref, anyOf, oneOf, enum: values, ...rest } = schema;
  const target = $ref
    ?.split('/')
    .slice(1)
    .reduce((node: any, key: string) => node[key], root);
  const alternatives =
    (target && [target]) ??
    anyOf ??
    oneOf ??
    values?.map((value: unknown) => ({ const: value, type: value === null ? 'null' : (schema.type ?? typeof value) }));
  if (alternatives) return alternatives.flatMap((each: any) => variantsOf({ ...rest, ...each }, root));
  // In a schema of several types, these keywords say nothing about the values that are not objects.
  const { properties: _, required: __, additionalProperties: ___, ...forOthers } = rest;
  return [rest.type].flat().map((type) => ({ ...((type ?? 'object') === 'object' ? rest : forOthers), type }));
}

function variantChanges(old: any, now: any, direction: Direction, at: string, roots: any[]): string[] {
  const isInput = direction === 'input';
  const changed = (key: string) => !isDeepStrictEqual(old[key], now[key]);
  // An input may lose a constraint, and an output may gain one.
  const [loose, strict] = isInput ? [now, old] : [old, now];
  const keywords = [
    ...['pattern', 'format', 'multipleOf', 'uniqueItems', 'not', 'allOf'].filter((key) => key in loose && changed(key)),
    ...LOWER_BOUNDS.filter((key) => key in loose && !(strict[key] >= loose[key])),
    ...UPPER_BOUNDS.filter((key) => key in loose && !(strict[key] <= loose[key])),
    ...['default', 'contentMediaType'].filter((key) => key in old && changed(key)),
  ];
  const changes = keywords.map((key) => `${at} has another ${key}`);
  if ('const' in now && changed('const')) changes.push(`${at} can no longer be ${old.const ?? `any ${old.type}`}`);
  for (const key of loose.required ?? []) {
    if (!strict.required?.includes(key)) changes.push(`${at}.${key} became ${isInput ? 'required' : 'optional'}`);
  }

  const inner = (before: any, after: any, step: string) => schemaChanges(before, after, direction, at + step, roots);
  for (const group of ['properties', 'patternProperties']) {
    for (const [key, schema] of entries(old[group])) changes.push(...inner(schema, now[group]?.[key], `.${key}`));
  }
  if (old.items || (isInput && now.items)) changes.push(...inner(old.items ?? {}, now.items ?? {}, '[]'));
  const [extra, extraNow] = [old.additionalProperties ?? true, now.additionalProperties ?? true];
  if (isInput ? extra !== true || extraNow !== true : typeof extra === 'object')
    changes.push(...inner(extra, extraNow, '.*'));
  return [...changes, ...inner(old.contentSchema, now.contentSchema, '(content)')];
}

export function openApiChanges(old: any, now: any): string[] {
  const roots = [old, now];
  const changes: string[] = [];
  // Hundreds of responses share a few schemas, so each pair is compared once, where it first appears.
  const seen = new Set<string>();
  const compare = (before: any, after: any, direction: Direction, at: string) => {
    const key = JSON.stringify([before, after, direction]);
    if (!seen.has(key)) changes.push(...schemaChanges(before, after, direction, at, roots));
    seen.add(key);
  };
  const compareContent = (before: any, after: any, direction: Direction, at: string) => {
    for (const [type, { schema = {} }] of entries(before?.content)) {
      const content = after?.content?.[type];
      compare(schema, content && (content.schema ?? {}), direction, `${at} ${type}`);
    }
  };

  // Generated clients take their type names from these.
  for (const name of Object.keys(old.components.schemas)) {
    if (!now.components.schemas[name]) changes.push(`The schema ${name} is gone`);
  }
  const operations = entries(old.paths).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).map((method) => [path, method] as const),
  );
  for (const [path, method] of operations) {
    const at = `${method.toUpperCase()} ${path}`;
    const [before, after] = [old.paths[path][method], now.paths[path]?.[method]];
    if (!after) {
      changes.push(`${at} is gone`);
      continue;
    }
    if (before.operationId !== after.operationId) changes.push(`${at} has another operationId`);
    const schemesOf = ({ security = [] }: any): object[] => (security.length > 0 ? security : [{}]);
    const isKept = (scheme: object) => schemesOf(after).some((each) => isDeepStrictEqual(each, scheme));
    if (!schemesOf(before).every(isKept)) changes.push(`${at} has another security`);

    compare(parametersOf(before), parametersOf(after), 'input', `${at} parameters`);
    if (after.requestBody?.required && !before.requestBody?.required) changes.push(`${at} body became required`);
    compareContent(before.requestBody, after.requestBody, 'input', `${at} body`);
    for (const [status, response] of entries(before.responses)) {
      const today = after.responses[status];
      if (!today) changes.push(`${at} ${status} is gone`);
      else compareContent(response, today, 'output', `${at} ${status}`);
      for (const [name, { schema }] of entries(response.headers)) {
        compare(schema, today?.headers?.[name]?.schema, 'output', `${at} ${status} ${name}`);
      }
    }
  }
  return changes;
}

/** An operation's parameters as the schema of one object. */
function parametersOf({ parameters = [] }: { parameters?: any[] }) {
  const keyOf = ({ in: place, name }: any) => `${place}:${place === 'header' ? name.toLowerCase() : name}`;
  return {
    type: 'object',
    properties: Object.fromEntries(parameters.map((each) => [keyOf(each), each.schema])),
    required: parameters.filter((each) => each.required).map(keyOf),
  };
}
