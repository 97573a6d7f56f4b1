import type { JSX } from 'preact';
import type { Approval, Run, ToolCall } from '../../schemas/run.js';
import { type CallStep, hasEnded, isWaiting } from '../api/run-steps.js';
import { duration, toolName } from '../format.js';
import { link } from '../route.js';
import { Badge, type Status } from '../ui/labels.js';
import { Fields } from './fields.js';
import { resolutionLabel } from './resolution.js';

/** Returns a step's call. Events never bring a resolution, and name a child run late, so the run supplies those. */
export function callOf({ call }: CallStep, run: Run | undefined): ToolCall {
  const stored = run?.tool_calls.find(({ id }) => id === call.id);
  return { ...call, resolution: stored?.resolution, child_run_id: call.child_run_id ?? stored?.child_run_id };
}

/** Shows a tool call as a row that expands. */
export function CallCard({ step, run }: { step: CallStep; run: Run | undefined }): JSX.Element {
  const call = callOf(step, run);
  const { progress } = step;
  const { approval, resolution } = call;
  // A root run lists some of its children's calls. Shown in full here too, one would look like a second call.
  if (call.run_id) {
    return (
      <p class="aside step-note">
        <a href={link('runs', call.run_id)}>{askerOf(run, call)}</a> asked for <code>{toolName(call)}</code>.{' '}
        {approval?.decision && `${decisionLabel(approval)}. `}
        {call.status === 'unknown' && `${resolution ? resolutionLabel(resolution) : 'Its outcome is unknown'}.`}
      </p>
    );
  }
  const status = statusOf(call, run);
  return (
    <details class="call" open={status === 'error'}>
      <summary>
        <code class="tool">{toolName(call)}</code>
        <Badge status={status} />
        {approval?.decision && <span class="aside">{decisionLabel(approval)}</span>}
        {resolution && <span class="aside">{resolutionLabel(resolution)}</span>}
        {status === 'running' && progress && (
          <span class="aside">
            {progress.message} {progress.progress}
            {progress.total !== undefined && ` of ${progress.total}`}
          </span>
        )}
        {call.duration_ms !== null && <span class="aside end">{duration(call.duration_ms)}</span>}
      </summary>
      <div class="call-body">
        {call.status === 'pending' && run?.parent_run_id && <p>It is decided on the root run.</p>}
        <p class="caption">Arguments</p>
        <Fields value={call.arguments} />
        {approval?.original_arguments && (
          <>
            <p class="caption">What the model had asked for</p>
            <Fields value={approval.original_arguments} />
          </>
        )}
        {approval?.reason && <p class="text">Reason given: {approval.reason}</p>}
        {resolution?.note && <p class="text">Note: {resolution.note}</p>}
        {call.result !== null && (
          <>
            <p class="caption">Result</p>
            <pre tabIndex={0}>{call.result}</pre>
          </>
        )}
        {call.child_run_id && <a href={link('runs', call.child_run_id)}>Open the child run</a>}
      </div>
    </details>
  );
}

/** Names the child run that made a call which its root run lists. */
export function askerOf(run: Run | undefined, call: ToolCall): string {
  const subagent = run?.tool_calls.find((each) => each.child_run_id === call.run_id)?.tool_name;
  return subagent ? `Subagent ${subagent}` : 'A child run';
}

/** The API has one status for every unfinished call, and gives `error` to those that the end of the run cut short. */
function statusOf({ status, result, resolution }: ToolCall, run: Run | undefined): Status {
  if (status === 'running' && (isWaiting(run?.status) || run?.retry)) return 'held';
  if (status === 'unknown' && resolution) return 'resolved';
  if (status !== 'error' || result === null || !hasEnded(run?.status)) return status;
  if (result.startsWith('This call was not sent: the run ')) return 'not_sent';
  return /^(?:No result came: the run|Agent '[^']+') was cancelled/.test(result) ? 'cancelled' : status;
}

function decisionLabel({ decision, by, original_arguments }: Approval): string {
  if (!by) return 'Not decided in time';
  if (decision === 'deny') return `Denied by ${by}`;
  return `${original_arguments ? 'Edited and approved' : 'Approved'} by ${by}`;
}
