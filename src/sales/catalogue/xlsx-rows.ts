import { LIMITS } from '../../schemas/limits.js';
import type { TimeSlicer } from '../../search/slices.js';
import { quote } from '../text.js';
import {
  AMOUNTS,
  BadFile,
  type Cell,
  type Column,
  columnFor,
  HEADER_SEARCH_ROWS,
  headerScore,
  LargeFile,
  type RowSource,
} from './columns.js';
import { currencyOf, DAY_MS, SERIAL_EPOCH } from './values.js';
import { type Sheet, type SheetCell, Workbook } from './workbook.js';

interface Table {
  sheet: Sheet;
  headerRow: number;
  columns: Map<number, Column>;
  score: number;
}

const CATALOGUE_SHEET = /^(products?|catalog(ue)?|inventory|rate ?card)$/i;
const NO_HEADING = columnFor('');
const SHEETS_NAMED = 10;
const DAYS_1900_TO_1904 = 1462;

/** Yields the rows below the header of the sheet that holds the catalogue, as the same sheet saved as CSV would. */
export async function* xlsxRows(bytes: Buffer, slicer: TimeSlicer): RowSource {
  const workbook = await Workbook.open(bytes, slicer);
  const [table, ...others] = await findTables(workbook, slicer);
  if (!table) {
    throw new BadFile(
      `no visible sheet has a header with a 'name' column in its first ${HEADER_SEARCH_ROWS} rows. Add one.`,
    );
  }
  const { sheet, headerRow, columns } = table;
  if (others.length > 0) {
    const names = others.slice(0, SHEETS_NAMED).map((other) => quote(other.sheet.name));
    yield `Only the sheet ${quote(sheet.name)} is read, and not ${names.join(', ')}. Put all products on one sheet, and name it Products.`;
  }

  // Cells can share one long text, so a small file can still hold too much.
  let chars = 0;
  for await (const { number, cells } of workbook.rows(sheet)) {
    if (number <= headerRow) continue;
    const row: Cell[] = [];
    for (const [index, cell] of cells) {
      if (cell.uncalculated)
        yield 'Some formulas were saved without their values. Open the workbook in a spreadsheet program, and save it again.';
      row.push(readCell(cell, columns.get(index) ?? NO_HEADING, workbook.is1904));
      chars += String(cell.value).length;
    }
    if (chars > LIMITS.catalogueBytes) throw new LargeFile(`${LIMITS.catalogueBytes / 2 ** 20} MB of text`);
    const repeatsHeader =
      row.length === columns.size && row.every(({ column, value }) => column.label === String(value).trim());
    if (!repeatsHeader) yield { row: number, cells: row };
  }
  const merged = [...workbook.mergedRows].find(([row]) => row > headerRow);
  if (merged)
    yield `Merged cells, such as ${merged[1]}, count only for their first row. Unmerge them, and fill in each row.`;
}

/** Returns the visible sheets that have a header: one with a catalogue's name first, then those with the most fields. */
async function findTables(workbook: Workbook, slicer: TimeSlicer): Promise<Table[]> {
  const tables: Table[] = [];
  for (const sheet of workbook.sheets.filter(({ hidden }) => !hidden)) {
    let best: Table | undefined;
    let searched = 0;
    for await (const { number, cells } of workbook.rows(sheet)) {
      const columns = new Map<number, Column>();
      for (const [index, { value }] of cells) {
        columns.set(index, columnFor(String(value).slice(0, 1000)));
        if (slicer.isDue()) await slicer.yield();
      }
      const score = headerScore([...columns.values()]);
      if (score > (best?.score ?? 0)) best = { sheet, headerRow: number, columns, score };
      if (++searched === HEADER_SEARCH_ROWS) break;
    }
    if (best) tables.push(best);
  }
  const isNamed = ({ sheet }: Table): number => Number(CATALOGUE_SHEET.test(sheet.name.trim()));
  return tables.sort((a, b) => isNamed(b) - isNamed(a) || b.score - a.score);
}

/** A number means what its format shows: a date, a percentage, an amount in a currency, or an id with leading zeros. */
function readCell({ value, format = '' }: SheetCell, column: Column, is1904: boolean): Cell {
  if (typeof value === 'string') return { column, value };
  const placeholders = format.replace(/"[^"]*"|\[[^\]]*\]|[\\_*].|general/gi, '');
  const date = /[dmyhs]/i.test(placeholders) && dateText(value + (is1904 ? DAYS_1900_TO_1904 : 0));
  if (date) return { column, value: date };
  if (placeholders.includes('%')) return { column, value: `${rounded(value * 100)}%` };
  if (!AMOUNTS.includes(column.field)) {
    return { column, value: String(rounded(value)).padStart(/^0+$/.test(format) ? format.length : 0, '0') };
  }
  // An amount stays a number, because as text 1.234 would be ambiguous.
  const currency = column.currency ?? currencyIn(format);
  return { column: currency ? { ...column, currency } : column, value: rounded(value) };
}

/** A spreadsheet shows 15 digits, which hides the error in a result such as 0.1 + 0.2. */
function rounded(value: number): number {
  return Number.isSafeInteger(value) ? value : Number(value.toPrecision(15));
}

function dateText(serial: number): string | undefined {
  const date = new Date(SERIAL_EPOCH + Math.round((serial * DAY_MS) / 1000) * 1000);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace(/(T00:00:00)?\.000Z$/, '');
}

/** Finds the currency in a number format such as `[$€-407] 0.00`, `0.00 "CHF"` or `\£0.00`. */
function currencyIn(format: string): string | undefined {
  const shown = format.replace(/\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]/g, '$1');
  return shown.match(/[A-Z]{0,2}\p{Sc}|\p{L}+/gu)?.find((mark) => currencyOf(mark));
}
