// The connection pools for all outgoing HTTP. Every service in the process shares them, so none of them closes the
// pools: a caller ends its own requests with a signal, and an idle connection does not keep the process alive.
import type { Agent, Dispatcher } from 'undici';

type RequestOptions = Omit<Dispatcher.RequestOptions, 'origin' | 'path'> & {
  /**
   * Whether the proxy variables apply. If it is unset, Node's global dispatcher decides. That one connects directly,
   * unless the operator has set `NODE_USE_ENV_PROXY` or the host program has replaced it.
   */
  useProxy?: boolean;
};

const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])$/;

const connectErrors = new WeakSet<Error>();
let direct: Promise<Dispatcher> | undefined;
let proxied: Promise<Dispatcher> | undefined;

/** Sends one request. Unlike `fetch`, it follows no redirect, unpacks no compression and blocks no port. */
export async function httpRequest(
  url: URL,
  { useProxy, ...options }: RequestOptions,
): Promise<Dispatcher.ResponseData> {
  const dispatcher =
    useProxy === undefined ? (await import('undici')).getGlobalDispatcher() : await dispatcherFor(url, useProxy);
  return dispatcher.request({ ...requestTarget(url), ...options });
}

/**
 * Returns the dispatcher for a URL. It honours `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, except for loopback
 * addresses, which no proxy can reach.
 */
export function dispatcherFor({ hostname }: URL, useProxy = true): Promise<Dispatcher> {
  if (!useProxy || LOOPBACK.test(hostname)) return (direct ??= createDispatcher(false));
  return (proxied ??= createDispatcher(true));
}

/** Callers set their own time limits. undici's defaults would cut off a slow model or tool after five minutes. */
export function requestTarget({ origin, pathname, search }: URL): Omit<Dispatcher.DispatchOptions, 'method'> {
  return { origin, path: pathname + search, headersTimeout: 0, bodyTimeout: 0 };
}

/** Whether a direct request failed in DNS, TCP or TLS, which proves that none of it was sent. */
export function isConnectError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && connectErrors.has(error);
}

async function createDispatcher(useProxy: boolean): Promise<Dispatcher> {
  // undici takes a tenth of a second to load, which a service that makes no HTTP request never needs to spend.
  const undici = await import('undici');
  const connector = undici.buildConnector({});
  const connect: Agent.Options['connect'] = (options, callback) =>
    connector(options, (...outcome) => {
      if (outcome[0]) connectErrors.add(outcome[0]);
      callback(...outcome);
    });
  // Most proxies allow a tunnel only to port 443, so plain HTTP is forwarded instead.
  return useProxy ? new undici.EnvHttpProxyAgent({ connect, proxyTunnel: false }) : new undici.Agent({ connect });
}
