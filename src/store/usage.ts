import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { UsageQuery, UsageRow } from '../schemas/usage.js';
import { executeRaw } from './backend.js';
import type { Db, Tables } from './schema.js';

const UPSERT_USAGE = `insert into usage (run_id, agent, model, caller, user_id, at, input_tokens, output_tokens, cost_usd)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict (run_id, agent, model) do update
  set input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost_usd = excluded.cost_usd`;

export async function upsertUsage(tx: Db, rows: readonly Tables['usage'][]): Promise<void> {
  for (const { run_id, agent, model, caller, user_id, at, input_tokens, output_tokens, cost_usd } of rows) {
    const row = [run_id, agent, model, caller, user_id, at, input_tokens, output_tokens, cost_usd];
    await executeRaw(tx, UPSERT_USAGE, row);
  }
}

export interface UsageFilter {
  /** From `since` up to but not including `until`, in milliseconds. */
  since: number;
  until: number;
  caller: string | undefined;
  user: string | undefined;
  groupBy: NonNullable<UsageQuery['group_by']>;
}

/** SQLite blocks the process while it answers, so the table is summed in slices of about this size. */
const SLICE_ROWS = 5000;
const DAY_MS = 86_400_000;
const KEYS = { agent: 'agent', model: 'model', caller: 'caller', user: 'user_id', day: `at / ${DAY_MS}` };

export class UsageStore {
  constructor(private readonly db: Db) {}

  async totals({ since, until, caller, user, groupBy }: UsageFilter): Promise<UsageRow[]> {
    const table = this.db
      .selectFrom('usage')
      .$if(caller !== undefined, (all) => all.where('caller', '=', caller ?? ''))
      .$if(user !== undefined, (all) => all.where('user_id', '=', user ?? ''));
    // Two callers' users may have the same id.
    const usersCaller = groupBy === 'user' ? 'case when user_id is not null then caller end' : 'cast(null as text)';
    const totals = new Map<string, UsageRow>();
    // All the rows of a run have the same time, so no run is counted in two slices.
    for (let from = since; from < until; await setImmediate()) {
      const rest = table.where('at', '>=', from);
      const last = await rest.select('at').orderBy('at').limit(1).offset(SLICE_ROWS).executeTakeFirst();
      from = Math.min(until, last ? last.at + 1 : until);
      const sums = await rest
        .where('at', '<', from)
        .select([
          sql<string | number | null>`${sql.raw(KEYS[groupBy])}`.as('key'),
          sql<string | null>`${sql.raw(usersCaller)}`.as('caller'),
          sql<number>`count(distinct run_id)`.as('runs'),
          sql<number>`cast(sum(input_tokens) as bigint)`.as('input_tokens'),
          sql<number>`cast(sum(output_tokens) as bigint)`.as('output_tokens'),
          sql<number | null>`case when count(cost_usd) = count(*) then sum(cost_usd) end`.as('cost_usd'),
        ])
        .groupBy(sql`1, 2`)
        .execute();
      for (const sum of sums) {
        const key = typeof sum.key === 'number' ? new Date(sum.key * DAY_MS).toISOString().slice(0, 10) : sum.key;
        const group = `${key ?? ''}\n${sum.caller}`;
        totals.set(group, plus({ ...sum, key, caller: sum.caller ?? undefined }, totals.get(group)));
      }
    }
    return [...totals].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  }
}

function plus(a: UsageRow, b: UsageRow | undefined): UsageRow {
  if (!b) return a;
  return {
    ...a,
    runs: a.runs + b.runs,
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : a.cost_usd + b.cost_usd,
  };
}
