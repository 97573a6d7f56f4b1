// The requests of the authorization code flow. The MCP client makes them, and nothing here is stored.
import {
  assertSecureTokenEndpoint,
  auth,
  computeScopeUnion,
  discoverOAuthProtectedResourceMetadata,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type FetchLike,
  isStrictScopeSuperset,
  OAuthClientFlowError,
  type OAuthClientInformationMixed,
  type OAuthDiscoveryState,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import type { SignInServer } from '../config/servers/definition.js';
import { MCPIntegrationError, messageOf } from '../errors.js';
import { isJsonObject } from '../schemas/json.js';
import { sanitize } from '../tools/mcp/errors.js';
import { remoteFetch } from '../tools/mcp/remote-fetch.js';

export { computeScopeUnion, extractWWWAuthenticateParams, isStrictScopeSuperset };

/** For all the requests of one step. It is long, because giving up on a refresh may lose a rotating token. */
export const STEP_MS = 30_000;

/** This service as a client of one authorization server. */
export type OAuthClient = OAuthClientInformationMixed & { issuer?: string; scope?: string };

/** Where a sign-in was made, and so the only place that its code and refresh token are sent. */
export interface Authority {
  discovery: OAuthDiscoveryState;
  client: OAuthClient;
  resource?: string;
}

export interface Authorization extends Authority {
  redirectUri: string;
  codeVerifier: string;
  scope?: string;
}

interface AuthorizationOptions {
  /** The URL and headers with which this owner reaches the server. */
  launch: SignInServer['launch'];
  redirectUri: string;
  state: string;
  /** The scopes that the owner has, or has been found to lack. */
  extraScope: string | undefined;
  /** The client of an earlier sign-in. */
  known: OAuthClient | undefined;
}

type TokenOptions = Omit<Parameters<typeof refreshAuthorization>[1], 'refreshToken'>;

/** The authorization server has refused a code or a refresh token. `code` is its OAuth error. */
export class Refusal extends MCPIntegrationError {
  constructor(
    server: string,
    readonly code: string,
  ) {
    const advice = code === 'invalid_client' ? ' Check client_id and client_secret in its oauth settings.' : '';
    const message = `The authorization server of MCP server '${server}' refused the request (${code}).${advice}`;
    super(server, message, 'mcp_credential_error');
  }
}

/** A `TypeError`, as from `fetch`. The MCP client takes any other failure of discovery to mean that there is no metadata. */
class Outage extends TypeError {}

/** Finds the authorization server, registers there if need be, and returns the address that the person is sent to. */
export async function beginAuthorization(
  { name, signIn }: SignInServer,
  { launch, redirectUri, state, extraScope, known }: AuthorizationOptions,
): Promise<{ url: string; authorization: Authorization }> {
  const fetchFn = stepFetch();
  const { client_id, client_secret } = signIn;
  const made: Partial<Authorization> & { url?: URL } = {};
  try {
    const challenge = await challengeOf(launch, fetchFn);
    const scope = computeScopeUnion(signIn.scope ?? challenge.scope, extraScope);
    // A registration is limited to the scopes that it named.
    const isTooNarrow = known?.scope !== undefined && isStrictScopeSuperset(scope, known.scope);
    const hasExpired = (known?.client_secret_expires_at || Infinity) * 1000 < Date.now();
    made.client = isTooNarrow || hasExpired ? undefined : known;
    await auth(
      {
        redirectUrl: redirectUri,
        clientMetadata: {
          client_name: 'agent-runner',
          redirect_uris: [redirectUri],
          grant_types: ['authorization_code', 'refresh_token'],
          response_types: ['code'],
        },
        sdkLogger: {},
        state: () => state,
        clientInformation(context) {
          if (client_id === undefined) return made.client;
          if (known && known.issuer !== context?.issuer) {
            throw new Error(
              `its authorization server is now ${context?.issuer}, and client_id belongs to ${known.issuer}. Change client_id, or sign out to accept the new one.`,
            );
          }
          return { client_id, client_secret };
        },
        saveClientInformation: (client) => void (made.client = client),
        saveDiscoveryState: (discovery) => void (made.discovery = discovery),
        saveResourceUrl: (resource) => void (made.resource = resource),
        saveCodeVerifier: (verifier) => void (made.codeVerifier = verifier),
        redirectToAuthorization: (url) => void (made.url = url),
        // These are for the later steps, which other requests make.
        tokens: () => undefined,
        saveTokens() {},
        codeVerifier: () => '',
      },
      { serverUrl: launch.url, resourceMetadataUrl: challenge.resourceMetadataUrl, scope, fetchFn },
    );
    const { url, ...rest } = made as Required<typeof made>;
    requireSecure(url, rest.discovery, client_id !== undefined);
    return {
      url: url.href,
      authorization: { ...rest, redirectUri, scope: url.searchParams.get('scope') ?? undefined },
    };
  } catch (error) {
    if (error instanceof Outage) throw unavailable(name, error.message);
    const cause = sanitize(messageOf(error), (text) => text);
    const advice = /registration/i.test(cause) ? ' Register this service there, and set oauth.client_id.' : '';
    const message = `The sign-in to MCP server '${name}' cannot start: ${cause}${advice}`;
    throw new MCPIntegrationError(name, message, 'mcp_credential_error');
  }
}

export function exchangeCode(
  server: SignInServer,
  authorization: Authorization,
  { code, iss }: { code: string; iss?: string },
): Promise<OAuthTokens> {
  const { codeVerifier, redirectUri } = authorization;
  return requestTokens(server, authorization, (url, options) =>
    exchangeAuthorization(url, { ...options, authorizationCode: code, iss, codeVerifier, redirectUri }),
  );
}

export function refreshTokens(server: SignInServer, authority: Authority, refreshToken: string): Promise<OAuthTokens> {
  return requestTokens(server, authority, (url, options) => refreshAuthorization(url, { ...options, refreshToken }));
}

/** Whether the MCP server is known to have moved to another authorization server. */
export async function hasMoved({ launch }: SignInServer, { discovery }: Authority): Promise<boolean> {
  const { resourceMetadataUrl, authorizationServerUrl } = discovery;
  const found = await discoverOAuthProtectedResourceMetadata(launch.url, { resourceMetadataUrl }, stepFetch()).catch(
    () => undefined,
  );
  const servers = found?.authorization_servers ?? [];
  return servers.length > 0 && !servers.includes(authorizationServerUrl);
}

/** A server names its metadata and scopes when it refuses a request that has no token. */
async function challengeOf(
  { url, headers }: SignInServer['launch'],
  fetchFn: FetchLike,
): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchFn(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'tools/list' }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** An error from here never quotes the reply, which may hold a token. */
async function requestTokens(
  { name, signIn }: SignInServer,
  { discovery, client, resource }: Authority,
  request: (url: string, options: TokenOptions) => Promise<OAuthTokens>,
): Promise<OAuthTokens> {
  const fetch = stepFetch();
  let reply: Response | undefined;
  try {
    return await request(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      // A configured secret may have been rotated since the sign-in.
      clientInformation: signIn.client_id === undefined ? client : { ...client, client_secret: signIn.client_secret },
      resource,
      fetchFn: async (url, init) => {
        const response = await fetch(url, init);
        reply = response.clone();
        return response;
      },
    });
  } catch (error) {
    if (error instanceof Outage) throw unavailable(name, error.message);
    if (error instanceof OAuthClientFlowError) {
      const message = `The sign-in to MCP server '${name}' was stopped: ${sanitize(error.message, (text) => text)}`;
      throw new MCPIntegrationError(name, message, 'mcp_credential_error');
    }
    const code = reply && (await refusalIn(reply));
    throw code ? new Refusal(name, code) : unavailable(name, 'its token endpoint gave no usable answer.');
  }
}

