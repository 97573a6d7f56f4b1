// Reads the cells of an .xlsx workbook (ECMA-376) as a stream. Libraries that return whole sheets fill in every empty
// cell, so that one stray cell costs gigabytes, and they drop error values, currency formats and whether a sheet is hidden.
import { posix } from 'node:path';
import { SaxesParser } from 'saxes';
import yauzl from 'yauzl';
import { messageOf } from '../../errors.js';
import { LIMITS } from '../../schemas/limits.js';
import type { TimeSlicer } from '../../search/slices.js';
import { BadFile, LargeFile } from './columns.js';

export interface SheetCell {
  /** A number, or any other value as its text. */
  value: string | number;
  /** The number format's code, such as `#,##0.00 "€"`. */
  format?: string;
  /** True for a formula that was saved with no result. `value` is then the formula. */
  uncalculated?: boolean;
}

export interface SheetRow {
  number: number;
  /** The cells that are not empty, by column from 1. */
  cells: Map<number, SheetCell>;
}

export interface Sheet {
  name: string;
  path: string;
  hidden: boolean;
}

type Attributes = Record<string, string | undefined>;
/** Called as each element closes, with its own text and the names of the elements around it. */
type Visitor = (name: string, attributes: Attributes, text: string, parents: readonly string[]) => void;

const MAX_PARTS = 5000;
const MAX_STRINGS = 5_000_000;
const MAX_STYLES = 100_000;
/** Excel's own limits are 1,048,576 rows, 16,384 columns and 32,767 characters in a cell. */
const MAX_ROWS = 2 ** 20;
const MAX_COLUMNS = 2 ** 14;
const MAX_ELEMENT_CHARS = 2 ** 20;
const MAX_DEPTH = 64;

/** Stands for each built-in number format that is not a plain number. A workbook gives only its id. */
function builtInFormat(id: number): string | undefined {
  if (id === 9 || id === 10) return '0%';
  const isDate = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) || (id >= 50 && id <= 58);
  return isDate ? 'yyyy-mm-dd' : undefined;
}

export class Workbook {
  readonly sheets: Sheet[] = [];
  /** Whether dates count from 1904, as in old Mac workbooks. */
  is1904 = false;
  /** The ranges of the last sheet read that merge several rows, by their first row. */
  readonly mergedRows = new Map<number, string>();
  readonly #parts = new Map<string, yauzl.Entry>();
  readonly #strings: string[] = [];
  readonly #formats: (string | undefined)[] = [];
  /** Programs that write formulas without calculating them save 0 as the result, and ask for a calculation on load. */
  #needsCalculation = false;

  private constructor(
    private readonly zip: yauzl.ZipFile,
    private readonly slicer: TimeSlicer,
  ) {}

  /** Throws `BadFile`. The unpacked size is checked before anything is unpacked. */
  static async open(bytes: Buffer, slicer: TimeSlicer): Promise<Workbook> {
    const workbook = new Workbook(await yauzl.fromBufferPromise(bytes).catch(damaged), slicer);
    await workbook.#listParts().catch(damaged);
    await workbook.#readIndex();
    return workbook;
  }

