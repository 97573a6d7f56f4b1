import { LRUCache } from 'lru-cache';
import { isJsonObject } from '../../schemas/json.js';
import { quote } from '../text.js';
import { type Cell, type Column, columnFor, type Field, IDENTITY, inferred, type Row } from './columns.js';
import { asText, BadValue, isPlaceholder, tidy, unpack, unpackPython } from './values.js';

/** An error in one column, for which the row is skipped. */
export class BadField extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

/** Keys of an AdCP Product that hold nothing that a brief could match. */
const NOT_SEARCHED = new Set(['$schema', 'publisher_properties', 'reporting_capabilities', 'format_options']);

/** Fields whose value may be an object of further columns. Those columns cannot set the `NOT_NESTED` fields. */
const CONTAINERS = new Set<Field | undefined>(['nested', 'pricing_model']);
const NOT_NESTED = new Set<Field | undefined>([...IDENTITY, ...CONTAINERS]);
/** Fields whose value may be wrapped in an object, as in `{"amount": 5, "currency": "EUR"}` or `{"include": ["US"]}`. */
const WRAPPED = new Set<Field | undefined>(['cpm', 'countries']);
const WRAPPED_VALUE = /^(amount|value|include[ds]?|any_?of)$/i;

/** One row's values by field. Values that map to no field are kept in `extra`. */
export class Fields {
  readonly #cells = new Map<Field, Cell>();
  #extra: Map<string, string> | undefined;

  constructor(
    row: Row,
    readonly warn: (message: string) => void,
  ) {
    for (const { column, value } of row.cells) this.#add(column, value);
  }

  column(field: Field): Column | undefined {
    return this.#cells.get(field)?.column;
  }

  /** Parses a field, or returns undefined if the row lacks it. Throws `BadField` when `parse` throws `BadValue`. */
  read<T>(field: Field, parse: (value: unknown) => T): T | undefined {
    const cell = this.#cells.get(field);
    if (!cell) return undefined;
    try {
      return parse(cell.value);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      if (!cell.column.loose) throw new BadField(cell.column.label, `${quote(cell.value)} ${error.message}`);
      this.warn(`a value under ${quote(cell.column.label)} does not read as ${field}, so it is only searched.`);
      this.keep(field);
      return undefined;
    }
  }

  /** Keeps the field's original text searchable, for when the parsed value loses information. */
  keep(field: Field): void {
    const cell = this.#cells.get(field);
    if (cell) this.#keep(cell.column, cell.value);
  }

  extra(): Record<string, string> | undefined {
    return this.#extra && Object.fromEntries(this.#extra);
  }

  #add(column: Column, raw: unknown): void {
    const value = typeof raw === 'string' ? tidy(raw) : raw;
    const { field } = column;
    if (value === undefined && column.label)
      this.warn('there are fewer cells than headings. Check that none is missing.');
    if (value === undefined || value === null || value === '') return;
    if (field !== 'name' && isPlaceholder(value)) return;

    if (field === undefined) return this.#keep(column, value);
    const inner = IDENTITY.includes(field) ? value : unpack(value);
    if (
      !IDENTITY.includes(field) &&
      typeof inner === 'string' &&
      /^\[?\s*\{[^:]*['"]\s*:|^\[\s*['"][^\]]*$/.test(inner)
    ) {
      const repaired = unpackPython(inner);
      if (repaired !== undefined) return this.#add(inferred(column), repaired);
      this.warn(`a value under ${quote(column.label)} is not valid JSON, so it may be misread. Correct it.`);
    }

    if (isJsonObject(inner) && (CONTAINERS.has(field) || WRAPPED.has(field))) {
      const parent = WRAPPED.has(field) ? inferred(column) : column;
      for (const [key, innerValue] of Object.entries(inner)) this.#add(nestedColumn(parent, key), innerValue);
    } else if (field === 'nested') {
      this.#keep(column, value);
    } else {
      this.#assign(field, { column, value });
    }
  }

  #assign(field: Field, cell: Cell): void {
    const held = this.#cells.get(field);
    if (held?.column.precedence === cell.column.precedence && asText(held.value) !== asText(cell.value)) {
      const message = `Two columns give this field, as ${quote(held.value)} and ${quote(cell.value)}. Remove or rename one.`;
      if (!cell.column.inferred) throw new BadField(cell.column.label, message);
      this.warn(`${quote(held.column.label)} and ${quote(cell.column.label)} disagree, and the first is used.`);
    }
    const [winner, loser] = held && held.column.precedence <= cell.column.precedence ? [held, cell] : [cell, held];
    this.#cells.set(field, winner);
    if (loser) this.#keep(loser.column, loser.value);
  }

  #keep({ label }: Column, value: unknown): void {
    if (NOT_SEARCHED.has(label)) return;
    const earlier = (this.#extra ??= new Map<string, string>()).get(label);
    this.#extra.set(label, earlier === undefined ? asText(value) : `${earlier}, ${asText(value)}`);
  }
}

const NESTED_COLUMNS_KEPT = 200;
const nestedColumns = new WeakMap<Column, LRUCache<string, Column>>();

function nestedColumn(parent: Column, key: string): Column {
  const known = nestedColumns.get(parent) ?? new LRUCache<string, Column>({ max: NESTED_COLUMNS_KEPT });
  let column = known.get(key);
  if (!column) {
    column = columnFor(key);
    const isModel = column.field === 'pricing_model' && !column.loose;
    let field = NOT_NESTED.has(column.field) && !isModel ? undefined : column.field;
    if (WRAPPED.has(parent.field) && WRAPPED_VALUE.test(key)) field = parent.field;
    // The product's own key wins over a nested one.
    column = {
      ...column,
      field,
      label: `${parent.label}.${key}`,
      precedence: column.precedence + parent.precedence + 100,
    };
    if (parent.inferred) column = inferred(column);
    nestedColumns.set(parent, known.set(key, column));
  }
  return column;
}
