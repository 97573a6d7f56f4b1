import { setImmediate } from 'node:timers/promises';
import { ServiceError } from '../../errors.js';
import { paced } from '../../lib/time-limit.js';
import type { JsonObject } from '../../schemas/json.js';
import type { ToolSpan } from '../../telemetry/tracing.js';
import { checkArguments } from '../../tools/arguments.js';
import {
  type CallOutcome,
  type Lease,
  NOBODY_TO_ASK,
  STOPPED_DURING_CALL,
  SUBAGENT_SERVER,
  type Tool,
} from '../../tools/tool.js';
import type { CallResult } from '../journal/events.js';
import { type CallState, openCalls, toolPath } from '../journal/state.js';
import { callsToHold, type HeldCall } from '../waits/approvals.js';
import { lacksInput, resumptionOf } from '../waits/input.js';
import { type RunContext, throwIfStopping } from './context.js';
import { secretOverwrite } from './hidden-secrets.js';
import { deniedResult, recordResult, textResult, unansweredResult, unsentResult } from './results.js';

interface ValidCall {
  call: CallState;
  tool: Tool;
  args: JsonObject;
  span?: ToolSpan;
}

const NO_APPROVER =
  'This call was not sent: an earlier call to this tool may have run, and nobody is here to approve another.';
/** The event loop gets a turn after this many calls have been started. */
const STARTS_PER_TICK = 16;

/** Thrown just before sending, to stop a call that has been held for approval. */
class Held extends Error {}

/** Validates and sends the open calls of the latest turn. While one of them is held for approval, none is sent. */
export async function callTools(context: RunContext): Promise<void> {
  await context.execution?.requireFiles(context);
  const valid: ValidCall[] = [];
  for (const call of openCalls(context.run)) {
    const checked = await paced(() => validate(context, call));
    if (checked) valid.push(checked);
  }
  // Each call is checked again just before it is sent. That check is enough for a lone call to a server.
  const isLone = valid.length === 1 && valid[0]?.tool.server !== SUBAGENT_SERVER;
  const held = await callsToHold(context, valid, { askStore: !isLone });
  for (const each of held) hold(context, each);
  if (held.some(({ call }) => !call.result)) return;

  const sendable = valid.filter(({ call }) => !call.result);
  await inOrder(sendable, (each) => execute(context, each));
  await context.journal.flush();
}

/**
 * Sends each server's calls so that they take effect in the model's order: read-only calls together, and any other call
 * alone. The calls behind one that is left open stay open too. Every call records how it ended, even if another throws.
 */
async function inOrder(calls: readonly ValidCall[], send: (call: ValidCall) => Promise<void>): Promise<void> {
  const errors: unknown[] = [];
  const byServer = new Map<string, ValidCall[][]>();
  const overlaps = ({ tool }: ValidCall): boolean => tool.readOnly === true || tool.server === SUBAGENT_SERVER;
  for (const each of calls) {
    const batches = byServer.get(each.tool.server) ?? [];
    const last = batches.at(-1);
    if (last?.[0] && overlaps(last[0]) && overlaps(each)) last.push(each);
    else byServer.set(each.tool.server, batches).get(each.tool.server)?.push([each]);
  }
  await Promise.all(
    [...byServer.values()].map(async (batches) => {
      for (const batch of batches) {
        const sent: Promise<unknown>[] = [];
        for (const each of batch) {
          if (sent.push(send(each).catch((error: unknown) => errors.push(error))) % STARTS_PER_TICK === 0)
            await setImmediate();
        }
        await Promise.all(sent);
        if (batch.some(({ call }) => !call.result)) return;
      }
    }),
  );
  if (errors.length > 0) throw errors[0];
}

/** Returns the call if it can be sent. Otherwise records its result. */
function validate(context: RunContext, call: CallState): ValidCall | void {
  const { journal, toolbox } = context;
  const { server, tool_name, problem } = call.request;
  const tool = toolbox.find(server, tool_name);
  const fail = (text: string): void => recordResult(journal, call, textResult('error', text));
  if (call.sent && !call.child && tool && !tool.repeatable) {
    // The call was safe to repeat when it was first sent, but its server no longer says so.
    return recordResult(journal, call, unansweredResult(false, STOPPED_DURING_CALL));
  }
  const denied = deniedResult(call);
  if (denied) return recordResult(journal, call, denied);
  if (problem !== undefined) return fail(problem);
  if (!tool) {
    // `skip_unavailable` may have left its server out, but that must not spend an approval or an answer.
    const outage = (call.decided ?? call.paused) && context.execution?.outageOf(context, server);
    if (outage) throw outage;
    return fail(`The tool ${toolPath(call.request)} is not available now.`);
  }
  const overwrite = secretOverwrite(context, call, tool);
  if (overwrite) return recordResult(journal, call, unsentResult(call, overwrite));
  const checked = checkArguments(tool, call.arguments);
  return checked.ok ? { call, tool, args: checked.arguments } : fail(checked.problem);
}

