import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../config/env/environment.js';
import type { SignIns } from '../../sign-in/sign-ins.js';
import type { Store } from '../../store/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { lowestIdAt } from '../ids.js';
import type { Journals } from '../journal/journal.js';
import { releaseSignedIn } from '../waits/sign-in.js';
import type { UnknownCalls } from '../waits/unknown-calls.js';
import { endDueWaits } from '../waits/waits.js';
import type { Schedules } from './schedules.js';
import { WebhookSender } from './webhooks.js';
import type { Workers } from './workers.js';

const DAY_MS = 24 * 60 * 60 * 1000;
/** Runs are woken a few at a time, so that thousands of them do not stall the event loop. */
const WAKE_AT_ONCE = 16;

interface MaintenanceDependencies {
  settings: Pick<Settings, 'webhook' | 'runRetentionDays'>;
  store: Pick<Store, 'runs' | 'holds' | 'erase' | 'outbox'>;
  journals: Journals;
  workers: Workers;
  unknownCalls: UnknownCalls;
  signIns: SignIns | undefined;
  schedules: Schedules;
  log: Logger;
}

/** Starts the periodic work. It is all found by polling the database, so no run needs a timer. Returns the stop function. */
export function startMaintenance(dependencies: MaintenanceDependencies): () => Promise<void> {
  const { settings, store, journals, workers, unknownCalls, signIns, schedules, log } = dependencies;
  const { webhook, runRetentionDays } = settings;
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const sender = webhook && new WebhookSender(webhook, store.outbox, journals, log, signal);

  async function repeat(description: string, everyMs: number, task: () => Promise<void>): Promise<void> {
    let failing = false;
    while (!signal.aborted) {
      try {
        await task();
        failing = false;
      } catch (error) {
        if (!failing && !signal.aborted) log.warn({ err: error }, `Could not ${description}. It will be retried.`);
        failing = true;
      }
      await sleep(everyMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async function wakeRuns(): Promise<void> {
    const due = await store.runs.dueToWake(Date.now(), 1000);
    const failures: unknown[] = [];
    while (due.length > 0 && !signal.aborted) {
      const wake = (runId: string): Promise<unknown> =>
        endDueWaits(journals, workers, runId).catch((error: unknown) => failures.push(error));
      await Promise.all(due.splice(0, WAKE_AT_ONCE).map(wake));
    }
    if (failures.length > 0) throw failures[0];
  }

  async function deleteOldRuns(): Promise<void> {
    const { erase } = store;
    const endedBefore = Math.floor(Date.now() - runRetentionDays * DAY_MS);
    const cutoff = { endedBefore, idBefore: lowestIdAt(endedBefore), keepUndelivered: sender?.isEnabled ?? false };
    while (!signal.aborted) {
      let runIds = await erase.unpurged();
      if (runIds.length === 0 && runRetentionDays > 0) runIds = await erase.oldRuns(cutoff);
      if (runIds.length === 0) break;
      await erase.purge(runIds, signal);
    }
    await erase.expired(Date.now(), signal);
    await store.holds.deleteExpired(Date.now());
  }

  const loops = [
    repeat('end expired waits', 500, wakeRuns),
    repeat('record resolutions', 500, () => unknownCalls.recordResolutions()),
    repeat('start scheduled runs', 250, () => schedules.startDue(signal)),
    repeat('delete old runs', 60_000, deleteOldRuns),
  ];
  if (signIns) {
    const followSignIns = (): Promise<void> =>
      signIns.look().then(() => releaseSignedIn(signIns, store.runs, journals, workers));
    loops.push(repeat('follow sign-ins', 250, followSignIns));
  }
  if (sender) loops.push(repeat('send webhooks', 250, () => sender.sendDue()));
  return async () => {
    controller.abort();
    await Promise.all(loops);
    await sender?.settled();
  };
}
