// Signing in to MCP servers. A person opens a link, is sent to the authorization server, and returns to the callback.
import { createHash, randomBytes } from 'node:crypto';
import { type Owner, ownerKeyOf } from '../auth/caller.js';
import type { Config } from '../config/config.js';
import type { Settings } from '../config/env/environment.js';
import { launchFor, needsSignIn, type SignInServer } from '../config/servers/definition.js';
import { notFound, ServiceError, SignInRequired } from '../errors.js';
import type { LinkRow, SignInRow, SignInStore } from '../store/sign-ins.js';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import type { SignedIn, SignInSource } from '../tools/tool.js';
import { Cipher } from './cipher.js';
import { CLIENT, grantOf, Grants, loadProtocol, placeOf, SERVICE } from './grants.js';
import type { Authorization, OAuthClient } from './protocol.js';

/** How long a link may go unopened, and then how long the person has at the authorization server. */
const LINK_MS = 10 * 60 * 1000;
const TRY_AGAIN = 'To try again, ask for a new link.';

interface SignInDependencies {
  settings: Pick<Settings, 'secretKey' | 'dataDir' | 'serviceBaseUrl' | 'port'>;
  config: Config;
  store: SignInStore;
  secrets: Secrets;
  log: Logger;
}

/** What the authorization server sends back. */
export interface Callback {
  state?: string;
  code?: string;
  iss?: string;
  error?: string;
}

/** A registration holds only for the settings that it was made with. */
interface Registration {
  madeFor: string;
  client: OAuthClient;
}

/** A user's sign-in for which runs may still be waiting. */
interface Unreleased {
  user: Owner;
  server: string;
  at: number;
  /** Whether it has not been deleted or replaced since it was listed. */
  stands(): Promise<boolean>;
  /** To be called once no run can be waiting for it. */
  released(): Promise<unknown>;
}

export class SignIns implements SignInSource {
  /** Where browsers reach the service without `SERVICE_BASE_URL`. Set once the port is known. */
  localUrl: string;
  readonly #cipher: Cipher;
  readonly #grants: Grants;
  /** By a definition's fingerprint: why the service is not signed in, or null if it is. */
  #problems = new Map<string, string | null>();
  #lastLook: Promise<unknown> = Promise.resolve();

  constructor(private readonly dependencies: SignInDependencies) {
    const { settings, store, secrets, log } = dependencies;
    this.localUrl = `http://127.0.0.1:${settings.port}`;
    this.#cipher = new Cipher(settings, secrets);
    this.#grants = new Grants(store, this.#cipher, log);
  }

  signedIn(server: SignInServer, user: Owner | undefined): SignedIn {
    return this.#grants.signedIn(server, server.signIn.per === 'user' && user ? ownerKeyOf(user) : SERVICE);
  }

  problem(server: SignInServer): string | undefined {
    const known = this.#problems.get(server.fingerprint);
    return known === undefined ? new SignInRequired(server).message : (known ?? undefined);
  }

