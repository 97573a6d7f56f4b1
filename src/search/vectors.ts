import { inSlices } from './slices.js';

/** A byte for each dimension. Only direction matters to a cosine, so each vector is scaled to use the whole range. */
export function quantize(values: ArrayLike<number>): Int8Array {
  let largest = 0;
  for (let at = 0; at < values.length; at++) largest = Math.max(largest, Math.abs(values[at]!));
  return Int8Array.from(values, (value) => Math.round((127 * value) / (largest || 1)));
}

/**
 * How close each vector is to the query: 1 for the closest, and 0 for the average and below. Models differ too much in
 * what cosine they give to unrelated texts for a fixed threshold to work.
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
