import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { FileRef } from '../../config/files/folder.js';
import { ServiceError } from '../../errors.js';
import { LIMITS } from '../../schemas/limits.js';
import type { RowProblem } from '../../schemas/sales.js';
import { Pace } from '../../search/slices.js';
import type { Product } from '../product.js';
import { BadFile, type Row } from './columns.js';
import { csvRows } from './csv-rows.js';
import { jsonRows } from './json-rows.js';
import { ProductReader } from './product-reader.js';

export interface Catalogue {
  products: Product[];
  skipped: RowProblem[];
  warnings: string[];
}

interface Entry {
  row: number;
  product: Product;
}

const WARNINGS_KEPT = 20;
const DERIVED_ID_CHARS = 80;

/** Reads a CSV or JSON catalogue without stalling other work. Throws `agent_config_error` when no row can be trusted. */
export async function loadCatalogue(
  file: FileRef,
  defaults: { currency: string },
  signal?: AbortSignal,
): Promise<Catalogue> {
  const pace = new Pace(signal);
  try {
    const bytes = await readAsUtf8(file, signal);
    const rows = /\.json$/i.test(file.label) ? jsonRows(new TextDecoder().decode(bytes), pace) : csvRows(bytes);
    return await collect(rows, defaults.currency, pace);
  } catch (error) {
    if (!(error instanceof BadFile)) throw error;
    const place = error.line === undefined ? file.label : `${file.label}:${error.line}`;
    throw new ServiceError('agent_config_error', `${place}: ${error.message}`);
  }
}

async function readAsUtf8(file: FileRef, signal?: AbortSignal): Promise<Buffer> {
  if (file.size > LIMITS.catalogueBytes) {
    throw new BadFile(`a catalogue may have ${LIMITS.catalogueBytes / 2 ** 20} MB at most. Split it between tenants.`);
  }
  const bytes = await readFile(file.path, { signal }).catch((error: NodeJS.ErrnoException) => {
    signal?.throwIfAborted();
    throw new BadFile(`cannot be read (${error.code}). Check that it is a file which the service may read.`);
  });
  // Excel's plain "CSV" is Windows-1252. Its UTF-16 has a byte-order mark, which overrules this argument.
  return isUtf8(bytes) ? bytes : Buffer.from(legacyHookDecode(bytes, 'windows-1252'));
}

async function collect(rows: AsyncIterable<Row | RowProblem>, currency: string, pace: Pace): Promise<Catalogue> {
  const entries: Entry[] = [];
  const skipped: RowProblem[] = [];
  const warnings = new Map<string, number>();
  const reader = new ProductReader(currency, (row, message) => {
    if (warnings.size < WARNINGS_KEPT && !warnings.has(message)) warnings.set(message, row);
  });

  // A row with 1.234 or 01/02/2030 waits until the others have shown how this file writes numbers and dates.
  const unsettled: Row[] = [];
  let count = 0;
  for await (const row of rows) {
    if (++count > LIMITS.catalogueProducts) {
      const most = LIMITS.catalogueProducts.toLocaleString('en-US');
      throw new BadFile(`a catalogue may have ${most} products at most. Split it between tenants.`);
    }

    if (!('cells' in row)) skipped.push(row);
    else if (!read(row)) unsettled.push(row);
    if (pace.due()) await pace.rest();
  }
  reader.notation.settle();
  for (const row of unsettled) {
    read(row);
    if (pace.due()) await pace.rest();
  }

  function read(row: Row): boolean {
    const result = reader.read(row);
    if (result === 'unsettled') return false;
    if ('message' in result) skipped.push(result);
    else entries.push({ row: row.row, product: result });
    return true;
  }

  entries.sort((a, b) => a.row - b.row);
  await deriveMissingIds(entries, pace);
  const products = await dropRepeatedIds(entries, skipped, pace);
  return {
    products,
    skipped: skipped.sort((a, b) => a.row - b.row),
    warnings: [...warnings].map(([message, row]) => `Row ${row}: ${message}`),
  };
}

/** Products whose names give one id are told apart by their content, so that sorting the sheet swaps no ids. */
async function deriveMissingIds(entries: readonly Entry[], pace: Pace): Promise<void> {
  const derived: Product[] = [];
  const uses = new Map<string, number>();
  for (const { product } of entries) {
    if (product.id === '') {
      product.id = idFromName(product.name);
      derived.push(product);
    }
    uses.set(product.id, (uses.get(product.id) ?? 0) + 1);
    if (pace.due()) await pace.rest();
  }
  for (const product of derived) {
    if (uses.get(product.id) !== 1) product.id += `_${digest(JSON.stringify(product))}`;
    if (pace.due()) await pace.rest();
  }
}

function idFromName(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  return words ? Array.from(words.join('_')).slice(0, DERIVED_ID_CHARS).join('') : digest(name);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

async function dropRepeatedIds(entries: readonly Entry[], skipped: RowProblem[], pace: Pace): Promise<Product[]> {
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
    if (pace.due()) await pace.rest();
  }
  return products;
}
