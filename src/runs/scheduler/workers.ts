import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { endRun } from '../engine/results.js';
import type { Ending, JournalEvent } from '../journal/events.js';
import type { RunTree } from '../journal/state.js';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import { isFinished } from '../../schemas/run.js';
import type { Job } from '../../store/backend.js';
import { WriteConflict } from '../../store/journals.js';
import { Execution } from '../engine/execution.js';
import { Journal, parseEvents, untilUncontested, type WriteExtras } from '../journal/journal.js';
import type { Parts } from '../parts.js';
import type { Plan } from '../../agents/resolve.js';

/** A run fails when this many workers in a row have died with it, and neither the model nor a tool has answered in between. */
const MAX_CRASHES = 5;
const RETRY_DELAY_MS = 2000;
/** Slots are set aside while the queue is asked, so it is asked for few at a time. */
const TAKE_AT_ONCE = 32;

/** This process's `MAX_CONCURRENT_RUNS` slots, and the runs in them. */
export class Workers {
  readonly #name = randomBytes(6).toString('hex');
  readonly #active = new Map<string, { execution: Execution; done: Promise<void> }>();
  #busy = 0;
  #queuing = 0;
  #queueMayHaveWork = false;
  /** The latest look at the queue, which sets slots aside until it is over. */
  #filling: Promise<void> | undefined;
  #onIdle: (() => void) | undefined;
  stopping = false;
  /** Called when a run is put in the queue that all replicas share. */
  onQueued: (() => void) | undefined;

  constructor(private readonly parts: Parts) {}

