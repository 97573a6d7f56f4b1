import type { JsonObject } from '../../schemas/json.js';
import type { Approval, RunStatus } from '../../schemas/run.js';
import type { AssistantMessage, RequestedCall, Usage } from '../../models/messages.js';
import type { Acceptance, CallDecision, CallResult, Ending, Finish, JournalEvent, Start, Summary } from './events.js';

export interface CallState {
  run: RunState;
  request: RequestedCall;
  /** The model's, or the approver's. */
  arguments: JsonObject;
  approval?: { cause: Approval['cause']; expiresAt: number; schema: JsonObject; decided?: CallDecision };
  /** Set once the intent is recorded. With no `result` after it, the outcome is open. */
  sent?: { at: number; repeatable: boolean; connection?: string };
  result?: CallResult & { at: number };
  child?: RunState;
}

export interface Turn {
  message: AssistantMessage;
  finish: Finish;
  calls: CallState[];
  notices: string[];
  rejection?: string;
}

export interface RunState {
  /** 0 for the root. */
  index: number;
  parent?: RunState;
  start: Start;
  startedAt: number;
  turns: Turn[];
  warnings: string[];
  /** With that of its descendants. */
  usage: Usage;
  workedMs: number;
  /** The moment up to which `workedMs` is counted. */
  countedTo: number;
  ending?: Ending;
  /** The place in the journal of the event that ended it. */
  endSeq?: number;
}

/** A root run and its descendants, as their journal describes them. Only `apply` changes it. */
export class RunTree {
  readonly root: RunState;
  readonly accepted: Acceptance;
  readonly runs: RunState[] = [];
  readonly calls = new Map<string, CallState>();
  readonly doubts: Set<string>;
  summary: Summary | undefined;
  status: RunStatus = 'queued';
  hasWaited = false;
  background: boolean;
  stream: boolean;
  /** Workers that died holding the run since it last got any further. */
  crashes = 0;
  /** How many events it has been given. */
  seq = 1;

  constructor(first: JournalEvent | undefined) {
    if (first?.type !== 'run.started' || !first.accepted) throw new Error('A journal must begin with its acceptance');
    this.accepted = first.accepted;
    this.doubts = new Set(first.accepted.doubts);
    this.summary = first.accepted.summary;
    this.background = first.accepted.background;
    this.stream = first.accepted.stream;
    this.root = this.#begin(first, first.at);
  }

  static of(events: readonly JournalEvent[]): RunTree {
    const tree = new RunTree(events[0]);
    for (const event of events.slice(1)) tree.apply(event);
    return tree;
  }

  /** Whether the run goes on when its caller, or the process, is gone. */
  get outlivesCaller(): boolean {
    return this.background || this.accepted.has_key || this.hasWaited;
  }

  /** The calls that await a decision. */
  pending(): CallState[] {
    return [...this.calls.values()].filter((call) => call.approval && !call.approval.decided && !call.result);
  }

  call(id: string): CallState {
    const call = this.calls.get(id);
    if (!call) throw new Error(`The journal names an unknown call, ${id}`);
    return call;
  }

  apply(event: JournalEvent): void {
    this.seq++;
    const run = event.type === 'run.started' ? this.#begin(event, event.at) : this.runs[event.run ?? 0];
    if (!run) throw new Error(`The journal names an unknown child run, ${event.run}`);
    // A child stops working when it needs a decision, which is requested only once its siblings have stopped too.
    if (this.status === 'running' && event.type !== 'run.claimed' && event.type !== 'approval.requested') {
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
        spend(run, event.usage);
        break;
      case 'message.completed': {
        const calls = event.message.calls.map((request) => ({ run, request, arguments: request.arguments }));
        for (const call of calls) this.calls.set(call.request.id, call);
        run.turns.push({ message: event.message, finish: event.finish, calls, notices: [] });
        spend(run, event.usage);
        this.crashes = 0;
        break;
      }
      case 'answer.rejected': {
        const turn = run.turns.at(-1);
        if (turn) turn.rejection = event.text;
        break;
      }
      case 'model.notified':
        run.turns.at(-1)?.notices.push(event.text);
        break;
      case 'tool.started':
        this.call(event.call_id).sent = event;
        break;
      case 'tool.completed': {
        const call = this.call(event.call_id);
        call.result = event;
        if (event.status === 'ok') this.crashes = 0;
        if (event.status === 'unknown') this.doubts.add(toolPath(call.request));
        break;
      }
      case 'approval.requested':
        this.call(event.call_id).approval = { cause: event.cause, expiresAt: event.expires_at, schema: event.schema };
        break;
      case 'approval.decided': {
        const call = this.call(event.call_id);
        if (call.approval) call.approval.decided = event;
        if (event.arguments) call.arguments = event.arguments;
        if (event.decision === 'approve') this.doubts.delete(toolPath(call.request));
        break;
      }
      case 'run.waiting':
        this.status = 'awaiting_approval';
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
        if (run === this.root) this.status = event.status;
        break;
    }
  }

  #begin(start: Start, at: number): RunState {
    const call = start.call_id === undefined ? undefined : this.call(start.call_id);
    const run: RunState = {
      index: this.runs.length,
      parent: call?.run,
      start,
      startedAt: at,
      turns: [],
      warnings: [],
      usage: { input_tokens: 0, output_tokens: 0 },
      workedMs: 0,
      countedTo: at,
    };
    if (call) call.child = run;
    this.runs.push(run);
    return run;
  }
}

/** A run (or its context), then its ancestors up to the root. */
export function lineage<T extends { parent?: T }>(run: T): T[] {
  return run.parent ? [run, ...lineage(run.parent)] : [run];
}

/** The calls of the latest turn that have no result yet. */
export function openCalls(run: RunState): CallState[] {
  return run.turns.at(-1)?.calls.filter((call) => !call.result) ?? [];
}

export function toolPath(call: RequestedCall): string {
  return `${call.server}/${call.tool_name}`;
}

function spend(run: RunState, usage: Usage): void {
  for (const each of lineage(run)) {
    each.usage.input_tokens += usage.input_tokens;
    each.usage.output_tokens += usage.output_tokens;
  }
}
