// The run status components that the chat and the run page share.
import type { JSX } from 'preact';
import type { ErrorType } from '../../schemas/error.js';
import type { Run, StopReason } from '../../schemas/run.js';
import { type ApiError, fetchJson, notifyRunsChanged } from '../api/client.js';
import { useAction } from '../api/hooks.js';
import { Fields } from '../calls/fields.js';
import { toast } from '../ui/page.js';
import { Failure, Messages, Notice } from '../ui/states.js';

const FAILURES: Partial<Record<ErrorType, string>> = {
  timeout: 'The run ran out of time',
  ai_config_error: 'The model is not set up',
  ai_request_error: 'The model failed',
  agent_config_error: "The agent's file has an error",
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

/** Shows a run's error, stop reason, warnings and structured output. */
export function Outcome({ run }: { run: Run }): JSX.Element {
  const { error, stop_reason, status, output, metadata } = run;
  return (
    <>
      {error && (
        <Notice tone="bad" title={FAILURES[error.type] ?? 'The run failed'}>
          <p class="text">{error.message}</p>
          <code>{error.type}</code>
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

export function CancelRun({ runId, onCancelled }: { runId: string; onCancelled: () => void }): JSX.Element {
  const action = useAction();

  function cancel(): void {
    action.start(async () => {
      // The run's own event unmounts this button, which must not abort the request.
      const run = await fetchJson<Run>(`runs/${runId}/cancel`, { signal: AbortSignal.timeout(60_000), body: {} });
      toast(run.status === 'cancelled' ? 'Cancelled the run.' : 'The run had already ended.');
      onCancelled();
      notifyRunsChanged();
    });
  }

  return (
    <>
      <button type="button" class="button small" aria-disabled={action.busy} onClick={cancel}>
        Cancel run
      </button>
      <Failure title="The run was not cancelled" error={action.error} />
    </>
  );
}
