import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResolvedAgent } from '../../agents/resolve.js';
import type { Settings } from '../../config/env/environment.js';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import { LIMITS } from '../../schemas/limits.js';
import { isFinished } from '../../schemas/run.js';
import { WriteConflict } from '../../store/backend.js';
import { type Job, laneOf } from '../../store/queue.js';
import type { Store } from '../../store/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { Execution, type ExecutionDependencies } from '../engine/execution.js';
import { endRun, markCutOffCalls } from '../engine/results.js';
import type { Ending, JournalEvent } from '../journal/events.js';
import { type Journals, retryOnConflict, type StoredJournal, type WriteOptions } from '../journal/journal.js';
import type { RunTree } from '../journal/tree.js';
import type { Subscribers } from '../journal/subscribers.js';
import type { Handover } from '../waits/open-questions.js';
import { Slots } from './slots.js';

/** A run fails after this many workers have died executing it, with no reply from the model or a tool in between. */
const MAX_CRASHES = 5;
const RETRY_DELAY_MS = 2000;

interface WorkersDependencies {
  settings: Pick<Settings, 'maxConcurrentRuns' | 'shutdownGraceSeconds'>;
  store: Pick<Store, 'queue' | 'runs'>;
  journals: Journals;
  subscribers: Subscribers;
  log: Logger;
  execution: ExecutionDependencies;
}

export interface DispatchOptions extends Omit<WriteOptions, 'handoff'> {
  /** For a new run, its agent. */
  agent?: ResolvedAgent;
  /** True if a timer resumes the run, and nobody is waiting for it. */
  woken?: boolean;
}

/** Executes runs in this process's slots, and queues those that find none free. */
export class Workers {
  readonly #name = randomBytes(6).toString('hex');
  readonly #slots: Slots;
  readonly #active = new Map<string, { execution: Execution; done: Promise<void> }>();
  /** The caller of each run that is being added to the queue. */
  readonly #enqueuing: string[] = [];
  #onLastAttempt: StoredJournal | undefined;
  stopping = false;
  /** Called when a run is added to the queue that all replicas share. */
  onQueued: (() => void) | undefined;
  /** Called with answers for a run that another replica is executing. */
  onAnswers: ((rootId: string, answers: Handover) => void) | undefined;

  constructor(private readonly dependencies: WorkersDependencies) {
    const { settings, store } = dependencies;
    const onJob = (job: Job): void => void this.#holdSlot(job, this.#executeJob(job));
    this.#slots = new Slots(settings.maxConcurrentRuns, store.queue, onJob);
  }

