import { truncate } from '../lib/text.js';

const QUOTED_CHARS = 60;

/** Quotes a value for an error message, shortened if it is long. */
export function quote(value: unknown): string {
  return `'${truncate(typeof value === 'string' ? value : JSON.stringify(value), QUOTED_CHARS)}'`;
}
