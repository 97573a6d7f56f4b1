import { sql } from 'kysely';
import { type Db, POSTGRES_SCHEMA } from './tables.js';

/** Entry n takes the database from format n to n + 1, in SQL that both databases read. A released entry never changes. */
const MIGRATIONS: readonly (readonly string[])[] = [
  [
    'create table format (version integer not null)',
    'insert into format values (0)',
    `create table runs (
      id text primary key, caller text not null, agent text not null, thread_key text not null, turn integer not null,
      status text not null, last_seq integer not null, wake_at bigint, updated_at bigint not null)`,
    'create unique index runs_by_thread on runs (thread_key, turn)',
    'create index runs_by_caller on runs (caller, id)',
    'create index runs_by_agent on runs (agent, id)',
    'create index runs_by_status on runs (status, id)',
    'create index runs_by_wake on runs (wake_at) where wake_at is not null',
    'create table events (run_id text not null, seq integer not null, data text not null, primary key (run_id, seq))',
    'create table definitions (hash text primary key, agent text not null, body text not null)',
    'create index definitions_by_agent on definitions (agent)',
    `create table idempotency_keys (
      caller text not null, key text not null, digest text not null, run_id text not null, expires_at bigint,
      primary key (caller, key))`,
    'create index idempotency_keys_by_run on idempotency_keys (run_id)',
    'create index idempotency_keys_by_expiry on idempotency_keys (expires_at) where expires_at is not null',
    'create table deciders (caller text not null, run_id text not null, primary key (caller, run_id))',
    'create index deciders_by_run on deciders (run_id)',
    `create table notices (
      run_id text not null, seq integer not null, attempts integer not null, due_at bigint not null,
      primary key (run_id, seq))`,
    'create index notices_by_due on notices (due_at)',
    'create table notes (thread_key text not null, name text not null, content text not null, primary key (thread_key, name))',
    `create table tokens (
      id text primary key, name text not null, hash text not null, grants text not null, created_at bigint not null,
      expires_at bigint, revoked_at bigint)`,
  ],
];

/** The stored format version, 0 for an empty database. Throws for a newer one than this release knows. Only reads. */
export async function readFormat(db: Db): Promise<number> {
  const tables = await db.introspection.getTables();
  if (!tables.some(({ name, schema = POSTGRES_SCHEMA }) => name === 'format' && schema === POSTGRES_SCHEMA)) return 0;
  const { version } = await db.selectFrom('format').select('version').executeTakeFirstOrThrow();
  if (version > MIGRATIONS.length) {
    throw new Error(
      `The database has format ${version}, and this release reads up to ${MIGRATIONS.length}. It was left untouched: upgrade agent-runner.`,
    );
  }
  return version;
}

/** Call it in a transaction that no other process can be in. */
export async function migrate(tx: Db): Promise<void> {
  const pending = MIGRATIONS.slice(await readFormat(tx));
  if (pending.length === 0) return;
  for (const statement of pending.flat()) await sql.raw(statement).execute(tx);
  await tx.updateTable('format').set({ version: MIGRATIONS.length }).execute();
}
