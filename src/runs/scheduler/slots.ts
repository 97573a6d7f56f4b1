import { setImmediate } from 'node:timers/promises';
import { type Job, limitOf, type RunQueue } from '../../store/queue.js';

/** Slots are reserved while the queue is read, so only a few jobs are taken at a time. */
const TAKE_AT_ONCE = 16;

/** This process's `MAX_CONCURRENT_RUNS` places for an executing run. A slot that comes free goes to the queue first. */
export class Slots {
  #busy = 0;
  /** How many slots each lane with a limit holds. */
  readonly #busyByLane = new Map<string, number>();
  #queueMayHaveWork = false;
  /** The read of the queue that is in progress. It reserves slots until it resolves. */
  #taking: Promise<void> | undefined;
  #onIdle: (() => void) | undefined;
  #isClosed = false;

  constructor(
    private readonly max: number,
    private readonly queue: RunQueue,
    /** Called with each job that gets a slot, which it must `release`. */
    private readonly onJob: (job: Job) => void,
  ) {}

  /** Takes a slot, and returns false if none is free or the lane is at its limit. */
  async acquire(lane: string): Promise<boolean> {
    if (this.#busy >= this.max || this.#queueMayHaveWork) await this.#taking;
    if (this.#busy >= this.max || !this.#enter(lane)) return false;
    this.#busy++;
    return true;
  }

  release(lane: string): void {
    const held = this.#busyByLane.get(lane);
    if (held !== undefined) {
      if (held > 1) this.#busyByLane.set(lane, held - 1);
      else this.#busyByLane.delete(lane);
      this.#queueMayHaveWork = true;
    }
    this.#free(1);
  }

  /** Signals that the queue may hold work. */
  wake(): void {
    this.#queueMayHaveWork = true;
    this.#fill();
  }

  /** Takes no more jobs, and resolves when every slot is free. */
  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#busy > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
  }

  #enter(lane: string): boolean {
    const limit = limitOf(lane);
    const held = this.#busyByLane.get(lane) ?? 0;
    if (held >= limit) return false;
    if (limit < Infinity) this.#busyByLane.set(lane, held + 1);
    return true;
  }

  #fill(): void {
    const wanted = Math.min(TAKE_AT_ONCE, this.max - this.#busy);
    if (!this.#isClosed && !this.#taking && this.#queueMayHaveWork && wanted > 0) this.#taking = this.#take(wanted);
  }

  async #take(wanted: number): Promise<void> {
    this.#queueMayHaveWork = false;
    this.#busy += wanted;
    let left = wanted;
    while (left > 0) {
      const full = [...this.#busyByLane].filter(([lane, held]) => held >= limitOf(lane)).map(([lane]) => lane);
      const job = await this.queue.take(full);
      if (!job) break;
      if (this.#enter(job.lane)) {
        left--;
        this.onJob(job);
      } else {
        // A new run filled the lane while the queue was being read.
        this.queue.defer(job);
      }
    }
    if (left === 0) {
      this.#queueMayHaveWork = true;
      // A long queue must not keep the event loop from serving requests.
      await setImmediate();
    }
    this.#taking = undefined;
    this.#free(left);
  }

  #free(count: number): void {
    this.#busy -= count;
    if (this.#busy === 0) this.#onIdle?.();
    this.#fill();
  }
}
