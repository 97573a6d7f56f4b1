import type { JsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { RowProblem } from '../../schemas/sales.js';
import { lookupKey } from './codes.js';
import { currencyOf } from './values.js';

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
  /** True if `field` was worked out from part of the heading. Such a column never makes a row fail. */
  inferred?: boolean;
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

export const AMOUNTS: readonly (Field | undefined)[] = ['cpm', 'floor_price', 'min_spend'];

/** The fields that say which product a row is. Only a column of their own can set them. */
export const IDENTITY: readonly (Field | undefined)[] = ['product_id', 'name', 'description', 'status'];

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
  const exported = exportedMeaning(label);
  return exported ? inferred({ label, ...exported }) : { label, precedence: 0, loose: false };
}

/** Reads a heading as a database export writes it: `formats_json`, `channels_any_of` or `targeting.geo_country`. */
function exportedMeaning(label: string): Omit<Column, 'label'> | undefined {
  const inner = /^(?:targeting|pricing)\w*?(?:[./]|__)(.+)$/i.exec(label)?.[1];
  const key = lookupKey(inner ?? label).replace(/^json|(jsonb?|anyof)$/g, '');
  const meaning = MEANINGS.get(lookupKey(label).startsWith('priceguidancejson') ? 'pricing' : key);
  return meaning && !IDENTITY.includes(meaning.field) ? meaning : undefined;
}

/** Makes a column give way to every column whose heading is known in full. */
export function inferred(column: Column): Column {
  return { ...column, precedence: column.precedence + 1000, loose: true, inferred: true };
}

function meaningOf(label: string): Omit<Column, 'label'> | undefined {
  return MEANINGS.get(lookupKey(label));
}

export interface Cell {
  column: Column;
  /** A string from a CSV file, a string or a number from a workbook, or any value from a JSON file. */
  value: unknown;
}

export interface Row {
  /** The spreadsheet's row number, or the product's 1-based position in a JSON file. */
  row: number;
  cells: Cell[];
  /** The original object, for a JSON file. */
  source?: JsonObject;
}

/** What a file's reader yields: a row, a row that cannot be read, or a warning about the whole file. */
export type RowSource = AsyncIterable<Row | RowProblem | string>;

/** An error that makes the whole file unusable. */
export class BadFile extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** A file that is over a limit. */
export class LargeFile extends BadFile {
  constructor(limit = `${LIMITS.catalogueBytes / 2 ** 20} MB`) {
    super(`a catalogue may have ${limit} at most. Split it between tenants.`);
  }
}

export const HEADER_SEARCH_ROWS = 30;

/** Scores a row as a header by the number of fields that it names. A row with no `name` column scores 0. */
export function headerScore(columns: readonly Column[]): number {
  const fields = new Set(columns.flatMap(({ field, inferred: isInferred }) => (field && !isInferred ? field : [])));
  return fields.has('name') ? fields.size : 0;
}
