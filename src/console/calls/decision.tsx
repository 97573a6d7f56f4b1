import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Decision as Verdict, Run, ToolCall } from '../../schemas/run.js';
import { noteChange, request, toApiError } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { toolName } from '../format.js';
import { link } from '../route.js';
import { toast } from '../ui/announcements.js';
import { Badge, When } from '../ui/labels.js';
import { focusHeading } from '../ui/page.js';
import { Failure } from '../ui/states.js';
import { ArgumentsEditor } from './arguments-editor.js';
import { toGroup, toObject } from './draft.js';
import { EarlierCall } from './earlier-call.js';
import { Fields } from './fields.js';

type Mode = 'read' | 'edit' | 'deny';

/** A pending call of a root run, with the means to decide it. `onDecided` moves the focus away from it. */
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
        // Neither leaving the page nor the run's own event, which removes this form, may cut the request short.
        const signal = AbortSignal.timeout(60_000);
        await request(`runs/${run.run_id}/approvals`, { signal, body: { decisions: [verdict], background: true } });
        setDecided(true);
        toast(`${mode === 'deny' ? 'Denied' : 'Approved'} ${name}.`);
      } catch (thrown) {
        const error = toApiError(thrown);
        if (error.status !== 409) throw error;
        toast(`Your decision was not taken. ${error.message}`);
      }
      onDecided();
      noteChange();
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
