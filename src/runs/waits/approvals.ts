// Approvals: which calls need one, the wait that asks for it, and the decision that answers it.
import { matchesTool } from '../../agents/toolbox.js';
import { conflict, ServiceError } from '../../errors.js';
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

/**
 * Returns those of these calls that need approval: because an earlier call may have run, because the agent gates them,
 * or because they were held before and have no approval in force. Without `askStore`, other runs are consulted only for
 * a call that is held anyway.
 */
export async function callsToHold(
  context: RunContext,
  calls: readonly { call: CallState; tool: Tool }[],
  { askStore }: { askStore: boolean },
): Promise<HeldCall[]> {
  const { execution, agent, journal } = context;
  const { tree } = journal;
  const undecided = calls.filter(({ call }) => !call.child && (!call.decided || hasLapsed(tree, call)));
  const inTree = (call: CallState): EarlierCall[] => earlierInTree(execution?.rootId ?? '', tree, call);
  const isHeld = (call: CallState): boolean =>
    call.wasHeld === true || inTree(call).length > 0 || isGated(context, call);
  const risky = undecided.filter(({ call, tool }) => !tool.repeatable && (askStore || isHeld(call)));
  const elsewhere = await execution?.earlierCalls(risky.map(({ call }) => call));

  return undecided.flatMap(({ call, tool }): HeldCall[] => {
    const held = { call, tool, timeoutSeconds: agent.approval_timeout_seconds };
    const earlier = [...(elsewhere?.get(call) ?? []), ...inTree(call)];
    const { run_id, call_id } = earlier.findLast((each) => each.isEqual && each.run_id) ?? earlier.at(-1) ?? {};
    if (!call_id) return isHeld(call) ? [{ ...held, cause: 'gated' }] : [];
    return [{ ...held, cause: 'unknown_outcome', unknown_call: run_id ? { run_id, call_id } : undefined }];
  });
}

/** The patterns of the run's agent and its ancestors count, both as the run started with them and as they are now. */
function isGated(context: RunContext, { request }: CallState): boolean {
  const matches = (pattern: string): boolean => matchesTool(pattern, request.server, request.tool_name);
  return lineage(context).some(({ agent, execution }) => {
    const file = execution?.config.current().agents.get(agent.name);
    return agent.approval.some(matches) || (file?.ok === true && file.value.approval.some(matches));
  });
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

function editedArguments({ request }: CallState, inputSchema: JsonObject, decision: Decision): JsonObject | undefined {
  if (!decision.arguments) return undefined;
  if (decision.decision === 'deny') throw new ServiceError('invalid_request', '`arguments` goes only with `approve`.');
  const tool = { server: request.server, name: request.tool_name, description: '', inputSchema, repeatable: false };
  const checked = checkArguments(tool, decision.arguments);
  if (checked.ok) return checked.arguments;
  throw new ServiceError('invalid_request', `Call '${request.id}' is still pending. ${checked.problem}`, {
    code: 'invalid_arguments',
  });
}
