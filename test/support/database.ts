import { join } from 'node:path';
import Database from 'libsql';
import { query } from './postgres.js';

/** Runs one statement on a service's database: PostgreSQL if there is a `url`, and otherwise SQLite under `dir`. */
export async function queryDatabase({ dir, url }: { dir: string; url?: string }, sql: string): Promise<any[]> {
  if (url) return query(`${url}?options=-csearch_path%3Dagent_runner`, sql);
  const database = new Database(join(dir, 'data/agent-runner.db'), { timeout: 5000 });
  try {
    if (sql.startsWith('select')) return database.prepare(sql).all();
    database.exec(sql);
    return [];
  } finally {
    database.close();
  }
}
