import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Run, RunPage } from '../../schemas/run.js';
import type { Resource } from '../api/hooks.js';
import { Decision } from '../calls/decision.js';
import { link, withQuery } from '../route.js';
import { When } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded, Notice } from '../ui/states.js';

export function ApprovalsView({ waiting }: { waiting: Resource<RunPage> }): JSX.Element {
  useEffect(waiting.reload, []);
  return (
    <Page title="Approvals" lead="Tool calls that are not sent until someone decides.">
      <Loaded resource={waiting}>
        {({ runs, next_cursor: cursor }) => (
          <>
            {runs.length === 0 && (
              <Empty icon="approvals" title="Nothing is waiting">
                A call comes here when its agent lists the tool under <code>approval</code>, or when an earlier call to
                the tool has an unknown outcome.
              </Empty>
            )}
            {cursor !== null && (
              <Notice tone="plain" title={`These are the newest ${runs.length} waiting runs`}>
                <a href={withQuery(link('runs'), { status: 'awaiting_approval', cursor })}>See the older ones</a>
              </Notice>
            )}
            {/* Oldest first, so that a new entry does not move a button under the pointer. */}
            {runs.toReversed().map((run) => (
              <WaitingRun key={run.run_id} run={run} />
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function WaitingRun({ run }: { run: Run }): JSX.Element {
  return (
    <article class="card stack narrow">
      <div class="row">
        <h2>{run.agent}</h2>
        <span class="aside">
          for {run.user === null ? run.caller : `${run.user} (${run.caller})`}, started <When at={run.created_at} />
        </span>
        <a class="aside end" href={link('runs', run.run_id)}>
          Open the run
        </a>
      </div>
      <blockquote class="text clamped">{run.input}</blockquote>
      {run.message && <p class="text clamped">{run.message}</p>}
      {run.tool_calls
        .filter((call) => call.status === 'pending')
        .map((call) => (
          <Decision key={call.id} run={run} call={call} />
        ))}
    </article>
  );
}
