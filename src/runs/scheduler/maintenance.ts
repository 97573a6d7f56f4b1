import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expire } from '../waits/approvals.js';
import type { Parts } from '../parts.js';
import { leastIdAt } from '../ids.js';
import { deliverNotices } from './webhooks.js';
import type { Workers } from './workers.js';

const DAY_MS = 24 * 60 * 60 * 1000;

/** The work that time causes. All of it is read from the database, so a waiting run needs no timer. Returns the way to stop. */
export function startUpkeep(parts: Parts, workers: Workers): () => Promise<void> {
  const { store, settings, log } = parts;
  const { webhook, runRetentionDays } = settings;
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);

  async function repeat(what: string, everyMs: number, task: () => Promise<void>): Promise<void> {
    let failing = false;
    while (!signal.aborted) {
      try {
        await task();
        failing = false;
      } catch (error) {
        if (!failing && !signal.aborted) log.warn({ err: error }, `Could not ${what}. This is tried again.`);
        failing = true;
      }
      await sleep(everyMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async function expireApprovals(): Promise<void> {
    const overdue = await store.runs.overdue(Date.now(), 200);
    await Promise.all(overdue.map((runId) => expire(parts, workers, runId)));
  }

  async function eraseOldRuns(): Promise<void> {
    await store.erase.expiredKeys(Date.now());
    const cutoff = Math.floor(Date.now() - runRetentionDays * DAY_MS);
    let more = runRetentionDays > 0;
    while (more && !signal.aborted) more = await store.erase.endedBefore(cutoff, leastIdAt(cutoff));
  }

  const loops = [repeat('expire approvals', 500, expireApprovals), repeat('delete old runs', 60_000, eraseOldRuns)];
  if (webhook) loops.push(repeat('send webhook notices', 250, () => deliverNotices(parts, webhook, signal)));
  return async () => {
    controller.abort();
    await Promise.all(loops);
  };
}
