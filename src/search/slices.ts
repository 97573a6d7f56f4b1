import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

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

/** Calls `step` for 0 to `count - 1`, at a pace. Steps are short, so the clock is read for every sixteenth. */
export async function inSlices(count: number, step: (index: number) => void): Promise<void> {
  const pace = new Pace();
  for (let index = 0; index < count; index++) {
    step(index);
    if (index % 16 === 15 && pace.due()) await pace.rest();
  }
}
