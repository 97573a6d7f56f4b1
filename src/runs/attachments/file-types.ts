// Tells what a file is from its bytes, and reads text in the encodings that people save it in.
import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Each is matched against the first bytes, read as Latin-1. */
const BINARY_TYPES = [
  { type: 'image/png', extension: 'png', start: /^\x89PNG\r\n/ },
  { type: 'image/jpeg', extension: 'jpg', start: /^\xff\xd8\xff/ },
  { type: 'image/gif', extension: 'gif', start: /^GIF8[79]a/ },
  { type: 'image/webp', extension: 'webp', start: /^RIFF.{4}WEBP/s },
  { type: 'application/pdf', extension: 'pdf', start: /^(?:\xef\xbb\xbf)?\s*%PDF-\d/ },
];
const TEXT_TYPE =
  /^(?:text\/[\w.+-]{1,100}|application\/(?:x-)?(?:(?:[\w.-]{1,100}\+)?(?:json|xml|yaml)|ndjson|jsonl|toml|csv|sql|javascript|sh))$/;
const TEXT_EXTENSIONS = new Map([
  ['csv', 'text/csv'],
  ['md', 'text/markdown'],
  ['html', 'text/html'],
  ['json', 'application/json'],
  ['xml', 'application/xml'],
]);
/** How much of a file is looked at to guess its encoding. */
const SAMPLE_BYTES = 64 * 1024;

/** Returns a media type in its usual spelling, without its parameters. */
export function bareType(stated: string): string {
  return stated.toLowerCase().replace(/;.*/s, '').trim().replace('image/jpg', 'image/jpeg');
}

export function isTextType(type: string): boolean {
  return TEXT_TYPE.test(type);
}

export function isBinaryType(type: string): boolean {
  return BINARY_TYPES.some((known) => known.type === type);
}

/** Returns the type of an image or a PDF. */
export function binaryTypeOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 1024);
  return BINARY_TYPES.find(({ start }) => start.test(head))?.type;
}

/** For a file that comes with no type. What is neither an image nor a PDF is taken for text, which is checked later. */
export function guessType(name: string, bytes: Buffer): string {
  const extension = name.slice(name.lastIndexOf('.') + 1).toLowerCase();
  return binaryTypeOf(bytes) ?? TEXT_EXTENSIONS.get(extension) ?? 'text/plain';
}

export function extensionOf(type: string): string {
  return BINARY_TYPES.find((known) => known.type === type)?.extension ?? 'txt';
}

/** Returns undefined if the encoding cannot be told. Throws `RangeError` if `stated` names none. */
export function charsetOf(bytes: Buffer, stated: string | undefined): string | undefined {
  const sample = bytes.toString('latin1', 0, SAMPLE_BYTES);
  if (sample.startsWith('\xef\xbb\xbf')) return 'utf-8';
  if (sample.startsWith('\xff\xfe')) return 'utf-16le';
  if (sample.startsWith('\xfe\xff')) return 'utf-16be';
  // Clients send these two by default, whatever the file holds.
  if (stated && !/^(?:utf-?8|(?:us-)?ascii)$/.test(stated)) return new TextDecoder(stated).encoding;
  if (sample.includes('\0')) return utf16Order(bytes.subarray(0, SAMPLE_BYTES));
  if (isUtf8(bytes)) return 'utf-8';

  // A log may be cut in the middle of a character, and is still UTF-8.
  const asUtf8 = bytes.toString('utf8', 0, SAMPLE_BYTES);
  if (count(asUtf8, /[\x80-\ufffc]/g) > count(asUtf8, /\ufffd/g)) return 'utf-8';
  // Western text has few accented letters in a row. In Cyrillic and CJK encodings, whole words are such bytes.
  return count(sample, /[\x80-\xff]{4,}/g) * 20 > count(sample, /[\x80-\xff]+/g) ? undefined : 'windows-1252';
}

/** Without a BOM, UTF-16 shows in the zero that goes with each ASCII character. */
function utf16Order(sample: Buffer): string | undefined {
  const asciiShare = (units: Buffer): number => count(units.toString('utf16le'), /[\t\n\r -~]/g) / (units.length / 2);
  if (sample.length % 2 === 1) return undefined;
  if (asciiShare(sample) > 0.5) return 'utf-16le';
  return asciiShare(Buffer.from(sample).swap16()) > 0.5 ? 'utf-16be' : undefined;
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/** Drops a BOM. Some releases of Node read Windows-1252 as Latin-1, which lacks the euro sign and curly quotes. */
export function decodeText(bytes: Uint8Array, charset: string): string {
  return charset === 'windows-1252' ? legacyHookDecode(bytes, charset) : new TextDecoder(charset).decode(bytes);
}
