import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Decision as Verdict, Run, RunPage, ToolCall } from '../../schemas/run.js';
import { fetchJson, notifyRunsChanged, request, toApiError } from '../api/client.js';
import { useAction, useResource } from '../api/hooks.js';
import { toolName } from '../format.js';
import { link, withQuery } from '../route.js';
import { Badge, When } from '../ui/labels.js';
import { Disclosure, focusHeading, toast } from '../ui/page.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { ArgumentsEditor } from './arguments-editor.js';
import { toGroup, toObject } from './draft.js';
import { Fields } from './fields.js';

type Mode = 'read' | 'edit' | 'deny';

/** The form for approving, editing or denying a root run's pending call. `onDecided` moves the focus elsewhere. */
export function Decision(props: { run: Run; call: ToolCall; onDecided?: () => void }): JSX.Element {
  const { run, call, onDecided = focusHeading } = props;
  const [mode, setMode] = useState<Mode>('read');
  const [draft, setDraft] = useState(() => toGroup(call.arguments));
  const [reason, setReason] = useState('');
  const [isDecided, setDecided] = useState(false);
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  const lastMode = useRef(mode);
  const name = toolName(call);

  useLayoutEffect(() => {
    if (lastMode.current === mode) return;
    const target = mode === 'read' ? `[name="${lastMode.current}"]` : ':is(input, textarea, fieldset button)';
    form.current?.querySelector<HTMLElement>(target)?.focus();
    lastMode.current = mode;
  }, [mode]);

  function decide(event: MouseEvent): void {
    // The second half of a double click would land on whichever call had moved into this one's place.
    if (event.detail > 1 || isDecided || !form.current?.reportValidity()) return;
    const verdict: Verdict =
      mode === 'deny'
        ? { call_id: call.id, decision: 'deny', reason: reason.trim() || undefined }
        : { call_id: call.id, decision: 'approve', arguments: mode === 'edit' ? toObject(draft) : undefined };
    action.start(async () => {
      try {
        // Leaving the page, or the run's own event, unmounts this form. Neither may abort the request.
        const signal = AbortSignal.timeout(60_000);
        await request(`runs/${run.run_id}/approvals`, { signal, body: { decisions: [verdict], background: true } });
        setDecided(true);
        toast(`${mode === 'deny' ? 'Denied' : 'Approved'} ${name}.`);
      } catch (thrown) {
        const error = toApiError(thrown);
        if (error.status !== 409) throw error;
        toast(`Your decision was not applied. ${error.message}`);
      }
      onDecided();
      notifyRunsChanged();
    });
  }

  const subagent = run.tool_calls.find((each) => call.run_id && each.child_run_id === call.run_id)?.tool_name;
  // No button is a submit button: Enter in a field must not approve a call.
  return (
    <form class="decision" ref={form} aria-label={`Decide ${name}`} onSubmit={(event) => event.preventDefault()}>
      <div class="row">
        <code class="tool">{name}</code>
        <Badge status="pending" />
        {call.run_id && (
          <a class="aside" href={link('runs', call.run_id)}>
            {subagent ? `Asked for by subagent ${subagent}` : 'Asked for by a child run'}
          </a>
        )}
      </div>
      {mode === 'edit' ? (
        <ArgumentsEditor label="Arguments" group={draft} onChange={setDraft} />
      ) : (
        <Fields value={call.arguments} />
      )}
      {call.approval?.cause === 'unknown_outcome' && <EarlierCall run={run} call={call} />}
      {mode === 'deny' && (
        <label class="field">
          Reason, which the model will read (optional)
          <textarea
            rows={2}
            maxLength={10_000}
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
          />
        </label>
      )}
      <Failure title="The call was not decided" error={action.error} />
      <div class="row" key={mode}>
        <button
          type="button"
          class={mode === 'deny' ? 'button danger' : 'button primary'}
          aria-disabled={action.busy || isDecided}
          onClick={decide}
        >
          {{ read: 'Approve', edit: 'Approve with changes', deny: 'Deny call' }[mode]}
        </button>
        {mode === 'read' ? (
          <>
            <button type="button" class="button" name="edit" onClick={() => setMode('edit')}>
              Edit
            </button>
            <button type="button" class="button" name="deny" onClick={() => setMode('deny')}>
              Deny
            </button>
          </>
        ) : (
          <button type="button" class="button" onClick={() => setMode('read')}>
            Back
          </button>
        )}
        {call.approval && (
          <span class="aside end">
            Denied <When at={call.approval.expires_at} /> unless decided
          </span>
        )}
      </div>
    </form>
  );
}

const PAGES_SEARCHED = 5;

interface Found {
  run: Run;
  call: ToolCall;
}

/** Explains that a call waits because an earlier call to its tool was never answered, and shows that call. */
function EarlierCall({ run, call }: Found): JSX.Element {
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
            <p>It is in an earlier run of thread {run.thread_id}, which is too old or which this token may not read.</p>
          )
        }
      </Loaded>
    </Notice>
  );
}

/** Searches the agent's runs for the thread's, because only a thread's own caller can read the thread itself. */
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
    candidates = page.runs.filter(
      (each) => each.thread_id === run.thread_id && each.caller === run.caller && each.user === run.user,
    );
    cursor = page.next_cursor;
  }
}

function isSame(one: ToolCall, other: ToolCall): boolean {
  return canonical(one.arguments) === canonical(other.arguments);
}

/** Serialises a value with sorted keys. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    typeof inner === 'object' && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}
