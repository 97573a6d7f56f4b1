import type { JSX } from 'preact';
import { useId } from 'preact/hooks';
import type { Resolution, Run, ToolCall } from '../../schemas/run.js';
import { useMe } from '../api/rights.js';
import { useRunAction } from '../api/run-action.js';
import { causeOf, toolName } from '../format.js';
import { useDraft } from '../store.js';
import { Badge } from '../ui/labels.js';
import { Failure } from '../ui/states.js';
import { Fields } from './fields.js';

const OUTCOMES = { ran: 'It ran', did_not_run: 'It did not run' };

export function resolutionLabel({ outcome, by }: Resolution): string {
  return outcome === 'repeat_approved' ? `A repeat was approved by ${by}` : `${OUTCOMES[outcome]}, says ${by}`;
}

/** A call whose outcome is unknown, with the form for saying whether it ran. */
export function UnknownCall({ run, call, onDone }: { run: Run; call: ToolCall; onDone: () => void }): JSX.Element {
  const me = useMe();
  const group = useId();
  const [outcome, setOutcome] = useDraft(`outcome ${call.id}`, '');
  const [note, setNote] = useDraft(`note ${call.id}`, '');
  const action = useRunAction(run.run_id, 'Your finding', onDone);
  const name = toolName(call);
  const cause = /No result came: ([^]*)/.exec(call.result ?? '')?.[1];

  function resolve(event: Event): void {
    event.preventDefault();
    action.send({
      route: 'resolutions',
      body: { resolutions: [{ call_id: call.id, outcome, note: note.trim() || undefined }] },
      isMade: ({ tool_calls }) => tool_calls.find(({ id }) => id === call.id)?.resolution?.outcome === outcome,
      report: () => `Recorded that ${name} ${outcome === 'ran' ? 'ran' : 'did not run'}.`,
    });
  }

  return (
    <form onSubmit={resolve}>
      <div class="decision" role="group" aria-label={`Resolve ${name}`}>
        <div class="row">
          <code class="tool">{name}</code>
          <Badge status="unknown" />
        </div>
        <p>
          This call may or may not have taken effect: it was sent, and no answer came back.{' '}
          {me.approve ? "Check in the tool's own system, and record what you find." : 'An approver has to resolve it.'}
        </p>
        {cause && <p class="aside text clamped">Cause: {causeOf(cause)}</p>}
        <Fields value={call.arguments} />
        {me.approve && (
          <>
            <div class="row choices" role="radiogroup" aria-label="What happened">
              {Object.entries(OUTCOMES).map(([value, label]) => (
                <label class="toggle">
                  <input
                    type="radio"
                    name={group}
                    required
                    checked={outcome === value}
                    onChange={() => setOutcome(value)}
                  />
                  {label}
                </label>
              ))}
            </div>
            <div class="controls">
              <label class="field wide">
                Note, which the model will read (optional)
                <input maxLength={10_000} value={note} onInput={(event) => setNote(event.currentTarget.value)} />
              </label>
              <button class="button primary" aria-disabled={action.busy}>
                Resolve
              </button>
            </div>
            {action.failure && <Failure {...action.failure} />}
          </>
        )}
      </div>
    </form>
  );
}
