import { LRUCache } from 'lru-cache';
import { isJsonObject } from '../../schemas/json.js';
import type { RowProblem } from '../../schemas/sales.js';
import type { Product } from '../product.js';
import { quote } from '../text.js';
import { channelNamed, countryCodes } from './codes.js';
import type { Row } from './columns.js';
import { BadField, Fields } from './fields.js';
import { readPrices } from './prices.js';
import { asText, BadValue, Notation, readBoolean, readDate, readList, AmbiguousValue } from './values.js';

const GUARANTEED = /^((programmatic)?guaranteed|pg|reserved|reservation|direct|sponsorship|true|yes)$/;
const NOT_GUARANTEED =
  /^((non|not|un)(guaranteed|reserved)|(open|private)?(auction|exchange|marketplace)|programmatic|pmp|rtb|biddable|remnant|preferred(deal)?|false|no)$/;
const OFF_SALE = /^(inactive|archived|deleted|disabled|paused|draft|retired|discontinued|expired|sold out|false|no)$/i;
const ON_SALE = /^(active|live|available|enabled|true|yes)$/i;
const SHARED_LISTS = 10_000;

/** Turns the rows of one file into products. */
export class ProductReader {
  readonly notation = new Notation();
  /** Most rows repeat a few lists, and sharing them between products saves a lot of memory. */
  readonly #lists = new LRUCache<string, readonly string[]>({ maxSize: SHARED_LISTS, sizeCalculation: () => 1 });

  constructor(
    private readonly currency: string,
    private readonly warn: (row: number, message: string) => void,
  ) {}

  /** A product with no id gets `''`. Read an `ambiguous` row again after calling `notation.settle()`. */
  read(row: Row): Product | RowProblem | 'ambiguous' {
    try {
      return this.#product(row, new Fields(row, (message) => this.warn(row.row, message)));
    } catch (error) {
      if (error instanceof AmbiguousValue) return 'ambiguous';
      if (error instanceof BadField) return { row: row.row, field: error.field, message: error.message };
      throw error;
    }
  }

  #product({ source }: Row, fields: Fields): Product {
    const name = fields.read('name', readName);
    if (name === undefined) throw new BadField('name', 'The product has no name. Give it one, or remove the row.');
    checkOnSale(fields);
    const deliveryType = fields.read('delivery_type', readDeliveryType);
    const prices = readPrices(fields, deliveryType, { notation: this.notation, currency: this.currency });
    const onlyAuctions = prices.length > 0 && prices.every((price) => !price.fixed && price.amount !== undefined);
    return {
      id: fields.read('product_id', readId) ?? '',
      name,
      description: fields.read('description', asText) ?? '',
      deliveryType: deliveryType ?? (onlyAuctions ? 'non_guaranteed' : undefined),
      prices,
      formats: this.#share(readFormats(fields)),
      channels: this.#share(readChannels(fields, name)),
      countries: this.#share(readCountries(fields)),
      isCustom: fields.read('is_custom', readBoolean),
      expiresAt: fields.read('expires_at', (value) => readDate(value, this.notation)),
      policyCompliance: fields.read('policy_compliance', asText),
      targetedAges: fields.read('targeted_ages', asText),
      verifiedMinimumAge: fields.read('verified_minimum_age', readAge),
      extra: fields.extra(),
      adcp: source && (source.pricing_options ?? source.publisher_properties) ? source : undefined,
    };
  }

  #share(items: readonly string[]): readonly string[] {
    const key = items.join('\0');
    let list = this.#lists.get(key);
    if (!list) this.#lists.set(key, (list = [...new Set(items)]));
    return list;
  }
}

function readName(value: unknown): string {
  if (typeof value !== 'string' && typeof value !== 'number')
    throw new BadValue('is not text. Write the name as text.');
  if (/^(sub|grand )?totals?:?$/i.test(String(value))) throw new BadValue('is a sum, not a product. Remove the row.');
  return String(value);
}

function readId(value: unknown): string {
  if (typeof value !== 'string' && !Number.isSafeInteger(value)) throw new BadValue('is not an id. Write it as text.');
  const id = asText(value);
  if (/^\d[.,]\d+E\+\d+$/.test(id))
    throw new BadValue('is an id that a spreadsheet rounded. Format the column as text.');
  return id;
}

