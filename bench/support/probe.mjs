// Preloaded into each server under test. It does nothing until the benchmark asks what the process has used.
import { readFileSync } from 'node:fs';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MB = 1024 * 1024;
let collectGarbage;
let stallMs = 0;

/** Records the most CPU time between two turns of the event loop, which other work on the machine does not inflate. */
function watchForStalls() {
  // Node 20 can count only all the threads together.
  const used = (since) => process.threadCpuUsage?.(since) ?? process.cpuUsage(since);
  let before = used();
  setInterval(() => {
    const { user, system } = used(before);
    stallMs = Math.max(stallMs, (user + system) / 1000);
    before = used();
  }, 2).unref();
}

/** On Linux, `maxRSS` starts at the size of the parent that forked this process, and so may be the benchmark's own. */
function peakKb() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

process.on('message', ({ collect, watch, skipMs }) => {
  if (skipMs) {
    const { now } = Date;
    Date.now = () => now() + skipMs;
  }
  if (watch) watchForStalls();
  if (collect) {
    setFlagsFromString('--expose-gc');
    (collectGarbage ??= runInNewContext('gc'))();
  }
  const { userCPUTime, systemCPUTime } = process.resourceUsage();
  process.send({
    cpuMs: (userCPUTime + systemCPUTime) / 1000,
    rssMb: process.memoryUsage.rss() / MB,
    peakMb: peakKb() / 1024,
    heapMb: getHeapStatistics().used_heap_size / MB,
    stallMs,
    handles: process.getActiveResourcesInfo().length,
  });
});
// Stop the server if the benchmark is interrupted.
process.on('disconnect', () => process.kill(process.pid, 'SIGTERM'));
