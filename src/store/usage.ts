import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { UsageQuery, UsageRow } from '../schemas/usage.js';
import { executeRaw } from './backend.js';
import type { Db, Tables } from './schema.js';

const UPSERT_USAGE = `insert into usage (run_id, agent, model, caller, at, input_tokens, output_tokens, cost_usd)
  values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict (run_id, agent, model) do update
  set input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost_usd = excluded.cost_usd`;

export async function upsertUsage(tx: Db, rows: readonly Tables['usage'][]): Promise<void> {
  for (const { run_id, agent, model, caller, at, input_tokens, output_tokens, cost_usd } of rows) {
    await executeRaw(tx, UPSERT_USAGE, [run_id, agent, model, caller, at, input_tokens, output_tokens, cost_usd]);
  }
}

export interface UsageFilter {
  /** From `since` up to but not including `until`, in milliseconds. */
  since: number;
  until: number;
  caller: string | undefined;
  groupBy: NonNullable<UsageQuery['group_by']>;
}

/** SQLite blocks the process while it answers, so the table is summed in slices of about this size. */
const SLICE_ROWS = 5000;
const DAY_MS = 86_400_000;
const KEYS = { agent: 'agent', model: 'model', caller: 'caller', user: 'cast(null as text)', day: `at / ${DAY_MS}` };

export class UsageStore {
  constructor(private readonly db: Db) {}

  async totals({ since, until, caller, groupBy }: UsageFilter): Promise<UsageRow[]> {
    const table = this.db
      .selectFrom('usage')
      .$if(caller !== undefined, (all) => all.where('caller', '=', caller ?? ''));
    const totals = new Map<string | null, UsageRow>();
    // All the rows of a run have the same time, so no run is counted in two slices.
    for (let from = since; from < until; await setImmediate()) {
      const rest = table.where('at', '>=', from);
      const last = await rest.select('at').orderBy('at').limit(1).offset(SLICE_ROWS).executeTakeFirst();
      from = Math.min(until, last ? last.at + 1 : until);
      const sums = await rest
        .where('at', '<', from)
        .select([
          sql<string | number | null>`${sql.raw(KEYS[groupBy])}`.as('key'),
          sql<number>`count(distinct run_id)`.as('runs'),
          sql<number>`cast(sum(input_tokens) as bigint)`.as('input_tokens'),
          sql<number>`cast(sum(output_tokens) as bigint)`.as('output_tokens'),
          sql<number | null>`case when count(cost_usd) = count(*) then sum(cost_usd) end`.as('cost_usd'),
        ])
        .groupBy(sql`1`)
        .execute();
      for (const sum of sums) {
        const key = typeof sum.key === 'number' ? new Date(sum.key * DAY_MS).toISOString().slice(0, 10) : sum.key;
        totals.set(key, plus({ ...sum, key }, totals.get(key)));
      }
    }
    return [...totals.values()].sort((a, b) => ((a.key ?? '') < (b.key ?? '') ? -1 : 1));
  }
}

function plus(a: UsageRow, b: UsageRow | undefined): UsageRow {
  if (!b) return a;
  return {
    key: a.key,
    runs: a.runs + b.runs,
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : a.cost_usd + b.cost_usd,
  };
}
