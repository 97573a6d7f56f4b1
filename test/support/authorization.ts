// An authorization server that we did not write, oidc-provider, and an MCP server that accepts only its tokens.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type Adapter, type AdapterPayload, type ClientMetadata, Provider } from 'oidc-provider';
import { CookieJar } from 'tough-cookie';
import { onTestFinished } from 'vitest';

const SCOPES = ['read', 'pay'];
const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

const CONSENT_PAGE = `<!doctype html><title>Sign in</title><link rel="icon" href="data:,"><form method="post">
<label>Account <input name="account"></label><button>Allow</button><button name="deny" value="1">Deny</button></form>`;

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** It rotates refresh tokens, and revokes the whole grant if one is used twice. */
export async function startAuthorizationServer(clients: ClientMetadata[] = []) {
  const records = new Map<string, AdapterPayload>();
  const forget = (isMeant: (record: AdapterPayload) => boolean) => {
    for (const [key, record] of records) if (isMeant(record)) records.delete(key);
  };
  const url = await listen(async (request, response) => {
    await server.before(request, response);
    if (response.writableEnded) return;
    if (server.down) return void response.writeHead(503).end();
    await (request.url!.startsWith('/interaction/') ? interact(request, response) : handle(request, response));
  });
  const provider = new Provider(url, {
    clients,
    // The provider's own adapter is shared by all of its instances.
    adapter: (kind): Adapter => ({
      upsert: async (id, payload) => void records.set(`${kind} ${id}`, payload),
      find: async (id) => records.get(`${kind} ${id}`),
      findByUid: async (uid) => [...records.values()].find((record) => record.uid === uid),
      findByUserCode: async () => undefined,
      consume: async (id) => void (records.get(`${kind} ${id}`)!.consumed = Math.floor(Date.now() / 1000)),
      destroy: async (id) => void records.delete(`${kind} ${id}`),
      revokeByGrantId: async (id) => forget((record) => record.grantId === id),
    }),
    jwks: { keys: [KEY] },
    cookies: { keys: ['a key for these tests'] },
    scopes: ['openid', 'offline_access', ...SCOPES],
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    clockTolerance: 0,
    ttl: { AccessToken: () => server.tokenSeconds, RefreshToken: 3600, Grant: 3600, Interaction: 600, Session: 3600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_context, audience) => ({ audience, scope: SCOPES.join(' ') }),
      },
    },
  });
  const handle = provider.callback();
  provider.on('access_token.saved', ({ jti }) => server.tokens.push(jti));
  provider.on('refresh_token.saved', ({ jti }) => server.tokens.push(jti));
  provider.on('grant.success', ({ oidc }) => server.grants.push(String(oidc.params!.grant_type)));
  provider.on('grant.error', (_context, { error }) => server.grants.push(error));

  async function interact(request: IncomingMessage, response: ServerResponse) {
    const { params } = await provider.interactionDetails(request, response);
    if (request.method === 'GET') return void response.setHeader('content-type', 'text/html').end(CONSENT_PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.has('deny')) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const accountId = form.get('account')!;
    const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
    grant.addOIDCScope(String(params.scope));
    grant.addResourceScope(String(params.resource), String(params.scope));
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }

  const server = {
    url,
    provider,
    down: false,
    tokenSeconds: 3600,
    /** Awaited before each request is answered. It may answer in the provider's place. */
    before: (_request: IncomingMessage, _response: ServerResponse): unknown => undefined,
    /** Every access token and refresh token that it has issued. */
    tokens: [] as string[],
    /** For each request to its token endpoint, the grant type, or the error. */
    grants: [] as string[],
    dropRegistrations: () => forget((record) => 'redirect_uris' in record),
    expireAccessTokens: () => forget(({ kind }) => kind === 'AccessToken'),
    revokeGrants: () => forget(({ kind }) => kind === 'Grant' || kind === 'AccessToken'),
  };
  return server;
}

type AuthorizationServer = Awaited<ReturnType<typeof startAuthorizationServer>>;

/** `whoami` and `echo` need the scope `read`, and `pay` needs `pay`. `echo` shows the token that it was called with. */
export async function startProtectedServer(authority: AuthorizationServer) {
  const origin = await listen(async (request, response) => {
    const send = (body: object) => response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    const refuse = (status: number, error: string, scope: string) => {
      const challenge = `Bearer error="${error}", scope="${scope}", resource_metadata="${origin}/metadata"`;
      response.writeHead(status, { 'www-authenticate': challenge }).end();
    };
    if (request.url === '/metadata')
      return send({ resource: server.url, authorization_servers: [server.authority.url] });
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    const bearer = request.headers.authorization?.replace('Bearer ', '');
    if (bearer) server.received.push(bearer);
    await server.before(method);
    const token = bearer && !server.refusesAll && (await server.authority.provider.AccessToken.find(bearer));
    if (!token || token.aud !== server.url) return refuse(401, 'invalid_token', 'read');
    if (params?.name === 'pay' && !token.scopes.has('pay')) return refuse(403, 'insufficient_scope', 'pay');
    if (id === undefined) return response.writeHead(202).end();
    if (method === 'tools/call') server.calls.push(`${params.name} by ${token.accountId}`);
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'crm', version: '1' },
      },
      'tools/list': { tools: ['whoami', 'echo', 'pay'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
      'tools/call': { content: [{ type: 'text', text: params?.name === 'echo' ? `Got ${bearer}` : token.accountId }] },
    };
    const result = results[method];
    return send({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32_601, message: 'Unknown' } }) });
  });
  const server = {
    url: `${origin}/mcp`,
    authority,
    refusesAll: false,
    /** Awaited before a request's token is checked. */
    before: (_method: string): unknown => undefined,
    /** The token of each request that had one. */
    received: [] as string[],
    calls: [] as string[],
  };
  return server;
}

/** Opens a link as a browser would, answers the consent page, and returns the address that it is sent back to. */
export async function consent(link: string, form: Record<string, string>) {
  const jar = new CookieJar();
  let url = new URL(link);
  while (url.pathname !== '/oauth/callback') {
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie: await jar.getCookieString(url.href) },
      ...(url.pathname.startsWith('/interaction/') && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const cookie of response.headers.getSetCookie()) await jar.setCookie(cookie, url.href);
    const location = response.headers.get('location');
    if (!location) throw new Error(`${url.pathname} answered ${response.status}: ${await response.text()}`);
    url = new URL(location, url);
  }
  return url;
}

export async function signIn(link: string, account: string) {
  const response = await fetch(await consent(link, { account }));
  if (!response.ok) throw new Error(await response.text());
}
