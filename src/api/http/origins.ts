// Decides which web pages may call the service: CORS, and the Host and Origin checks of open mode.
import type { IncomingMessage } from 'node:http';
import type { Settings } from '../../config/env/environment.js';
import { ServiceError } from '../../errors.js';
import { matchesGlob } from '../../lib/glob.js';
import type { App } from './route.js';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;

const EXPOSED_HEADERS = [
  'etag',
  'location',
  'mcp-session-id',
  'retry-after',
  'www-authenticate',
  'x-ignored-filters',
  'x-ranker',
  'x-request-id',
  'x-run-id',
  'x-should-retry',
  'x-vercel-ai-ui-message-stream',
];

export async function addOriginChecks(app: App, settings: Settings): Promise<void> {
  if (!settings.adminToken) {
    const rejectForeign = foreignRequestCheck(settings);
    app.addHook('onRequest', (request, _reply, next) => {
      if (!request.routeOptions.config?.anyHost) rejectForeign(request.raw);
      next();
    });
  }
  if (settings.debug || settings.corsOrigins.length > 0) {
    await app.register(import('@fastify/cors'), {
      origin: allowsAnyOrigin(settings) ? '*' : settings.corsOrigins,
      methods: ['GET', 'HEAD', 'POST', 'PUT', 'DELETE'],
      exposedHeaders: EXPOSED_HEADERS,
      strictPreflight: false,
      maxAge: 600,
    });
  }
}

/**
 * Returns a check that throws `forbidden` for a foreign Host or Origin. An open service trusts anyone who can reach it,
 * and any web page can make a visitor's browser do so. A direct request shows in Origin. A page that points its own
 * domain at this machine (DNS rebinding) shows in Host.
 */
function foreignRequestCheck(settings: Settings): (request: IncomingMessage) => void {
  const allowedHosts = settings.allowedHosts.map((host) => host.toLowerCase());
  if (settings.serviceBaseUrl) allowedHosts.push(new URL(settings.serviceBaseUrl).host);
  const anyOrigin = allowsAnyOrigin(settings);
  const bound = bracketed(settings.host.toLowerCase());

  function isOwnHost(host: string, localAddress = ''): boolean {
    const name = withoutPort(host);
    if (LOOPBACK.test(name) || name === bound || name === bracketed(localAddress.replace(/^::ffff:/, ''))) return true;
    return matchesAny(allowedHosts, host);
  }

  // A proxy may rewrite Host, so a page on an allowed host counts as ours too. A lone `*` does not name a host.
  const ownSites = allowedHosts.filter((pattern) => pattern !== '*');
  function isOwnOrigin(origin: string, host: string): boolean {
    if (anyOrigin || settings.corsOrigins.includes(origin)) return true;
    const site = /^https?:\/\/(.+)$/.exec(origin.toLowerCase())?.[1];
    return site !== undefined && (site === host || matchesAny(ownSites, site));
  }

  return ({ headers, socket }) => {
    const host = headers.host?.toLowerCase() ?? '';
    if (!isOwnHost(host, socket.localAddress)) {
      const message = `Host '${host}' is not allowed. Add it to ALLOWED_HOSTS, or set ADMIN_TOKEN.`;
      throw new ServiceError('forbidden', message, { code: 'foreign_host' });
    }
    if (headers.origin !== undefined && !isOwnOrigin(headers.origin, host)) {
      const message = `Origin '${headers.origin}' is not allowed. Add it to CORS_ORIGINS.`;
      throw new ServiceError('forbidden', message, { code: 'foreign_origin' });
    }
  };
}

function allowsAnyOrigin({ debug, corsOrigins }: Settings): boolean {
  return debug || corsOrigins.includes('*');
}

function matchesAny(patterns: readonly string[], host: string): boolean {
  return patterns.some((pattern) => matchesGlob(pattern, host) || matchesGlob(pattern, withoutPort(host)));
}

function withoutPort(host: string): string {
  return host.replace(/:\d+$/, '');
}

/** Puts an IPv6 address in brackets, as a URL requires. */
export function bracketed(address: string): string {
  return address.includes(':') ? `[${address}]` : address;
}
