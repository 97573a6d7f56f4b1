// Streams a run's events. All the readers of one run share one fold of its journal, and one copy of its events.
import { notFound, type ServiceError } from '../../errors.js';
import type { EventFrame } from '../../schemas/run-events.js';
import { StorageError } from '../../store/backend.js';
import { runIdOf } from '../ids.js';
import type { JournalEvent } from './events.js';
import type { Journal } from './journal.js';
import { FrameReader, JournalReader, type Reader, type StoredFrame, type Update } from './readers.js';
import { RunTree } from './tree.js';
import type { Notification, Subscribers } from './subscribers.js';
import { viewEvent, viewInterruption, viewLiveEvent } from './views.js';

/** The event of each wait holds the whole run. Once a replay has listed this many calls so, it omits waits that are over. */
const REPLAYED_CALLS = 2000;

type ReadEvents = (rootId: string, afterSeq: number) => Promise<readonly JournalEvent[]>;

interface FollowOptions {
  afterId: number;
  /** For a reader that joins deltas into the answer, and so must not get only the second half of a message. */
  wholeMessages: boolean;
  signal: AbortSignal;
}

export class Feeds {
  readonly #open = new Map<string, { feed: Feed; users: number; unsubscribe: () => void }>();

  constructor(
    private readonly subscribers: Subscribers,
    private readonly read: ReadEvents,
  ) {}

  /** Returns the current state of a run's tree, or undefined if it does not exist. Later events may change the object. */
  async tree(rootId: string, index: number): Promise<RunTree | undefined> {
    const { feed, release } = this.#acquire(rootId, index);
    try {
      await feed.refresh();
      return feed.tree;
    } finally {
      release();
    }
  }

  /**
   * Yields a run's events, first the stored ones and then new ones as they happen, up to one that ends a stream. If it
   * is cut short, it yields `run.interrupted` and returns the reason. A reader that falls far behind misses deltas, but never a stored event.
   */
  async *follow(
    rootId: string,
    index: number,
    options: FollowOptions,
  ): AsyncGenerator<EventFrame, ServiceError | undefined> {
    const reader = new FrameReader(options.afterId, options.wholeMessages);
    const error = yield* this.#serve(rootId, index, reader, options.signal);
    if (error) yield { event: viewInterruption(runIdOf(rootId, index), error) };
    return error;
  }

  /** Yields a root run's journal, and the deltas of its own model. `local` is the journal, if it is executing here. */
  watch(rootId: string, signal: AbortSignal, local?: Journal): AsyncGenerator<Update, ServiceError | undefined> {
    return this.#serve(rootId, 0, new JournalReader(), signal, local);
  }

  async *#serve<T>(
    rootId: string,
    index: number,
    reader: Reader<T>,
    signal: AbortSignal,
    local?: Journal,
  ): AsyncGenerator<T, ServiceError | undefined> {
    const { feed, release } = this.#acquire(rootId, index);
    signal.addEventListener('abort', reader.wake);
    try {
      feed.add(reader, local);
      if (this.subscribers.closed) feed.notify(this.subscribers.closed);
      while (!signal.aborted) {
        const items = reader.take();
        if (items.length > 0) yield* items;
        else if (reader.outcome) break;
        else await reader.wait();
      }
      return signal.aborted ? undefined : reader.outcome?.();
    } finally {
      signal.removeEventListener('abort', reader.wake);
      feed.remove(reader);
      release();
    }
  }

  #acquire(rootId: string, index: number): { feed: Feed; release: () => void } {
    const key = runIdOf(rootId, index);
    const known = this.#open.get(key);
    const feed = known?.feed ?? new Feed(rootId, index, this.read);
    const entry = known ?? { feed, users: 0, unsubscribe: this.subscribers.subscribe(rootId, feed.notify) };
    this.#open.set(key, entry);
    entry.users++;
    const release = (): void => {
      if (--entry.users > 0) return;
      entry.unsubscribe();
      this.#open.delete(key);
    };
    return { feed, release };
  }
}

/** The shared fold of one run. It handles notifications one at a time, in order. */
class Feed {
  tree: RunTree | undefined;
  /** The events that `tree` has applied. */
  #events: JournalEvent[] = [];
  /** The public events after `#framesFrom`. Earlier ones are not built until a reader asks for them. */
  #frames: StoredFrame[] = [];
  #framesFrom = Infinity;
  readonly #readers = new Set<Reader>();
  /** Readers that get nothing until the fold is known to be up to date. */
  readonly #joining = new Set<Reader>();
  #lastTask: Promise<unknown> = Promise.resolve();
  #queuedRefresh: Promise<void> | undefined;

  constructor(
    private readonly rootId: string,
    private readonly index: number,
    private readonly read: ReadEvents,
  ) {}

