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
