import type { RunTree } from './journal/state.js';
import { errorBody, ServiceError } from '../errors.js';
import type { EventFrame, Run } from '../schemas/run.js';
import { follow } from './journal/feed.js';
import type { Parts } from './parts.js';
import { failureOf, toolsRan, viewRun } from './journal/views.js';
import type { RunHandle } from './runs.js';
import { stoppingError, type Workers } from './scheduler/workers.js';

/** How long a run that lives only for its caller may wait for a slot. */
const QUEUE_WAIT_MS = 30_000;

/** A caller's hold on a run, from the event after `afterId`. */
export function createHandle(parts: Parts, workers: Workers, rootId: string, tree: RunTree, afterId = 0): RunHandle {
  function logFailure(error: unknown): void {
    parts.log.warn({ run_id: rootId, err: error }, 'Could not end a run that its caller no longer waits for');
  }

  /** Ties the run's life to its caller's, unless it outlives them. Returns the way to untie it. */
  function tie(gone: AbortSignal): () => void {
    if (tree.outlivesCaller) return () => {};
    const leave = (): void => void workers.end(rootId, (now) => !now.outlivesCaller).catch(logFailure);
    if (gone.aborted) leave();
    gone.addEventListener('abort', leave);
    const timer = tree.status === 'queued' ? setTimeout(giveUp, QUEUE_WAIT_MS).unref() : undefined;
    return () => {
      gone.removeEventListener('abort', leave);
      clearTimeout(timer);
    };
  }

  function giveUp(): void {
    const message = `No slot came free within ${QUEUE_WAIT_MS / 1000} s. Try again, run in the background, or raise MAX_CONCURRENT_RUNS.`;
    const error = errorBody(new ServiceError('overloaded', message, { code: 'queue_timeout', runId: rootId }));
    workers
      .end(rootId, (now) => now.status === 'queued' && !now.outlivesCaller, { status: 'failed', error })
      .catch(logFailure);
  }

  function frames(gone: AbortSignal): AsyncGenerator<EventFrame, ServiceError | undefined> {
    const read = (afterSeq: number): ReturnType<Workers['read']> => workers.read(rootId, afterSeq);
    return follow(parts.followers, { rootId, index: 0, afterId, wholeMessages: true, gone, read });
  }

  /** `tree` stands still for a run that went through the queue, so the events since then have their say too. */
  function cutShort({ type, message, details }: ServiceError, sawCall: boolean): ServiceError {
    const ran = sawCall || toolsRan(viewRun(rootId, tree));
    return new ServiceError(type, message, { ...details, runId: rootId, toolsRan: ran });
  }

  return {
    get run() {
      return viewRun(rootId, tree);
    },

    async settled(gone): Promise<Run> {
      const untie = tie(gone);
      const source = frames(gone);
      let run: Run | undefined;
      let sawCall = false;
      let next = await source.next();
      for (; !next.done; next = await source.next()) {
        const { event } = next.value;
        run = 'run' in event ? event.run : undefined;
        sawCall ||= event.type === 'tool.started';
      }
      untie();
      if (next.value) throw cutShort(next.value, sawCall);
      if (!run) throw new ServiceError('invalid_request', 'The caller disconnected.', { status: 499, runId: rootId });
      if (run.status === 'cancelled' && workers.stopping) throw cutShort(stoppingError(), sawCall);
      const failure = failureOf(run);
      if (failure) throw failure;
      return run;
    },

    events(gone) {
      const untie = tie(gone);
      return (async function* () {
        for await (const frame of frames(gone)) {
          if ('run' in frame.event) untie();
          yield frame;
        }
      })();
    },
  };
}
