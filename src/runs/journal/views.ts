// A run as callers see it: the API's objects and events, and a description in words.
import { versionOf } from '../../agents/version.js';
import type { ServiceError } from '../../errors.js';
import { assistantText, noUsage, toolCallsOf } from '../../models/messages.js';
import {
  type Attachment,
  type Attention,
  type InputRequest,
  isAwaiting,
  type Run,
  type ToolCall,
} from '../../schemas/run.js';
import type { RunEvent } from '../../schemas/run-events.js';
import { runIdOf } from '../ids.js';
import { shownText } from '../../tools/result.js';
import type { JournalEvent, LiveEvent } from './events.js';
import { type CallState, lineage, type RunState } from './state.js';
import type { RunTree } from './tree.js';

export function viewRun(rootId: string, tree: RunTree, run: RunState = tree.root): Run {
  const calls = [...tree.calls.values()].filter((call) => isListedOn(run, call));
  return { ...viewSummary(rootId, tree, run), tool_calls: calls.map((call) => viewCall(rootId, call, run)) };
}

/** Returns a run without its calls. */
export function viewSummary(rootId: string, tree: RunTree, run: RunState): Run {
  const retry = run.ending ? undefined : tree.retry;
  const { ending, start } = run;
  return {
    run_id: runIdOf(rootId, run.index),
    thread_id: tree.accepted.thread_id,
    agent: start.agent,
    status: ending?.status ?? tree.status,
    stop_reason: ending?.status === 'completed' ? ending.stop_reason : null,
    message: latestText(run),
    output: ending?.status === 'completed' ? ending.output : undefined,
    error: ending?.status === 'failed' ? ending.error : undefined,
    retryable: ending?.status === 'failed' ? ending.retryable === true : undefined,
    retry: retry && {
      attempts: retry.attempts,
      next_at: new Date(retry.next_at).toISOString(),
      last_error: retry.error,
    },
    attention: attentionOf(tree, run),
    input_requests: viewInputRequests(tree, run),
    tool_calls: [],
    metadata: {
      model: start.model,
      turns: run.turns.length,
      duration_ms: run.workedMs,
      warnings: [...run.warnings],
      usage: { ...run.total.usage },
      cost_usd: run.total.cost_usd === null ? null : Number(run.total.cost_usd.toPrecision(12)),
      agent_version: versionOf(start.definition),
    },
    input: start.message,
    attachments: viewAttachments(start),
    context: start.context ?? null,
    caller: tree.accepted.caller.name,
    user: tree.accepted.caller.user ?? null,
    trigger: tree.accepted.caller.trigger,
    created_at: new Date(run.startedAt).toISOString(),
    parent_run_id: run.parent && runIdOf(rootId, run.parent.index),
  };
}

/** An id is the attachment's place in its message, so it says nothing about the bytes or about who else has sent them. */
export function viewAttachments({ attachments = [] }: RunState['start']): Attachment[] {
  return attachments.map(({ name, mime_type, size }, index) => ({
    id: `att_${index + 1}`,
    name,
    media_type: mime_type,
    size,
  }));
}

/** A run lists its descendants' requests too. */
function viewInputRequests({ openWaits }: RunTree, run: RunState): InputRequest[] {
  return [...openWaits].flatMap((wait) => {
    if (wait.kind !== 'input' || !lineage(wait.run).includes(run)) return [];
    const { key: _, ...request } = wait.request;
    const expires_at = new Date(wait.wake_at).toISOString();
    return {
      id: wait.wait_id,
      ...request,
      server: wait.server,
      call_id: (wait.part_of ?? wait.open_call)?.call_id,
      expires_at,
    };
  });
}

function attentionOf({ unknownCalls }: RunTree, run: RunState): Attention[] {
  const { ending } = run;
  const reasons: Attention[] = [];
  if (unknownCalls.some((call) => !call.resolution && lineage(call.run).includes(run))) reasons.push('unknown_call');
  if (ending?.status === 'failed') reasons.push('failed');
  if (run.toolErrors > 0) reasons.push('tool_error');
  if (ending?.status === 'completed' && ending.stop_reason !== 'answer') reasons.push('stopped_early');
  return reasons;
}

/** Returns the answer, even if it is blank. Without an answer, returns the last thing that the model said. */
function latestText(run: RunState): string {
  const last = run.turns.at(-1);
  const turn = last?.calls.length === 0 ? last : run.turns.findLast(({ message }) => assistantText(message) !== '');
  return turn ? assistantText(turn.message) : '';
}

/** A root run also lists those calls of its descendants that an approver needs to see. */
export function isListedOn(run: RunState, call: CallState): boolean {
  return call.run === run || (!run.parent && (call.wasHeld === true || call.result?.status === 'unknown'));
}

export function viewCall(rootId: string, call: CallState, listedOn: RunState): ToolCall {
  const { request, result, sent, approval, resolution, child } = call;
  const { decision, by, reason } = call.decided ?? {};
  const openStatus = approval && !decision ? 'pending' : decision === 'deny' ? 'denied' : 'running';
  return {
    id: request.id,
    server: request.server,
    tool_name: request.tool_name,
    arguments: call.arguments,
    result: result ? shownText(result.parts) : null,
    status: result?.status ?? openStatus,
    duration_ms: result && sent ? Math.max(0, result.at - sent.at) : null,
    ...(approval && {
      approval: {
        cause: approval.cause,
        decider: approval.decider ?? 'approver',
        explanation: approval.explanation,
        unknown_call: approval.unknown_call,
        expires_at: new Date(approval.wake_at).toISOString(),
        decision,
        by,
        reason,
        original_arguments: call.arguments === request.arguments ? undefined : request.arguments,
      },
    }),
    ...(resolution && { resolution }),
    ...(child && { child_run_id: runIdOf(rootId, child.index) }),
    ...(call.run !== listedOn && { run_id: runIdOf(rootId, call.run.index) }),
  };
}

