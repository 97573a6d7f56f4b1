import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { messageOf } from '../errors.js';
import { unlessAborted } from '../lib/timers.js';
import { type Backend, DamagedDatabase, StorageError, WriteConflict } from './backend.js';
import type { Db, Tables } from './schema.js';
import { AlreadyClaimed } from './triggers.js';

/** Anyone may ask, and a probe is a commit, so requests share one. */
const PROBE_SPACING_MS = 100;
const PROBE_MS = 4000;

type Work = (tx: Db) => Promise<unknown>;

/** A row for each table, whose first column holds `id`. The type ensures that no table is forgotten. */
function sampleRows(id: string): {
  [Table in Exclude<keyof Tables, 'format' | 'backfill' | 'deleted_runs'>]: Tables[Table];
} {
  const at = Date.now();
  const run = { run_id: id };
  const owner = { caller: id, user_id: id, agent: id };
  return {
    runs: {
      id,
      ...owner,
      thread_key: id,
      turn: 1,
      status: 'running',
      last_seq: 1,
      wake_at: at,
      updated_at: at,
      summary: null,
      attention: 8,
      digest: id,
      agent_version: id,
      thread_id: id,
      title: '',
      detached: 0,
    },
    events: { ...run, seq: 1, format: 0, data: '' },
    calls: { ...run, ordinal: 0, data: '' },
    usage: { ...run, ...owner, model: '', at, input_tokens: 0, output_tokens: 0, cost_usd: null },
    holds: {
      call_id: id,
      ...run,
      digest: id,
      asked_digest: id,
      thread_key: id,
      tool: '',
      replica: null,
      expires_at: at,
      outcome: null,
      resolution: '',
    },
    blobs: { hash: id, data: Buffer.from(id) },
    blob_refs: { ...run, hash: id },
    definitions: { hash: id, agent: id, body: '' },
    idempotency_keys: { ...run, caller: id, key: '', digest: '', expires_at: at },
    schedules: { id, agent: id, last_tick: at, ...run, removed_at: null },
    deliveries: { digest: id, ...run },
    deciders: { ...run, caller: id },
    notices: { ...run, seq: 1, attempts: 0, due_at: at },
    notes: { thread_key: id, name: '', content: '' },
    memories: { owner: id, agent: id, id, content: '', at },
    sign_ins: {
      owner: id,
      server: id,
      data: '',
      signed_in_at: at,
      wanted_scope: '',
      refreshing_until: 0,
      unreleased: 0,
    },
    sign_in_links: { id, owner: id, server: id, request: id, step: 'new', data: '', expires_at: at },
    tokens: { id, name: id, hash: '', grants: '', created_at: at, expires_at: at, revoked_at: null, user_id: id },
  };
}

/** Finds out whether the store can serve a run, by committing a transaction that uses every table and leaves nothing. */
export class Readiness {
  #next: Promise<string | undefined> | undefined;
  #last: Promise<unknown> = Promise.resolve();
  /** A damaged page may lie where a real run's rows go and the samples do not, so the probe repeats that run's write. */
  #failedWork: Work | undefined;

  constructor(private readonly backend: Backend) {}

  /** Returns the backend for the writes of runs, whose failures the probe then takes into account. */
  observed(): Backend {
    const write: Backend['write'] = async (work) => {
      try {
        const result = await this.backend.write(work);
        this.#failedWork = undefined;
        return result;
      } catch (error) {
        if (error instanceof DamagedDatabase) this.#failedWork = work;
        throw error;
      }
    };
    return { ...this.backend, write };
  }

  /** Returns why the store cannot serve a run, or undefined if it can. The answer is never older than the question. */
  problem(): Promise<string | undefined> {
    this.#next ??= this.#last.then(() => {
      this.#next = undefined;
      const probe = this.backend.write((tx) => this.#rehearse(tx)).then(() => undefined, describe);
      this.#last = probe.then(() => sleep(PROBE_SPACING_MS));
      return probe;
    });
    return unlessAborted(this.#next, AbortSignal.timeout(PROBE_MS)).catch(
      () => `The database did not answer within ${PROBE_MS / 1000} s. It is unreachable, overloaded or locked.`,
    );
  }

  async #rehearse(tx: Db): Promise<void> {
    // It sorts after every run's id, so its rows go to the same pages as the next run's.
    const id = `run_probe_${randomBytes(8).toString('hex')}`;
    for (const [table, row] of Object.entries(sampleRows(id))) {
      const columns = Object.keys(row).map((name) => sql.ref(name));
      await sql`insert into ${sql.table(table)} (${sql.join(columns)}) values (${sql.join(Object.values(row))})`.execute(
        tx,
      );
      await sql`delete from ${sql.table(table)} where ${columns[0]} = ${id}`.execute(tx);
    }
    await tx.deleteFrom('deleted_runs').where('run_id', '=', id).execute();

    await sql`savepoint rehearsal`.execute(tx);
    await this.backend.queue.add(tx, id, { to: 'claim', lane: id });
    await this.#failedWork?.(tx).catch((error: unknown) => {
      if (!(error instanceof WriteConflict || error instanceof AlreadyClaimed)) throw error;
    });
    await sql`rollback to savepoint rehearsal`.execute(tx);
  }
}

function describe(error: unknown): string {
  return error instanceof StorageError ? error.message : `The database cannot be written: ${messageOf(error)}`;
}
