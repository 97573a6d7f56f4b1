// Lists one owner's runs by the time of their last change, which is the order that A2A requires.
import type { Owner } from '../auth/caller.js';
import { inBatches } from '../lib/large-data.js';
import type { Run } from '../schemas/run.js';
import type { OwnRunFilter, RunStore, RunUpdate } from '../store/runs.js';

/** An index on that time would slow every write, so only this many of the newest runs are sorted by it. */
const WINDOW = 5000;

export interface RecentQuery extends OwnRunFilter {
  since: number;
  /** The `next` of the previous page. */
  after?: RunUpdate;
  limit: number;
}

export interface RecentPage {
  runs: { run: Run; updated_at: number }[];
  total: number;
  next?: RunUpdate;
}

/** A page ends early once it holds about a megabyte. */
export async function listRecent(store: RunStore, owner: Owner, query: RecentQuery): Promise<RecentPage> {
  const { statuses, since, after, limit } = query;
  const found = statuses?.length === 0 ? [] : await store.lastUpdates(owner, query, WINDOW);
  const all = found.filter(({ updated_at }) => updated_at >= since).sort(latestFirst);
  const rest = after ? all.filter((row) => latestFirst(after, row) < 0) : all;
  const sizes = await store.sizes(rest.slice(0, limit).map(({ id }) => id));
  const batch = await inBatches(sizes).next();
  const page = batch.done ? [] : rest.slice(0, batch.value.length);
  const read = new Map((await store.read(page.map(({ id }) => id))).map((run) => [run.run_id, run]));
  const runs = page.flatMap(({ id, updated_at }) => {
    const run = read.get(id);
    // A run may have changed since it was found.
    return run && (statuses?.includes(run.status) ?? true) ? { run, updated_at } : [];
  });
  return { runs, total: all.length, next: rest.length > page.length ? page.at(-1) : undefined };
}

function latestFirst(a: RunUpdate, b: RunUpdate): number {
  return b.updated_at - a.updated_at || Number(a.id < b.id) - Number(a.id > b.id);
}
