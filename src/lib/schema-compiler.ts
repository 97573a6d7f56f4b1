// Compiles JSON Schemas into validators that declare their cost with `spend`, so that they can be given a time limit.
import {
  _,
  Ajv,
  type CodeKeywordDefinition,
  type Options,
  type SchemaValidateFunction,
  type ValidateFunction,
} from 'ajv';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import { holdsExactNumber, useExactKeywords } from './exact-keywords.js';
import { Pattern } from './pattern.js';
import { spend, TIMED_OUT, watchedFairly } from './time-limit.js';

/** The most that one keyword costs for one item or key, including the report of an error. */
const KEYWORD_STEPS = 400;
/** The keywords that visit each item or key. */
const VISITS_DATA =
  /^(?:(?:additional|unevaluated|pattern|min|max)Properties|propertyNames|(?:additionalI|unevaluatedI|i)tems|contains)$/;
/** The keywords that visit each entry of their own value, whatever the data. */
const VISITS_SCHEMA = /^(?:(?:any|one|all)Of|enum|required|dependen.*|prefixItems|items|patternProperties)$/;

/** A schema up to this size compiles with no time limit, so that a busy machine cannot turn its checks off. */
const SMALL_SCHEMA_CHARS = 20_000;

const OPTIONS: Options = {
  strict: false,
  logger: false,
  allErrors: true,
  ownProperties: true,
  // Without this, 19.99 is not a multiple of 0.01.
  multipleOfPrecision: 6,
  // A meta-schema takes far longer to load than a tool's schema, and compiling rejects a misused keyword anyway.
  meta: false,
  validateSchema: false,
  // Inlining compiles a definition again for each reference to it.
  inlineRefs: false,
  code: { regExp: Object.assign(toPattern, { code: 'toPattern' }), optimize: false },
};

const usualCache = new WeakMap<JsonObject, ValidateFunction | Error>();
const exactCache = new WeakMap<JsonObject, ValidateFunction | Error>();

/**
 * Compiles a schema once per object. Throws if it is invalid, or takes longer than `limitMs` to compile. The slower
 * keywords for exact numbers are used only if the schema has one, or with `forExactValues`.
 */
export function validatorFor(schema: JsonObject, limitMs?: number, forExactValues = false): ValidateFunction {
  const cache = forExactValues ? exactCache : usualCache;
  let entry = cache.get(schema);
  if (!entry) {
    try {
      const exact = forExactValues || holdsExactNumber(schema);
      const compiled =
        limitMs === undefined || JSON.stringify(schema).length <= SMALL_SCHEMA_CHARS
          ? compile(schema, exact)
          : watchedFairly(limitMs, () => compile(schema, exact));
      entry = compiled === TIMED_OUT ? new Error('The schema is too large to compile.') : compiled;
    } catch (error) {
      entry = error instanceof Error ? error : new Error(String(error));
    }
    cache.set(schema, entry);
  }
  if (entry instanceof Error) throw entry;
  return entry;
}

function compile(schema: JsonObject, exact: boolean): ValidateFunction {
  const draft = typeof schema.$schema === 'string' ? schema.$schema : '';
  if (draft.includes('draft-0')) return compileWith(new Ajv(OPTIONS), schema, exact);
  if (draft.includes('2019-09')) return compileWith(new Ajv2019(OPTIONS), schema, exact);
  try {
    return compileWith(new Ajv2020(OPTIONS), schema, exact);
  } catch (error) {
    // MCP's default is 2020-12, but older servers write draft-07 tuples without declaring the draft.
    if (draft) throw error;
    return compileWith(new Ajv(OPTIONS), schema, exact);
  }
}

/** An Ajv instance keeps everything it compiles. One instance per schema avoids `$id` clashes and memory leaks. */
function compileWith(ajv: Ajv | Ajv2019 | Ajv2020, schema: JsonObject, exact: boolean): ValidateFunction {
  formats.default(ajv, { keywords: false });
  // Ajv rejects draft-04's `id`, and `$async` would make the validator return a promise.
  ajv.removeKeyword('id');
  ajv.removeKeyword('uniqueItems');
  ajv.addKeyword({ keyword: 'uniqueItems', type: 'array', schemaType: 'boolean', validate: hasUniqueItems });
  const source = exact ? useExactKeywords(ajv, schema) : schema;
  for (const keyword of Object.keys(ajv.RULES.all)) {
    const definition = ajv.getKeyword(keyword);
    if (typeof definition === 'object' && 'code' in definition) meter(keyword, definition);
  }
  return ajv.compile({ ...source, $async: false });
}

/** Makes the code that Ajv generates for a keyword call `spend` first. Each Ajv instance has its own definitions. */
function meter(keyword: string, definition: CodeKeywordDefinition): void {
  const { code } = definition;
  definition.code = (context, ruleType) => {
    const { gen, data } = context;
    const value: unknown = context.schema;
    const entries = isNested(value) ? Object.keys(value).length : 0;
    const comparesObjects = keyword === 'enum' ? [value].flat().some(isNested) : keyword === 'const' && isNested(value);
    const steps = comparesObjects ? Infinity : KEYWORD_STEPS + entries * (VISITS_SCHEMA.test(keyword) ? 100 : 10);
    const charge = keyword === 'format' ? spendOnFormat : VISITS_DATA.test(keyword) ? spendOnEach : spendOnce;
    const argument = keyword === 'format' ? String(value) : steps;
    gen.code(_`${gen.scopeValue('func', { ref: charge })}(${data}, ${argument})`);
    code.call(definition, context, ruleType);
  };
}

function isNested(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function spendOnce(data: unknown, steps: number): void {
  spend(typeof data === 'string' ? steps + 2 * data.length : steps);
}

function spendOnEach(data: unknown, steps: number): void {
  if (!isNested(data)) return spendOnce(data, steps);
  spend(steps * (1 + (Array.isArray(data) ? data : Object.keys(data)).length));
}

/** The expressions of ajv-formats backtrack: that of `url` in cubic time, and several others in quadratic time. */
function spendOnFormat(data: unknown, format: string): void {
  spend(KEYWORD_STEPS + (typeof data === 'string' ? 4 * data.length ** (format === 'url' ? 3 : 2) : 0));
}

/** Replaces Ajv's keyword, which compares every pair of items. */
const hasUniqueItems: SchemaValidateFunction = (required: boolean, items: unknown[]) => {
  const seen = new Map<string, number>();
  return (
    !required ||
    items.every((item, i) => {
      const key = canonicalJson(item);
      const j = seen.get(key);
      seen.set(key, i);
      if (j === undefined) return true;
      const message = `must NOT have duplicate items (items ## ${j} and ${i} are identical)`;
      hasUniqueItems.errors = [{ keyword: 'uniqueItems', params: { i, j }, message }];
      return false;
    })
  );
};

function canonicalJson(value: unknown): string {
  spendOnce(value, KEYWORD_STEPS);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${canonicalJson(key)}:${canonicalJson(value[key])}`).join()}}`;
}

/** Patterns written for other languages often have escapes, such as `\-`, that JavaScript's Unicode mode rejects. */
function toPattern(source: string, flags: string): Pattern {
  try {
    return new Pattern(source, flags);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return new Pattern(source, '');
  }
}
