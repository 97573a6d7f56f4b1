export interface Hit {
  document: number;
  score: number;
}

/**
 * The best documents with a positive score, best first, and the earlier document first in a tie. `factor` scales a
 * score by 0 to 1, and is asked only about documents that could still make the list.
 */
export function topHits(scores: Float32Array, limit: number, factor: (document: number) => number = () => 1): Hit[] {
  const hits: Hit[] = [];
  let floor = 0;
  const trim = (): void => {
    hits.sort((a, b) => b.score - a.score || a.document - b.document);
    if (hits.length < limit) return;
    hits.length = limit;
    floor = hits[limit - 1]?.score ?? Infinity;
  };
  for (let document = 0; document < scores.length; document++) {
    const ceiling = scores[document]!;
    if (ceiling <= floor) continue;
    const score = ceiling * factor(document);
    if (score > floor && hits.push({ document, score }) >= 2 * limit) trim();
  }
  trim();
  return hits;
}
