// Approvals: which calls need one, the wait that asks for it, and the decision that answers it.
import { matchesTool } from '../../agents/toolbox.js';
import { conflict, ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Approval, Decision } from '../../schemas/run.js';
import { checkArguments } from '../../tools/arguments.js';
import type { Tool } from '../../tools/tool.js';
import type { RunContext } from '../engine/context.js';
import type { StoredJournal } from '../journal/journal.js';
import { type CallState, lineage, type RunTree, toolPath } from '../journal/state.js';
import { endWait, isDue, type NewWait } from './waits.js';

/** A call that is not sent until someone approves it. */
export interface HeldCall {
  call: CallState;
  tool: Tool;
  timeoutSeconds: number;
}

/**
 * A call needs approval if an earlier call to its tool has an unknown outcome, or if it matches an `approval` pattern of
 * the run's agent or an ancestor's. Both the definition that the run started with and the current file count.
 */
export function needsApproval(context: RunContext, call: CallState): boolean {
  if (call.decided || call.child) return false;
  if (causeOf(context.journal.tree, call) === 'unknown_outcome') return true;
  const matches = (pattern: string): boolean => matchesTool(pattern, call.request.server, call.request.tool_name);
  return lineage(context).some(({ agent, execution }) => {
    const file = execution?.config.current().agents.get(agent.name);
    return agent.approval.some(matches) || (file?.ok === true && file.value.approval.some(matches));
  });
}

/** Returns a wait for each held call, except those of a child run that has since ended. */
export function approvalWaits(tree: RunTree, held: Iterable<HeldCall>): NewWait[] {
  return [...held]
    .filter(({ call }) => !call.result)
    .map(({ call, tool, timeoutSeconds }) => ({
      run: call.run,
      seconds: timeoutSeconds,
      request: { kind: 'approval', call_id: call.request.id, cause: causeOf(tree, call), schema: tool.inputSchema },
    }));
}

function causeOf(tree: RunTree, call: CallState): Approval['cause'] {
  return tree.unresolvedTools.has(toolPath(call.request)) ? 'unknown_outcome' : 'gated';
}

/** Records one decision. Throws if its call is not pending, or its edited arguments are invalid. */
export function recordDecision(journal: StoredJournal, decision: Decision, by: string): void {
  const { tree, id } = journal;
  const { call_id, reason } = decision;
  const call = tree.calls.get(call_id);
  if (!call) {
    const pending = [...tree.openWaits].flatMap((wait) => (wait.kind === 'approval' ? [wait.call_id] : []));
    const message = `This run has no call '${call_id}'. Its pending calls: ${pending.join(', ') || 'none'}.`;
    throw new ServiceError('invalid_request', message, { code: 'unknown_call', runId: id });
  }
  const { approval, decided } = call;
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
  endWait(journal, approval, { decision: decision.decision, by, reason, arguments: edited });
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