/** Returns what the subscribers of `run` see of an event that has just been applied to `tree`, if anything. */
export function viewEvent(rootId: string, tree: RunTree, run: RunState, event: JournalEvent): RunEvent | undefined {
  const head = { run_id: runIdOf(rootId, run.index), at: new Date(event.at).toISOString() };
  const isOwn = (event.run ?? 0) === run.index;
  const subject = tree.callOf(event);
  const call = subject && isListedOn(run, subject) ? subject : undefined;
  switch (event.type) {
    case 'run.started':
      if (tree.runs.at(-1) !== run) return undefined;
      return { type: event.type, ...head, agent: event.agent, thread_id: tree.accepted.thread_id };
    case 'message.completed': {
      if (!isOwn) return undefined;
      const { message, model = run.start.model, duration_ms } = event;
      const usage = { ...noUsage(), ...event.usage };
      const call_ids = toolCallsOf(message).map(({ id }) => id);
      return { type: event.type, ...head, text: assistantText(message), call_ids, model, usage, duration_ms };
    }
    case 'tool.started':
    case 'tool.completed':
      // A call that continues after a pause has already started.
      if (call?.paused && !call.result) return undefined;
      return call && { type: event.type, ...head, call: viewCall(rootId, call, run) };
    case 'wait.started':
      return call && { type: 'approval.requested', ...head, call: viewCall(rootId, call, run) };
    case 'wait.ended': {
      if (!call?.decided) return undefined;
      const { decision, by, reason } = call.decided;
      const call_id = call.request.id;
      return { type: 'approval.decided', ...head, call_id, decision, by, arguments: call.arguments, reason };
    }
    case 'run.waiting': {
      if (run.ending) return undefined;
      const type = isAwaiting(tree.status) ? (`run.${tree.status}` as const) : 'run.retrying';
      return { type, ...head, run: viewRun(rootId, tree, run) };
    }
    case 'run.ended':
      return isOwn ? { type: `run.${event.status}`, ...head, run: viewRun(rootId, tree, run) } : undefined;
    default:
      return undefined;
  }
}

export function viewLiveEvent(run_id: string, event: LiveEvent): RunEvent | undefined {
  const at = new Date().toISOString();
  if (event.type === 'tool.progress') return { ...event, run_id, at };
  return event.type === 'message.delta' ? { type: event.type, run_id, at, text: event.text } : undefined;
}

export function viewInterruption(run_id: string, { status, message, details }: ServiceError): RunEvent {
  const advice = `The run is stored: send the id of the last event as Last-Event-ID to GET /runs/${run_id}/events.`;
  const text = status === 404 ? message : `${message} ${advice}`;
  return { type: 'run.interrupted', run_id, at: new Date().toISOString(), code: details.code, message: text };
}

/** Describes a run to a reader who gets only text, such as a chat user or a model that called the agent as a tool. */
export function describeRun({ run_id, status, stop_reason, error, retry, tool_calls, input_requests }: Run): string {
  const sent = toolNames(tool_calls.filter((call) => call.status === 'ok' || call.status === 'unknown'));
  const effects = sent && ` It had already called ${sent}, so running it again may repeat that.`;
  switch (status) {
    case 'awaiting_approval': {
      const pending = toolNames(tool_calls.filter((call) => call.status === 'pending'));
      return `Run ${run_id} is awaiting approval (status: awaiting_approval) to call ${pending}. It continues once someone decides, in the console or with POST /runs/${run_id}/approvals.`;
    }
    case 'awaiting_input': {
      const asked = input_requests.map((request) => `${describeRequest(request)} (request ${request.id})`).join('\n');
      const how = input_requests.every(({ kind }) => kind === 'sign_in')
        ? 'by itself after the sign-in, so do not send the request again'
        : `once that is answered, in the console or with POST /runs/${run_id}/input`;
      return `${asked}\n\nRun ${run_id} is awaiting input (status: awaiting_input). It continues ${how}.`;
    }
    case 'failed':
      return `Run ${run_id} failed (${error?.type}): ${error?.message}${effects}${effects && ` POST /runs/${run_id}/retry continues it without that.`}`;
    case 'cancelled':
      return `Run ${run_id} was cancelled.${effects}`;
    case 'completed':
      return stop_reason === 'answer'
        ? `Run ${run_id} completed.`
        : `Run ${run_id} stopped before a full answer (${stop_reason}).`;
    default:
      return retry
        ? `Run ${run_id} is waiting out an outage (status: ${status}), and tries again by itself at ${retry.next_at}. Do not send the request again: read the run later. The cause: ${retry.last_error.message}`
        : `Run ${run_id} is ${status}.`;
  }
}

export function describeRequest({ message, choices, url }: Pick<InputRequest, 'message' | 'choices' | 'url'>): string {
  return [message, choices && `Choices: ${choices.join(' | ')}`, url].filter(Boolean).join('\n');
}

function toolNames(calls: readonly ToolCall[]): string {
  return [...new Set(calls.map((call) => `${call.server}/${call.tool_name}`))].join(', ');
}
