import type { JSX } from 'preact';
import type { Run, RunPage, ToolCall } from '../../schemas/run.js';
import { fetchJson } from '../api/client.js';
import { useResource } from '../api/use-resource.js';
import { link, withQuery } from '../route.js';
import { Disclosure } from '../ui/disclosure.js';
import { When } from '../ui/labels.js';
import { Loaded, Notice } from '../ui/states.js';
import { Fields } from './fields.js';

const PAGES_SEARCHED = 5;

interface Found {
  run: Run;
  call: ToolCall;
}

/** Explains why a call waits when an earlier one to its tool was never answered, and shows that one. */
export function EarlierCall({ run, call }: Found): JSX.Element {
  const earlier = useResource(
    call.id,
    (signal) => findEarlier({ run, call }, signal),
    () => true,
  );
  return (
    <Notice tone="warn" title="An earlier call to this tool may already have taken effect">
      <p>
        It was sent, and no answer came back. Check in the tool's own system whether it happened: if it did, approving
        this call may do it twice.
      </p>
      <Loaded resource={earlier}>
        {(found) =>
          found ? (
            <div class="earlier" role="group" aria-label="The earlier call">
              <p class="aside">
                The earlier call, in{' '}
                {found.run.run_id === run.run_id ? (
                  'this run'
                ) : (
                  <a href={link('runs', found.run.run_id)}>
                    a run started <When at={found.run.created_at} />
                  </a>
                )}
                , had {isSame(found.call, call) ? 'the same' : 'other'} arguments:
              </p>
              <Fields value={found.call.arguments} />
              <Disclosure summary="What the model was told">
                <p class="text">{found.call.result}</p>
              </Disclosure>
            </div>
          ) : (
            <p>It is in an earlier run of thread {run.thread_id}, which is too far back or not this token's to read.</p>
          )
        }
      </Loaded>
    </Notice>
  );
}

/** A thread can be read only by its own caller, so its runs are picked from the agent's. */
async function findEarlier({ run, call }: Found, signal: AbortSignal): Promise<Found | null> {
  let candidates = [run];
  // A run's id is also the cursor of the runs before it.
  let cursor: string | null = run.run_id;
  for (let pages = 0; ; pages++) {
    for (const candidate of candidates) {
      const unknown = candidate.tool_calls.findLast(
        (each) => each.status === 'unknown' && each.server === call.server && each.tool_name === call.tool_name,
      );
      if (unknown) return { run: candidate, call: unknown };
    }
    if (cursor === null || pages === PAGES_SEARCHED) return null;
    const page: RunPage = await fetchJson(withQuery('runs', { agent: run.agent, cursor, limit: '100' }), { signal });
    candidates = page.runs.filter((each) => each.thread_id === run.thread_id && each.caller === run.caller);
    cursor = page.next_cursor;
  }
}

function isSame(one: ToolCall, other: ToolCall): boolean {
  return canonical(one.arguments) === canonical(other.arguments);
}

/** JSON in which the order of keys makes no difference. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    typeof inner === 'object' && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}
