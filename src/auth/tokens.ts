// Bearer tokens: issuing, checking, rotating and revoking them. There are three kinds: ADMIN_TOKEN, the scoped tokens that the
// admin issues, and the internal token with which the orchestrator calls back into this service.
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { conflict, notFound, ServiceError } from '../errors.js';
import type { IssuedToken, TokenRequest, TokenSummary } from '../schemas/token.js';
import type { TokenRecord, TokenStore } from '../store/tokens.js';
import type { Secrets } from '../telemetry/secrets.js';
import { ADMIN_CALLER, type Caller, OPEN_CALLER } from './caller.js';

/** The result of authenticating a token. */
export interface Identity {
  caller: Caller;
  rateLimitPerMinute?: number;
  /** True for an internal token. The original request was already counted against the rate limit. */
  internal?: boolean;
}

type Grants = Pick<TokenSummary, 'agents' | 'tenants' | 'external_agents' | 'approve' | 'rate_limit_per_minute'> & {
  max_concurrent_runs?: number;
  act_for_users?: boolean;
};

/** A scoped token contains its id, so that the database lookup never depends on the secret part. */
const SCOPED_TOKEN = /^ar_([0-9a-f]{16})_[\w-]{43}$/;
const INTERNAL_TOKEN = /^(hop\.([0-9a-f]*)\.(\d{1,15}))\.([\w-]{43})$/;
/** An orchestration uses one internal token throughout, and its last call may wait behind many slow ones. */
const INTERNAL_TOKEN_LIFETIME_MS = 3_600_000;
const USER_TOKEN_SECONDS = 3600;
const RESERVED_NAMES = [ADMIN_CALLER.name, OPEN_CALLER.name];

/** Nothing is cached, so a revocation takes effect on every replica at once. */
export class TokenService {
  readonly #adminHash: Buffer;

  constructor(
    private readonly store: TokenStore,
    private readonly adminToken: string | undefined,
    secrets: Secrets,
  ) {
    if (adminToken) secrets.add(adminToken);
    this.#adminHash = hash(adminToken ?? '');
  }

  /** Throws `unauthorized`. When `ADMIN_TOKEN` is not set, every request is the anonymous caller. */
  async authenticate(bearer: string | undefined): Promise<Identity> {
    if (!this.adminToken) return { caller: OPEN_CALLER };
    if (!bearer) throw unauthorized('token_missing', "This route needs a token. Send 'Authorization: Bearer <token>'.");
    const presented = hash(bearer);
    if (timingSafeEqual(presented, this.#adminHash)) return { caller: ADMIN_CALLER };

    const internal = verifyInternalToken(this.adminToken, bearer);
    if (internal && internal.tokenId === undefined) return { caller: ADMIN_CALLER, internal: true };
    const record = await this.#find(internal ? internal.tokenId : SCOPED_TOKEN.exec(bearer)?.[1]);
    if (!record || !(internal || timingSafeEqual(presented, Buffer.from(record.hash, 'hex')))) {
      throw unauthorized('token_invalid', 'The token is not valid here. Check it, or ask the admin for a new one.');
    }
    const state = stateOf(record);
    if (state !== 'active') throw unauthorized(`token_${state}`, `The token is ${state}. Ask the admin for a new one.`);
    const caller = callerOf(record);
    if (internal) return { caller, internal: true };
    return { caller, rateLimitPerMinute: grantsOf(record).rate_limit_per_minute ?? undefined };
  }

  /** Returns whether the caller's token is neither revoked nor expired. */
  async isActive({ token_id }: Caller): Promise<boolean> {
    const record = await this.#find(token_id);
    return record ? stateOf(record) === 'active' : token_id === undefined;
  }

  /** An expired token does not count as revoked, so a run that was accepted in time may finish. */
  async isRevoked({ token_id, user_token }: Caller): Promise<boolean> {
    const record = await this.#find(token_id);
    // A user's token is deleted some time after it expires, unless it was revoked.
    return record ? record.revoked_at !== null : token_id !== undefined && !user_token;
  }

  /**
   * Returns the headers with which the orchestrator calls this service's rank route as `caller`. The internal token is
   * signed with ADMIN_TOKEN, which all replicas share, so any of them accepts it. It only names the caller's token, and
   * has no permissions of its own.
   */
  internalHeaders(caller: Caller): Record<string, string> {
    // An internal token without a token id authenticates as the admin, so no other caller may get one.
    if (!this.adminToken || (caller.token_id === undefined && caller.name !== ADMIN_CALLER.name)) return {};
    const claim = `hop.${caller.token_id ?? ''}.${Date.now() + INTERNAL_TOKEN_LIFETIME_MS}`;
    return { authorization: `Bearer ${claim}.${sign(this.adminToken, claim)}` };
  }

  async issue(request: TokenRequest): Promise<IssuedToken> {
    this.#refuseIfOpen();
    if (RESERVED_NAMES.includes(request.name.trim().toLowerCase())) {
      const message = `The name '${request.name}' is reserved. Give the token another name.`;
      throw new ServiceError('invalid_request', message, { code: 'reserved_name' });
    }
    const id = randomBytes(8).toString('hex');
    const token = newToken(id);
    const record = newRecord(id, token, request);
    await this.store.insert(record);
    return { id, token, expires_at: summaryOf(record).expires_at };
  }

  /** Replaces a token's secret. It keeps its id, so the runs that it started continue. */
  async rotate(id: string): Promise<IssuedToken> {
    this.#refuseIfOpen();
    const record = await this.store.find(id);
    if (!record || stateOf(record) === 'revoked') throw notFound('Token', id);
    if (stateOf(record) === 'expired') {
      throw conflict('token_expired', 'This token has expired. Issue another with the same name.');
    }
    const token = newToken(id);
    await this.store.replaceHash(id, hash(token).toString('hex'));
    return { id, token, expires_at: summaryOf(record).expires_at };
  }

  /** Returns the tokens that are not revoked, oldest first. */
  async list(user?: string): Promise<TokenSummary[]> {
    return (await this.store.list(user)).map(summaryOf);
  }

  async revoke(id: string): Promise<void> {
    if (!(await this.store.revoke(id, Date.now()))) throw notFound('Token', id);
  }

  /** Otherwise anyone who can reach an open service could get a token that still works once it is secured. */
  #refuseIfOpen(): void {
    if (this.adminToken) return;
    const message = 'Tokens have no effect while the service is open. Set ADMIN_TOKEN, then restart.';
    throw new ServiceError('forbidden', message, { code: 'open_mode' });
  }

  async #find(id: string | undefined): Promise<TokenRecord | undefined> {
    return id === undefined ? undefined : this.store.find(id);
  }
}

