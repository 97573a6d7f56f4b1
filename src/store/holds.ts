import { randomInt } from 'node:crypto';
import { sql } from 'kysely';
import { type Backend, executeRaw, WriteConflict } from './backend.js';
import type { Db, Tables } from './schema.js';

export type Hold = Tables['holds'];

/** What has become of a call that must not be sent twice. */
export type HoldChange =
  | { state: 'settled'; call_id: string }
  | ({ state: 'sent' | 'unknown' } & Omit<Hold, 'replica'>);

/** `resolution` is JSON text. */
export interface NewResolution {
  call_id: string;
  outcome: string;
  resolution: string;
}

const INSERT = `insert into holds
  (call_id, run_id, digest, asked_digest, thread_key, tool, expires_at, outcome, resolution, replica)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) on conflict (call_id) do update
  set expires_at = excluded.expires_at, replica = excluded.replica`;

/**
 * The calls that may have run and have no result: those in flight, and those whose outcome is unknown. Journal writes keep
 * these rows, so that any run can find them without reading another's journal.
 */
export class HoldStore {
  /** Marks the calls that this process has in flight. */
  readonly replicaId: number;

  constructor(private readonly backend: Backend) {
    this.replicaId = backend.channel?.replicaId ?? randomInt(1, 2 ** 31);
  }

  /** Returns the rows of other runs that have one of these digests, and those of this thread. */
  async find(runId: string, threadKey: string, digests: readonly string[]): Promise<Hold[]> {
    const query = sql<Hold>`select * from holds where run_id <> ${runId}
      and (digest in (${sql.join(digests)}) or asked_digest in (${sql.join(digests)}) or thread_key = ${threadKey})`;
    return (await query.execute(this.backend.db)).rows;
  }

  /** Throws `WriteConflict`, and stores nothing, if one of the calls is already resolved. */
  resolve(resolutions: readonly NewResolution[]): Promise<void> {
    return this.backend.write(async (tx) => {
      if ((await resolveHolds(tx, resolutions)) < resolutions.length) throw new WriteConflict();
    });
  }

  /** Returns the resolutions that are not yet in their runs' journals. */
  unrecorded(runId?: string): Promise<Hold[]> {
    const query = this.backend.db.selectFrom('holds').selectAll().where('resolution', 'is not', null);
    return (runId === undefined ? query : query.where('run_id', '=', runId)).execute();
  }

  async markRecorded(callId: string): Promise<void> {
    await this.backend.write((tx) =>
      tx.updateTable('holds').set({ resolution: null }).where('call_id', '=', callId).execute(),
    );
  }

  /** Deletes the rows that hold no thread, once their hold on equal calls has ended. */
  async deleteExpired(now: number): Promise<void> {
    const expired = sql<boolean>`expires_at < ${now} and thread_key is null and resolution is null`;
    await this.backend.write((tx) => tx.deleteFrom('holds').where(expired).execute());
  }
}

export async function changeHolds(tx: Db, changes: readonly HoldChange[], replicaId: number): Promise<void> {
  for (const change of changes) {
    if (change.state === 'settled') {
      await executeRaw(tx, 'delete from holds where call_id = $1', [change.call_id]);
      continue;
    }
    const { call_id, run_id, digest, asked_digest, thread_key, tool, expires_at, outcome, resolution } = change;
    const replica = change.state === 'sent' ? replicaId : null;
    await executeRaw(tx, INSERT, [
      call_id,
      run_id,
      digest,
      asked_digest,
      thread_key,
      tool,
      expires_at,
      outcome,
      resolution,
      replica,
    ]);
  }
}

/** A call keeps its first resolution. Returns how many calls had none. */
export async function resolveHolds(tx: Db, resolutions: readonly NewResolution[]): Promise<number> {
  const update = `update holds set outcome = $1, resolution = $2, thread_key = null, tool = null
    where call_id = $3 and outcome is null`;
  let count = 0;
  for (const { outcome, resolution, call_id } of resolutions) {
    if (await executeRaw(tx, update, [outcome, resolution, call_id])) count++;
  }
  return count;
}

/** Leaves only the digests of the unknown calls in those of these threads that have no run left. */
export async function forgetThreads(tx: Db, threadKeys: readonly string[]): Promise<void> {
  await tx
    .updateTable('holds')
    .set({ thread_key: null, tool: null })
    .where('thread_key', 'in', threadKeys)
    .where(sql<boolean>`not exists (select 1 from runs where runs.thread_key = holds.thread_key)`)
    .execute();
}
