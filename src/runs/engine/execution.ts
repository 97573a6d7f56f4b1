import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  blockingProblem,
  currentAgent,
  requireRunnable,
  resolveAgent,
  type ResolvedAgent,
} from '../../agents/resolve.js';
import { Toolbox } from '../../agents/toolbox.js';
import type { Config } from '../../config/config.js';
import { errorBody, ServiceError, type SignInRequired, toServiceError } from '../../errors.js';
import type { Models } from '../../models/models.js';
import { LIMITS } from '../../schemas/limits.js';
import { StorageError, WriteConflict } from '../../store/backend.js';
import type { DefinitionStore } from '../../store/definitions.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Metrics } from '../../telemetry/metrics.js';
import type { RunSpan, ToolSpan, Tracing } from '../../telemetry/tracing.js';
import type { ToolPool } from '../../tools/pool/pool.js';
import { type Ask, type RunScope, tooManyQuestions } from '../../tools/tool.js';
import { runIdOf, threadKeyOf } from '../ids.js';
import type { CallResult } from '../journal/events.js';
import type { StoredJournal } from '../journal/journal.js';
import { type CallState, lineage, type RunState } from '../journal/state.js';
import { endRunSpan, spanAttributes } from '../telemetry.js';
import type { Threads } from '../threads.js';
import { approvalWaits, type HeldCall } from '../waits/approvals.js';
import { inputWaits } from '../waits/input.js';
import { OpenQuestions } from '../waits/open-questions.js';
import { DEFAULT_RETRY_FOR_SECONDS, isTransient, retryWait } from '../waits/outages.js';
import { signInRefusal, signInWait } from '../waits/sign-in.js';
import type { EarlierCall, UnknownCalls } from '../waits/unknown-calls.js';
import { type NewWait, startWaits } from '../waits/waits.js';
import { type ExecutionScope, Interruption, type RunContext, startRunTimer, throwIfStopping } from './context.js';
import { runGraph } from './graph.js';
import type { Preconditions } from './preconditions.js';
import { endRun, markCutOffCalls, subagentResult, textResult } from './results.js';

/** How long a run whose caller is waiting stays in its slot for a file to be saved, before it fails. */
const FILE_WAIT_MS = 10_000;

export interface ExecutionDependencies {
  config: Config;
  pool: ToolPool;
  models: Models;
  definitions: DefinitionStore;
  threads: Threads;
  preconditions: Preconditions;
  unknownCalls: UnknownCalls;
  log: Logger;
  metrics: Metrics;
  /** Undefined when tracing is off. */
  tracing: Tracing | undefined;
}

/** Executes a root run and its children until it ends, waits or is suspended. */
export class Execution implements ExecutionScope {
  readonly rootId: string;
  readonly config: Config;
  readonly held = new Map<CallState, HeldCall>();
  draining = false;
  /** Created for the first question of an open call. */
  questions: OpenQuestions | undefined;
  /** False once nobody is known to be waiting for the run's answer. */
  callerWaits = true;
  #retryForSeconds = DEFAULT_RETRY_FOR_SECONDS;
  readonly #controller = new AbortController();
  readonly #agents = new Map<RunState, ResolvedAgent>();
  /** By server, so that several children ask only once. */
  #signIns?: Map<string, NewWait>;

