import { useEffect, useState } from 'preact/hooks';
import { useStore } from '../store.js';
import { type ApiError, changes, fetchJson, toApiError } from './client.js';
import { pause, whileVisible } from './while-visible.js';

const REFRESH_MS = 5000;

/** After a failure that may pass, `data` is the last that was loaded. */
export interface Resource<T> {
  data?: T;
  error?: ApiError;
  reload: () => void;
}

/** Loads the path, and keeps it fresh until `isFinal`. */
export function useGet<T>(path: string, isFinal: (data: T) => boolean = () => false): Resource<T> {
  return useResource(path, (signal) => fetchJson<T>(path, { signal }), isFinal);
}

/** `key` names what `load` gives: both functions are taken anew only when it changes. */
export function useResource<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  isFinal: (data: T) => boolean,
): Resource<T> {
  const [state, setState] = useState<{ key: string; data?: T; error?: ApiError; final?: boolean }>({ key });
  const [attempt, setAttempt] = useState(0);
  const changeCount = useStore(changes);
  const { data, error, final = false } = state.key === key ? state : ({} as typeof state);

  async function refresh(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      let wait = REFRESH_MS;
      try {
        const loaded = await load(signal);
        if (!signal.aborted) setState({ key, data: loaded, final: isFinal(loaded) });
      } catch (thrown) {
        if (signal.aborted) return;
        const failure = toApiError(thrown);
        setState((old) => ({ key, error: failure, data: failure.isPassing && old.key === key ? old.data : undefined }));
        if (!failure.isPassing) return;
        wait = Math.max(wait, failure.retryAfterMs);
      }
      await pause(wait, signal);
    }
  }

  useEffect(() => (final ? undefined : whileVisible(refresh)), [key, final, attempt, changeCount]);
  return { data, error, reload: () => setAttempt((last) => last + 1) };
}
