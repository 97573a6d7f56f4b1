import { sql } from 'kysely';
import type { Backend } from './backend.js';
import type { Tables } from './schema.js';

/** `bytes` is the size of the events that the webhook is built from. */
export type OutboxEntry = Tables['notices'] & { bytes: number };

/** Webhooks that are still to be delivered. Each is stored with the event that it reports, so a crash loses none. */
export class WebhookOutbox {
  constructor(private readonly backend: Backend) {}

  due(now: number, limit: number): Promise<OutboxEntry[]> {
    return this.backend.db
      .selectFrom('notices')
      .selectAll()
      .select(
        sql<number>`(select coalesce(sum(octet_length(data)), 0) from events
          where events.run_id = notices.run_id and events.seq <= notices.seq)`.as('bytes'),
      )
      .where('due_at', '<=', now)
      .orderBy('due_at')
      .limit(limit)
      .execute();
  }

  /** Sets the time of the next attempt. Returns false if another replica changed the entry first. */
  async postpone(
    { run_id, seq, due_at }: OutboxEntry,
    change: Pick<OutboxEntry, 'attempts' | 'due_at'>,
  ): Promise<boolean> {
    const result = await this.backend.write((tx) =>
      tx
        .updateTable('notices')
        .set(change)
        .where('run_id', '=', run_id)
        .where('seq', '=', seq)
        .where('due_at', '=', due_at)
        .executeTakeFirst(),
    );
    return result.numUpdatedRows > 0;
  }

  async remove({ run_id, seq }: OutboxEntry): Promise<void> {
    await this.backend.write((tx) =>
      tx.deleteFrom('notices').where('run_id', '=', run_id).where('seq', '=', seq).execute(),
    );
  }
}
