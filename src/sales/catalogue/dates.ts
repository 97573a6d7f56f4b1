import type { Notation } from './notation.js';
import { BadValue } from './row.js';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const NEVER = /^(never|ongoing|evergreen|always[ -]on|no expiry|tb[acd])$/i;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const TIME =
  /(?:T|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$/i;
const DAY_MS = 86_400_000;
/** Day 0 of a spreadsheet's serial dates. */
const SERIAL_EPOCH = Date.UTC(1899, 11, 30);

/** Milliseconds since the epoch, in UTC unless the value has an offset. Undefined for words that mean no date. */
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
  const complaint = `could be ${isoDay(dayFirst)} or ${isoDay(monthFirst)}. Write the one that you mean.`;
  return notation.dayFirst.decide(complaint) ? dayFirst : monthFirst;
}

function readTime([, hour, minute, second = '0', fraction = '0', half, sign, zoneHour, zoneMinute]: string[]): number {
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return NaN;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const offset = sign ? Number(`${sign}1`) * (Number(zoneHour) * 60 + Number(zoneMinute ?? 0)) : 0;
  return ((hours * 60 + Number(minute) - offset) * 60 + Number(second)) * 1000 + Number(`${fraction}00`.slice(0, 3));
}

/** NaN for a day that the calendar lacks, which `Date` would roll into the next month. */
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
