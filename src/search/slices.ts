import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/**
 * Splits a long job into time slices, so that requests are served in between: `if (slicer.isDue()) await
 * slicer.yield()`.
 */
export class TimeSlicer {
  #sliceEnds = performance.now() + SLICE_MS;

  constructor(private readonly signal?: AbortSignal) {}

  isDue(): boolean {
    return performance.now() > this.#sliceEnds;
  }

  /** Runs a generator to its end, pausing where it yields once the slice is used up. */
  async run<T>(steps: Generator<void, T>): Promise<T> {
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value;
      if (this.isDue()) await this.yield();
    }
  }

  /** Yields to the event loop. Throws the signal's reason if the job has been aborted. */
  async yield(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.#sliceEnds = performance.now() + SLICE_MS;
  }
}

/** Calls `step` for 0 to `count - 1`, in time slices. Steps are short, so the clock is read once per 16 steps. */
export async function inSlices(count: number, step: (index: number) => void): Promise<void> {
  const slicer = new TimeSlicer();
  for (let index = 0; index < count; index++) {
    step(index);
    if (index % 16 === 15 && slicer.isDue()) await slicer.yield();
  }
}
