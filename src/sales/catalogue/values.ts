import { stripVTControlCharacters } from 'node:util';
import { isJsonObject, nestsWithin } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';

/** An invalid value, for which its row is skipped. The message follows the quoted value: "is not a date". */
export class BadValue extends Error {}

/** A value that can be read in two ways. The rest of the file may show which is right. */
export class AmbiguousValue extends Error {}

/** One convention, such as the decimal mark, as the file's unambiguous values show it. */
class Convention<T> {
  readonly #seen = new Set<T>();
  settled = false;

  note(choice: T): void {
    if (!this.settled) this.#seen.add(choice);
  }

  /** Returns the file's convention. Throws `BadValue` with the message unless the file uses exactly one. */
  decide(message: string): T {
    if (!this.settled) throw AMBIGUOUS;
    const [choice] = this.#seen;
    if (choice === undefined || this.#seen.size > 1) throw new BadValue(message);
    return choice;
  }
}

/** One shared instance, because every row may throw it and capturing a stack trace is slow. */
const AMBIGUOUS = new AmbiguousValue();

/** How one file writes numbers and dates. */
export class Notation {
  readonly decimalMark = new Convention<string>();
  readonly dayFirst = new Convention<boolean>();

  /** Call once every row has been seen. */
  settle(): void {
    this.decimalMark.settled = true;
    this.dayFirst.settled = true;
  }
}

const NOTHING = /^(-+|–|—|n\/a|null|none|nan|\\n|\[\]|\{\})$/i;
const YES = /^(true|t|yes|y|1|1\.0|x|on|✓|✔|wahr|ja|vrai|oui|verdadero|s[ií]|vero|waar)$/i;
const NO = /^(false|f|no|n|0|0\.0|off|falsch|nein|faux|non|falso|onwaar)$/i;

/** Removes the white space, invisible characters and `="…"` wrapping that spreadsheets leave. */
export function tidy(text: string): string {
  if (!/[^ -~]|^=/.test(text)) return text.trim();
  return stripVTControlCharacters(text)
    .replace(/[\u200B\uFEFF\u00AD]|[^\P{Cc}\t\r\n]/gu, '')
    .replace(/[０-９Ａ-Ｚａ-ｚ．＿＄｜]/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .replace(/[\u00A0\u202F]/g, ' ')
    .replace(/\r\n?/g, '\n')
    .normalize('NFC')
    .trim()
    .replace(/^="([^"]*)"$/, '$1');
}

/** Whether the value is one of the ways to write "no value". */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === 'string' ? NOTHING.test(value) : Array.isArray(value) && value.length === 0;
}

/** Flattens any value to text, for parsing and searching. */
export function asText(value: unknown): string {
  if (Array.isArray(value)) return value.map(asText).join(', ');
  if (!isJsonObject(value)) return typeof value === 'string' ? value : JSON.stringify(value);
  return Object.entries(value)
    .map(([key, inner]) => `${key}: ${asText(inner)}`)
    .join('; ');
}

export function readBoolean(value: unknown): boolean {
  const text = asText(value);
  if (YES.test(text)) return true;
  if (NO.test(text)) return false;
  throw new BadValue('is neither true nor false. Write one of those.');
}

