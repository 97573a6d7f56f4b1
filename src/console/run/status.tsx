// What the inbox, the chat and the run page all show of a run: how it ended, what it waits for, and their actions.
import type { JSX } from 'preact';
import type { ErrorBody, ErrorType } from '../../schemas/error.js';
import type { Run, StopReason } from '../../schemas/run.js';
import type { ApiError } from '../api/client.js';
import { owns, useMe } from '../api/rights.js';
import { useRunAction } from '../api/run-action.js';
import { hasEnded, isWaiting } from '../api/run-steps.js';
import { Decision } from '../calls/decision.js';
import { Fields } from '../calls/fields.js';
import { InputForm } from '../calls/input-request.js';
import { UnknownCall } from '../calls/resolution.js';
import { count } from '../format.js';
import { When } from '../ui/labels.js';
import { Cause, Failure, Messages, Notice } from '../ui/states.js';

interface RunProps {
  run: Run;
  /** Called after an action, when the control that had the focus is about to go. */
  onDone: () => void;
}

const FAILURES: Partial<Record<ErrorType, string>> = {
  timeout: 'The run ran out of time',
  forbidden: 'The run lost its right to continue',
  ai_config_error: 'The model is not set up',
  ai_request_error: 'The model failed',
  agent_config_error: "The agent's file is missing or has an error",
  mcp_configuration_error: 'A tool server is not set up',
  mcp_credential_error: 'A tool server lacks its credentials',
  mcp_connection_error: 'A tool server could not be reached',
  mcp_timeout_error: 'A tool server did not answer in time',
  overloaded: 'The service could not accept the run',
};

const EARLY_STOPS: Record<Exclude<StopReason, 'answer'>, string> = {
  max_turns: 'It used all of its model calls. Raise max_turns in its file to allow more.',
  max_total_tokens: 'It used all of its tokens. Raise max_total_tokens in its file to allow more.',
  max_cost: 'It used all of its budget. Raise max_cost_usd in its file to allow more.',
  length: "The model's reply was cut off at its length limit. Raise max_tokens in model_options to allow more.",
  refusal: 'The model refused to answer.',
};

export function failureTitle({ type }: ErrorBody): string {
  return FAILURES[type] ?? 'The run failed';
}

/** The forms for what a root run waits for. */
export function Waits({ run, onDone }: RunProps): JSX.Element | null {
  if (run.parent_run_id || !isWaiting(run.status)) return null;
  const pending = run.tool_calls.filter((call) => call.status === 'pending');
  return (
    <>
      {pending.map((call) => (
        // A call that its user has edited may come back for an approver.
        <Decision key={`${call.id} ${call.approval?.expires_at}`} run={run} call={call} onDone={onDone} />
      ))}
      {run.input_requests.map((request) => (
        <InputForm key={request.id} run={run} request={request} onDone={onDone} />
      ))}
    </>
  );
}

/** The forms for a root run's unresolved calls. */
export function UnknownCalls({ run, onDone }: RunProps): JSX.Element | null {
  if (run.parent_run_id) return null;
  const unresolved = run.tool_calls.filter((call) => call.status === 'unknown' && !call.resolution);
  return (
    <>
      {unresolved.map((call) => (
        <UnknownCall key={call.id} run={run} call={call} onDone={onDone} />
      ))}
    </>
  );
}

/** Why a run failed, with Retry unless `onDone` is missing. */
export function RunError({ run, onDone }: Partial<RunProps> & { run: Run }): JSX.Element | null {
  const me = useMe();
  if (!run.error) return null;
  return (
    <Notice tone="bad" title={failureTitle(run.error)}>
      <Cause text={run.error.message} />
      {onDone && !run.parent_run_id && owns(me, run) && <RetryRun run={run} onDone={onDone} />}
    </Notice>
  );
}

function RetryRun({ run, onDone }: RunProps): JSX.Element {
  const { busy, failure, send } = useRunAction(run.run_id, 'The retry', onDone, { repeatable: true });
  const retry = (event: MouseEvent): void => {
    // The second half of a double click would land on whichever run had moved into this one's place.
    if (event.detail > 1) return;
    send({
      route: 'retry',
      body: { background: true },
      isMade: ({ status }) => status !== 'failed',
      report: () => 'The run is being retried. No finished call is sent again.',
    });
  };
  return (
    <>
      {failure && <Failure {...failure} />}
      {failure?.error.status !== 409 && (
        <button type="button" class="button small" aria-disabled={busy} onClick={retry}>
          Retry
        </button>
      )}
    </>
  );
}

/** Shows a run's outage, stop reason, warnings and structured output. */
export function Outcome({ run }: { run: Run }): JSX.Element {
  const { retry, stop_reason, status, output, metadata } = run;
  return (
    <>
      {retry && (
        <Notice tone="warn" title={`Waiting out an outage, after ${count(retry.attempts, 'attempt')}`}>
          <Cause text={retry.last_error.message} />
          <p>
            Next attempt: <When at={retry.next_at} />.
          </p>
        </Notice>
      )}
      {status === 'cancelled' && <Notice tone="plain" title="The run was cancelled" />}
      {stop_reason && stop_reason !== 'answer' && (
        <Notice tone="warn" title="The run stopped early">
          <p>{EARLY_STOPS[stop_reason]}</p>
        </Notice>
      )}
      <Messages tone="warn" title="Warnings" lines={metadata.warnings} />
      {output !== undefined && (
        <div class="card stack" role="group" aria-label="Output">
          <p class="caption">Output</p>
          <Fields value={output} />
        </div>
      )}
    </>
  );
}

export function FeedError({ error }: { error: ApiError | undefined }): JSX.Element {
  if (!error?.isTransient) return <Failure title="This run's events could not be loaded" error={error} />;
  return (
    <Notice tone="warn" title="Reconnecting…" urgent>
      <p>{error.message}</p>
    </Notice>
  );
}

export function CancelRun({ run, onDone }: RunProps): JSX.Element | null {
  const me = useMe();
  const { busy, failure, send } = useRunAction(run.run_id, 'The cancellation', onDone, { repeatable: true });
  if (run.parent_run_id || hasEnded(run.status) || !owns(me, run)) return null;
  const cancel = (): void =>
    send({
      route: 'cancel',
      body: {},
      isMade: ({ status }) => hasEnded(status),
      report: ({ status }) => (status === 'cancelled' ? 'Cancelled the run.' : 'The run had already ended.'),
    });
  return (
    <>
      <button type="button" class="button small" aria-disabled={busy} onClick={cancel}>
        Cancel run
      </button>
      {failure && <Failure {...failure} />}
    </>
  );
}
