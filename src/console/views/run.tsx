import type { JSX } from 'preact';
import type { Run } from '../../schemas/run.js';
import { hasEnded } from '../api/run-feed.js';
import { useGet } from '../api/use-resource.js';
import { dateAndTime, duration, tokens } from '../format.js';
import { link } from '../route.js';
import { Badge, Facts } from '../ui/labels.js';
import { focusHeading, Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { CancelRun, Outcome } from './run-parts.js';
import { Timeline } from './timeline.js';

export function RunView({ id }: { id: string }): JSX.Element {
  const resource = useGet<Run>(`runs/${encodeURIComponent(id)}`, ({ status }) => hasEnded(status));
  const { data } = resource;
  const parent = data?.parent_run_id;
  return (
    <Page
      title={data ? `${parent ? 'Child run' : 'Run'} of ${data.agent}` : 'Run'}
      lead={<code>{id}</code>}
      badge={data && <Badge status={data.status} />}
      back={parent ? { href: link('runs', parent), label: 'Parent run' } : { href: link('runs'), label: 'Runs' }}
      actions={data && !parent && !hasEnded(data.status) && <CancelRun runId={id} onCancelled={focusHeading} />}
    >
      <Loaded resource={resource}>
        {(run) => (
          <div class="split">
            <div class="stack">
              <Outcome run={run} />
              <Timeline run={run} onStatus={resource.reload} />
            </div>
            <section class="card setup" aria-label="Summary">
              <Facts
                of={{
                  Agent: <a href={link('agents', run.agent)}>{run.agent}</a>,
                  Model: run.metadata.model,
                  'Working time': duration(run.metadata.duration_ms),
                  Tokens: tokens(run.metadata.usage),
                  'Model calls': run.metadata.turns,
                  Started: dateAndTime(run.created_at),
                  Caller: run.caller,
                  Thread: <code>{run.thread_id}</code>,
                }}
              />
            </section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
