import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { inSlices } from './slices.js';

/**
 * Converts a vector to one byte per dimension. A cosine depends only on direction, so each is scaled to the full range.
 */
export function quantize(values: ArrayLike<number>): Int8Array {
  let largest = 0;
  for (let at = 0; at < values.length; at++) largest = Math.max(largest, Math.abs(values[at]!));
  return Int8Array.from(values, (value) => Math.round((127 * value) / (largest || 1)));
}

/**
 * Returns each vector's similarity to the query: 1 for the closest, and 0 for the average and below. A fixed threshold
 * would not work, because the cosine of unrelated texts differs too much between models.
 */
export async function closeness(query: Int8Array, vectors: readonly Int8Array[]): Promise<Float32Array> {
  const cosines = new Float32Array(vectors.length);
  let sum = 0;
  let best = -Infinity;
  await inSlices(vectors.length, (document) => {
    const vector = vectors[document]!;
    let dot = 0;
    let squares = 0;
    for (let at = 0; at < query.length; at++) {
      dot += query[at]! * vector[at]!;
      squares += vector[at]! * vector[at]!;
    }
    cosines[document] = dot / (Math.sqrt(squares) || 1);
    sum += cosines[document];
    best = Math.max(best, cosines[document]);
  });
  const mean = sum / vectors.length;
  return cosines.map((cosine) => (best > mean ? Math.max(0, (cosine - mean) / (best - mean)) : 1));
}

// A vector file holds the number of dimensions in four bytes, followed by a digest and a vector for each text.
const HEADER_BYTES = 4;
const DIGEST_BYTES = 16;
const RECORDS_PER_WRITE = 1000;

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest().toString('hex', 0, DIGEST_BYTES);
}

/** Returns the vectors by the digest of their text. A missing or corrupt file counts as an empty cache. */
export async function readVectors(path: string): Promise<Map<string, Int8Array>> {
  const vectors = new Map<string, Int8Array>();
  const bytes = await readFile(path).catch(() => Buffer.alloc(0));
  const dimensions = bytes.length < HEADER_BYTES ? 0 : bytes.readUInt32LE();
  const count = (bytes.length - HEADER_BYTES) / (DIGEST_BYTES + dimensions);
  if (dimensions === 0 || !Number.isInteger(count)) return vectors;
  await inSlices(count, (record) => {
    const start = HEADER_BYTES + record * (DIGEST_BYTES + dimensions);
    const vector = new Int8Array(bytes.buffer, bytes.byteOffset + start + DIGEST_BYTES, dimensions);
    vectors.set(bytes.toString('hex', start, start + DIGEST_BYTES), vector);
  });
  return vectors;
}

/** Replaces the file atomically, so that another process never reads half of it. */
export async function writeVectors(path: string, vectors: ReadonlyMap<string, Int8Array>): Promise<void> {
  const temporary = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(temporary, blocksOf(vectors));
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

function* blocksOf(vectors: ReadonlyMap<string, Int8Array>): Generator<Buffer> {
  const [first] = vectors.values();
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(first?.length ?? 0);
  const parts: Uint8Array[] = [header];
  for (const [digest, vector] of vectors) {
    parts.push(Buffer.from(digest, 'hex'), new Uint8Array(vector.buffer, vector.byteOffset, vector.length));
    if (parts.length > 2 * RECORDS_PER_WRITE) yield Buffer.concat(parts.splice(0));
  }
  yield Buffer.concat(parts);
}
