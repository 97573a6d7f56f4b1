import { sql } from 'kysely';
import type { Backend } from './backend.js';
import type { Tables } from './schema.js';

type Key = Pick<Tables['memories'], 'owner' | 'agent'>;
type Memory = { id: string; text: string; at: number };

/** What each agent remembers about each user or caller. Texts are stored as JSON, so that any character survives. */
export class MemoryStore {
  constructor(private readonly backend: Backend) {}

  /** Newest first. */
  async list({ owner, agent }: Key): Promise<Memory[]> {
    const rows = await this.backend.db
      .selectFrom('memories')
      .select(['id', 'content', 'at'])
      .where('owner', '=', owner)
      .where('agent', '=', agent)
      .orderBy('at', 'desc')
      .orderBy('id')
      .execute();
    return rows.map(({ id, content, at }) => ({ id, text: JSON.parse(content) as string, at }));
  }

  /** Returns false if there are `limit` others already. One that is already there stays as it is. */
  add({ owner, agent }: Key, { id, text, at }: Memory, limit: number): Promise<boolean> {
    return this.backend.write(async (tx) => {
      // Two runs could otherwise both take the last place. SQLite has one writer at a time instead.
      if (this.backend.kind === 'postgres')
        await sql`select pg_advisory_xact_lock(hashtextextended(${`${owner}\n${agent}`}, 0))`.execute(tx);
      const rows = await tx
        .selectFrom('memories')
        .select('id')
        .where('owner', '=', owner)
        .where('agent', '=', agent)
        .execute();
      if (rows.some((row) => row.id === id)) return true;
      if (rows.length >= limit) return false;
      await tx
        .insertInto('memories')
        .values({ owner, agent, id, content: JSON.stringify(text), at })
        .execute();
      return true;
    });
  }

  /** Returns whether it was there. */
  async remove({ owner, agent }: Key, id: string): Promise<boolean> {
    const { numDeletedRows } = await this.backend.write((tx) =>
      tx
        .deleteFrom('memories')
        .where('owner', '=', owner)
        .where('agent', '=', agent)
        .where('id', '=', id)
        .executeTakeFirstOrThrow(),
    );
    return numDeletedRows > 0n;
  }
}
