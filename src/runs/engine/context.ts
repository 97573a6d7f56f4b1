// What the graph's steps work with, and how they learn that they must stop.
import type { Toolbox } from '../../agents/toolbox.js';
import type { Config } from '../../config/config.js';
import type { AgentDefinition } from '../../config/files/agent-file.js';
import { ServiceError, type SignInRequired } from '../../errors.js';
import { Countdown, timerMs } from '../../lib/timers.js';
import type { ChatModel } from '../../models/chat-model.js';
import type { RunSpan, ToolSpan } from '../../telemetry/tracing.js';
import type { Ask } from '../../tools/tool.js';
import type { CallResult } from '../journal/events.js';
import type { Journal } from '../journal/journal.js';
import type { CallState, RunState } from '../journal/state.js';
import type { PastTurn } from '../journal/transcript.js';
import type { HeldCall } from '../waits/approvals.js';
import type { EarlierCall } from '../waits/unknown-calls.js';

/** Everything that the graph needs to work on one run, root or child. */
export interface RunContext {
  run: RunState;
  parent?: RunContext;
  /** The definition that the run started with. */
  agent: AgentDefinition;
  model: ChatModel;
  toolbox: Toolbox;
  journal: Journal;
  /** The thread's earlier runs, back to its summary. */
  past: readonly PastTurn[];
  signal: AbortSignal;
  /** The run's time limit. Undefined in the library. */
  timer?: Countdown;
  /** Undefined when tracing is off. */
  span?: RunSpan;
  /** Undefined in the library, where a run cannot wait, be resumed or have subagents. */
  execution?: ExecutionScope;
}

/** What a root run and its descendants share while a worker executes them. */
export interface ExecutionScope {
  readonly rootId: string;
  readonly config: Config;
  /** True once the service is stopping. */
  readonly draining: boolean;
  /** The calls that need approval. They are all requested together, once every run of the tree has stopped. */
  readonly held: Map<CallState, HeldCall>;
  /** Throws while the file of the run's agent, or of an ancestor's, is broken or absent. */
  requireFiles(context: RunContext): Promise<void>;
  /** Returns the outage for which `skip_unavailable` has left a server out of the run, if that is why. */
  outageOf(context: RunContext, server: string): ServiceError | undefined;
  /** Returns, for each of these calls, the calls of other runs that may have run and so hold it. */
  earlierCalls(calls: readonly CallState[]): Promise<Map<CallState, EarlierCall[]>>;
  /** Makes the run wait for its user to sign in, once every run of the tree has stopped. Or returns why it will not. */
  askToSignIn(run: RunState, need: SignInRequired): ServiceError | undefined;
  /** Waits for a person while the call stays open. */
  ask(context: RunContext, call: CallState, ...asked: Parameters<Ask>): ReturnType<Ask>;
  /** Starts or resumes a call's child run. Returns undefined if the child has to wait. */
  runSubagent(parent: RunContext, call: CallState, span?: ToolSpan): Promise<CallResult | undefined>;
}

/** Stops work on a run before its end. A suspended run is resumed later. */
export class Interruption extends Error {
  constructor(readonly kind: 'cancelled' | 'suspended') {
    super(`The run was ${kind}`);
  }
}

/** Call this before each model or tool call. During a shutdown, a run that can be resumed starts no new call. */
export function throwIfStopping({ signal, execution, journal }: RunContext): void {
  signal.throwIfAborted();
  if (execution?.draining && journal.tree.outlivesCaller) throw new Interruption('suspended');
}

/** Aborts the controller when the run has used up `timeout_seconds`, counting the time that it has already worked. */
export function startRunTimer(controller: AbortController, agent: AgentDefinition, workedMs = 0): Countdown {
  const abort = (): void => {
    const message = `The run took longer than ${agent.timeout_seconds} s. Raise timeout_seconds of agent '${agent.name}' if it needs more.`;
    controller.abort(new ServiceError('timeout', message));
  };
  return new Countdown(timerMs(agent.timeout_seconds - workedMs / 1000), abort);
}
