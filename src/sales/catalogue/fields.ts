import { isJsonObject } from '../../schemas/json.js';
import { quote } from '../quote.js';
import { asText, isPlaceholder, tidy, unpack } from './cells.js';
import { type Column, columnFor, type Field } from './columns.js';
import { BadValue, type Cell, type Row } from './row.js';

/** A fault in one column of a row. */
export class BadField extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

/** Parts of an AdCP Product that hold nothing for a brief to match. */
const NOT_SEARCHED = new Set(['$schema', 'publisher_properties', 'reporting_capabilities', 'format_options']);

/** Fields whose value may be an object of further columns, and the fields that those may fill. */
const CONTAINERS = new Set<Field | undefined>(['nested', 'pricing_model']);
const NOT_NESTED = new Set<Field | undefined>(['product_id', 'name', 'description', 'status', ...CONTAINERS]);

/** One row's values by field. What no field takes is kept as `extra`. */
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

  /** Undefined when the row gives no such value. Throws `BadField` when `parse` throws `BadValue`. */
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

  /** Keeps the field's own words searchable, when its parsed value says less than they do. */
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

    const inner = CONTAINERS.has(field) ? unpack(value) : undefined;
    if (isJsonObject(inner)) {
      for (const [key, innerValue] of Object.entries(inner)) this.#add(nestedColumn(column, key), innerValue);
    } else if (field === undefined || field === 'nested') {
      this.#keep(column, value);
    } else {
      this.#assign(field, { column, value });
    }
  }

  #assign(field: Field, cell: Cell): void {
    const held = this.#cells.get(field);
    if (held?.column.precedence === cell.column.precedence && asText(held.value) !== asText(cell.value)) {
      const message = `Two columns give this field, as ${quote(held.value)} and ${quote(cell.value)}. Remove or rename one.`;
      throw new BadField(cell.column.label, message);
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
const nestedColumns = new WeakMap<Column, Map<string, Column>>();

function nestedColumn(parent: Column, key: string): Column {
  const known = nestedColumns.get(parent) ?? new Map<string, Column>();
  let column = known.get(key);
  if (!column) {
    column = columnFor(key);
    const isModel = column.field === 'pricing_model' && !column.loose;
    const field = NOT_NESTED.has(column.field) && !isModel ? undefined : column.field;
    // The product's own key wins over a nested one.
    column = {
      ...column,
      field,
      label: `${parent.label}.${key}`,
      precedence: column.precedence + parent.precedence + 100,
    };
    if (known.size < NESTED_COLUMNS_KEPT) nestedColumns.set(parent, known.set(key, column));
  }
  return column;
}
