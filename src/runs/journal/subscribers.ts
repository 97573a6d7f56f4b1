import type { ServiceError } from '../../errors.js';
import type { JournalEvent, LiveEvent } from './events.js';

export type Notification =
  /** The journal has grown. Without `events`, or after a gap, the subscriber reads them from the store. */
  | { kind: 'stored'; afterSeq?: number; events?: readonly JournalEvent[] }
  /** `afterSeq` is the event's position among the stored events. */
  | { kind: 'live'; afterSeq: number; run: number; event: LiveEvent }
  /** Nothing more will come for now. */
  | { kind: 'interrupted'; error: ServiceError };

type Listener = (notification: Notification) => void;

/** Delivers notifications about root runs to their subscribers in this process. */
export class Subscribers {
  readonly #listeners = new Map<string, Set<Listener>>();
  /** Set once the service has stopped. */
  closed: Notification | undefined;
  /** Lets the other replicas learn what is published and subscribed to here. */
  relay: { onPublish(rootId: string, notification: Notification): void; onSubscribe(rootId: string): void } | undefined;

  runIds(): string[] {
    return [...this.#listeners.keys()];
  }

  /** Returns a function that unsubscribes. */
  subscribe(rootId: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(rootId) ?? new Set();
    this.#listeners.set(rootId, listeners.add(listener));
    this.relay?.onSubscribe(rootId);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(rootId);
    };
  }

  publish(rootId: string, notification: Notification): void {
    this.relay?.onPublish(rootId, notification);
    this.publishLocally(rootId, notification);
  }

  publishLocally(rootId: string, notification: Notification): void {
    for (const listener of this.#listeners.get(rootId) ?? []) listener(notification);
  }

  close(error: ServiceError): void {
    this.closed = { kind: 'interrupted', error };
    for (const rootId of this.#listeners.keys()) this.publishLocally(rootId, this.closed);
  }
}
