// The readers of a feed. Each has its own position, and a queue of what it has not taken yet.
import type { ServiceError } from '../../errors.js';
import { isFinished } from '../../schemas/run.js';
import type { EventFrame } from '../../schemas/run-events.js';
import type { Delta, JournalEvent, LiveEvent } from './events.js';

/** How many characters of deltas and progress may queue for one reader. Stored events are bounded by the run itself. */
const LIVE_BACKLOG = 1024 * 1024;
const LIVE_OVERHEAD = 100;

export type StoredFrame = Required<EventFrame>;

/** One or more whole writes to a journal, or a delta. */
export type Update = JournalEvent[] | Delta;

interface Stored {
  events: readonly JournalEvent[];
  frames: readonly StoredFrame[];
  /** The event that has ended the run, or started the wait that it is in. */
  lastId: number | undefined;
}

export abstract class Reader<T = unknown> {
  /** Set when nothing more will come. It returns, or throws, the reason for a stream that was cut short. */
  outcome: (() => ServiceError | undefined) | undefined;
  #queue: T[] = [];
  #liveBacklog = 0;
  /** Whether the rest of the current message is left out, because the reader has missed some of it. */
  readonly #skips: Record<Delta['type'], boolean>;
  #resolve: (() => void) | undefined;

  constructor(
    /** The reader needs the frames after this one. */
    public afterId: number,
    wholeMessages: boolean,
  ) {
    this.#skips = { 'message.delta': wholeMessages, 'reasoning.delta': wholeMessages };
  }

  abstract putStored(stored: Stored): void;

  /** Returns what this kind of reader gets for a live event, if anything. */
  protected abstract pick(event: LiveEvent, frame: EventFrame | undefined): T | undefined;

  readonly wake = (): void => this.#resolve?.();

  wait(): Promise<void> {
    return new Promise((resolve) => (this.#resolve = resolve));
  }

  take(): T[] {
    this.#liveBacklog = 0;
    return this.#queue.splice(0);
  }

  putLive(event: LiveEvent, frame?: EventFrame): void {
    const item = this.pick(event, frame);
    if (!item) return;
    const isFull = this.#liveBacklog >= LIVE_BACKLOG;
    const isDelta = event.type !== 'tool.progress';
    if (isDelta) this.#skips[event.type] = isFull || (this.#skips[event.type] && !event.first);
    if (isDelta ? this.#skips[event.type] : isFull) return;
    this.#liveBacklog += LIVE_OVERHEAD + ((isDelta ? event.text : event.message)?.length ?? 0);
    this.put(item);
  }

  end(outcome: () => ServiceError | undefined): void {
    this.outcome ??= outcome;
    this.wake();
  }

  protected put(item: T): void {
    if (this.outcome) return;
    this.#queue.push(item);
    this.wake();
  }
}

/** Reads the events that the REST API sends, up to one that ends a stream. */
export class FrameReader extends Reader<EventFrame> {
  putStored({ frames, lastId }: Stored): void {
    for (const frame of frames.slice(frames.findLastIndex(({ id }) => id <= this.afterId) + 1)) {
      const { id, event } = frame;
      // An end that a retry has undone is left out, because a client would stop reading at it.
      if (id === lastId || !('run' in event && isFinished(event.run.status))) this.put(frame);
      this.afterId = id;
      if (id === lastId) this.end(() => undefined);
    }
  }

  protected pick(_event: LiveEvent, frame: EventFrame | undefined): EventFrame | undefined {
    return frame;
  }
}

/** Reads the journal's own events from the first, and needs no frames. */
export class JournalReader extends Reader<Update> {
  #count = 0;

  constructor() {
    super(Infinity, true);
  }

  putStored({ events }: Stored): void {
    if (events.length <= this.#count) return;
    this.put(events.slice(this.#count));
    this.#count = events.length;
  }

  protected pick(event: LiveEvent): Delta | undefined {
    return event.type === 'tool.progress' ? undefined : event;
  }
}