  /** Yields the rows that are not blank. */
  async *rows({ path }: Sheet): AsyncGenerator<SheetRow> {
    const ready: SheetRow[] = [];
    let cells = new Map<number, SheetCell>();
    let [row, rowCount, column] = [0, 0, 0];
    let content: { text?: string; formula?: string } = {};
    this.mergedRows.clear();
    const visit: Visitor = (name, attributes, text, parents) => {
      if (name === 'v' || isStringText(name, parents)) content.text = joined(content.text ?? '', text);
      else if (name === 'f') content.formula = text;
      else if (name === 'c') {
        column = columnNumber(attributes.r) || column + 1;
        const cell = this.#cell(attributes, content);
        if (cell && column <= MAX_COLUMNS) cells.set(column, cell);
        content = {};
      } else if (name === 'row') {
        if (++rowCount > MAX_ROWS) throw new LargeFile(`${MAX_ROWS.toLocaleString('en-US')} rows, with blank ones,`);
        row = Number.parseInt(attributes.r ?? '', 10) || row + 1;
        if (cells.size > 0) ready.push({ number: row, cells });
        cells = new Map();
        column = 0;
      } else if (name === 'mergeCell' && this.mergedRows.size < 100) {
        const [range, first, last] = /^[A-Z]+(\d+):[A-Z]+(\d+)$/.exec(attributes.ref ?? '') ?? [];
        if (range && first !== last) this.mergedRows.set(Number(first), range);
      }
    };
    for await (const _ of this.#scan(path, visit)) yield* ready.splice(0);
  }

  #cell(
    { t: type = 'n', s: style }: Attributes,
    { text, formula }: { text?: string; formula?: string },
  ): SheetCell | undefined {
    const hasNoResult = type === 'n' && (!text || (text === '0' && this.#needsCalculation));
    if (formula !== undefined && hasNoResult) return { value: `=${formula}`, uncalculated: true };
    if (!text) return undefined;
    if (type === 'b') return { value: text === '1' ? 'TRUE' : 'FALSE' };
    if (type === 'n' && Number.isFinite(Number(text)))
      return { value: Number(text), format: this.#formats[Number(style ?? 0)] };
    const value = type === 's' ? this.#strings[Number(text)] : unescaped(text);
    if (value === undefined) damaged('a cell refers to text that is missing');
    return value.trim() === '' ? undefined : { value };
  }

  async #listParts(): Promise<void> {
    if (this.zip.entryCount > MAX_PARTS) throw new LargeFile(`${MAX_PARTS} parts in its workbook`);
    let bytes = 0;
    for await (const entry of this.zip.eachEntry()) {
      bytes += entry.uncompressedSize;
      if (bytes > LIMITS.catalogueBytes) throw new LargeFile(`${LIMITS.catalogueBytes / 2 ** 20} MB, once unpacked,`);
      this.#parts.set(entry.fileName.toLowerCase(), entry);
    }
  }

  async #readIndex(): Promise<void> {
    const main = [...this.#parts.keys()].find((path) => /^[^/]+\/workbook\d*\.xml$/.test(path));
    if (!main) throw new BadFile('is a zip file, but not an Excel workbook. Save the sheet as .xlsx or CSV.');
    const folder = posix.dirname(main);
    const paths = new Map<string | undefined, string>();
    await this.#read(`${folder}/_rels/${posix.basename(main)}.rels`, (name, { Id, Type = '', Target = '' }) => {
      if (name !== 'Relationship' || paths.size > MAX_PARTS) return;
      const kind = posix.basename(Type);
      paths.set(kind === 'worksheet' ? Id : kind, posix.resolve('/', folder, Target).slice(1).toLowerCase());
    });
    await this.#read(main, (name, attributes) => {
      if (name === 'workbookPr') this.is1904 ||= isTrue(attributes.date1904);
      if (name === 'calcPr') this.#needsCalculation = isTrue(attributes.fullCalcOnLoad);
      const path = name === 'sheet' && paths.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1]);
      if (!path || this.sheets.some((sheet) => sheet.path === path)) return;
      this.sheets.push({ name: attributes.name ?? '', path, hidden: /hidden/i.test(attributes.state ?? '') });
    });

    const codes = new Map<number, string | undefined>();
    await this.#read(paths.get('styles'), (name, { numFmtId, formatCode }, _text, parents) => {
      const id = Number(numFmtId);
      if (this.#formats.length + codes.size > MAX_STYLES) damaged('it has too many cell styles');
      if (name === 'numFmt' && parents.at(-1) === 'numFmts') codes.set(id, formatCode?.slice(0, 255));
      if (name === 'xf' && parents.at(-1) === 'cellXfs') this.#formats.push(codes.get(id) ?? builtInFormat(id));
    });

    let string = '';
    await this.#read(paths.get('sharedStrings'), (name, _attributes, text, parents) => {
      if (isStringText(name, parents)) string = joined(string, text);
      if (name !== 'si') return;
      if (this.#strings.push(unescaped(string)) > MAX_STRINGS) throw new LargeFile('5 million different texts');
      string = '';
    });
  }

  async #read(path: string | undefined, visit: Visitor): Promise<void> {
    if (path !== undefined) for await (const _ of this.#scan(path, visit));
  }

  /** Parses one part, and yields after each chunk. yauzl fails as soon as a part outgrows the size that it declares. */
  async *#scan(path: string, visit: Visitor): AsyncGenerator<void> {
    const entry = this.#parts.get(path) ?? damaged('a part of it is missing');
    const parser = new SaxesParser({ position: false, xmlns: false });
    const parents: string[] = [];
    let text = '';
    let charsSinceTag = 0;
    parser.on('text', (more) => (text += more));
    parser.on('cdata', (more) => (text += more));
    parser.on('opentag', ({ name }) => {
      if (parents.push(name.slice(name.indexOf(':') + 1)) > MAX_DEPTH) damaged('its XML nests too deeply');
      [text, charsSinceTag] = ['', 0];
    });
    parser.on('closetag', ({ attributes }) => visit(parents.pop()!, attributes, text, parents));

    const decoder = new TextDecoder();
    const stream = await this.zip.openReadStreamPromise(entry).catch(damaged);
    for await (const chunk of slices(stream)) {
      const xml = decoder.decode(chunk, { stream: true });
      charsSinceTag += xml.length;
      if (charsSinceTag > MAX_ELEMENT_CHARS) throw longCell();
      try {
        parser.write(xml);
      } catch (error) {
        damaged(error);
      }
      yield;
      if (this.slicer.isDue()) await this.slicer.yield();
    }
    if (parents.length > 0) damaged('a part of it is cut short');
  }
}

/** A part that is stored without compression may arrive in large chunks. */
async function* slices(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of stream)
      for (let at = 0; at < chunk.length; at += 2 ** 14) yield chunk.subarray(at, at + 2 ** 14);
  } catch (error) {
    damaged(
      messageOf(error).startsWith('too many bytes') ? 'a part is larger, once unpacked, than it declares' : error,
    );
  }
}

function damaged(cause: unknown): never {
  if (cause instanceof BadFile) throw cause;
  throw new BadFile(`the workbook is damaged (${messageOf(cause).slice(0, 100)}). Save it again as .xlsx or CSV.`);
}

function longCell(): BadFile {
  return new LargeFile('1 MB in a cell');
}

function joined(text: string, more: string): string {
  if (text.length + more.length > MAX_ELEMENT_CHARS) throw longCell();
  return text + more;
}

/** `rPh` holds the pronunciation of Japanese text, which is not part of it. */
function isStringText(name: string, parents: readonly string[]): boolean {
  return name === 't' && parents.at(-1) !== 'rPh';
}

/** Control characters, which XML forbids, are written as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

function isTrue(attribute?: string): boolean {
  return attribute === '1' || attribute === 'true';
}

/** Returns the column of a reference such as `AB12`, or 0 if there is none. */
function columnNumber(reference = ''): number {
  let column = 0;
  for (let at = 0; at < 3 && reference.charCodeAt(at) >= 65; at++)
    column = column * 26 + (reference.charCodeAt(at) & 31);
  return column;
}
