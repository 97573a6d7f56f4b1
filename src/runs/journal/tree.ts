// Folds a journal's events into the state of a run. Everything that needs to know about a run reads this state.
import { addUsage, noUsage, toolCallsOf } from '../../models/messages.js';
import type { ErrorBody } from '../../schemas/error.js';
import { isFinished, type Resolution, type RunStatus } from '../../schemas/run.js';
import type { Acceptance, Billed, CallResult, JournalEvent, RunStart, Summary, WaitAnswer } from './events.js';
import {
  type CallDecision,
  type CallState,
  lineage,
  openCalls,
  type RunState,
  toolPath,
  type WaitState,
} from './state.js';

const EXPIRED: CallDecision = { decision: 'deny', by: null, reason: 'Nobody decided before the approval expired.' };

/**
 * The time before these events is not counted as work, or not yet. A child's wait is recorded only once its siblings have
 * stopped too, and a discarded reply may be part of an outage.
 */
const ENDS_NO_WORK = new Set<JournalEvent['type']>(['run.claimed', 'wait.started', 'model.discarded']);

/** A root run and its descendants, as their journal describes them. Only `apply` changes it. */
export class RunTree {
  readonly root: RunState;
  readonly accepted: Acceptance;
  readonly runs: RunState[] = [];
  readonly calls = new Map<string, CallState>();
  /** The waits that have not ended. */
  readonly openWaits = new Set<WaitState>();
  /** The calls whose outcome is unknown, resolved or not. */
  readonly unknownCalls: CallState[] = [];
  /** The tools, as `server/tool`, whose earlier unknown calls an approval of format 1 has resolved. */
  readonly clearedTools = new Map<string, Resolution>();
  /** Every wait, by its id. */
  readonly waits = new Map<string, WaitState>();
  summary: Summary | undefined;
  status: RunStatus = 'queued';
  /** Whether a worker holds the run, or died holding it. It is `running`, or an open call waits for input. */
  hasWorker = false;
  /** While the run waits, the position of the event that says so. */
  waitingSeq: number | undefined;
  /** Set from the first attempt that an outage fails until the run makes progress. */
  retry: { attempts: number; since: number; next_at: number; error: ErrorBody } | undefined;
  /** Whether a caller has been told that the run goes on without them. */
  hasDetached: boolean;
  wasRetried = false;
  /** Whether a call was approved, answered after a pause, or decided by someone other than the caller. */
  holdsDecision = false;
  background: boolean;
  stream: boolean;
  /** How many workers have died while executing the run since it last made progress. */
  crashes = 0;
  /** How many events have been applied. */
  seq = 1;

  constructor(first: JournalEvent | undefined) {
    if (first?.type !== 'run.started' || !first.accepted) throw new Error('A journal must begin with its acceptance');
    this.accepted = first.accepted;
    this.summary = first.accepted.summary;
    this.background = this.hasDetached = first.accepted.background;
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
    return this.hasDetached || this.accepted.has_key || this.wasRetried;
  }

  get needsWorker(): boolean {
    return this.hasWorker || (!isFinished(this.status) && this.openWaits.size === 0);
  }

  call(id: string): CallState {
    const call = this.calls.get(id);
    if (!call) throw new Error(`The journal names an unknown call, ${id}`);
    return call;
  }

  /** Returns the call that an applied event is about, if it is about one. */
  callOf(event: JournalEvent): CallState | undefined {
    const subject = event.type === 'wait.ended' ? this.waits.get(event.wait_id) : event;
    return subject && 'call_id' in subject && subject.call_id !== undefined ? this.call(subject.call_id) : undefined;
  }

  apply(event: JournalEvent): void {
    this.seq++;
    const run = event.type === 'run.started' ? this.#startRun(event, event.at) : this.runs[event.run ?? 0];
    if (!run) throw new Error(`The journal names an unknown child run, ${event.run}`);
    if (this.status === 'running' && !ENDS_NO_WORK.has(event.type)) {
      for (const each of lineage(run)) {
        each.workedMs += Math.max(0, event.at - each.countedTo);
        each.countedTo = event.at;
      }
    }

    switch (event.type) {
      case 'run.started':
        break;
      case 'run.claimed':
        if (this.hasWorker) this.crashes++;
        // The questions of open calls went with the previous worker.
        if (this.hasWorker) this.openWaits.clear();
        this.status = 'running';
        this.hasWorker = true;
        this.waitingSeq = undefined;
        for (const each of this.runs) each.countedTo = event.at;
        break;
      case 'run.suspended':
        this.status = 'queued';
        this.hasWorker = false;
        break;
      case 'run.warned':
        run.warnings.push(event.text);
        break;
      case 'memories.shown':
        run.memories = event.text;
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
        this.retry = undefined;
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
      case 'tool.started': {
        const call = this.call(event.call_id);
        call.sent = event;
        call.wasRisky ||= !event.repeatable;
        break;
      }
      case 'tool.withdrawn':
        this.call(event.call_id).sent = undefined;
        break;
      case 'tool.paused': {
        const call = this.call(event.call_id);
        const round = (call.paused?.round ?? 0) + 1;
        call.paused = { requests: event.requests, answers: [], state: event.state, round };
        call.sent = undefined;
        this.crashes = 0;
        this.retry = undefined;
        break;
      }
      case 'tool.completed':
        this.#complete(this.call(event.call_id), event);
        break;
      case 'call.resolved':
        this.call(event.call_id).resolution = event.resolution;
        break;
      case 'wait.started':
        this.#startWait({ ...event, run });
        break;
      case 'wait.ended':
        this.#endWait(event.wait_id, event.answer, event.at);
        break;
      case 'run.waiting':
        this.status = this.retry ? 'queued' : awaitedStatus(this.openWaits);
        this.hasWorker &&= [...this.openWaits].some((wait) => wait.kind === 'input' && wait.open_call);
        this.waitingSeq = this.seq;
        this.hasDetached = true;
        break;
      case 'run.released':
        this.status = this.hasWorker ? 'running' : 'queued';
        if (this.hasWorker) for (const each of this.runs) each.countedTo = event.at;
        this.waitingSeq = undefined;
        this.background ||= event.background;
        this.stream ||= event.stream;
        for (const call of this.runs.flatMap(openCalls)) {
          if (call.approval) call.sendBy ??= event.at + call.approval.wake_at - call.approval.at;
        }
        break;
      case 'run.ended':
        run.ending = event;
        run.endSeq = this.seq;
        for (const wait of this.openWaits) if (wait.run === run) this.openWaits.delete(wait);
        if (run !== this.root) break;
        this.status = event.status;
        this.hasWorker = false;
        this.waitingSeq = this.retry = undefined;
        break;
      case 'run.retried':
        this.status = 'queued';
        this.wasRetried = true;
        this.crashes = 0;
        this.background = event.background;
        this.hasDetached ||= event.background;
        this.stream = event.stream;
        reopen(run);
        break;
    }
  }

