// An open service trusts whoever reaches it, and any web page can make its visitor's browser do so: directly, which
// shows in Origin, or by pointing its own name at this machine (DNS rebinding), which shows in Host.
import type { IncomingMessage } from 'node:http';
import type { Settings } from '../../config/env/environment.js';
import { ServiceError } from '../../errors.js';
import { matchesGlob } from '../../lib/glob.js';

type GuardSettings = Pick<Settings, 'allowedHosts' | 'corsOrigins' | 'debug' | 'serviceBaseUrl' | 'host'>;

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;

/** Returns a check that throws `forbidden` for a request with a foreign Host or Origin. */
export function foreignRequestGuard(settings: GuardSettings): (request: IncomingMessage) => void {
  const named = settings.allowedHosts.map((host) => host.toLowerCase());
  if (settings.serviceBaseUrl) named.push(new URL(settings.serviceBaseUrl).host);
  const anyOrigin = allowsAnyOrigin(settings);
  const bound = bracketed(settings.host.toLowerCase());

  function isOwnHost(host: string, localAddress = ''): boolean {
    const name = withoutPort(host);
    if (LOOPBACK.test(name) || name === bound || name === bracketed(localAddress.replace(/^::ffff:/, ''))) return true;
    return isAmong(named, host);
  }

  // A proxy may rewrite Host, so a page on a listed host is ours too. A lone `*` lists no site in particular.
  const ownSites = named.filter((pattern) => pattern !== '*');
  function isOwnOrigin(origin: string, host: string): boolean {
    if (anyOrigin || settings.corsOrigins.includes(origin)) return true;
    const site = /^https?:\/\/(.+)$/.exec(origin.toLowerCase())?.[1];
    return site !== undefined && (site === host || isAmong(ownSites, site));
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

export function allowsAnyOrigin({ debug, corsOrigins }: Pick<Settings, 'debug' | 'corsOrigins'>): boolean {
  return debug || corsOrigins.includes('*');
}

function isAmong(patterns: readonly string[], host: string): boolean {
  return patterns.some((pattern) => matchesGlob(pattern, host) || matchesGlob(pattern, withoutPort(host)));
}

function withoutPort(host: string): string {
  return host.replace(/:\d+$/, '');
}

/** An address as it is written in a URL. */
export function bracketed(address: string): string {
  return address.includes(':') ? `[${address}]` : address;
}
