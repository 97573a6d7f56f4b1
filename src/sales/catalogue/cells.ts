import { stripVTControlCharacters } from 'node:util';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { BadValue } from './row.js';

const NOTHING = /^(-+|–|—|n\/a|null|none|nan|\\n|\[\]|\{\})$/i;
const YES = /^(true|t|yes|y|1|1\.0|x|on|✓|✔|wahr|ja|vrai|oui|verdadero|s[ií]|vero|waar)$/i;
const NO = /^(false|f|no|n|0|0\.0|off|falsch|nein|faux|non|falso|onwaar)$/i;

/** Text without the white space, invisible marks and `="…"` wrapping that spreadsheets leave. */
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

/** The words in any value, for reading and searching. */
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

/** JSON in a cell as its value, and anything else as it is. */
export function unpack(value: unknown): unknown {
  if (typeof value !== 'string' || !/^[[{]/.test(value)) return value;
  try {
    const parsed: unknown = JSON.parse(value);
    return nestsWithin(parsed, LIMITS.jsonDepth) ? parsed : value;
  } catch {
    return value;
  }
}

/** The items of a JSON list, of `a|b`, `a, b` or `a; b`, or of a list as Python or PostgreSQL prints it. */
export function readList(cell: unknown): unknown[] {
  const value = unpack(cell);
  if (typeof value !== 'string') return Array.isArray(value) ? (value as unknown[]) : [value];
  return value
    .replace(/^[[{](.*)[\]}]$/s, '$1')
    .split(/[|,;\n]/)
    .map((item) => item.trim().replace(/^['"‘“](.*)['"’”]$/, '$1'))
    .filter(Boolean);
}

function nestsWithin(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}
