import { sql } from 'kysely';
import type { Owner } from '../auth/caller.js';
import type { Db, Tables } from './schema.js';

export type ThreadRow = Pick<Tables['runs'], 'id' | 'agent' | 'user_id' | 'status' | 'updated_at'> & {
  thread_id: string;
  title: string;
};

export interface ThreadFilter {
  /** With no `user`, the threads of the caller and of all its users. */
  owner: Owner;
  agents: readonly string[] | undefined;
  after: Pick<ThreadRow, 'updated_at' | 'id'> | undefined;
}

/** Lists threads by their latest runs, which are the rows of `runs` that have a title. */
export class ThreadStore {
  constructor(private readonly db: Db) {}

  /** The most recently updated first. */
  async list({ owner: { name, user }, agents, after }: ThreadFilter, limit: number): Promise<ThreadRow[]> {
    if (agents?.length === 0) return [];
    let query = this.db
      .selectFrom('runs')
      .select(['id', 'thread_id', 'agent', 'user_id', 'title', 'status', 'updated_at'])
      .where('title', 'is not', null)
      .where('caller', '=', name)
      .orderBy('updated_at', 'desc')
      .orderBy('id', 'desc')
      .limit(limit);
    if (user !== undefined) query = query.where('user_id', '=', user);
    // The expression keeps SQLite from choosing the index of all the agent's runs.
    if (agents) query = query.where(sql`agent || ''`, 'in', agents);
    if (after) {
      const isLater = sql<boolean>`(updated_at < ${after.updated_at} or id || '' < ${after.id})`;
      query = query.where('updated_at', '<=', after.updated_at).where(isLater);
    }
    return query.$narrowType<{ thread_id: string; title: string }>().execute();
  }
}
