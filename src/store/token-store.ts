import type { JsonObject } from '../schemas/json.js';

export interface TokenRecord {
  id: string;
  name: string;
  /** Of the secret, which is never stored. */
  hash: string;
  /** What it allows. The store does not look inside. */
  grants: JsonObject;
  /** Milliseconds since the epoch, as are the next two. */
  created_at: number;
  expires_at: number | null;
  revoked_at: number | null;
}

export interface TokenStore {
  insert(token: TokenRecord): Promise<void>;
  find(id: string): Promise<TokenRecord | undefined>;
  /** Those not revoked, oldest first. */
  list(): Promise<TokenRecord[]>;
  /** False when there is no such token, or it was revoked already. */
  revoke(id: string, at: number): Promise<boolean>;
}
