import type { AgentSummary, Validation } from '../schemas/agent.js';
import type { Caller } from '../auth/caller.js';
import type { EventFrame, ApprovalsRequest, Run, RunPage, RunRequest, RunsQuery, Thread } from '../schemas/run.js';
import type { ChatMessage, ContentPart } from '../models/messages.js';

export interface Submission extends RunRequest {
  agent: string;
  idempotencyKey?: string;
  /** What came before `message`, from a client that keeps its own history. */
  history?: ChatMessage[];
  /** A client's own system messages. They follow the agent's `system_prompt`, and never replace it. */
  instructions?: string;
  traceparent?: string;
}

/**
 * An accepted run, as its submitter holds it. Call at most one of the two methods, and at once. `gone` aborts when the
 * caller disconnects, which cancels the run unless it is one that outlives its caller.
 */
export interface RunHandle {
  /** The run as it was on acceptance: the reply to a `background` request. */
  readonly run: Run;
  /** The run once it has ended or awaits a decision. A failed run is thrown, as its error. */
  settled(gone: AbortSignal): Promise<Run>;
  /** Its events from acceptance on, up to the one that ends a stream. Deltas need `stream: true` in the request. */
  events(gone: AbortSignal): AsyncIterable<EventFrame>;
}

/** What every door uses. Each method checks the caller's rights itself, and throws `ServiceError`. */
export interface Runs {
  submit(caller: Caller, submission: Submission): Promise<RunHandle>;
  /** While other calls are still undecided, the handle settles at once, as `awaiting_approval`. */
  decide(caller: Caller, runId: string, request: ApprovalsRequest): Promise<RunHandle>;
  get(caller: Caller, runId: string): Promise<Run>;
  /** The images in a run's tool results. */
  images(caller: Caller, runId: string): Promise<ContentPart[]>;
  list(caller: Caller, query: RunsQuery): Promise<RunPage>;
  /** Gives a run that had already ended as it is. */
  cancel(caller: Caller, runId: string): Promise<Run>;
  /**
   * Replays the events after `afterId`, then follows. Leaving never cancels. Undefined when the run has ended and
   * nothing is left to send.
   */
  follow(
    caller: Caller,
    runId: string,
    afterId: number,
    gone: AbortSignal,
  ): Promise<AsyncIterable<EventFrame> | undefined>;
  thread(caller: Caller, threadId: string): Promise<Thread>;
  deleteThread(caller: Caller, threadId: string): Promise<void>;
  /** Why no run can be accepted now (the database is down, the service is stopping), or undefined. */
  unready(): Promise<string | undefined>;
}

/** The agents that a caller may use, and whether each can run. Needs no database. */
export interface Readiness {
  list(caller: Caller): AgentSummary[];
  get(caller: Caller, name: string): AgentSummary;
  validate(caller: Caller, name: string, options: { connect: boolean; signal: AbortSignal }): Promise<Validation>;
}
