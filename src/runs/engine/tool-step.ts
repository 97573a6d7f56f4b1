import type { JsonObject } from '../../schemas/json.js';
import { SUBAGENT_SERVER, type Tool, type CallOutcome, type Lease } from '../../tools/tool.js';
import type { ToolSpan } from '../../telemetry/tracing.js';
import { checkArguments } from '../../tools/arguments.js';
import { denial, openOutcome, settle, textResult } from './results.js';
import type { CallResult } from '../journal/events.js';
import type { RunContext } from './context.js';
import { type CallState, lineage, openCalls, toolPath } from '../journal/state.js';
import { matchesTool } from '../../agents/toolbox.js';

interface CheckedCall {
  call: CallState;
  tool: Tool;
  args: JsonObject;
  span?: ToolSpan;
}

/** A call came to need a decision while it waited for its turn. */
class Held extends Error {}

/**
 * Takes the latest turn's calls from check to result. While one of them needs a decision none is sent, and they stay
 * open.
 */
export async function runTools(context: RunContext): Promise<void> {
  const checked = openCalls(context.run).flatMap((call) => check(context, call) ?? []);
  const gated = checked.filter(({ call }) => needsDecision(context, call));
  for (const { call, tool } of gated) context.hold(call, tool);
  if (gated.length > 0) return;

  // One call's failure must not abandon the others: each has to record how it ended.
  const outcomes = await Promise.allSettled(checked.map((each) => perform(context, each)));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  await context.journal.flush();
}

/** Settles a call that cannot be sent. */
function check({ journal, toolbox }: RunContext, call: CallState): CheckedCall | void {
  const { server, tool_name, problem } = call.request;
  const tool = toolbox.find(server, tool_name);
  if (call.sent && !call.child && tool && !tool.repeatable) {
    // It was safe to repeat when it was sent, and its server has since said otherwise.
    return settle(journal, call, openOutcome(false, 'the service stopped during the call.'));
  }
  const denied = denial(call);
  if (denied) return settle(journal, call, denied);
  if (problem !== undefined) return settle(journal, call, textResult('error', problem));
  if (!tool)
    return settle(journal, call, textResult('error', `The tool ${toolPath(call.request)} is not available now.`));
  const valid = checkArguments(tool, call.arguments);
  return valid.ok ? { call, tool, args: valid.arguments } : settle(journal, call, textResult('error', valid.problem));
}

function needsDecision(context: RunContext, call: CallState): boolean {
  if (call.approval?.decided || call.child) return false;
  if (context.journal.tree.doubts.has(toolPath(call.request))) return true;
  const gates = (pattern: string): boolean => matchesTool(pattern, call.request.server, call.request.tool_name);
  return lineage(context).some((each) => each.agent.approval.some(gates) || each.currentGates().some(gates));
}

async function perform(context: RunContext, checked: CheckedCall): Promise<void> {
  const { call, tool } = checked;
  const lease = tool.server === SUBAGENT_SERVER ? undefined : context.toolbox.lease(tool.server);
  const span = context.span?.tool(tool, call.request.id);
  try {
    const result = lease ? await send(context, lease, { ...checked, span }) : await context.delegate(call, span);
    if (result) settle(context.journal, call, result);
  } catch (error) {
    if (!(error instanceof Held)) throw error;
    context.hold(call, tool);
  } finally {
    span?.end(call.result?.status);
  }
}

async function send(context: RunContext, lease: Lease, checked: CheckedCall): Promise<CallResult> {
  const { call, tool } = checked;
  let outcome = await attempt(context, lease, checked);
  if (outcome.kind === 'open' && tool.repeatable && !context.signal.aborted) {
    const again = await attempt(context, lease, checked);
    if (again.kind !== 'not_sent') outcome = again;
  }
  if (outcome.kind === 'result') return { status: outcome.isError ? 'error' : 'ok', parts: outcome.parts };
  // When the run is interrupted, the call stays open for whoever ends or resumes it. Only the news that a recorded
  // intent came to nothing must be kept.
  if (outcome.kind === 'open' || !call.sent) context.signal.throwIfAborted();
  return outcome.kind === 'open'
    ? openOutcome(tool.repeatable, outcome.reason)
    : textResult('error', `This call was not sent: ${outcome.reason}`);
}

function attempt(context: RunContext, lease: Lease, { call, tool, args, span }: CheckedCall): Promise<CallOutcome> {
  const { run, journal, signal } = context;
  const call_id = call.request.id;
  return lease.call(tool, args, {
    signal,
    idempotencyKey: call_id,
    traceparent: span?.traceparent ?? journal.tree.accepted.traceparent,
    onProgress: (progress) => journal.show(run, { type: 'tool.progress', call_id, ...progress }),
    // The write is fenced, so it also proves that this process still holds the run.
    async beforeSend() {
      context.checkpoint();
      if (needsDecision(context, call)) throw new Held();
      journal.record(run, {
        type: 'tool.started',
        call_id,
        repeatable: tool.repeatable,
        connection: lease.connectionId(),
      });
      await journal.flush();
    },
  });
}
