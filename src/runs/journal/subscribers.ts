import type { JournalEvent } from './events.js';
import type { LiveEvent } from '../engine/context.js';
import type { ServiceError } from '../../errors.js';

export type News =
  /** The journal grew. With no `events`, or after a gap, the follower reads them itself. */
  | { kind: 'stored'; afterSeq?: number; events?: readonly JournalEvent[] }
  /** `afterSeq` places it among the stored events. */
  | { kind: 'live'; afterSeq: number; run: number; event: LiveEvent }
  /** Nothing more will come for now. */
  | { kind: 'interrupted'; error: ServiceError };

type Listener = (news: News) => void;

/** How the other replicas learn of what is told and followed here. */
interface Link {
  onNews(rootId: string, news: News): void;
  onFollow(rootId: string): void;
}

/** Who in this process is following which root run. */
export class Followers {
  readonly #listeners = new Map<string, Set<Listener>>();
  #closed: News | undefined;
  #link: Link | undefined;

  link(link: Link): void {
    this.#link = link;
  }

  followed(): string[] {
    return [...this.#listeners.keys()];
  }

  /** Returns the way to stop. */
  add(rootId: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(rootId) ?? new Set();
    this.#listeners.set(rootId, listeners.add(listener));
    this.#link?.onFollow(rootId);
    if (this.#closed) listener(this.#closed);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(rootId);
    };
  }

  tell(rootId: string, news: News): void {
    this.#link?.onNews(rootId, news);
    this.tellHere(rootId, news);
  }

  tellHere(rootId: string, news: News): void {
    for (const listener of this.#listeners.get(rootId) ?? []) listener(news);
  }

  close(error: ServiceError): void {
    this.#closed = { kind: 'interrupted', error };
    for (const rootId of this.#listeners.keys()) this.tell(rootId, this.#closed);
  }
}