  constructor(
    private readonly dependencies: ExecutionDependencies,
    readonly journal: StoredJournal,
    /** Whether one more run may keep its slot while it waits for a person. */
    private readonly mayWaitInSlot: () => boolean,
  ) {
    this.rootId = journal.id;
    this.config = dependencies.config;
    journal.autoFlush((error) => this.#controller.abort(error));
  }

  /** `agent` is given for a run that has just been accepted. Rejects only if the journal could not be written. */
  async run(agent?: ResolvedAgent): Promise<void> {
    const { journal } = this;
    const { id, tree } = journal;
    const { metrics, tracing } = this.dependencies;
    const span = tracing?.run(spanAttributes(id, tree, tree.root), {
      traceparent: tree.accepted.traceparent,
      resumed: journal.storedEvents().filter((event) => event.type === 'run.claimed').length > 1,
    });
    metrics.activeRuns++;
    try {
      await this.#runRoot(agent, span);
      await journal.flush();
    } finally {
      metrics.activeRuns--;
      if (span) endRunSpan(span, tree, tree.root);
    }
  }

  cancel(): void {
    this.#controller.abort(new Interruption('cancelled'));
  }

  /** Starts no new call. A call that waits for a person is cut off, since it would not end within the grace period. */
  drain(): void {
    this.draining = true;
    this.questions?.cutOff();
  }

  /** Stops at once, for a shutdown. The run is suspended if it can be resumed, and cancelled if not. */
  halt(): void {
    this.#controller.abort(new Interruption(this.journal.tree.outlivesCaller ? 'suspended' : 'cancelled'));
  }

  async #runRoot(agent: ResolvedAgent | undefined, span: RunSpan | undefined): Promise<void> {
    const { journal } = this;
    const { tree } = journal;
    try {
      const { preconditions } = this.dependencies;
      const definition = agent?.agent ?? (await preconditions.definitionOf(tree.root.start));
      this.#retryForSeconds = definition.retry_for_seconds ?? DEFAULT_RETRY_FOR_SECONDS;
      if (agent) this.#agents.set(tree.root, agent);
      else await this.#awaitFiles(this.#controller.signal, () => this.#prepareToResume());
      await this.#runAgent(tree.root, this.#controller, span);
      if (tree.root.ending) return;
      const asked = [...this.#agents].flatMap(([run, each]) => inputWaits(run, each.agent.approval_timeout_seconds));
      startWaits(journal, [...approvalWaits(this.held.values()), ...asked, ...(this.#signIns?.values() ?? [])]);
    } catch (error) {
      if (error instanceof StorageError || error instanceof WriteConflict) throw error;
      if (!(error instanceof Interruption)) return this.#fail(tree.root, error);
      if (error.kind === 'cancelled') return endRun(journal, tree.root, { status: 'cancelled' });
      markCutOffCalls(journal);
      journal.record(tree.root, { type: 'run.suspended' });
    }
  }

  /** A caller who is waiting is told of an outage at once, unless that would throw away someone's decision. */
  get #waitsOutOutages(): boolean {
    const { background, holdsDecision } = this.journal.tree;
    return this.#retryForSeconds > 0 && (background || holdsDecision || !this.callerWaits);
  }

  /** Repeats a check while it fails on a file that may be in the middle of being saved. */
  async #awaitFiles(signal: AbortSignal, check: () => Promise<void> | void): Promise<void> {
    for (const until = Date.now() + FILE_WAIT_MS; ; signal.throwIfAborted()) {
      try {
        return await check();
      } catch (error) {
        if (!isTransient(error) || this.#waitsOutOutages || Date.now() > until) throw error;
      }
      await sleep(100);
    }
  }

  requireFiles(context: RunContext): Promise<void> {
    return this.#awaitFiles(context.signal, () => {
      for (const { agent } of lineage(context)) this.dependencies.preconditions.requireFile(agent.name);
    });
  }

  outageOf({ run, toolbox }: RunContext, server: string): ServiceError | undefined {
    const failure = toolbox.failures.get(server);
    const problem = this.#agents.get(run)?.problems.find((each) => each.server === server);
    return isTransient(failure) ? failure : this.dependencies.preconditions.asOutage(problem?.error);
  }

  askToSignIn(run: RunState, need: SignInRequired): ServiceError | undefined {
    const refusal = signInRefusal(this.journal, need.toolName);
    if (refusal) return refusal;
    const seconds = this.#agents.get(run)?.agent.approval_timeout_seconds ?? 0;
    (this.#signIns ??= new Map()).set(need.toolName, signInWait(run, need, seconds));
    return undefined;
  }

  async ask(
    context: RunContext,
    call: CallState,
    ...[request, { signal, isCertain }]: Parameters<Ask>
  ): ReturnType<Ask> {
    if (this.draining || context.signal.aborted) throw new Error('the run is stopping.');
    const questions = (this.questions ??= new OpenQuestions(this.journal));
    if (questions.size === 0 && !this.mayWaitInSlot()) throw tooManyQuestions('MAX_CONCURRENT_RUNS');
    const { id, server } = call.request;
    const releases = lineage(context).map(({ timer }) => timer?.hold());
    try {
      return await questions.ask(
        call.run,
        { server, request, open_call: { call_id: isCertain ? id : undefined } },
        signal,
      );
    } finally {
      for (const release of releases) release?.();
    }
  }

  earlierCalls(calls: readonly CallState[]): Promise<Map<CallState, EarlierCall[]>> {
    return this.dependencies.unknownCalls.holding(this.journal, calls);
  }

  /** Connects to the agent's tools and runs the graph. Returns when the run has ended, or has a call that waits for a person. */
  async #runAgent(run: RunState, controller: AbortController, span?: RunSpan, parent?: RunContext): Promise<void> {
    const { journal } = this;
    const { models, pool, threads } = this.dependencies;
    const { signal } = controller;
    const resolved = this.#agents.get(run);
    if (!resolved) throw new Error("A run's agent was not resolved");
    const { agent } = resolved;
    const skipUnavailable = run.start.skip_unavailable ?? agent.skip_unavailable;
    const target = requireRunnable(resolved, skipUnavailable);
    const model = models.chat(target, span);
    setMaxListeners(0, signal);
    const timer = startRunTimer(controller, agent, run.workedMs - run.workedBeforeRetryMs);
    let toolbox: Toolbox | undefined;
    try {
      let awaitsSignIn = false;
      const onSignIn = (need: SignInRequired): ServiceError => {
        const refusal = this.askToSignIn(run, need);
        awaitsSignIn ||= !refusal;
        return refusal ?? need;
      };
      toolbox = await Toolbox.open(pool, resolved, this.#scopeOf(run), { signal, skipUnavailable, onSignIn });
      if (awaitsSignIn) return signal.throwIfAborted();
      toolbox.requireApprovalMatches();
      for (const text of toolbox.warnings(model)) journal.warn(run, text);
      const past = parent ? [] : await threads.pastTurns(journal.tree);
      await runGraph({ run, parent, agent, model, toolbox, journal, past, signal, timer, span, execution: this });
      if (!run.ending) signal.throwIfAborted();
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      timer.stop();
      toolbox?.close();
    }
  }

  #scopeOf({ index, parent, start }: RunState): RunScope {
    const { id, tree } = this.journal;
    const { caller, thread_id } = tree.accepted;
    const threadKey = threadKeyOf(caller, thread_id);
    return {
      caller,
      threadKey,
      threadId: thread_id,
      runId: runIdOf(id, index),
      agent: start.agent,
      parent: parent && this.#scopeOf(parent),
    };
  }

  /** Checks every unfinished run of the tree before any of them continues, so no call is sent if one check fails. */
  async #prepareToResume(): Promise<void> {
    const { tree } = this.journal;
    const { preconditions } = this.dependencies;
    await preconditions.requireCaller(tree);
    for (const run of tree.runs.filter((each) => !each.ending)) {
      const resolved = preconditions.resolve(run.start, await preconditions.definitionOf(run.start));
      preconditions.requireOtherFiles(resolved, run.start.skip_unavailable);
      this.#agents.set(run, resolved);
    }
  }

