import type { RunTree } from './journal/state.js';
import { type Caller, mayUse } from '../auth/caller.js';
import type { RunsQuery } from '../schemas/run.js';
import type { RunFilter, RunIndex } from '../store/runs.js';

export function owns(caller: Caller, tree: RunTree): boolean {
  return caller.admin || (caller.name === tree.accepted.caller.name && mayUse(caller, 'agents', tree.root.start.agent));
}

export function mayDecide(caller: Caller, tree: RunTree): boolean {
  return caller.approve && mayUse(caller, 'agents', tree.root.start.agent);
}

/** An approver reads the runs that wait, and those that it decided. */
export function mayRead(caller: Caller, tree: RunTree): boolean {
  if (owns(caller, tree)) return true;
  if (!mayDecide(caller, tree)) return false;
  return (
    tree.status === 'awaiting_approval' ||
    [...tree.calls.values()].some((call) => call.approval?.decided?.by === caller.name)
  );
}

/** `mayRead`, as queries whose results together are the caller's list. */
export async function readableFilters(
  index: RunIndex,
  caller: Caller,
  { agent, status, cursor }: RunsQuery,
): Promise<RunFilter[]> {
  const candidates = agent !== undefined ? [agent] : caller.agents.includes('*') ? undefined : await index.agents();
  const base: RunFilter = {
    agents: candidates?.filter((name) => mayUse(caller, 'agents', name)),
    status,
    beforeId: cursor,
  };
  if (caller.admin) return [base];
  const filters = [{ ...base, caller: caller.name }];
  if (!caller.approve) return filters;
  const waiting: RunFilter[] =
    (status ?? 'awaiting_approval') === 'awaiting_approval' ? [{ ...base, status: 'awaiting_approval' }] : [];
  return [...filters, ...waiting, { ...base, decider: caller.name }];
}
