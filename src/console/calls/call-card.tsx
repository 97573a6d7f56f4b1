import type { JSX } from 'preact';
import type { Approval } from '../../schemas/run.js';
import type { CallStep, RunFeed } from '../api/run-feed.js';
import { duration, toolName } from '../format.js';
import { link } from '../route.js';
import { Badge } from '../ui/labels.js';
import { Notice } from '../ui/states.js';
import { Decision } from './decision.js';
import { Fields } from './fields.js';

/** Shows a tool call: as a form while it can be decided here, and otherwise as an expandable row. */
export function CallCard(props: { step: CallStep; feed: RunFeed; onDecided?: () => void }): JSX.Element {
  const { step, feed, onDecided } = props;
  const { call, progress, replaced } = step;
  if (call.status === 'pending' && feed.status === 'awaiting_approval' && feed.run && !feed.run.parent_run_id) {
    return <Decision run={feed.run} call={call} onDecided={onDecided} />;
  }
  // The API reports every unfinished call as `running`, but none is sent while the run awaits a decision.
  const isHeld = call.status === 'running' && feed.status === 'awaiting_approval';
  const otherRun = call.child_run_id ?? call.run_id;
  return (
    <details class="call" open={call.status === 'error' || call.status === 'unknown'}>
      <summary>
        <code class="tool">{toolName(call)}</code>
        <Badge status={isHeld ? 'held' : call.status} />
        {call.approval?.decision && <span class="aside">{decisionLabel(call.approval, replaced !== undefined)}</span>}
        {call.status === 'running' && progress && (
          <span class="aside">
            {progress.message} {progress.progress}
            {progress.total !== undefined && ` of ${progress.total}`}
          </span>
        )}
        {call.duration_ms !== null && <span class="aside end">{duration(call.duration_ms)}</span>}
      </summary>
      <div class="call-body">
        {call.status === 'unknown' && (
          <Notice tone="warn" title="This call may or may not have taken effect">
            <p>It was sent, and no answer came back. The next call to this tool in the thread needs a decision.</p>
          </Notice>
        )}
        {call.status === 'pending' && feed.run?.parent_run_id && <p>It is decided on the root run.</p>}
        <p class="caption">Arguments</p>
        <Fields value={call.arguments} />
        {replaced && (
          <>
            <p class="caption">What the model had asked for</p>
            <Fields value={replaced} />
          </>
        )}
        {call.approval?.reason && <p class="text">Reason given: {call.approval.reason}</p>}
        {call.result !== null && (
          <>
            <p class="caption">Result</p>
            <pre tabIndex={0}>{call.result}</pre>
          </>
        )}
        {otherRun && <a href={link('runs', otherRun)}>Open the child run</a>}
      </div>
    </details>
  );
}

function decisionLabel({ decision, by }: Approval, isEdited: boolean): string {
  if (!by) return 'Not decided in time';
  if (decision === 'deny') return `Denied by ${by}`;
  return `${isEdited ? 'Edited and approved' : 'Approved'} by ${by}`;
}
