import { inSlices, TimeSlicer } from './slices.js';

const K1 = 1.2;
const B = 0.75;
/** Counts are stored in a byte, in steps of 1/8. BM25 saturates well before the maximum of 32. */
const COUNT_STEPS = 8;
const FULL_IMPACT = 255;
const BLOCK = 1 << 16;
/** The share that a document scores from a clause's alternatives other than its best one. */
const RUNNER_UP_SHARE = 0.15;

/** Passes each of a document's terms to `add`, with how much it counts, and returns the document's length. */
export type Describe<T> = (document: T, add: (term: string, count: number) => void) => number;

/** Alternative terms for one idea. A document scores mainly by the best of them, so synonyms do not add up. */
export type Clause = readonly { term: string; weight: number }[];

/** An immutable BM25 index, which takes five bytes per term per document. Documents are identified by position. */
export class TextIndex {
  /** All zeros between clauses, so concurrent queries can share it. */
  private scratch?: Float32Array;

  private constructor(
    readonly size: number,
    private readonly termIds: ReadonlyMap<string, number>,
    /** Term `t` owns `starts[t]` up to `starts[t + 1]` of `documents` (ascending) and `impacts`. */
    private readonly starts: Uint32Array,
    private readonly documents: Uint32Array,
    private readonly impacts: Uint8Array,
  ) {}

  static async build<T>(sources: readonly T[], describe: Describe<T>): Promise<TextIndex> {
    const builder = new IndexBuilder();
    const slicer = new TimeSlicer();
    for (const source of sources) {
      builder.endDocument(describe(source, builder.add));
      if (slicer.isDue()) await slicer.yield();
    }

    const starts = new Uint32Array(builder.termIds.size + 1);
    builder.frequencies.forEach((frequency, term) => (starts[term + 1] = starts[term]! + frequency));
    const documents = new Uint32Array(builder.entries);
    const impacts = new Uint8Array(builder.entries);
    const next = starts.slice();
    const meanLength = builder.lengths.reduce((sum, length) => sum + length, 0) / sources.length || 1;
    let entry = 0;
    await inSlices(sources.length, (document) => {
      const damping = K1 * (1 - B + (B * builder.lengths[document]!) / meanLength);
      for (; entry < builder.ends[document]!; entry++) {
        const block = builder.blocks[Math.floor(entry / BLOCK)]!;
        const packed = block[entry % BLOCK]!;
        const count = (packed % 256) / COUNT_STEPS;
        const position = next[packed >>> 8]!++;
        documents[position] = document;
        impacts[position] = Math.ceil((FULL_IMPACT * count) / (count + damping));
      }
    });
    return new TextIndex(sources.length, builder.termIds, starts, documents, impacts);
  }

  /** Returns the documents that contain the term, in ascending order. */
  having(term: string): Uint32Array {
    const id = this.termIds.get(term);
    return id === undefined ? NO_DOCUMENTS : this.documents.subarray(this.starts[id], this.starts[id + 1]);
  }

  /** BM25's inverse document frequency, scaled so that a term of a single document has 1 in an index of any size. */
  rarity(term: string): number {
    const idf = (frequency: number): number => Math.log(1 + (this.size - frequency + 0.5) / (frequency + 0.5));
    return idf(Math.max(1, this.having(term).length)) / idf(1);
  }

  /** Returns the term's BM25 frequency component in the document, from 0 (absent) to 1. */
  strength(term: string, document: number): number {
    const id = this.termIds.get(term);
    if (id === undefined) return 0;
    let low = this.starts[id]!;
    let high = this.starts[id + 1]!;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const found = this.documents[middle]!;
      if (found === document) return this.impacts[middle]! / FULL_IMPACT;
      if (found < document) low = middle + 1;
      else high = middle;
    }
    return 0;
  }

  /** Returns every document's plain BM25 score for the terms. */
  search(terms: readonly string[]): Float32Array {
    const scores = new Float32Array(this.size);
    for (const term of new Set(terms)) this.addTerm(term, this.rarity(term), scores);
    return scores;
  }

  /** Returns every document's score: the sum of weight times strength over the clauses. It works in time slices. */
  async score(clauses: readonly Clause[]): Promise<Float32Array> {
    const scores = new Float32Array(this.size);
    const best = (this.scratch ??= new Float32Array(this.size));
    const slicer = new TimeSlicer();
    for (const clause of clauses) {
      if (clause.length === 1) {
        this.addTerm(clause[0]!.term, clause[0]!.weight, scores);
      } else if (clause.length > 1) {
        for (const { term, weight } of clause) this.addAlternative(term, weight, scores, best);
        best.fill(0);
      }
      if (slicer.isDue()) await slicer.yield();
    }
    return scores;
  }

  private addTerm(term: string, weight: number, scores: Float32Array): void {
    const { documents, impacts, starts } = this;
    const id = this.termIds.get(term);
    if (id === undefined) return;
    const unit = weight / FULL_IMPACT;
    for (let position = starts[id]!, end = starts[id + 1]!; position < end; position++) {
      scores[documents[position]!]! += unit * impacts[position]!;
    }
  }

  /** `best` holds each document's highest value among the clause's earlier alternatives. */
  private addAlternative(term: string, weight: number, scores: Float32Array, best: Float32Array): void {
    const { documents, impacts, starts } = this;
    const id = this.termIds.get(term);
    if (id === undefined) return;
    const unit = weight / FULL_IMPACT;
    for (let position = starts[id]!, end = starts[id + 1]!; position < end; position++) {
      const document = documents[position]!;
      const value = unit * impacts[position]!;
      const before = best[document]!;
      const after = value > before ? value : before;
      best[document] = after;
      scores[document]! += RUNNER_UP_SHARE * value + (1 - RUNNER_UP_SHARE) * (after - before);
    }
  }
}

const NO_DOCUMENTS = new Uint32Array(0);
/** A term's id shares 32 bits with its count. */
const MAX_TERMS = 2 ** 24 - 1;

/** Collects the terms of each document, before they are regrouped by term. */
class IndexBuilder {
  readonly termIds = new Map<string, number>();
  readonly frequencies: number[] = [];
  readonly lengths: number[] = [];
  readonly ends: number[] = [];
  /** Stored in blocks, because doubling one array would briefly need three times the memory. */
  readonly blocks: Uint32Array[] = [];
  entries = 0;
  private readonly counts: number[] = [];
  private current: number[] = [];

  readonly add = (term: string, count: number): void => {
    let id = this.termIds.get(term);
    if (id === undefined) {
      id = this.termIds.size;
      if (id === MAX_TERMS) return;
      this.termIds.set(term, id);
      this.frequencies.push(0);
      this.counts.push(0);
    }
    if (this.counts[id] === 0) this.current.push(id);
    this.counts[id]! += Math.max(1, Math.round(count * COUNT_STEPS));
  };

  endDocument(length: number): void {
    for (const id of this.current) {
      if (this.entries % BLOCK === 0) this.blocks.push(new Uint32Array(BLOCK));
      this.blocks[this.blocks.length - 1]![this.entries++ % BLOCK] = id * 256 + Math.min(255, this.counts[id]!);
      this.frequencies[id]!++;
      this.counts[id] = 0;
    }
    this.current = [];
    this.lengths.push(length);
    this.ends.push(this.entries);
  }
}

interface Hit {
  document: number;
  score: number;
}

/**
 * Returns the best documents with a positive score, best first, with ties in document order. `factor` scales a score by
 * 0 to 1, and is called only for documents that could still make the list.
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
