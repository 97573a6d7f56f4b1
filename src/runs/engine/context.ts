import type { ChatModel } from '../../models/chat-model.js';
import type { AgentDefinition } from '../../config/files/agent-file.js';
import type { Tool, ToolProgress } from '../../tools/tool.js';
import type { ChatMessage } from '../../models/messages.js';
import type { RunSpan, ToolSpan } from '../../telemetry/tracing.js';
import type { CallResult, EventBody } from '../journal/events.js';
import type { CallState, RunState, RunTree } from '../journal/state.js';
import type { Toolbox } from '../../agents/toolbox.js';

/** What is shown to followers and never stored. `first` marks the start of a message. */
export type LiveEvent =
  | { type: 'message.delta'; text: string; first: boolean }
  | ({ type: 'tool.progress'; call_id: string } & ToolProgress);

/** The journal, as the graph sees it. */
export interface RunJournal {
  readonly tree: RunTree;
  /** Applies the event to `tree` at once, and stores it soon. */
  record(run: RunState, event: EventBody): void;
  /** Resolves when all that was recorded is on disk. Once it has rejected, it always does. */
  flush(): Promise<void>;
  show(run: RunState, event: LiveEvent): void;
}

/** An earlier run of the thread. */
export interface PastTurn {
  turn: number;
  messages: readonly ChatMessage[];
}

/** All that the graph needs to work on one run, root or child. */
export interface RunContext {
  run: RunState;
  parent?: RunContext;
  /** The definition that the run started with. */
  agent: AgentDefinition;
  model: ChatModel;
  toolbox: Toolbox;
  journal: RunJournal;
  /** The thread's runs since its summary. */
  past: readonly PastTurn[];
  signal: AbortSignal;
  /** Undefined when tracing is off. */
  span?: RunSpan;
  /** Called before each new model or tool call. It throws to stop the run there. */
  checkpoint(): void;
  /** The `approval` patterns in the agent's file as it is now. */
  currentGates(): readonly string[];
  /** Notes that a call needs a decision, to be requested when the whole tree has stopped. */
  hold(call: CallState, tool: Tool): void;
  /** Starts or resumes the call's child run. Undefined while that awaits a decision. */
  delegate(call: CallState, span?: ToolSpan): Promise<CallResult | undefined>;
}

/** Adds a warning to the run, once. */
export function warn(journal: RunJournal, run: RunState, text: string): void {
  if (!run.warnings.includes(text)) journal.record(run, { type: 'run.warned', text });
}
