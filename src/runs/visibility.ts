// Who may read, cancel and decide a run. The rights to a child run are those to its root.
import { ADMIN_CALLER, type Caller, mayUse, OPEN_CALLER, triggerOwnerOf } from '../auth/caller.js';
import { conflict, notFound, ServiceError } from '../errors.js';
import { parseTime } from '../lib/dates.js';
import type { Run, RunsQuery } from '../schemas/run.js';
import type { RunFilter } from '../store/runs.js';
import type { Store } from '../store/store.js';
import { lowestIdAt, parseRunId, threadKeyOf } from './ids.js';
import type { StoredJournal } from './journal/journal.js';

export function owns(caller: Caller, run: Pick<Run, 'caller' | 'agent'>): boolean {
  return caller.admin || (caller.name === run.caller && mayUse(caller, 'agents', run.agent));
}

function mayDecide(caller: Caller, run: Pick<Run, 'agent'>): boolean {
  return caller.approve && mayUse(caller, 'agents', run.agent);
}

/** Besides its own runs, an approver reads those that await a decision or a resolution, and those that it has decided. */
export function mayRead(caller: Caller, run: Run): boolean {
  if (owns(caller, run)) return true;
  if (!mayDecide(caller, run)) return false;
  if (run.status === 'awaiting_approval' || run.attention.includes('unknown_call')) return true;
  return run.tool_calls.some((call) => call.approval?.by === caller.name);
}

/** Expresses a query and `mayRead` as filters. The union of their results is the caller's list. */
export async function readableFilters(
  store: Pick<Store, 'definitions' | 'tokens'>,
  caller: Caller,
  query: RunsQuery,
): Promise<RunFilter[]> {
  const { agent, status, attention, thread_id, agent_version, since, until, cursor } = query;
  // A run belongs to its caller alone, so none has a user.
  if (query.user !== undefined) return [];
  const names =
    agent !== undefined ? [agent] : caller.agents.includes('*') ? undefined : await store.definitions.agents();
  const base: RunFilter = {
    agents: names?.filter((name) => mayUse(caller, 'agents', name)),
    status,
    attention: attention === undefined ? [] : [attention],
    caller: query.caller,
    agentVersion: agent_version,
    fromId: idAt('since', since),
    beforeId: [cursor, idAt('until', until)].filter((id) => id !== undefined).sort()[0],
  };
  if (thread_id !== undefined) {
    const callers = caller.approve
      ? [ADMIN_CALLER.name, OPEN_CALLER.name, ...(await store.tokens.names())]
      : [caller.name];
    if (caller.approve) callers.push(...(names ?? (await store.definitions.agents())).map(triggerOwnerOf));
    base.threadKeys = callers.map((name) => threadKeyOf({ name }, thread_id));
  }
  if (caller.admin) return [base];
  const filters: RunFilter[] = (query.caller ?? caller.name) === caller.name ? [{ ...base, caller: caller.name }] : [];
  if (!caller.approve) return filters;
  if ((status ?? 'awaiting_approval') === 'awaiting_approval') filters.push({ ...base, status: 'awaiting_approval' });
  return [...filters, { ...base, attention: [...base.attention, 'unknown_call'] }, { ...base, decider: caller.name }];
}

function idAt(name: string, time: string | undefined): string | undefined {
  return time === undefined ? undefined : lowestIdAt(parseTime(name, time));
}

/** Returns the journal if the caller may decide and resolve the calls of this run. */
export function requireApprover(caller: Caller, runId: string, journal: StoredJournal | undefined): StoredJournal {
  if (!journal?.tree.runs[parseRunId(runId)?.index ?? 0]) throw notFound('Run', runId);
  const { accepted, root, calls, unknownCalls } = journal.tree;
  const run = { caller: accepted.caller.name, agent: root.start.agent };
  // An approver who comes too late is told so, even though it can no longer read the run.
  const wasShown = (): boolean => unknownCalls.length > 0 || [...calls.values()].some((call) => call.approval);
  if (!owns(caller, run) && !(mayDecide(caller, run) && wasShown())) throw notFound('Run', runId);
  if (!mayDecide(caller, run)) {
    throw new ServiceError('forbidden', 'This token may not decide calls. Ask someone whose token has `approve`.');
  }
  if (runId === journal.id) return journal;
  throw conflict('child_run', `A child run's calls are decided on its root run, ${journal.id}.`, journal.id);
}