  async runSubagent(parent: RunContext, call: CallState, callSpan?: ToolSpan): Promise<CallResult | undefined> {
    const { id, tree } = this.journal;
    const refusal = call.child ? undefined : await this.#startChild(parent, call);
    const { child } = call;
    if (!child) return textResult('error', `This call was not sent: ${refusal}`);
    if (child.ending) return subagentResult(child);

    parent.signal.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(parent.signal.reason);
    parent.signal.addEventListener('abort', abort);
    const span = callSpan?.run(spanAttributes(id, tree, child));
    try {
      await this.#runAgent(child, controller, span, parent);
    } catch (error) {
      if (parent.signal.aborted || error instanceof Interruption || error instanceof StorageError) throw error;
      if (isTransient(error) && this.#waitsOutOutages) throw error;
      this.#fail(child, error);
    } finally {
      parent.signal.removeEventListener('abort', abort);
      if (span) endRunSpan(span, tree, child);
    }
    return child.ending && subagentResult(child);
  }

  /** Records the start of a call's child run, or returns the reason why it cannot start. */
  async #startChild(parent: RunContext, call: CallState): Promise<string | undefined> {
    const { config, definitions, preconditions } = this.dependencies;
    const { id: call_id, tool_name: name } = call.request;
    const ancestors = lineage(parent.run);
    if (ancestors.length > LIMITS.delegationDepth) {
      return `delegation may go ${LIMITS.delegationDepth} agents deep, and no further.`;
    }
    if (ancestors.some((run) => run.start.agent === name)) {
      return `agent '${name}' is waiting for this run, and cannot be asked in turn.`;
    }
    // For an approved call, a broken file is an outage, because a refusal would spend the approval.
    if (call.decided) preconditions.requireFile(name);
    if (!config.current().agents.get(name)?.ok) return `the file of agent '${name}' is broken or gone.`;
    const resolved = resolveAgent(config, currentAgent(config, name));
    const { skip_unavailable } = parent.run.start;
    if (call.decided) preconditions.requireOtherFiles(resolved, skip_unavailable);
    const problem = blockingProblem(resolved, skip_unavailable);
    if (problem) return problem.error.message;

    await definitions.save(resolved.stored);
    throwIfStopping(parent);
    if (this.journal.tree.runs.length > LIMITS.childRuns) {
      return `a run and its children may start ${LIMITS.childRuns} child runs in all, and no more.`;
    }
    this.journal.record(parent.run, { type: 'tool.started', call_id, repeatable: true });
    this.journal.record(parent.run, {
      type: 'run.started',
      agent: name,
      definition: resolved.stored.hash,
      model: requireRunnable(resolved, true).id,
      targets: resolved.targets,
      call_id,
      message: String(call.arguments.message),
      skip_unavailable,
    });
    if (call.child) this.#agents.set(call.child, resolved);
    return undefined;
  }

