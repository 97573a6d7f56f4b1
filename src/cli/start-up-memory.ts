import { Session } from 'node:inspector/promises';
import { getHeapSpaceStatistics } from 'node:v8';

const CHECK_EVERY_MS = 500;
const IDLE_UTILIZATION = 0.05;
/** As far as Node 20 and 22 let the young generation grow. */
const LARGE_BYTES = 32 * 1024 * 1024;

/**
 * On Node 24, loading the service grows V8's young generation by some 90 MB, and its limit can be set only at launch. So
 * it is shrunk in the first idle moment. Only then: this also drops optimised code, and after load V8 shrinks it itself.
 */
export function releaseStartUpMemory(): void {
  let before = performance.eventLoopUtilization();
  const timer = setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(before);
    before = performance.eventLoopUtilization();
    if (utilization > IDLE_UTILIZATION) return;
    clearInterval(timer);
    if (youngBytes() > LARGE_BYTES) collectGarbage().catch(() => {});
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
