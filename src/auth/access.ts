import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { notFound, ServiceError } from '../errors.js';
import { ADMIN_CALLER, type Caller, OPEN_CALLER } from './caller.js';
import type { IssuedToken, TokenRequest, TokenSummary } from '../schemas/token.js';
import type { TokenRecord, TokenStore } from '../store/tokens.js';
import type { Secrets } from '../telemetry/secrets.js';
import { readHopPass, signHopPass } from './hop-pass.js';

/** Who a credential stands for. */
export interface Identity {
  caller: Caller;
  rateLimitPerMinute?: number;
  /** True for the orchestrator's call to this service, whose request was counted when it first came in. */
  hop?: boolean;
}

/** Tokens, and what they allow. Nothing is cached, so a revocation holds at every replica at once. */
export interface Access {
  /** Throws `unauthorized`. With no `ADMIN_TOKEN`, everyone is the one open caller. */
  authenticate(bearer: string | undefined): Promise<Identity>;
  /** Whether the caller's token is neither revoked nor expired. */
  isLive(caller: Caller): Promise<boolean>;
  /** Expiry is not revocation: a run that was accepted in time may finish. */
  isRevoked(caller: Caller): Promise<boolean>;
  /** What the orchestrator sends to this service's rank route, to act there as `caller`. */
  hopHeaders(caller: Caller): Record<string, string>;
  issue(request: TokenRequest): Promise<IssuedToken>;
  /** Those not revoked, oldest first. */
  list(): Promise<TokenSummary[]>;
  revoke(id: string): Promise<void>;
}

interface AccessParts {
  tokens: TokenStore;
  settings: { adminToken?: string };
  secrets: Secrets;
}

type Grants = Pick<TokenSummary, 'agents' | 'tenants' | 'external_agents' | 'approve' | 'rate_limit_per_minute'>;

/** The id is inside the token, so that a look-up never depends on the secret. */
const TOKEN = /^ar_([0-9a-f]{16})_[\w-]{43}$/;
const RESERVED_NAMES = [ADMIN_CALLER.name, OPEN_CALLER.name];

export function createAccess({ tokens, settings: { adminToken }, secrets }: AccessParts): Access {
  if (adminToken) secrets.add(adminToken);
  const adminHash = hash(adminToken ?? '');
  const findToken = async (id: string | undefined): Promise<TokenRecord | undefined> =>
    id === undefined ? undefined : tokens.find(id);

  return {
    async authenticate(bearer) {
      if (!adminToken) return { caller: OPEN_CALLER };
      if (!bearer)
        throw unauthorized('token_missing', "This route needs a token. Send 'Authorization: Bearer <token>'.");
      const presented = hash(bearer);
      if (timingSafeEqual(presented, adminHash)) return { caller: ADMIN_CALLER };

      const pass = readHopPass(adminToken, bearer);
      if (pass && pass.tokenId === undefined) return { caller: ADMIN_CALLER, hop: true };
      const record = await findToken(pass ? pass.tokenId : TOKEN.exec(bearer)?.[1]);
      if (!record || !(pass || timingSafeEqual(presented, Buffer.from(record.hash, 'hex')))) {
        throw unauthorized('token_invalid', 'The token is not valid here. Check it, or ask the admin for a new one.');
      }
      const lapse = lapseOf(record);
      if (lapse) throw unauthorized(`token_${lapse}`, `The token is ${lapse}. Ask the admin for a new one.`);
      const caller = callerOf(record);
      if (pass) return { caller, hop: true };
      return { caller, rateLimitPerMinute: grantsOf(record).rate_limit_per_minute ?? undefined };
    },

    async isLive({ token_id }) {
      const record = await findToken(token_id);
      return record ? !lapseOf(record) : token_id === undefined;
    },

    async isRevoked({ token_id }) {
      const record = await findToken(token_id);
      return record ? record.revoked_at !== null : token_id !== undefined;
    },

    hopHeaders(caller): Record<string, string> {
      // A pass that names no token stands for the admin, so no other caller may get one.
      if (!adminToken || (caller.token_id === undefined && !caller.admin)) return {};
      return { authorization: `Bearer ${signHopPass(adminToken, caller.token_id)}` };
    },

    async issue(request) {
      if (!adminToken) {
        // Whoever can reach an open service could otherwise leave a token that works once it is closed.
        const message = 'Tokens have no effect while the service is open. Set ADMIN_TOKEN, then restart.';
        throw new ServiceError('forbidden', message, { code: 'open_mode' });
      }
      if (RESERVED_NAMES.includes(request.name.trim().toLowerCase())) {
        const message = `The name '${request.name}' is reserved. Give the token another name.`;
        throw new ServiceError('invalid_request', message, { code: 'reserved_name' });
      }
      const id = randomBytes(8).toString('hex');
      const token = `ar_${id}_${randomBytes(32).toString('base64url')}`;
      const record = newRecord(id, token, request);
      await tokens.insert(record);
      return { id, token, expires_at: summaryOf(record).expires_at };
    },

    list: async () => (await tokens.list()).map(summaryOf),

    async revoke(id) {
      if (!(await tokens.revoke(id, Date.now()))) throw notFound('Token', id);
    },
  };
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
  const grants: Grants = {
    agents: request.agents ?? [],
    tenants: request.tenants ?? [],
    external_agents: request.external_agents ?? [],
    approve: request.approve ?? false,
    rate_limit_per_minute: request.rate_limit_per_minute ?? null,
  };
  return {
    id,
    name: request.name,
    hash: hash(token).toString('hex'),
    grants,
    created_at: now,
    expires_at: request.ttl_seconds === undefined ? null : now + request.ttl_seconds * 1000,
    revoked_at: null,
  };
}

function lapseOf({ revoked_at, expires_at }: TokenRecord): 'revoked' | 'expired' | undefined {
  if (revoked_at !== null) return 'revoked';
  return expires_at !== null && expires_at <= Date.now() ? 'expired' : undefined;
}

function grantsOf(record: TokenRecord): Grants {
  return record.grants as Grants;
}

function callerOf(record: TokenRecord): Caller {
  const { agents, tenants, external_agents, approve } = grantsOf(record);
  return { name: record.name, admin: false, agents, tenants, external_agents, approve, token_id: record.id };
}

function summaryOf(record: TokenRecord): TokenSummary {
  return {
    id: record.id,
    name: record.name,
    ...grantsOf(record),
    created_at: new Date(record.created_at).toISOString(),
    expires_at: record.expires_at === null ? null : new Date(record.expires_at).toISOString(),
  };
}
