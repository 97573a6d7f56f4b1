import { setMaxListeners } from 'node:events';
import { delegationResult, endRun, openOutcome, settle, textResult } from './results.js';
import { advance } from './graph.js';
import type { CallResult, Ending } from '../journal/events.js';
import { type PastTurn, type RunContext, warn } from './context.js';
import { type CallState, lineage, type RunState, toolPath } from '../journal/state.js';
import { Toolbox } from '../../agents/toolbox.js';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { LONGEST_TIMER_MS } from '../../lib/timers.js';
import { WriteConflict } from '../../store/journals.js';
import { StorageError } from '../../store/storage-error.js';
import type { RunSpan, ToolSpan } from '../../telemetry/tracing.js';
import type { Journal } from '../journal/journal.js';
import { endRunSpan, factsOf, isResumed, tracedModel } from '../telemetry.js';
import type { Parts } from '../parts.js';
import { blockingFault, currentAgent, type Plan, planOf, requireRunnable } from '../../agents/resolve.js';
import { resumePlans } from '../resumption.js';
import { runIdOf, threadKeyOf } from '../ids.js';

/** Why work on a run stops before its end. */
class Interruption extends Error {
  constructor(readonly kind: 'cancelled' | 'suspended') {
    super(`The run was ${kind}`);
  }
}

/** One worker's spell on a root run and its descendants: from its claim until it ends, waits or is handed back. */
export class Execution {
  readonly #controller = new AbortController();
  readonly #held = new Map<CallState, { schema: JsonObject; seconds: number }>();
  readonly #threadKey: string;
  #plans = new Map<RunState, Plan>();
  #draining = false;

  constructor(
    private readonly parts: Parts,
    readonly journal: Journal,
  ) {
    this.#threadKey = threadKeyOf(journal.tree.accepted.caller.name, journal.tree.accepted.thread_id);
    journal.keep((error) => this.#controller.abort(error));
  }

  /** `plan` is given for a run that was accepted just now. Rejects only when the database failed it. */
  async run(plan?: Plan): Promise<void> {
    const { id, tree } = this.journal;
    const { metrics, tracing } = this.parts;
    const span = tracing?.run(factsOf(id, tree, tree.root), {
      traceparent: tree.accepted.traceparent,
      resumed: isResumed(this.journal.storedEvents),
    });
    metrics.activeRuns++;
    try {
      await this.#runRoot(plan, span);
    } finally {
      metrics.activeRuns--;
      if (span) endRunSpan(span, tree, tree.root);
    }
  }

  async #runRoot(plan: Plan | undefined, span: RunSpan | undefined): Promise<void> {
    const { journal } = this;
    const { tree } = journal;
    try {
      // Before anything is sent, so that no run of the tree repeats what another may have done.
      for (const call of tree.calls.values()) {
        if (call.sent?.repeatable === false && !call.result)
          settle(journal, call, openOutcome(false, 'the service stopped during the call.'));
      }
      this.#plans = plan ? new Map([[tree.root, plan]]) : await resumePlans(this.parts, tree);
      const ending = await this.#work(tree.root, this.#controller, span);
      if (ending) endRun(journal, tree.root, ending);
      else this.#requestDecisions();
    } catch (error) {
      if (error instanceof StorageError || error instanceof WriteConflict) throw error;
      if (!(error instanceof Interruption)) endRun(journal, tree.root, this.#failure(tree.root, error));
      else if (error.kind === 'cancelled') endRun(journal, tree.root, { status: 'cancelled' });
      else journal.record(tree.root, { type: 'run.suspended' });
    }
    await journal.flush();
  }

  cancel(): void {
    this.#controller.abort(new Interruption('cancelled'));
  }

  /** A run that can be resumed starts no further call. One that cannot goes on, in the hope of finishing. */
  drain(): void {
    this.#draining = true;
  }

  halt(): void {
    this.#controller.abort(new Interruption(this.journal.tree.outlivesCaller ? 'suspended' : 'cancelled'));
  }

  async #work(
    run: RunState,
    controller: AbortController,
    span?: RunSpan,
    parent?: RunContext,
  ): Promise<Ending | undefined> {
    const { journal, parts } = this;
    const { signal } = controller;
    const plan = this.#plans.get(run);
    if (!plan) throw new Error('A run is being worked on with no plan');
    const { agent } = plan;
    const tolerant = run.start.skip_unavailable ?? agent.skip_unavailable;
    const target = requireRunnable(plan, tolerant);
    const model = parts.models.chat(target);
    setMaxListeners(0, signal);
    const limit = (): void => controller.abort(this.#timeout(agent.name, agent.timeout_seconds));
    const timer = setTimeout(limit, Math.min(agent.timeout_seconds * 1000 - run.workedMs, LONGEST_TIMER_MS));
    let toolbox: Toolbox | undefined;
    try {
      const scope = {
        caller: journal.tree.accepted.caller,
        threadKey: this.#threadKey,
        runId: runIdOf(journal.id, run.index),
      };
      toolbox = await Toolbox.open(parts.pool, plan, scope, { signal, tolerant });
      toolbox.requireGates();
      for (const text of toolbox.warnings(model)) warn(journal, run, text);

      const context: RunContext = {
        run,
        parent,
        agent,
        model: span ? tracedModel(model, target, span) : model,
        toolbox,
        journal,
        signal,
        span,
        past: parent ? [] : await this.#past(),
        checkpoint: () => this.#checkpoint(signal),
        currentGates() {
          const entry = parts.config.current().agents.get(agent.name);
          return entry?.ok ? entry.value.approval : [];
        },
        hold: (call, tool) =>
          this.#held.set(call, { schema: tool.inputSchema, seconds: agent.approval_timeout_seconds }),
        delegate: (call, callSpan) => this.#delegate(context, call, callSpan),
      };
      const ending = await advance(context);
      if (!ending) signal.throwIfAborted();
      return ending;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(timer);
      toolbox?.close();
    }
  }

  #checkpoint(signal: AbortSignal): void {
    signal.throwIfAborted();
    if (this.#draining && this.journal.tree.outlivesCaller) throw new Interruption('suspended');
  }

  async #delegate(parent: RunContext, call: CallState, callSpan?: ToolSpan): Promise<CallResult | undefined> {
    const refusal = call.child ? undefined : await this.#startChild(parent, call);
    const { child } = call;
    if (!child) return textResult('error', `This call was not sent: ${refusal}`);
    if (child.ending) return delegationResult(child);

    parent.signal.throwIfAborted();
    const controller = new AbortController();
    const relay = (): void => controller.abort(parent.signal.reason);
    parent.signal.addEventListener('abort', relay);
    const span = callSpan?.run(factsOf(this.journal.id, this.journal.tree, child));
    try {
      const ending = await this.#work(child, controller, span, parent);
      if (!ending) return undefined;
      endRun(this.journal, child, ending);
    } catch (error) {
      if (parent.signal.aborted || error instanceof Interruption || error instanceof StorageError) throw error;
      endRun(this.journal, child, this.#failure(child, error));
    } finally {
      parent.signal.removeEventListener('abort', relay);
      if (span) endRunSpan(span, this.journal.tree, child);
    }
    return delegationResult(child);
  }

  /** Gives the reason when the child cannot start. */
  async #startChild(parent: RunContext, call: CallState): Promise<string | undefined> {
    const { journal, parts } = this;
    const { id: call_id, tool_name: name } = call.request;
    const ancestors = lineage(parent.run);
    if (ancestors.length > LIMITS.delegationDepth)
      return `delegation may go ${LIMITS.delegationDepth} agents deep, and no further.`;
    if (ancestors.some((run) => run.start.agent === name))
      return `agent '${name}' is waiting for this run, and cannot be asked in turn.`;
    if (!parts.config.current().agents.get(name)?.ok) return `the file of agent '${name}' is broken or gone.`;
    const plan = planOf(parts.config, currentAgent(parts.config, name));
    const { skip_unavailable } = parent.run.start;
    const fault = blockingFault(plan, skip_unavailable);
    if (fault) return fault.error.message;

    await parts.store.journals.saveDefinition(plan.stored);
    parent.checkpoint();
    const start = {
      agent: name,
      definition: plan.stored.hash,
      model: requireRunnable(plan, true).id,
      targets: plan.targets,
    };
    journal.record(parent.run, { type: 'tool.started', call_id, repeatable: true });
    journal.record(parent.run, {
      type: 'run.started',
      ...start,
      call_id,
      message: String(call.arguments.message),
      skip_unavailable,
    });
    if (call.child) this.#plans.set(call.child, plan);
    return undefined;
  }