/**
 * Returns the OAuth error, if the reply is a refusal and not an outage. Servers word a refusal in many ways, and a
 * gateway in front of one that is down may send an `error` of its own, so the status counts for most.
 */
async function refusalIn(reply: Response): Promise<string | undefined> {
  const body: unknown = await reply.json().catch(() => undefined);
  if (!isJsonObject(body) || body.error === 'server_error' || body.error === 'temporarily_unavailable')
    return undefined;
  const code = errorCode(body.error);
  if (reply.status === 400 || reply.status === 401) return code ?? 'invalid_grant';
  return reply.ok || code === 'invalid_grant' ? code : undefined;
}

/** Others choose this text, so it is shown only if it looks like an OAuth error code. */
export function errorCode(text: unknown): string | undefined {
  return typeof text === 'string' && /^[a-z_]{1,40}$/.test(text) ? text : undefined;
}

/** The MCP client lets a person sign in before it checks the token endpoint, and takes PKCE for granted. */
function requireSecure(
  url: URL,
  { authorizationServerMetadata: metadata }: OAuthDiscoveryState,
  isConfigured: boolean,
): void {
  for (const endpoint of [url.origin, metadata?.token_endpoint ?? url.origin]) {
    try {
      assertSecureTokenEndpoint(endpoint);
    } catch {
      throw new Error(`its authorization server must use HTTPS, and ${endpoint} does not.`);
    }
  }
  // Some large providers support PKCE without saying so. Whoever registers a client by hand can check that.
  if (metadata && !metadata.code_challenge_methods_supported && !isConfigured) {
    throw new Error(
      'its authorization server does not say that it supports PKCE. If it does, register this service there, and set oauth.client_id.',
    );
  }
}

function unavailable(server: string, cause: string): MCPIntegrationError {
  return new MCPIntegrationError(server, `Sign-in to MCP server '${server}' is unavailable for now: ${cause}`);
}

function stepFetch(): FetchLike {
  const signal = AbortSignal.timeout(STEP_MS);
  return async (url, init) => {
    const { host } = new URL(url);
    const response = await remoteFetch(url, { ...init, signal }).catch(() => {
      throw new Outage(`${host} did not answer.`);
    });
    if (response.status < 500 && response.status !== 429) return response;
    throw new Outage(`${host} answered HTTP ${response.status}.`);
  };
}
