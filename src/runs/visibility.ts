// Who may read, cancel, decide and erase a run. The rights to a child run are those to its root.
import { type Caller, mayActForUsers, mayUse, type Owner } from '../auth/caller.js';
import { conflict, notFound, ServiceError } from '../errors.js';
import { parseTime } from '../lib/dates.js';
import type { Run, RunsQuery, ToolCall } from '../schemas/run.js';
import type { RunFilter } from '../store/runs.js';
import type { Store } from '../store/store.js';
import { lowestIdAt, parseRunId } from './ids.js';
import type { StoredJournal } from './journal/journal.js';

type RunIdentity = Pick<Run, 'caller' | 'user' | 'agent'>;

/**
 * Returns the owner that a request's `caller` and `user` parameters pick, or undefined if that one's data is not the
 * requester's to see. An owner with no `user` may stand for all of a caller's users.
 */
export function pickOwner(requester: Caller, query: { caller?: string; user?: string }): Owner | undefined {
  const { caller: name = requester.name, user = requester.user } = query;
  return speaksFor(requester, { name, user }) ? { name, user } : undefined;
}

/** The admin speaks for everyone, a caller for itself and its users, and a user for nobody else. */
function speaksFor(requester: Caller, { name, user }: Owner): boolean {
  return requester.admin || (requester.name === name && (requester.user ?? user) === user);
}

/** Returns the user that a request may erase. */
export function userToErase(requester: Caller, query: { caller?: string; user: string }): Required<Owner> {
  if (requester.user === undefined && !mayActForUsers(requester)) {
    throw new ServiceError('forbidden', 'This token may not erase users. Use one with `act_for_users`.');
  }
  const owner = pickOwner(requester, query);
  if (!owner) throw notFound('User', query.user);
  return { name: owner.name, user: query.user };
}

export function owns(caller: Caller, run: RunIdentity): boolean {
  return speaksFor(caller, { name: run.caller, user: run.user ?? undefined }) && mayUse(caller, 'agents', run.agent);
}

function mayDecide(caller: Caller, run: Pick<Run, 'agent'>): boolean {
  return caller.approve && mayUse(caller, 'agents', run.agent);
}

/** Whether the request is by the run's own user, or by its caller if it has no user. */
function isOwnUser(caller: Caller, run: RunIdentity): boolean {
  return caller.name === run.caller && (caller.user ?? null) === run.user && mayUse(caller, 'agents', run.agent);
}

/** Whether this requester has the right to decide a call of this root run. The call need not be pending any more. */
export function mayDecideCall(caller: Caller, run: RunIdentity, { approval }: Pick<ToolCall, 'approval'>): boolean {
  return mayDecide(caller, run) || (approval?.decider === 'user' && isOwnUser(caller, run));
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
  store: Pick<Store, 'definitions'>,
  caller: Caller,
  query: RunsQuery,
): Promise<RunFilter[]> {
  const { agent, status, attention, thread_id, agent_version, since, until, cursor, oldest_first } = query;
  const base: RunFilter = {
    agents: await usableAgents(store, caller, agent),
    status,
    attention: attention === undefined ? [] : [attention],
    caller: query.caller,
    user: query.user,
    threadId: thread_id,
    agentVersion: agent_version,
    model: query.model,
    fromId: idAt('since', since),
    beforeId: [oldest_first ? undefined : cursor, idAt('until', until)].filter((id) => id !== undefined).sort()[0],
    afterId: oldest_first ? cursor : undefined,
    oldestFirst: oldest_first,
  };
  if (caller.admin) return [base];
  const owner = pickOwner(caller, query);
  const filters: RunFilter[] = owner ? [{ ...base, caller: owner.name, user: owner.user }] : [];
  if (!caller.approve) return filters;
  if ((status ?? 'awaiting_approval') === 'awaiting_approval') filters.push({ ...base, status: 'awaiting_approval' });
  return [...filters, { ...base, attention: [...base.attention, 'unknown_call'] }, { ...base, decider: caller.name }];
}

/** Returns the agents that a list may cover, or undefined for all. */
export async function usableAgents(
  store: Pick<Store, 'definitions'>,
  caller: Caller,
  only: string | undefined,
): Promise<string[] | undefined> {
  if (only === undefined && caller.agents.includes('*')) return undefined;
  const names = only === undefined ? await store.definitions.agents() : [only];
  return names.filter((name) => mayUse(caller, 'agents', name));
}

function idAt(name: string, time: string | undefined): string | undefined {
  return time === undefined ? undefined : lowestIdAt(parseTime(name, time));
}

/** Like `requireApprover`, but also admits the run's own user, once a call has been put to that user. */
export function requireDecider(caller: Caller, runId: string, journal: StoredJournal | undefined): StoredJournal {
  if (journal?.id !== runId || caller.approve) return requireApprover(caller, runId, journal);
  const run = identityOf(journal);
  const asksUser = [...journal.tree.calls.values()].some((call) => call.approval?.decider === 'user');
  if (!asksUser || !owns(caller, run)) return requireApprover(caller, runId, journal);
  if (isOwnUser(caller, run)) return journal;
  throw new ServiceError(
    'forbidden',
    "Only the run's own user or an approver may decide. Name the user in x-agent-user.",
  );
}

/** Returns the journal if the caller may decide and resolve the calls of this run. */
export function requireApprover(caller: Caller, runId: string, journal: StoredJournal | undefined): StoredJournal {
  if (!journal?.tree.runs[parseRunId(runId)?.index ?? 0]) throw notFound('Run', runId);
  const { calls, unknownCalls } = journal.tree;
  const run = identityOf(journal);
  // An approver who comes too late is told so, even though it can no longer read the run.
  const wasShown = (): boolean => unknownCalls.length > 0 || [...calls.values()].some((call) => call.approval);
  if (!owns(caller, run) && !(mayDecide(caller, run) && wasShown())) throw notFound('Run', runId);
  if (!mayDecide(caller, run)) {
    throw new ServiceError('forbidden', 'This token may not decide calls. Ask someone whose token has `approve`.');
  }
  if (runId === journal.id) return journal;
  throw conflict('child_run', `A child run's calls are decided on its root run, ${journal.id}.`, journal.id);
}

function identityOf({ tree: { accepted, root } }: StoredJournal): RunIdentity {
  return { caller: accepted.caller.name, user: accepted.caller.user ?? null, agent: root.start.agent };
}
