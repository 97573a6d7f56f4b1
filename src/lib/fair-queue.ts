/** A set that gives up its oldest item in constant time. */
class Line<T> {
  readonly items = new Set<T>();
  /** Made once, because a new iterator would step over the gap left by every deleted item. */
  #cursor?: Iterator<T>;

  /** The line must not be empty: an iterator that has ended does not see later items. */
  shift(): T {
    const item = (this.#cursor ??= this.items.values()).next().value as T;
    this.delete(item);
    return item;
  }

  delete(item: T): void {
    this.items.delete(item);
    if (this.items.size === 0) this.#cursor = undefined;
  }
}

/** A queue that serves owners in turn, one item each, and each owner's items in the order in which they were added. */
export class FairQueue<T> {
  readonly #turns = new Line<string>();
  readonly #lines = new Map<string, Line<T>>();
  readonly #ownerOf = new Map<T, string>();

  get size(): number {
    return this.#ownerOf.size;
  }

  sizeOf(owner: string): number {
    return this.#lines.get(owner)?.items.size ?? 0;
  }

  has(item: T): boolean {
    return this.#ownerOf.has(item);
  }

  /** An item that is already queued keeps its place. */
  add(owner: string, item: T): void {
    if (this.has(item)) return;
    const line = this.#lines.get(owner) ?? new Line<T>();
    line.items.add(item);
    this.#lines.set(owner, line);
    this.#turns.items.add(owner);
    this.#ownerOf.set(item, owner);
  }

  /** Removes and returns the next item. An owner that `mayServe` rejects misses its turn, at the cost of one step. */
  shift(mayServe: (owner: string) => boolean = () => true): T | undefined {
    for (let left = this.#lines.size; left > 0; left -= 1) {
      const owner = this.#turns.shift();
      this.#turns.items.add(owner);
      if (!mayServe(owner)) continue;
      const item = this.#lines.get(owner)?.shift() as T;
      this.delete(item);
      return item;
    }
    return undefined;
  }

  delete(item: T): boolean {
    const owner = this.#ownerOf.get(item);
    if (owner === undefined) return false;
    this.#ownerOf.delete(item);
    this.#lines.get(owner)?.delete(item);
    if (this.sizeOf(owner) === 0) {
      this.#lines.delete(owner);
      this.#turns.delete(owner);
    }
    return true;
  }

  /** Yields every item, oldest first. Items may be deleted meanwhile. */
  [Symbol.iterator](): Iterator<T> {
    return this.#ownerOf.keys();
  }
}
