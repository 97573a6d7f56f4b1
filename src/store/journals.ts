import { sql } from 'kysely';
import { ServiceError } from '../errors.js';
import { FINISHED } from '../schemas/run.js';
import { type Backend, executeRaw, insertRows, WriteConflict } from './backend.js';
import { insertBlobs, type NewBlob } from './blobs.js';
import { changeHolds, type NewResolution, resolveHolds } from './holds.js';
import type { Handoff, Job } from './queue.js';
import { attentionBits, placeSummary, type RunIdentity, type RunProjection, upsertCalls } from './runs.js';
import { type Db, FORMAT, type Tables } from './schema.js';
import { claimTrigger, type TriggerClaim } from './triggers.js';
import { upsertUsage } from './usage.js';

export type EventRow = Pick<Tables['events'], 'format' | 'data'>;

/** New events of one run, and everything that must be stored in the same transaction. */
export interface JournalWrite extends Pick<Tables['runs'], 'status' | 'wake_at'> {
  runId: string;
  /** How many events the writer believes are stored. */
  afterSeq: number;
  /** As JSON text. */
  events: readonly string[];
  /** The bytes that the events refer to. */
  blobs: readonly NewBlob[];
  projection: RunProjection;
  /** Set on a run's first write. */
  accept?: Pick<Tables['runs'], 'caller' | 'user_id' | 'agent' | 'thread_key' | 'turn' | 'title'> &
    RunIdentity & {
      claim?: TriggerClaim;
      /** The id of the user's own token that sent the request, which may have been erased since it was checked. */
      userToken?: string;
    };
  /** The key of the request that these events record. The write conflicts if it is taken. */
  idempotency?: Pick<Tables['idempotency_keys'], 'caller' | 'key' | 'digest'>;
  /** Set when a failed run is retried. The write conflicts if its thread has a later run. */
  reopen?: Pick<Tables['runs'], 'thread_key' | 'turn'>;
  /** The caller whose decisions these events record. */
  decider?: string;
  /** The unknown calls that those decisions resolve. */
  resolutions?: readonly NewResolution[];
  /** Whether to put the last event in the webhook outbox: always, or if the run's row is marked `detached`. */
  webhook?: 'always' | 'if_detached';
  handoff?: Handoff;
}

const INSERT_RUN = `insert into runs (id, caller, user_id, agent, thread_key, thread_id, turn, title, digest,
  agent_version, status, last_seq, wake_at, updated_at, summary, attention)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) on conflict do nothing`;
const UPDATE_RUN = `update runs set status = $1, last_seq = $2, wake_at = $3, updated_at = $4, summary = $5, attention = $6
  where id = $7 and last_seq = $8`;
const INSERT_NOTICE = `insert into notices (run_id, seq, attempts, due_at)
  select id, last_seq, 0, updated_at from runs where id = $1 and detached >= $2`;

/** The append-only list of events of each root run. */
export class JournalStore {
  constructor(
    private readonly backend: Backend,
    private readonly replicaId: number,
  ) {}

  /** Throws `WriteConflict` or `StorageError`. Returns the job if the write claims the run. */
  async append(write: JournalWrite): Promise<Job | undefined> {
    const { runId: run_id, afterSeq, events, decider, handoff } = write;
    const rows = events.map((data, i) => [afterSeq + i + 1, data] as const);
    const { summary, calls } = placeSummary(write.projection);
    const claim = await this.backend.write(async (tx) => {
      if (write.accept?.userToken) await this.#requireToken(tx, write.accept.userToken);
      await writeRunRow(tx, write, summary);
      if (write.idempotency) await claimKey(tx, write.idempotency, run_id);
      await insertRows(tx, run_id, rows, insertEvents);
      await upsertCalls(tx, run_id, calls);
      await changeHolds(tx, write.projection.holds, this.replicaId);
      await resolveHolds(tx, write.resolutions ?? []);
      await upsertUsage(tx, write.projection.usage);
      await insertBlobs(tx, run_id, write.blobs);
      if (decider !== undefined) {
        await tx
          .insertInto('deciders')
          .values({ caller: decider, run_id })
          .onConflict((c) => c.doNothing())
          .execute();
      }
      if (write.webhook) await executeRaw(tx, INSERT_NOTICE, [run_id, write.webhook === 'always' ? 0 : 1]);
      return handoff && this.backend.queue.add(tx, run_id, handoff);
    });
    return claim?.();
  }

