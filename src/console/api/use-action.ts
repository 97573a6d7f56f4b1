import { useEffect, useMemo, useState } from 'preact/hooks';
import { type ApiError, toApiError } from './client.js';

interface Action {
  busy: boolean;
  error: ApiError | undefined;
  /** Does nothing while the last task runs. The signal aborts when the component goes. */
  start: (task: (signal: AbortSignal) => Promise<void>) => void;
}

/** Something that the user sets off. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const life = useMemo(() => ({ controller: new AbortController(), running: false }), []);
  useEffect(() => () => life.controller.abort(), [life]);

  function end(error?: ApiError): void {
    life.running = false;
    setState({ busy: false, error });
  }

  function start(task: (signal: AbortSignal) => Promise<void>): void {
    if (life.running) return;
    life.running = true;
    setState({ busy: true });
    task(life.controller.signal).then(
      () => end(),
      (error: unknown) => end(toApiError(error)),
    );
  }

  return { busy: state.busy, error: state.error, start };
}