  /** Fails a run, or makes a root run that has met an outage wait for its next attempt. */
  #fail(run: RunState, thrown: unknown): void {
    const { journal } = this;
    const { log } = this.dependencies;
    const error = toServiceError(thrown);
    const run_id = runIdOf(journal.id, run.index);
    const body = { ...errorBody(error), run_id };
    // Clients repeat a request after a 408, which is safe only if no call has been sent.
    const hasSent = [...journal.tree.calls.values()].some((call) => call.sent && !call.child);
    if (body.type === 'timeout' && hasSent) body.status = 504;
    const retryable = error.details.transient === true;
    const { retryAfterSeconds } = error.details;
    const wait =
      retryable && this.#waitsOutOutages && retryWait(journal.tree, body, retryAfterSeconds, this.#retryForSeconds);
    if (wait) {
      const fields = { run_id, agent: run.start.agent, type: body.type };
      if (!journal.tree.retry) log.warn(fields, `The run will try again: ${body.message}`);
      return void startWaits(journal, [wait]);
    }
    if (body.type === 'internal') log.error({ run_id, err: error.cause }, 'The run failed');
    else log.warn({ run_id, agent: run.start.agent, type: body.type }, `The run failed: ${body.message}`);
    endRun(journal, run, { status: 'failed', error: body, retryable });
  }
}
