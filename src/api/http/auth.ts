// Identifies the caller of each request and applies the route's access rule, before the body is read.
import type { ServerResponse } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Caller, mayUse, OPEN_CALLER } from '../../auth/caller.js';
import type { Identity, TokenService } from '../../auth/tokens.js';
import { actFor } from '../../auth/users.js';
import type { Settings } from '../../config/env/environment.js';
import { ServiceError } from '../../errors.js';
import type { Sales } from '../../sales/sales.js';
import type { Logger } from '../../telemetry/logger.js';
import { routeNotFound } from './errors.js';
import type { AccessRule, App } from './route.js';

/** A caller without a token, when `ADMIN_TOKEN` is set. */
const GUEST: Caller = { ...OPEN_CALLER, admin: false, agents: [], tenants: [], external_agents: [], approve: false };

const STREAM_CHECK_MS = 2000;

export async function addAuthentication(
  app: App,
  settings: Settings,
  tokens: TokenService,
  sales: Sales,
  log: Logger,
): Promise<void> {
  const authorize = settings.adminToken ? await createAuthorizer(app, settings, tokens, sales, log) : undefined;
  app.addHook('onRequest', async (request, reply) => {
    // 404 and 405 come before 401. The routes are public knowledge, and an MCP client that tries a GET on a public
    // tenant needs a 405 to learn that there is no event stream.
    if (request.is404) throw routeNotFound(request, reply);
    const { access = 'token' } = request.routeOptions.config;
    const rule = typeof access === 'function' ? access(request) : access;
    const caller = authorize ? await authorize(rule, request, reply) : OPEN_CALLER;
    const isForAnyone = rule === 'public' || (rule === 'tenant' && !caller.admin && caller.token_id === undefined);
    request.caller = isForAnyone ? caller : actFor(caller, request.headers['x-agent-user']?.toString());
    if (rule === 'admin' && !request.caller.admin) {
      const advice = caller.admin ? 'Leave out x-agent-user.' : 'Send ADMIN_TOKEN as the bearer token.';
      throw new ServiceError('forbidden', `This route is for the admin. ${advice}`);
    }
    if (rule === 'tenant') sales.requireTenant(request.caller, tenantOf(request));
  });
}

/** Returns the request's caller, or throws `unauthorized`, `forbidden` or `rate_limited`. */
type Authorizer = (rule: AccessRule, request: FastifyRequest, reply: FastifyReply) => Promise<Caller>;

async function createAuthorizer(
  app: App,
  settings: Settings,
  tokens: TokenService,
  sales: Sales,
  log: Logger,
): Promise<Authorizer> {
  const rateLimit = await createRateLimiter(app);
  const watchStream = createStreamWatcher(app, tokens, log);

  /** Treats a token that is not valid for this tenant as no token, because buyers send theirs to every seller. */
  async function identifyAtPublicTenant(request: FastifyRequest): Promise<Identity> {
    const slug = tenantOf(request);
    const bearer = bearerOf(request);
    const known = bearer ? await tokens.authenticate(bearer).catch(unlessUnauthorized) : undefined;
    if (known && mayUse(known.caller, 'tenants', slug)) return known;
    if (!known?.internal) await rateLimit(request, 'address', settings.publicRateLimitPerMinute);
    return { caller: { ...GUEST, tenants: [slug] } };
  }

  return async (rule, request, reply) => {
    if (rule === 'public') return GUEST;
    const isPublic = rule === 'tenant' && sales.isPublic(tenantOf(request));
    const identity = await (isPublic ? identifyAtPublicTenant(request) : tokens.authenticate(bearerOf(request)));
    const { caller, internal, rateLimitPerMinute } = identity;
    request.caller = caller;
    if (internal && rule !== 'tenant') {
      throw new ServiceError(
        'unauthorized',
        "The orchestrator's internal token is for ranking only. Send your own token.",
      );
    }
    if (rateLimitPerMinute !== undefined) await rateLimit(request, 'token', rateLimitPerMinute);
    watchStream(caller, reply.raw);
    return caller;
  };
}

function unlessUnauthorized(error: unknown): undefined {
  if (error instanceof ServiceError && error.type === 'unauthorized') return undefined;
  throw error;
}

function bearerOf({ headers }: FastifyRequest): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(headers.authorization ?? '')?.[1];
}

function tenantOf({ params }: FastifyRequest): string {
  const { tenant, slug } = params as { tenant?: string; slug: string };
  return tenant ?? slug;
}

type RateLimiter = (request: FastifyRequest, by: 'address' | 'token', limit: number) => Promise<void>;

/**
 * Returns a function that counts a request and throws `rate_limited` once it exceeds `limit`. The counts are kept in
 * this replica's memory, in one-minute windows. The plugin treats an IPv6 /64 as one address.
 */
async function createRateLimiter(app: App): Promise<RateLimiter> {
  await app.register(import('@fastify/rate-limit'), { global: false, timeWindow: 60_000 });
  // Limits differ by token, so the plugin only counts, and the limit is applied below.
  const max = Number.MAX_SAFE_INTEGER;
  const counters = {
    address: app.createRateLimit({ max }),
    token: app.createRateLimit({ max, keyGenerator: ({ caller }) => caller.token_id ?? '' }),
  };
  return async (request, by, limit) => {
    const count = await counters[by](request);
    if (count.isAllowed || max - count.remaining <= limit) return;
    const message = `This ${by} may make ${limit} requests a minute. Try again in ${count.ttlInSeconds} s.`;
    throw new ServiceError('rate_limited', message, { retryAfterSeconds: count.ttlInSeconds });
  };
}

/**
 * Returns a function that registers a response, to be closed if its token is revoked or expires while it streams. Each
 * check reads a token from the database once, however many streams use it, so it sees another replica's revocations.
 */
function createStreamWatcher(
  app: App,
  tokens: TokenService,
  log: Logger,
): (caller: Caller, response: ServerResponse) => void {
  const open = new Map<ServerResponse, Caller>();

  async function closeInactive(): Promise<void> {
    const active = new Map<string | undefined, boolean>();
    for (const [response, caller] of open) {
      if (!response.headersSent || response.writableEnded) continue;
      if (!active.has(caller.token_id)) active.set(caller.token_id, await tokens.isActive(caller));
      if (!active.get(caller.token_id)) response.destroy();
    }
  }

  const timer = setInterval(() => {
    closeInactive().catch((err: unknown) => log.warn({ err }, 'Could not check the tokens of open streams'));
  }, STREAM_CHECK_MS).unref();
  app.addHook('onClose', async () => clearInterval(timer));

  return (caller, response) => {
    if (caller.token_id === undefined || response.destroyed) return;
    open.set(response, caller);
    response.once('close', () => open.delete(response));
  };
}
