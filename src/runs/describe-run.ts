import { ServiceError } from '../errors.js';
import type { Run, ToolCall } from '../schemas/run.js';

/** Where a run stands, for a reader who gets only text: a chat user, or a model that called the agent as a tool. */
export function describeRun({ run_id, status, stop_reason, error, tool_calls }: Run): string {
  const sent = namesOf(tool_calls.filter((call) => call.status === 'ok' || call.status === 'unknown'));
  const effects = sent && ` It had already called ${sent}, so running it again may repeat that.`;
  switch (status) {
    case 'awaiting_approval': {
      const pending = namesOf(tool_calls.filter((call) => call.status === 'pending'));
      return `Run ${run_id} is awaiting approval (status: awaiting_approval) to call ${pending}. It goes on once someone decides, in the console or with POST /runs/${run_id}/approvals.`;
    }
    case 'failed':
      return `Run ${run_id} failed (${error?.type}): ${error?.message}${effects}`;
    case 'cancelled':
      return `Run ${run_id} was cancelled.${effects}`;
    case 'completed':
      return stop_reason === 'answer'
        ? `Run ${run_id} completed.`
        : `Run ${run_id} stopped before a full answer (${stop_reason}).`;
    default:
      return `Run ${run_id} is ${status}.`;
  }
}

/** For events that end before their run does. */
export function interrupted(runId: string): ServiceError {
  const message = `The service is stopping, or cannot use its database. Before you try again, look up how run ${runId} ended.`;
  return new ServiceError('overloaded', message, { runId });
}

function namesOf(calls: readonly ToolCall[]): string {
  return [...new Set(calls.map((call) => `${call.server}/${call.tool_name}`))].join(', ');
}
