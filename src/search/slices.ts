import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 4;

/** Calls `step` for 0 to `count - 1`, and lets other work run every few milliseconds. */
export async function inSlices(count: number, step: (index: number) => void): Promise<void> {
  let pauseAt = performance.now() + SLICE_MS;
  for (let index = 0; index < count; index++) {
    step(index);
    if (index % 16 === 15 && performance.now() >= pauseAt) {
      await nextTurn();
      pauseAt = performance.now() + SLICE_MS;
    }
  }
}