  /** Stores a run that needs work, and starts on it if a slot is free. `plan` marks a new run, which may be refused. */
  async handOff(journal: Journal, extras: WriteExtras, plan?: Plan): Promise<void> {
    if (this.#freeSlots() <= 0) await this.#filling;
    if (this.stopping) throw stoppingError();
    if (this.#freeSlots() <= 0) return this.#enqueue(journal, extras, plan !== undefined);
    this.#busy++;
    journal.record(journal.tree.root, { type: 'run.claimed', worker: this.#name });
    let job: Job | undefined;
    try {
      job = await journal.write({ ...extras, handoff: 'claim' });
    } finally {
      if (job) void this.#occupy(job, this.#execute(journal, plan));
      else this.#free(1);
    }
  }

  /** Says that the queue may hold work. */
  wake(): void {
    this.#queueMayHaveWork = true;
    this.#fillSlots();
  }

  holds(rootId: string): boolean {
    return this.#active.has(rootId);
  }

  /** Stops work on a run that another replica has cancelled or taken over. */
  writtenElsewhere(rootId: string, seq: number): void {
    this.#active.get(rootId)?.execution.journal.noteLength(seq);
  }

  /** A run's stored events, from memory when it is being worked on here. */
  async read(rootId: string, afterSeq = 0): Promise<JournalEvent[]> {
    const local = this.#active.get(rootId)?.execution.journal;
    return local
      ? local.storedEvents.slice(afterSeq)
      : parseEvents(await this.parts.store.journals.read(rootId, afterSeq));
  }

  /** Cancels a run that meets the condition, wherever it is. One that is in no slot here can be given another ending. */
  end(rootId: string, when: (tree: RunTree) => boolean, ending: Ending = { status: 'cancelled' }): Promise<void> {
    return untilUncontested(async () => {
      const local = this.#active.get(rootId);
      if (local) {
        if (!when(local.execution.journal.tree)) return;
        local.execution.cancel();
        await local.done.catch(() => {});
      }
      const journal = await Journal.load(this.parts, rootId);
      if (!journal || isFinished(journal.tree.status) || !when(journal.tree)) return;
      endRun(journal, journal.tree.root, ending);
      await journal.flush();
      // It may have been claimed here while it was being read.
      this.#active.get(rootId)?.execution.cancel();
    });
  }

  /** Lets calls in flight finish within the grace period, and leaves the rest to be resumed. */
  async stop(): Promise<void> {
    this.stopping = true;
    if (this.#busy === 0) return;
    for (const { execution } of this.#active.values()) execution.drain();
    const halt = setTimeout(() => {
      for (const { execution } of this.#active.values()) execution.halt();
    }, this.parts.settings.shutdownGraceSeconds * 1000);
    await new Promise<void>((resolve) => (this.#onIdle = resolve));
    clearTimeout(halt);
  }

  async #enqueue(journal: Journal, extras: WriteExtras, mayRefuse: boolean): Promise<void> {
    const limit = this.parts.settings.maxConcurrentRuns;
    const place = ++this.#queuing;
    try {
      if (mayRefuse && place + (await this.parts.store.runs.count('queued')) > limit) {
        const message = `The service is full: ${limit} runs are at work and as many wait. Try again shortly, or raise MAX_CONCURRENT_RUNS.`;
        throw new ServiceError('overloaded', message, { code: 'queue_full', retryAfterSeconds: 1 });
      }
      // A run that lives only for its caller stays where that caller is connected, and ends with this process.
      const job = await journal.write({ ...extras, handoff: journal.tree.outlivesCaller ? 'queue' : 'claim' });
      if (job) this.parts.store.queue.defer(job);
      else this.onQueued?.();
    } finally {
      this.#queuing--;
    }
    this.wake();
  }

  #freeSlots(): number {
    return this.parts.settings.maxConcurrentRuns - this.#busy;
  }

  #fillSlots(): void {
    const wanted = Math.min(TAKE_AT_ONCE, this.#freeSlots());
    if (!this.stopping && this.#queueMayHaveWork && wanted > 0) this.#filling = this.#take(wanted);
  }

  async #take(wanted: number): Promise<void> {
    this.#queueMayHaveWork = false;
    this.#busy += wanted;
    const jobs = await this.parts.store.queue.take(wanted);
    if (jobs.length === wanted) this.#queueMayHaveWork = true;
    for (const job of jobs) void this.#occupy(job, this.#takeUp(job));
    this.#free(wanted - jobs.length);
  }

  async #takeUp(job: Job): Promise<boolean> {
    // A job whose heartbeat lapsed while the database was away may come back to the worker that still has its run.
    await this.#active.get(job.runId)?.done.catch(() => {});
    const journal = await untilUncontested(() => this.#claim(job));
    return journal !== undefined && this.#execute(journal);
  }

  /** Gives the journal when there is work left in it. */
  async #claim({ runId, recovered }: Job): Promise<Journal | undefined> {
    const journal = await Journal.load(this.parts, runId);
    const was = journal?.tree.status;
    if (!journal || (was !== 'queued' && was !== 'running')) return undefined;
    const { tree } = journal;
    journal.record(tree.root, { type: 'run.claimed', worker: this.#name });
    if (recovered && !tree.outlivesCaller) {
      endRun(journal, tree.root, { status: 'cancelled' });
    } else if (tree.crashes >= MAX_CRASHES) {
      const message = `The service stopped ${MAX_CRASHES} times while working on this run, so it is not tried again.`;
      const error = errorBody(new ServiceError('internal', message, { code: 'too_many_crashes', runId }));
      endRun(journal, tree.root, { status: 'failed', error });
    }
    // Stored before any work, or a run that kills the process at once would never be counted.
    await journal.flush();
    if (was === 'running') this.parts.log.info({ run_id: runId, status: tree.status }, 'Recovered a run');
    return tree.root.ending ? undefined : journal;
  }

  /** Says whether the run still needs work. */
  async #execute(journal: Journal, plan?: Plan): Promise<boolean> {
    const execution = new Execution(this.parts, journal);
    if (this.stopping) execution.halt();
    const done = execution.run(plan).finally(() => {
      if (this.#active.get(journal.id)?.execution === execution) this.#active.delete(journal.id);
    });
    this.#active.set(journal.id, { execution, done });
    await done;
    return journal.tree.status === 'queued';
  }

  /** Keeps the slot for as long as the work takes. Work that the database failed goes back, as after a crash. */
  async #occupy(job: Job, work: Promise<boolean>): Promise<void> {
    const { followers, log } = this.parts;
    let again = false;
    try {
      again = await work;
    } catch (error) {
      if (error instanceof WriteConflict) {
        followers.tellHere(job.runId, { kind: 'stored' });
      } else {
        log.error({ run_id: job.runId, err: error }, 'Work on the run could not be stored, and will be taken up again');
        followers.tell(job.runId, { kind: 'interrupted', error: toServiceError(error) });
        if (!this.stopping) await sleep(RETRY_DELAY_MS);
        again = true;
      }
    }
    await job.release(again);
    this.#free(1);
  }

  #free(slots: number): void {
    this.#busy -= slots;
    if (this.#busy === 0) this.#onIdle?.();
    this.#fillSlots();
  }
}

export function stoppingError(): ServiceError {
  const message =
    'The service is stopping. Try again shortly; a run that is in the background or has an Idempotency-Key will be resumed.';
  return new ServiceError('overloaded', message, { code: 'shutting_down', retryAfterSeconds: 1 });
}
