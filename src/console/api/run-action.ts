// Sends a decision, an answer, a resolution, a retry or a cancellation, and reports only what is known to have happened.
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Run } from '../../schemas/run.js';
import { toast } from '../ui/announcements.js';
import { type ApiError, fetchJson, notifyRunsChanged, toApiError } from './client.js';

const TIMEOUT_MS = 30_000;

interface Change {
  route: 'approvals' | 'input' | 'resolutions' | 'retry' | 'cancel';
  body: object;
  /** Tells from the run whether this change was made, if a run can show that. */
  isMade?: (run: Run) => boolean;
  /** What to tell the user once it is. */
  report: (run: Run) => string;
  onMade?: () => void;
}

interface Failure {
  title: string;
  error: ApiError;
}

interface RunAction {
  /** True while the request is on its way, and once it has succeeded. */
  busy: boolean;
  failure?: Failure;
  send: (change: Change) => void;
}

/**
 * `noun` names the change, as in "Your decision". `onDone` moves the focus, since the control is about to go, and is not
 * called if the person has moved on meanwhile. A control that may stay, and be used again, is `repeatable`.
 */
export function useRunAction(runId: string, noun: string, onDone?: () => void, { repeatable = false } = {}): RunAction {
  const [state, setState] = useState<Omit<RunAction, 'send'>>({ busy: false });
  const latest = useRef({ ...state, isShown: true, at: 0 }).current;

  // The change itself, or a reload, may remove the form. A failure must outlast it.
  useEffect(
    () => () => {
      latest.isShown = false;
      const { failure } = latest;
      if (failure?.error.body && Date.now() - latest.at < TIMEOUT_MS)
        toast(`${failure.title}. ${failure.error.message}`);
    },
    [],
  );

  function update(busy: boolean, failure?: Failure): void {
    Object.assign(latest, { busy, failure, at: Date.now() });
    setState({ busy, failure });
  }

  async function send(change: Change): Promise<void> {
    const focused = document.activeElement;
    update(true);
    const outcome = await make(runId, change, noun);
    if ('error' in outcome) {
      update(false, outcome);
      if (!latest.isShown) toast(`${outcome.title}. ${outcome.error.message}`);
    } else {
      toast(change.report(outcome.run));
      if (repeatable) update(false);
      change.onMade?.();
      if ([focused, document.body].includes(document.activeElement)) onDone?.();
    }
    notifyRunsChanged();
  }

  return { ...state, send: (change) => void (latest.busy || send(change)) };
}

async function make(runId: string, { route, body, isMade }: Change, noun: string): Promise<{ run: Run } | Failure> {
  const call = (path: string, sent?: object): Promise<Run> =>
    fetchJson(path, { signal: AbortSignal.timeout(TIMEOUT_MS), body: sent });
  try {
    return { run: await call(`runs/${runId}/${route}`, body) };
  } catch (thrown) {
    const error = toApiError(thrown);
    const refused = { title: `${noun} was not applied`, error };
    // A conflict may be with this very change: a browser repeats a request by itself when a connection closes under it.
    if (error.body && error.status !== 409) return refused;
    const run = isMade && (await call(`runs/${runId}`).catch(() => undefined));
    if (run && isMade(run)) return { run };
    if (!error.body) return { title: `${noun} may not have arrived. It is safe to send it again`, error };
    const mayBeOwn = !run && error.body.code?.startsWith('already_');
    return mayBeOwn ? { title: 'This has already been dealt with, by you or by someone else', error } : refused;
  }
}
