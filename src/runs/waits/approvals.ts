import type { CallState } from '../journal/state.js';
import { conflict, notFound, ServiceError } from '../../errors.js';
import type { Caller } from '../../auth/caller.js';
import type { JsonObject } from '../../schemas/json.js';
import type { ApprovalsRequest, Decision } from '../../schemas/run.js';
import { checkArguments } from '../../tools/arguments.js';
import { Journal, untilUncontested } from '../journal/journal.js';
import type { Parts } from '../parts.js';
import { currentAgent } from '../../agents/resolve.js';
import { parseRunId } from '../ids.js';
import type { RunHandle } from '../runs.js';
import { createHandle } from '../handle.js';
import { mayDecide, owns } from '../visibility.js';
import type { Workers } from '../scheduler/workers.js';

/** Stores all of a request's decisions, or none. */
export function decide(
  parts: Parts,
  workers: Workers,
  caller: Caller,
  runId: string,
  request: ApprovalsRequest,
): Promise<RunHandle> {
  return untilUncontested(async () => {
    const journal = await openForDecisions(parts, caller, runId);
    const { tree } = journal;
    const afterId = tree.seq;
    for (const decision of request.decisions) {
      const call = pendingCall(journal, decision.call_id);
      const { call_id, decision: verdict, reason } = decision;
      const edit = editedArguments(call, decision);
      journal.record(call.run, {
        type: 'approval.decided',
        call_id,
        decision: verdict,
        by: caller.name,
        reason,
        arguments: edit,
      });
    }
    // A typo in an agent's file would fail the resumed run. Refusing the decision keeps it until the file is mended.
    for (const { start, ending } of tree.runs) {
      if (!ending && parts.config.current().agents.has(start.agent)) currentAgent(parts.config, start.agent);
    }
    await goOn(workers, journal, request, caller.name);
    return createHandle(parts, workers, journal.id, tree, afterId);
  });
}

/** Denies the calls of a run that nobody decided in time. */
export function expire(parts: Parts, workers: Workers, rootId: string): Promise<void> {
  return untilUncontested(async () => {
    const journal = await Journal.load(parts, rootId);
    const overdue = journal?.tree.pending().filter(isOverdue) ?? [];
    if (!journal || overdue.length === 0) return;
    for (const { run, request } of overdue) {
      journal.record(run, {
        type: 'approval.decided',
        call_id: request.id,
        decision: 'deny',
        by: null,
        reason: 'Nobody decided before the approval expired.',
      });
    }
    await goOn(workers, journal, { background: true });
  });
}

async function openForDecisions(parts: Parts, caller: Caller, runId: string): Promise<Journal> {
  const id = parseRunId(runId);
  const journal = id && (await Journal.load(parts, id.rootId));
  // An approver who comes second is told so, although the run is no longer one that it can read.
  const isKnown =
    journal && (owns(caller, journal.tree) || (mayDecide(caller, journal.tree) && journal.tree.hasWaited));
  if (!isKnown || !journal.tree.runs[id.index]) throw notFound('Run', runId);
  if (!mayDecide(caller, journal.tree)) {
    throw new ServiceError('forbidden', 'This token may not decide calls. Ask someone whose token has `approve`.');
  }
  if (id.index > 0)
    throw conflict('child_run', `A child run's calls are decided on its root run, ${id.rootId}.`, id.rootId);
  return journal;
}

function pendingCall({ tree, id }: Journal, callId: string): CallState {
  const call = tree.calls.get(callId);
  if (!call) {
    const pending = tree.pending().map(({ request }) => request.id);
    const message = `This run has no call '${callId}'. Its pending calls: ${pending.join(', ') || 'none'}.`;
    throw new ServiceError('invalid_request', message, { code: 'unknown_call', runId: id });
  }
  const decided = call.approval?.decided;
  if (decided)
    throw conflict(
      'already_decided',
      `Call '${callId}' was already ${decided.decision === 'deny' ? 'denied' : 'approved'}.`,
      id,
    );
  if (!call.approval || call.result)
    throw conflict('not_pending', `Call '${callId}' awaits no decision: the run is ${tree.status}.`, id);
  if (isOverdue(call))
    throw conflict('already_decided', `Call '${callId}' was not decided in time, and so is denied.`, id);
  return call;
}

function editedArguments({ request, approval }: CallState, decision: Decision): JsonObject | undefined {
  if (!decision.arguments) return undefined;
  if (decision.decision === 'deny') throw new ServiceError('invalid_request', '`arguments` goes only with `approve`.');
  const tool = {
    server: request.server,
    name: request.tool_name,
    description: '',
    inputSchema: approval?.schema ?? {},
    repeatable: false,
  };
  const checked = checkArguments(tool, decision.arguments);
  if (checked.ok) return checked.arguments;
  throw new ServiceError('invalid_request', `Call '${request.id}' is still pending. ${checked.problem}`, {
    code: 'invalid_arguments',
  });
}

async function goOn(
  workers: Workers,
  journal: Journal,
  delivery: Omit<ApprovalsRequest, 'decisions'>,
  decider?: string,
): Promise<void> {
  const { tree } = journal;
  if (tree.pending().length > 0) {
    // Said again, so that a waiting run's journal always ends with the event that ends a stream.
    journal.record(tree.root, { type: 'run.waiting' });
    await journal.write({ decider });
  } else {
    journal.record(tree.root, {
      type: 'run.released',
      background: delivery.background ?? false,
      stream: delivery.stream ?? false,
    });
    await workers.handOff(journal, { decider });
  }
}

function isOverdue({ approval }: CallState): boolean {
  return approval !== undefined && approval.expiresAt <= Date.now();
}
