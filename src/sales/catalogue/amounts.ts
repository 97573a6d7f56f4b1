import type { Notation } from './notation.js';
import { BadValue } from './row.js';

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

/** The ISO codes that a code or a sign may mean. */
export function currencyOf(text: string): readonly string[] | undefined {
  const upper = text.toUpperCase();
  return CODES.has(upper) ? [upper] : SIGNS.get(upper);
}

/** The one currency that fits all that a row says of it. The tenant's own decides what a shared sign such as `$` means. */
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

/** Undefined for words that decline to give a price. */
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
    const complaint = `could be ${head}${tail} or about ${head}. Write ${head}${tail} or ${head}${mark}${tail}0.`;
    return Number(notation.decimalMark.decide(complaint) === mark ? `${head}.${tail}` : `${head}${tail}`);
  }
  // Groups of two are India's: 1,00,000.
  const parts = /^(\d*|[1-9]\d{0,2}(?=([.,'’ ]))(?:\2\d{2,3})*\2\d{3})(?:([.,])(\d+))?$/.exec(digits);
  const [, whole, grouping, point, fraction = '0'] = parts ?? [];
  if (digits === '' || whole === undefined) return NaN;
  if (point && point === grouping) return NaN;
  if (point) notation.decimalMark.note(point);
  return Number(`${whole.replace(/\D/g, '') || '0'}.${fraction}`);
}
