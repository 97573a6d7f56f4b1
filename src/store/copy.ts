import { sql } from 'kysely';
import type { Logger } from '../telemetry/logger.js';
import { openPostgres } from './postgres/database.js';
import type { RunQueue } from './queue.js';
import type { Db, Tables } from './schema.js';
import { readSqlite } from './sqlite/database.js';
import { runsNeedingWork } from './sqlite/queue.js';

type Table = Exclude<keyof Tables, 'format'>;

/** How many rows to copy at a time. The type ensures that no table is forgotten. `runs` precedes those that refer to it. */
const BATCH_ROWS: Record<Table, number> = {
  definitions: 200,
  runs: 200,
  events: 200,
  calls: 200,
  usage: 200,
  holds: 200,
  backfill: 200,
  deleted_runs: 200,
  blobs: 5,
  blob_refs: 200,
  idempotency_keys: 200,
  schedules: 200,
  deliveries: 200,
  deciders: 200,
  notices: 200,
  notes: 200,
  memories: 200,
  sign_ins: 200,
  sign_in_links: 200,
  tokens: 200,
};

/** Copies the SQLite database into an empty PostgreSQL one, in one transaction. Returns each table's row count. */
export function copyToPostgres(dataDir: string, databaseUrl: string, log: Logger): Promise<Record<string, number>> {
  return readSqlite(dataDir, async (source) => {
    const target = await openPostgres(databaseUrl, log);
    try {
      return await target.write((tx) => copy(source, tx, target.queue));
    } finally {
      await target.close();
    }
  });
}

async function copy(source: Db, tx: Db, queue: RunQueue): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const table of Object.keys(BATCH_ROWS) as Table[]) counts[table] = await copyTable(source, tx, table);
  for (const { id, lane } of await runsNeedingWork(source)) await queue.add(tx, id, { to: 'queue', lane });
  return counts;
}

async function copyTable(source: Db, tx: Db, table: Table): Promise<number> {
  if (await tx.selectFrom(table).selectAll().limit(1).executeTakeFirst()) {
    throw new Error(
      `The database at DATABASE_URL already holds ${table}. Copy into an empty one. Nothing was changed.`,
    );
  }
  for (let count = 0, after = 0; ;) {
    const { rows } = await sql<Tables[Table] & { rowid: number }>`select rowid, * from ${sql.table(table)}
      where rowid > ${after} order by rowid limit ${BATCH_ROWS[table]}`.execute(source);
    if (rows.length === 0) return count;
    // The SQLite driver returns bytes as an ArrayBuffer, which the PostgreSQL driver does not accept.
    const values = rows.map(({ rowid: _rowid, ...row }) =>
      'data' in row && typeof row.data !== 'string' ? { ...row, data: Buffer.from(row.data) } : row,
    );
    await tx.insertInto(table).values(values).execute();
    count += rows.length;
    after = rows.at(-1)?.rowid ?? Infinity;
  }
}
