import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 8;

/** Cuts a long job into slices, so that requests are served in between: `if (pace.due()) await pace.rest()`. */
export class Pace {
  #sliceEnds = performance.now() + SLICE_MS;

  constructor(private readonly signal?: AbortSignal) {}

  due(): boolean {
    return performance.now() > this.#sliceEnds;
  }

  /** Throws the signal's reason once the job is no longer wanted. */
  async rest(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.#sliceEnds = performance.now() + SLICE_MS;
  }
}
