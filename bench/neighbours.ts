// Checks that one caller's extreme input leaves the service responsive, and serving another caller.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../src/errors.js';
import { unlessAborted } from '../src/lib/timers.js';
import { Caller } from './support/caller.js';
import { AGENT_FILES, CASES, type NoisyCase } from './support/noisy-cases.js';
import { printTable } from './support/report.js';
import {
  agentsFolder,
  cleanUp,
  imageEnv,
  type Options,
  startBaseline,
  startModel,
  startService,
} from './support/servers.js';

const HEAP_MB = 512;
const LIMITS = { healthMs: 250, runMs: 5000, peakMb: 768, caseMs: 120_000 };
const ADMIN_TOKEN = 'benchmark-admin-token-0123456789abcdef';

export async function neighbours({ baseline, cases = [] }: Options): Promise<void> {
  const rows = [];
  for (const name of cases.length > 0 ? cases : Object.keys(CASES)) {
    for (const checkout of baseline ? [undefined, baseline] : [undefined]) {
      const began = performance.now();
      const { missed, ...figures } = await measure(CASES[name]!, checkout).finally(cleanUp);
      const label = checkout ? `${name} (baseline)` : name;
      const verdict = missed.length > 0 ? `MISSED ${missed.join(', ')}` : 'met';
      const cells = Object.values(figures).map((cell) => (typeof cell === 'number' ? Math.round(cell) : cell));
      console.error(
        `${label}: ${verdict}, in ${Math.round((performance.now() - began) / 1000)} s (${cells.join('; ')})`,
      );
      rows.push({ case: label, ...figures, verdict });
      if (missed.length > 0 && !checkout) process.exitCode = 1;
    }
  }
  console.log(
    `\nThe heap is capped at ${HEAP_MB} MB. Limits: ${LIMITS.healthMs} ms for /health, ${LIMITS.runMs} ms for the other caller's run, and ${LIMITS.peakMb} MB of RSS.\n`,
  );
  printTable(rows);
}

async function measure({ env, prepare, restartWith, beginsAtStart, act, neighbour }: NoisyCase, checkout?: string) {
  const model = await startModel();
  const dir = agentsFolder(AGENT_FILES);
  // Of two values for one flag, V8 takes the later.
  const NODE_OPTIONS = `${imageEnv().NODE_OPTIONS} --max-old-space-size=${HEAP_MB}`;
  const start = (extra?: Record<string, string>) => {
    const all = { NODE_OPTIONS, ADMIN_TOKEN, ...env, ...extra };
    return checkout ? startBaseline(checkout, model, dir, all) : startService(model, dir, all);
  };
  let service = await start();
  const admin = new Caller(service, ADMIN_TOKEN);
  const [noisy, other] = [await admin.issue('noisy'), await admin.issue('other')];
  // A process's first run loads the engine and each caller's starts a tool server.
  await other.run('call read {}');
  await prepare?.(noisy);
  if (restartWith) {
    await service.stop();
    service = noisy.service = other.service = await start(restartWith);
    if (!beginsAtStart) await other.run('call read {}');
  }

  const before = await service.usage({ watch: true });
  const settings = JSON.stringify({ url: service.url, token: other.token, agent: 'tools', ...neighbour });
  const watcher = fork(fileURLToPath(new URL('support/neighbour.mjs', import.meta.url)), [settings], { execArgv: [] });
  await once(watcher, 'message');
  const outcome = await unlessAborted(act(noisy), AbortSignal.timeout(LIMITS.caseMs)).then(
    (text) => ({ isRight: true, text }),
    (error: unknown) => ({ isRight: false, text: messageOf(error).replace(/\s+/g, ' ').slice(0, 150) }),
  );
  watcher.send('stop');
  const [{ healthMs, runMs, runs, failure }] = await once(watcher, 'message');
  // A service that has hung or run out of memory gives no figures, and cannot stop by itself.
  const usage = await unlessAborted(service.usage(), AbortSignal.timeout(5000)).catch(() => undefined);
  await service.stop('SIGKILL');

  const checks = {
    '/health': healthMs <= LIMITS.healthMs,
    'other caller': !failure && runMs <= LIMITS.runMs,
    memory: usage !== undefined && usage.peakMb <= LIMITS.peakMb,
    outcome: outcome.isRight,
  };
  return {
    'slowest /health ms': healthMs,
    'longest CPU stretch ms': usage?.stallMs ?? 'no reply',
    'CPU s': usage ? (usage.cpuMs - before.cpuMs) / 1000 : 'no reply',
    "other caller's runs": failure ?? `${runs} served`,
    'slowest ms': runMs,
    'peak RSS MB': usage?.peakMb ?? 'no reply',
    "noisy caller's outcome": outcome.text,
    missed: Object.entries(checks).flatMap(([what, isMet]) => (isMet ? [] : [what])),
  };
}