  /** If `local` has a draft, the reader gets it as the start of the message that is being written. */
  add(reader: Reader, local?: Journal): void {
    this.#joining.add(reader);
    this.notify({ kind: 'stored' });
    if (!local?.draft) return;
    const { seq } = local.tree;
    const { reasoning, text } = local.draft;
    void this.#enqueue(() => {
      if (seq !== this.tree?.seq) return;
      if (reasoning) reader.putLive({ type: 'reasoning.delta', text: reasoning, first: true });
      if (text) reader.putLive({ type: 'message.delta', text, first: true });
    });
  }

  remove(reader: Reader): void {
    this.#joining.delete(reader);
    this.#readers.delete(reader);
  }

  /** Reads the events that the fold lacks. Callers share a read that has not started yet. */
  refresh(): Promise<void> {
    return (this.#queuedRefresh ??= this.#enqueue(() => {
      this.#queuedRefresh = undefined;
      return this.#catchUp({ kind: 'stored' });
    }));
  }

  readonly notify = (notification: Notification): void => {
    const isBare = notification.kind === 'stored' && !notification.events;
    (isBare ? this.refresh() : this.#enqueue(() => this.#handle(notification))).catch((error: unknown) => {
      // A stream outlasts a restart of the database: the next notification makes it read again.
      if (error instanceof StorageError) return;
      this.#endAll(() => {
        throw error;
      });
    });
  };

  #enqueue(task: () => Promise<void> | void): Promise<void> {
    const done = this.#lastTask.then(task);
    this.#lastTask = done.catch(() => {});
    return done;
  }

  #handle(notification: Notification): Promise<void> | void {
    if (notification.kind === 'stored') return this.#catchUp(notification);
    if (notification.kind === 'interrupted') return this.#endAll(() => notification.error);
    if (notification.run !== this.index || notification.afterSeq < (this.tree?.seq ?? 0)) return;
    const event = viewLiveEvent(runIdOf(this.rootId, this.index), notification.event);
    const frame = event && { event };
    for (const reader of this.#readers) reader.putLive(notification.event, frame);
  }

  async #catchUp({ afterSeq = Infinity, events: given }: Notification & { kind: 'stored' }): Promise<void> {
    const joining = [...this.#joining];
    const from = joining.reduce((least, reader) => Math.min(least, reader.afterId), this.#framesFrom);
    const known = this.tree?.seq ?? 0;
    // An event shows the run as it was at the time, so events that were passed over need a new fold from the start.
    const seq = from < Math.min(this.#framesFrom, known) ? 0 : known;
    // A notification may be older than a reader that is joining, so that reader needs a read.
    const events =
      given && afterSeq <= seq && joining.length === 0 ? given.slice(seq - afterSeq) : await this.#readAfter(seq);
    if (seq === 0 || !events) {
      this.tree = undefined;
      this.#events = [];
      this.#frames = [];
    }
    if (!events) return this.#endAll(() => notFound('Run', runIdOf(this.rootId, this.index)));
    this.#framesFrom = from;
    const lastWait = events.findLast((event) => event.type === 'run.waiting');
    let replayedCalls = 0;
    for (const event of events) {
      const isPastWait = event.type === 'run.waiting' && event !== lastWait;
      this.#apply(event, !isPastWait || (replayedCalls += 1 + (this.tree?.calls.size ?? 0)) <= REPLAYED_CALLS);
    }
    const lastId = this.tree?.runs[this.index]?.endSeq ?? this.tree?.waitingSeq;
    for (const reader of joining) if (this.#joining.delete(reader)) this.#readers.add(reader);
    for (const reader of this.#readers) reader.putStored({ events: this.#events, frames: this.#frames, lastId });
  }

  /** Returns undefined if the run does not exist. Reading one known event again tells that apart from "nothing new". */
  async #readAfter(seq: number): Promise<readonly JournalEvent[] | undefined> {
    const overlap = Math.min(seq, 1);
    const events = await this.read(this.rootId, seq - overlap);
    return events.length > 0 ? events.slice(overlap) : undefined;
  }

  #apply(stored: JournalEvent, isShown: boolean): void {
    if (this.tree) this.tree.apply(stored);
    else this.tree = new RunTree(stored);
    this.#events.push(stored);
    const { tree } = this;
    const run = tree.runs[this.index];
    const event = isShown && tree.seq > this.#framesFrom && run && viewEvent(this.rootId, tree, run, stored);
    if (event) this.#frames.push({ id: tree.seq, event });
  }

  #endAll(outcome: () => ServiceError): void {
    for (const reader of [...this.#readers, ...this.#joining]) reader.end(outcome);
  }
}
