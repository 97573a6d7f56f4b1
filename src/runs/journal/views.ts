import type { CallState, RunState, RunTree } from './state.js';
import { ServiceError } from '../../errors.js';
import type { Run, ToolCall } from '../../schemas/run.js';
import { textOf } from '../../models/messages.js';
import { runIdOf } from '../ids.js';

/** A run as callers see it. */
export function viewRun(rootId: string, tree: RunTree, run: RunState = tree.root): Run {
  const { ending, start } = run;
  const calls = [...tree.calls.values()].filter((call) => isShownOn(run, call));
  return {
    run_id: runIdOf(rootId, run.index),
    thread_id: tree.accepted.thread_id,
    agent: start.agent,
    status: ending?.status ?? tree.status,
    stop_reason: ending?.status === 'completed' ? ending.stop_reason : null,
    message: latestText(run),
    ...(ending?.status === 'completed' && ending.output !== undefined && { output: ending.output }),
    ...(ending?.status === 'failed' && { error: ending.error }),
    tool_calls: calls.map((call) => viewCall(rootId, call, run)),
    metadata: {
      model: start.model,
      turns: run.turns.length,
      duration_ms: run.workedMs,
      warnings: [...run.warnings],
      usage: { ...run.usage },
    },
    input: start.message,
    caller: tree.accepted.caller.name,
    created_at: new Date(run.startedAt).toISOString(),
    ...(run.parent && { parent_run_id: runIdOf(rootId, run.parent.index) }),
  };
}

/** A root run also shows those calls of its descendants that concern whoever decides. */
export function isShownOn(run: RunState, call: CallState): boolean {
  return call.run === run || (!run.parent && (call.approval !== undefined || call.result?.status === 'unknown'));
}

export function viewCall(rootId: string, call: CallState, shownOn: RunState): ToolCall {
  const { request, result, sent, approval, child } = call;
  const { decision, by, reason } = approval?.decided ?? {};
  const unsettled = approval && !decision ? 'pending' : decision === 'deny' ? 'denied' : 'running';
  return {
    id: request.id,
    server: request.server,
    tool_name: request.tool_name,
    arguments: call.arguments,
    result: result ? textOf(result.parts) : null,
    status: result?.status ?? unsettled,
    duration_ms: result && sent ? Math.max(0, result.at - sent.at) : null,
    ...(approval && {
      approval: { cause: approval.cause, expires_at: new Date(approval.expiresAt).toISOString(), decision, by, reason },
    }),
    ...(child && { child_run_id: runIdOf(rootId, child.index) }),
    ...(call.run !== shownOn && { run_id: runIdOf(rootId, call.run.index) }),
  };
}

/** What a caller who waited for a failed run is thrown. */
export function failureOf(run: Run): ServiceError | undefined {
  if (!run.error) return undefined;
  const { type, message, status, code } = run.error;
  const retryAfterSeconds = type === 'overloaded' ? 1 : undefined;
  return new ServiceError(type, message, {
    status,
    code,
    retryAfterSeconds,
    runId: run.run_id,
    toolsRan: toolsRan(run),
  });
}

export function toolsRan(run: Run): boolean {
  return run.tool_calls.some((call) => call.duration_ms !== null || call.status === 'running');
}

/** An answer stands even when it is blank; a run that has none shows the last thing that the model said. */
function latestText(run: RunState): string {
  const last = run.turns.at(-1);
  const turn = last?.calls.length === 0 ? last : run.turns.findLast(({ message }) => message.text !== '');
  return turn?.message.text ?? '';
}
