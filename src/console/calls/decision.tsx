import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Decision as Verdict, Run, ToolCall } from '../../schemas/run.js';
import { fetchJson } from '../api/client.js';
import { useResource } from '../api/hooks.js';
import { mayDecide, useMe } from '../api/rights.js';
import { useRunAction } from '../api/run-action.js';
import { toolName } from '../format.js';
import { link } from '../route.js';
import { useDraft } from '../store.js';
import { Badge, When } from '../ui/labels.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { ArgumentsEditor } from './arguments-editor.js';
import { askerOf } from './call-card.js';
import { toGroup, toObject } from './draft.js';
import { Fields } from './fields.js';
import { resolutionLabel } from './resolution.js';

type Mode = 'read' | 'edit' | 'deny';

/** The form for approving, editing or denying a root run's pending call. `onDone` moves the focus elsewhere. */
export function Decision({ run, call, onDone }: { run: Run; call: ToolCall; onDone: () => void }): JSX.Element {
  const me = useMe();
  const { approval } = call;
  const key = `${call.id} ${approval?.expires_at}`;
  // Wrapped, so that like the edit itself it does not survive a reload.
  const [{ mode }, keepMode] = useDraft<{ mode: Mode }>(`mode ${key}`, { mode: 'read' });
  const [draft, setDraft] = useDraft(
    `edit ${key}`,
    useMemo(() => toGroup(call.arguments), [key]),
  );
  const [reason, setReason] = useDraft(`reason ${key}`, '');
  const action = useRunAction(run.run_id, 'Your decision', onDone);
  const form = useRef<HTMLFormElement>(null);
  const lastMode = useRef(mode);
  const setMode = (next: Mode): void => keepMode({ mode: next });
  const name = toolName(call);

  useLayoutEffect(() => {
    if (lastMode.current === mode) return;
    const target = mode === 'read' ? `[name="${lastMode.current}"]` : ':is(input, textarea, fieldset button)';
    form.current?.querySelector<HTMLElement>(target)?.focus();
    lastMode.current = mode;
  }, [mode]);

  function decide(event: MouseEvent): void {
    // The second half of a double click would land on whichever call had moved into this one's place.
    if (event.detail > 1 || !form.current?.reportValidity()) return;
    const verdict: Verdict =
      mode === 'deny'
        ? { call_id: call.id, decision: 'deny', reason: reason.trim() || undefined }
        : { call_id: call.id, decision: 'approve', arguments: mode === 'edit' ? toObject(draft) : undefined };
    const callIn = ({ tool_calls }: Run): ToolCall | undefined => tool_calls.find(({ id }) => id === call.id);
    action.send({
      route: 'approvals',
      body: { decisions: [verdict], background: true },
      isMade(now) {
        const { approval: made, arguments: sent } = callIn(now) ?? {};
        const isSame =
          verdict.decision === 'deny' || canonical(sent) === canonical(verdict.arguments ?? call.arguments);
        return made?.decision === verdict.decision && made.by === me.caller && isSame;
      },
      report(now) {
        if (callIn(now)?.status === 'pending') return `${name} now needs an approver.`;
        return `${mode === 'deny' ? 'Denied' : 'Approved'} ${name}.`;
      },
    });
  }

  const values =
    mode === 'edit' ? (
      <ArgumentsEditor label="Arguments" group={draft} onChange={setDraft} />
    ) : (
      <Fields value={call.arguments} />
    );
  const confirm = (
    <button
      type="button"
      class={mode === 'deny' ? 'button danger' : 'button primary'}
      aria-disabled={action.busy}
      onClick={decide}
    >
      {{ read: 'Approve', edit: 'Approve with changes', deny: 'Deny call' }[mode]}
    </button>
  );
  // No button is a submit button: Enter in a field must not approve a call.
  return (
    <form ref={form} onSubmit={(event) => event.preventDefault()}>
      <div class="decision" role="group" aria-label={`Decide ${name}`}>
        <div class="row">
          <code class="tool">{name}</code>
          <Badge status="pending" />
          {call.run_id && (
            <a class="aside" href={link('runs', call.run_id)}>
              {askerOf(run, call)} asks
            </a>
          )}
        </div>
        {approval?.cause === 'unknown_outcome' ? (
          <>
            <Notice tone="warn" title="An earlier call to this tool may already have taken effect">
              <p>It was sent, and no answer came back. If it did take effect, approving this call may do it twice.</p>
            </Notice>
            <div class="beside">
              <div class="earlier" role="group" aria-label="This call">
                <p class="caption">This call</p>
                {values}
              </div>
              <EarlierCall run={run} call={call} />
            </div>
          </>
        ) : (
          <>
            <p class="aside">
              {approval?.decider === 'user'
                ? "The agent's rules ask its user to confirm this call before it is sent."
                : "The agent's rules ask for an approver's decision before this call is sent."}
            </p>
            {values}
          </>
        )}
        {approval?.explanation && <p class="aside text">{approval.explanation}</p>}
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
        {action.failure && <Failure {...action.failure} />}
        <div class="row" key={mode}>
          {!mayDecide(me, run, call) ? (
            <span class="strong">Waiting for {approval?.decider === 'user' && 'its user or '}an approver.</span>
          ) : mode === 'read' ? (
            <>
              {confirm}
              <button type="button" class="button" name="edit" onClick={() => setMode('edit')}>
                Edit
              </button>
              <button type="button" class="button" name="deny" onClick={() => setMode('deny')}>
                Deny
              </button>
            </>
          ) : (
            <>
              {confirm}
              <button type="button" class="button" onClick={() => setMode('read')}>
                Back
              </button>
            </>
          )}
          {approval && (
            <span class="aside end">
              Denied <When at={approval.expires_at} /> unless decided
            </span>
          )}
        </div>
      </div>
    </form>
  );
}

/** Shows the call that may have run, beside the one that is held because of it. */
function EarlierCall({ run, call }: { run: Run; call: ToolCall }): JSX.Element {
  const { run_id: runId = run.run_id, call_id: callId } = call.approval?.unknown_call ?? {};
  const other = useResource(
    runId,
    async (signal) => (runId === run.run_id ? run : fetchJson<Run>(`runs/${runId}`, { signal })),
    () => true,
  );
  const source = runId === run.run_id ? run : other.data;
  const earlier = source?.tool_calls.find(({ id }) => id === callId);
  return (
    <div class="earlier" role="group" aria-label="The earlier call">
      <p class="caption">The earlier call</p>
      {source && earlier ? (
        <>
          <Fields value={earlier.arguments} />
          <p class="aside">
            It had {canonical(earlier.arguments) === canonical(call.arguments) ? 'the same' : 'other'} arguments, in{' '}
            {source === run ? (
              'this run'
            ) : (
              <a href={link('runs', runId)}>
                a run started <When at={source.created_at} />
              </a>
            )}
            . {earlier.resolution && <strong>{resolutionLabel(earlier.resolution)}.</strong>}
          </p>
        </>
      ) : source || other.error?.status === 404 ? (
        <p class="aside">Its run has been deleted, or this token may not read it.</p>
      ) : (
        <Loaded resource={other}>{() => null}</Loaded>
      )}
    </div>
  );
}

/** Serialises a value with sorted keys. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    typeof inner === 'object' && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}