/**
 * Holds a call until it is decided. The library has no approver, so there the call is denied. Its agents have no
 * `approval` patterns, so that happens only after a call to the same tool had an unknown outcome.
 */
function hold({ execution, journal }: RunContext, held: HeldCall): void {
  if (execution) execution.held.set(held.call, held);
  else recordResult(journal, held.call, textResult('denied', NO_APPROVER));
}

async function execute(context: RunContext, valid: ValidCall): Promise<void> {
  const { call, tool } = valid;
  if (lacksInput(call)) return;
  const lease = tool.server === SUBAGENT_SERVER ? undefined : context.toolbox.lease(tool.server);
  const span = context.span?.tool(tool, call.request.id);
  try {
    const result = await (lease
      ? sendWithRetry(context, lease, { ...valid, span })
      : context.execution?.runSubagent(context, call, span));
    if (result) recordResult(context.journal, call, result);
  } catch (error) {
    if (!(error instanceof Held)) throw error;
  } finally {
    span?.end(call.result?.status);
  }
}

/**
 * A call that gets no answer is sent a second time only if its tool is safe to repeat. Returns undefined if the call
 * has paused for input.
 */
async function sendWithRetry(context: RunContext, lease: Lease, valid: ValidCall): Promise<CallResult | void> {
  const { call, tool } = valid;
  let outcome = await send(context, lease, valid);
  if (outcome.kind === 'unanswered' && tool.repeatable && !context.signal.aborted) {
    const second = await send(context, lease, valid);
    if (second.kind !== 'not_sent') outcome = second;
  }
  if (outcome.kind === 'result') return { status: outcome.isError ? 'error' : 'ok', parts: outcome.parts };
  if (outcome.kind === 'needs_input') {
    if (!context.execution) return textResult('error', NOBODY_TO_ASK);
    const { requests, state } = outcome;
    return context.journal.record(call.run, { type: 'tool.paused', call_id: call.request.id, requests, state });
  }
  // If the run was interrupted, the call stays open for whoever ends or resumes the run.
  context.signal.throwIfAborted();
  if (outcome.kind === 'unanswered') return unansweredResult(tool.repeatable, outcome.reason);
  if (outcome.signIn?.perUser && context.execution) {
    const refusal = context.execution.askToSignIn(context.run, outcome.signIn);
    return refusal && unsentResult(call, refusal.message);
  }
  // An outage must not throw away a person's approval or answer.
  if (!(call.decided ?? call.paused) || !outcome.transient) return unsentResult(call, outcome.reason);
  const message = `The ${call.decided ? 'approved' : 'answered'} call to ${toolPath(call.request)} could not be sent: ${outcome.reason}`;
  throw new ServiceError('mcp_connection_error', message, { transient: true });
}

async function send(context: RunContext, lease: Lease, valid: ValidCall): Promise<CallOutcome> {
  const { run, journal, signal, execution } = context;
  const { call, tool, args, span } = valid;
  const call_id = call.request.id;
  const wasSent = call.sent !== undefined;
  /** An intent that is left standing would make the call `unknown`, although it is known not to have been sent. */
  const withdrawIntent = (): void => {
    if (call.sent && !wasSent) journal.record(run, { type: 'tool.withdrawn', call_id });
  };
  const outcome = await lease.call(tool, args, {
    signal,
    idempotencyKey: call_id,
    resume: resumptionOf(call),
    ask: execution && ((request, options) => execution.ask(context, call, request, options)),
    traceparent: span?.traceparent ?? journal.tree.accepted.traceparent,
    onProgress: (progress) => journal.publish(run, { type: 'tool.progress', call_id, ...progress }),
    // Stores the intent. The write is fenced, so it also proves that this process still holds the run.
    async beforeSend() {
      withdrawIntent();
      await context.execution?.requireFiles(context);
      const [held] = await callsToHold(context, [valid], { askStore: true });
      throwIfStopping(context);
      if (held) {
        hold(context, held);
        throw new Held();
      }
      const connection = lease.connectionId();
      journal.record(run, { type: 'tool.started', call_id, repeatable: tool.repeatable, connection });
      await journal.flush();
    },
  });
  if (outcome.kind === 'not_sent') withdrawIntent();
  return outcome;
}
