// Approvals: which calls need one, the wait that asks for it, and the decision that answers it.
import { isDeepStrictEqual } from 'node:util';
import { matchesTool } from '../../agents/toolbox.js';
import { evaluateConditions, ruleOf } from '../../config/files/approval-rules.js';
import type { ApprovalRule } from '../../config/files/schemas.js';
import { conflict, ServiceError } from '../../errors.js';
import { paced } from '../../lib/time-limit.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Decision } from '../../schemas/run.js';
import { checkArguments } from '../../tools/arguments.js';
import type { Tool } from '../../tools/tool.js';
import type { RunContext } from '../engine/context.js';
import type { ApprovalAnswer, HoldReason } from '../journal/events.js';
import type { StoredJournal } from '../journal/journal.js';
import { type CallState, lineage } from '../journal/state.js';
import type { RunTree } from '../journal/tree.js';
import { type EarlierCall, earlierInTree } from './unknown-calls.js';
import { endWait, isDue, type NewWait } from './waits.js';

/** A call that is not sent until someone approves it. */
export interface HeldCall extends HoldReason {
  call: CallState;
  tool: Tool;
  timeoutSeconds: number;
}

/** Who has to decide a call that the agent's `approval` holds. */
type Gate = Required<Pick<HoldReason, 'decider'>> & Pick<HoldReason, 'explanation'>;

/**
 * Returns those of these calls that need approval: because an earlier call may have run, because the agent gates them,
 * or because they were held before and have no approval in force. A user's confirmation is in force only while nothing
 * asks for an approver. Without `askStore`, other runs are consulted only for a call that is held anyway.
 */
export async function callsToHold(
  context: RunContext,
  calls: readonly { call: CallState; tool: Tool; args: JsonObject }[],
  { askStore }: { askStore: boolean },
): Promise<HeldCall[]> {
  const { execution, agent, journal } = context;
  const { tree } = journal;
  const isUndecided = (call: CallState): boolean => !call.decided || hasLapsed(tree, call);
  const open = calls.filter(({ call }) => !call.child && (isUndecided(call) || (call.decided?.by_user && !call.sent)));
  const gates = new Map<CallState, Gate>();
  for (const { call, args } of open) {
    const rules = rulesFor(context, call);
    const gate = rules.length > 0 ? await paced(() => gateOf(tree, rules, args)) : undefined;
    if (!isUndecided(call)) {
      if (gate?.decider === 'approver') gates.set(call, beyondUser(call, gate));
    } else if (gate || call.wasHeld) gates.set(call, gate ?? { decider: call.approval?.decider ?? 'approver' });
  }
  const inTree = (call: CallState): EarlierCall[] => earlierInTree(execution?.rootId ?? '', tree, call);
  const risky = open.filter(
    ({ call, tool }) => !tool.repeatable && (askStore || gates.has(call) || inTree(call).length > 0),
  );
  const elsewhere = await execution?.earlierCalls(risky.map(({ call }) => call));

  return open.flatMap(({ call, tool }): HeldCall[] => {
    const gate = gates.get(call);
    const held = { call, tool, timeoutSeconds: agent.approval_timeout_seconds, ...gate };
    const earlier = [...(elsewhere?.get(call) ?? []), ...inTree(call)];
    const { run_id, call_id } = earlier.findLast((each) => each.isEqual && each.run_id) ?? earlier.at(-1) ?? {};
    if (!call_id) return gate ? [{ ...held, cause: 'gated' }] : [];
    const unknown_call = run_id ? { run_id, call_id } : undefined;
    return [{ ...held, cause: 'unknown_outcome', decider: 'approver', unknown_call }];
  });
}

/** The rules of the run's agent and its ancestors count, both as the run started with them and as they are now. */
function rulesFor(context: RunContext, { request }: CallState): ApprovalRule[] {
  return lineage(context).flatMap(({ agent, execution }) => {
    const file = execution?.config.current().agents.get(agent.name);
    const isChanged = file?.ok === true && file.value.approval !== agent.approval;
    const entries = isChanged ? [...agent.approval, ...file.value.approval] : agent.approval;
    return entries.map(ruleOf).filter(({ tool }) => matchesTool(tool, request.server, request.tool_name));
  });
}

