import type { JsonObject } from '../schemas/json.js';
import type { Backend } from './backend.js';
import type { Tables } from './schema.js';

const LISTED_USER_TOKENS = 1000;

export interface TokenRecord {
  id: string;
  name: string;
  /** The hash of the secret, which itself is never stored. */
  hash: string;
  /** What the token allows. The store does not interpret it. */
  grants: JsonObject;
  /** Milliseconds since the epoch, as are the next two. */
  created_at: number;
  expires_at: number | null;
  revoked_at: number | null;
  user_id: string | null;
}

export class TokenStore {
  constructor(private readonly backend: Backend) {}

  async insert(token: TokenRecord): Promise<void> {
    await this.backend.write((tx) =>
      tx
        .insertInto('tokens')
        .values({ ...token, grants: JSON.stringify(token.grants) })
        .execute(),
    );
  }

  async find(id: string): Promise<TokenRecord | undefined> {
    if (id.includes('\0')) return undefined;
    const row = await this.backend.db.selectFrom('tokens').selectAll().where('id', '=', id).executeTakeFirst();
    return row && toRecord(row);
  }

  /** Returns the tokens that are not revoked, oldest first. Of users' tokens, those that expire last. */
  async list(user: string | undefined): Promise<TokenRecord[]> {
    const all = this.backend.db.selectFrom('tokens').selectAll().where('revoked_at', 'is', null);
    const ofCallers = user === undefined ? await all.where('user_id', 'is', null).execute() : [];
    const ofUsers = await (user === undefined ? all.where('user_id', 'is not', null) : all.where('user_id', '=', user))
      .orderBy('expires_at', 'desc')
      .limit(LISTED_USER_TOKENS)
      .execute();
    return [...ofCallers, ...ofUsers].sort((a, b) => a.created_at - b.created_at).map(toRecord);
  }

  async replaceHash(id: string, hash: string): Promise<void> {
    await this.backend.write((tx) => tx.updateTable('tokens').set({ hash }).where('id', '=', id).execute());
  }

  /** Returns false if there is no such token, or it was already revoked. */
  async revoke(id: string, at: number): Promise<boolean> {
    if (id.includes('\0')) return false;
    const result = await this.backend.write((tx) =>
      tx
        .updateTable('tokens')
        .set({ revoked_at: at })
        .where('id', '=', id)
        .where('revoked_at', 'is', null)
        .executeTakeFirst(),
    );
    return result.numUpdatedRows > 0;
  }
}

function toRecord(row: Tables['tokens']): TokenRecord {
  return { ...row, grants: JSON.parse(row.grants) as JsonObject };
}
