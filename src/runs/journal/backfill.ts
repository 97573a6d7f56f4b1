import type { RunProjection } from '../../store/runs.js';
import type { Store } from '../../store/store.js';
import type { Logger } from '../../telemetry/logger.js';
import { RunTree } from './state.js';
import { parseEvents } from './upcast.js';
import { projectRun } from './views.js';

const BATCH_RUNS = 200;
const BATCH_CHARS = 4 * 1024 * 1024;
const LOG_EVERY_MS = 10_000;

/**
 * The second half of a migration: rebuilds from their journals the projections of the runs in the `backfill` table. Each
 * batch is one transaction that also removes its runs from that table, so after a kill the next start continues. It must
 * finish before this process serves or executes a run.
 */
export async function backfillRuns(store: Pick<Store, 'runs' | 'journals'>, log: Logger): Promise<void> {
  let lastId = '';
  let done = 0;
  let loggedAt = -Infinity;
  for (let ids; (ids = await store.runs.toBackfill(lastId, BATCH_RUNS)).length > 0;) {
    if (Date.now() - loggedAt >= LOG_EVERY_MS) {
      log.info({ done }, 'Upgrading the stored runs. If this is interrupted, it continues at the next start.');
      loggedAt = Date.now();
    }
    const batch = new Map<string, RunProjection>();
    let chars = 0;
    for (const id of ids) {
      lastId = id;
      const rows = await store.journals.read(id);
      try {
        const tree = RunTree.of(parseEvents(rows));
        batch.set(id, projectRun(id, tree, tree.calls.values()));
      } catch (error) {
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