/** Returns the strictest gate that these rules put on a call. Only a condition that gives `false` lets it through. */
function gateOf({ accepted: { caller }, root }: RunTree, rules: ApprovalRule[], args: JsonObject): Gate | undefined {
  if (rules.some(({ when, by }) => when === undefined && by !== 'user')) return { decider: 'approver' };
  const isTrusted = !caller.user_token && caller.trigger !== 'hook';
  const context = isTrusted ? (root.start.context ?? {}) : undefined;
  const input = { args, context, user: caller.user ?? null, caller: caller.name };
  const conditions = [...new Set(rules.flatMap(({ when }) => when ?? []))];
  const results = conditions.length > 0 ? evaluateConditions(conditions, input) : [];
  const gates = rules.flatMap(({ tool, when, by: decider = 'approver' }): Gate[] => {
    const result = when === undefined || (results[conditions.indexOf(when)] ?? true);
    if (typeof result === 'boolean') return result ? [{ decider }] : [];
    return [{ decider, explanation: `The rule for '${tool}' could not be evaluated: ${result.failure}.` }];
  });
  const decider = gates.some((gate) => gate.decider === 'approver') ? 'approver' : 'user';
  const strictest = gates.filter((gate) => gate.decider === decider);
  return strictest.find((gate) => gate.explanation) ?? strictest[0];
}

/** Explains why a call that its user has confirmed waits again. */
function beyondUser({ decided }: CallState, gate: Gate): Gate {
  const cause = decided?.arguments
    ? 'The user edited the arguments, and the new ones need an approver.'
    : 'The user confirmed this call, but it now needs an approver.';
  return { ...gate, explanation: gate.explanation ? `${cause} ${gate.explanation}` : cause };
}

function hasLapsed({ wasRetried }: RunTree, { decided, sent, paused, sendBy = Infinity }: CallState): boolean {
  return !sent && !paused && Date.now() > sendBy && (wasRetried || !decided?.format_1);
}

/** Returns a wait for each held call, except those of a child run that has since ended. */
export function approvalWaits(held: Iterable<HeldCall>): NewWait[] {
  return [...held]
    .filter(({ call }) => !call.result)
    .map(({ call, tool, timeoutSeconds, ...reason }) => ({
      run: call.run,
      seconds: timeoutSeconds,
      request: { kind: 'approval', call_id: call.request.id, ...reason, schema: tool.inputSchema },
    }));
}

/** Records one decision, and returns its call. Throws if the call is not pending, or its edited arguments are invalid. */
export function recordDecision(
  journal: StoredJournal,
  decision: Decision,
  who: Pick<ApprovalAnswer, 'by' | 'by_user'>,
): CallState {
  const { tree, id } = journal;
  const { call_id, reason } = decision;
  const call = tree.calls.get(call_id);
  if (!call) {
    const pending = [...tree.openWaits].flatMap((wait) => (wait.kind === 'approval' ? [wait.call_id] : []));
    const message = `This run has no call '${call_id}'. Its pending calls: ${pending.join(', ') || 'none'}.`;
    throw new ServiceError('invalid_request', message, { code: 'unknown_call', runId: id });
  }
  const { approval, decided } = call;
  if (who.by_user && approval && approval.decider !== 'user') {
    const message = `Call '${call_id}' needs an approver. Ask someone whose token has \`approve\`.`;
    throw new ServiceError('forbidden', message, { runId: id });
  }
  if (decided) {
    const verdict = decided.decision === 'deny' ? 'denied' : 'approved';
    throw conflict('already_decided', `Call '${call_id}' was already ${verdict}.`, id);
  }
  if (!approval || call.result) {
    throw conflict('not_pending', `Call '${call_id}' is not waiting for a decision: the run is ${tree.status}.`, id);
  }
  if (isDue(approval)) {
    throw conflict('already_decided', `Call '${call_id}' was not decided in time, and so is denied.`, id);
  }
  const edited = editedArguments(call, approval.schema, decision);
  endWait(journal, approval, { decision: decision.decision, ...who, reason, arguments: edited });
  return call;
}

function editedArguments(call: CallState, inputSchema: JsonObject, decision: Decision): JsonObject | undefined {
  const { request, paused } = call;
  if (!decision.arguments) return undefined;
  if (decision.decision === 'deny') throw new ServiceError('invalid_request', '`arguments` goes only with `approve`.');
  const checked = checkArguments({ inputSchema }, decision.arguments);
  // A call that has paused is sent with a state and answers that belong to the arguments it began with.
  if (checked.ok && !paused) return checked.arguments;
  if (checked.ok && isDeepStrictEqual(checked.arguments, call.arguments)) return undefined;
  const problem = checked.ok
    ? 'It has begun, and asked for input, so its arguments can no longer be edited.'
    : checked.problem;
  throw new ServiceError('invalid_request', `Call '${request.id}' is still pending. ${problem}`, {
    code: 'invalid_arguments',
  });
}
