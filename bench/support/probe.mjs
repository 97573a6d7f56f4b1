// Preloaded into each server under test. It does nothing until the benchmark asks what the process has used.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MB = 1024 * 1024;
let collectGarbage;

process.on('message', ({ collect }) => {
  if (collect) {
    setFlagsFromString('--expose-gc');
    (collectGarbage ??= runInNewContext('gc'))();
  }
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  process.send({
    cpuMs: (userCPUTime + systemCPUTime) / 1000,
    rssMb: process.memoryUsage.rss() / MB,
    peakMb: maxRSS / 1024,
    heapMb: getHeapStatistics().used_heap_size / MB,
    handles: process.getActiveResourcesInfo().length,
  });
});
// Stop the server if the benchmark is interrupted.
process.on('disconnect', () => process.kill(process.pid, 'SIGTERM'));
