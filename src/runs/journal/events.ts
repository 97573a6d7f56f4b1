// The stored format of a run. Later releases read these events too, so a change that is not an addition needs a new
// format number and an upcast.
import type { Caller } from '../../auth/caller.js';
import type { AssistantMessage, ContentPart, MediaPart, Message, Spend, Usage } from '../../models/messages.js';
import type { ErrorBody } from '../../schemas/error.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Approval, Resolution, StopReason } from '../../schemas/run.js';
import type { InputAnswer, InputRequest, ToolProgress } from '../../tools/tool.js';

/** Media whose bytes are in the blob table, under the hash `blob`. */
interface BlobPart extends Omit<MediaPart, 'data'> {
  blob: string;
  size: number;
}

/** A file that came with a user's message. Its blob holds the bytes as they were sent. */
export interface StoredAttachment extends BlobPart {
  name: string;
  /** Set for a text file: its encoding, and its size in UTF-8. */
  decoded?: { charset: string; size: number };
}

/** The bytes are inline only in events of format 1, and in the library's journal, which is never stored. */
export type JournalMedia = BlobPart | StoredAttachment | MediaPart;

/** Replaces a thread's turns up to and including `through_turn` in what the model reads. */
export interface Summary {
  text: string;
  through_turn: number;
}

/** What only a root run has. A run inherits `summary` from the previous run of its thread. */
export interface Acceptance {
  caller: Caller;
  thread_id: string;
  turn: number;
  background: boolean;
  has_key: boolean;
  stream: boolean;
  /** A chat client's id for the message. Only such a run streams and stores the text of its model's reasoning. */
  message_id?: string;
  traceparent?: string;
  /** Only in format 1: the tools, as `server/tool`, that had an unresolved unknown call earlier in the thread. */
  doubts?: string[];
  summary?: Summary;
}

export interface RunInput<Attachment = StoredAttachment> {
  message: string;
  attachments?: Attachment[];
  context?: JsonObject;
  /** The earlier messages, from a client that keeps its own history. */
  history?: (Message & { attachments?: Attachment[] })[];
  instructions?: string;
  skip_unavailable?: boolean;
}

export interface RunStart extends RunInput {
  agent: string;
  /** The hash under which the agent's definition is stored. */
  definition: string;
  model: string;
  /** Where each tool server pointed, as `[name, digest]`. */
  targets: [string, string][];
  /** For a child run, the call that started it. */
  call_id?: string;
}

export type Ending =
  | { status: 'completed'; stop_reason: StopReason; output?: unknown }
  | { status: 'failed'; error: ErrorBody; retryable?: boolean }
  | { status: 'cancelled' };

export type FinishReason = 'stop' | 'length' | 'refusal';

export interface CallResult {
  status: 'ok' | 'error' | 'denied' | 'unknown';
  parts: ContentPart<JournalMedia>[];
  /** True if the call was given up only because its run ended. A retry of the run takes it up again. */
  abandoned?: boolean;
}

/** Why a call is held. Format 1 has no `decider`, which is then `approver`. */
export type HoldReason = Pick<Approval, 'cause'> & Partial<Pick<Approval, 'decider' | 'explanation' | 'unknown_call'>>;

/** What a run waits for. */
export type WaitRequest =
  /** A decision on a call. `schema` is the tool's, so that edited arguments can be checked without a connection. */
  | ({ kind: 'approval'; call_id: string; schema: JsonObject } & HoldReason)
  /**
   * A response from the run's owner. `part_of` is its place among the requests of a paused call. `lacking` identifies
   * the sign-in that the user already had, if a `sign_in` request needs a newer one. With `open_call`, the call is still in
   * flight and the run keeps its worker; there is no `call_id` if it may be any of several.
   */
  | {
      kind: 'input';
      server: string;
      request: InputRequest;
      part_of?: { call_id: string; index: number };
      lacking?: number;
      open_call?: { call_id?: string };
    }
  /** The next attempt after an outage, at the wait's `wake_at`. */
  | { kind: 'retry'; error: ErrorBody };

export interface ApprovalAnswer {
  decision: 'approve' | 'deny';
  by: string;
  /** Set if the run's own user decided, with no right to approve. */
  by_user?: true;
  /** Replaces the model's arguments. */
  arguments?: JsonObject;
  reason?: string;
  /** Set on reading format 1, where an approval resolved every unknown call to its tool, and never lapsed. */
  format_1?: true;
}

export type WaitAnswer = ApprovalAnswer | (InputAnswer & { by: string; message_id?: string; receipt?: string });

/** Format 1 names no model, which is then the run's own, and no cost. */
export type Billed = Partial<Spend> & { usage: Usage };

export type EventBody =
  | ({ type: 'run.started'; accepted?: Acceptance } & RunStart)
  /** A worker took the run. `worker` makes the event differ from any other worker's claim. */
  | { type: 'run.claimed'; worker: string }
  /** The worker released the run at shutdown. */
  | { type: 'run.suspended' }
  | { type: 'run.warned'; text: string }
  /** What the `memory` server held when the run began, as the model reads it. */
  | { type: 'memories.shown'; text: string }
  | ({ type: 'thread.summarised'; summary: Summary } & Billed)
  | ({
      type: 'message.completed';
      message: AssistantMessage;
      finish: FinishReason;
      duration_ms: number;
      reasoning?: string;
    } & Billed)
  /** A model call that was billed, and whose reply was not used. */
  | ({ type: 'model.discarded' } & Billed)
  /** The answer did not meet `output_schema`. `text` asks the model for another. */
  | { type: 'answer.rejected'; text: string }
  /** A note that the model reads after the latest tool results. */
  | { type: 'model.notified'; text: string }
  /** The intent to send a call, stored before the call is sent. */
  | { type: 'tool.started'; call_id: string; repeatable: boolean; connection?: string }
  /** The call is known not to have been sent after all. */
  | { type: 'tool.withdrawn'; call_id: string }
  /** The server answered that it needs input. The call is no longer in flight, and is sent again with the answers. */
  | { type: 'tool.paused'; call_id: string; requests: InputRequest[]; state?: string }
  | ({ type: 'tool.completed'; call_id: string } & CallResult)
  /** A person settled what became of an unknown call. This may follow the end of its run. */
  | { type: 'call.resolved'; call_id: string; resolution: Resolution }
  | ({ type: 'wait.started'; wait_id: string; wake_at: number } & WaitRequest)
  /** With no `answer`, the wait reached its `wake_at`. */
  | { type: 'wait.ended'; wait_id: string; answer?: WaitAnswer }
  /** The run has open waits. It has no worker, unless they are those of open calls. */
  | { type: 'run.waiting' }
  /** Every wait has ended, and the run needs a worker again. */
  | { type: 'run.released'; background: boolean; stream: boolean }
  | ({ type: 'run.ended' } & Ending)
  /** A failed root run continues, together with the children that its failure cancelled. */
  | { type: 'run.retried'; background: boolean; stream: boolean };

/**
 * A root run and its descendants share one journal, so that they are stored, fenced and resumed together. `run` numbers
 * the children from 1 in the order in which they started, and is absent for the root.
 */
export type JournalEvent = EventBody & { at: number; run?: number };

/** A piece of a model's text or reasoning. `first` marks the start of either, also when the model starts over. */
export interface Delta {
  type: 'message.delta' | 'reasoning.delta';
  text: string;
  first: boolean;
}

/** An event that subscribers see but that is never stored. */
export type LiveEvent = Delta | ({ type: 'tool.progress'; call_id: string } & ToolProgress);