function checkOnSale(fields: Fields): void {
  const status = fields.read('status', asText)?.replace(/\.$/, '');
  if (status === undefined || ON_SALE.test(status)) return;
  if (!OFF_SALE.test(status)) return fields.keep('status');
  const message = `${quote(status)} takes the product off sale. Change it, or remove the row.`;
  throw new BadField(fields.column('status')?.label ?? 'status', message);
}

function readDeliveryType(value: unknown): Product['deliveryType'] {
  const word = asText(value)
    .toLowerCase()
    .replace(/[^a-z]/g, '');
  if (GUARANTEED.test(word)) return 'guaranteed';
  if (NOT_GUARANTEED.test(word)) return 'non_guaranteed';
  throw new BadValue('is not a delivery type. Write guaranteed or non_guaranteed.');
}

function readAge(value: unknown): number {
  const age = /^(\d\d?)(?:[.,]0+)? ?(?:\+|years?)?$/i.exec(asText(value))?.[1];
  if (age === undefined) throw new BadValue('is not an age. Write a whole number such as 18.');
  return Number(age);
}

/** An ad server's export has the kind (`banner`) and the sizes in separate columns, which are combined into ids. */
function readFormats(fields: Fields): string[] {
  const formats = fields.read('formats', (value) => readList(value).flatMap(formatIds)) ?? [];
  const sizes = fields.read('sizes', (value) => asText(value).match(/\b[1-9]\d{0,3} ?[x×] ?[1-9]\d{0,3}\b/gi));
  if (sizes === undefined) return formats;
  fields.keep('sizes');
  if (sizes === null) return formats;
  return (formats.length > 0 ? formats : ['display']).flatMap((format) => {
    if (!/^(banner|display|image|video|rich[ _]media)$/i.test(format)) return format;
    const kind = /^banner$/i.test(format) ? 'display' : format.toLowerCase();
    return sizes.map((size) => `${kind}_${size.replace(/ ?[x×] ?/i, 'x')}`);
  });
}

/** Reads a plain id, an AdCP format id or an AdCP format option. */
function formatIds(item: unknown): string[] {
  if (typeof item === 'string') return item.trim() === '' ? [] : [item.trim()];
  if (isJsonObject(item)) {
    const id =
      item.id ?? item.format_id ?? item.v1_format_ref ?? item.format_option_id ?? item.format_kind ?? item.name;
    if (id !== undefined) return [id].flat().flatMap(formatIds);
    const { type, width, height } = item;
    const size = typeof width === 'number' && typeof height === 'number' ? `_${width}x${height}` : '';
    if (typeof type === 'string' || size) return [`${typeof type === 'string' ? type : 'display'}${size}`];
  }
  throw new BadValue('is not a list of formats. Write ids such as display_300x250|video_30s.');
}

function readChannels(fields: Fields, productName: string): string[] {
  const words = (fields.read('channels', readList) ?? []).flatMap((item) => asText(item).split('/'));
  const channels = words.map((word) => {
    // AdCP has no general audio channel, so the product's name decides between podcast and streaming.
    const channel = /^audio$/i.test(word) && /podcast/i.test(productName) ? 'podcast' : channelNamed(word);
    if (!channel) {
      fields.warn(`${quote(word)} is not an AdCP channel, so it is searched but no channel filter finds it.`);
    }
    return channel;
  });
  if (words.some((word, index) => word.trim().toLowerCase() !== channels[index])) fields.keep('channels');
  return channels.filter((channel) => channel !== undefined);
}

function readCountries(fields: Fields): string[] {
  const places = fields.read('countries', (value) => {
    const names = readList(value)
      .map(asText)
      .flatMap((name) => (countryCodes(name) ? name : name.split(/\/|&|\+| and |(?<=^|\b[A-Z]{2}) (?=[A-Z]{2}\b)/)));
    const codes = names.map((name) => {
      const found = countryCodes(name.trim());
      if (found) return found;
      const subject = names.length > 1 ? `has ${quote(name.trim())}, which is` : 'is';
      throw new BadValue(`${subject} not a country. Write ISO codes such as US|GB.`);
    });
    if (names.some((name) => /^[A-Z]{2}-/.test(name))) fields.keep('countries');
    return codes;
  });
  return !places || places.some((codes) => codes.length === 0) ? [] : places.flat();
}
