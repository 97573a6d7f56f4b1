import type { Kysely } from 'kysely';
import type { RunStatus } from '../schemas/run.js';

/** In PostgreSQL the tables have a schema of their own, so the database can be shared with other programs. */
export const POSTGRES_SCHEMA = 'agent_runner';

/** Times are milliseconds since the epoch. JSON is kept as text, since tool output may hold NUL, which `jsonb` rejects. */
export interface Tables {
  format: { version: number };
  /** An index into `events`: all but `last_seq` can be derived from a run's journal. Child runs have no row. */
  runs: {
    /** Sorts by time of acceptance. */
    id: string;
    caller: string;
    agent: string;
    thread_key: string;
    /** Unique within a thread, which is what keeps two runs from sharing one. */
    turn: number;
    status: RunStatus;
    /** A write names the value that it expects here, so a worker that lost the run can add nothing. */
    last_seq: number;
    /** When the first undecided call expires. */
    wake_at: number | null;
    updated_at: number;
  };
  events: { run_id: string; seq: number; data: string };
  /** Each version of an agent that a run has used, once. */
  definitions: { hash: string; agent: string; body: string };
  /** `expires_at` is set when the run is deleted. */
  idempotency_keys: { caller: string; key: string; digest: string; run_id: string; expires_at: number | null };
  deciders: { caller: string; run_id: string };
  /** Webhook notices that are still to be delivered. */
  notices: { run_id: string; seq: number; attempts: number; due_at: number };
  /** The planning tools' to-do list and files. */
  notes: { thread_key: string; name: string; content: string };
  tokens: {
    id: string;
    name: string;
    hash: string;
    grants: string;
    created_at: number;
    expires_at: number | null;
    revoked_at: number | null;
  };
}

export type Db = Kysely<Tables>;