  /** Reads the service's own sign-ins again for `problem`, since any replica may have changed them. */
  look(): Promise<void> {
    const look = this.#lastLook.then(async () => {
      const problems = new Map<string, string | null>();
      for (const server of this.#servers('service')) {
        const problem = await this.#grants.read(server, SERVICE).then(
          () => null,
          (error: unknown) => {
            if (error instanceof ServiceError && error.type === 'mcp_credential_error') return error.message;
            throw error;
          },
        );
        problems.set(server.fingerprint, problem);
      }
      this.#problems = problems;
    });
    this.#lastLook = look.catch(() => {});
    return look;
  }

  /** Returns a link with which a person signs the service in. Throws now what opening it would show. */
  async login(name: string): Promise<{ url: string }> {
    const server = this.#server(name);
    if (server.signIn.per === 'user') {
      const message = `MCP server '${name}' has a sign-in for each user. A user's run asks for it, in \`input_requests\`.`;
      throw new ServiceError('invalid_request', message, { code: 'per_user' });
    }
    await this.#begin(server, SERVICE, 'unused');
    return { url: await this.#newLink(name, SERVICE, null) };
  }

  /** Forgets every sign-in to a server, and the service's registration with its authorization server. */
  async logout(name: string): Promise<void> {
    const { config, store } = this.dependencies;
    // A server that is disabled or broken may still have sign-ins.
    if ((config.current().servers.get(name)?.state ?? 'ready') === 'ready') this.#server(name);
    await store.deleteServer(name);
    await this.look();
  }

  /** Returns the link for one request of a run. It stays the same until it is opened or has expired. */
  async linkFor(user: Owner, server: string, request: string): Promise<string> {
    const owner = ownerKeyOf(user);
    const row = await this.dependencies.store.link({ owner, server, request, step: 'new' });
    const link = row && (await this.#cipher.open<{ key: string }>(row.data, placeOf(row)));
    return link ? this.#linkUrl(link.key) : this.#newLink(server, owner, request);
  }

  /** Uses up a link, and returns the address at the authorization server. After an error the link still works. */
  async open(key: string): Promise<string> {
    const { store } = this.dependencies;
    const link = await store.link({ id: hash(key), step: 'new' });
    if (!link) throw spentLink();
    const server = this.#server(link.server);
    const state = randomKey();
    const { url, authorization } = await this.#begin(server, link.owner, state);
    const data = await this.#cipher.seal({ ...authorization, url: server.launch.url }, placeOf(link));
    const change = { id: hash(state), step: 'opened', data, expires_at: Date.now() + LINK_MS } as const;
    if (!(await store.advance(link, change))) throw spentLink();
    return url;
  }

  /** Stores the tokens of a sign-in, and returns the server's name. Whatever the outcome, `state` is used up. */
  async finish({ state = '', code, iss, error }: Callback): Promise<string> {
    const { store, log } = this.dependencies;
    const link = await store.link({ id: hash(state), step: 'opened' });
    const begun = link && (await this.#cipher.open<Authorization & { url: string }>(link.data, placeOf(link)));
    if (!link || !begun || !(await store.advance(link, { step: 'returned' }))) throw spentLink();
    const server = this.#server(link.server);
    if (begun.url !== server.launch.url) throw spentLink();
    const { errorCode, exchangeCode, Refusal } = await loadProtocol();
    if (error !== undefined || !code) {
      const isFromIssuer = iss === undefined || iss === begun.client.issuer;
      const cause = isFromIssuer && errorCode(error) ? ` (${error})` : '';
      const message = `Access to '${server.name}' was not granted${cause}. ${TRY_AGAIN}`;
      throw new ServiceError('invalid_request', message, { code: 'not_granted' });
    }
    const tokens = await exchangeCode(server, begun, { code, iss }).catch(async (thrown: unknown) => {
      if (thrown instanceof Refusal && thrown.code === 'invalid_client') await this.#grants.forgetClient(server);
      if (!(thrown instanceof ServiceError)) throw thrown;
      thrown.message += ` ${TRY_AGAIN}`;
      if (thrown.details.transient) throw thrown;
      throw new ServiceError('invalid_request', thrown.message, { code: 'not_granted' });
    });
    const row = await this.#row(link, grantOf(begun, tokens));
    if (!(await store.put({ ...row, unreleased: link.owner === SERVICE ? 0 : 1 }, link.id))) throw spentLink();
    log.info({ server: server.name, per: server.signIn.per }, 'Signed in to a tool server');
    await this.look();
    return server.name;
  }

  async unreleased(): Promise<Unreleased[]> {
    const { store } = this.dependencies;
    const rows = this.#servers('user').length > 0 ? await store.unreleased() : [];
    return rows.map((row) => ({
      user: ownerOf(row.owner),
      server: row.server,
      at: row.signed_in_at,
      stands: async () => (await store.read(row))?.signed_in_at === row.signed_in_at,
      released: () => store.update(row, { unreleased: 0 }),
    }));
  }

  close(): Promise<void> {
    return this.#grants.settled();
  }

  async #begin(
    server: SignInServer,
    owner: string,
    state: string,
  ): Promise<{ url: string; authorization: Authorization }> {
    const { store } = this.dependencies;
    const { beginAuthorization, computeScopeUnion } = await loadProtocol();
    const redirectUri = `${this.#baseUrl}/oauth/callback`;
    const madeFor = JSON.stringify([server.launch.url, server.signIn.client_id ?? redirectUri]);
    const key = { owner: CLIENT, server: server.name };
    const row = await store.read(key);
    const registration = row && (await this.#cipher.open<Registration>(row.data, placeOf(key)));
    // An authorization server that has dropped a registration tells only the person, who then never returns.
    const isInDoubt =
      server.signIn.client_id === undefined && (await store.link({ owner, server: server.name, step: 'opened' }));
    const known = registration?.madeFor === madeFor && !isInDoubt ? registration.client : undefined;
    const last = await this.#grants.read(server, owner).catch(() => undefined);
    const extraScope = last?.row.wanted_scope ? computeScopeUnion(last.grant.scope, last.row.wanted_scope) : undefined;
    const launch = launchFor(server.launch, ownerOf(owner)) as SignInServer['launch'];
    const begun = await beginAuthorization(server, { launch, redirectUri, state, extraScope, known });
    const { client } = begun.authorization;
    if (client.client_id !== known?.client_id || client.issuer !== known.issuer) {
      await store.put(await this.#row(key, { madeFor, client } satisfies Registration));
    }
    return begun;
  }

  async #row({ owner, server }: Pick<LinkRow, 'owner' | 'server'>, value: object): Promise<SignInRow> {
    const data = await this.#cipher.seal(value, placeOf({ owner, server }));
    return { owner, server, data, signed_in_at: Date.now(), wanted_scope: null, refreshing_until: 0, unreleased: 0 };
  }

  async #newLink(server: string, owner: string, request: string | null): Promise<string> {
    const key = randomKey();
    const data = await this.#cipher.seal({ key }, placeOf({ owner, server }));
    const expires_at = Date.now() + LINK_MS;
    await this.dependencies.store.addLink({ id: hash(key), owner, server, request, step: 'new', data, expires_at });
    return this.#linkUrl(key);
  }

  /** The key is in the query, which is never logged. */
  #linkUrl(key: string): string {
    return `${this.#baseUrl}/oauth/start?key=${key}`;
  }

  get #baseUrl(): string {
    return this.dependencies.settings.serviceBaseUrl ?? this.localUrl;
  }

  #servers(per: 'service' | 'user'): SignInServer[] {
    return [...this.dependencies.config.current().servers.values()].flatMap((entry) =>
      entry.state === 'ready' && needsSignIn(entry.definition) && entry.definition.signIn.per === per
        ? entry.definition
        : [],
    );
  }

  #server(name: string): SignInServer {
    const snapshot = this.dependencies.config.current();
    if (!snapshot.servers.has(name) && !snapshot.inProcess.includes(name)) throw notFound('MCP server', name);
    const server = snapshot.servers.has(name) && snapshot.server(name);
    if (server && needsSignIn(server)) return server;
    const message = `MCP server '${name}' has no sign-in. For one, set its oauth.flow to authorization_code.`;
    throw new ServiceError('invalid_request', message, { code: 'no_sign_in' });
  }
}

function ownerOf(key: string): Owner {
  const [name = '', user] = key.split('\n');
  return { name, user };
}

function spentLink(): ServiceError {
  const message = 'This sign-in link has been used, or is more than 10 minutes old. Ask for a new one.';
  return new ServiceError('invalid_request', message, { code: 'link_expired' });
}

function randomKey(): string {
  return randomBytes(32).toString('base64url');
}

function hash(key: string): string {
  return createHash('sha256').update(key).digest('base64url');
}
