import {
  auth,
  type AuthProvider,
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { messageOf, ServiceError } from '../../errors.js';
import { REDACTED } from '../../telemetry/secrets.js';
import type { SignedIn } from '../tool.js';
import { NotSentError } from './errors.js';
import { remoteFetch } from './remote-fetch.js';
import { timerMs } from '../../lib/timers.js';

interface Credentials {
  client_id: string;
  client_secret: string;
  scope?: string;
}

/** Adds a sign-in's token to each request. The transports send only to the server's own origin. */
export function withSignIn(fetch: FetchLike, signedIn: SignedIn): FetchLike {
  return (url, init) =>
    signedIn
      .send((token) => {
        const headers = new Headers(init?.headers);
        headers.set('authorization', `Bearer ${token}`);
        return fetch(url, { ...init, headers });
      })
      .catch((error: unknown) => {
        throw error instanceof ServiceError ? new NotSentError(error.message, false, error) : error;
      });
}

/** Gets a token with the client credentials grant when a server answers 401. All of that server's sessions share it. */
export class ClientCredentials implements AuthProvider {
  readonly #provider: ClientCredentialsProvider;
  #renewing?: Promise<void>;
  #previousToken?: string;

  constructor(
    private readonly credentials: Credentials,
    private readonly timeoutSeconds: number,
  ) {
    const { client_id: clientId, client_secret: clientSecret } = credentials;
    this.#provider = new ClientCredentialsProvider({ clientId, clientSecret, logger: {} });
  }

  async token(): Promise<string | undefined> {
    return this.#provider.tokens()?.access_token;
  }

  onUnauthorized({ response, serverUrl }: { response: Response; serverUrl: URL }): Promise<void> {
    return (this.#renewing ??= this.#renew(response, serverUrl).finally(() => (this.#renewing = undefined)));
  }

  /**
   * Tokens are short-lived, so they are redacted here and not added to the service's secrets, which are never removed.
   */
  redact(text: string): string {
    const tokens = [this.#provider.tokens()?.access_token, this.#previousToken];
    return tokens.reduce<string>((clean, token) => (token ? clean.replaceAll(token, REDACTED) : clean), text);
  }

  async #renew(challenge: Response, serverUrl: URL): Promise<void> {
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(challenge);
    const signal = AbortSignal.timeout(Math.ceil(timerMs(this.timeoutSeconds)));
    this.#previousToken = this.#provider.tokens()?.access_token;
    try {
      await auth(this.#provider, {
        serverUrl,
        resourceMetadataUrl,
        scope: this.credentials.scope ?? scope,
        // The transport's own fetch would send the server's `headers` to the authorization server.
        fetchFn: (url, init) => remoteFetch(url, { ...init, signal }),
      });
    } catch (error) {
      throw new NotSentError(
        `no OAuth token could be obtained. Check its oauth settings. The cause: ${messageOf(error)}`,
        false,
      );
    }
  }
}
