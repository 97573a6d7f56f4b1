import type { JsonObject } from '../../schemas/json.js';
import type { ToolSpan } from '../../telemetry/tracing.js';
import { checkArguments } from '../../tools/arguments.js';
import { type CallOutcome, type Lease, SUBAGENT_SERVER, type Tool } from '../../tools/tool.js';
import type { CallResult } from '../journal/events.js';
import { type CallState, openCalls, toolPath } from '../journal/state.js';
import { needsApproval } from '../waits/approvals.js';
import { type RunContext, throwIfStopping } from './context.js';
import { deniedResult, recordResult, textResult, unansweredResult } from './results.js';

interface ValidCall {
  call: CallState;
  tool: Tool;
  args: JsonObject;
  span?: ToolSpan;
}

const NO_APPROVER =
  'This call was not sent: an earlier call to this tool may have run, and nobody is here to approve another.';

/** Thrown just before sending, if a call began to need approval while it waited for its server. */
class ApprovalNeeded extends Error {}

/** Validates and sends the open calls of the latest turn. While one of them is held for approval, none is sent. */
export async function callTools(context: RunContext): Promise<void> {
  const valid = openCalls(context.run).flatMap((call) => validate(context, call) ?? []);
  const gated = valid.filter(({ call }) => needsApproval(context, call));
  for (const each of gated) hold(context, each);
  if (gated.some(({ call }) => !call.result)) return;

  // Every call must record how it ended, even if another one throws.
  const sendable = valid.filter(({ call }) => !call.result);
  const outcomes = await Promise.allSettled(sendable.map((each) => execute(context, each)));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  await context.journal.flush();
}

/** Returns the call if it can be sent. Otherwise records its result. */
function validate({ journal, toolbox }: RunContext, call: CallState): ValidCall | void {
  const { server, tool_name, problem } = call.request;
  const tool = toolbox.find(server, tool_name);
  const fail = (text: string): void => recordResult(journal, call, textResult('error', text));
  if (call.sent && !call.child && tool && !tool.repeatable) {
    // The call was safe to repeat when it was first sent, but its server no longer says so.
    return recordResult(journal, call, unansweredResult(false, 'the service stopped during the call.'));
  }
  const denied = deniedResult(call);
  if (denied) return recordResult(journal, call, denied);
  if (problem !== undefined) return fail(problem);
  if (!tool) return fail(`The tool ${toolPath(call.request)} is not available now.`);
  const checked = checkArguments(tool, call.arguments);
  return checked.ok ? { call, tool, args: checked.arguments } : fail(checked.problem);
}

/**
 * Holds a call until it is decided. The library has no approver, so there the call is denied. Its agents have no
 * `approval` patterns, so that happens only after a call to the same tool had an unknown outcome.
 */
function hold({ execution, agent, journal }: RunContext, { call, tool }: ValidCall): void {
  if (execution) execution.held.set(call, { call, tool, timeoutSeconds: agent.approval_timeout_seconds });
  else recordResult(journal, call, textResult('denied', NO_APPROVER));
}

async function execute(context: RunContext, valid: ValidCall): Promise<void> {
  const { call, tool } = valid;
  const lease = tool.server === SUBAGENT_SERVER ? undefined : context.toolbox.lease(tool.server);
  const span = context.span?.tool(tool, call.request.id);
  try {
    const result = await (lease
      ? sendWithRetry(context, lease, { ...valid, span })
      : context.execution?.runSubagent(context, call, span));
    if (result) recordResult(context.journal, call, result);
  } catch (error) {
    if (!(error instanceof ApprovalNeeded)) throw error;
    hold(context, valid);
  } finally {
    span?.end(call.result?.status);
  }
}

/** A call that gets no answer is sent a second time only if its tool is safe to repeat. */
async function sendWithRetry(context: RunContext, lease: Lease, valid: ValidCall): Promise<CallResult> {
  const { call, tool } = valid;
  let outcome = await send(context, lease, valid);
  if (outcome.kind === 'unanswered' && tool.repeatable && !context.signal.aborted) {
    const second = await send(context, lease, valid);
    if (second.kind !== 'not_sent') outcome = second;
  }
  if (outcome.kind === 'result') return { status: outcome.isError ? 'error' : 'ok', parts: outcome.parts };
  // If the run was interrupted, the call stays open for whoever ends or resumes the run. The exception is a call whose
  // intent is stored but that is known not to have been sent: left open, it would become `unknown`.
  if (outcome.kind === 'unanswered' || !call.sent) context.signal.throwIfAborted();
  return outcome.kind === 'unanswered'
    ? unansweredResult(tool.repeatable, outcome.reason)
    : textResult('error', `This call was not sent: ${outcome.reason}`);
}

function send(context: RunContext, lease: Lease, { call, tool, args, span }: ValidCall): Promise<CallOutcome> {
  const { run, journal, signal } = context;
  const call_id = call.request.id;
  return lease.call(tool, args, {
    signal,
    idempotencyKey: call_id,
    traceparent: span?.traceparent ?? journal.tree.accepted.traceparent,
    onProgress: (progress) => journal.publish(run, { type: 'tool.progress', call_id, ...progress }),
    // Stores the intent. The write is fenced, so it also proves that this process still holds the run.
    async beforeSend() {
      throwIfStopping(context);
      if (needsApproval(context, call)) throw new ApprovalNeeded();
      const connection = lease.connectionId();
      journal.record(run, { type: 'tool.started', call_id, repeatable: tool.repeatable, connection });
      await journal.flush();
    },
  });
}
