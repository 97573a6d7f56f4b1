import { Session } from 'node:inspector/promises';
import { getHeapSpaceStatistics } from 'node:v8';

const CHECK_EVERY_MS = 500;
const IDLE_UTILIZATION = 0.02;
/** As far as Node 20 and 22 let the young generation grow. */
const LARGE_BYTES = 32 * 1024 * 1024;

/**
 * Node 24 lets the young generation grow to 128 MB. Loading code or a burst of runs takes it there, and it may then stay
 * for as long as the process is idle. Its limit can be set only at launch, so it is shrunk in the next idle moment.
 */
export function releaseMemoryWhenIdle(): void {
  let before = performance.eventLoopUtilization();
  setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(before);
    before = performance.eventLoopUtilization();
    if (utilization < IDLE_UTILIZATION && youngBytes() > LARGE_BYTES) collectGarbage().catch(() => {});
  }, CHECK_EVERY_MS).unref();
}

function youngBytes(): number {
  return getHeapSpaceStatistics().find((space) => space.space_name === 'new_space')?.space_size ?? 0;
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