  #complete(call: CallState, result: CallResult & { at: number }): void {
    call.result = result;
    if (result.status === 'ok') this.crashes = 0;
    if (call.sent) this.retry = undefined;
    if (result.status === 'unknown') this.unknownCalls.push(call);
    if (result.status === 'error' && !result.abandoned) for (const run of lineage(call.run)) run.toolErrors++;
  }

  #startWait(wait: WaitState): void {
    this.waits.set(wait.wait_id, wait);
    this.openWaits.add(wait);
    if (wait.kind === 'approval') {
      // A call whose approval has lapsed is asked about again.
      Object.assign(this.call(wait.call_id), { approval: wait, wasHeld: true, decided: undefined, sendBy: undefined });
    }
    if (wait.kind !== 'retry') {
      this.retry = undefined;
      return;
    }
    const { attempts = 0, since = wait.at } = this.retry ?? {};
    this.retry = { attempts: attempts + 1, since, next_at: wait.wake_at, error: wait.error };
    // The attempt that failed does not count as work, or a model that hangs would use up the run's time limit.
    for (const run of this.runs) run.countedTo = wait.at;
  }

  #endWait(id: string, answer: WaitAnswer | undefined, at: number): void {
    const wait = this.waits.get(id);
    if (!wait) throw new Error(`The journal names an unknown wait, ${id}`);
    this.openWaits.delete(wait);
    if (wait.kind === 'approval') {
      this.#decide(this.call(wait.call_id), answer && 'decision' in answer ? answer : EXPIRED, at);
    } else if (wait.kind === 'input') {
      wait.answer = answer && 'action' in answer ? answer : { action: 'cancel' };
      const { part_of } = wait;
      const answers = part_of && this.call(part_of.call_id).paused?.answers;
      if (answers) answers[part_of.index] = wait.answer;
      if (answers && answer) this.holdsDecision = true;
    }
  }

  #decide(call: CallState, decided: CallDecision, at: number): void {
    const isApproval = decided.decision === 'approve';
    call.decided = decided;
    if (decided.arguments) call.arguments = decided.arguments;
    this.holdsDecision ||= isApproval || decided.by !== this.accepted.caller.name;
    if (!isApproval || !decided.format_1) return;
    const tool = toolPath(call.request);
    const resolution = { outcome: 'repeat_approved', by: decided.by ?? '', at: new Date(at).toISOString() } as const;
    this.clearedTools.set(tool, resolution);
    for (const other of this.unknownCalls) if (toolPath(other.request) === tool) other.resolution ??= resolution;
  }

  #startRun(start: RunStart, at: number): RunState {
    const call = start.call_id === undefined ? undefined : this.call(start.call_id);
    const run: RunState = {
      index: this.runs.length,
      parent: call?.run,
      start: call ? { ...start, context: call.run.start.context } : start,
      startedAt: at,
      turns: [],
      warnings: [],
      total: { usage: noUsage(), cost_usd: 0 },
      byModel: new Map(),
      toolErrors: 0,
      workedMs: 0,
      workedBeforeRetryMs: 0,
      countedTo: at,
    };
    if (call) call.child = run;
    this.runs.push(run);
    return run;
  }
}

/** A run that waits for both shows that it waits for approval, because that is how approvers find it. */
function awaitedStatus(waits: ReadonlySet<WaitState>): RunStatus {
  return [...waits].some(({ kind }) => kind === 'approval') ? 'awaiting_approval' : 'awaiting_input';
}

/** Undoes the end of a run, and of the calls and children that were given up with it. */
function reopen(run: RunState): void {
  run.ending = run.endSeq = undefined;
  run.workedBeforeRetryMs = run.workedMs;
  for (const call of run.turns.at(-1)?.calls ?? []) {
    if (!call.result?.abandoned) continue;
    call.result = undefined;
    if (call.decided) call.sendBy ??= call.approval?.wake_at;
    else call.approval = undefined;
    if (call.child?.ending?.status === 'cancelled') reopen(call.child);
  }
}

function bill(run: RunState, { model = run.start.model, usage, cost_usd = null }: Billed): void {
  const own = run.byModel.get(model) ?? { usage: noUsage(), cost_usd: 0 };
  run.byModel.set(model, own);
  for (const totals of [own, ...lineage(run).map((each) => each.total)]) {
    addUsage(totals.usage, usage);
    totals.cost_usd = totals.cost_usd === null || cost_usd === null ? null : totals.cost_usd + cost_usd;
  }
}
