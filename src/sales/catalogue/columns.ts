import { LRUCache } from 'lru-cache';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { quote } from '../text.js';
import { lookupKey } from './codes.js';
import { asText, BadValue, currencyOf, isPlaceholder, tidy, unpack } from './values.js';

/**
 * The accepted headings of each field, in lower case without punctuation, the most specific first. A heading after `?`
 * may mean something else (`type`, `market`), so an invalid value under it is kept as text and the row is not skipped.
 */
const NAMES = {
  product_id: 'productid id sku productcode productsku packageid placementid adunitid inventoryid itemid code',
  name: `name productname title producttitle packagename placementname adunitname inventoryname itemname displayname
    product package placement adunit item`,
  description: 'description productdescription desc longdescription shortdescription details summary',
  delivery_type: 'deliverytype ? delivery guaranteed isguaranteed dealtype buytype type',
  is_fixed_price: 'isfixedprice fixedprice isfixed fixed ? pricetype',
  pricing_model: 'pricingmodel ? pricemodel costmodel ratetype costtype pricing unit',
  cpm: `cpm fixedcpm cpmprice pricecpm cpmrate ratecpm netcpm cpmnet basecpm grosscpm cpmgross
    ratecardcpm price rate ? ratecard cost`,
  floor_price: 'floorprice floorpricecpm floorcpm cpmfloor mincpm minimumcpm bidfloor pricefloor cpmrange ? floor',
  min_spend: 'minspend minimumspend minspendperpackage minbudget minimumbudget',
  currency: 'currency currencycode ccy',
  pricing_options: 'pricingoptions',
  is_custom: 'iscustom ? custom',
  expires_at:
    'expiresat expires expiry expirydate expiration expirationdate expireson validuntil availableuntil enddate',
  policy_compliance: 'policycompliance policy compliance',
  targeted_ages: 'targetedages targetages targetage agerange agegroup ages demoagerange',
  verified_minimum_age: 'verifiedminimumage verifiedminage minimumage minage ? agegate',
  formats: 'formats formatids format formatid creativeformats formatoptions adformats adformat',
  sizes: '? sizes size adsizes adsize creativesizes dimensions',
  channels: 'channels channel ? inventorytype mediatype mediatypeanyof medium',
  countries: `countries country countrycodes countrycode geocountries geocountry geocountryanyof
    ? geotargets geotargeting geo geos geography markets market`,
  status: '? status active isactive enabled',
  nested: '? targetingtemplate targeting',
};

export type Field = keyof typeof NAMES;

export interface Column {
  /** The heading as the file spells it. */
  label: string;
  field?: Field;
  /** When two columns map to one field, the lower number wins. */
  precedence: number;
  /** True if the heading may mean something other than `field`. */
  loose: boolean;
  /** The code or sign in a heading such as `CPM (EUR)`. */
  currency?: string;
}

const MEANINGS = new Map(
  Object.entries(NAMES).flatMap(([field, list]) => {
    const names = list.split(/\s+/);
    const looseFrom = names.includes('?') ? names.indexOf('?') : names.length;
    return names.map((name, precedence) => [
      name,
      { field: field as Field, precedence, loose: precedence > looseFrom },
    ]);
  }),
);

const AMOUNTS: readonly (Field | undefined)[] = ['cpm', 'floor_price', 'min_spend'];

export function columnFor(heading: string): Column {
  const label = heading.trim();
  const exact = meaningOf(label);
  if (exact && !/\p{Sc}/u.test(label)) return { label, ...exact };

  const words = label.match(/[A-Za-z]{0,2}\p{Sc}|[\p{L}\p{N}]+/gu) ?? [];
  const currency = words.find((word) => currencyOf(word) !== undefined);
  const priced = meaningOf(words.filter((word) => word !== currency && word !== 'in').join(''));
  if (currency && priced && AMOUNTS.includes(priced.field)) return { label, ...priced, currency };

  // Ignore a remark in brackets, as in `Name (required)`, except on amounts: `Price (per day)` is not a CPM.
  const plain = meaningOf(label.replace(/\([^()]*\)$/, ''));
  if (plain && !AMOUNTS.includes(plain.field)) return { label, ...plain };
  return { label, precedence: 0, loose: false };
}

function meaningOf(label: string): Omit<Column, 'label'> | undefined {
  return MEANINGS.get(lookupKey(label));
}

export interface Cell {
  column: Column;
  /** A string from a CSV file, or any value from a JSON file. */
  value: unknown;
}

export interface Row {
  /** The spreadsheet's row number, or the product's 1-based position in a JSON file. */
  row: number;
  cells: Cell[];
  /** The original object, for a JSON file. */
  source?: JsonObject;
}

/** An error that makes the whole file unusable. */
export class BadFile extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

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
const NOT_NESTED = new Set<Field | undefined>(['product_id', 'name', 'description', 'status', ...CONTAINERS]);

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
const nestedColumns = new WeakMap<Column, LRUCache<string, Column>>();

function nestedColumn(parent: Column, key: string): Column {
  const known = nestedColumns.get(parent) ?? new LRUCache<string, Column>({ max: NESTED_COLUMNS_KEPT });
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
    nestedColumns.set(parent, known.set(key, column));
  }
  return column;
}
