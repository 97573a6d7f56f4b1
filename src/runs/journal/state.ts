// Folds a journal's events into the state of a run. Everything that needs to know about a run reads this state.
import {
  addUsage,
  type AssistantMessage,
  noUsage,
  type ToolCallPart,
  toolCallsOf,
  type Usage,
} from '../../models/messages.js';
import type { JsonObject } from '../../schemas/json.js';
import { isFinished, type RunStatus } from '../../schemas/run.js';
import type {
  Acceptance,
  ApprovalAnswer,
  Billed,
  CallResult,
  Ending,
  FinishReason,
  JournalEvent,
  RunStart,
  Summary,
  WaitRequest,
} from './events.js';

export type WaitState = WaitRequest & { run: RunState; wait_id: string; wake_at: number };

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
  decided?: CallDecision;
  /** Set once the intent is recorded. Until `result` follows, the call may or may not have run. */
  sent?: { at: number; repeatable: boolean; connection?: string };
  result?: CallResult & { at: number };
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

export interface Totals {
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
  /** Includes what its descendants have spent. */
  total: Totals;
  /** What the run itself has spent, by model. */
  byModel: Map<string, Totals>;
  workedMs: number;
  /** The time up to which `workedMs` has been counted. */
  countedTo: number;
  ending?: Ending;
  /** The position in the journal of the event that ended the run. */
  endSeq?: number;
}

const EXPIRED: CallDecision = { decision: 'deny', by: null, reason: 'Nobody decided before the approval expired.' };

/** A root run and its descendants, as their journal describes them. Only `apply` changes it. */
export class RunTree {
  readonly root: RunState;
  readonly accepted: Acceptance;
  readonly runs: RunState[] = [];
  readonly calls = new Map<string, CallState>();
  /** The waits that have not ended. */
  readonly openWaits = new Set<WaitState>();
  /** The tools, as `server/tool`, that have had a call with an unknown outcome and no approved call since. */
  readonly unresolvedTools: Set<string>;
  readonly #waits = new Map<string, WaitState>();
  summary: Summary | undefined;
  status: RunStatus = 'queued';
  hasWaited = false;
  background: boolean;
  stream: boolean;
  /** How many workers have died while executing the run since it last made progress. */
  crashes = 0;
  /** How many events have been applied. */
  seq = 1;

  constructor(first: JournalEvent | undefined) {
    if (first?.type !== 'run.started' || !first.accepted) throw new Error('A journal must begin with its acceptance');
    this.accepted = first.accepted;
    this.unresolvedTools = new Set(first.accepted.doubts);
    this.summary = first.accepted.summary;
    this.background = first.accepted.background;
    this.stream = first.accepted.stream;
    this.root = this.#startRun(first, first.at);
  }

  static of(events: readonly JournalEvent[]): RunTree {
    const tree = new RunTree(events[0]);
    for (const event of events.slice(1)) tree.apply(event);
    return tree;
  }

  /** Whether the run continues after its caller disconnects or the process stops. */
  get outlivesCaller(): boolean {
    return this.background || this.accepted.has_key || this.hasWaited;
  }

  get needsWorker(): boolean {
    return !isFinished(this.status) && this.openWaits.size === 0;
  }

  call(id: string): CallState {
    const call = this.calls.get(id);
    if (!call) throw new Error(`The journal names an unknown call, ${id}`);
    return call;
  }

  /** Returns the call that an applied event is about, if it is about one. */
  callOf(event: JournalEvent): CallState | undefined {
    const subject = event.type === 'wait.ended' ? this.#waits.get(event.wait_id) : event;
    return subject && 'call_id' in subject && subject.call_id !== undefined ? this.call(subject.call_id) : undefined;
  }

