// The tokens that sign-ins have produced: reading them, refreshing them, and sending requests with them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { OAuthTokens } from '@modelcontextprotocol/client';
import type { SignInServer } from '../config/servers/definition.js';
import { MCPIntegrationError, SignInRequired } from '../errors.js';
import { timerMs, unlessAborted } from '../lib/timers.js';
import { StorageError } from '../store/backend.js';
import type { SignInKey, SignInRow, SignInStore } from '../store/sign-ins.js';
import type { Logger } from '../telemetry/logger.js';
import { Secrets } from '../telemetry/secrets.js';
import type { SignedIn } from '../tools/tool.js';
import type { Cipher } from './cipher.js';
import type { Authority } from './protocol.js';

/** The MCP client is slow to import. */
export const loadProtocol = (): Promise<typeof import('./protocol.js')> => import('./protocol.js');

/** The owners of a server's rows that are not a user's: the service's own sign-in, and its registration as a client. */
export const SERVICE = '';
export const CLIENT = '\tclient';

const REFRESH_EARLY_MS = 30_000;
/** After a refresh's own time limit, how long its process has to store the result before another may try. */
const STORE_MS = 10_000;
const POLL_MS = 100;
const REDACTED_TOKENS = 8;

export interface Grant extends Authority {
  /** The MCP server that the tokens were issued for. */
  url: string;
  access_token: string;
  refresh_token?: string;
  refresh_at?: number;
  scope?: string;
}

interface Stored {
  row: SignInRow;
  grant: Grant;
}

export function placeOf({ owner, server }: SignInKey): string {
  return `${server}\n${owner}`;
}

export function grantOf(before: Omit<Grant, 'access_token'>, tokens: OAuthTokens): Grant {
  const { url, discovery, client, resource } = before;
  const { access_token, refresh_token, expires_in, scope = before.scope } = tokens;
  const lifeMs = (expires_in ?? 0) * 1000;
  const refresh_at = lifeMs > 0 ? Date.now() + lifeMs - Math.min(REFRESH_EARLY_MS, lifeMs / 10) : undefined;
  return { url, discovery, client, resource, access_token, refresh_token, refresh_at, scope };
}

export class Grants {
  readonly #refreshing = new Map<string, Promise<void>>();

  constructor(
    private readonly store: SignInStore,
    private readonly cipher: Cipher,
    private readonly log: Logger,
  ) {}

  /** Throws `SignInRequired` unless the owner has tokens for the server as it is configured now. */
  async read(server: SignInServer, owner: string): Promise<Stored> {
    const row = await this.store.read({ owner, server: server.name });
    if (!row) throw new SignInRequired(server);
    const grant = await this.cipher.open<Grant>(row.data, placeOf(row));
    const { client_id = grant?.client.client_id } = server.signIn;
    if (grant?.url === server.launch.url && grant.client.client_id === client_id) return { row, grant };
    const cause = grant
      ? 'Its url or client_id has changed since the last one.'
      : 'The last one is stored under another SECRET_KEY or key file, and works again if that is restored.';
    throw new SignInRequired(server, { signedInAt: row.signed_in_at, cause });
  }

