import { isDeepStrictEqual } from 'node:util';
import pRetry from 'p-retry';
import type { EventBody, JournalEvent } from './events.js';
import type { LiveEvent, RunJournal } from '../engine/context.js';
import { type RunState, RunTree } from './state.js';
import type { Job } from '../../store/backend.js';
import { type JournalWrite, WriteConflict } from '../../store/journals.js';
import { StorageError } from '../../store/storage-error.js';
import { countEvents } from '../telemetry.js';
import type { Parts } from '../parts.js';

export type WriteExtras = Pick<JournalWrite, 'accept' | 'decider' | 'handoff'>;

/** A worker holds results that exist nowhere else, so it outwaits a database restart before it gives them up. */
const PATIENCE = { retries: Infinity, minTimeout: 100, maxTimeout: 1000, maxRetryTime: 15_000 };

/** One writer's copy of a root run's journal. After a failed write it is of no more use: load another. */
export class Journal implements RunJournal {
  readonly tree: RunTree;
  #writing: Promise<unknown> = Promise.resolve();
  #flushIsScheduled = false;
  #onLost: ((error: unknown) => void) | undefined;

  constructor(
    private readonly parts: Parts,
    readonly id: string,
    private readonly events: JournalEvent[],
    /** How many of the events are on disk. */
    private stored: number,
  ) {
    this.tree = RunTree.of(events);
  }

  static async load(parts: Parts, rootId: string): Promise<Journal | undefined> {
    const events = parseEvents(await parts.store.journals.read(rootId));
    return events.length === 0 ? undefined : new Journal(parts, rootId, events, events.length);
  }

  get storedEvents(): JournalEvent[] {
    return this.events.slice(0, this.stored);
  }

  /** For a worker: from now on events are stored unasked, writes are retried, and one that fails for good is reported. */
  keep(onLost: (error: unknown) => void): void {
    this.#onLost = onLost;
  }

  /** Takes word that the stored journal has this many events. More than were written here means another writer. */
  noteLength(seq: number): void {
    if (seq > this.stored) this.#onLost?.(new WriteConflict());
  }

  record(run: RunState, body: EventBody): void {
    const event: JournalEvent = { ...body, at: Date.now() };
    if (run.index > 0) event.run = run.index;
    this.tree.apply(event);
    this.events.push(event);
    if (!this.#onLost || this.#flushIsScheduled) return;
    this.#flushIsScheduled = true;
    setImmediate(() => {
      this.#flushIsScheduled = false;
      this.flush().catch(() => {});
    });
  }

  show(run: RunState, event: LiveEvent): void {
    this.parts.followers.tell(this.id, { kind: 'live', afterSeq: this.events.length, run: run.index, event });
  }

  async flush(): Promise<void> {
    await this.write({});
  }

  /** Stores all that was recorded, and the extras with it. Throws `WriteConflict` when someone else wrote first. */
  write(extras: WriteExtras): Promise<Job | undefined> {
    const written = this.#writing.then(() => this.#store(extras));
    this.#writing = written;
    return written;
  }

  async #store(extras: WriteExtras): Promise<Job | undefined> {
    const { tree, stored: afterSeq } = this;
    const events = this.events.slice(afterSeq);
    if (events.length === 0) return undefined;
    const deadlines =
      tree.status === 'awaiting_approval' ? tree.pending().map((call) => call.approval?.expiresAt ?? 0) : [];
    const isNews =
      events.some((event) => event.type === 'approval.requested') || (tree.background && !!tree.root.ending);
    try {
      const job = await this.#append({
        ...extras,
        runId: this.id,
        afterSeq,
        events: events.map((event) => JSON.stringify(event)),
        status: tree.status,
        wakeAt: deadlines.length > 0 ? Math.min(...deadlines) : null,
        notice: isNews && this.parts.settings.webhook !== undefined,
      });
      this.stored += events.length;
      countEvents(this.parts.metrics, tree, events);
      this.parts.followers.tell(this.id, { kind: 'stored', afterSeq, events });
      return job;
    } catch (error) {
      this.#onLost?.(error);
      throw error;
    }
  }

  async #append(write: JournalWrite): Promise<Job | undefined> {
    const { journals } = this.parts.store;
    try {
      return await journals.append(write);
    } catch (error) {
      if (!this.#onLost || !(error instanceof StorageError)) throw error;
      this.parts.log.warn({ run_id: this.id, err: error.cause }, `${error.message} The run waits for it.`);
    }
    const again = (): Promise<Job | undefined> =>
      journals.append(write).catch(async (error: unknown) => {
        // A commit may go through although its reply was lost. The conflict is then with this very write, and with
        // nothing after it: a call is sent on the strength of this write, so it must still be the last.
        const isOurs =
          error instanceof WriteConflict &&
          isDeepStrictEqual(await journals.read(this.id, write.afterSeq), write.events);
        if (!isOurs) throw error;
        return undefined;
      });
    return pRetry(again, { ...PATIENCE, shouldRetry: ({ error }) => error instanceof StorageError });
  }
}

export function parseEvents(texts: readonly string[]): JournalEvent[] {
  return texts.map((text) => JSON.parse(text) as JournalEvent);
}

/** Runs a read, change and write again for as long as another writer gets in between. */
export async function untilUncontested<T>(change: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await change();
    } catch (error) {
      if (!(error instanceof WriteConflict)) throw error;
    }
  }
}