  /**
   * Stores a run that needs work, and executes it if a slot is free or queues it if not. A new run is refused if the
   * queue is full and holds other runs of its caller.
   */
  async dispatch(journal: StoredJournal, { agent, woken, ...options }: DispatchOptions): Promise<void> {
    const isLarge = hasLargeInput(journal.tree);
    const lane = laneOf(journal.tree.accepted.caller, { woken, isLarge });
    const hasSlot = await this.#slots.acquire(lane);
    let job: Job | undefined;
    try {
      if (this.stopping) throw stoppingError();
      if (!hasSlot) return await this.#enqueue(journal, options, lane, isLarge);
      journal.record(journal.tree.root, { type: 'run.claimed', worker: this.#name });
      job = await journal.write({ ...options, handoff: { to: 'claim', lane } });
    } finally {
      if (job) void this.#holdSlot(job, this.#execute(journal, { agent, callerWaits: true }));
      else if (hasSlot) this.#slots.release(lane);
    }
  }

  /** Signals that the queue may hold work. */
  wake(): void {
    this.#slots.wake();
  }

  isExecuting(rootId: string): boolean {
    return this.#active.has(rootId);
  }

  /** Returns the journal of a run that is executing here. */
  journalOf(rootId: string): StoredJournal | undefined {
    return this.#active.get(rootId)?.execution.journal;
  }

  /** Passes answers to the worker whose open calls wait for them. On their way to another replica, they may be lost. */
  deliver(rootId: string, answers: Handover): void {
    const local = this.#active.get(rootId);
    if (local) local.execution.questions?.answer(answers);
    else this.onAnswers?.(rootId, answers);
  }

  /** Notes that the caller of a run has stopped waiting for it. */
  callerLeft(rootId: string): void {
    const local = this.#active.get(rootId);
    if (local) local.execution.callerWaits = false;
  }

  /** Stops executing a run that another replica has cancelled or taken over. */
  writtenElsewhere(rootId: string, seq: number): void {
    this.#active.get(rootId)?.execution.journal.checkLength(seq);
  }

  /** Returns a run's stored events, from memory if it is executing here. */
  async read(rootId: string, afterSeq = 0): Promise<JournalEvent[]> {
    const local = this.#active.get(rootId)?.execution.journal.storedEvents(afterSeq);
    // The reader may be ahead of an execution that has just lost its run to another writer.
    return local?.length ? local : this.dependencies.journals.read(rootId, afterSeq);
  }

  /**
   * Ends a run that meets the condition, whichever replica has it. If it is executing in this process, it ends as
   * cancelled and `ending` is ignored.
   */
  end(rootId: string, condition: (tree: RunTree) => boolean, ending: Ending): Promise<void> {
    return retryOnConflict(async () => {
      const local = this.#active.get(rootId);
      if (local) {
        if (!condition(local.execution.journal.tree)) return;
        local.execution.cancel();
        await local.done.catch(() => {});
      }
      const journal = await this.dependencies.journals.load(rootId);
      if (!journal || isFinished(journal.tree.status) || !condition(journal.tree)) return;
      endRun(journal, journal.tree.root, ending);
      await journal.flush();
      // A worker here may have claimed the run while its journal was being read.
      this.#active.get(rootId)?.execution.cancel();
    });
  }

  /** Lets calls in flight finish within the grace period, and leaves the rest to be resumed. */
  async stop(): Promise<void> {
    this.stopping = true;
    for (const { execution } of this.#active.values()) execution.drain();
    const timer = setTimeout(() => {
      for (const { execution } of this.#active.values()) execution.halt();
    }, this.dependencies.settings.shutdownGraceSeconds * 1000);
    await this.#slots.close();
    clearTimeout(timer);
  }

  async #enqueue(journal: StoredJournal, options: WriteOptions, lane: string, isLarge: boolean): Promise<void> {
    const { settings, store } = this.dependencies;
    const { name } = journal.tree.accepted.caller;
    const limit = settings.maxConcurrentRuns;
    const ahead = { all: this.#enqueuing.length, own: this.#enqueuing.filter((each) => each === name).length };
    this.#enqueuing.push(name);
    try {
      const queued = options.accept && (await store.runs.countUnstarted(name));
      if (queued && ahead.all + queued.all >= limit && ahead.own + queued.own > 0) {
        const message = `The queue is full: ${limit} runs are waiting for a slot, some of them yours. Try again shortly, or raise MAX_CONCURRENT_RUNS.`;
        throw new ServiceError('overloaded', message, { code: 'queue_full', retryAfterSeconds: 1 });
      }
      // While its caller waits, even a queued run's input is in memory.
      const isAwaited = !journal.tree.background || journal.tree.stream;
      if (queued && isLarge && isAwaited && ahead.own + queued.own >= LIMITS.largeRuns) {
        const message = `This request is large, and ${LIMITS.largeRuns} of your runs are already waiting for a slot. Try again shortly, or run it in the background.`;
        throw new ServiceError('overloaded', message, { code: 'queue_full', retryAfterSeconds: 1 });
      }
      // A run that does not outlive its caller stays on the replica that the caller is connected to.
      const to = journal.tree.outlivesCaller ? 'queue' : 'claim';
      const job = await journal.write({ ...options, handoff: { to, lane } });
      if (job) store.queue.defer(job);
      else this.onQueued?.();
    } finally {
      this.#enqueuing.splice(this.#enqueuing.indexOf(name), 1);
    }
    this.#slots.wake();
  }

  async #executeJob(job: Job): Promise<boolean> {
    try {
      const journal = await retryOnConflict(() => this.#claim(job));
      return journal !== undefined && (await this.#execute(journal, { callerWaits: !job.recovered }));
    } finally {
      if (this.#onLastAttempt?.id === job.runId) this.#onLastAttempt = undefined;
    }
  }

  /** Claims a run from the queue. Returns its journal if there is work left to do. */
  async #claim({ runId, recovered }: Job): Promise<StoredJournal | undefined> {
    const { journals, log } = this.dependencies;
    // A job whose heartbeat lapsed during a database outage can come back to the worker that is still executing its run.
    await this.#active.get(runId)?.done.catch(() => {});
    const journal = await journals.load(runId);
    if (this.#active.has(runId)) throw new WriteConflict();
    if (!journal?.tree.needsWorker) return undefined;
    const { tree } = journal;
    const hasCrashed = tree.hasWorker;
    if (tree.crashes + Number(hasCrashed) === MAX_CRASHES - 1) await this.#awaitLastAttempt(journal);
    journal.record(tree.root, { type: 'run.claimed', worker: this.#name });
    if (recovered && !tree.outlivesCaller) {
      endRun(journal, tree.root, { status: 'cancelled' });
    } else if (tree.crashes >= MAX_CRASHES) {
      const message = `The service stopped ${MAX_CRASHES} times while working on this run, so it is not tried again.`;
      const error = errorBody(new ServiceError('internal', message, { code: 'too_many_crashes', runId }));
      endRun(journal, tree.root, { status: 'failed', error });
    }
    markCutOffCalls(journal);
    // The claim is stored before any work. Otherwise a run that kills the process at once would never be counted.
    await journal.flush();
    if (hasCrashed) log.info({ run_id: runId, status: tree.status }, 'Recovered a run');
    return tree.root.ending ? undefined : journal;
  }

  /**
   * A crash counts against every run that was executing. Runs on their last attempt therefore take turns, each until it
   * makes progress, so that the last crash counts only against the run that caused it.
   */
  async #awaitLastAttempt(journal: StoredJournal): Promise<void> {
    while (this.#onLastAttempt?.tree.crashes && this.#onLastAttempt.id !== journal.id) await sleep(50);
    const previous = this.#onLastAttempt;
    this.#onLastAttempt = journal;
    await previous?.flush().catch(() => {});
  }

  /** Returns whether the run must go back in the queue. */
  async #execute(
    journal: StoredJournal,
    { agent, callerWaits }: { agent?: ResolvedAgent; callerWaits: boolean },
  ): Promise<boolean> {
    const execution = new Execution(this.dependencies.execution, journal, this.#mayWaitInSlot);
    execution.callerWaits = callerWaits;
    if (this.stopping) execution.halt();
    const done = execution.run(agent).finally(() => {
      if (this.#active.get(journal.id)?.execution === execution) this.#active.delete(journal.id);
    });
    this.#active.set(journal.id, { execution, done });
    await done;
    return journal.tree.needsWorker;
  }

  readonly #mayWaitInSlot = (): boolean => {
    const waiting = [...this.#active.values()].filter(({ execution }) => execution.questions?.size);
    return waiting.length < this.dependencies.settings.maxConcurrentRuns / 2;
  };

  /** Holds a slot until the work settles. If its journal could not be written, the run is requeued as after a crash. */
  async #holdSlot(job: Job, work: Promise<boolean>): Promise<void> {
    const { subscribers, log } = this.dependencies;
    let requeue = false;
    try {
      requeue = await work;
    } catch (error) {
      if (error instanceof WriteConflict) {
        subscribers.publishLocally(job.runId, { kind: 'stored' });
      } else {
        log.error({ run_id: job.runId, err: error }, "The run's progress could not be stored. It will be resumed.");
        subscribers.publishLocally(job.runId, { kind: 'interrupted', error: toServiceError(error) });
        if (!this.stopping) await sleep(RETRY_DELAY_MS);
        requeue = true;
      }
    }
    await job.release(requeue);
    this.#slots.release(job.lane);
  }
}

function hasLargeInput({ root: { start } }: RunTree): boolean {
  const { context, history, instructions } = start;
  const extra = context ?? history ?? instructions;
  return (
    extra !== undefined && Buffer.byteLength(JSON.stringify([context, history, instructions])) > LIMITS.largeInputBytes
  );
}

export function stoppingError(): ServiceError {
  const message =
    'The service is stopping. Try again shortly; a run that is in the background or has an Idempotency-Key will be resumed.';
  return new ServiceError('overloaded', message, { code: 'shutting_down', retryAfterSeconds: 1 });
}
