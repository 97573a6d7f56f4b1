import { loadGraph } from './engine/graph.js';
import { type RunState, RunTree } from './journal/state.js';
import { conflict, notFound, ServiceError } from '../errors.js';
import type { Caller } from '../auth/caller.js';
import type { RunPage, RunsQuery } from '../schemas/run.js';
import { accept } from './submit.js';
import { decide } from './waits/approvals.js';
import { follow } from './journal/feed.js';
import { Followers } from './journal/subscribers.js';
import { parseEvents } from './journal/journal.js';
import type { Parts } from './parts.js';
import { PastTurns } from './past-turns.js';
import { linkReplicas } from './scheduler/replicas.js';
import { parseRunId } from './ids.js';
import { viewRun } from './journal/views.js';
import type { Runs } from './runs.js';
import { deleteThread, readThread } from './threads.js';
import { startUpkeep } from './scheduler/maintenance.js';
import { mayRead, owns, readableFilters } from './visibility.js';
import { stoppingError, Workers } from './scheduler/workers.js';

export interface RunService extends Runs {
  /** Begins to recover stored runs, expire approvals, send notices and delete old runs. A one-off command never calls it. */
  start(): Promise<void>;
  /** Refuses new runs, lets calls in flight finish within the grace period, and then ends every stream. */
  stop(): Promise<void>;
}

export function createRuns(given: Omit<Parts, 'followers' | 'pastTurns'>): RunService {
  const parts: Parts = { ...given, followers: new Followers(), pastTurns: new PastTurns(given.store) };
  const { store, followers } = parts;
  const workers = new Workers(parts);
  const unlink = store.channel && linkReplicas(store.channel, followers, workers);
  let stopUpkeep: (() => Promise<void>) | undefined;

  async function find(caller: Caller, runId: string): Promise<{ rootId: string; tree: RunTree; run: RunState }> {
    const id = parseRunId(runId);
    const events = id ? await workers.read(id.rootId) : [];
    const tree = events.length > 0 ? RunTree.of(events) : undefined;
    const run = id && tree?.runs[id.index];
    if (!id || !tree || !run || !mayRead(caller, tree)) throw notFound('Run', runId);
    return { rootId: id.rootId, tree, run };
  }

  async function get(caller: Caller, runId: string): ReturnType<Runs['get']> {
    const { rootId, tree, run } = await find(caller, runId);
    return viewRun(rootId, tree, run);
  }

  async function list(caller: Caller, query: RunsQuery): Promise<RunPage> {
    const { cursor, limit = 50 } = query;
    if (cursor !== undefined && parseRunId(cursor)?.index !== 0) {
      throw new ServiceError('invalid_request', '`cursor` must be the `next_cursor` of an earlier page.');
    }
    const filters = await readableFilters(store.runs, caller, query);
    const found = await Promise.all(filters.map((filter) => store.runs.ids(filter, limit + 1)));
    const ids = [...new Set(found.flat())].sort().reverse();
    const journals = await store.journals.readMany(ids.slice(0, limit));
    const runs = [...journals].flatMap(([id, texts]) => {
      const tree = RunTree.of(parseEvents(texts));
      return mayRead(caller, tree) && tree.status === (query.status ?? tree.status) ? [viewRun(id, tree)] : [];
    });
    return { runs, next_cursor: ids.length > limit ? (ids[limit - 1] ?? null) : null };
  }

  return {
    submit: (caller, submission) => accept(parts, workers, caller, submission),
    decide: (caller, runId, request) => decide(parts, workers, caller, runId, request),
    thread: (caller, threadId) => readThread(parts, caller, threadId),
    deleteThread: (caller, threadId) => deleteThread(parts, caller, threadId),
    get,
    list,

    async images(caller, runId) {
      const { run } = await find(caller, runId);
      const results = run.turns.flatMap((turn) => turn.calls.flatMap((call) => call.result?.parts ?? []));
      return results.filter((part) => part.type === 'image');
    },

    async cancel(caller, runId) {
      const { rootId, tree, run } = await find(caller, runId);
      if (!owns(caller, tree))
        throw new ServiceError(
          'forbidden',
          "Only the run's own caller or the admin may cancel it. An approver may deny its calls.",
        );
      if (run.ending) return viewRun(rootId, tree, run);
      if (run.parent) throw conflict('child_run', `A child run is cancelled through its root run, ${rootId}.`, rootId);
      await workers.end(rootId, () => true);
      return get(caller, runId);
    },

    async follow(caller, runId, afterId, gone) {
      const { rootId, tree, run } = await find(caller, runId);
      if (afterId >= (run.endSeq ?? Infinity)) return undefined;
      const read = (afterSeq: number): ReturnType<Workers['read']> => workers.read(rootId, afterSeq);
      return follow(followers, {
        rootId,
        index: run.index,
        afterId: Math.min(afterId, tree.seq),
        wholeMessages: false,
        gone,
        read,
      });
    },

    unready: async () => (workers.stopping ? 'The service is stopping.' : store.trouble()),

    async start() {
      // Loaded after the port is open, since it is half of the start-up time.
      void loadGraph();
      await store.queue.start(() => workers.wake());
      stopUpkeep = startUpkeep(parts, workers);
    },

    async stop() {
      await Promise.all([workers.stop(), stopUpkeep?.()]);
      unlink?.();
      followers.close(stoppingError());
    },
  };
}
