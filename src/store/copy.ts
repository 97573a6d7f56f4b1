import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import type { Logger } from '../telemetry/logger.js';
import type { Backend } from './backend.js';
import { openPostgres } from './postgres/database.js';
import { DATABASE_FILE, openSqlite } from './sqlite/database.js';
import type { Db, Tables } from './tables.js';

type Table = Exclude<keyof Tables, 'format'>;

const BATCH = 200;

/** Copies the embedded database into an empty PostgreSQL one, all or nothing. Gives the rows of each table. */
export async function copyToPostgres(
  dataDir: string,
  databaseUrl: string,
  log: Logger,
): Promise<Record<Table, number>> {
  if (!existsSync(join(dataDir, DATABASE_FILE))) throw new Error(`There is no ${DATABASE_FILE} in DATA_DIR to copy.`);
  const source = await openSqlite(dataDir);
  try {
    const target = await openPostgres(databaseUrl, log);
    try {
      return await target.write((tx) => copy(source.db, tx, target));
    } finally {
      await target.close();
    }
  } finally {
    await source.close();
  }
}

async function copy(source: Db, tx: Db, { queue }: Backend): Promise<Record<Table, number>> {
  // Typed as a record, so that a new table cannot be forgotten here.
  const counts: Record<Table, number> = {
    definitions: 0,
    runs: 0,
    events: 0,
    idempotency_keys: 0,
    deciders: 0,
    notices: 0,
    notes: 0,
    tokens: 0,
  };
  for (const table of Object.keys(counts) as Table[]) {
    if (await tx.selectFrom(table).selectAll().limit(1).executeTakeFirst()) {
      throw new Error(
        `The database at DATABASE_URL already holds ${table}. Copy into an empty one. Nothing was changed.`,
      );
    }
    for (let after = 0; ;) {
      const page = sql<
        Tables[Table] & { rowid: number }
      >`select rowid, * from ${sql.table(table)} where rowid > ${after} order by rowid limit ${BATCH}`;
      const { rows } = await page.execute(source);
      if (rows.length === 0) break;
      await tx
        .insertInto(table)
        .values(rows.map(({ rowid: _rowid, ...row }) => row))
        .execute();
      counts[table] += rows.length;
      after = rows.at(-1)?.rowid ?? Infinity;
    }
  }
  const unfinished = await source
    .selectFrom('runs')
    .select('id')
    .where('status', 'in', ['queued', 'running'])
    .execute();
  for (const { id } of unfinished) await queue.add(tx, id, 'queue');
  return counts;
}
