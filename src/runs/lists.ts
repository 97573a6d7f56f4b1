// Lists runs from their stored views, without reading a journal.
import type { Caller, Owner } from '../auth/caller.js';
import { invalidCursor } from '../errors.js';
import { inBatches } from '../lib/large-data.js';
import type { Run, RunPage, RunsQuery } from '../schemas/run.js';
import type { OwnRunFilter, RunStore, RunUpdate } from '../store/runs.js';
import type { Store } from '../store/store.js';
import { parseRunId } from './ids.js';
import { mayRead, readableFilters } from './visibility.js';
import { asksForSignIn } from './waits/sign-in.js';

export interface BatchedPage extends Pick<RunPage, 'next_cursor'> {
  batches: AsyncGenerator<Run[]>;
}

/** Lists the runs that the caller may read, by the time of their start. `addLinks` adds a run's sign-in links. */
export async function listRuns(
  store: Pick<Store, 'runs' | 'definitions'>,
  caller: Caller,
  query: RunsQuery,
  addLinks: (run: Run) => Run | Promise<Run>,
): Promise<BatchedPage> {
  const { cursor, status, limit = 50 } = query;
  if (cursor !== undefined && parseRunId(cursor)?.index !== 0) throw invalidCursor();
  const filters = await readableFilters(store, caller, query);
  const found = await Promise.all(filters.map((filter) => store.runs.ids(filter, limit + 1)));
  const ids = [...new Set(found.flat())].sort();
  if (!query.oldest_first) ids.reverse();
  async function* batches(): AsyncGenerator<Run[]> {
    for await (const batch of inBatches(await store.runs.sizes(ids.slice(0, limit)))) {
      const runs = await store.runs.read(batch.map(({ id }) => id));
      // A run may have changed since its id was found.
      const listed = runs.filter((run) => mayRead(caller, run) && run.status === (status ?? run.status));
      yield listed.some(asksForSignIn) ? await Promise.all(listed.map(async (run) => addLinks(run))) : listed;
    }
  }
  return { batches: batches(), next_cursor: ids.length > limit ? (ids[limit - 1] ?? null) : null };
}

/** An index on the time of the last change would slow every write, so only this many of the newest runs are sorted. */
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

/** Lists one owner's runs by their last change, as A2A requires. A page ends early once it holds about a megabyte. */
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
