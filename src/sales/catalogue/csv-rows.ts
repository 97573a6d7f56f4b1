import { Readable } from 'node:stream';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseAtOnce } from 'csv-parse/sync';
import type { RowProblem } from '../../schemas/sales.js';
import { TimeSlicer } from '../../search/slices.js';
import { BadFile, type Column, columnFor, HEADER_SEARCH_ROWS, headerScore, type RowSource } from './columns.js';

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_SEARCH_BYTES = 64 * 1024;
const CHUNK_BYTES = 16 * 1024;

const OPTIONS: Options = {
  bom: true,
  ltrim: true,
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  // Accepts a bare quote inside a cell, as in `55" screens`.
  relax_quotes: true,
};

interface Header {
  delimiter: string;
  row: number;
  columns: Column[];
  knownColumns: number;
}

/** Yields the rows below the header, and skips blank ones. */
export async function* csvRows(utf8: Buffer, header: Header | undefined, rowBytes = 0): RowSource {
  if (utf8.length <= HEADER_SEARCH_BYTES && !/[^\s,;|"]/.test(utf8.toString())) return;
  if (!header) {
    throw new BadFile(
      `none of the first ${HEADER_SEARCH_ROWS} rows is a header with a 'name' column. Add one, and save the sheet as CSV or xlsx.`,
    );
  }
  const { columns } = header;
  let row = 0;
  const parser = parse({ ...OPTIONS, delimiter: header.delimiter, max_record_size: rowBytes });
  try {
    for await (const cells of Readable.from(chunks(utf8)).pipe(parser) as AsyncIterable<string[]>) {
      if (++row <= header.row || cells.every((cell) => cell.trim() === '')) continue;
      if (columns.every((column, index) => column.label === cells[index]?.trim())) continue;
      yield (
        misalignment(row, cells, columns) ?? {
          row,
          cells: columns.map((column, index) => ({ column, value: unquoted(cells[index]) })),
        }
      );
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === 'CSV_MAX_RECORD_SIZE') {
      throw new BadFile(
        `a row has over ${rowBytes / 2 ** 20} MB. Shorten it, or close its quote.`,
        parser.info.records + 1,
      );
    }
    const cause = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quote is opened and never closed' : 'a quote is misplaced';
    throw new BadFile(
      `${cause}. Put the whole cell in quotes, and double each quote inside it.`,
      parser.info.records + 1,
    );
  }
}

/** Finds the row that names the most known columns, since a title or a note may come before the header. */
export function findHeader(utf8: Buffer): Header | undefined {
  const start = utf8.toString('utf8', 0, HEADER_SEARCH_BYTES);
  let best: Header | undefined;
  for (const delimiter of DELIMITERS) {
    if (best && !start.includes(delimiter)) continue;
    const options = { ...OPTIONS, delimiter, to: HEADER_SEARCH_ROWS, skip_records_with_error: true };
    for (const [index, cells] of parseAtOnce(start, options).entries()) {
      if (cells.length <= (best?.knownColumns ?? 0)) continue;
      const columns = cells.map(columnFor);
      const knownColumns = headerScore(columns);
      if (knownColumns > (best?.knownColumns ?? 0)) best = { delimiter, row: index + 1, columns, knownColumns };
    }
  }
  return best;
}

/** Reports a row whose cells have shifted into the wrong columns, which could silently produce a wrong price. */
function misalignment(row: number, cells: readonly string[], columns: readonly Column[]): RowProblem | undefined {
  // The parser leaves the opening quote in a cell whose closing quote is missing.
  const unclosed = cells.findIndex((cell) => cell.startsWith('"') && /^"[^"]*[\r\n]/.test(cell));
  if (unclosed >= 0) {
    const message = 'A quote is opened and not closed, so the cell runs into the next rows. Close the quote.';
    return { row, field: columns[unclosed]?.label ?? '', message };
  }
  if (cells.some((cell, index) => index >= columns.length && cell.trim() !== '')) {
    const message = `The row has ${cells.length} cells and the header ${columns.length}. Put quotes around each cell that holds the separator.`;
    return { row, field: '', message };
  }
  return undefined;
}

/** The parser leaves the quotes on a cell when a space follows them, and its `rtrim` would refuse `"Best" in show`. */
function unquoted(cell: string | undefined): string | undefined {
  return cell?.startsWith('"') ? cell.replace(/^"([^"]*)" +$/, '$1') : cell;
}

/** A long cell yields no row for many chunks, so the time slices are kept here too. */
async function* chunks(bytes: Buffer): AsyncGenerator<Buffer> {
  const slicer = new TimeSlicer();
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    yield bytes.subarray(at, at + CHUNK_BYTES);
    if (slicer.isDue()) await slicer.yield();
  }
}
