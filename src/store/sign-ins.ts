// OAuth sign-ins, and the links that start them. Every `data` arrives here already encrypted.
import type { Backend } from './backend.js';
import type { Tables } from './schema.js';

export type SignInRow = Tables['sign_ins'];
export type LinkRow = Tables['sign_in_links'];
export type SignInKey = Pick<SignInRow, 'owner' | 'server'>;

export class SignInStore {
  constructor(private readonly backend: Backend) {}

  read({ owner, server }: SignInKey): Promise<SignInRow | undefined> {
    return this.backend.db
      .selectFrom('sign_ins')
      .selectAll()
      .where('owner', '=', owner)
      .where('server', '=', server)
      .executeTakeFirst();
  }

  /**
   * Replaces a row. With `usedLink` it does so only while that link is stored, so that a sign-in cannot outlast a
   * sign-out or an erasure that overtook it, and it ends the owner's other links too.
   */
  put(row: SignInRow, usedLink?: string): Promise<boolean> {
    return this.backend.write(async (tx) => {
      if (usedLink !== undefined) {
        const links = tx.deleteFrom('sign_in_links').where('owner', '=', row.owner).where('server', '=', row.server);
        if ((await links.where('id', '=', usedLink).executeTakeFirst()).numDeletedRows === 0n) return false;
        await links.execute();
      }
      await tx
        .insertInto('sign_ins')
        .values(row)
        .onConflict((conflict) => conflict.columns(['owner', 'server']).doUpdateSet(row))
        .execute();
      return true;
    });
  }

  /** Changes a row, unless it is gone or its `data` has changed since it was read. */
  async update(row: SignInRow, change: Partial<SignInRow>): Promise<boolean> {
    const result = await this.backend.write((tx) =>
      tx
        .updateTable('sign_ins')
        .set(change)
        .where((eb) => eb.and({ owner: row.owner, server: row.server, data: row.data }))
        // Only one process gets to refresh a token.
        .$if(Boolean(change.refreshing_until), (query) => query.where('refreshing_until', '<', Date.now()))
        .executeTakeFirst(),
    );
    return result.numUpdatedRows > 0;
  }

  /** Deletes a row, unless its `data` has changed since it was read. */
  async delete({ owner, server, data }: SignInRow): Promise<void> {
    await this.backend.write((tx) =>
      tx
        .deleteFrom('sign_ins')
        .where((eb) => eb.and({ owner, server, data }))
        .execute(),
    );
  }

  async deleteServer(server: string): Promise<void> {
    await this.backend.write(async (tx) => {
      await tx.deleteFrom('sign_in_links').where('server', '=', server).execute();
      await tx.deleteFrom('sign_ins').where('server', '=', server).execute();
    });
  }

  /** Returns the sign-ins for which runs may still be waiting, latest first. */
  unreleased(): Promise<SignInRow[]> {
    const rows = this.backend.db.selectFrom('sign_ins').selectAll().where('unreleased', '=', 1);
    return rows.orderBy('signed_in_at', 'desc').limit(100).execute();
  }

  /** Returns a link that has not expired. */
  link(where: Partial<LinkRow>): Promise<LinkRow | undefined> {
    return this.backend.db
      .selectFrom('sign_in_links')
      .selectAll()
      .where((eb) => eb.and(where))
      .where('expires_at', '>', Date.now())
      .orderBy('expires_at', 'desc')
      .executeTakeFirst();
  }

  async addLink(link: LinkRow): Promise<void> {
    await this.backend.write(async (tx) => {
      await tx.deleteFrom('sign_in_links').where('expires_at', '<=', Date.now()).execute();
      await tx.insertInto('sign_in_links').values(link).execute();
    });
  }

  /** Moves a link to its next step. Of several requests that try, only one succeeds. */
  async advance({ id, step }: LinkRow, change: Partial<LinkRow> & Pick<LinkRow, 'step'>): Promise<boolean> {
    const result = await this.backend.write((tx) =>
      tx.updateTable('sign_in_links').set(change).where('id', '=', id).where('step', '=', step).executeTakeFirst(),
    );
    return result.numUpdatedRows > 0;
  }
}
