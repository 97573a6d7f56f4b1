// format-<n>/ holds what the last release of stored format n promised and wrote. Nothing in it may change.
// record/record.ts writes such a folder from a built release.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'libsql';
import { query } from '../support/postgres.js';

const HERE = fileURLToPath(new URL('.', import.meta.url));

/** In a dump, this replaces the chat server's host and port, under which that server's reasoning is stored. */
export const CHAT_HOST = 'chat-server.invalid';

export type Engine = 'sqlite' | 'postgres';

export const FORMATS = readdirSync(HERE).flatMap((name) => /^format-(\d+)$/.exec(name)?.slice(1).map(Number) ?? []);

export const fixturePath = (format: number, name: string) => join(HERE, `format-${format}`, name);
export const readFixture = (format: number, name: string) => readFileSync(fixturePath(format, name), 'utf8');

/** One request to the service. `as` names a key of the fixture's `tokens`. */
export interface Request {
  as: string;
  path: string;
  /** Makes it a POST. */
  body?: object;
  headers?: Record<string, string>;
}

/** What a database holds, and how to use it. */
export interface Contents {
  /** The service's working directory. */
  files: Record<string, object>;
  tokens: Record<string, string>;
  /** Run ids, by a description of the run. */
  runs: Record<string, string>;
  /** The descriptions of the runs that the next start resumes by itself. */
  unfinished: string[];
  /** The calls that the tool server had received. */
  ledger: LedgerEntry[];
  webhooks: { delivered: string[]; undelivered: string[] };
  /** Requests that continue the stored runs, threads and keys, by description. They are sent in this order. */
  followUps: Record<string, Request>;
}

export interface LedgerEntry {
  tool: string;
  amount?: number;
  key: string;
}

/** What the release did when it was started on the same dump. */
export interface Answers {
  /** How each unfinished run ended, and the calls that this took. */
  recovery: { outcomes: Record<string, object>; ledger: LedgerEntry[] };
  /** Bodies, by `webhook-id`. */
  webhooks: Record<string, object>;
  /** `GET /runs/:id` by id, child runs included. Of an unfinished run, only the fields that are the same each time. */
  runs: Record<string, object>;
  /** The stored events of each run, with their ids. */
  events: Record<string, { id: number }[]>;
  /** `GET /runs`, with each run as its id. */
  pages: (Request & { ids: string[]; next_cursor: string | null })[];
  reads: (Request & { status: number; answer: object })[];
  followUps: Record<string, { outcome: object; history: object[]; ledger: LedgerEntry[] }>;
}

export function readDatabaseFixture(format: number, engine: Engine): Contents & { answers: Answers } {
  return JSON.parse(readFixture(format, `${engine}.json`));
}

interface RestoreOptions {
  format?: number;
  /** The dump's name, without `.sql`. */
  name?: string;
  /** The `OPENAI_BASE_URL` that the service will get. */
  chatUrl?: string;
}

function readDump({ format = 1, name, chatUrl }: RestoreOptions) {
  return readFixture(format, `${name}.sql`).replaceAll(CHAT_HOST, chatUrl ? new URL(chatUrl).host : CHAT_HOST);
}

/** Restores a release's SQLite database into a data folder that has none. Returns the path of the file. */
export function restoreSqlite(dataDir: string, options: RestoreOptions = {}) {
  mkdirSync(dataDir, { recursive: true });
  const path = join(dataDir, 'agent-runner.db');
  const database = new Database(path);
  database.exec(readDump({ name: 'sqlite', ...options }));
  database.close();
  return path;
}

/** Restores a release's PostgreSQL database, with its queue, into an empty one. */
export async function restorePostgres(url: string, options: RestoreOptions = {}) {
  await query(url, readDump({ name: 'postgres', ...options }));
}
