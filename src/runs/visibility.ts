// Who may read, cancel and decide a run. The rights to a child run are those to its root.
import { type Caller, mayUse } from '../auth/caller.js';
import type { Run, RunsQuery } from '../schemas/run.js';
import type { DefinitionStore } from '../store/definitions.js';
import type { RunFilter } from '../store/runs.js';

export function owns(caller: Caller, run: Pick<Run, 'caller' | 'agent'>): boolean {
  return caller.admin || (caller.name === run.caller && mayUse(caller, 'agents', run.agent));
}

export function mayDecide(caller: Caller, run: Pick<Run, 'agent'>): boolean {
  return caller.approve && mayUse(caller, 'agents', run.agent);
}

/** Besides its own runs, an approver reads those that await a decision and those that it has decided. */
export function mayRead(caller: Caller, run: Run): boolean {
  if (owns(caller, run)) return true;
  if (!mayDecide(caller, run)) return false;
  return run.status === 'awaiting_approval' || run.tool_calls.some((call) => call.approval?.by === caller.name);
}

/** Expresses `mayRead` as filters. The union of their results is the caller's list. */
export async function readableFilters(
  definitions: DefinitionStore,
  caller: Caller,
  { agent, status, cursor }: RunsQuery,
): Promise<RunFilter[]> {
  const names = agent !== undefined ? [agent] : caller.agents.includes('*') ? undefined : await definitions.agents();
  const base: RunFilter = { agents: names?.filter((name) => mayUse(caller, 'agents', name)), status, beforeId: cursor };
  if (caller.admin) return [base];
  const own = { ...base, caller: caller.name };
  if (!caller.approve) return [own];
  const waiting: RunFilter[] =
    (status ?? 'awaiting_approval') === 'awaiting_approval' ? [{ ...base, status: 'awaiting_approval' }] : [];
  return [own, ...waiting, { ...base, decider: caller.name }];
}