  read(runId: string, afterSeq = 0): Promise<EventRow[]> {
    // The join hides the events of a deleted run that are still to be purged.
    return this.backend.db
      .selectFrom('events')
      .innerJoin('runs', 'runs.id', 'events.run_id')
      .select(['format', 'data'])
      .where('run_id', '=', runId)
      .where('seq', '>', afterSeq)
      .orderBy('seq')
      .execute();
  }

  /** Returns the size of each journal in a thread, oldest first. */
  async sizesInThread(threadKey: string): Promise<{ turn: number; bytes: number }[]> {
    const rows = await this.backend.db
      .selectFrom('runs')
      .select(['turn', sql<number>`(select sum(octet_length(data)) from events where run_id = runs.id)`.as('bytes')])
      .where('thread_key', '=', threadKey)
      .orderBy('turn')
      .execute();
    return rows.map(({ turn, bytes }) => ({ turn, bytes: Number(bytes) }));
  }

  /** Returns the journals of a thread's runs after `afterTurn`, by run id and oldest first. */
  async readThread(threadKey: string, afterTurn = 0, throughTurn?: number): Promise<Map<string, EventRow[]>> {
    const rows = await this.backend.db
      .selectFrom('runs')
      .innerJoin('events', 'events.run_id', 'runs.id')
      .select(['run_id', 'format', 'data'])
      .where('thread_key', '=', threadKey)
      .where('turn', '>', afterTurn)
      .$if(throughTurn !== undefined, (query) => query.where('turn', '<=', throughTurn ?? 0))
      .orderBy('turn')
      .orderBy('seq')
      .execute();
    const journals = new Map<string, EventRow[]>();
    for (const row of rows) {
      if (!journals.has(row.run_id)) journals.set(row.run_id, []);
      journals.get(row.run_id)?.push(row);
    }
    return journals;
  }

  /** The lock makes an erasure wait for this run, so that it finds it. */
  async #requireToken(tx: Db, id: string): Promise<void> {
    const token = tx.selectFrom('tokens').select('id').where('id', '=', id);
    if (await (this.backend.kind === 'postgres' ? token.forKeyShare() : token).executeTakeFirst()) return;
    const message = "The token's user was erased while this request was on its way. Nothing was stored.";
    throw new ServiceError('unauthorized', message, { code: 'token_invalid' });
  }
}

function insertEvents(placeholders: string[]): string {
  const rows = placeholders.map((row) => `(${row}, ${FORMAT})`);
  return `insert into events (run_id, seq, data, format) values ${rows.join(', ')}`;
}

/** This is the fence: it throws `WriteConflict` unless the stored journal has the length that the writer expects. */
async function writeRunRow(tx: Db, write: JournalWrite, summary: string | null): Promise<void> {
  const { runId: id, afterSeq, accept, reopen, projection } = write;
  const state = [
    write.status,
    afterSeq + write.events.length,
    write.wake_at,
    Date.now(),
    summary,
    attentionBits(projection.attention),
  ];
  if (!accept) {
    if (!(await executeRaw(tx, UPDATE_RUN, [...state, id, afterSeq]))) throw new WriteConflict();
    if (!reopen) return;
    const later = tx
      .selectFrom('runs')
      .select('id')
      .where('thread_key', '=', reopen.thread_key)
      .where('turn', '>', reopen.turn);
    if (await later.executeTakeFirst()) throw new WriteConflict();
    return;
  }
  const { caller, user_id, agent, thread_key, thread_id, turn, title, digest, agent_version } = accept;
  if (turn > 1) {
    // This also locks the previous turn's row, so the write cannot interleave with its retry or the thread's deletion.
    const previous = await tx
      .updateTable('runs')
      .set({ title: null })
      .where('thread_key', '=', thread_key)
      .where('turn', '=', turn - 1)
      .where('status', 'in', FINISHED)
      .executeTakeFirst();
    if (!previous.numUpdatedRows) throw new WriteConflict();
  }
  const row = [id, caller, user_id, agent, thread_key, thread_id, turn, title, digest, agent_version, ...state];
  if (!(await executeRaw(tx, INSERT_RUN, row))) throw new WriteConflict();
  if (accept.claim) await claimTrigger(tx, accept.claim, id);
}

async function claimKey(tx: Db, idempotency: NonNullable<JournalWrite['idempotency']>, run_id: string): Promise<void> {
  const keyed = await tx
    .insertInto('idempotency_keys')
    .values({ ...idempotency, run_id, expires_at: null })
    .onConflict((c) => c.doNothing())
    .executeTakeFirst();
  if (!keyed.numInsertedOrUpdatedRows) throw new WriteConflict();
}
