// The one way in which a run waits. A wait is a pair of journal events, so a waiting run holds no memory, connection or
// slot. It ends with an answer or at its `wake_at`, and the run resumes when its last wait has ended. The only
// wait that keeps a worker is in open-questions.ts.
import type { WaitAnswer, WaitRequest } from '../journal/events.js';
import {
  type Journal,
  type Journals,
  retryOnConflict,
  type StoredJournal,
  type WriteOptions,
} from '../journal/journal.js';
import type { RunState, WaitState } from '../journal/state.js';

/** The latest time that the API can write as a date. */
const LATEST_WAKE_AT = Date.UTC(9999, 0);

export interface NewWait {
  run: RunState;
  request: WaitRequest;
  /** The wait ends after this long if nobody answers. */
  seconds: number;
}

/** How the run continues once it is resumed. */
export interface Delivery {
  background?: boolean;
  stream?: boolean;
}

/** What is stored together with a decision. */
export type Decided = Pick<WriteOptions, 'decider' | 'resolutions' | 'idempotency'>;

/** The part of the scheduler that stores a run which needs work, and starts or queues it. */
export interface Dispatcher {
  dispatch(journal: StoredJournal, options: Decided & { woken?: boolean }): Promise<void>;
}

/** Records the waits together with the run's change of status, so a wait is visible exactly when it can be answered. */
export function startWaits(journal: Journal, waits: Iterable<NewWait>): string[] {
  const now = Date.now();
  const ids: string[] = [];
  for (const { run, request, seconds } of waits) {
    const wake_at = Math.min(Math.ceil(now + seconds * 1000), LATEST_WAKE_AT);
    const wait_id = `wait_${journal.tree.seq + 1}`;
    journal.record(run, { type: 'wait.started', wait_id, wake_at, ...request });
    ids.push(wait_id);
  }
  journal.record(journal.tree.root, { type: 'run.waiting' });
  return ids;
}

/** Without an answer, the wait has expired. Call `resumeIfAnswered` afterwards. */
export function endWait(journal: Journal, { run, wait_id }: WaitState, answer?: WaitAnswer): void {
  journal.record(run, { type: 'wait.ended', wait_id, answer });
}

export function isDue(wait: WaitState): boolean {
  return wait.wake_at <= Date.now();
}

/** Follows `endWait`. Returns whether the run still waits. */
export function recordWaitsLeft(journal: Journal, { background = false, stream = false }: Delivery): boolean {
  const { root, openWaits } = journal.tree;
  // `run.waiting` is recorded again, so that a stream of the decisions has an event to end with.
  journal.record(root, openWaits.size > 0 ? { type: 'run.waiting' } : { type: 'run.released', background, stream });
  return openWaits.size > 0;
}

/** Stores the ended waits, and resumes the run unless it has others open. */
export async function resumeIfAnswered(
  workers: Dispatcher,
  journal: StoredJournal,
  delivery: Delivery,
  decided?: Decided,
): Promise<void> {
  if (recordWaitsLeft(journal, delivery)) await journal.write({ ...decided });
  else await workers.dispatch(journal, { ...decided, woken: !decided });
}

/** Ends those waits of a run that have reached their `wake_at`. */
export function endDueWaits(journals: Journals, workers: Dispatcher, rootId: string): Promise<void> {
  return retryOnConflict(async () => {
    const journal = await journals.load(rootId);
    const due = [...(journal?.tree.openWaits ?? [])].filter(isDue);
    if (!journal || due.length === 0 || journal.tree.hasWorker) return;
    for (const wait of due) endWait(journal, wait);
    await resumeIfAnswered(workers, journal, { background: true });
  });
}
