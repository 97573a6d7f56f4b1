import { Session } from 'node:inspector/promises';
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

/** The young generation is two spaces that double together, so they stop at 32 MB each. Node 20 and 22 stop at 16. */
const LAST_DOUBLING_BYTES = 16 * 1024 * 1024;
const CHECK_EVERY_MS = 200;
const IDLE_UTILIZATION = 0.05;

/**
 * V8 sizes its heap for a program that has the machine to itself: 1,000 runs that hold 120 MB would take 600. Its limits
 * can be set only at launch, where an installed command has no say, so this steers the growth instead. It changes the
 * whole process, and is not for a program that imports the library.
 */
export function keepHeapSmall(): void {
  // By default the old generation may grow to four times what survived its last collection.
  setFlagsFromString('--heap-growing-percent=50');
  capYoungGeneration();
  releaseStartUpMemory();
}

function capYoungGeneration(): void {
  let isHeld = false;
  new PerformanceObserver(() => {
    if (isHeld === isYoungGenerationLarge()) return;
    isHeld = !isHeld;
    setFlagsFromString(`--semi-space-growth-factor=${isHeld ? 1 : 2}`);
  }).observe({ type: 'gc' });
}

/**
 * Loading the code grows the young generation in one go, so it is shrunk in the first idle moment. Only then: this also
 * drops optimised code, and after a burst of work V8 shrinks it by itself.
 */
function releaseStartUpMemory(): void {
  let before = performance.eventLoopUtilization();
  const timer = setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(before);
    before = performance.eventLoopUtilization();
    if (utilization > IDLE_UTILIZATION) return;
    clearInterval(timer);
    if (isYoungGenerationLarge()) collectGarbage().catch(() => {});
  }, CHECK_EVERY_MS).unref();
}

function isYoungGenerationLarge(): boolean {
  const space = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  return !!space && space.space_used_size + space.space_available_size > LAST_DOUBLING_BYTES;
}

/** The one way to a collection that also shrinks the heap, with no flag. A session in the same process opens no port. */
async function collectGarbage(): Promise<void> {
  const session = new Session();
  session.connect();
  try {
    await session.post('HeapProfiler.collectGarbage');
  } finally {
    session.disconnect();
  }
}
