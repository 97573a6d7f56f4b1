import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { FileRef } from '../../config/files/folder.js';
import { ServiceError } from '../../errors.js';
import { LIMITS } from '../../schemas/limits.js';
import type { RowProblem } from '../../schemas/sales.js';
import { TimeSlicer } from '../../search/slices.js';
import type { Product } from '../product.js';
import { BadFile, LargeFile, type Row, type RowSource } from './columns.js';
import { csvRows, findHeader } from './csv-rows.js';
import { warningsAbout } from './warnings.js';
import { jsonRows } from './json-rows.js';
import { ProductReader } from './product-reader.js';

export interface Catalogue {
  products: Product[];
  skipped: RowProblem[];
  warnings: string[];
}

interface CatalogueFile extends Pick<FileRef, 'path' | 'label' | 'size'> {
  /** The most that one row may hold. A row is read in one step, so a huge one blocks other requests. */
  rowBytes?: number;
}

type FileType = 'csv' | 'json' | 'xlsx';

interface Entry {
  row: number;
  product: Product;
}

const ZIP = '504b0304';
const COMPOUND_FILE = 'd0cf11e0';
/** A sheet's title may also begin with a bracket, as in `[Draft] Rates`. */
const JSON_START = /^\s*(\{\s*["}]|\[\s*([{["\]]|(null|true|false|-?[\d.]+)\s*,))/;

const WARNINGS_KEPT = 20;
const DERIVED_ID_CHARS = 80;

/** Reads a catalogue without blocking other work. Throws `agent_config_error` if the whole file is unusable. */
export async function loadCatalogue(
  file: CatalogueFile,
  defaults: { currency: string },
  signal?: AbortSignal,
): Promise<Catalogue & { type: FileType }> {
  const slicer = new TimeSlicer(signal);
  try {
    if (file.size > LIMITS.catalogueBytes) throw new LargeFile();
    const bytes = await readFile(file.path, { signal }).catch((error: NodeJS.ErrnoException) => {
      signal?.throwIfAborted();
      throw new BadFile(`cannot be read (${error.code}). Check that it is a file which the service may read.`);
    });
    const { type, rows } = await rowsOf(bytes, file, slicer);
    return { type, ...(await collect(rows, defaults.currency, slicer)) };
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    const place = error.line === undefined ? file.label : `${file.label}:${error.line}`;
    throw new ServiceError('agent_config_error', `${place}: ${error.message}`, { cause: error });
  }
}

/**
 * Chooses the reader by the file's content, because an upload's media type is often wrong, and because an upload that
 * is killed between its two renames leaves the new content under the old name. The name only chooses the error.
 */
async function rowsOf(
  bytes: Buffer,
  { label, rowBytes }: CatalogueFile,
  slicer: TimeSlicer,
): Promise<{ type: FileType; rows: RowSource }> {
  const signature = bytes.toString('hex', 0, 4);
  if (signature === ZIP) {
    const { xlsxRows } = await import('./xlsx-rows.js');
    return { type: 'xlsx', rows: xlsxRows(bytes, slicer) };
  }
  if (signature === COMPOUND_FILE) {
    throw new BadFile('is an .xls workbook, or has a password. Save it as .xlsx with no password.');
  }
  // Excel saves plain "CSV" as Windows-1252. Its UTF-16 files have a byte-order mark, which overrides this argument.
  const utf8 = isUtf8(bytes) ? bytes : Buffer.from(legacyHookDecode(bytes, 'windows-1252'));
  const isJson = JSON_START.test(utf8.toString('utf8', 0, 4096).replace(/\/\/.*|\/\*[^]*?\*\//g, ''));
  const header = isJson ? undefined : findHeader(utf8);
  if (isJson || (!header && label.endsWith('.json'))) {
    return { type: 'json', rows: jsonRows(new TextDecoder().decode(utf8), slicer, rowBytes) };
  }
  return { type: 'csv', rows: csvRows(utf8, header, rowBytes) };
}

async function collect(rows: RowSource, currency: string, slicer: TimeSlicer): Promise<Catalogue> {
  const entries: Entry[] = [];
  const skipped: RowProblem[] = [];
  const warnings = new Map<string, number>();
  const aboutFile = new Set<string>();
  const reader = new ProductReader(currency, (row, message) => {
    if (warnings.size < WARNINGS_KEPT && !warnings.has(message)) warnings.set(message, row);
  });

  // A row with 1.234 or 01/02/2030 is read last, when the other rows have shown how the file writes numbers and dates.
  const ambiguous: Row[] = [];
  let count = 0;
  for await (const row of rows) {
    if (typeof row === 'string') {
      aboutFile.add(row);
      continue;
    }
    if (++count > LIMITS.catalogueProducts) {
      throw new LargeFile(`${LIMITS.catalogueProducts.toLocaleString('en-US')} products`);
    }

    if (!('cells' in row)) skipped.push(row);
    else if (!read(row)) ambiguous.push(row);
    if (slicer.isDue()) await slicer.yield();
  }
  reader.notation.settle();
  for (const row of ambiguous) {
    read(row);
    if (slicer.isDue()) await slicer.yield();
  }

  function read(row: Row): boolean {
    const result = reader.read(row);
    if (result === 'ambiguous') return false;
    if ('message' in result) skipped.push(result);
    else entries.push({ row: row.row, product: result });
    return true;
  }

  entries.sort((a, b) => a.row - b.row);
  const aboutColumns = await warningsAbout(entries, slicer);
  await deriveMissingIds(entries, slicer);
  const products = await dropRepeatedIds(entries, skipped, slicer);
  return {
    products,
    skipped: skipped.sort((a, b) => a.row - b.row),
    warnings: [...aboutFile, ...aboutColumns, ...[...warnings].map(([message, row]) => `Row ${row}: ${message}`)],
  };
}

/**
 * Derives ids from names. Clashing ids get a hash of the product's content, so that sorting the sheet changes no id.
 */
async function deriveMissingIds(entries: readonly Entry[], slicer: TimeSlicer): Promise<void> {
  const derived: Product[] = [];
  const uses = new Map<string, number>();
  for (const { product } of entries) {
    if (product.id === '') {
      product.id = idFromName(product.name);
      derived.push(product);
    }
    uses.set(product.id, (uses.get(product.id) ?? 0) + 1);
    if (slicer.isDue()) await slicer.yield();
  }
  for (const product of derived) {
    if (uses.get(product.id) !== 1) product.id += `_${digest(JSON.stringify(product))}`;
    if (slicer.isDue()) await slicer.yield();
  }
}

function idFromName(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  return words ? Array.from(words.join('_')).slice(0, DERIVED_ID_CHARS).join('') : digest(name);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

async function dropRepeatedIds(
  entries: readonly Entry[],
  skipped: RowProblem[],
  slicer: TimeSlicer,
): Promise<Product[]> {
  const products: Product[] = [];
  const rowOfId = new Map<string, number>();
  for (const { row, product } of entries) {
    const first = rowOfId.get(product.id);
    if (first === undefined) {
      rowOfId.set(product.id, row);
      products.push(product);
    } else {
      const message = `Row ${first} already has the id '${product.id}'. Remove one of them, or give it another id.`;
      skipped.push({ row, field: 'product_id', message });
    }
    if (slicer.isDue()) await slicer.yield();
  }
  return products;
}
