import { truncate } from '../lib/text.js';

const QUOTED_CHARS = 60;

/** Returns the first `maxChars` UTF-16 units of the text, without splitting a character. */
export function head(text: string, maxChars: number): string {
  return text.slice(0, maxChars).replace(/[\ud800-\udbff]$/, '');
}

/** Quotes a value for an error message, shortened if it is long. */
export function quote(value: unknown): string {
  return `'${truncate(typeof value === 'string' ? value : JSON.stringify(value), QUOTED_CHARS)}'`;
}