/** Returns undefined unless `text` is an unexpired internal token that was signed with `key`. */
function verifyInternalToken(key: string, text: string): { tokenId: string | undefined } | undefined {
  const [, claim, tokenId, expiresAt, signature] = INTERNAL_TOKEN.exec(text) ?? [];
  if (!claim || !signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(sign(key, claim)))) return undefined;
  return Number(expiresAt) > Date.now() ? { tokenId: tokenId || undefined } : undefined;
}

function sign(key: string, claim: string): string {
  return createHmac('sha256', key).update(claim).digest('base64url');
}

function newToken(id: string): string {
  return `ar_${id}_${randomBytes(32).toString('base64url')}`;
}

/** A token is 256 random bits, so a fast hash is as safe as a slow one. */
function hash(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

function unauthorized(code: string, message: string): ServiceError {
  return new ServiceError('unauthorized', message, { code });
}

function newRecord(id: string, token: string, request: TokenRequest): TokenRecord {
  const now = Date.now();
  const { user = null, ttl_seconds = user === null ? undefined : USER_TOKEN_SECONDS } = request;
  const grants: Grants = {
    agents: request.agents ?? [],
    tenants: request.tenants ?? [],
    external_agents: request.external_agents ?? [],
    approve: request.approve === true && user === null,
    act_for_users: request.act_for_users === true && user === null,
    rate_limit_per_minute: request.rate_limit_per_minute ?? null,
    max_concurrent_runs: request.max_concurrent_runs,
  };
  return {
    id,
    name: request.name,
    hash: hash(token).toString('hex'),
    grants,
    created_at: now,
    expires_at: ttl_seconds === undefined ? null : now + ttl_seconds * 1000,
    revoked_at: null,
    user_id: user,
  };
}

function stateOf({ revoked_at, expires_at }: TokenRecord): 'active' | 'revoked' | 'expired' {
  if (revoked_at !== null) return 'revoked';
  return expires_at !== null && expires_at <= Date.now() ? 'expired' : 'active';
}

function grantsOf(record: TokenRecord): Grants {
  return record.grants as Grants;
}

function callerOf(record: TokenRecord): Caller {
  const { agents, tenants, external_agents, approve, max_concurrent_runs, act_for_users } = grantsOf(record);
  const { name, id: token_id, user_id: user } = record;
  const caller = { name, admin: false, agents, tenants, external_agents, approve, token_id, max_concurrent_runs };
  return user === null ? { ...caller, act_for_users } : { ...caller, user, user_token: true };
}

function summaryOf(record: TokenRecord): TokenSummary {
  return {
    id: record.id,
    name: record.name,
    max_concurrent_runs: null,
    act_for_users: false,
    ...grantsOf(record),
    user: record.user_id,
    created_at: new Date(record.created_at).toISOString(),
    expires_at: record.expires_at === null ? null : new Date(record.expires_at).toISOString(),
  };
}
