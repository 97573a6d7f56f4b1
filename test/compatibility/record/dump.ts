import { execFileSync } from 'node:child_process';
import Database from 'libsql';
import { CHAT_HOST } from '../fixtures.js';

const HOUR_MS = 3_600_000;
const YEAR_MS = 365 * 24 * HOUR_MS;

export function dumpSqlite(path: string) {
  const database = new Database(path);
  const all = (sql: string) => database.prepare(sql).all() as any[];
  const lines = ['BEGIN;'];
  for (const { type, name, sql } of all('select * from sqlite_master where sql is not null order by rowid')) {
    lines.push(`${sql};`);
    if (type !== 'table') continue;
    const values = all(`pragma table_info("${name}")`).map((column) => `quote("${column.name}")`);
    const rows = all(`select ${values.join(` || ',' || `)} as row from "${name}"`).map(({ row }) => `(${row})`);
    if (rows.length > 0) lines.push(`INSERT INTO "${name}" VALUES\n${rows.join(',\n')};`);
  }
  database.close();
  return `${lines.join('\n')}\nCOMMIT;\n`;
}

/** Plain SQL, without comments or psql's own commands, so that any client can run it. */
export function dumpPostgres(url: string) {
  const flags = ['--no-owner', '--no-privileges', '--rows-per-insert=1000'];
  const dump = execFileSync('pg_dump', [...flags, url], { encoding: 'utf8', maxBuffer: Infinity });
  return dump.replace(/^(--.*|\\.*|)\n/gm, '');
}

/**
 * Makes the only two changes to what the release wrote. Every deadline more than 12 hours away (of an approval, a token
 * or a deleted run's key) moves a century on, and the chat server's address becomes a placeholder.
 */
export function makePortable(dump: string, chatUrl: string) {
  const now = Date.now();
  const isDeadline = (time: number) => time > now + 12 * HOUR_MS && time < now + 11 * YEAR_MS;
  return dump
    .replace(/\b\d{13}\b/g, (time) => (isDeadline(Number(time)) ? String(Number(time) + 100 * YEAR_MS) : time))
    .replaceAll(new URL(chatUrl).host, CHAT_HOST);
}
