import { errorBody, ServiceError } from '../errors.js';
import { isAwaiting, type Run } from '../schemas/run.js';
import type { EventFrame } from '../schemas/run-events.js';
import type { Logger } from '../telemetry/logger.js';
import type { Ending } from './journal/events.js';
import type { Feeds } from './journal/feed.js';
import type { RunTree } from './journal/tree.js';
import { viewRun } from './journal/views.js';
import { stoppingError, type Workers } from './scheduler/workers.js';
import type { SignInLinks } from './waits/sign-in.js';

/** How long a run that does not outlive its caller may wait for a slot. */
const QUEUE_WAIT_MS = 30_000;

/**
 * A run that a caller has just submitted, decided, answered or retried. Call at most one of `settled` and `events`, and do so at once. Their
 * `signal` aborts when the caller disconnects, which cancels the run unless it outlives its caller.
 */
export class RunHandle {
  /** The run as it was when the request was stored, which is the reply to a `background` request. */
  run: Run;
  /** Set if the caller is one who is shown the run's sign-in links. */
  links?: SignInLinks;

  constructor(
    private readonly dependencies: { workers: Workers; feeds: Feeds; log: Logger },
    private readonly id: string,
    private readonly tree: RunTree,
    /** The caller gets the events after this one. */
    private readonly afterId = 0,
  ) {
    this.run = viewRun(id, tree);
  }

  /** Resolves when the run has ended or waits. Throws the error of a failed run. */
  async settled(signal: AbortSignal): Promise<Run> {
    // Other waits are still open, so there is nothing to follow.
    if (this.afterId > 0 && isAwaiting(this.run.status)) return this.run;
    const detach = this.#attachToCaller(signal);
    const frames = this.#follow(signal);
    let run: Run | undefined;
    let sawCall = false;
    let next = await frames.next();
    for (; !next.done; next = await frames.next()) {
      const { event } = next.value;
      run = 'run' in event ? event.run : undefined;
      sawCall ||= event.type === 'tool.started';
    }
    detach();
    const isStopping = run?.status === 'cancelled' && this.dependencies.workers.stopping;
    const interruption = next.value ?? (isStopping ? stoppingError() : undefined);
    if (interruption) {
      // `tree` is not updated for a run that went through the queue, so the events are checked for calls too.
      const details = {
        ...interruption.details,
        runId: this.id,
        toolsRan: sawCall || toolsRan(viewRun(this.id, this.tree)),
      };
      throw new ServiceError(interruption.type, interruption.message, details);
    }
    if (!run) throw new ServiceError('invalid_request', 'The caller disconnected.', { status: 499, runId: this.id });
    if (!run.error) return this.links?.add(run) ?? run;
    const { type, message, status, code } = run.error;
    const retryAfterSeconds = type === 'overloaded' ? 1 : undefined;
    throw new ServiceError(type, message, { status, code, retryAfterSeconds, runId: this.id, toolsRan: toolsRan(run) });
  }

  /** Yields the run's events up to the one that ends a stream. There are deltas only if the request had `stream: true`. */
  events(signal: AbortSignal): AsyncIterable<EventFrame> {
    const detach = this.#attachToCaller(signal);
    const frames = this.#follow(signal);
    const { links } = this;
    return (async function* () {
      for await (const frame of frames) {
        if ('run' in frame.event) detach();
        yield links ? await links.addToFrame(frame) : frame;
      }
    })();
  }

  #follow(signal: AbortSignal): AsyncGenerator<EventFrame, ServiceError | undefined> {
    return this.dependencies.feeds.follow(this.id, 0, { afterId: this.afterId, wholeMessages: true, signal });
  }

  /**
   * Unless the run outlives its caller, ends it when the caller disconnects or when it has been queued for too long.
   * Returns a function that stops watching for both.
   */
  #attachToCaller(signal: AbortSignal): () => void {
    if (this.tree.outlivesCaller) {
      const leave = (): void => this.dependencies.workers.callerLeft(this.id);
      signal.addEventListener('abort', leave);
      return () => signal.removeEventListener('abort', leave);
    }
    const cancel = (): void => this.#end((tree) => !tree.outlivesCaller, { status: 'cancelled' });
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    const timer = this.tree.status === 'queued' ? setTimeout(() => this.#giveUp(), QUEUE_WAIT_MS).unref() : undefined;
    return () => {
      signal.removeEventListener('abort', cancel);
      clearTimeout(timer);
    };
  }

  #giveUp(): void {
    const message = `No slot became free within ${QUEUE_WAIT_MS / 1000} s. Try again, run in the background, or raise MAX_CONCURRENT_RUNS.`;
    const error = errorBody(new ServiceError('overloaded', message, { code: 'queue_timeout', runId: this.id }));
    this.#end((tree) => tree.status === 'queued' && !tree.outlivesCaller, { status: 'failed', error });
  }

  #end(condition: (tree: RunTree) => boolean, ending: Ending): void {
    const { workers, log } = this.dependencies;
    workers.end(this.id, condition, ending).catch((error: unknown) => {
      log.warn({ run_id: this.id, err: error }, 'Could not end a run that its caller no longer waits for');
    });
  }
}

/** The error for a stream of events that ended before its run did. */
export function interruptedError(runId: string): ServiceError {
  const message = `The service is stopping, or cannot use its database. Before you try again, look up how run ${runId} ended.`;
  return new ServiceError('overloaded', message, { runId });
}

function toolsRan(run: Run): boolean {
  return run.tool_calls.some((call) => call.duration_ms !== null || call.status === 'running');
}