  /** Returns what one connection sends its requests through. It keeps to the sign-in that it first finds. */
  signedIn(server: SignInServer, owner: string): SignedIn {
    let signedInAt: number | undefined;
    let known: string[] = [];
    let secrets = new Secrets();

    const read = async (): Promise<Stored> => {
      const stored = await this.read(server, owner).catch((error: unknown) => {
        connection.ended ||= error instanceof SignInRequired;
        throw error;
      });
      // The new sign-in may be to another account, which must not inherit the session.
      connection.ended ||= stored.row.signed_in_at !== (signedInAt ??= stored.row.signed_in_at);
      if (connection.ended) throw new MCPIntegrationError(server.name, 'its sign-in has been replaced.');
      const { access_token, refresh_token = access_token } = stored.grant;
      if (!known.includes(access_token) || !known.includes(refresh_token)) {
        known = [access_token, refresh_token, ...known].slice(0, REDACTED_TOKENS);
        secrets = new Secrets();
        for (const token of known) secrets.add(token);
      }
      return stored;
    };

    const connection: SignedIn = {
      ended: false,
      redact: (text) => secrets.redact(text),
      check: read,
      send: async (request) => {
        // A call that timed out here would count as unknown, although it has not been sent.
        const patienceMs = timerMs(Math.min(server.timeout, server.call_timeout_seconds)) / 2;
        const deadline = performance.now() + patienceMs;
        const renew = async (stale: Stored): Promise<Stored> => {
          const late = AbortSignal.timeout(Math.max(1, Math.ceil(deadline - performance.now())));
          await unlessAborted(this.#refresh(server, stale), late).catch((error: unknown) => {
            if (error !== late.reason) throw error;
            throw new MCPIntegrationError(server.name, 'its OAuth token could not be refreshed in time.');
          });
          return read();
        };
        let stored = await read();
        const { refresh_token, refresh_at = Infinity } = stored.grant;
        if (refresh_token && refresh_at <= Date.now()) stored = await renew(stored);
        for (let refusals = 0; ; refusals++) {
          const response = await request(stored.grant.access_token);
          if (response.status === 403) await this.#requireScope(server, stored, response);
          if (response.status !== 401) return response;
          await response.body?.cancel();
          // A token that is refused straight after a refresh is not refreshed again.
          if (refusals > 0) await this.#discard(stored, 'the MCP server refused a fresh token');
          stored = await (refusals > 0 ? read() : renew(stored));
          if (refusals > 1) throw new MCPIntegrationError(server.name, 'it keeps refusing fresh OAuth tokens.');
        }
      },
    };
    return connection;
  }

  /** Makes the next sign-in register again, after the authorization server has disowned the service's registration. */
  async forgetClient({ name, signIn }: SignInServer): Promise<void> {
    const row = signIn.client_id === undefined && (await this.store.read({ owner: CLIENT, server: name }));
    if (row) await this.store.delete(row);
  }

  /** Resolves when no refresh is under way, since one that is cut off may lose its token. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#refreshing.values());
  }

  /** Throws if the server asks for a scope that the sign-in lacks, which the owner's next sign-in then includes. */
  async #requireScope(server: SignInServer, { row, grant }: Stored, response: Response): Promise<void> {
    const { computeScopeUnion, extractWWWAuthenticateParams, isStrictScopeSuperset } = await loadProtocol();
    const { error, scope } = extractWWWAuthenticateParams(response);
    if (error !== 'insufficient_scope' || !scope) return;
    await response.body?.cancel();
    if (!isStrictScopeSuperset(scope, grant.scope)) {
      const message = `MCP server '${server.name}' answered HTTP 403 and asks for the scope '${scope}', which the sign-in already has.`;
      throw new MCPIntegrationError(server.name, message, 'mcp_credential_error');
    }
    await this.store.update(row, { wanted_scope: computeScopeUnion(row.wanted_scope ?? undefined, scope) });
    throw new SignInRequired(server, { signedInAt: row.signed_in_at, scope });
  }

  /** Resolves once the row no longer holds these tokens, whichever process has replaced or discarded them. */
  #refresh(server: SignInServer, stale: Stored): Promise<void> {
    const { data } = stale.row;
    const work =
      this.#refreshing.get(data) ?? this.#takeTurn(server, stale).finally(() => this.#refreshing.delete(data));
    this.#refreshing.set(data, work);
    return work;
  }

  /** An authorization server that sees a rotating refresh token twice revokes the grant, so only one replica sends it. */
  async #takeTurn(server: SignInServer, stale: Stored): Promise<void> {
    const { row, grant } = stale;
    if (!grant.refresh_token) return this.#discard(stale, 'there is no refresh token');
    const { hasMoved, refreshTokens, Refusal, STEP_MS } = await loadProtocol();
    let until: number;
    while (!(await this.store.update(row, { refreshing_until: (until = Date.now() + STEP_MS + STORE_MS) }))) {
      if ((await this.store.read(row))?.data !== row.data) return;
      await sleep(POLL_MS);
    }
    let tokens: OAuthTokens;
    try {
      tokens = await refreshTokens(server, grant, grant.refresh_token);
    } catch (error) {
      // A wrong client_secret is the operator's to fix, and must not sign everyone out.
      const isMisconfigured = error instanceof Refusal && error.code === 'invalid_client' && server.signIn.client_id;
      if (error instanceof Refusal && !isMisconfigured) {
        if (error.code === 'invalid_client') await this.forgetClient(server);
        return this.#discard(stale, error.code);
      }
      await this.store.update(row, { refreshing_until: 0 });
      if (isMisconfigured) error.details.transient = true;
      if (await hasMoved(server, grant)) return this.#discard(stale, 'the authorization server has changed');
      throw error;
    }
    const data = await this.cipher.seal(grantOf(grant, tokens), placeOf(row));
    for (; ; await sleep(POLL_MS)) {
      try {
        await this.store.update(row, { data, refreshing_until: 0 });
        return;
      } catch (error) {
        if (!(error instanceof StorageError) || Date.now() > until) throw error;
      }
    }
  }

  async #discard({ row }: Stored, cause: string): Promise<void> {
    await this.store.delete(row);
    this.log.warn({ server: row.server, cause }, 'A sign-in has ended, and a new one is needed');
  }
}
