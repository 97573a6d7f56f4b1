import { closest, distance } from 'fastest-levenshtein';

/** Shortens text to at most `maxChars` UTF-16 units by replacing its middle with a mark. Never splits a character. */
export function cutText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  if (maxChars < 1) return '';
  const fullMark = `\n[… cut from ${text.length} characters …]\n`;
  const mark = fullMark.length * 2 <= maxChars ? fullMark : '…';
  const room = Math.floor(maxChars) - mark.length;
  let headEnd = Math.ceil(room * 0.7);
  let tailStart = text.length - (room - headEnd);
  if (splitsPair(text, headEnd)) headEnd -= 1;
  if (splitsPair(text, tailStart)) tailStart += 1;
  // Unlike `+`, `join` makes a copy, so the result does not keep the whole original in memory.
  return [text.slice(0, headEnd), mark, text.slice(tailStart)].join('');
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** Returns the first `maxChars` UTF-16 units of the text, without splitting a character. */
export function head(text: string, maxChars: number): string {
  return text.slice(0, maxChars).replace(/[\ud800-\udbff]$/, '');
}

/** Returns the `head` of a text that is too long, followed by an ellipsis. */
export function truncate(text: string, maxChars: number): string {
  return text.length > maxChars ? `${head(text, maxChars)}…` : text;
}

/** Returns `fallback` if the text is not valid JSON. */
export function tryParseJson(text: string, fallback?: unknown): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return fallback;
  }
}

/** Returns ` Did you mean 'x'?`, or an empty string if no known name is similar. */
export function suggestion(name: string, known: readonly string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');
  const wanted = plain(name.slice(0, 100));
  const names = known.map(plain);
  const nearest = names.length > 0 ? closest(wanted, names) : '';
  const isNear = distance(wanted, nearest) <= Math.max(2, wanted.length / 3);
  const related = (other: string): boolean => wanted.length > 3 && (other.includes(wanted) || wanted.includes(other));
  const found = known[isNear ? names.indexOf(nearest) : names.findIndex(related)];
  return found === undefined ? '' : ` Did you mean '${found}'?`;
}
