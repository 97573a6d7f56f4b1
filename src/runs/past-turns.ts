import { LRUCache } from 'lru-cache';
import type { PastTurn } from './engine/context.js';
import { RunTree } from './journal/state.js';
import { transcriptOf } from './journal/transcript.js';
import type { Store } from '../store/store.js';
import { parseEvents } from './journal/journal.js';

/** Counted in the journals' text, which is several times the size of what is kept of it. */
const KEPT_CHARS = 32 * 1024 * 1024;
/** A shorter thread is read again in about a millisecond. */
const LONG_THREAD_TURNS = 20;

interface ReadTurn extends PastTurn {
  chars: number;
}

/**
 * The earlier turns of threads, as a model reads them. An ended run never changes, so those of long threads are kept. The
 * database still says which runs a thread has, since retention or another replica may have deleted some.
 */
export class PastTurns {
  /** By thread key, and then by run id. */
  readonly #kept = new LRUCache<string, Map<string, ReadTurn>>({
    maxSize: KEPT_CHARS,
    sizeCalculation: (turns) => [...turns.values()].reduce((sum, turn) => sum + turn.chars, 0),
  });

  constructor(private readonly store: Store) {}

  /** Oldest first, and without the two ends. */
  async between(threadKey: string, afterTurn: number, beforeTurn: number): Promise<PastTurn[]> {
    const kept = this.#kept.get(threadKey);
    const turns = new Map<string, ReadTurn>();
    let knownThrough = afterTurn;
    for (const id of kept ? await this.store.runs.idsInThread(threadKey, afterTurn) : []) {
      const known = kept?.get(id);
      if (!known) break;
      turns.set(id, known);
      knownThrough = known.turn;
    }
    for (const [id, texts] of await this.store.journals.readThread(threadKey, knownThrough)) {
      const { accepted, root } = RunTree.of(parseEvents(texts));
      const chars = texts.reduce((sum, text) => sum + text.length, 0);
      if (accepted.turn < beforeTurn) turns.set(id, { turn: accepted.turn, messages: transcriptOf(root), chars });
    }
    if (turns.size >= LONG_THREAD_TURNS) this.#kept.set(threadKey, turns);
    else this.forget(threadKey);
    return [...turns.values()];
  }

  forget(threadKey: string): void {
    this.#kept.delete(threadKey);
  }
}
