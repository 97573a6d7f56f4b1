import type { Backend } from './backend.js';
import type { Tables } from './tables.js';

export type Notice = Tables['notices'];

/** Webhook notices. Each is stored with the event that it announces, so a crash loses none. */
export class NoticeStore {
  constructor(private readonly backend: Backend) {}

  due(now: number, limit: number): Promise<Notice[]> {
    return this.backend.db
      .selectFrom('notices')
      .selectAll()
      .where('due_at', '<=', now)
      .orderBy('due_at')
      .limit(limit)
      .execute();
  }

  /** Sets the time of the next attempt. False when another replica changed the notice first. */
  async postpone({ run_id, seq, due_at }: Notice, change: Pick<Notice, 'attempts' | 'due_at'>): Promise<boolean> {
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

  async remove({ run_id, seq }: Notice): Promise<void> {
    await this.backend.write((tx) =>
      tx.deleteFrom('notices').where('run_id', '=', run_id).where('seq', '=', seq).execute(),
    );
  }
}
