// The stored format of a run. Stored events are read by every later release: add to these shapes, and change none.
import type { Caller } from '../../auth/caller.js';
import type { ErrorBody } from '../../schemas/error.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Approval, StopReason } from '../../schemas/run.js';
import type { AssistantMessage, ChatMessage, ContentPart, Usage } from '../../models/messages.js';

/** Stands in for a thread's turns up to and including `through_turn`. */
export interface Summary {
  text: string;
  through_turn: number;
}

/** What only a root run has. Each run takes `doubts` and `summary` over from the one before it in the thread. */
export interface Acceptance {
  caller: Caller;
  thread_id: string;
  turn: number;
  background: boolean;
  has_key: boolean;
  stream: boolean;
  traceparent?: string;
  /** `server/tool` of each tool with a call of unknown outcome, and no approved call since. */
  doubts: string[];
  summary?: Summary;
}

export interface RunInput {
  message: string;
  context?: JsonObject;
  /** From a client that keeps its own history. */
  history?: ChatMessage[];
  instructions?: string;
  skip_unavailable?: boolean;
}

export interface Start extends RunInput {
  agent: string;
  /** The hash under which the agent's definition is stored. */
  definition: string;
  model: string;
  /** Where each server pointed, as `[name, digest]`. */
  targets: [string, string][];
  /** For a child run: the call that delegated to it. */
  call_id?: string;
}

export type Ending =
  | { status: 'completed'; stop_reason: StopReason; output?: unknown }
  | { status: 'failed'; error: ErrorBody }
  | { status: 'cancelled' };

export type Finish = 'stop' | 'length' | 'refusal';

export interface CallResult {
  status: 'ok' | 'error' | 'denied' | 'unknown';
  parts: ContentPart[];
}

export interface CallDecision {
  decision: 'approve' | 'deny';
  /** Null when time ran out. */
  by: string | null;
  arguments?: JsonObject;
  reason?: string;
}

export type EventBody =
  | ({ type: 'run.started'; accepted?: Acceptance } & Start)
  /** A worker took the run. `worker` makes the event unlike any other worker's. */
  | { type: 'run.claimed'; worker: string }
  /** Its worker gave it back in good order. */
  | { type: 'run.suspended' }
  | { type: 'run.warned'; text: string }
  | { type: 'thread.summarised'; summary: Summary; usage: Usage }
  | { type: 'message.completed'; message: AssistantMessage; finish: Finish; usage: Usage; duration_ms: number }
  /** The answer missed `output_schema`, and the model is asked again in these words. */
  | { type: 'answer.rejected'; text: string }
  /** Told to the model with the latest tool results. */
  | { type: 'model.notified'; text: string }
  /** The intent: stored before the call is sent. */
  | { type: 'tool.started'; call_id: string; repeatable: boolean; connection?: string }
  | ({ type: 'tool.completed'; call_id: string } & CallResult)
  /** `schema` lets edited arguments be checked with no connection. */
  | { type: 'approval.requested'; call_id: string; cause: Approval['cause']; expires_at: number; schema: JsonObject }
  | ({ type: 'approval.decided'; call_id: string } & CallDecision)
  | { type: 'run.waiting' }
  /** Every call is decided. */
  | { type: 'run.released'; background: boolean; stream: boolean }
  | ({ type: 'run.ended' } & Ending);

/**
 * A root run and all its descendants share one journal, so that they are stored, fenced and resumed as one. `run`
 * numbers the children from 1 in order of start, and is absent for the root.
 */
export type JournalEvent = EventBody & { at: number; run?: number };
