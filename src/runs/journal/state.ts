// The state of a run and its calls, as `RunTree` folds it from a journal.
import type { AssistantMessage, ToolCallPart, Usage } from '../../models/messages.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Resolution } from '../../schemas/run.js';
import type { InputAnswer, InputRequest } from '../../tools/tool.js';
import type { ApprovalAnswer, CallResult, Ending, FinishReason, RunStart, WaitRequest } from './events.js';

export type WaitState = WaitRequest & {
  run: RunState;
  wait_id: string;
  at: number;
  wake_at: number;
  /** Set once a wait for input has been answered, or has expired. */
  answer?: InputAnswer & { message_id?: string; receipt?: string };
};

export type InputWait = WaitState & { kind: 'input' };

/** `by` is null if the approval expired. */
export type CallDecision = Omit<ApprovalAnswer, 'by'> & { by: string | null };

export interface CallState {
  /** The call's position among all calls of the tree. */
  ordinal: number;
  run: RunState;
  request: ToolCallPart;
  /** The model's arguments, or the approver's if they were edited. */
  arguments: JsonObject;
  approval?: WaitState & { kind: 'approval' };
  /** Whether it has ever waited for approval. A retry clears `approval` if nobody had decided. */
  wasHeld?: boolean;
  decided?: CallDecision;
  /** When its approval lapses, if it is still unsent. */
  sendBy?: number;
  /** Set once the intent is recorded. Until `result` follows, the call may or may not have run. */
  sent?: { at: number; repeatable: boolean; connection?: string };
  /** Whether it has ever had an intent that would make it `unknown` after a crash. */
  wasRisky?: boolean;
  /** What its server last asked for, and the answers so far. It stays set once the call continues. */
  paused?: { requests: InputRequest[]; answers: (InputAnswer | undefined)[]; state?: string; round: number };
  result?: CallResult & { at: number };
  resolution?: Resolution;
  child?: RunState;
}

/** One model reply, and what followed from it. */
export interface TurnState {
  message: AssistantMessage;
  finish: FinishReason;
  calls: CallState[];
  /** What the model is told after the calls' results. */
  notes: string[];
  /** Set if the answer did not meet `output_schema`. */
  rejection?: string;
}

interface Totals {
  usage: Required<Usage>;
  /** Null once a model with no known price has been used. */
  cost_usd: number | null;
}

export interface RunState {
  /** 0 for the root. */
  index: number;
  parent?: RunState;
  start: RunStart;
  startedAt: number;
  turns: TurnState[];
  warnings: string[];
  memories?: string;
  /** Includes what its descendants have spent. */
  total: Totals;
  /** What the run itself has spent, by model. */
  byModel: Map<string, Totals>;
  /** How many of its calls, and its descendants', ended in an error of their own. */
  toolErrors: number;
  workedMs: number;
  /** The part of `workedMs` before the latest retry by hand, which does not count against its time limit. */
  workedBeforeRetryMs: number;
  /** The time up to which `workedMs` has been counted. */
  countedTo: number;
  ending?: Ending;
  /** The position in the journal of the event that ended the run. */
  endSeq?: number;
}

/** Returns a run (or a run's context) followed by its ancestors up to the root. */
export function lineage<T extends { parent?: T }>(run: T): T[] {
  return run.parent ? [run, ...lineage(run.parent)] : [run];
}

/** Returns the calls of the latest turn that have no result yet. */
export function openCalls(run: RunState): CallState[] {
  return run.turns.at(-1)?.calls.filter((call) => !call.result) ?? [];
}

export function toolPath(call: ToolCallPart): string {
  return `${call.server}/${call.tool_name}`;
}
