import { createScanner, type JSONScanner, parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { TimeSlicer } from '../../search/slices.js';
import { quote } from '../text.js';
import { BadFile, type Column, columnFor, type RowSource } from './columns.js';

/** jsonc-parser's token kinds, which it exports only as a `const enum`. */
const TOKEN = { openBrace: 1, closeBrace: 2, openBracket: 3, closeBracket: 4, comma: 5, colon: 6, string: 10, end: 17 };

const LIST_KEYS = /^(products|items|inventory|catalog|catalogue|packages|data|results|rows)$/i;

const NEXT_PAGE = /"(has_?more"\s*:\s*true|next(_?(cursor|page|page_?token|url))?"\s*:\s*("[^"]|[1-9]))/i;
const WRAPPER_KEYS_CHECKED = 20;

/** The position of one value in the text, and its key if it has one. */
interface Span {
  key?: string;
  start: number;
  end: number;
}

/**
 * Yields the products of a list, a wrapped list, an object keyed by name, or a single product. The text is first split
 * into products, which are parsed one by one, because parsing a large file at once would block the service for seconds.
 */
export async function* jsonRows(text: string, slicer: TimeSlicer, rowBytes = Infinity): RowSource {
  const scanner = createScanner(text, true);
  if (next(scanner) === TOKEN.end) return;
  const start = scanner.getTokenOffset();
  const members = await membersAt(text, start, slicer, scanner);
  const whole = { start, end: scanner.getPosition() };
  if (next(scanner) !== TOKEN.end) throw syntaxError(text, scanner.getTokenOffset(), 'expected the end of the file');

  const columns = new Map<string, Column>();
  const column = (key: string): Column => columns.get(key) ?? columns.set(key, columnFor(key)).get(key)!;
  let row = 0;
  let hasWarned = false;
  const spans = await productSpans(text, whole, members, slicer);
  if (text[start] === '{') yield* partsLeftOut(text, members, spans[0]);
  for (const span of spans) {
    row += 1;
    if (span.end - span.start > rowBytes) {
      throw new BadFile(
        `entry ${row} has over ${rowBytes / 2 ** 20} MB. Shorten it, or if it holds the products, send only their list.`,
      );
    }
    const source = parseSpan(text, span);
    if (!isJsonObject(source)) {
      yield { row, field: '', message: `${quote(source)} is not a product. Write an object with a "name".` };
      continue;
    }
    const inner = listOfEntries(source);
    if (inner && !hasWarned) {
      hasWarned = true;
      yield `${quote(span.key ?? source.name ?? `Entry ${row}`)} is read as one product, but it holds a list under ${quote(inner)}. If those are the products, save one publisher's list by itself.`;
    }
    const cells = Object.entries(source).map(([key, value]) => ({ column: column(key), value }));
    for (const field of span.key === undefined ? [] : ['name', 'product_id']) {
      if (!cells.some((cell) => cell.column.field === field)) cells.push({ column: column(field), value: span.key });
    }
    yield { row, cells, source };
  }
}

/** Warns of what a wrapper holds beside the list that is read. `first` is that list's first product. */
function* partsLeftOut(text: string, members: readonly Span[], first?: Span): Generator<string> {
  if (!first || !members.some(({ start, end }) => start < first.start && first.end < end)) return;
  for (const { key = '', start, end } of members.slice(0, WRAPPER_KEYS_CHECKED)) {
    if (start < first.start && first.end < end) continue;
    const opening = text.slice(start, Math.min(end, start + 1000));
    if (/^\[\s*\{/.test(opening)) yield `The list under ${quote(key)} is not read. Put all products in one list.`;
    else if (NEXT_PAGE.test(`"${key}":${opening}`))
      yield 'The file is one page of a longer list. Export all the pages.';
  }
}

/** Returns the key of a list of named objects inside an entry, which suggests that the entry is not a product. */
function listOfEntries(source: JsonObject, depth = 0): string | undefined {
  const isProduct = depth === 0 && Object.keys(source).some((key) => /price|pricing|cpm|format/i.test(key));
  for (const [key, value] of Object.entries(source)) {
    if (typeof value !== 'object' || (isProduct && !/^(products|tenants)$/i.test(key))) continue;
    const first: unknown = Array.isArray(value) ? value[0] : undefined;
    if (
      isJsonObject(first) &&
      (LIST_KEYS.test(key) || Object.keys(first).some((name) => /name|title|slug|id$/i.test(name)))
    )
      return key;
    const deeper = isJsonObject(value) && depth < 2 ? listOfEntries(value, depth + 1) : undefined;
    if (deeper) return `${key}.${deeper}`;
  }
  return undefined;
}

async function productSpans(text: string, whole: Span, members: Span[], slicer: TimeSlicer): Promise<Span[]> {
  if (text[whole.start] === '[') return members;
  const opens = (span: Span, brackets: string): boolean => brackets.includes(text.charAt(span.start));
  const hasKey = (span: Span, field: string): boolean =>
    !opens(span, '{[') && columnFor(span.key ?? '').field === field;

  const lists = members.filter((span) => opens(span, '{[') && LIST_KEYS.test(span.key ?? ''));
  const list = lists.find((span) => span.key === 'products') ?? lists.find((span) => opens(span, '['));
  const keyed = members.filter((span) => !/^[$_]/.test(span.key ?? ''));
  const wrapper = list ?? (keyed.length === 1 ? lists[0] : undefined);
  if (wrapper) return productSpans(text, wrapper, await membersAt(text, wrapper.start, slicer), slicer);
  if (keyed.some((span) => hasKey(span, 'name'))) return [{ start: whole.start, end: whole.end }];
  if (keyed.length === 0 || keyed.some((span) => opens(span, '{'))) return keyed;
  throw new BadFile('holds no products. Write a list of objects, each with a "name", or {"products": [...]}.');
}

/** Walks the list or object that opens at `start`, and leaves the scanner on its closing bracket. */
async function membersAt(
  text: string,
  start: number,
  slicer: TimeSlicer,
  scanner = createScanner(text, true),
): Promise<Span[]> {
  const fail = (expected: string): BadFile => syntaxError(text, scanner.getTokenOffset(), `expected ${expected}`);
  scanner.setPosition(start);
  const opening = next(scanner);
  if (opening !== TOKEN.openBrace && opening !== TOKEN.openBracket) throw fail('a list of products');
  const closing = opening === TOKEN.openBrace ? TOKEN.closeBrace : TOKEN.closeBracket;

  const members: Span[] = [];
  let token = next(scanner);
  while (token !== closing) {
    let key: string | undefined;
    if (opening === TOKEN.openBrace) {
      if (token !== TOKEN.string) throw fail('a key in double quotes');
      key = scanner.getTokenValue();
      if (next(scanner) !== TOKEN.colon) throw fail('a colon');
      token = next(scanner);
    }
    const valueStart = scanner.getTokenOffset();
    for (let depth = 0; ; token = next(scanner)) {
      if (token === TOKEN.openBrace || token === TOKEN.openBracket) depth += 1;
      else if (token === TOKEN.closeBrace || token === TOKEN.closeBracket) depth -= 1;
      if (token === TOKEN.end) throw fail('a closing bracket; the file may be cut short');
      if (depth >= LIMITS.jsonDepth) throw fail(`at most ${LIMITS.jsonDepth} levels of nesting`);
      if (depth <= 0) break;
      if (token === TOKEN.closeBrace && slicer.isDue()) await slicer.yield();
    }
    members.push({ key, start: valueStart, end: scanner.getPosition() });
    // One more than the limit is enough for the caller to refuse the file.
    if (members.length > LIMITS.catalogueProducts + 1) members.pop();
    token = next(scanner);
    if (token === TOKEN.comma) token = next(scanner);
    else if (token !== closing) throw fail('a comma or a closing bracket');
    if (slicer.isDue()) await slicer.yield();
  }
  return members;
}

function next(scanner: JSONScanner): number {
  return scanner.scan();
}

function parseSpan(text: string, { start, end }: Span): unknown {
  const source = text.slice(start, end);
  try {
    return JSON.parse(source);
  } catch {
    // This parser is several times slower, but it accepts comments and trailing commas, and locates errors.
    const errors: ParseError[] = [];
    const value: unknown = parse(source, errors, { allowTrailingComma: true });
    if (!errors[0]) return value;
    const cause = printParseErrorCode(errors[0].error).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
    throw syntaxError(text, start + errors[0].offset, cause.toLowerCase());
  }
}

function syntaxError(text: string, offset: number, cause: string): BadFile {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line += 1;
  return new BadFile(`not valid JSON: ${cause}.`, line);
}
