// The tables, and the migrations that create them.
import { type Kysely, sql } from 'kysely';
import type { RunStatus } from '../schemas/run.js';

/** In PostgreSQL the tables have their own schema, so the database can be shared with other programs. */
export const POSTGRES_SCHEMA = 'agent_runner';

/** Times are milliseconds since the epoch. JSON is stored as text, because tool output may hold NUL, which `jsonb` rejects. */
export interface Tables {
  format: { version: number };
  /** One row for each root run, written in the same transaction as its events. Child runs have no row. */
  runs: {
    /** Sorts by time of acceptance. */
    id: string;
    caller: string;
    user_id: string | null;
    agent: string;
    thread_key: string;
    /** Unique within a thread, so two runs cannot be accepted into it at once. */
    turn: number;
    status: RunStatus;
    /** The journal's length. A write states the value that it expects, so a worker that lost the run cannot write. */
    last_seq: number;
    /** When the earliest open wait ends if nobody answers it. */
    wake_at: number | null;
    updated_at: number;
    /** The run as the API returns it, without its tool calls. Null if it is long, and so kept in `calls`, or not yet backfilled. */
    summary: string | null;
    /** The run's `attention`, as bits. */
    attention: number;
    /** Identifies the request. This and the next two are null until the run has been backfilled. */
    digest: string | null;
    agent_version: string | null;
    thread_id: string | null;
    /** The thread's title. Only its latest run has it, so the rows with a title are the list of threads. */
    title: string | null;
    /** 1 if a repeat of its request was answered with 202, which its journal does not show. */
    detached: number;
  };
  /** The journals. An event is never rewritten, so each records the format that it was written in. */
  events: { run_id: string; seq: number; format: number; data: string };
  /** The tool calls that a root run lists, as the API returns them. One row each, so a write costs only what changed. */
  calls: { run_id: string; ordinal: number; data: string };
  /**
   * What each agent of a root run has spent on each model, as of the last time that the run stopped working. `at` is when
   * the run was accepted. These rows outlive their run.
   */
  usage: {
    run_id: string;
    agent: string;
    model: string;
    caller: string;
    /** Null also once the user is erased. */
    user_id: string | null;
    at: number;
    input_tokens: number;
    output_tokens: number;
    cost_usd: number | null;
  };
  /** The calls that must not be sent twice, and are in flight or have an unknown outcome. These rows outlive their run. */
  holds: {
    call_id: string;
    run_id: string;
    /** A hash of the caller, the tool and the arguments. */
    digest: string;
    /** The same for the model's own arguments, if an approver edited them. A model that repeats the call asks for these. */
    asked_digest: string | null;
    /** The thread in which the call holds every call to `tool`. Null once it is resolved, or the thread is deleted. */
    thread_key: string | null;
    tool: string | null;
    /** The process that has the call in flight. Null once it is `unknown`. */
    replica: number | null;
    /** When it stops holding equal calls. Null while it is in flight. */
    expires_at: number | null;
    /** Null until it is resolved. */
    outcome: string | null;
    /** The resolution, until it is in the run's journal. */
    resolution: string | null;
  };
  /** The runs whose `summary` and `calls` a migration has left to be rebuilt from their journals. */
  backfill: { run_id: string };
  /** The runs whose row of `runs` is gone, and whose other rows are still to be purged. */
  deleted_runs: { run_id: string };
  /** Images, audio and files, stored once under the SHA-256 of their bytes. */
  blobs: { hash: string; data: Uint8Array };
  blob_refs: { run_id: string; hash: string };
  /** Each version of an agent that a run has used. */
  definitions: { hash: string; agent: string; body: string };
  /** `caller` is an owner's key. `expires_at` is set when the run is deleted. */
  idempotency_keys: { caller: string; key: string; digest: string; run_id: string; expires_at: number | null };
  /** Each schedule's latest tick, whether it was run or skipped, and its latest run. A new one starts from when it was added. */
  schedules: { id: string; agent: string; last_tick: number; run_id: string | null; removed_at: number | null };
  /** The deliveries to hooks, by a hash of what identifies each. These rows outlive their run. */
  deliveries: { digest: string; run_id: string };
  /** The approvers who decided a call of each run. */
  deciders: { caller: string; run_id: string };
  /** The webhook outbox. */
  notices: { run_id: string; seq: number; attempts: number; due_at: number };
  /** The planning tools' to-do list and files. */
  notes: { thread_key: string; name: string; content: string };
  /** What an agent remembers about an owner, as `ownerKeyOf` gives it. `id` is a hash of the text, and `content` its JSON. */
  memories: { owner: string; agent: string; id: string; content: string; at: number };
  /**
   * Each owner's OAuth tokens for a server, encrypted. `owner` is a user's key, or stands for the service's own sign-in
   * or its registration as a client.
   */
  sign_ins: {
    owner: string;
    server: string;
    data: string;
    /** Identifies the sign-in. A refresh leaves it as it is. */
    signed_in_at: number;
    /** The scopes that the server has asked for since. */
    wanted_scope: string | null;
    /** Until then, one process has the right to refresh the tokens. */
    refreshing_until: number;
    /** 1 while a run may still be waiting for it. */
    unreleased: number;
  };
  /** The sign-ins under way. `id` is a hash of the link's key, and once the link is opened, of the OAuth `state`. */
  sign_in_links: {
    id: string;
    owner: string;
    server: string;
    /** The input request that shows the link. */
    request: string | null;
    step: 'new' | 'opened' | 'returned';
    data: string;
    expires_at: number;
  };
  tokens: {
    id: string;
    name: string;
    hash: string;
    grants: string;
    created_at: number;
    expires_at: number | null;
    revoked_at: number | null;
    user_id: string | null;
  };
}

