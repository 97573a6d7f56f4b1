import type { Resolution } from '../../schemas/run.js';
import { StorageError } from '../../store/backend.js';
import type { HoldChange } from '../../store/holds.js';
import type { BackfilledRun } from '../../store/runs.js';
import type { Store } from '../../store/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { threadKeyOf } from '../ids.js';
import { identifyRun, projectRun, titleOf } from './projection.js';
import { RunTree } from './tree.js';
import { parseEvents } from './upcast.js';

type BackfillStore = Pick<Store, 'runs' | 'journals'>;

const BATCH_RUNS = 200;
const BATCH_CHARS = 4 * 1024 * 1024;
const LOG_EVERY_MS = 10_000;

/**
 * The second half of a migration: rebuilds from their journals the projections of the runs in the `backfill` table. Each
 * batch is one transaction that also removes its runs from that table, so after a kill the next start continues. It must
 * finish before this process serves or executes a run.
 */
export async function backfillRuns(store: BackfillStore, log: Logger): Promise<void> {
  let lastId = '';
  let done = 0;
  let loggedAt = -Infinity;
  for (let ids; (ids = await store.runs.toBackfill(lastId, BATCH_RUNS)).length > 0;) {
    if (Date.now() - loggedAt >= LOG_EVERY_MS) {
      log.info({ done }, 'Upgrading the stored runs. If this is interrupted, it continues at the next start.');
      loggedAt = Date.now();
    }
    const batch = new Map<string, BackfilledRun>();
    let chars = 0;
    for (const id of ids) {
      lastId = id;
      const rows = await store.journals.read(id);
      try {
        const tree = RunTree.of(parseEvents(rows));
        const projection = projectRun(id, tree, tree.calls.values(), true);
        const holds = await holdsOfFormat1(store, id, tree, projection.holds);
        batch.set(id, { ...projection, ...identifyRun(id, tree), holds, title: await threadTitle(store, id, tree) });
      } catch (error) {
        if (error instanceof StorageError) throw error;
        log.error({ run_id: id, err: error }, "This run's journal cannot be read, so the run is not listed");
      }
      chars += rows.reduce((sum, row) => sum + row.data.length, 0);
      if (chars >= BATCH_CHARS) break;
    }
    await store.runs.backfill(batch);
    done += batch.size;
  }
  if (done > 0) log.info({ done }, 'Upgraded the stored runs');
}

/** Returns null unless this is its thread's latest run. */
async function threadTitle(store: BackfillStore, rootId: string, { accepted, root }: RunTree): Promise<string | null> {
  const key = threadKeyOf(accepted.caller, accepted.thread_id);
  if ((await store.runs.latestInThread(key))?.id !== rootId) return null;
  const [oldest] = accepted.turn === 1 ? [] : await store.runs.inThread(key, 0);
  const [first] = oldest ? parseEvents((await store.journals.read(oldest.id)).slice(0, 1)) : [];
  return titleOf((first?.type === 'run.started' ? first : root.start).message);
}

/**
 * In format 1, any approval of a tool resolved the unknown calls to it in all the earlier runs of its thread. A thread
 * also stayed held after retention had deleted the run that made the call, which leaves a hold with no call behind it.
 */
async function holdsOfFormat1(
  store: BackfillStore,
  rootId: string,
  { accepted, clearedTools }: RunTree,
  changes: readonly HoldChange[],
): Promise<HoldChange[]> {
  const thread_key = threadKeyOf(accepted.caller, accepted.thread_id);
  const holds = changes.filter((change) => change.state !== 'settled');
  const inherited = (accepted.doubts ?? []).filter((tool) => !clearedTools.has(tool));
  if (inherited.length > 0 && (await store.runs.inThread(thread_key, 0))[0]?.id === rootId) {
    const noCall = { run_id: '', digest: '', asked_digest: null, expires_at: 0, outcome: null, resolution: null };
    for (const tool of inherited) holds.push({ state: 'unknown', call_id: rootId + tool, thread_key, tool, ...noCall });
  }
  if (holds.every((hold) => hold.tool === null)) return holds;

  const cleared = new Map<string | null, Resolution>();
  for (const rows of [...(await store.journals.readThread(thread_key, accepted.turn)).values()].reverse()) {
    for (const [tool, resolution] of RunTree.of(parseEvents(rows)).clearedTools) cleared.set(tool, resolution);
  }
  return holds.map((hold) => {
    const resolution = cleared.get(hold.tool);
    if (!resolution) return hold;
    return {
      ...hold,
      thread_key: null,
      tool: null,
      outcome: resolution.outcome,
      resolution: JSON.stringify(resolution),
    };
  });
}
