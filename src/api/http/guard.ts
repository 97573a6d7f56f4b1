// Decides who a request comes from and whether it may go on, before its body is read.
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../auth/tokens.js';
import { allowsAnyOrigin, foreignRequestGuard } from './foreign-request.js';
import { ServiceError } from '../../errors.js';
import { type Caller, mayUse, OPEN_CALLER } from '../../auth/caller.js';
import { noSuchRoute } from './failures.js';
import { lapsedStreamCloser } from './lapsed-streams.js';
import { createRateLimits } from './rate-limits.js';
import type { AccessRule, App, AppParts } from './route.js';

/** Someone without a token. */
const STRANGER: Caller = { ...OPEN_CALLER, admin: false, agents: [], tenants: [], external_agents: [], approve: false };

const EXPOSED_HEADERS = [
  'location',
  'mcp-session-id',
  'retry-after',
  'www-authenticate',
  'x-ignored-filters',
  'x-ranker',
  'x-request-id',
  'x-run-id',
  'x-should-retry',
];

export async function guardRoutes(app: App, parts: AppParts): Promise<void> {
  const { settings, sales } = parts;
  if (!settings.adminToken) {
    const refuseForeign = foreignRequestGuard(settings);
    app.addHook('onRequest', (request, _reply, next) => {
      refuseForeign(request.raw);
      next();
    });
  }
  // A browser sends no token with its preflight, so CORS comes before the token check.
  if (settings.debug || settings.corsOrigins.length > 0) {
    await app.register(import('@fastify/cors'), {
      origin: allowsAnyOrigin(settings) ? '*' : settings.corsOrigins,
      methods: ['GET', 'HEAD', 'POST', 'DELETE'],
      exposedHeaders: EXPOSED_HEADERS,
      strictPreflight: false,
      maxAge: 600,
    });
  }

  const admit = settings.adminToken ? await tokenCheck(app, parts) : undefined;
  app.addHook('onRequest', async (request, reply) => {
    // Which routes exist is no secret. An MCP client at a public tenant tries a GET, and takes only 405 for a no.
    if (request.is404) throw noSuchRoute(request, reply);
    const { access = 'token' } = request.routeOptions.config;
    const rule = typeof access === 'function' ? access(request) : access;
    request.caller = admit ? await admit(rule, request, reply) : OPEN_CALLER;
    if (rule === 'tenant') sales.requireTenant(request.caller, tenantOf(request));
  });
}

type Admit = (rule: AccessRule, request: FastifyRequest, reply: FastifyReply) => Promise<Caller>;

async function tokenCheck(app: App, { settings, tokens, sales, log }: AppParts): Promise<Admit> {
  const limits = await createRateLimits(app, settings.publicRateLimitPerMinute);
  const closeWhenLapsed = lapsedStreamCloser(app, tokens, log);

  /** A token that does not open a public tenant is no worse than none: buyers send their own to every seller. */
  async function identifyAtPublicTenant(request: FastifyRequest): Promise<Identity> {
    const slug = tenantOf(request);
    const bearer = bearerOf(request);
    const known = bearer ? await tokens.authenticate(bearer).catch(unlessUnauthorized) : undefined;
    if (known && mayUse(known.caller, 'tenants', slug)) return known;
    if (!known?.internal) await limits.countAddress(request);
    return { caller: { ...STRANGER, tenants: [slug] } };
  }

  return async (rule, request, reply) => {
    if (rule === 'public') return STRANGER;
    const isPublic = rule === 'tenant' && sales.isPublic(tenantOf(request));
    const identity = await (isPublic ? identifyAtPublicTenant(request) : tokens.authenticate(bearerOf(request)));
    const { caller, internal, rateLimitPerMinute } = identity;
    request.caller = caller;
    if (internal && rule !== 'tenant') {
      throw new ServiceError('unauthorized', "The orchestrator's pass is for ranking only. Send a token.");
    }
    if (rateLimitPerMinute !== undefined) await limits.countToken(request, rateLimitPerMinute);
    if (rule === 'admin' && !caller.admin) {
      throw new ServiceError('forbidden', 'This route is for the admin. Send ADMIN_TOKEN as the bearer token.');
    }
    closeWhenLapsed(caller, reply.raw);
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
  return (params as { tenant: string }).tenant;
}