/** Parses a cell that holds a JSON list or object, and returns any other value unchanged. */
export function unpack(value: unknown): unknown {
  if (typeof value !== 'string' || !/^[[{]/.test(value)) return value;
  try {
    const parsed: unknown = JSON.parse(value);
    return nestsWithin(parsed, LIMITS.jsonDepth) ? parsed : value;
  } catch {
    return value;
  }
}

/** A list is read in one step, so a longer one would block other requests. */
const MAX_LIST_ITEMS = 10_000;

const PYTHON_WORDS: Record<string, string> = { True: 'true', False: 'false', None: 'null' };

/** Parses a list or a dictionary as Python prints it, which is what pandas exports. Returns undefined for other text. */
export function unpackPython(text: string): unknown {
  const json = text.replace(/"(?:[^"\\]|\\.)*"?|'((?:[^'\\]|\\.)*)'?|True|False|None/gs, (token, quoted?: string) =>
    quoted === undefined ? (PYTHON_WORDS[token] ?? token) : JSON.stringify(quoted.replace(/\\(['\\])/g, '$1')),
  );
  const value = unpack(json);
  return typeof value === 'string' ? undefined : value;
}

/** Splits a JSON list, `a|b`, `a, b`, `a; b`, or a list as Python or PostgreSQL prints it. */
export function readList(cell: unknown): unknown[] {
  const value = unpack(cell);
  if (typeof value !== 'string') return Array.isArray(value) ? (value as unknown[]) : [value];
  const items = value.replace(/^[[{](.*)[\]}]$/s, '$1').split(/[|,;\n]/, MAX_LIST_ITEMS + 1);
  if (items.length > MAX_LIST_ITEMS) throw new BadValue('has over 10,000 items. Shorten it.');
  return items.map((item) => item.trim().replace(/^['"‘“](.*)['"’”]$/, '$1')).filter(Boolean);
}

const CODES = new Set(Intl.supportedValuesOf('currency'));

/** The currencies that a sign may stand for. */
const SIGNS = new Map(
  Object.entries({
    $: 'USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD',
    US$: 'USD',
    C$: 'CAD',
    CA$: 'CAD',
    A$: 'AUD',
    AU$: 'AUD',
    NZ$: 'NZD',
    S$: 'SGD',
    HK$: 'HKD',
    MX$: 'MXN',
    R$: 'BRL',
    '€': 'EUR',
    EURO: 'EUR',
    '£': 'GBP',
    '¥': 'JPY CNY',
    '₹': 'INR',
    '₩': 'KRW',
    ZŁ: 'PLN',
    KR: 'SEK NOK DKK ISK',
  }).map(([sign, codes]) => [sign, codes.split(' ')]),
);

const NO_PRICE = /^(tb[acd]|poa|(price )?(up)?on (request|application)|contact( us| sales)?|negotiable|varies)$/i;
const PER_THOUSAND = /(?:\/ ?)?(?:cpm|per mille|per thousand)$/i;
const AMOUNT = /^([^\d.,-]{0,5})([.,]?\d(?:[\d.,'’ ]*\d)?)(?:[.,]-{0,2})?([^\d.,-]{0,5})$/;

export interface Amount {
  value: number;
  /** The currency codes and signs written beside it. */
  marks: string[];
}

/** Returns the ISO codes that a currency code or sign may mean. */
export function currencyOf(text: string): readonly string[] | undefined {
  const upper = text.toUpperCase();
  return CODES.has(upper) ? [upper] : SIGNS.get(upper);
}

/**
 * Returns the one currency that fits all of a row's marks. The tenant's currency resolves a shared sign such as `$`.
 */
export function agreedCurrency(marks: readonly string[], tenantCurrency: string): string {
  let fitting: readonly string[] | undefined;
  for (const mark of marks) {
    const codes = currencyOf(mark);
    if (!codes) throw new BadValue('is not a currency. Write an ISO code such as USD or EUR.');
    fitting = fitting?.filter((code) => codes.includes(code)) ?? codes;
  }
  if (!fitting || fitting.includes(tenantCurrency)) return tenantCurrency;
  const [code, other] = fitting;
  if (code === undefined) throw new BadValue(`is at odds with the row's currency (${marks.join(', ')}). Keep one.`);
  if (other !== undefined) throw new BadValue(`could be in ${code} or ${other}. Add a currency column.`);
  return code;
}

/** Parses an amount. Returns undefined for text such as "on request". */
export function readAmount(cell: unknown, notation: Notation): Amount | undefined {
  if (typeof cell === 'number' && cell >= 0 && Number.isFinite(cell)) return { value: cell, marks: [] };
  const text = typeof cell === 'string' ? cell.replace(/\s+/g, ' ').replace(PER_THOUSAND, '').trim() : '';
  if (NO_PRICE.test(text)) return undefined;
  if (/^\d(\.\d+)?e[+-]?\d\d?$/i.test(text)) return { value: Number(text), marks: [] };
  const [, before = '', digits = '', after = ''] = AMOUNT.exec(text) ?? [];
  const marks = [before.trim(), after.trim()].filter(Boolean);
  const value = marks.every(currencyOf) ? readNumber(digits, notation) : NaN;
  if (!Number.isFinite(value)) throw new BadValue('is not an amount. Write one number of 0 or more, such as 12.50.');
  return { value, marks };
}

function readNumber(digits: string, notation: Notation): number {
  if (/^\d+$/.test(digits)) return Number(digits);
  const [, head, mark, tail] = /^([1-9]\d{0,2})([.,])(\d{3})$/.exec(digits) ?? [];
  if (mark) {
    const message = `could be ${head}${tail} or about ${head}. Write ${head}${tail} or ${head}${mark}${tail}0.`;
    return Number(notation.decimalMark.decide(message) === mark ? `${head}.${tail}` : `${head}${tail}`);
  }
  // Indian notation has groups of two digits: 1,00,000.
  const parts = /^(\d*|[1-9]\d{0,2}(?=([.,'’ ]))(?:\2\d{2,3})*\2\d{3})(?:([.,])(\d+))?$/.exec(digits);
  const [, whole, grouping, point, fraction = '0'] = parts ?? [];
  if (digits === '' || whole === undefined) return NaN;
  if (point && point === grouping) return NaN;
  if (point) notation.decimalMark.note(point);
  return Number(`${whole.replace(/\D/g, '') || '0'}.${fraction}`);
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const NEVER = /^(never|ongoing|evergreen|always[ -]on|no expiry|tb[acd])$/i;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const TIME =
  /(?:T|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$/i;
export const DAY_MS = 86_400_000;
/** Day 0 of a spreadsheet's serial dates. */
export const SERIAL_EPOCH = Date.UTC(1899, 11, 30);

/** Parses a date to epoch milliseconds, in UTC unless it has an offset. Returns undefined for text such as "never". */
export function readDate(cell: unknown, notation: Notation): number | undefined {
  const text = typeof cell === 'string' || typeof cell === 'number' ? String(cell).replace(/\s+/g, ' ') : '';
  if (NEVER.test(text)) return undefined;
  if (/^[3-7]\d{4}([.,]\d+)?$/.test(text)) return SERIAL_EPOCH + Math.round(Number(text.replace(',', '.')) * DAY_MS);
  if (/^\d{10}$/.test(text)) return Number(text) * 1000;
  if (/^\d{13}$/.test(text)) return Number(text);

  const time = TIME.exec(text);
  const moment = readDay(text.slice(0, time?.index).replace(WEEKDAY, ''), notation) + (time ? readTime(time) : 0);
  if (Number.isNaN(moment)) throw new BadValue('is not a date. Write it as 2030-12-31 or 2030-12-31T18:00:00Z.');
  return moment;
}

function readDay(text: string, notation: Notation): number {
  const plain = text.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3').replace(/(?<=\d)(st|nd|rd|th)\b/i, '');
  const [a = '', b = '', c = '', ...more] = plain.split(/[ ,./-]+/);
  if (more.length > 0) return NaN;
  if (/^\d{4}$/.test(a)) return utc(a, monthNumber(b) || Number(b), c);
  if (monthNumber(a)) return utc(c, monthNumber(a), b);
  if (monthNumber(b)) return utc(c, monthNumber(b), a);

  const dayFirst = utc(c, Number(b), a);
  const monthFirst = utc(c, Number(a), b);
  if (Number.isNaN(dayFirst) && Number.isNaN(monthFirst)) return NaN;
  if (dayFirst === monthFirst) return dayFirst;
  if (Number.isNaN(dayFirst) || Number.isNaN(monthFirst)) {
    notation.dayFirst.note(Number.isNaN(monthFirst));
    return dayFirst || monthFirst;
  }
  const message = `could be ${isoDay(dayFirst)} or ${isoDay(monthFirst)}. Write the one that you mean.`;
  return notation.dayFirst.decide(message) ? dayFirst : monthFirst;
}

function readTime([, hour, minute, second = '0', fraction = '0', half, sign, zoneHour, zoneMinute]: string[]): number {
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return NaN;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const offset = sign ? Number(`${sign}1`) * (Number(zoneHour) * 60 + Number(zoneMinute ?? 0)) : 0;
  return ((hours * 60 + Number(minute) - offset) * 60 + Number(second)) * 1000 + Number(`${fraction}00`.slice(0, 3));
}

/** Returns NaN for a day that does not exist, which `Date` would roll into the next month. */
function utc(year: string, month: number, day: string): number {
  if (!/^(\d\d|[1-9]\d{3})$/.test(year) || !/^\d\d?$/.test(day)) return NaN;
  const date = new Date(Date.UTC(Number(year.length === 2 ? `20${year}` : year), month - 1, Number(day)));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === Number(day) ? date.getTime() : NaN;
}

function monthNumber(word: string): number {
  return word.length < 3 ? 0 : MONTHS.findIndex((name) => name.startsWith(word.toLowerCase())) + 1;
}

function isoDay(moment: number): string {
  return new Date(moment).toISOString().slice(0, 10);
}