  /** All at once, with the wait itself, so that a call is `pending` exactly when it can be decided. */
  #requestDecisions(): void {
    const { journal } = this;
    const now = Date.now();
    for (const [call, { schema, seconds }] of this.#held) {
      if (call.result) continue;
      const cause = journal.tree.doubts.has(toolPath(call.request)) ? 'unknown_outcome' : 'gated';
      const expires_at = Math.min(Math.ceil(now + seconds * 1000), Date.UTC(9999, 0));
      journal.record(call.run, { type: 'approval.requested', call_id: call.request.id, cause, expires_at, schema });
    }
    journal.record(journal.tree.root, { type: 'run.waiting' });
  }

  async #past(): Promise<PastTurn[]> {
    const { accepted, summary } = this.journal.tree;
    if (accepted.turn === 1) return [];
    return this.parts.pastTurns.between(this.#threadKey, summary?.through_turn ?? 0, accepted.turn);
  }

  #timeout(agent: string, seconds: number): ServiceError {
    return new ServiceError(
      'timeout',
      `The run took longer than ${seconds} s. Raise timeout_seconds of agent '${agent}' if it needs more.`,
    );
  }

  #failure(run: RunState, thrown: unknown): Ending {
    const error = toServiceError(thrown);
    const run_id = runIdOf(this.journal.id, run.index);
    const body = { ...errorBody(error), run_id };
    // Clients replay a 408, which is safe only while nothing has been sent.
    if (body.type === 'timeout' && [...this.journal.tree.calls.values()].some((call) => call.sent && !call.child))
      body.status = 504;
    const { log } = this.parts;
    if (error.type === 'internal') log.error({ run_id, err: error.cause }, 'The run failed');
    else log.warn({ run_id, agent: run.start.agent, type: error.type }, `The run failed: ${body.message}`);
    return { status: 'failed', error: body };
  }
}