  apply(event: JournalEvent): void {
    this.seq++;
    const run = event.type === 'run.started' ? this.#startRun(event, event.at) : this.runs[event.run ?? 0];
    if (!run) throw new Error(`The journal names an unknown child run, ${event.run}`);
    // A child stops working when it needs to wait, but its wait is recorded only once its siblings have stopped too.
    if (this.status === 'running' && event.type !== 'run.claimed' && event.type !== 'wait.started') {
      for (const each of lineage(run)) {
        each.workedMs += Math.max(0, event.at - each.countedTo);
        each.countedTo = event.at;
      }
    }

    switch (event.type) {
      case 'run.started':
        break;
      case 'run.claimed':
        if (this.status === 'running') this.crashes++;
        this.status = 'running';
        for (const each of this.runs) each.countedTo = event.at;
        break;
      case 'run.suspended':
        this.status = 'queued';
        break;
      case 'run.warned':
        run.warnings.push(event.text);
        break;
      case 'thread.summarised':
        this.summary = event.summary;
        bill(run, event);
        break;
      case 'model.discarded':
        bill(run, event);
        break;
      case 'message.completed': {
        const calls = toolCallsOf(event.message).map((request) => {
          const call = { ordinal: this.calls.size, run, request, arguments: request.arguments };
          this.calls.set(request.id, call);
          return call;
        });
        run.turns.push({ message: event.message, finish: event.finish, calls, notes: [] });
        bill(run, event);
        this.crashes = 0;
        break;
      }
      case 'answer.rejected': {
        const turn = run.turns.at(-1);
        if (turn) turn.rejection = event.text;
        break;
      }
      case 'model.notified':
        run.turns.at(-1)?.notes.push(event.text);
        break;
      case 'tool.started':
        this.call(event.call_id).sent = event;
        break;
      case 'tool.completed': {
        const call = this.call(event.call_id);
        call.result = event;
        if (event.status === 'ok') this.crashes = 0;
        if (event.status === 'unknown') this.unresolvedTools.add(toolPath(call.request));
        break;
      }
      case 'wait.started': {
        const wait: WaitState = { ...event, run };
        this.#waits.set(wait.wait_id, wait);
        this.openWaits.add(wait);
        if (wait.kind === 'approval') this.call(wait.call_id).approval = wait;
        break;
      }
      case 'wait.ended': {
        const wait = this.#waits.get(event.wait_id);
        if (!wait) throw new Error(`The journal names an unknown wait, ${event.wait_id}`);
        this.openWaits.delete(wait);
        if (wait.kind === 'approval') this.#decide(this.call(wait.call_id), event.answer ?? EXPIRED);
        break;
      }
      case 'run.waiting':
        this.status = [...this.openWaits].some((wait) => wait.kind === 'approval') ? 'awaiting_approval' : 'queued';
        this.hasWaited = true;
        break;
      case 'run.released':
        this.status = 'queued';
        this.background ||= event.background;
        this.stream ||= event.stream;
        break;
      case 'run.ended':
        run.ending = event;
        run.endSeq = this.seq;
        for (const wait of this.openWaits) if (wait.run === run) this.openWaits.delete(wait);
        if (run === this.root) this.status = event.status;
        break;
    }
  }

  #decide(call: CallState, decided: CallDecision): void {
    call.decided = decided;
    if (decided.arguments) call.arguments = decided.arguments;
    if (decided.decision === 'approve') this.unresolvedTools.delete(toolPath(call.request));
  }

  #startRun(start: RunStart, at: number): RunState {
    const call = start.call_id === undefined ? undefined : this.call(start.call_id);
    const run: RunState = {
      index: this.runs.length,
      parent: call?.run,
      start,
      startedAt: at,
      turns: [],
      warnings: [],
      total: { usage: noUsage(), cost_usd: 0 },
      byModel: new Map(),
      workedMs: 0,
      countedTo: at,
    };
    if (call) call.child = run;
    this.runs.push(run);
    return run;
  }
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

function bill(run: RunState, { model = run.start.model, usage, cost_usd = null }: Billed): void {
  const own = run.byModel.get(model) ?? { usage: noUsage(), cost_usd: 0 };
  run.byModel.set(model, own);
  for (const totals of [own, ...lineage(run).map((each) => each.total)]) {
    addUsage(totals.usage, usage);
    totals.cost_usd = totals.cost_usd === null || cost_usd === null ? null : totals.cost_usd + cost_usd;
  }
}