export type Db = Kysely<Tables>;
export type DatabaseKind = 'sqlite' | 'postgres';

/** Entry n takes the database from format n to n + 1. A released entry never changes. */
const MIGRATIONS: readonly (readonly (string | Partial<Record<DatabaseKind, string>>)[])[] = [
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
  [
    'alter table events add column format integer not null default 1',
    // Without the default, a replica of the previous release that is still running cannot write an event, and so cannot
    // accept a run or send a call.
    { postgres: 'alter table events alter column format drop default' },
    'alter table runs add column summary text',
    'alter table runs add column attention integer not null default 0',
    'alter table runs add column digest text',
    'alter table runs add column agent_version text',
    'alter table runs add column detached integer not null default 0',
    'alter table runs add column user_id text',
    'alter table runs add column thread_id text',
    'alter table runs add column title text',
    'create index runs_by_user on runs (user_id, caller, id) where user_id is not null',
    'create index runs_by_thread_id on runs (thread_id, id)',
    'create index threads_by_caller on runs (caller, updated_at, agent) where title is not null',
    'create index threads_by_user on runs (user_id, caller, updated_at) where title is not null and user_id is not null',
    'alter table tokens add column user_id text',
    'create index tokens_by_user on tokens (user_id, name)',
    'create index user_tokens_by_expiry on tokens (expires_at) where user_id is not null and revoked_at is null',
    'create index runs_with_attention on runs (id) where attention > 0',
    'create index runs_with_unknown_call on runs (id) where attention >= 8',
    'create index runs_by_digest on runs (digest, id)',
    'create index runs_by_agent_version on runs (agent_version, id)',
    `create table holds (
      call_id text primary key, run_id text not null, digest text not null, asked_digest text, thread_key text,
      tool text, replica integer, expires_at bigint, outcome text, resolution text)`,
    'create index holds_by_digest on holds (digest)',
    'create index holds_by_asked_digest on holds (asked_digest) where asked_digest is not null',
    'create index holds_by_thread on holds (thread_key)',
    'create index holds_unrecorded on holds (run_id) where resolution is not null',
    `create table calls (
      run_id text not null, ordinal integer not null, data text not null,
      primary key (run_id, ordinal))`,
    'create table blobs (hash text primary key, data bytea not null)',
    'create table blob_refs (run_id text not null, hash text not null, primary key (run_id, hash))',
    'create index blob_refs_by_hash on blob_refs (hash)',
    `create table usage (
      run_id text not null, agent text not null, model text not null, caller text not null, user_id text,
      at bigint not null, input_tokens bigint not null, output_tokens bigint not null, cost_usd double precision,
      primary key (run_id, agent, model))`,
    'create index usage_by_time on usage (at)',
    'create index usage_by_caller on usage (caller, at)',
    `create table memories (
      owner text not null, agent text not null, id text not null, content text not null, at bigint not null,
      primary key (owner, agent, id))`,
    'create index usage_by_user on usage (user_id, caller, at) where user_id is not null',
    `create table schedules (
      id text primary key, agent text not null, last_tick bigint not null, run_id text, removed_at bigint)`,
    'create table deliveries (digest text primary key, run_id text not null)',
    `create table sign_ins (
      owner text not null, server text not null, data text not null, signed_in_at bigint not null, wanted_scope text,
      refreshing_until bigint not null, unreleased integer not null, primary key (owner, server))`,
    'create index sign_ins_unreleased on sign_ins (unreleased, signed_in_at)',
    `create table sign_in_links (
      id text primary key, owner text not null, server text not null, request text, step text not null,
      data text not null, expires_at bigint not null)`,
    'create index sign_in_links_by_owner on sign_in_links (owner, server, request)',
    'create index sign_in_links_by_expiry on sign_in_links (expires_at)',
    'create table deleted_runs (run_id text primary key)',
    // A trigger fills it, so that nothing is left of a run that a replica of the previous release deletes either.
    {
      postgres: `create function list_deleted_run() returns trigger language plpgsql as
        'begin insert into ${POSTGRES_SCHEMA}.deleted_runs values (old.id); return null; end'`,
    },
    {
      postgres: 'create trigger run_deleted after delete on runs for each row execute function list_deleted_run()',
      sqlite: 'create trigger run_deleted after delete on runs begin insert into deleted_runs values (old.id); end',
    },
    'create table backfill (run_id text primary key references runs (id))',
    'insert into backfill select id from runs',
  ],
];

/** The format that this release writes. */
export const FORMAT = MIGRATIONS.length;

/** Returns the stored format, or 0 for an empty database. Throws if it is newer than this release. Writes nothing. */
export async function readFormat(db: Db): Promise<number> {
  const tables = await db.introspection.getTables();
  if (!tables.some(({ name, schema = POSTGRES_SCHEMA }) => name === 'format' && schema === POSTGRES_SCHEMA)) return 0;
  const { version } = await db.selectFrom('format').select('version').executeTakeFirstOrThrow();
  if (version > FORMAT) {
    throw new Error(
      `The database has format ${version}, and this release reads up to ${FORMAT}. It was left untouched: upgrade agent-runner.`,
    );
  }
  return version;
}

/** Applies the missing migrations. The caller must hold a transaction that no other process can be in. */
export async function migrate(tx: Db, kind: DatabaseKind): Promise<void> {
  const pending = MIGRATIONS.slice(await readFormat(tx));
  if (pending.length === 0) return;
  for (const step of pending.flat()) {
    const statement = typeof step === 'string' ? step : step[kind];
    if (statement) await sql.raw(statement).execute(tx);
  }
  await tx.updateTable('format').set({ version: FORMAT }).execute();
}
