import { useEffect, useMemo, useState } from 'preact/hooks';
import { useStore } from '../store.js';
import { type ApiError, changes, fetchJson, toApiError } from './client.js';

export const REFRESH_MS = 5000;

/** After a transient failure, `data` keeps its last value. */
export interface Resource<T> {
  data?: T;
  error?: ApiError;
  reload: () => void;
}

/** Loads the path, and reloads it periodically until `isFinal` returns true. A change to a run always reloads it. */
export function useGet<T>(path: string, isFinal: (data: T) => boolean = () => false): Resource<T> {
  return useResource(path, (signal) => fetchJson<T>(path, { signal }), isFinal);
}

/** `key` identifies the data. New `load` and `isFinal` functions are picked up only when it changes. */
export function useResource<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  isFinal: (data: T) => boolean,
  everyMs = REFRESH_MS,
): Resource<T> {
  const [state, setState] = useState<{ key: string; data?: T; error?: ApiError }>({ key });
  const [attempt, setAttempt] = useState(0);
  const changeCount = useStore(changes);
  const { data, error } = state.key === key ? state : ({} as typeof state);

  async function refresh(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      let wait = everyMs;
      try {
        const loaded = await load(signal);
        if (signal.aborted) return;
        setState({ key, data: loaded });
        if (isFinal(loaded)) return;
      } catch (thrown) {
        if (signal.aborted) return;
        const failure = toApiError(thrown);
        setState((old) => ({
          key,
          error: failure,
          data: failure.isTransient && old.key === key ? old.data : undefined,
        }));
        if (!failure.isTransient) return;
        wait = Math.max(wait, failure.retryAfterMs);
      }
      await pause(wait, signal);
    }
  }

  useEffect(() => whileVisible(refresh), [key, everyMs, attempt, changeCount]);
  return { data, error, reload: () => setAttempt((last) => last + 1) };
}

interface Action {
  busy: boolean;
  error: ApiError | undefined;
  /** Does nothing while the previous task is running. The signal aborts when the component unmounts. */
  start: (task: (signal: AbortSignal) => Promise<void>) => void;
}

/** Tracks the busy and error state of a task that the user starts. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const instance = useMemo(() => ({ controller: new AbortController(), running: false }), []);
  useEffect(() => () => instance.controller.abort(), [instance]);

  function end(error?: ApiError): void {
    instance.running = false;
    setState({ busy: false, error });
  }

  function start(task: (signal: AbortSignal) => Promise<void>): void {
    if (instance.running) return;
    instance.running = true;
    setState({ busy: true });
    task(instance.controller.signal).then(
      () => end(),
      (error: unknown) => end(toApiError(error)),
    );
  }

  return { busy: state.busy, error: state.error, start };
}

/**
 * Runs the task whenever the tab is shown, and aborts it when the tab is hidden. A browser allows six connections per
 * site across all tabs, so hidden tabs must not hold streams open. Returns a cleanup function.
 */
export function whileVisible(task: (signal: AbortSignal) => Promise<void>): () => void {
  let current: AbortController | undefined;
  function update(): void {
    current?.abort();
    if (document.hidden) return;
    current = new AbortController();
    void task(current.signal);
  }
  update();
  document.addEventListener('visibilitychange', update);
  return () => {
    document.removeEventListener('visibilitychange', update);
    current?.abort();
  };
}

/** Waits for `ms`, or until the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener('abort', end);
    function end(): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    }
  });
}
