import type { Caller } from '../auth/caller.js';
import { parseTime } from '../lib/dates.js';
import type { UsageQuery, UsageReport } from '../schemas/usage.js';
import type { Tables } from '../store/schema.js';
import type { UsageStore } from '../store/usage.js';
import type { RunTree } from './journal/tree.js';

/** Returns the totals of a run so far, by agent and model. A run that has spent nothing is counted under its own model. */
export function usageRows(run_id: string, { runs, root, accepted }: RunTree): Tables['usage'][] {
  const { name: caller, user: user_id = null } = accepted.caller;
  const rows = new Map<string, Tables['usage']>();
  const rowOf = (agent: string, model: string): Tables['usage'] => {
    const key = `${agent}\n${model}`;
    const zero = { input_tokens: 0, output_tokens: 0, cost_usd: 0 };
    const row = rows.get(key) ?? { run_id, agent, model, caller, user_id, at: root.startedAt, ...zero };
    rows.set(key, row);
    return row;
  };
  for (const { start, byModel } of runs) {
    for (const [model, { usage, cost_usd }] of byModel) {
      const row = rowOf(start.agent, model);
      row.input_tokens += usage.input_tokens;
      row.output_tokens += usage.output_tokens;
      row.cost_usd = row.cost_usd === null || cost_usd === null ? null : row.cost_usd + cost_usd;
    }
  }
  return rows.size > 0 ? [...rows.values()] : [rowOf(root.start.agent, root.start.model)];
}

export type ReportUsage = (caller: Caller, query: UsageQuery) => Promise<UsageReport>;

export function usageReporter(store: UsageStore): ReportUsage {
  return async (caller, { since, until, user = caller.user, group_by = 'agent' }) => {
    if (user !== (caller.user ?? user)) return { rows: [] };
    const rows = await store.totals({
      since: since === undefined ? 0 : parseTime('since', since),
      until: until === undefined ? Number.MAX_SAFE_INTEGER : parseTime('until', until),
      caller: caller.admin ? undefined : caller.name,
      user,
      groupBy: group_by,
    });
    // Rounding removes the noise of summing binary fractions.
    return { rows: rows.map((row) => ({ ...row, cost_usd: row.cost_usd && Number(row.cost_usd.toPrecision(12)) })) };
  };
}
