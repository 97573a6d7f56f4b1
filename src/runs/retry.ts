// Continues a failed run from its journal.
import { conflict, type ServiceError } from '../errors.js';
import type { RunStore } from '../store/runs.js';
import { threadKeyOf } from './ids.js';
import type { StoredJournal } from './journal/journal.js';
import { identifyRun } from './journal/projection.js';
import type { Workers } from './scheduler/workers.js';
import type { Delivery } from './waits/waits.js';

const ASK_AGAIN = 'That answer does not meet the schema either. Answer again, with only JSON that meets it.';

/** Returns why a run cannot be retried, or undefined if it can. */
export async function retryRefusal(runs: RunStore, { id, tree }: StoredJournal): Promise<ServiceError | undefined> {
  const { accepted, root, status } = tree;
  if (root.ending?.status !== 'failed') {
    return conflict('not_retryable', `Only a failed run can be retried, and this one is ${status}.`, id);
  }
  // Runs are failed in this way after a restore, because their journals may not show calls that were made since.
  if (root.ending.error.type === 'mcp_configuration_error' && root.ending.error.message.includes('MCP_ENABLED is')) {
    const message = 'This run failed because MCP_ENABLED was false, as it is after a restore, so it cannot be retried.';
    return conflict('not_retryable', `${message} Check what it did, then start a new run.`, id);
  }
  const latest = await runs.latestInThread(threadKeyOf(accepted.caller, accepted.thread_id));
  if (latest && latest.id !== id) {
    return conflict('thread_moved_on', `This run's thread has a later run, ${latest.id}. Continue from that one.`, id);
  }
  const repeat = await runs.laterWithDigest(id, accepted.caller, identifyRun(id, tree).digest);
  if (repeat === undefined) return undefined;
  return conflict('superseded', `The same request has since been sent as run ${repeat}. A retry could repeat it.`, id);
}

/** Throws `WriteConflict` if the run or its thread has changed since `retryRefusal` allowed this. */
export function retry(workers: Workers, journal: StoredJournal, delivery: Delivery): Promise<void> {
  const { root, accepted } = journal.tree;
  const { background = false, stream = false } = delivery;
  const failure = root.ending?.status === 'failed' ? root.ending.error : undefined;
  journal.record(root, { type: 'run.retried', background, stream });
  if (failure?.code === 'invalid_output') journal.record(root, { type: 'answer.rejected', text: ASK_AGAIN });
  const thread_key = threadKeyOf(accepted.caller, accepted.thread_id);
  return workers.dispatch(journal, { reopen: { thread_key, turn: accepted.turn } });
}
